//! The command line of `mapred streaming`. Models `StreamJob`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::aggregate::Aggregate;
use super::fields::FieldSelection;
use super::grep::{Matches, swap};
use crate::conf::keys::{data, job};
use crate::exec::{
    Api, Arguments, Class, Context, Datum, Encoding, Fold, Identity, Invocation, JobDefinition, Plan, Script, Shipped,
    Sum, TaskResult, UsageError, input_format, output_format, partitioner, split_commas,
};

const USAGE: &str = "streaming [-D NAME=VALUE]... [-files A,B] -input PATH -output FOLDER [-mapper COMMAND] \
    [-combiner COMMAND] [-reducer COMMAND] [-numReduceTasks N] [-inputformat CLASS] [-outputformat CLASS] \
    [-partitioner CLASS] [-cmdenv NAME=VALUE]... [-io FORM] [-lazyOutput]";

/// Options that take all the arguments up to the next option.
const LISTS: [&str; 4] = ["input", "file", "cacheFile", "cacheArchive"];
/// Options that take one argument, and count each time.
const REPEATED: [&str; 2] = ["cmdenv", "jobconf"];
/// Options that take one argument, of which only the first counts.
const SINGLE: [&str; 13] = [
    "output",
    "mapper",
    "combiner",
    "reducer",
    "inputformat",
    "outputformat",
    "partitioner",
    "numReduceTasks",
    "io",
    "inputreader",
    "mapdebug",
    "reducedebug",
    "dfs",
];
const SWITCHES: [&str; 4] = ["lazyOutput", "verbose", "background", "debug"];
const WITHOUT_EFFECT: [&str; 6] = ["mapdebug", "reducedebug", "dfs", "verbose", "background", "debug"];

/// Where the stock mappers and reducers live.
const LIBRARY: &str = "org.apache.hadoop.mapred.lib.";
const TEXT_INPUT: &str = "org.apache.hadoop.mapred.TextInputFormat";

pub fn plan(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments(USAGE)?;
    let options = Options::read(&mut arguments)?;
    options.all("jobconf").for_each(|setting| arguments.define(setting));
    let job = with_files(arguments.job("streamjob.jar"), &options, &arguments)?;
    let job = with_settings(job, &options, &mut arguments)?;
    let job = with_classes(job, &options)?;
    let job = with_tasks(job, &options, &mut arguments)?;
    let name = job.conf().get(&job::NAME)?.unwrap_or_else(|| job.name().to_owned());
    arguments.finish(job.with_name(name).with_api(Api::Old))
}

/// The values of each option that was given.
struct Options(BTreeMap<&'static str, Vec<String>>);

impl Options {
    fn read(arguments: &mut Arguments) -> Result<Options, UsageError> {
        let mut given = BTreeMap::new();
        if let Some(fields) = arguments.take_fields() {
            let text = |path: &PathBuf| path.to_string_lossy().into_owned();
            given.insert("path", fields.input.iter().map(text).collect());
            given.insert("output", vec![text(&fields.output)]);
            given.extend(
                [("mapper", fields.mapper), ("reducer", fields.reducer)]
                    .map(|(name, command)| (name, Vec::from_iter(command))),
            );
        }
        let known = |word: &String| {
            let name = word.strip_prefix("--").or(word.strip_prefix('-'))?;
            LISTS.into_iter().chain(REPEATED).chain(SINGLE).chain(SWITCHES).find(|&option| option == name)
        };
        let mut words = arguments.take_rest().into_iter().peekable();
        while let Some(word) = words.next() {
            let name = known(&word).ok_or_else(|| arguments.error(stray(&word)))?;
            let most = if LISTS.contains(&name) { usize::MAX } else { usize::from(!SWITCHES.contains(&name)) };
            let values: Vec<_> =
                std::iter::from_fn(|| words.next_if(|next| known(next).is_none())).take(most).collect();
            if values.is_empty() && most > 0 {
                return Err(arguments.error(format!("{word} lacks its value")));
            }
            let all: &mut Vec<_> = given.entry(name).or_default();
            if WITHOUT_EFFECT.contains(&name) {
                arguments.warn(format!("{word} has no effect in yarnlab"));
            } else if SINGLE.contains(&name) && !all.is_empty() {
                arguments.warn(format!("{word} {} has no effect, since only the first {word} counts", values[0]));
            }
            all.extend(values.iter().map(|value| unquoted(value).to_owned()));
        }
        Ok(Options(given))
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.get(name).into_iter().flatten().map(String::as_str)
    }

    fn first(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }
}

fn stray(word: &str) -> String {
    match word.starts_with('-') {
        true => format!("Unrecognized option: {word}"),
        false => format!("unexpected argument `{word}`; a command of several words needs quotes around it"),
    }
}

/// Hadoop's parser of options takes one pair of double quotes off a value.
fn unquoted(value: &str) -> &str {
    value
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inside| !inside.contains('"'))
        .unwrap_or(value)
}

