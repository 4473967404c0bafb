//! The faults that a scenario can suffer, learnt from a run of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::conf::{InputError, Origin};
use crate::engine::{Distribution, Stream, Time};
use crate::journal::{Entry, Record};
use crate::scenario::{AttemptHarm, Condition, Endpoint, Fault, FaultKind, Harm, Scenario, Target, TaskEvent, Trigger};
use crate::terms::{Mode, NodeId, RackId, TaskKind};

const MOST_FAULTS: u32 = 3;
/// In seconds. The longest outlasts each of Hadoop's default timeouts.
const SHORTEST_OUTAGE: f64 = 1.0;
const LONGEST_OUTAGE: f64 = 1200.0;
const USUAL_SLOWDOWN: f64 = 10.0;
/// Enough to use up a task's attempts under Hadoop's default.
const MOST_STRIKES: u64 = 4;

pub(super) struct Space {
    seed: u64,
    kinds: Vec<FaultKind>,
    most_faults: u32,
    lasts: Option<Distribution>,
    nodes: u32,
    racks: u32,
    jobs: Vec<Job>,
}

struct Job {
    name: Arc<str>,
    tasks: [u32; 2],
    submit: Time,
    finish: Time,
}

impl Space {
    pub fn survey(scenario: &Scenario, journal: &[Entry]) -> Result<Space, InputError> {
        let (mut jobs, mut has_cluster) = (BTreeMap::<Arc<str>, Job>::new(), false);
        for entry in journal {
            let Record::JobEnded(summary) = &entry.record else { continue };
            let Some(submit) = summary.submit.filter(|_| summary.start.is_some()) else { continue };
            has_cluster |= summary.mode != Mode::Local;
            let name = summary.name.clone();
            let job = jobs.entry(name.clone()).or_insert(Job { name, tasks: [0; 2], submit, finish: submit });
            job.tasks = [job.tasks[0].max(summary.maps), job.tasks[1].max(summary.reduces)];
            job.finish = entry.at;
        }
        let jobs: Vec<Job> = jobs.into_values().filter(|job| job.tasks != [0; 2]).collect();
        let mut kinds: Vec<FaultKind> = FaultKind::ALL.iter().map(|&(_, kind)| kind).collect();
        let asked = &scenario.exploration;
        kinds.retain(|kind| asked.kinds.is_empty() || asked.kinds.contains(kind));
        // The local runner has no timeout, so a task that hangs there says nothing of the job.
        kinds.retain(|kind| has_cluster || matches!(kind, FaultKind::Attempt(harm) if *harm != AttemptHarm::Hang));
        let refuse = |cause, remedy| Err(InputError::new(Origin::Unknown, cause, remedy));
        if jobs.is_empty() {
            return refuse("there is nothing to explore: no task runs in this scenario", "add a [[job]] that starts");
        } else if kinds.is_empty() {
            return refuse(
                "none of the kinds in [explore] applies to local mode",
                "add -D mapreduce.framework.name=yarn",
            );
        }
        Ok(Space {
            seed: scenario.seed,
            kinds,
            most_faults: asked.max_faults.unwrap_or(MOST_FAULTS),
            lasts: asked.lasts.clone(),
            nodes: scenario.topology.node_count() as u32,
            racks: scenario.topology.rack_count() as u32,
            jobs,
        })
    }

    /// The schedule of one run. Its kinds are a random few: when all may happen, some crowd out the others.
    pub fn draw(&self, run: u64) -> Vec<Fault> {
        let stream = &mut Stream::new(self.seed, "schedule", run);
        let mut kinds = self.kinds.clone();
        stream.shuffle(&mut kinds);
        kinds.truncate(1 + stream.below(self.kinds.len() as u64) as usize);
        let count = 1 + stream.below(self.most_faults.into());
        (0..count).map(|_| self.draw_fault(*pick(&kinds, stream), stream)).collect()
    }

    /// Single faults without end, most of them of the same kinds as those of `schedule`.
    pub fn singles(&self, schedule: &[Fault]) -> impl Iterator<Item = Fault> + Send {
        let mut stream = Stream::new(self.seed, "single faults", 0);
        std::iter::repeat_with(move || {
            let kind =
                if stream.chance(0.7) { pick(schedule, &mut stream).kind() } else { *pick(&self.kinds, &mut stream) };
            self.draw_fault(kind, &mut stream)
        })
    }

