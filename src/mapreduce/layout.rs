//! What the client stages for the application master.

use std::sync::Arc;

use super::{Costs, JobSettings};
use crate::engine::Time;
use crate::hardware::Topology;
use crate::terms::{JobId, NodeId, TaskKind};

/// A submitted job as its application master sees it: Hadoop's `job.xml` and `job.splitmetainfo`.
#[derive(Debug)]
pub(crate) struct Layout {
    pub id: JobId,
    pub settings: Arc<JobSettings>,
    pub costs: Arc<Costs>,
    pub topology: Arc<Topology>,
    pub maps: u32,
    pub reduces: u32,
    pub input_bytes: u64,
    pub hosts: SplitHosts,
    /// How many map outputs one fetch stands for; 1 in an exact shuffle.
    pub shuffle_range: u32,
    /// The mean work of a map and of a reducer, as far as it is known beforehand.
    pub typical_work: [Time; 2],
}

impl Layout {
    pub fn tasks(&self, kind: TaskKind) -> u32 {
        match kind {
            TaskKind::Map => self.maps,
            TaskKind::Reduce => self.reduces,
        }
    }
}

/// Where each map's input lay when the job was submitted.
#[derive(Debug, Default)]
pub(crate) struct SplitHosts {
    nodes: Vec<NodeId>,
    /// Where each map's nodes end.
    ends: Vec<u32>,
}

impl SplitHosts {
    /// Adds the next map.
    pub fn push(&mut self, hosts: impl Iterator<Item = NodeId>) {
        self.nodes.extend(hosts);
        self.ends.push(self.nodes.len() as u32);
    }

    pub fn of(&self, map: u32) -> &[NodeId] {
        let Some(&end) = self.ends.get(map as usize) else { return &[] };
        let start = map.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.nodes[start as usize..end as usize]
    }
}
