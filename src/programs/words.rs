//! Counting and measuring words. Models `WordCount`, `WordMean` and `WordMedian`.

use std::io;
use std::path::Path;

use crate::conf::Origin;
use crate::exec::{Class, Context, Datum, Inputs, Invocation, Plan, Runner, Sum, TaskResult, UsageError, java};
use crate::terms::Counter;

/// Counts each word.
pub fn count(invocation: &Invocation) -> Result<Plan, UsageError> {
    fn map(_offset: Datum, line: Datum, context: &mut Context) -> TaskResult {
        line.each_word(|word| context.write(word, 1))
    }

    let mut arguments = invocation.arguments("wordcount <in> [<in>...] <out>")?;
    let job = arguments.job_with_paths("word count", Inputs::Many)?;
    arguments.finish(
        job.with_mapper(map).with_fold(Sum::<i32>::default()).with_output_classes(Class::Text, Class::Int).pure(),
    )
}

/// Prints the mean length of a word.
pub fn mean(invocation: &Invocation) -> Result<Plan, UsageError> {
    fn map(_offset: Datum, line: Datum, context: &mut Context) -> TaskResult {
        line.each_word(|word| {
            context.write("length", word.text_length() as i64)?;
            context.write("count", 1_i64)
        })
    }

    let mut arguments = invocation.arguments("wordmean <in> <out>")?;
    let job = arguments.job_with_paths("word mean", Inputs::One)?;
    let job =
        job.with_mapper(map).with_fold(Sum::<i64>::default()).with_output_classes(Class::Text, Class::Long).pure();
    let output = job.output().map(Path::to_owned).unwrap_or_default();
    arguments.finish(Plan::from(job).with_finish(move |runner, _| {
        let totals = first_part(runner, &output)?;
        let total = |wanted| totals.iter().find(|(name, _)| name == wanted).map_or(0.0, |&(_, total)| total as f64);
        Ok(format!("The mean is: {}\n", java::decimal(total("length") / total("count"))))
    }))
}

/// Prints the median length of a word.
pub fn median(invocation: &Invocation) -> Result<Plan, UsageError> {
    fn map(_offset: Datum, line: Datum, context: &mut Context) -> TaskResult {
        line.each_word(|word| context.write(word.text_length() as i32, 1))
    }

    let mut arguments = invocation.arguments("wordmedian <in> <out>")?;
    for name in arguments.reset(|name, conf| conf.origin(name) == Origin::Option("-D") && shapes_data(name)) {
        arguments.warn(format!("-D {name} has no effect, since Hadoop's wordmedian drops its generic options"));
    }
    let job = arguments.job_with_paths("word median", Inputs::One)?;
    let job = job.with_mapper(map).with_fold(Sum::<i32>::default()).with_output_classes(Class::Int, Class::Int).pure();
    let output = job.output().map(Path::to_owned).unwrap_or_default();
    arguments.finish(Plan::from(job).with_finish(move |runner, counters| {
        let middle = (counters.get(Counter::MapOutputRecords) + 1) / 2;
        let mut seen = 0;
        for (length, words) in first_part(runner, &output)? {
            seen += words;
            if seen >= middle {
                return Ok(format!("The median is: {length}\n"));
            }
        }
        Ok(String::new())
    }))
}

/// Other properties are left to shape the simulation.
fn shapes_data(name: &str) -> bool {
    let starts = [
        "input.",
        "output.",
        "task.io.",
        "map.sort.",
        "map.combine.",
        "job.reduces",
        "reduce.input.",
        "reduce.memory.total",
    ];
    name.starts_with("textinputformat.")
        || name.strip_prefix("mapreduce.").is_some_and(|rest| starts.iter().any(|start| rest.starts_with(start)))
}

/// The keys and sums of the first reducer; Hadoop's programs read no other.
fn first_part(runner: &Runner, output: &Path) -> io::Result<Vec<(String, i64)>> {
    let part = runner.read_output(output)?.into_iter().find(|(name, _)| name == "part-r-00000");
    let (_, text) = part.ok_or_else(|| io::Error::other("Output not found: the job wrote no part-r-00000"))?;
    let read = |line: &str| line.split_once('\t').and_then(|(key, sum)| Some((key.to_owned(), sum.parse().ok()?)));
    Ok(java::decode(&text).lines().filter_map(read).collect())
}
