//! What a reducer does with the map outputs that it fetched. Models `MergeManagerImpl`, with each merge taken to end
//! before the next output arrives.

use super::groups::combine;
use super::merge::Order;
use super::passes::merge_in_passes;
use super::{MapOutput, Run};
use crate::exec::run::Task;
use crate::exec::{Api, Class, Failure, TaskResult};
use crate::terms::Counter;

/// Sizes in real bytes.
#[derive(Clone, Copy, Debug)]
pub struct ShuffleLimits {
    /// A larger output goes straight to disk.
    pub single: u64,
    /// When memory holds this much, it is merged to disk.
    pub merge_at: u64,
    /// This much may stay in memory for the reducer.
    pub retained: u64,
}

impl ShuffleLimits {
    /// The maps' numbers, in an order that is the same for all orders of arrival that give the same result.
    pub fn arrival(&self, outputs: &[MapOutput], reducer: u32) -> Vec<u32> {
        let size = |output: &MapOutput| output.0.runs[reducer as usize].tally.raw_size();
        let mut arrival: Vec<_> = outputs.iter().map(|output| (size(output), output.0.map)).collect();
        if outputs.iter().map(size).sum::<u64>() < self.merge_at
            && outputs.iter().all(|output| size(output) <= self.single)
        {
            arrival.sort_by_key(|&(size, _)| size);
        }
        arrival.into_iter().map(|(_, map)| map).collect()
    }
}

/// A reducer's input.
pub struct Shuffled {
    pub(super) run: Run,
    pub(super) order: Order,
}

impl Shuffled {
    pub fn records(&self) -> u64 {
        self.run.tally.records
    }
}

/// Takes the outputs in their order of arrival.
pub fn shuffle(outputs: &[MapOutput], task: &mut Task) -> TaskResult<Shuffled> {
    let settings = task.settings().clone();
    let (limits, factor) = (settings.shuffle, settings.merge_factor);
    let mut classes = outputs.iter().filter_map(|output| output.0.classes);
    let first = classes.next().unwrap_or((Class::Null, Class::Null));
    if let Some(other) = classes.find(|&other| other != first) {
        return Err(Failure::new(format!("Type mismatch between maps: one wrote {first:?}, another {other:?}")));
    }
    let order = Order { classes: first, comparator: settings.sort_order.clone() };

    let (mut memory, mut disk, mut held) = (Vec::new(), Disk::default(), 0);
    for output in outputs {
        let run = output.0.runs[task.attempt.task.index as usize].clone();
        task.count(Counter::ReduceShuffleBytes, run.tally.file_size());
        if run.tally.raw_size() > limits.single {
            disk.add(run, task);
        } else {
            held += run.tally.raw_size();
            memory.push(run);
            if held >= limits.merge_at {
                let merged = Run::merge(by_size(std::mem::take(&mut memory)));
                disk.add(if settings.job.code.api == Api::Old { combine(merged, &order, task)? } else { merged }, task);
                held = 0;
            }
        }
        if disk.0.len() >= 2 * factor - 1 {
            let smallest = disk.0.drain(..factor).collect();
            let merged = read_from_disk(Run::merge(smallest), task);
            disk.add(merged, task);
        }
    }
    task.count(Counter::ShuffledMaps, outputs.len() as u64);
    task.count(Counter::MergedMapOutputs, outputs.len() as u64);

    // The smallest outputs leave memory until the rest fit.
    let mut memory = by_size(memory);
    let is_too_much = |run: &&Run| {
        let before = held;
        held -= run.tally.raw_size();
        before > limits.retained
    };
    let leaving = memory.iter().take_while(is_too_much).count();
    let mut runs: Vec<_> = memory.drain(..leaving).collect();
    if !runs.is_empty() && disk.0.len() < factor {
        disk.add(Run::merge(std::mem::take(&mut runs)), task);
    }
    let in_memory = runs.len();
    runs.extend(disk.0.into_iter().map(|run| read_from_disk(run, task)));
    let passes = merge_in_passes(runs, factor, in_memory);
    task.work.spilled_bytes += passes.rewritten.bytes;
    read_from_disk(Run { tally: passes.rewritten, ..Run::default() }, task);
    memory.push(passes.last);
    Ok(Shuffled { run: Run::merge(memory), order })
}

/// The runs on a reducer's disk, by size.
#[derive(Default)]
struct Disk(Vec<Run>);

impl Disk {
    fn add(&mut self, run: Run, task: &mut Task) {
        task.work.spilled_bytes += run.tally.bytes;
        self.0.insert(self.0.partition_point(|other| other.tally.bytes <= run.tally.bytes), run);
    }
}

/// A reducer counts records as spilled when it reads them back.
fn read_from_disk(run: Run, task: &mut Task) -> Run {
    task.count(Counter::SpilledRecords, run.tally.records);
    task.work.merged_bytes += run.tally.bytes;
    run
}

fn by_size(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_by_key(|run| run.tally.bytes);
    runs
}
