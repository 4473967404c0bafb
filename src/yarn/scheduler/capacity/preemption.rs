//! Takes borrowed containers back for the queues that lent them. Models `ProportionalCapacityPreemptionPolicy`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Capacity;
use super::ideal::{Claim, Division};
use super::settings::Ordering;
use crate::conf::keys::scheduler as keys;
use crate::conf::{Conf, InputError};
use crate::engine::Time;
use crate::terms::{ContainerId, FastMap, NodeId, QueueId, Resource};
use crate::yarn::Container;
use crate::yarn::scheduler::Cluster;
use crate::yarn::scheduler::calculator::{Calculator, remainder, scale};

/// Each round chooses victims afresh. One is warned when it is first chosen, and killed if it is chosen again once
/// the wait is over.
pub(super) struct Preemption {
    interval: Time,
    wait: Time,
    /// The wait for victims that only even out queues, if there are to be any.
    balancing_wait: Option<Time>,
    per_round: f32,
    slack: f64,
    pace: f64,
    conservative: bool,
    counts_reserved: bool,
    warned: BTreeMap<ContainerId, Time>,
    /// The next round; none while another round would find what the last one did.
    pub due: Option<Time>,
}

/// The victims of one round.
struct Round {
    calculator: Calculator,
    conservative: bool,
    allowance: Resource,
    /// What the queue in hand must still give up.
    owed: Option<Resource>,
    chosen: BTreeMap<ContainerId, Container>,
    /// Reservations go at once, with no warning.
    unreserved: BTreeSet<NodeId>,
}

impl Preemption {
    pub fn read(conf: &Conf) -> Result<Option<Preemption>, InputError> {
        if !conf.get(&keys::PREEMPTION)? || conf.get(&keys::PREEMPTION_OBSERVE)? {
            return Ok(None);
        }
        let (wait, balancing_wait) = (conf.get(&keys::PREEMPTION_WAIT)?, conf.get(&keys::BALANCING_WAIT)?);
        let balancing_wait = if balancing_wait == Time::ZERO { wait } else { balancing_wait };
        Ok(Some(Preemption {
            interval: conf.get(&keys::PREEMPTION_INTERVAL)?.max(Time::from_millis(1)),
            wait,
            balancing_wait: conf.get(&keys::BALANCING)?.then_some(balancing_wait),
            per_round: conf.get(&keys::PREEMPTION_PER_ROUND)?,
            slack: conf.get(&keys::PREEMPTION_SLACK)?,
            pace: conf.get(&keys::PREEMPTION_PACE)?,
            conservative: conf.get(&keys::PREEMPTION_CONSERVATIVE)?,
            counts_reserved: conf.get(&keys::PREEMPTION_RESERVED)?,
            warned: BTreeMap::new(),
            due: None,
        }))
    }

    pub fn schedule(&mut self, now: Time) {
        self.due.get_or_insert_with(|| now.next_tick(Time::ZERO, self.interval));
    }

    pub fn patience(&self) -> Time {
        self.wait.max(self.balancing_wait.unwrap_or_default()) + self.interval * 2
    }

    pub fn run(&mut self, capacity: &mut Capacity, cluster: &mut Cluster) {
        let now = cluster.now();
        let mut claims = capacity.claims(cluster);
        let mut leaves: Vec<_> = capacity
            .queues
            .iter()
            .filter(|queue| queue.spec.is_leaf && !queue.spec.spared)
            .map(|queue| queue.id)
            .collect();
        leaves.sort_by_key(|&id| &cluster.queue(id).path);
        let calculator = capacity.calculator;
        let allowance = scale(calculator.total, self.per_round.into());
        let (chosen, unreserved) = Default::default();
        let mut round =
            Round { calculator, conservative: self.conservative, allowance, owed: None, chosen, unreserved };
        let mut waits = BTreeMap::new();
        for (balancing, wait) in [(false, Some(self.wait)), (true, self.balancing_wait)] {
            let Some(wait) = wait else { continue };
            let counts_reserved = self.counts_reserved && !balancing;
            Division { claims: &mut claims, calculator, balancing, counts_reserved, allowance: round.allowance }.run();
            for &leaf in &leaves {
                capacity.reorder_apps(leaf, cluster);
                round.owed = self.debt(&claims[leaf.index()], leaf, counts_reserved, &round);
                round.choose_from(leaf, capacity, cluster);
            }
            round.chosen.keys().for_each(|&id| _ = waits.entry(id).or_insert(wait));
        }
        let quiet = waits.is_empty() && round.unreserved.is_empty();
        for node in round.unreserved {
            capacity.drop_reservation(node, cluster);
            capacity.blocked = false;
        }
        for (id, wait) in waits {
            match self.warned.get(&id) {
                None => {
                    self.warned.insert(id, now);
                    cluster.warn(id);
                }
                Some(&since) if since + wait <= now => {
                    self.warned.remove(&id);
                    cluster.preempt(id);
                }
                Some(_) => {}
            }
        }
        self.warned.retain(|_, since| *since + self.wait * 2 >= now);
        self.due = (!quiet || !self.warned.is_empty()).then(|| now.next_tick(Time::ZERO, self.interval));
    }

