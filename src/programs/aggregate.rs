//! Sums, extremes, distinct counts and histograms, chosen by a key's prefix. Models Hadoop's `aggregate` library.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::exec::{
    Class, Context, Datum, Failure, Inputs, Invocation, Plan, Reducer, SequenceInput, TaskResult, TextInput,
    UsageError, Values, Writable, java,
};

/// Word count through the aggregate library. Models `AggregateWordCount`.
pub fn word_count(invocation: &Invocation) -> Result<Plan, UsageError> {
    const PREFIX: &[u8] = b"LongValueSum:";
    let mut key = PREFIX.to_vec();
    let map = move |_: Datum, line: Datum, context: &mut Context| {
        let shown = (line.class() != Class::Text).then(|| line.text());
        shown.as_ref().map_or(line, |text| Datum::new(Class::Text, text.as_bytes())).each_word(|word| {
            key.truncate(PREFIX.len());
            key.extend_from_slice(word.bytes());
            context.write(&key[..], "1")
        })
    };

    let mut arguments = invocation.arguments("aggregatewordcount <in> <out> [<reduces> [textinputformat|seq]]")?;
    let job = arguments.job_with_paths("ValueAggregatorJob: ", Inputs::List)?;
    let job = job.with_reduces(arguments.optional("the number of reducers")?.unwrap_or(1));
    let as_text =
        arguments.optional::<String>("the format")?.is_some_and(|name| name.eq_ignore_ascii_case("textinputformat"));
    let job = job.with_input_format(if as_text { Arc::new(TextInput) } else { Arc::new(SequenceInput::Typed) });
    let job = job.with_mapper(map).with_combiner(Aggregate::Combine).with_reducer(Aggregate::Report);
    arguments.finish(job.with_output_classes(Class::Text, Class::Text).pure())
}

/// Aggregates the values of a key such as `LongValueSum:apples`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    /// Keeps the key, and writes what can be aggregated again.
    Combine,
    /// Writes the result under the key without its prefix.
    Report,
}

impl Reducer for Aggregate {
    fn reduce(&mut self, key: Datum, values: &mut Values, context: &mut Context) -> TaskResult {
        let colon =
            key.expect_text()?.bytes().iter().position(|&byte| byte == b':').ok_or_else(|| no_aggregator(key))?;
        let is = |kind: &str| key.bytes()[..colon].eq_ignore_ascii_case(kind.as_bytes());
        let name = (*self == Aggregate::Report).then(|| java::decode(&key.bytes()[colon + 1..]));
        let mut write = |text: &str| match &name {
            Some(name) => name.with_datum(|name| context.write(name, text)),
            None => context.write(key, text),
        };
        let mut whole = itoa::Buffer::new();
        if is("LongValueSum") {
            write(whole.format(fold(values, 0, |sum: i64, value| Ok(sum.wrapping_add(java::whole(value)?)))?))
        } else if is("LongValueMax") {
            write(whole.format(fold(values, i64::MIN, |most, value| Ok(most.max(java::whole(value)?)))?))
        } else if is("LongValueMin") {
            write(whole.format(fold(values, i64::MAX, |least, value| Ok(least.min(java::whole(value)?)))?))
        } else if is("DoubleValueSum") {
            write(&java::decimal(fold(values, 0.0, |sum, value| Ok(sum + java::double(value)?))?))
        } else if is("StringValueMax") || is("StringValueMin") {
            let better = if is("StringValueMax") { std::cmp::Ordering::Greater } else { std::cmp::Ordering::Less };
            let best = fold(values, None, |best: Option<String>, value| {
                let value = java::decode(value);
                Ok(best.filter(|best| java::compare(&value, best) != better).or_else(|| Some(value.into_owned())))
            })?;
            write(&best.unwrap_or_default())
        } else if is("UniqValueCount") {
            let distinct = histogram(values, |value| Ok((value, 1)))?;
            match *self {
                Aggregate::Combine => distinct.iter().try_for_each(|(value, _)| write(value)),
                Aggregate::Report => write(whole.format(distinct.len())),
            }
        } else if is("ValueHistogram") {
            let counts = histogram(values, |value| {
                value
                    .rsplit_once('\t')
                    .map_or(Ok((value, 1)), |(value, count)| Ok((value, java::whole(count.as_bytes())?)))
            })?;
            match *self {
                Aggregate::Combine => counts.iter().try_for_each(|(value, count)| write(&format!("{value}\t{count}"))),
                Aggregate::Report => write(&describe(counts.into_iter().map(|(_, count)| count).collect())),
            }
        } else {
            Err(no_aggregator(key))
        }
    }
}

fn fold<T>(values: &mut Values, mut folded: T, step: impl Fn(T, &[u8]) -> TaskResult<T>) -> TaskResult<T> {
    while let Some(value) = values.next_value() {
        folded = step(folded, value.expect_text()?.bytes())?;
    }
    Ok(folded)
}

/// Each distinct value with its count, in Java's order.
fn histogram(values: &mut Values, read: impl Fn(&str) -> TaskResult<(&str, i64)>) -> TaskResult<Vec<(String, i64)>> {
    let mut counts = BTreeMap::<String, i64>::new();
    while let Some(value) = values.next_value() {
        let text = value.text();
        let (value, more) = read(&text)?;
        match counts.get_mut(value) {
            Some(count) => *count = count.wrapping_add(more),
            None => _ = counts.insert(value.to_owned(), more),
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by(|a, b| java::compare(&a.0, &b.0));
    Ok(counts)
}

/// How many counts there are, and their minimum, median, maximum, mean and standard deviation.
fn describe(mut counts: Vec<i64>) -> String {
    counts.sort_unstable();
    let size = counts.len();
    let mean = counts.iter().fold(0_i64, |sum, &count| sum.wrapping_add(count)) as f64 / size as f64;
    let squares: f64 = counts.iter().map(|&count| (count as f64 - mean) * (count as f64 - mean)).sum();
    let (mean, deviation) = (java::decimal(mean), java::decimal((squares / size as f64).sqrt()));
    format!("{size}\t{}\t{}\t{}\t{mean}\t{deviation}", counts[0], counts[size / 2], counts[size - 1])
}

fn no_aggregator(key: Datum) -> Failure {
    Failure::new(format!(
        "the key {:?} names no aggregator; start it with LongValueSum:, LongValueMax:, LongValueMin:, DoubleValueSum:, \
         StringValueMax:, StringValueMin:, UniqValueCount: or ValueHistogram:",
        key.text().chars().take(60).collect::<String>()
    ))
}