    /// Every kind on every target at every moment. A fault of an attempt has one moment: when its work begins.
    pub fn each(&self) -> impl Iterator<Item = Fault> + Send {
        let mut stream = Stream::new(self.seed, "outages", 0);
        let faults = self.jobs.iter().flat_map(|job| job.moments().map(move |moment| (job, moment))).flat_map(
            move |(job, moment)| {
                self.kinds.iter().flat_map(move |&kind| {
                    let moment = moment.clone();
                    self.harms(kind.slowed(USUAL_SLOWDOWN), job, &moment).map(move |harm| (harm, moment.clone()))
                })
            },
        );
        faults.map(move |(harm, trigger)| self.fault(harm, trigger, LONGEST_OUTAGE, &mut stream))
    }

    /// How many faults [`Self::each`] gives.
    pub fn size(&self) -> u64 {
        let of_kind = |job: &Job, kind| match kind {
            FaultKind::Attempt(_) => job.task_count(),
            FaultKind::Node(_) => job.moments().count() as u64 * u64::from(self.nodes),
            FaultKind::Link(_) => job.moments().count() as u64 * u64::from(self.nodes) * u64::from(self.nodes + 1) / 2,
            FaultKind::KillMaster | FaultKind::RestartRm => job.moments().count() as u64,
        };
        self.jobs.iter().flat_map(|job| self.kinds.iter().map(move |&kind| of_kind(job, kind))).sum()
    }

    /// The pairs of kind and event that can occur.
    pub fn cells(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let events: BTreeSet<_> = self.jobs.iter().flat_map(Job::moments).map(|moment| event_of(&moment)).collect();
        self.kinds.iter().flat_map(move |kind| {
            let fits =
                move |event: &&str| !matches!(kind, FaultKind::Attempt(_)) || *event == TaskEvent::Started.name();
            events.clone().into_iter().filter(fits).map(|event| (kind.name(), event))
        })
    }

    fn harms<'a>(&'a self, kind: FaultKind, job: &Job, moment: &Trigger) -> Box<dyn Iterator<Item = Harm> + Send + 'a> {
        let job = job.name.clone();
        match (kind, moment) {
            (FaultKind::Node(harm), _) => {
                Box::new((0..self.nodes).map(move |node| Harm::Node { harm, target: Target::Node(NodeId(node)) }))
            }
            (FaultKind::Link(harm), _) => Box::new((0..self.nodes).flat_map(move |one| {
                (one + 1..=self.nodes).map(move |other| Harm::Link { harm, between: [self.end(one), self.end(other)] })
            })),
            (FaultKind::KillMaster, _) => Box::new([Harm::KillMaster { job }].into_iter()),
            (FaultKind::RestartRm, _) => Box::new([Harm::RestartRm].into_iter()),
            (
                FaultKind::Attempt(harm),
                &Trigger::When { condition: Condition::Event { event: TaskEvent::Started, task }, .. },
            ) => Box::new([Harm::Attempt { harm, job, task, times: 1 }].into_iter()),
            (FaultKind::Attempt(_), _) => Box::new([].into_iter()),
        }
    }

    fn draw_fault(&self, kind: FaultKind, stream: &mut Stream) -> Fault {
        let job = pick(&self.jobs, stream);
        let mut trigger = job.draw_moment(stream);
        let harm = match kind.slowed(spread(2.0, 100.0, stream).round()) {
            FaultKind::Node(harm) => Harm::Node { harm, target: self.draw_target(job, stream) },
            FaultKind::Link(harm) => {
                let one = Endpoint::Nodes(self.draw_target(job, stream));
                let other = self.end(stream.below(u64::from(self.nodes) + 1) as u32);
                let other = if other == one || stream.chance(0.15) { Endpoint::ResourceManager } else { other };
                Harm::Link { harm, between: [one, other] }
            }
            FaultKind::KillMaster => Harm::KillMaster { job: job.name.clone() },
            FaultKind::RestartRm => Harm::RestartRm,
            FaultKind::Attempt(harm) => {
                let task = job.draw_task(stream);
                trigger = job.when(Condition::Event { event: TaskEvent::Started, task }, Time::ZERO);
                let times = if stream.chance(0.7) { 1 } else { 1 + stream.below(MOST_STRIKES) as u32 };
                Harm::Attempt { harm, job: job.name.clone(), task, times }
            }
        };
        self.fault(harm, trigger, spread(SHORTEST_OUTAGE, LONGEST_OUTAGE, stream).round(), stream)
    }

    fn draw_target(&self, job: &Job, stream: &mut Stream) -> Target {
        match stream.weighted(&[0.8, 0.15, if self.racks > 1 { 0.05 } else { 0.0 }]) {
            0 => Target::Node(NodeId(stream.below(self.nodes.into()) as u32)),
            1 => Target::MasterOf(job.name.clone()),
            _ => Target::Rack(RackId(stream.below(self.racks.into()) as u32)),
        }
    }

    /// Every outage ends: after `usual` seconds, unless `[explore]` says how long.
    fn fault(&self, harm: Harm, trigger: Trigger, usual: f64, stream: &mut Stream) -> Fault {
        let lasts = matches!(harm, Harm::Node { .. } | Harm::Link { .. }).then(|| {
            let seconds = self.lasts.as_ref().map_or(usual, |lasts| lasts.sample(stream));
            Distribution::Constant(Time::from_secs_f64(seconds).max(Time::from_millis(1)).secs())
        });
        Fault { harm, trigger, lasts }
    }

    /// The ResourceManager comes after the nodes.
    fn end(&self, place: u32) -> Endpoint {
        if place < self.nodes { Endpoint::Nodes(Target::Node(NodeId(place))) } else { Endpoint::ResourceManager }
    }
}

