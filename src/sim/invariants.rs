//! Rules that every run must keep, checked on its journal. They share no state with the components.

use crate::engine::prefetch;
use crate::journal::{AttemptSummary, Record};
use crate::terms::{AttemptState, FastMap, JobId, JobState, TaskId, TaskKind};

#[derive(Default)]
pub(super) struct Invariants {
    /// The memory of each node that is not given out.
    free_mb: Vec<i64>,
    jobs: FastMap<JobId, JobBook>,
    attempts: u64,
}

/// For each task of a job that is under way, the attempt whose commit stands, and the master that granted it.
struct JobBook {
    commits: [Vec<Option<u32>>; 2],
    master: u32,
}

impl Invariants {
    pub fn attempts(&self) -> u64 {
        self.attempts
    }

    pub fn prefetch(&self, task: TaskId) {
        self.jobs
            .get(&task.job)
            .into_iter()
            .for_each(|book| prefetch(&book.commits[task.kind as usize][task.index as usize]));
    }

    pub fn check(&mut self, record: &Record) -> Result<(), String> {
        match *record {
            Record::NodeAdded { node, size, .. } => {
                let is_new = node.index() >= self.free_mb.len();
                self.free_mb.resize(self.free_mb.len().max(node.index() + 1), size.memory_mb);
                require(is_new || self.free_mb[node.index()] == size.memory_mb, || {
                    format!("{node} came back with containers")
                })
            }
            Record::ContainerGranted { container, node, size, .. } => {
                self.free_mb[node.index()] -= size.memory_mb;
                require(self.free_mb[node.index()] >= 0, || format!("{container} took {node} over its memory"))
            }
            Record::ContainerEnded { node, size, .. } => {
                self.free_mb[node.index()] += size.memory_mb;
                Ok(())
            }
            Record::JobSubmitted { job, maps, reduces, .. } => {
                let book = JobBook { commits: [maps, reduces].map(|tasks| vec![None; tasks as usize]), master: 0 };
                require(self.jobs.insert(job, book).is_none(), || format!("{job} was submitted twice"))
            }
            Record::JobStarted { job, am_attempt, .. } => {
                let earlier = self.jobs.get_mut(&job).map(|book| std::mem::replace(&mut book.master, am_attempt));
                require(earlier.is_some_and(|earlier| earlier < am_attempt), || format!("{job} started out of turn"))
            }
            Record::AttemptEnded(ref attempt) => self.check_attempt(attempt),
            Record::JobEnded(ref summary) => {
                let book = summary.job.and_then(|job| self.jobs.remove(&job));
                let has_run = book.is_some_and(|book| book.master > 0);
                require(has_run || summary.state != JobState::Succeeded, || {
                    format!("{} succeeded without running", summary.name)
                })
            }
            _ => Ok(()),
        }
    }

    fn check_attempt(&mut self, summary: &AttemptSummary) -> Result<(), String> {
        let (id, state) = (summary.attempt, summary.state);
        let book = self.jobs.get_mut(&id.task.job).ok_or_else(|| format!("{id} ended outside its job's life"))?;
        let commit = &mut book.commits[id.task.kind as usize][id.task.index as usize];
        if *commit == Some(id.number) {
            *commit = None;
            let may_be_revoked =
                id.task.kind == TaskKind::Map && matches!(state, AttemptState::Failed | AttemptState::Killed);
            return require(may_be_revoked, || format!("{id} went from SUCCEEDED to {state}"));
        }
        self.attempts += 1;
        let is_in_order = summary.start.zip(summary.finish).is_none_or(|(start, finish)| start <= finish);
        require(is_in_order, || format!("{id} ended before it started"))?;
        if state != AttemptState::Succeeded {
            return Ok(());
        }
        require(summary.start.is_some(), || format!("{id} succeeded without starting"))?;
        // A master that recovers nothing runs its predecessor's tasks again.
        let rival = commit.replace(id.number).filter(|other| other / 1000 == id.number / 1000);
        rival.map_or(Ok(()), |other| Err(format!("{id} and attempt {other} of its task both committed")))
    }
}

fn require(holds: bool, broken: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(broken()) }
}
