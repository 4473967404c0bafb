//! What each task reads, and what it asks of its machine.

use std::sync::Arc;

use super::{Costs, Layout, Model, RecordedTask, Tuning};
use crate::engine::{Distribution, Stream};
use crate::exec::{RealJob, Work};
use crate::terms::TaskKind;

/// The share of a reducer's container that map outputs may fill before they go to disk: the heap's 80%, the shuffle
/// buffer's 70% of that, and the 66% of the buffer at which a merge begins.
const SHUFFLE_IN_MEMORY: f64 = 0.8 * 0.7 * 0.66;

/// Seconds. A heavy tail would otherwise draw tasks that outlast any run.
const LONGEST_DRAW: f64 = 30.0 * 86_400.0;

/// One phase of an attempt, in virtual amounts. A map's input is read on top of this.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effort {
    /// Seconds on one core.
    pub compute: f64,
    /// Bytes written to the local disk, or read back from it.
    pub disk: f64,
    /// Bytes of the job's output.
    pub output: f64,
}

/// A job's tasks.
pub(crate) struct Tasks {
    pub tuning: Tuning,
    pub body: Body,
}

pub(crate) enum Body {
    /// `first_blocks` has the number of each input file's first block, with all files laid end to end.
    Real { job: RealJob, first_blocks: Vec<u32> },
    /// `times` has each task's own work in seconds, by kind, where it is drawn from a distribution.
    Modelled { model: Arc<Model>, times: [Vec<f32>; 2] },
}

impl Tasks {
    pub fn real(&self) -> Option<&RealJob> {
        match &self.body {
            Body::Real { job, .. } => Some(job),
            Body::Modelled { .. } => None,
        }
    }

    pub fn model(&self) -> Option<&Model> {
        match &self.body {
            Body::Real { .. } => None,
            Body::Modelled { model, .. } => Some(model),
        }
    }

    /// Calls `read` with each stretch of a map's input: the number of its block, and its bytes.
    pub fn input_of(&self, map: u32, maps: u32, block_size: u64, mut read: impl FnMut(u32, u64)) {
        match &self.body {
            Body::Real { job, first_blocks } => {
                for part in &job.splits()[map as usize].parts {
                    let first = first_blocks[part.file as usize];
                    blocks_of(part.offset, part.length, block_size, |block, bytes| read(first + block, bytes));
                }
            }
            Body::Modelled { model, .. } => match recorded(model, TaskKind::Map, map) {
                Some(task) if task.hosts.is_empty() => {}
                Some(task) => read(map, task.input_size),
                None if model.input_size == 0 => {}
                None => {
                    let (offset, length) = modelled_split(model, map, maps, block_size);
                    blocks_of(offset, length, block_size, read);
                }
            },
        }
    }

    /// The bytes that a modelled map, or the average one, has for each reducer.
    pub fn partition_size(&self, map: Option<u32>, layout: &Layout) -> f64 {
        let Some(model) = self.model() else { return 0.0 };
        let mean = model.shuffle_size as f64 / f64::from(layout.maps.max(1));
        map.and_then(|map| recorded(model, TaskKind::Map, map)).map_or(mean, |task| task.output_size as f64)
            / f64::from(layout.reduces)
    }

    /// The effort of a map. A real one passes what it counted.
    pub fn map_effort(&self, map: u32, counted: Option<&Work>, layout: &Layout) -> Effort {
        let (costs, rate) = (&*layout.costs, self.tuning.map_rate);
        let (model, times) = match &self.body {
            Body::Modelled { model, times } => (model, times),
            Body::Real { job, .. } => return real_effort(TaskKind::Map, counted, job.weight(), rate, costs),
        };
        let input = modelled_split(model, map, layout.maps, layout.settings.block_size).1 as f64;
        let all_output = if layout.reduces == 0 { model.output_size } else { model.shuffle_size };
        let written = recorded(model, TaskKind::Map, map)
            .map_or(all_output as f64 / f64::from(layout.maps), |task| task.output_size as f64);
        let (disk, output) = if layout.reduces == 0 { (0.0, written) } else { (written, 0.0) };
        let by_bytes = || match rate {
            Some(rate) => input.max(output) / rate,
            None => input.max(output) / costs.map_rate + disk / costs.sort_rate,
        };
        Effort { compute: own_time(model, times, TaskKind::Map, map).unwrap_or_else(by_bytes), disk, output }
    }

    /// The effort of merging `shuffled` bytes. A reducer whose time or rate is given has the merge included in that.
    pub fn merge_effort(&self, shuffled: f64, layout: &Layout) -> Effort {
        let has_own_time = self.model().is_some_and(|model| model.reduce_time.is_some() || model.recorded.is_some());
        let is_included = has_own_time || self.tuning.reduce_rate.is_some();
        let compute = if is_included { 0.0 } else { shuffled / layout.costs.merge_rate };
        Effort { compute, disk: on_disk(shuffled, layout), output: 0.0 }
    }

