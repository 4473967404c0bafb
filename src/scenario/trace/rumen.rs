//! Rumen traces: job histories, with every attempt.

use std::sync::Arc;

use serde::Deserialize;

use super::hosts::Hosts;
use super::input::Input;
use super::{Container, TracedJob, Work};
use crate::conf::InputError;
use crate::engine::Time;
use crate::mapreduce::{RecordedTask, RecordedTasks};

/// A figure that is -1 or missing where it is unknown.
#[derive(Clone, Copy, Default, Deserialize)]
struct Figure(Option<i64>);

impl Figure {
    fn known(self) -> Option<u64> {
        u64::try_from(self.0?).ok()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Job {
    #[serde(rename = "jobID")]
    id: String,
    submit_time: u64,
    user: Option<Arc<str>>,
    queue: Option<Arc<str>>,
    outcome: Option<String>,
    map_tasks: Vec<Task>,
    #[serde(default)]
    reduce_tasks: Vec<Task>,
    #[serde(default)]
    total_maps: Figure,
    #[serde(default)]
    total_reduces: Figure,
    #[serde(default, rename = "jobMapMB")]
    map_mb: Figure,
    #[serde(default, rename = "jobReduceMB")]
    reduce_mb: Figure,
    job_properties: Option<Properties>,
}

#[derive(Default, Deserialize)]
struct Properties {
    #[serde(rename = "yarn.app.mapreduce.am.resource.mb")]
    master_mb: Option<String>,
    #[serde(rename = "mapreduce.map.memory.mb")]
    map_mb: Option<String>,
    #[serde(rename = "mapreduce.reduce.memory.mb")]
    reduce_mb: Option<String>,
    #[serde(rename = "mapreduce.map.cpu.vcores")]
    map_vcores: Option<String>,
    #[serde(rename = "mapreduce.reduce.cpu.vcores")]
    reduce_vcores: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Task {
    attempts: Vec<Attempt>,
    preferred_locations: Option<Vec<Location>>,
    input_bytes: Figure,
    output_bytes: Figure,
}

#[derive(Deserialize)]
struct Location {
    layers: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attempt {
    result: Option<String>,
    start_time: Figure,
    shuffle_finished: Figure,
    finish_time: Figure,
    hdfs_bytes_read: Figure,
    hdfs_bytes_written: Figure,
    file_bytes_written: Figure,
    reduce_shuffle_bytes: Figure,
}

pub(super) fn read(
    input: &mut Input,
    hosts: &mut Hosts,
    warnings: &mut Vec<InputError>,
) -> Result<Vec<TracedJob>, InputError> {
    let mut jobs = Vec::new();
    let (mut failed, mut first_failed) = (0, None);
    while let Some(job) = input.next_record::<Job>()? {
        let count = |total: Figure, listed: &[Task]| total.known().unwrap_or(0).max(listed.len() as u64);
        let (maps, reduces) = (count(job.total_maps, &job.map_tasks), count(job.total_reduces, &job.reduce_tasks));
        input.admit(1, maps.saturating_add(reduces))?;
        if job.outcome.as_deref().is_some_and(|outcome| outcome != "SUCCESS") {
            failed += 1;
            first_failed
                .get_or_insert_with(|| input.error("", "see docs/traces.md for how their tasks' times are filled in"));
        }
        let tasks = RecordedTasks {
            maps: tasks(&job.map_tasks, maps, reduces == 0, hosts),
            reduces: tasks(&job.reduce_tasks, reduces, true, hosts),
        };
        let properties = job.job_properties.unwrap_or_default();
        let positive = |property: Option<String>, figure: Figure| {
            let set = property.and_then(|text| text.trim().parse().ok());
            set.or(figure.known()).and_then(|amount| u32::try_from(amount).ok()).filter(|&amount| amount > 0)
        };
        let container = |memory, figure, vcores| Container {
            memory_mb: positive(memory, figure),
            vcores: positive(vcores, Figure(None)),
        };
        jobs.push(TracedJob {
            user: job.user,
            queue: job.queue,
            master: container(properties.master_mb, Figure(None), None),
            map: container(properties.map_mb, job.map_mb, properties.map_vcores),
            reduce: container(properties.reduce_mb, job.reduce_mb, properties.reduce_vcores),
            ..TracedJob::new(job.id, Time::from_millis(job.submit_time), Work::Tasks(tasks))
        });
    }
    let cause =
        format!("{failed} of the jobs did not succeed on the real cluster, from this one on; they are replayed whole");
    warnings.extend(first_failed.map(|warning| InputError { cause, ..warning }));
    let start = jobs.iter().map(|job| job.submit).min().unwrap_or_default();
    jobs.iter_mut().for_each(|job| job.submit = job.submit - start);
    Ok(jobs)
}

/// `count` tasks of one kind. One that never succeeded takes the mean time of those that did, or else the longest try.
fn tasks(listed: &[Task], count: u64, writes_output: bool, hosts: &mut Hosts) -> Vec<RecordedTask> {
    let times: Vec<u64> = listed.iter().filter_map(|task| task.success()?.millis()).collect();
    let longest = || listed.iter().flat_map(|task| &task.attempts).filter_map(Attempt::millis).max().unwrap_or(0);
    let usual =
        times.iter().copied().fold(0, u64::saturating_add).checked_div(times.len() as u64).unwrap_or_else(longest);
    let unlisted = Task::default();
    let recorded = listed.iter().chain(std::iter::repeat(&unlisted)).take(count as usize).map(|task| {
        let success = task.success();
        let read = success.and_then(|attempt| attempt.reduce_shuffle_bytes.known().or(attempt.hdfs_bytes_read.known()));
        let written = success.and_then(|attempt| {
            if writes_output { attempt.hdfs_bytes_written } else { attempt.file_bytes_written }.known()
        });
        let places = task.preferred_locations.iter().flatten().filter_map(|place| place.layers.split_last());
        RecordedTask {
            time: Time::from_millis(success.and_then(Attempt::millis).unwrap_or(usual)),
            hosts: places.map(|(host, racks)| hosts.number(racks.last().map_or("", String::as_str), host)).collect(),
            input_size: task.input_bytes.known().or(read).unwrap_or(0),
            output_size: task.output_bytes.known().or(written).unwrap_or(0),
        }
    });
    recorded.collect()
}

impl Task {
    fn success(&self) -> Option<&Attempt> {
        self.attempts.iter().rfind(|attempt| attempt.result.as_deref() == Some("SUCCESS"))
    }
}

impl Attempt {
    /// Its own work: a reducer's begins when its shuffle ends.
    fn millis(&self) -> Option<u64> {
        let begun =
            [self.shuffle_finished, self.start_time].into_iter().find_map(|time| time.known().filter(|&time| time > 0));
        self.finish_time.known()?.checked_sub(begun?)
    }
}
