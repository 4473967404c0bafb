//! YARN: the ResourceManager, its schedulers and the NodeManagers. Nothing here knows MapReduce.

mod protocol;
mod rm;
pub mod scheduler;
pub mod script;

pub use protocol::*;
pub use rm::ResourceManager;
