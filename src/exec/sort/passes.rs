//! Merges more segments than the merge factor allows at once. Models the passes of Hadoop's `Merger`.

use std::collections::VecDeque;

use super::Run;
use super::run::Tally;

/// The passes of one merge.
#[derive(Default)]
pub struct Passes {
    /// The last pass, whose output the caller takes.
    pub last: Run,
    /// What the earlier passes wrote to disk, and the later ones read again.
    pub rewritten: Tally,
}

/// Merges `runs` from the front, `factor` at a time. The first `in_memory` of them join the first pass for free.
pub fn merge_in_passes(runs: Vec<Run>, factor: usize, in_memory: usize) -> Passes {
    let mut waiting = VecDeque::from(runs);
    let mut rewritten = Tally::default();
    // The first pass takes just so many that all later ones are full.
    let on_disk = waiting.len() - in_memory;
    let mut width = in_memory + if on_disk <= factor { factor } else { (on_disk - 2) % (factor - 1) + 2 };
    loop {
        let filled = std::iter::from_fn(|| waiting.pop_front()).filter(|run| run.tally.records > 0);
        let merged = Run::merge(filled.take(width).collect());
        if waiting.is_empty() {
            return Passes { last: merged, rewritten };
        }
        rewritten += merged.tally;
        waiting.insert(place_by_size(&waiting, merged.tally.bytes), merged);
        width = factor;
    }
}

/// Among equal sizes, the place is the one that Java's binary search happens on.
fn place_by_size(runs: &VecDeque<Run>, bytes: u64) -> usize {
    let mut range = 0..runs.len();
    while !range.is_empty() {
        let middle = (range.start + range.end - 1) / 2;
        match runs[middle].tally.bytes.cmp(&bytes) {
            std::cmp::Ordering::Less => range.start = middle + 1,
            std::cmp::Ordering::Greater => range.end = middle,
            std::cmp::Ordering::Equal => return middle,
        }
    }
    range.start
}
