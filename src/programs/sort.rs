//! Sorts records by key, with the framework alone. Models `Sort`.

use std::sync::Arc;

use crate::conf::keys::job;
use crate::engine::Stream;
use crate::exec::{
    Api, Arguments, Class, Datum, InputFormat, Inputs, Invocation, JobDefinition, OutputFormat, Partitioner, Plan,
    SequenceInput, SequenceOutput, Submission, SubmitError, UsageError, input_format, output_format,
};

const USAGE: &str = "sort [-r <reduces>] [-inFormat <class>] [-outFormat <class>] [-outKey <class>] [-outValue <class>] \
    [-totalOrder <share> <samples> <splits>] <in> <out>";

pub fn plan(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments(USAGE)?;
    let options = Options::read(&mut arguments, Class::Bytes)?;
    let sampling = match arguments.option_values("-totalOrder", 3)? {
        Some(values) => Some(Sampling {
            share: arguments.parse("the share", &values[0])?,
            samples: arguments.parse("the number of samples", &values[1])?,
            splits: arguments.parse("the number of splits", &values[2])?,
        }),
        None => None,
    };
    let job = options.apply(arguments.job_with_paths("sorter", Inputs::List)?);
    let job = job.with_input_format(options.input.clone()).on_submit(move |submission| {
        options.choose_reduces(submission);
        sampling.as_ref().map_or(Ok(()), |sampling| sampling.partition(submission))
    });
    arguments.finish(job.pure())
}

/// The options that `sort` and `join` share.
pub struct Options {
    reduces: Option<u32>,
    pub input: Arc<dyn InputFormat>,
    output: Arc<dyn OutputFormat>,
    key: Class,
    value: Class,
}

impl Options {
    pub fn read(arguments: &mut Arguments, default_value: Class) -> Result<Options, UsageError> {
        let mut class = |option, default| match arguments.option::<String>(option)? {
            Some(name) => {
                Class::named(&name).ok_or_else(|| arguments.error(format!("{option}: class not found: {name}")))
            }
            None => Ok(default),
        };
        let (key, value) = (class("-outKey", Class::Bytes)?, class("-outValue", default_value)?);
        let input = arguments.option::<String>("-inFormat")?.map(|name| input_format(&name, Api::New)).transpose()?;
        let output =
            arguments.option::<String>("-outFormat")?.map(|name| output_format(&name, Api::New)).transpose()?;
        let (input, output) =
            (input.unwrap_or(Arc::new(SequenceInput::Typed)), output.unwrap_or(Arc::new(SequenceOutput)));
        Ok(Options { reduces: arguments.option("-r")?, input, output, key, value })
    }

    pub fn apply(&self, job: JobDefinition) -> JobDefinition {
        job.with_output_format(self.output.clone()).with_output_classes(self.key, self.value)
    }

    /// Without `-r`, nine tenths of the reduce slots: Hadoop reports two for each node, and one in local mode.
    pub fn choose_reduces(&self, submission: &mut Submission) {
        let slots = if submission.submitted().local { 1 } else { 2 * submission.submitted().nodes };
        submission.change(|job| job.with_reduces(self.reduces.unwrap_or((f64::from(slots) * 0.9) as u32)));
    }
}

/// Gives each reducer a range of keys, so that the parts are in order too. Models `TotalOrderPartitioner`.
pub struct Ranges {
    /// The first key of each range but the first.
    pub starts: Vec<Vec<u8>>,
}

impl Ranges {
    /// Ranges that hold equal shares of the sampled keys.
    pub fn from_sample(mut keys: Vec<Vec<u8>>, submission: &Submission) -> Result<Ranges, SubmitError> {
        let ranges = submission.conf().get(&job::REDUCES)? as usize;
        if ranges > keys.len() {
            return Err(SubmitError(format!("Requested more partitions than input keys ({ranges} > {})", keys.len())));
        }
        keys.sort_unstable();
        let step = keys.len() as f32 / ranges as f32;
        let start = |range| keys[((step * range as f32).round() as usize).min(keys.len() - 1)].clone();
        Ok(Ranges { starts: (1..ranges).map(start).collect() })
    }
}

impl Partitioner for Ranges {
    fn partition(&self, key: Datum, _partitions: i32) -> i32 {
        self.starts.partition_point(|start| start[..] <= *key.bytes()) as i32
    }
}

/// Models `InputSampler.RandomSampler`, with a fixed seed.
struct Sampling {
    share: f64,
    samples: usize,
    /// 0 or less is all.
    splits: i64,
}

impl Sampling {
    fn partition(&self, submission: &mut Submission) -> Result<(), SubmitError> {
        let mut random = Stream::new(0, "sort sample", 0);
        let mut splits: Vec<_> = submission.splits().iter().collect();
        random.shuffle(&mut splits);
        let (mut keys, mut seen) = (Vec::new(), 0);
        for (split, number) in splits.into_iter().zip(0..) {
            if self.splits > 0 && number >= self.splits && keys.len() >= self.samples {
                break;
            }
            let mut reader = submission.open(split)?;
            while let Some((key, _)) = reader.read()? {
                if !random.chance(self.share) {
                    continue;
                }
                seen += 1;
                if keys.len() < self.samples {
                    keys.push(key.bytes().to_vec());
                } else if let Some(kept) = keys.get_mut(random.below(seen) as usize) {
                    *kept = key.bytes().to_vec();
                }
            }
        }
        let ranges = Ranges::from_sample(keys, submission)?;
        submission.change(|job| job.with_partitioner(Arc::new(ranges)));
        Ok(())
    }
}