    pub fn reduce_effort(&self, reducer: u32, shuffled: f64, counted: Option<&Work>, layout: &Layout) -> Effort {
        let (costs, rate, disk) = (&*layout.costs, self.tuning.reduce_rate, on_disk(shuffled, layout));
        let (model, times) = match &self.body {
            Body::Modelled { model, times } => (model, times),
            Body::Real { job, .. } => {
                return Effort { disk, ..real_effort(TaskKind::Reduce, counted, job.weight(), rate, costs) };
            }
        };
        let output = recorded(model, TaskKind::Reduce, reducer)
            .map_or(model.output_size as f64 / f64::from(layout.reduces), |task| task.output_size as f64);
        let by_bytes = shuffled / rate.unwrap_or(costs.reduce_rate);
        Effort { compute: own_time(model, times, TaskKind::Reduce, reducer).unwrap_or(by_bytes), disk, output }
    }

    /// The memory that a task really uses, if the scenario says. Every attempt of the task uses the same.
    pub fn memory_use(&self, kind: TaskKind, stream: impl FnOnce() -> Stream) -> Option<f64> {
        let use_of_kind = [&self.tuning.map_memory_use, &self.tuning.reduce_memory_use][kind as usize];
        use_of_kind.as_ref().map(|bytes| bytes.sample(&mut stream()))
    }
}

/// Each task's own work. A constant needs no list.
pub(super) fn draw_times(time: Option<&Distribution>, tasks: u32, stream: impl FnOnce() -> Stream) -> Vec<f32> {
    match time {
        None | Some(Distribution::Constant(_)) => Vec::new(),
        Some(time) => {
            let mut stream = stream();
            (0..tasks).map(|_| time.sample(&mut stream).min(LONGEST_DRAW) as f32).collect()
        }
    }
}

fn own_time(model: &Model, times: &[Vec<f32>; 2], kind: TaskKind, task: u32) -> Option<f64> {
    if let Some(task) = recorded(model, kind, task) {
        return Some(task.time.secs());
    }
    match [&model.map_time, &model.reduce_time][kind as usize].as_ref()? {
        Distribution::Constant(secs) => Some(*secs),
        _ => Some(times[kind as usize][task as usize].into()),
    }
}

fn recorded(model: &Model, kind: TaskKind, task: u32) -> Option<&RecordedTask> {
    let tasks = model.recorded.as_ref()?;
    [&tasks.maps, &tasks.reduces][kind as usize].get(task as usize)
}

/// The offset and length of a modelled map's input: its block, or an equal share if the job names its maps.
fn modelled_split(model: &Model, map: u32, maps: u32, block_size: u64) -> (u64, u64) {
    let size = if model.maps.is_some() { model.input_size.div_ceil(maps.into()) } else { block_size };
    let offset = (size * u64::from(map)).min(model.input_size);
    (offset, size.min(model.input_size - offset))
}

/// Cuts a stretch of a file at its blocks. A very long one is charged to a sample of them.
fn blocks_of(offset: u64, length: u64, block_size: u64, mut read: impl FnMut(u32, u64)) {
    const MOST_BLOCKS: u64 = 16;
    let step = block_size * length.div_ceil(block_size * MOST_BLOCKS).max(1);
    let (mut at, end) = (offset, offset + length);
    while at < end {
        let next = end.min(at - at % block_size + step);
        read((at / block_size) as u32, next - at);
        at = next;
    }
}

fn real_effort(kind: TaskKind, counted: Option<&Work>, weight: f64, own_rate: Option<f64>, costs: &Costs) -> Effort {
    let Some(work) = counted else { return Effort::default() };
    let bytes = work.input_bytes.max(work.written_bytes) as f64;
    let records = (work.input_records + work.output_records) as f64 / costs.record_rate;
    let compute = match (own_rate, kind) {
        (Some(rate), _) => bytes / rate,
        (None, TaskKind::Reduce) => bytes / costs.reduce_rate + records,
        (None, TaskKind::Map) => {
            let sorted = if work.spilled_bytes == 0 { 0.0 } else { work.output_bytes as f64 };
            bytes / costs.map_rate + sorted / costs.sort_rate + work.merged_bytes as f64 / costs.merge_rate + records
        }
    };
    Effort {
        compute: compute * weight + work.slept_ms as f64 / 1000.0,
        disk: (work.spilled_bytes + work.merged_bytes) as f64 * weight,
        output: work.written_bytes as f64 * weight,
    }
}

/// How much of a reducer's input goes through its disk: all of it, once it outgrows the memory for it.
fn on_disk(shuffled: f64, layout: &Layout) -> f64 {
    let memory = layout.settings.reduce.size.memory_mb as f64 * f64::from(1 << 20);
    if shuffled > memory * SHUFFLE_IN_MEMORY { shuffled } else { 0.0 }
}