impl Job {
    fn moments(&self) -> impl Iterator<Item = Trigger> + Send {
        let events = (0..self.task_count()).flat_map(move |place| {
            self.events().iter().map(move |&event| Condition::Event { event, task: self.task(place) })
        });
        let milestones = [(TaskKind::Map, 0.0), (TaskKind::Map, 1.0), (TaskKind::Reduce, 1.0)].into_iter();
        let milestones = milestones.filter(|&(kind, _)| self.tasks[kind as usize] > 0);
        let conditions = events.chain(milestones.map(|(kind, share)| Condition::Done { kind, share }));
        conditions.map(|condition| self.when(condition, Time::ZERO)).chain([Trigger::At(self.submit)])
    }

    /// Some moments are late, so that they fall into the recovery from another fault.
    fn draw_moment(&self, stream: &mut Stream) -> Trigger {
        let length = (self.finish - self.submit).max(Time::from_secs(1));
        let condition = match stream.weighted(&[0.7, 0.15, 0.15]) {
            0 => Condition::Event { event: *pick(self.events(), stream), task: self.draw_task(stream) },
            1 => Condition::Done { kind: self.draw_task(stream).0, share: *pick(&[0.0, 0.5, 1.0, 1.0], stream) },
            _ => return Trigger::At(self.submit + Time::from_millis(stream.below(length.millis()))),
        };
        let delay = match stream.weighted(&[0.6, 0.35, 0.05]) {
            0 => 0.0,
            1 => spread(0.05, length.secs(), stream),
            _ => spread(length.secs(), length.secs() + LONGEST_OUTAGE, stream),
        };
        self.when(condition, Time::from_secs_f64(delay))
    }

    /// Reducers are few, but get half of the attention.
    fn draw_task(&self, stream: &mut Stream) -> (TaskKind, u32) {
        let kind = TaskKind::ALL[stream.weighted(&self.tasks.map(|count| f64::from(count.min(1))))];
        (kind, stream.below(self.tasks[kind as usize].into()) as u32)
    }

    fn events(&self) -> &'static [TaskEvent] {
        match self.tasks {
            [_, 0] => &[TaskEvent::Started, TaskEvent::Committing],
            _ => &[TaskEvent::Started, TaskEvent::Fetched, TaskEvent::Committing],
        }
    }

    fn task_count(&self) -> u64 {
        self.tasks.iter().copied().map(u64::from).sum()
    }

    fn task(&self, place: u64) -> (TaskKind, u32) {
        let reducer = place.checked_sub(self.tasks[0].into());
        reducer.map_or((TaskKind::Map, place as u32), |index| (TaskKind::Reduce, index as u32))
    }

    fn when(&self, condition: Condition, delay: Time) -> Trigger {
        Trigger::When { job: self.name.clone(), condition, delay }
    }
}

/// The word of a scenario file that sets this trigger.
pub(super) fn event_of(trigger: &Trigger) -> &'static str {
    match trigger {
        Trigger::At(_) => "at",
        Trigger::Every(_) => "every",
        Trigger::When { condition: Condition::Done { kind: TaskKind::Map, .. }, .. } => "maps_done",
        Trigger::When { condition: Condition::Done { .. }, .. } => "reduces_done",
        Trigger::When { condition: Condition::Event { event, .. }, .. } => event.name(),
    }
}

fn pick<'a, T>(items: &'a [T], stream: &mut Stream) -> &'a T {
    stream.pick(items).expect("a space has jobs and kinds")
}

/// Each order of magnitude between the bounds is as likely as any other.
fn spread(low: f64, high: f64, stream: &mut Stream) -> f64 {
    low * libm::pow(high / low, stream.unit())
}
