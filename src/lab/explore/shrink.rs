//! Makes a finding's schedule as short and plain as it can be while the run still fails in the same way.

use super::Trial;
use super::players::Players;
use super::space::Space;
use crate::engine::{Distribution, Time};
use crate::lab::RunError;
use crate::scenario::{AttemptHarm, Fault, Harm, LinkHarm, NodeHarm, Trigger};

/// How many other faults are tried alone, in place of several that only work together.
const SINGLES: usize = 300;
/// The plainest first.
const ROUND_SECONDS: [f64; 4] = [10.0, 60.0, 300.0, 1200.0];
const ROUND_FACTORS: [f64; 3] = [2.0, 10.0, 100.0];

pub(super) fn shrink(players: &Players, space: &Space, mut trial: Trial) -> Result<Trial, RunError> {
    while let Some(shorter) = players.find(shorter(&trial.schedule()), &trial)? {
        trial = shorter;
    }
    if trial.faults.len() > 1 {
        let schedule = trial.schedule();
        let singles = exchanges(&schedule).chain(space.singles(&schedule)).take(SINGLES);
        trial = players.find(singles.map(|fault| vec![fault]), &trial)?.unwrap_or(trial);
    }
    loop {
        let schedule = trial.schedule();
        match players.find(plainer(&schedule).chain(shorter(&schedule)), &trial)? {
            Some(better) => trial = better,
            None => return Ok(trial),
        }
    }
}

/// The schedule without a half, then without a quarter, down to without one fault.
fn shorter(schedule: &[Fault]) -> impl Iterator<Item = Vec<Fault>> + Send {
    let lengths = std::iter::successors(Some(schedule.len() / 2), |length| Some(length / 2));
    lengths.take_while(|&length| length > 0).flat_map(move |length| {
        let without =
            move |start: usize| [&schedule[..start], &schedule[schedule.len().min(start + length)..]].concat();
        (0..schedule.len()).step_by(length).map(without)
    })
}

/// Each fault at the moment of another.
fn exchanges(schedule: &[Fault]) -> impl Iterator<Item = Fault> + Send {
    schedule.iter().flat_map(move |fault| {
        let others = schedule.iter().filter(move |other| other.trigger != fault.trigger);
        others.map(|other| Fault { trigger: other.trigger.clone(), ..fault.clone() })
    })
}

/// The schedule with one value of one fault made plainer.
fn plainer(schedule: &[Fault]) -> impl Iterator<Item = Vec<Fault>> + Send {
    schedule.iter().enumerate().flat_map(move |(place, fault)| {
        let triggers = plainer_triggers(&fault.trigger).into_iter().map(|trigger| Fault { trigger, ..fault.clone() });
        let harms = plainer_harms(&fault.harm).into_iter().map(|harm| Fault { harm, ..fault.clone() });
        let seconds = if let Some(Distribution::Constant(seconds)) = fault.lasts { seconds } else { ROUND_SECONDS[0] };
        let lasts = rounder(&ROUND_SECONDS, seconds).map(Distribution::Constant);
        let variants = triggers.chain(harms).chain(lasts.map(|lasts| Fault { lasts: Some(lasts), ..fault.clone() }));
        variants.map(move |variant| [&schedule[..place], &[variant], &schedule[place + 1..]].concat())
    })
}

fn plainer_triggers(trigger: &Trigger) -> Vec<Trigger> {
    let rounded = |time: Time| {
        let mut times =
            vec![Time::ZERO, Time::from_secs(time.millis() / 1000), Time::from_secs(time.millis().div_ceil(1000))];
        times.dedup();
        times.into_iter().take_while(move |&round| round != time)
    };
    match trigger {
        Trigger::At(time) => rounded(*time).map(Trigger::At).collect(),
        Trigger::When { job, condition, delay } => {
            rounded(*delay).map(|delay| Trigger::When { job: job.clone(), condition: *condition, delay }).collect()
        }
        Trigger::Every(_) => Vec::new(),
    }
}

fn plainer_harms(harm: &Harm) -> Vec<Harm> {
    let factors = |factor: &f64| rounder(&ROUND_FACTORS, *factor);
    match harm {
        Harm::Node { harm: NodeHarm::Slow(factor), target } => {
            factors(factor).map(|factor| Harm::Node { harm: NodeHarm::Slow(factor), target: target.clone() }).collect()
        }
        Harm::Link { harm: LinkHarm::Slow(factor), between } => factors(factor)
            .map(|factor| Harm::Link { harm: LinkHarm::Slow(factor), between: between.clone() })
            .collect(),
        &Harm::Attempt { harm, ref job, task, times } => {
            let slower = if let AttemptHarm::Slow(factor) = &harm { factors(factor).collect() } else { Vec::new() };
            let fewer = (1..times).map(|times| (harm, times));
            let variants = fewer.chain(slower.into_iter().map(|factor| (AttemptHarm::Slow(factor), times)));
            variants.map(|(harm, times)| Harm::Attempt { harm, job: job.clone(), task, times }).collect()
        }
        _ => Vec::new(),
    }
}

/// The round values that come before `value`: all of them, if it is not one.
fn rounder(round: &'static [f64], value: f64) -> impl Iterator<Item = f64> {
    round.iter().copied().take_while(move |&round| round != value)
}
