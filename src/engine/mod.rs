//! Virtual time, the event queue and random streams. Nothing here knows Hadoop.

mod distribution;
mod queue;
mod random;
mod time;

pub use distribution::Distribution;
pub use queue::EventQueue;
pub use random::Stream;
pub use time::Time;