fn with_files(job: JobDefinition, options: &Options, arguments: &Arguments) -> Result<JobDefinition, UsageError> {
    let inputs: Vec<_> =
        options.all("path").map(PathBuf::from).chain(options.all("input").flat_map(split_commas)).collect();
    if inputs.is_empty() || inputs.contains(&PathBuf::new()) {
        return Err(arguments.error("Required argument: -input <name>"));
    }
    let output = options.first("output").ok_or_else(|| arguments.error("Required argument: -output"))?;
    let files = options.all("file").chain(options.all("cacheFile")).flat_map(|list| list.split(',')).map(Shipped::file);
    let shipped = files.chain(options.all("cacheArchive").map(Shipped::archive));
    Ok(shipped.fold(job.with_inputs(inputs).with_output(output), JobDefinition::with_shipped))
}

fn with_settings(
    mut job: JobDefinition,
    options: &Options,
    arguments: &mut Arguments,
) -> Result<JobDefinition, UsageError> {
    if let Some(reduces) = options.first("numReduceTasks") {
        job = job.with_reduces(arguments.parse("-numReduceTasks", reduces)?);
    }
    if options.first("reducer") == Some("NONE") {
        job = job.with_reduces(0);
    }
    if let Some(form) = options.first("io") {
        let keys =
            [data::STREAM_MAP_INPUT, data::STREAM_MAP_OUTPUT, data::STREAM_REDUCE_INPUT, data::STREAM_REDUCE_OUTPUT];
        keys.iter().for_each(|key| job.conf_mut().set(key.name(), form));
    }
    if options.0.contains_key("lazyOutput") {
        job = job.with_lazy_output();
    }
    for setting in options.all("cmdenv").filter(|setting| setting.split(' ').any(|word| !word.contains('='))) {
        arguments.warn(format!("-cmdenv {setting} is cut at each space, and a piece without = has no effect"));
    }
    Ok(job.with_property(data::STREAM_ENVIRONMENT.name(), options.all("cmdenv").collect::<Vec<_>>().join(" ")))
}

fn with_classes(mut job: JobDefinition, options: &Options) -> Result<JobDefinition, UsageError> {
    if options.first("inputreader").is_some() {
        let remedy = format!("cut the records with -D {}=TEXT", data::RECORD_DELIMITER.name());
        return Err(UsageError::new("yarnlab has no -inputreader", remedy));
    }
    if job.conf().text(data::PARTITIONER.name()).is_some() && job.conf().get(&job::REDUCES)? > 0 {
        let cause = format!("{} is incompatible with map compatibility mode", data::PARTITIONER.name());
        return Err(UsageError::new(cause, format!("write -partitioner {LIBRARY}KeyFieldBasedPartitioner")));
    }
    let input = options.first("inputformat").unwrap_or(TEXT_INPUT);
    let input = if input.contains('.') { input.to_owned() } else { format!("org.apache.hadoop.mapred.{input}") };
    let output = options.first("outputformat").unwrap_or("org.apache.hadoop.mapred.TextOutputFormat");
    if let Some(class) = options.first("partitioner") {
        let chosen = partitioner(class, Api::Old, job.conf())?;
        job = job.with_partitioner(chosen).with_property(data::OLD_PARTITIONER.name(), class);
    }
    let job =
        job.with_input_format(input_format(&input, Api::Old)?).with_output_format(output_format(output, Api::Old)?);
    Ok(job.with_property(data::OLD_INPUT_FORMAT.name(), input))
}

