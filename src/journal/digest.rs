//! A fingerprint of a run's outcomes.

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::{Entry, Record, Sink};
use crate::engine::Time;
use crate::terms::ContainerId;

/// Hashes what was granted, where and when each attempt ran, and how each job ended. It leaves out steps, polls and
/// texts, which may name paths, so it is the same at any detail and in any folder.
#[derive(Clone, Default)]
pub struct Digest {
    hasher: Xxh3Default,
    /// The hasher is much faster on long pieces.
    pending: Vec<[u8; 8]>,
}

impl Digest {
    pub fn hex(&self) -> String {
        let mut hasher = self.hasher.clone();
        hasher.update(self.pending.as_flattened());
        format!("{:032x}", hasher.digest128())
    }

    fn add<const N: usize>(&mut self, words: [u64; N]) {
        self.pending.extend(words.map(u64::to_le_bytes));
        if self.pending.len() >= 512 {
            self.hasher.update(self.pending.as_flattened());
            self.pending.clear();
        }
    }

    fn add_container(&mut self, at: Time, id: ContainerId, tag: u32, detail: u32) {
        self.add([at.millis(), pair(id.app.0, id.number), pair(tag, detail)]);
    }
}

impl Sink for Digest {
    fn take(&mut self, &Entry { at, ref record }: &Entry) {
        match record {
            Record::NodeAdded { node, .. } => self.add([at.millis(), pair(0, node.0)]),
            Record::NodeRemoved { node } => self.add([at.millis(), pair(1, node.0)]),
            Record::FaultStruck { fault, .. } => self.add([at.millis(), pair(2, *fault)]),
            Record::ContainerGranted { container, node, .. } => self.add_container(at, *container, 3, node.0),
            Record::ContainerEnded { container, exit, .. } => self.add_container(at, *container, 4, *exit as u32),
            Record::AttemptEnded(summary) => {
                let task = summary.attempt.task;
                let outcome = (summary.attempt.number << 4) | ((task.kind as u32) << 3) | summary.state as u32;
                let node = summary.node.map_or(u32::MAX, |node| node.0);
                self.add([
                    pair(task.job.number, task.index),
                    pair(outcome, node),
                    ms(summary.start),
                    ms(summary.finish),
                ]);
            }
            Record::JobEnded(job) => {
                self.add([pair(job.order, job.state as u32), ms(job.submit), ms(job.start), ms(job.finish)]);
                for counter in job.counters.iter() {
                    self.add([xxh3_64(counter.name.as_bytes()), counter.value as u64]);
                }
            }
            _ => {}
        }
    }
}

fn pair(high: u32, low: u32) -> u64 {
    (u64::from(high) << 32) | u64::from(low)
}

fn ms(time: Option<Time>) -> u64 {
    time.unwrap_or(Time::NEVER).millis()
}
