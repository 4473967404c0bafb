//! The order in which queues and applications are served, kept up as their use changes.

use std::cmp::Reverse;

use super::settings::Ordering;
use super::shares::fixed;
use super::{Capacity, Stage};
use crate::terms::{AppId, QueueId, Resource};
use crate::yarn::scheduler::Cluster;

/// A queue's place among its siblings: the one that uses least of its guarantee goes first.
/// Models `PriorityUtilizationQueueOrderingPolicy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QueueRank {
    /// From the highest bit: it has no guarantee; it has used that up; its priority, reversed; its use.
    need: u128,
    /// Among equals the larger guarantee goes first, and then the queue that was configured first.
    tie: u32,
    pub queue: QueueId,
}

impl QueueRank {
    pub fn new(queue: QueueId) -> QueueRank {
        QueueRank { need: 0, tie: 0, queue }
    }
}

/// An application's place in its queue. Models `FifoOrderingPolicy` and `FairOrderingPolicy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct AppRank {
    /// Its priority, reversed; or the bits of the memory that it holds.
    first: u64,
    /// Its id; or its place in the order of arrival.
    second: u32,
    pub app: AppId,
}

impl AppRank {
    pub fn fifo(app: AppId, priority: i32) -> AppRank {
        AppRank { first: reversed(priority).into(), second: app.0, app }
    }

    pub fn fair(app: AppId, cluster: &Cluster, by_size: bool) -> AppRank {
        let attempt = cluster.app(app);
        let mut held = attempt.used.memory_mb as f64;
        if by_size && held > 0.0 {
            held /= libm::log1p((attempt.used + attempt.pending()).memory_mb as f64) / std::f64::consts::LN_2;
        }
        AppRank { first: held.to_bits(), second: attempt.arrival as u32, app }
    }
}

/// Sorts a higher priority first.
fn reversed(priority: i32) -> u32 {
    i32::MAX.abs_diff(priority)
}

impl Capacity {
    /// Ranks all queues afresh.
    pub(super) fn rank_queues(&mut self, cluster: &Cluster) {
        let mut by_size: Vec<usize> = (0..self.queues.len()).collect();
        by_size.sort_by_key(|&index| {
            let queue = &self.queues[index];
            let configured = fixed(queue.spec.capacity);
            let fraction = if configured.is_some() { 0 } else { queue.share.fraction.to_bits() };
            Reverse((configured.map(|Resource { memory_mb, vcores }| (memory_mb, vcores)), fraction))
        });
        self.queues.iter_mut().for_each(|queue| queue.hungry.clear());
        for (tie, index) in (0..).zip(by_size) {
            let queue = &mut self.queues[index];
            queue.rank.tie = tie;
            queue.has_siblings = queue.parent.is_some_and(|parent| cluster.queue(parent).children.len() > 1);
            if queue.asking > 0 {
                self.enlist(QueueId(index as u32));
            }
        }
    }

    /// Puts a queue among its parent's hungry children, at the place that its use gives it.
    fn enlist(&mut self, id: QueueId) {
        let queue = &self.queues[id.index()];
        let Some(parent) = queue.parent else { return };
        let unguaranteed = queue.share.fraction == 0.0;
        let whole = if unguaranteed {
            self.calculator.total
        } else {
            self.calculator.max(queue.share.guaranteed, self.smallest)
        };
        let used = if self.calculator.total.memory_mb > 0 { self.calculator.divide(queue.used, whole) } else { 0.0 };
        let by_priority = self.queues[parent.index()].spec.ordering == Ordering::PriorityUtilization;
        let priority = reversed(if by_priority { queue.spec.priority } else { 0 });
        let class = u128::from(unguaranteed) << 1 | u128::from(used >= 1.0);
        let rank =
            QueueRank { need: class << 64 | u128::from(priority) << 32 | u128::from(used.to_bits()), ..queue.rank };
        self.queues[id.index()].rank = rank;
        self.queues[parent.index()].hungry.insert(rank);
    }

    fn delist(&mut self, id: QueueId) {
        let queue = &self.queues[id.index()];
        if let (Some(parent), rank) = (queue.parent, queue.rank) {
            self.queues[parent.index()].hungry.remove(&rank);
        }
    }

    /// Adds to what an application's queue, those above it and its user hold; `amount` may be negative.
    pub(super) fn charge(&mut self, app: AppId, amount: Resource) {
        self.note_moved(app);
        let state = &self.apps[app];
        let mut next = Some(state.queue);
        self.queues[state.queue.index()].leaf.users.charge(state.user, amount, &self.calculator);
        while let Some(id) = next {
            let queue = &mut self.queues[id.index()];
            queue.used += amount;
            next = queue.parent;
            if queue.asking > 0 && queue.has_siblings {
                self.delist(id);
                self.enlist(id);
            }
        }
    }

    /// Books whether an application has asks.
    pub(super) fn set_asking(&mut self, app: AppId, asking: bool) {
        let state = &mut self.apps[app];
        if std::mem::replace(&mut state.asking, asking) == asking {
            return;
        }
        let mut next = Some(state.queue);
        let hungry = &mut self.queues[state.queue.index()].leaf.hungry;
        if asking && state.stage == Stage::Activated {
            hungry.insert(state.rank);
        } else {
            hungry.remove(&state.rank);
        }
        while let Some(id) = next {
            let queue = &mut self.queues[id.index()];
            queue.asking = if asking { queue.asking + 1 } else { queue.asking - 1 };
            next = queue.parent;
            match (asking, queue.asking) {
                (true, 1) => self.enlist(id),
                (false, 0) => self.delist(id),
                _ => {}
            }
        }
    }

    /// An application's place in a fair order is brought up to date only when its queue is next walked.
    pub(super) fn note_moved(&mut self, app: AppId) {
        let state = &mut self.apps[app];
        let queue = &mut self.queues[state.queue.index()];
        if queue.spec.ordering != Ordering::Fifo && !std::mem::replace(&mut state.moved, true) {
            queue.leaf.moved.push(app);
        }
    }

    pub(super) fn reorder_apps(&mut self, id: QueueId, cluster: &Cluster) {
        let queue = &mut self.queues[id.index()];
        let leaf = &mut queue.leaf;
        for app in leaf.moved.drain(..) {
            let Some(state) = self.apps.get_mut(app) else { continue };
            if std::mem::take(&mut state.moved) && state.stage == Stage::Activated {
                let new = AppRank::fair(app, cluster, queue.spec.ordering == Ordering::FairBySize);
                let old = std::mem::replace(&mut state.rank, new);
                for order in [&mut leaf.activated, &mut leaf.hungry] {
                    if order.remove(&old) {
                        order.insert(new);
                    }
                }
            }
        }
    }
}
