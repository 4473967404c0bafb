//! MapReduce on top of YARN: the client, the application master and the task processes.

mod costs;
mod settings;
mod spec;

pub use costs::{Cost, Costs};
pub use settings::{JobSettings, TaskSettings};
pub use spec::{JobSpec, Model, RecordedTask, RecordedTasks, Tuning, Workload};
