//! A job's tasks and their attempts. Models `TaskImpl` and `TaskAttemptImpl`.

use std::ops::{Index, IndexMut};

use crate::engine::{Time, prefetch};
use crate::terms::{AttemptId, AttemptState, JobId, Locality, NodeId, TaskKind};

/// An attempt's place in its application master's ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AttemptKey(pub u32);

impl AttemptKey {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// It fills one line of the processor's cache.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(crate) struct Attempt {
    pub kind: TaskKind,
    pub task: u32,
    pub number: u32,
    pub state: AttemptState,
    pub speculative: bool,
    pub locality: Option<Locality>,
    /// These two mean something once it has started.
    pub node: NodeId,
    pub start: Time,
    /// The number of its container; 0 without one.
    pub container: u32,
    pub asked: Time,
    /// `Time::NEVER` until it happens.
    pub shuffled: Time,
    pub finish: Time,
    /// Its last report, which the client is shown.
    pub progress: f32,
    /// The attempt of its task that was made before it; itself if there is none.
    previous: AttemptKey,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TaskState {
    #[default]
    Open,
    Succeeded,
    Failed,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Task {
    pub state: TaskState,
    pub failures: u32,
    latest: Option<AttemptKey>,
}

/// How many tasks and attempts of one kind are in each state.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub succeeded: u32,
    pub failed: u32,
    /// Attempts without a container.
    pub waiting: u32,
    /// The sum of the running attempts' progress.
    pub progress: f64,
}

impl Tally {
    pub fn completed(&self) -> u32 {
        self.succeeded + self.failed
    }
}

/// Every task and attempt that one application master knows.
#[derive(Debug)]
pub(crate) struct Ledger {
    job: JobId,
    first_number: u32,
    tasks: [Vec<Task>; 2],
    attempts: Vec<Attempt>,
    tallies: [Tally; 2],
}

impl Ledger {
    pub fn new(job: JobId, maps: u32, reduces: u32, first_number: u32) -> Ledger {
        Ledger {
            job,
            first_number,
            tasks: [maps, reduces].map(|count| vec![Task::default(); count as usize]),
            attempts: Vec::with_capacity((maps + reduces) as usize + 4),
            tallies: [Tally::default(); 2],
        }
    }

    /// Adds an attempt that waits for a container.
    pub fn add(&mut self, now: Time, kind: TaskKind, task: u32, speculative: bool) -> AttemptKey {
        let key = AttemptKey(self.attempts.len() as u32);
        let previous = self.task_mut(kind, task).latest.replace(key);
        self.attempts.push(Attempt {
            kind,
            task,
            number: previous.map_or(0, |previous| self[previous].number + 1).max(self.first_number),
            state: AttemptState::Unassigned,
            speculative,
            locality: None,
            node: NodeId::default(),
            start: Time::NEVER,
            container: 0,
            asked: now,
            shuffled: Time::NEVER,
            finish: Time::NEVER,
            progress: 0.0,
            previous: previous.unwrap_or(key),
        });
        self.tally_mut(kind).waiting += 1;
        key
    }

    /// Takes over an attempt that succeeded under an earlier application master.
    pub fn recover(&mut self, attempt: Attempt) {
        let key = AttemptKey(self.attempts.len() as u32);
        *self.task_mut(attempt.kind, attempt.task) =
            Task { state: TaskState::Succeeded, failures: 0, latest: Some(key) };
        self.tally_mut(attempt.kind).succeeded += 1;
        self.attempts.push(Attempt { previous: key, container: 0, ..attempt });
    }

    /// Moves an attempt on, and keeps the tallies true.
    pub fn set_state(&mut self, key: AttemptKey, state: AttemptState) {
        self.set_progress(key, 0.0);
        let was = std::mem::replace(&mut self[key].state, state);
        self.tally_mut(self[key].kind).waiting -= u32::from(was == AttemptState::Unassigned);
    }

    pub fn set_progress(&mut self, key: AttemptKey, progress: f32) {
        let gain = progress - std::mem::replace(&mut self[key].progress, progress);
        self.tally_mut(self[key].kind).progress += f64::from(gain);
    }

    pub fn set_task_state(&mut self, kind: TaskKind, task: u32, state: TaskState) {
        let was = std::mem::replace(&mut self.task_mut(kind, task).state, state);
        let tally = self.tally_mut(kind);
        tally.succeeded =
            tally.succeeded + u32::from(state == TaskState::Succeeded) - u32::from(was == TaskState::Succeeded);
        tally.failed += u32::from(state == TaskState::Failed);
    }

    pub fn prefetch(&self, key: AttemptKey) {
        self.attempts.get(key.index()).into_iter().for_each(prefetch);
    }

    pub fn id(&self, key: AttemptKey) -> AttemptId {
        self.job.task(self[key].kind, self[key].task).attempt(self[key].number)
    }

    pub fn task(&self, kind: TaskKind, task: u32) -> &Task {
        &self.tasks[kind as usize][task as usize]
    }

    pub fn task_mut(&mut self, kind: TaskKind, task: u32) -> &mut Task {
        &mut self.tasks[kind as usize][task as usize]
    }

    pub fn tally(&self, kind: TaskKind) -> &Tally {
        &self.tallies[kind as usize]
    }

    pub fn keys(&self) -> impl Iterator<Item = AttemptKey> + use<> {
        (0..self.attempts.len() as u32).map(AttemptKey)
    }

    /// A task's attempts, newest first.
    pub fn attempts_of(&self, kind: TaskKind, task: u32) -> impl Iterator<Item = AttemptKey> {
        let before = |&key: &AttemptKey| Some(self[key].previous).filter(|&previous| previous != key);
        std::iter::successors(self.task(kind, task).latest, before)
    }

    /// The other attempts of the same task that wait or run.
    pub fn live_twins(&self, key: AttemptKey) -> impl Iterator<Item = AttemptKey> {
        self.attempts_of(self[key].kind, self[key].task).filter(move |&other| other != key && self[other].is_live())
    }

    fn tally_mut(&mut self, kind: TaskKind) -> &mut Tally {
        &mut self.tallies[kind as usize]
    }
}

impl Attempt {
    pub fn is_live(&self) -> bool {
        matches!(self.state, AttemptState::Unassigned | AttemptState::Running)
    }
}

impl Index<AttemptKey> for Ledger {
    type Output = Attempt;

    fn index(&self, key: AttemptKey) -> &Attempt {
        &self.attempts[key.index()]
    }
}

impl IndexMut<AttemptKey> for Ledger {
    fn index_mut(&mut self, key: AttemptKey) -> &mut Attempt {
        &mut self.attempts[key.index()]
    }
}
