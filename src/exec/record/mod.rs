//! Keys and values: their classes, their bytes, and Java's ways with text and numbers.

mod class;
mod datum;
pub mod java;
pub(super) mod vint;
mod words;

pub use class::{Class, Classes};
pub(super) use datum::extend;
pub use datum::{Datum, Fixed, Writable};
