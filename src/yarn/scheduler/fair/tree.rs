//! The tree of queues: those of the allocation file, and those that are created for applications.

use std::collections::BTreeSet;

use super::Fair;
use super::allocations::{Declared, Discipline};
use super::order::{Rank, Shape};
use crate::conf::keys::scheduler as keys;
use crate::engine::Time;
use crate::terms::{AppId, QueueId, Resource};
use crate::yarn::scheduler::Cluster;
use crate::yarn::scheduler::calculator::Calculator;
use crate::yarn::scheduler::spelling::{Amount, UNBOUNDED};
use crate::yarn::scheduler::waiting::Lines;

/// Models `FSQueue`.
pub(super) struct Queue {
    pub parent: Option<QueueId>,
    pub is_leaf: bool,
    pub spec: Spec,
    /// What containers hold, here and below.
    pub used: Resource,
    /// The demands directly below, added up; and that sum at the last update, capped by the maximum.
    pub demand_below: Resource,
    pub demand: Resource,
    /// Its fair share at the last update.
    pub share: Resource,
    /// The applications here and below that can be served.
    pub hungry_apps: u32,
    pub rank: Rank,
    /// The children with such applications, neediest first.
    pub hungry: BTreeSet<Rank>,
    pub leaf: Leaf,
}

#[derive(Default)]
pub(super) struct Leaf {
    /// The applications that can be served, neediest first, by what they ask for.
    pub hungry: Lines<Shape, Rank>,
    /// Those that no limit on running applications holds back, oldest first.
    pub running: BTreeSet<(u64, AppId)>,
    pub masters: Resource,
    /// The memory and vcores of an application's fair share, for each unit of its weight.
    pub share_per_weight: [f64; 2],
    /// The share and the number of applications that this was worked out for.
    pub shared_out: (Resource, i64),
    /// Whether its applications have changed since the last update.
    pub touched: bool,
    pub last_at_minimum: Time,
}

/// A queue's settings, with what it inherits.
pub(super) struct Spec {
    pub weight: f32,
    pub minimum: Resource,
    maximum: Amount,
    child_maximum: Option<Amount>,
    max_allocation: Resource,
    pub max_running: Option<u32>,
    /// None is no limit.
    pub master_share: Option<f32>,
    pub discipline: Discipline,
    pub min_share_timeout: Time,
    pub fair_share_timeout: Time,
    pub fair_share_threshold: f32,
    pub spared: bool,
    pub masters_spared: bool,
}

impl Queue {
    /// A minimum above the maximum raises it.
    pub fn maximum(&self, total: Resource) -> Resource {
        self.spec.maximum.of(total).max(self.spec.minimum)
    }

    pub fn calculator(&self, total: Resource) -> Calculator {
        Calculator { counts_vcores: self.spec.discipline == Discipline::Drf, total }
    }

    /// What its masters may hold with this fair share. A part of which it has no share yet goes by what is `free`.
    pub fn master_limit(&self, share: Resource, free: Resource, total: Resource) -> Option<Resource> {
        let (fallback, factor) = (free.min(self.maximum(total)), f64::from(self.spec.master_share?));
        let part =
            |share: i64, fallback: i64| (if share == 0 { fallback } else { share } as f64 * factor).ceil() as i64;
        Some(Resource::new(part(share.memory_mb, fallback.memory_mb), part(share.vcores, fallback.vcores)))
    }
}

impl Fair {
    /// Creates the missing parents too. As on Hadoop, there is no queue under a leaf, no parent with the policy `fifo`,
    /// and no queue with `drf` under one with `fair`.
    pub(super) fn find_or_create(&mut self, path: &str, is_leaf: bool, cluster: &mut Cluster) -> Option<QueueId> {
        if let Some(id) = cluster.find_queue(path) {
            return Some(id);
        }
        let (above, name) = path.rsplit_once('.')?;
        let parent =
            self.find_or_create(above, false, cluster).filter(|parent| !self.queues[parent.index()].is_leaf)?;
        let spec = self.spec(path, Some(parent));
        let under_fair = self.queues[parent.index()].spec.discipline == Discipline::Fair;
        if (spec.discipline == Discipline::Fifo && !is_leaf) || (spec.discipline == Discipline::Drf && under_fair) {
            return None;
        }
        let id = cluster.child_queue(parent, name);
        self.add_queue(id, spec, is_leaf, cluster);
        self.regrown.insert(parent);
        Some(id)
    }

    pub(super) fn add_queue(&mut self, id: QueueId, spec: Spec, is_leaf: bool, cluster: &mut Cluster) {
        cluster.limit_allocation(id, spec.max_allocation);
        self.running.add_queue(spec.max_running.unwrap_or(u32::MAX));
        let (used, demand_below, demand, share, hungry) = Default::default();
        let (parent, rank) = (cluster.queue(id).parent, Rank::unranked(id.0));
        let leaf = Leaf { last_at_minimum: cluster.now(), ..Leaf::default() };
        self.queues.push(Queue {
            parent,
            is_leaf,
            spec,
            used,
            demand_below,
            demand,
            share,
            hungry_apps: 0,
            rank,
            hungry,
            leaf,
        });
    }

    pub(super) fn spec(&self, path: &str, parent: Option<QueueId>) -> Spec {
        let (declared, defaults) = (self.allocations.queues.get(path), &self.allocations.defaults);
        let parent = parent.map(|parent| &self.queues[parent.index()].spec);
        let own = declared.cloned().unwrap_or_else(|| Declared {
            maximum: parent.and_then(|parent| parent.child_maximum),
            ..Declared::default()
        });
        let timeout = |own: Option<Time>, inherited: Option<Time>, default: Option<Time>| {
            own.or(inherited).or(default).unwrap_or(Time::NEVER)
        };
        let threshold = own
            .fair_share_threshold
            .or(parent.map(|parent| parent.fair_share_threshold))
            .or(defaults.fair_share_threshold);
        let master_preemption = self.conf.get_named(&keys::QUEUE_MASTER_PREEMPTION.name().replace("<queue>", path));
        Spec {
            weight: own.weight.unwrap_or(1.0).max(0.0),
            minimum: own.minimum,
            maximum: own.maximum.or(defaults.maximum).unwrap_or(Amount::Fixed(UNBOUNDED)),
            child_maximum: own.child_maximum,
            max_allocation: own.max_allocation.or(parent.map(|parent| parent.max_allocation)).unwrap_or(UNBOUNDED),
            max_running: own.max_running.or(defaults.max_running),
            master_share: Some(own.master_share.or(defaults.master_share).unwrap_or(0.5).min(1.0))
                .filter(|share| (share + 1.0).abs() >= 1e-4),
            discipline: own.discipline.or(defaults.discipline).unwrap_or_default(),
            min_share_timeout: timeout(
                own.min_share_timeout,
                parent.map(|parent| parent.min_share_timeout),
                defaults.min_share_timeout,
            ),
            fair_share_timeout: timeout(
                own.fair_share_timeout,
                parent.map(|parent| parent.fair_share_timeout),
                defaults.fair_share_timeout,
            ),
            fair_share_threshold: threshold.unwrap_or(0.5).clamp(0.0, 1.0),
            spared: own.spared || parent.is_some_and(|parent| parent.spared),
            masters_spared: !master_preemption.ok().flatten().unwrap_or(self.master_preemption),
        }
    }
}
