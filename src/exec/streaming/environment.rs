//! The variables that a script gets.

use std::collections::BTreeMap;

use crate::conf::keys::{self, data, job};
use crate::conf::{Conf, InputError};
use crate::exec::run::Task;
use crate::terms::TaskKind;

/// The job's properties and the task's, under their new and old names, with `_` for all but letters and digits.
pub fn environment(task: &Task) -> Result<BTreeMap<String, String>, InputError> {
    let conf = task.settings().job.conf();
    let mut variables = BTreeMap::new();
    if !task.job.live.submitted.local {
        let own =
            if task.attempt.task.kind == TaskKind::Map { &data::MAP_ENVIRONMENT } else { &data::REDUCE_ENVIRONMENT };
        let list = conf.get(own)?.map_or_else(|| conf.get(&data::CHILD_ENVIRONMENT), Ok)?;
        variables.extend(list.split(',').map(str::trim).filter_map(assignment));
    }
    let longest = usize::try_from(conf.get(&data::STREAM_TRUNCATE)?).unwrap_or(usize::MAX);
    let mut set = |name: &str, value: &str| {
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        variables.extend((!value.is_empty()).then(|| (name, value.chars().take(longest).collect())));
    };
    job_properties(conf, &mut set);
    for (name, old_name, value) in task_properties(task) {
        set(name, &value);
        set(old_name, &value);
    }
    variables.extend(conf.get(&data::STREAM_ENVIRONMENT)?.split(' ').filter_map(assignment));
    Ok(variables)
}

fn assignment(text: &str) -> Option<(String, String)> {
    text.split_once('=').filter(|(name, _)| !name.is_empty()).map(|(name, value)| (name.to_owned(), value.to_owned()))
}

fn job_properties(conf: &Conf, set: &mut impl FnMut(&str, &str)) {
    for key in keys::all().filter(|key| !key.name.contains('<')) {
        if let Some(value) = conf.text(key.name).or((!key.default.is_empty()).then_some(key.default.into())) {
            key.old_names.iter().chain([&key.name]).for_each(|name| set(name, &value));
        }
    }
    conf.names().for_each(|name| conf.text(name).into_iter().for_each(|value| set(name, &value)));
}

/// Each with its old name.
fn task_properties(task: &Task) -> Vec<(&'static str, &'static str, String)> {
    let (definition, id) = (&task.settings().job, task.attempt);
    let uri = |path: &std::path::Path| format!("file:{}", path.display());
    let inputs: Vec<_> = definition.inputs.iter().map(|path| uri(&definition.folder().join(path))).collect();
    let mut properties = vec![
        (job::NAME.name(), "mapred.job.name", definition.name().to_owned()),
        ("mapreduce.job.id", "mapred.job.id", id.task.job.to_string()),
        ("mapreduce.job.user.name", "user.name", task.job.live.submitted.user.clone()),
        ("mapreduce.task.id", "mapred.tip.id", id.task.to_string()),
        ("mapreduce.task.attempt.id", "mapred.task.id", id.to_string()),
        ("mapreduce.task.ismap", "mapred.task.is.map", (id.task.kind == TaskKind::Map).to_string()),
        ("mapreduce.task.partition", "mapred.task.partition", id.task.index.to_string()),
        ("mapreduce.input.fileinputformat.inputdir", "mapred.input.dir", inputs.join(",")),
        (
            "mapreduce.output.fileoutputformat.outputdir",
            "mapred.output.dir",
            definition.output().map(uri).unwrap_or_default(),
        ),
    ];
    if let Some(piece) = task.split().and_then(|split| split.pieces.first()) {
        properties.extend([
            ("mapreduce.map.input.file", "map.input.file", uri(piece.file.path())),
            ("mapreduce.map.input.start", "map.input.start", piece.range.start.to_string()),
            ("mapreduce.map.input.length", "map.input.length", (piece.range.end - piece.range.start).to_string()),
        ]);
    }
    properties
}
