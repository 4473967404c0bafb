//! Plays scenario text in memory, and answers questions about the journal.

use std::collections::BTreeMap;

use yarnlab::exec::RunnerOptions;
use yarnlab::journal::{AttemptSummary, Detail, Detector, Entry, JobSummary, Record};
use yarnlab::sim::{Options, Outcome, World};
use yarnlab::terms::{AttemptState, TaskKind};

pub struct Run {
    pub outcome: Outcome,
    pub journal: Vec<Entry>,
}

pub fn world(text: &str, detail: Detail, play_idle: bool) -> World {
    let scenario = yarnlab::parse(text, ".").unwrap_or_else(|error| panic!("{error}\n{text}"));
    let runner = RunnerOptions { in_memory: true, ..RunnerOptions::default() };
    World::new(&scenario, Options { detail, play_idle, runner }).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn play(text: &str) -> Run {
    play_with(text, Detail::Events, false)
}

pub fn play_with(text: &str, detail: Detail, play_idle: bool) -> Run {
    let mut world = world(text, detail, play_idle);
    let outcome = world.finish().unwrap_or_else(|error| panic!("{error}\n{text}"));
    Run { outcome, journal: world.journal().to_vec() }
}

impl Run {
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.journal.iter().map(|entry| &entry.record)
    }

    /// Each submission of the job, in order.
    pub fn submissions(&self, name: &str) -> Vec<&JobSummary> {
        let ended =
            self.records().filter_map(|record| if let Record::JobEnded(job) = record { Some(&**job) } else { None });
        ended.filter(|job| &*job.name == name).collect()
    }

    pub fn job(&self, name: &str) -> &JobSummary {
        self.submissions(name).pop().unwrap()
    }

    /// Seconds from the job's submission to its end.
    pub fn turnaround(&self, name: &str) -> f64 {
        (self.job(name).finish.unwrap() - self.job(name).submit.unwrap()).secs()
    }

    /// The attempts that got a node, with their last state, in the order of their ids.
    pub fn attempts(&self, kind: TaskKind) -> Vec<&AttemptSummary> {
        let ended = self
            .records()
            .filter_map(|record| if let Record::AttemptEnded(attempt) = record { Some(attempt) } else { None });
        let last: BTreeMap<_, _> = ended.map(|attempt| (attempt.attempt, attempt)).collect();
        last.into_values().filter(|attempt| attempt.attempt.task.kind == kind && attempt.node.is_some()).collect()
    }

    pub fn attempts_in(&self, kind: TaskKind, state: AttemptState) -> Vec<&AttemptSummary> {
        self.attempts(kind).into_iter().filter(|attempt| attempt.state == state).collect()
    }

    /// When, in seconds, this detector first said something with `phrase` in it.
    pub fn detected(&self, detector: Detector, phrase: &str) -> Option<f64> {
        let says = |entry: &&Entry| matches!(&entry.record, Record::Detected { by, what } if *by == detector && what.contains(phrase));
        self.journal.iter().find(says).map(|entry| entry.at.secs())
    }
}
