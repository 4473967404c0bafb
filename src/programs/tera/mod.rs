//! The sort benchmark: rows of a 10-byte key and a 90-byte value. Models `TeraGen`, `TeraSort` and `TeraValidate`.

mod format;
mod generate;
mod validate;

use std::sync::Arc;

use format::Rows;
pub use generate::plan as generate;
pub use validate::plan as validate;

use super::sort::Ranges;
use crate::conf::keys::{cluster, data};
use crate::exec::{Class, Datum, Inputs, Invocation, Partitioner, Plan, Submission, SubmitError, UsageError};

pub fn sort(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments("terasort <in> <out>")?;
    let job = arguments
        .job_with_paths("TeraSort", Inputs::One)?
        .with_input_format(Arc::new(Rows))
        .with_output_format(Arc::new(Rows));
    let (simple, replication) = (job.conf().get(&data::TERA_SIMPLE)?, job.conf().get(&data::TERA_REPLICATION)?);
    let job = job.with_property(cluster::REPLICATION.name(), replication).with_output_classes(Class::Text, Class::Text);
    arguments.finish(if simple { job.with_partitioner(Arc::new(EvenRanges)) } else { job.on_submit(sample) }.pure())
}

/// Draws the reducers' ranges from the first keys of some splits.
fn sample(submission: &mut Submission) -> Result<(), SubmitError> {
    let splits = submission.splits();
    let sampled = splits.len().min(submission.conf().get(&data::TERA_SAMPLED_SPLITS)? as usize);
    let per_split = submission.conf().get(&data::TERA_SAMPLE)?.checked_div(sampled as u64);
    let per_split = per_split.ok_or_else(|| SubmitError("the input has no split to take a sample from".into()))?;
    let mut keys = Vec::new();
    for split in splits.iter().step_by(splits.len() / sampled).take(sampled) {
        let mut reader = submission.open(split)?;
        for _ in 0..per_split.max(1) {
            let Some((key, _)) = reader.read()? else { break };
            keys.push(key.bytes().to_vec());
        }
    }
    let ranges = Ranges::from_sample(keys, submission)?;
    let mut list = Vec::new();
    ranges.starts.iter().for_each(|start| Datum::new(Class::Text, start).write_wire(&mut list));
    submission.add_output_file("_partition.lst", list);
    submission.change(|job| job.with_partitioner(Arc::new(ranges)));
    Ok(())
}

/// Shares out the values of a key's first three bytes.
struct EvenRanges;

impl Partitioner for EvenRanges {
    fn partition(&self, key: Datum, partitions: i32) -> i32 {
        let prefix = key.bytes().iter().take(3).fold(0, |prefix, &byte| prefix << 8 | i32::from(byte));
        prefix / ((1 << 24) as f32 / partitions as f32).ceil() as i32
    }
}
