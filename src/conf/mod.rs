//! Hadoop's properties: the table of those that are modelled, and typed reading.

mod error;
mod key;
pub mod keys;
mod properties;
mod value;

pub use error::{InputError, Origin};
pub use key::{Key, KeyInfo};
pub use properties::Conf;
pub use value::{Bytes, Value};
