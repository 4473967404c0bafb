//! One disk, link or set of cores, shared equally by all who use it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::WorkId;
use crate::engine::Time;

/// Less than this many milliseconds of service count as none, so that rounding never costs a whole one.
const ROUNDING: f64 = 1e-6;

/// A processor-sharing server. Everyone is served at the same rate, so one counter measures the service of all, and
/// each share ends when the counter reaches its goal. A change costs O(log n).
#[derive(Debug)]
pub(super) struct Server {
    /// Units a millisecond, for all together and for any one share.
    capacity: f64,
    ceiling: f64,
    /// What each share gets now.
    rate: f64,
    served: f64,
    updated: Time,
    /// The timer that is set. It may be early, but is never late.
    wake: Time,
    /// Goals are not negative, so their bits sort as they do.
    goals: BinaryHeap<Reverse<(u64, WorkId)>>,
}

impl Server {
    /// `lanes` shares can each be served at `speed` units a second; more than that slow each other.
    pub fn new(speed: f64, lanes: u32) -> Server {
        let ceiling = speed / 1000.0;
        let capacity = ceiling * f64::from(lanes);
        let goals = BinaryHeap::new();
        Server { capacity, ceiling, rate: ceiling, served: 0.0, updated: Time::ZERO, wake: Time::NEVER, goals }
    }

    /// Adds a share, and returns the reading of the counter at which it ends.
    pub fn add(&mut self, now: Time, amount: f64, work: WorkId) -> f64 {
        self.advance(now);
        let goal = self.served + amount;
        self.goals.push(Reverse((goal.to_bits(), work)));
        self.divide();
        goal
    }

    pub fn remove(&mut self, now: Time, work: WorkId) {
        self.advance(now);
        self.goals.retain(|Reverse((_, other))| *other != work);
        self.divide();
    }

    pub fn set_speed(&mut self, now: Time, speed: f64, lanes: u32) {
        self.advance(now);
        self.ceiling = speed / 1000.0;
        self.capacity = self.ceiling * f64::from(lanes);
        self.divide();
    }

    /// Answers the timer: hands each finished share to `finished`. A timer that was overtaken does nothing.
    pub fn wake(&mut self, now: Time, mut finished: impl FnMut(WorkId)) {
        if self.wake != now {
            return;
        }
        self.wake = Time::NEVER;
        self.advance(now);
        let reached = self.served + self.rate * ROUNDING;
        while let Some(&Reverse((_, work))) = self.goals.peek().filter(|first| f64::from_bits(first.0.0) <= reached) {
            self.goals.pop();
            finished(work);
        }
        self.divide();
    }

    /// The timer to set after a change, if the one that is set would come too late.
    pub fn earlier_timer(&mut self) -> Option<Time> {
        let &Reverse((goal, _)) = self.goals.peek()?;
        let millis = (f64::from_bits(goal) - self.served) / self.rate;
        let due = self.updated + Time::from_millis(((millis + (1.0 - ROUNDING)) as u64).max(1));
        (due < self.wake).then(|| {
            self.wake = due;
            due
        })
    }

    /// The counter at `now`. Reading it changes nothing.
    pub fn reading(&self, now: Time) -> f64 {
        self.served + self.rate * (now - self.updated).millis() as f64
    }

    fn advance(&mut self, now: Time) {
        if !self.goals.is_empty() {
            self.served = self.reading(now);
        }
        self.updated = now;
    }

    fn divide(&mut self) {
        self.rate = self.ceiling.min(self.capacity / self.goals.len().max(1) as f64);
    }
}
