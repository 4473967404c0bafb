//! The vocabulary that every module shares: ids, resources, states, counters and refusals.

mod counters;
mod ids;
mod refusal;
mod resource;
mod states;

pub use counters::{Counter, CounterValue, Counters};
pub use ids::{AppId, AttemptId, ContainerId, JobId, NodeId, QueueId, RackId, TaskId, TaskKind};
pub use refusal::*;
pub use resource::Resource;
pub use states::{AttemptState, Exit, JobState, Locality, Mode, Verdict};

/// Who submits a job that names no user.
pub(crate) const DEFAULT_USER: &str = "hadoop";

/// A hash map without a random seed. Its order still differs between platforms, so no result may depend on it.
pub type FastMap<K, V> = rustc_hash::FxHashMap<K, V>;

/// The set that goes with [`FastMap`].
pub type FastSet<T> = rustc_hash::FxHashSet<T>;