fn with_tasks(
    mut job: JobDefinition,
    options: &Options,
    arguments: &mut Arguments,
) -> Result<JobDefinition, UsageError> {
    let conf = job.conf().clone();
    let reduces = conf.get(&job::REDUCES)?;
    let (mapper, combiner) = (options.first("mapper"), options.first("combiner"));
    let reducer = options.first("reducer").filter(|&reducer| reducer != "NONE");
    for (option, _) in
        [("-combiner", combiner), ("-reducer", reducer)].iter().filter(|given| reduces == 0 && given.1.is_some())
    {
        arguments.warn(format!("{option} has no effect with no reducers"));
    }
    let reducer = reducer.filter(|_| reduces > 0);

    let by_lines = conf.get(&data::OLD_INPUT_FORMAT)?.as_deref() == Some(TEXT_INPUT);
    if let Some(mapper) = mapper {
        job = match java_class(mapper) {
            None => job.with_mapper(Script::mapper(mapper, &conf, by_lines)?),
            Some("IdentityMapper") => job,
            Some("InverseMapper") => job.with_mapper(swap),
            Some("TokenCountMapper") => job.with_mapper(count_tokens),
            Some("RegexMapper") => {
                job.with_mapper(Matches::new(&conf.get(&data::REGEX)?, conf.get(&data::REGEX_GROUP)?)?)
            }
            Some("FieldSelectionMapReduce") => job.with_mapper(FieldSelection::for_map(&conf, by_lines)?),
            Some(_) => return Err(no_such_class(mapper)),
        };
    }
    if let Some(combiner) = combiner {
        job = match java_class(combiner) {
            None => job.with_combiner(Script::combiner(combiner, &conf)?),
            Some("IdentityReducer") => job.with_combiner(Identity),
            Some("LongSumReducer") => job.with_fold_combiner(Sum::<i64>::default()),
            Some("aggregate.ValueAggregatorCombiner") => job.with_combiner(Aggregate::Combine),
            Some("FieldSelectionMapReduce") => job.with_combiner(FieldSelection::for_reduce(&conf)?),
            Some(_) => return Err(no_such_class(combiner)),
        };
    }
    let aggregates = reducer.is_some_and(|reducer| reducer.eq_ignore_ascii_case("aggregate"));
    if let Some(reducer) = reducer {
        job = match java_class(reducer) {
            None if aggregates => job.with_combiner(Aggregate::Combine).with_reducer(Aggregate::Report),
            None => job.with_reducer(Script::reducer(reducer, &conf)?),
            Some("IdentityReducer") => job,
            Some("LongSumReducer") => job.with_reducer(Sum::<i64>::default().reducer()),
            Some("aggregate.ValueAggregatorReducer") => job.with_reducer(Aggregate::Report),
            Some("FieldSelectionMapReduce") => job.with_reducer(FieldSelection::for_reduce(&conf)?),
            Some(_) => return Err(no_such_class(reducer)),
        };
    }
    let is_script = |task: Option<&str>| task.is_some_and(|task| java_class(task).is_none());
    declare_classes(job, is_script(mapper), is_script(reducer) && !aggregates)
}

/// A script's output has the classes of its encoding. Otherwise Hadoop's defaults hold, and are often wrong.
fn declare_classes(mut job: JobDefinition, map_script: bool, reduce_script: bool) -> Result<JobDefinition, UsageError> {
    let conf = job.conf().clone();
    for (key, class) in [(data::OUTPUT_KEY, Class::Long), (data::OUTPUT_VALUE, Class::Text)] {
        job = job.with_property(key.name(), conf.get(&key)?.as_deref().unwrap_or(class.name()));
    }
    if map_script || conf.text(data::STREAM_MAP_OUTPUT.name()).is_some() {
        let (key, value) = Encoding::read(&conf, &data::STREAM_MAP_OUTPUT)?.classes();
        job = job.with_map_output_classes(key, value);
        if conf.get(&job::REDUCES)? == 0 {
            job = job.with_output_classes(key, value);
        }
    }
    if reduce_script || conf.text(data::STREAM_REDUCE_OUTPUT.name()).is_some() {
        let (key, value) = Encoding::read(&conf, &data::STREAM_REDUCE_OUTPUT)?.classes();
        job = job.with_output_classes(key, value);
    }
    Ok(job)
}

/// The name of a class of Hadoop's, without the usual package; anything else is a command.
fn java_class(task: &str) -> Option<&str> {
    task.strip_prefix(LIBRARY).or(task.strip_prefix("org.apache.hadoop."))
}

fn no_such_class(class: &str) -> UsageError {
    UsageError::new(format!("yarnlab has no Java class {class} for this task"), "give a command, such as cat")
}

/// Models `TokenCountMapper`.
fn count_tokens(_key: Datum, line: Datum, context: &mut Context) -> TaskResult {
    line.each_word(|word| context.write(word, 1_i64))
}
