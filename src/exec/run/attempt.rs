//! One attempt, from its input to its result. Models `MapTask` and `ReduceTask`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use super::runner::Host;
use super::{Context, RealJob, Sink, Task};
use crate::exec::output::PartWriter;
use crate::exec::sort::{Collector, reduce_all, shuffle};
use crate::exec::{AttemptFiles, Failure, MapOutput, Reading, TaskError, TaskResult};
use crate::terms::{AttemptId, Counter, Counters, TaskKind};

/// What an attempt did, in real records and bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// A map's split, or all that a reducer fetched.
    pub input_bytes: u64,
    pub input_records: u64,
    /// What the map or reduce function wrote, before any combiner.
    pub output_bytes: u64,
    pub output_records: u64,
    /// All that was written to the local disk, uncompressed.
    pub spilled_bytes: u64,
    /// What merges read back from there.
    pub merged_bytes: u64,
    /// What was written to the job's output, uncompressed.
    pub written_bytes: u64,
    /// Virtual time for which the program slept. It is no count, so no weight applies to it.
    pub slept_ms: u64,
}

/// An attempt that succeeded.
#[derive(Debug)]
pub struct Finished {
    pub counters: Counters,
    pub work: Work,
    /// Only a map of a job with reducers has one.
    pub map_output: Option<MapOutput>,
    pub files: AttemptFiles,
    /// What looked like a mistake, though Hadoop lets it pass.
    pub warnings: Vec<String>,
}

impl Finished {
    /// A copy, unless its files lie on the disk.
    pub(super) fn share(&self) -> Option<Finished> {
        let (counters, map_output, warnings) = (self.counters.clone(), self.map_output.clone(), self.warnings.clone());
        Some(Finished { counters, work: self.work, map_output, files: self.files.share()?, warnings })
    }
}

pub(super) type Outcome = Result<Finished, TaskError>;

/// An attempt that has started. Unless its job is pure, dropping it waits for its end, so that its side effects come
/// before whatever starts next.
pub struct Pending {
    pub(super) outcome: mpsc::Receiver<Outcome>,
    pub(super) host: Arc<Host>,
    pub(super) pure: bool,
}

impl Pending {
    /// After [`TaskError::Aborted`], every attempt of the run is stopped.
    pub fn wait(self) -> Result<Finished, TaskError> {
        let outcome = self.outcome.recv().unwrap_or_else(|_| Err(TaskError::Aborted("the run has ended".into())));
        self.host.note(&outcome);
        outcome
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if !self.pure {
            drop(self.outcome.recv());
        }
    }
}

impl std::fmt::Debug for Pending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}

/// Runs a map, or a reducer on `fetched`.
pub(super) fn run(job: &RealJob, attempt: AttemptId, fetched: &[MapOutput]) -> Outcome {
    let mut task = Task::new(job.clone(), attempt);
    let _busy = task.cores().occupy();
    let result = catch_unwind(AssertUnwindSafe(|| {
        task.check_interrupt()?;
        if attempt.task.kind == TaskKind::Map { map(&mut task) } else { Ok((None, reduce(&mut task, fetched)?)) }
    }));
    let (map_output, files) = result.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::new(format!("the task panicked: {}", message.unwrap_or("no message"))))
    })?;
    Ok(Finished {
        counters: task.counters,
        work: task.work,
        map_output,
        files,
        warnings: task.warnings.into_iter().collect(),
    })
}

fn map(task: &mut Task) -> TaskResult<(Option<MapOutput>, AttemptFiles)> {
    task.count(Counter::SpilledRecords, 0);
    let result = if task.settings().reduces == 0 {
        (None, write_part(task, map_split)?)
    } else {
        let mut collector = Collector::new(task.settings());
        task.count(Counter::CombineInputRecords, 0);
        map_split(&mut Context::new(task, Sink::Shuffle(&mut collector)))?;
        (Some(collector.finish(task)?), AttemptFiles::default())
    };
    task.count(Counter::MapInputRecords, task.work.input_records);
    task.count(Counter::MapOutputRecords, task.work.output_records);
    task.count(Counter::BytesRead, task.work.input_bytes);
    Ok(result)
}

fn map_split(context: &mut Context) -> TaskResult {
    let task = context.task();
    let split = task.split().ok_or_else(|| Failure::new("the job has no such map"))?;
    let reading = Reading::new(&task.settings().job, task.cores());
    let mut reader = task.settings().input_format.open(split, &reading)?;
    task.work.input_bytes = split.real_length();
    let mut mapper = (task.settings().job.code.mapper)();
    mapper.setup(context)?;
    let mut records = 0;
    while let Some((key, value)) = reader.read()? {
        mapper.map(key, value, context)?;
        records += 1;
        if records % 64 == 0 {
            context.check_interrupt()?;
        }
    }
    context.task().work.input_records = records;
    mapper.cleanup(context)
}

fn reduce(task: &mut Task, fetched: &[MapOutput]) -> TaskResult<AttemptFiles> {
    use Counter::*;
    for counter in [CombineInputRecords, CombineOutputRecords, ReduceShuffleBytes, SpilledRecords, FailedShuffles] {
        task.count(counter, 0);
    }
    let input = shuffle(fetched, task)?;
    task.work.input_records = input.records();
    task.work.input_bytes = task.counters.get(ReduceShuffleBytes) as u64;
    let files = write_part(task, |context| {
        reduce_all(&input, context).map(|groups| context.task().count(ReduceInputGroups, groups))
    })?;
    task.count(ReduceInputRecords, task.work.input_records);
    task.count(ReduceOutputRecords, task.work.output_records);
    Ok(files)
}

fn write_part(task: &mut Task, work: impl FnOnce(&mut Context) -> TaskResult) -> TaskResult<AttemptFiles> {
    let mut writer = PartWriter::new(task);
    work(&mut Context::new(task, Sink::Part(&mut writer)))?;
    let written = writer.finish()?;
    task.work.output_records = written.records;
    (task.work.output_bytes, task.work.written_bytes) = (written.plain_bytes, written.plain_bytes);
    task.count(Counter::BytesWritten, written.file_bytes);
    Ok(written.files)
}