    /// What a leaf must give up, beyond what has been chosen from it already.
    fn debt(&self, claim: &Claim, leaf: QueueId, in_full: bool, round: &Round) -> Option<Resource> {
        let calculator = &round.calculator;
        if !calculator.less(scale(claim.guaranteed, 1.0 + self.slack), claim.used)
            || !calculator.is_positive(claim.excess)
        {
            return None;
        }
        let mut owed =
            if in_full { claim.excess } else { calculator.scale_up(claim.excess, self.pace, Resource::new(1, 1)) };
        for chosen in round.chosen.values().filter(|chosen| chosen.queue == leaf) {
            if calculator.less(chosen.size, owed) {
                owed -= chosen.size;
            }
        }
        Some(owed).filter(|&owed| calculator.is_positive(owed))
    }
}

impl Round {
    /// Goes through a leaf's applications from the last in line: reservations first, then the least urgent and newest
    /// containers. Masters are taken last, and only while they hold more than their share.
    fn choose_from(&mut self, leaf: QueueId, capacity: &Capacity, cluster: &Cluster) {
        let queue = &capacity.queues[leaf.index()];
        let mut masters = Vec::new();
        for app in queue.leaf.activated.iter().rev().map(|rank| rank.app) {
            for held in cluster.reservations_of(app) {
                if self.owed.is_some() && !self.chosen.contains_key(&held.id) {
                    self.choose(held);
                    self.unreserved.insert(held.node);
                }
            }
            if self.owed.is_none() {
                return;
            }
            let mut containers: Vec<_> =
                cluster.containers_of(app).filter(|held| !self.chosen.contains_key(&held.id)).collect();
            containers.sort_unstable_by_key(|held| Reverse((held.priority, held.id)));
            for held in containers {
                if cluster.app(app).master == Some(held.id) {
                    masters.push(held);
                } else {
                    self.choose(held);
                }
            }
        }
        let mut held = masters.iter().fold(Resource::ZERO, |sum, master| sum + master.size);
        let share = scale(queue.share.guaranteed, queue.spec.master_share.into());
        for master in masters {
            if self.calculator.less(share, held) && self.choose(master) {
                held -= master.size;
            }
        }
    }

    /// Takes a container if the round allows it, and it brings the debt down.
    fn choose(&mut self, container: &Container) -> bool {
        let calculator = &self.calculator;
        let Some(owed) = &mut self.owed else { return false };
        // A resource that has been paid exactly counts as overpaid.
        let overpay = |part| if part == 0 { -1 } else { part };
        *owed = Resource::new(overpay(owed.memory_mb), overpay(owed.vcores));
        let helps = if self.conservative {
            calculator.fits(Resource::new(1, 1), *owed)
        } else {
            calculator.less(remainder(*owed, container.size), owed.max(Resource::ZERO))
        };
        if !(helps && calculator.has_any(*owed) && calculator.fits(container.size, self.allowance)) {
            return false;
        }
        self.owed = Some(*owed - container.size).filter(|&owed| calculator.is_positive(owed));
        self.allowance -= container.size;
        self.chosen.insert(container.id, *container);
        true
    }
}

impl Capacity {
    /// Every queue's claim, by id.
    fn claims(&mut self, cluster: &Cluster) -> Vec<Claim> {
        let mut claims = vec![Claim::default(); self.queues.len()];
        for id in cluster.queue_ids().rev() {
            let mut children = cluster.queue(id).children.clone();
            children.sort_by_key(|&child| &cluster.queue(child).path);
            let own = self.pending_within_user_limits(id, cluster);
            let below = children.iter().map(|child| &claims[child.index()]);
            let (pending, unreserved) = below.fold(own, |sum, child| (sum.0 + child.pending, sum.1 + child.unreserved));
            let queue = &self.queues[id.index()];
            let ranked = queue
                .parent
                .is_some_and(|parent| self.queues[parent.index()].spec.ordering == Ordering::PriorityUtilization);
            claims[id.index()] = Claim {
                children: children.into_iter().map(QueueId::index).collect(),
                used: queue.used,
                guaranteed: queue.share.guaranteed,
                maximum: queue.share.maximum,
                fraction: queue.share.fraction,
                priority: if ranked { queue.spec.priority } else { 0 },
                spared: queue.spec.spared,
                pending,
                unreserved,
                ..Claim::default()
            };
        }
        claims
    }

    /// What a leaf's activated applications ask for: in all, and without what they have reserved.
    fn pending_within_user_limits(&mut self, id: QueueId, cluster: &Cluster) -> (Resource, Resource) {
        let (leaf, basis) = self.queues[id.index()].open(&self.calculator, self.smallest);
        if !leaf.activated.is_empty() {
            leaf.users.common_limit(&basis);
        }
        let mut by_user = FastMap::<usize, (Resource, Resource)>::default();
        for app in leaf.hungry.iter().map(|rank| cluster.app(rank.app)) {
            let sums = by_user.entry(self.apps[app.id].user).or_default();
            *sums = (sums.0 + app.pending(), sums.1 + remainder(app.pending(), app.reserved));
        }
        by_user.into_iter().fold(Default::default(), |sum: (Resource, Resource), (user, (pending, unreserved))| {
            let headroom = remainder(leaf.users.limit(user, &basis), leaf.users[user].used);
            (sum.0 + pending.min(headroom), sum.1 + unreserved.min(headroom))
        })
    }
}
