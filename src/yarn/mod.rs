//! YARN: the ResourceManager, its schedulers and the NodeManagers. Nothing here knows MapReduce.

mod protocol;

pub use protocol::*;
