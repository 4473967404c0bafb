//! The JSON jobs of Hadoop's Scheduler Load Simulator.

use std::sync::Arc;

use serde::Deserialize;

use super::hosts::Hosts;
use super::input::{Amount, Input};
use super::{Container, ONLY_MAPREDUCE, TracedJob, Work};
use crate::conf::InputError;
use crate::engine::Time;
use crate::mapreduce::{RecordedTask, RecordedTasks};
use crate::scenario::units::MAX_SECONDS;

/// A job, or the size of the cluster.
#[derive(Deserialize)]
struct Record {
    #[serde(rename = "num.nodes")]
    nodes: Option<Amount>,
    #[serde(rename = "num.racks")]
    racks: Option<Amount>,
    #[serde(rename = "am.type", alias = "yarn.sls.am.type")]
    master: Option<String>,
    #[serde(rename = "am.memory-mb")]
    memory_mb: Option<Amount>,
    #[serde(rename = "am.vcores")]
    vcores: Option<Amount>,
    #[serde(rename = "job.id")]
    id: Option<String>,
    #[serde(rename = "job.start.ms")]
    start: Option<Amount>,
    #[serde(rename = "job.user")]
    user: Option<Arc<str>>,
    #[serde(rename = "job.queue.name")]
    queue: Option<Arc<str>>,
    #[serde(rename = "job.count")]
    count: Option<Amount>,
    #[serde(rename = "job.tasks", default)]
    tasks: Vec<Task>,
}

#[derive(Deserialize)]
struct Task {
    #[serde(rename = "container.type")]
    kind: Option<String>,
    #[serde(rename = "container.host")]
    host: Option<String>,
    #[serde(rename = "container.start.ms")]
    start: Option<Amount>,
    #[serde(rename = "container.end.ms")]
    end: Option<Amount>,
    #[serde(rename = "container.duration.ms", alias = "duration.ms")]
    duration: Option<Amount>,
    #[serde(rename = "container.memory-mb")]
    memory_mb: Option<Amount>,
    #[serde(rename = "container.vcores")]
    vcores: Option<Amount>,
    count: Option<Amount>,
}

pub(super) fn read(input: &mut Input, hosts: &mut Hosts) -> Result<Vec<TracedJob>, InputError> {
    let mut jobs = Vec::new();
    let copies = |count| u64::from(Amount::positive(count).unwrap_or(1));
    while let Some(record) = input.next_record::<Record>()? {
        if let Some(nodes) = Amount::positive(record.nodes) {
            hosts.describe(nodes, nodes.div_ceil(Amount::positive(record.racks).unwrap_or(1)), input)?;
            if record.tasks.is_empty() {
                continue;
            }
        }
        let tasks: u64 = record.tasks.iter().map(|task| copies(task.count)).sum();
        input.admit(copies(record.count), tasks.saturating_mul(copies(record.count)))?;
        for _ in 0..copies(record.count) {
            let id = record.id.clone().unwrap_or_else(|| format!("job{}", jobs.len() + 1));
            jobs.push(record.job(id, hosts, input)?);
        }
    }
    Ok(jobs)
}

impl Record {
    fn job(&self, id: String, hosts: &mut Hosts, input: &Input) -> Result<TracedJob, InputError> {
        if let Some(master) = self.master.as_ref().filter(|master| !master.eq_ignore_ascii_case("mapreduce")) {
            return Err(input.error(format!("{id} is for the `{master}` application master"), ONLY_MAPREDUCE));
        }
        let lacks = |key| input.error(format!("{id} has no {key}"), "add it, or check `format`");
        let start = self.start.ok_or_else(|| lacks("job.start.ms"))?;
        if self.tasks.is_empty() {
            return Err(lacks("job.tasks"));
        }
        let mut tasks = RecordedTasks::default();
        let (mut map, mut reduce) = (Container::default(), Container::default());
        for (number, task) in (1..).zip(&self.tasks) {
            let millis = task.duration.map(|duration| duration.0).or_else(|| Some(task.end?.0 - task.start?.0));
            let millis = millis.filter(|&millis| (0.0..=MAX_SECONDS * 1000.0).contains(&millis)).ok_or_else(|| {
                let remedy = "give it container.duration.ms, or container.start.ms and a later container.end.ms";
                input.error(format!("task {number} of {id} has no duration, or one past the limit of a year"), remedy)
            })?;
            let (list, size, host) = match task.kind.as_deref().unwrap_or("map").to_lowercase().as_str() {
                "map" => (&mut tasks.maps, &mut map, task.host.as_deref()),
                "reduce" => (&mut tasks.reduces, &mut reduce, None),
                other => {
                    return Err(input.error(format!("task {number} of {id} is a `{other}`"), "write map or reduce"));
                }
            };
            size.memory_mb = size.memory_mb.max(Amount::positive(task.memory_mb));
            size.vcores = size.vcores.max(Amount::positive(task.vcores));
            let hosts = Vec::from_iter(host.map(|host| hosts.number_of(host)));
            let recorded = RecordedTask { time: Time::from_millis(millis as u64), hosts, ..RecordedTask::default() };
            list.resize(list.len() + Amount::positive(task.count).unwrap_or(1) as usize, recorded);
        }
        Ok(TracedJob {
            user: self.user.clone(),
            queue: self.queue.clone(),
            master: Container { memory_mb: Amount::positive(self.memory_mb), vcores: Amount::positive(self.vcores) },
            map,
            reduce,
            ..TracedJob::new(id, Time::from_millis(start.0 as u64), Work::Tasks(tasks))
        })
    }
}
