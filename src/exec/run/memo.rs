//! Results that are kept, so that many runs of one scenario do their real work once.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use xxhash_rust::xxh3::Xxh3;

use super::prepare::Prepared;
use super::{Finished, Submitted, lock};
use crate::exec::files::{Entry, Listings};
use crate::exec::{Input, JobDefinition, Shipped};
use crate::terms::{FastMap, TaskId, TaskKind};

const MOST_JOBS: usize = 32;
/// For each task; a reducer has one result for each order of arrival that matters.
const MOST_RESULTS: usize = 8;

/// Keeps listings, splits and the attempts of pure jobs, for runs that hold their outputs in memory. The files on the
/// disk must not change while it lives. Clones share all this, across threads too.
#[derive(Clone, Default)]
pub struct Memo {
    pub(super) listings: Arc<Listings>,
    /// The definition is kept so that no other job's code can take its address.
    jobs: Arc<Mutex<Jobs>>,
}

type Jobs = IndexMap<u128, (JobDefinition, Arc<Prepared>), rustc_hash::FxBuildHasher>;

impl Memo {
    pub(super) fn find(&self, key: u128) -> Option<Arc<Prepared>> {
        lock(&self.jobs).get(&key).map(|(_, prepared)| prepared.clone())
    }

    pub(super) fn keep(&self, key: u128, job: &JobDefinition, prepared: &Arc<Prepared>) {
        let mut jobs = lock(&self.jobs);
        jobs.entry(key).or_insert_with(|| (job.clone(), prepared.clone()));
        if jobs.len() > MOST_JOBS {
            jobs.shift_remove_index(0);
        }
    }
}

impl std::fmt::Debug for Memo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Memo").finish_non_exhaustive()
    }
}

/// A digest of all that a job's splits and results depend on.
pub(super) fn fingerprint(
    job: &JobDefinition,
    submitted: &Submitted,
    input: &Input,
    shipped: &[(Shipped, Entry)],
) -> u128 {
    let mut digest = Xxh3::new();
    (Arc::as_ptr(&job.code), job.name(), job.folder(), &job.inputs, job.output(), shipped).hash(&mut digest);
    (submitted.local, submitted.virtual_input_size, submitted.nodes).hash(&mut digest);
    job.conf().names().for_each(|name| (name, job.conf().text(name)).hash(&mut digest));
    input.files().iter().for_each(|file| file.entry.hash(&mut digest));
    digest.digest128()
}

/// Whatever else than its task an attempt's result depends on: the maps' order of arrival, and perhaps the seed.
pub(super) type Variant = (Vec<u32>, Option<u64>);

/// The attempts of a pure job.
#[derive(Default)]
pub(crate) struct Results(Mutex<FastMap<(TaskKind, u32), Known>>);

type Known = Vec<(Variant, Finished)>;

impl Results {
    pub(super) fn find(&self, task: TaskId, variant: &Variant) -> Option<Finished> {
        lock(&self.0).get(&(task.kind, task.index))?.iter().find(|(known, _)| known == variant)?.1.share()
    }

    pub(super) fn keep(&self, task: TaskId, variant: Variant, finished: &Finished) {
        let mut results = lock(&self.0);
        let known = results.entry((task.kind, task.index)).or_default();
        known.truncate(MOST_RESULTS - 1);
        known.extend(finished.share().map(|finished| (variant, finished)));
    }
}
