//! One validated description of a run.

mod fault;

use std::sync::Arc;

pub use fault::{AttemptHarm, Condition, Endpoint, Fault, Harm, LinkHarm, NodeHarm, Target, TaskEvent, Trigger};

use crate::conf::Conf;
use crate::hardware::Topology;
use crate::mapreduce::{Costs, JobSpec};

/// Everything that a run depends on.
#[derive(Clone)]
pub struct Scenario {
    pub seed: u64,
    /// The cluster's properties.
    pub conf: Conf,
    pub topology: Arc<Topology>,
    pub costs: Costs,
    pub faults: Vec<Fault>,
    jobs: Vec<JobSpec>,
}

impl Scenario {
    /// The jobs, with their arrivals and sizes drawn from the seed.
    pub fn jobs(&self) -> Vec<JobSpec> {
        self.jobs.clone()
    }
}
