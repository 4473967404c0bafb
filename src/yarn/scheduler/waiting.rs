//! Applications that wait for a place: lines of like applications, and limits on how many run at once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ops::Bound;
use std::sync::Arc;

use super::Cluster;
use crate::terms::{AppId, FastMap, QueueId, Refusal};

/// The first item that comes after `last`, or the very first.
pub(super) fn next_after<K: Ord + Copy>(items: &BTreeSet<K>, last: Option<K>) -> Option<K> {
    match last {
        None => items.first().copied(),
        Some(last) => items.range((Bound::Excluded(last), Bound::Unbounded)).next().copied(),
    }
}

/// Ordered items, in one line for each class. What stops the head of a line stops all behind it, so a search
/// costs the number of classes, and not of items.
pub(super) struct Lines<C, K>(BTreeMap<C, BTreeSet<K>>);

impl<C, K> Default for Lines<C, K> {
    fn default() -> Self {
        Lines(BTreeMap::new())
    }
}

impl<C: Ord + Clone, K: Ord + Copy> Lines<C, K> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&C, &BTreeSet<K>)> {
        self.0.iter()
    }

    pub fn insert(&mut self, class: C, item: K) {
        self.0.entry(class).or_default().insert(item);
    }

    pub fn remove(&mut self, class: &C, item: K) {
        if self.0.get_mut(class).is_some_and(|line| line.remove(&item) && line.is_empty()) {
            self.0.remove(class);
        }
    }

    /// Offers the items to `enter` in order, and removes those that it takes. A line closes at its first refusal.
    pub fn admit(&mut self, mut enter: impl FnMut(&C, K) -> bool) {
        let head = |(class, line): (&C, &BTreeSet<K>)| Some(Reverse((*line.first()?, class.clone())));
        let mut heads: BinaryHeap<_> = self.0.iter().filter_map(head).collect();
        while let Some(Reverse((item, class))) = heads.pop() {
            if enter(&class, item) {
                self.remove(&class, item);
                heads.extend(self.0.get_key_value(&class).and_then(head));
            }
        }
    }
}

/// The most applications that each user may run at once.
#[derive(Clone, Debug)]
pub(super) struct UserLimits {
    pub default: u32,
    pub named: FastMap<String, u32>,
}

/// Holds applications back while their user, their queue or a queue above it runs as many as it may.
/// Models `MaxRunningAppsEnforcer` and `CSMaxRunningAppsEnforcer`.
pub(super) struct RunningLimits {
    /// Running applications and their limit, by queue.
    queues: Vec<(u32, u32)>,
    users: FastMap<Arc<str>, u32>,
    user_limits: UserLimits,
    waiting: Lines<(QueueId, Arc<str>), (u64, AppId)>,
    /// The settings behind a queue's limit and a user's.
    properties: [&'static str; 2],
}

impl RunningLimits {
    pub fn new(user_limits: UserLimits, properties: [&'static str; 2]) -> RunningLimits {
        RunningLimits {
            queues: Vec::new(),
            users: FastMap::default(),
            user_limits,
            waiting: Lines::default(),
            properties,
        }
    }

    /// Queues are added in order of their ids.
    pub fn add_queue(&mut self, limit: u32) {
        self.queues.push((0, limit));
    }

    pub fn running(&self, queue: QueueId) -> u32 {
        self.queues[queue.index()].0
    }

    /// Whether a new attempt may run now. If not, it waits its turn.
    pub fn enter(&mut self, id: AppId, cluster: &mut Cluster) -> bool {
        let runs = self.try_run(id, cluster);
        if !runs {
            let app = cluster.app(id);
            self.waiting.insert((app.queue, app.user.clone()), (app.arrival, id));
        }
        runs
    }

    /// An attempt has ended. Gives those that may run in its place.
    pub fn leave(&mut self, id: AppId, was_running: bool, cluster: &mut Cluster) -> Vec<AppId> {
        let app = cluster.app(id);
        let mut started = Vec::new();
        if !was_running {
            self.waiting.remove(&(app.queue, app.user.clone()), (app.arrival, id));
            return started;
        }
        cluster.lineage(app.queue).for_each(|queue| self.queues[queue.index()].0 -= 1);
        self.users.entry(app.user.clone()).and_modify(|running| *running -= 1);
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.admit(|_, (_, next)| self.try_run(next, cluster).then(|| started.push(next)).is_some());
        self.waiting = waiting;
        started
    }

    fn try_run(&mut self, id: AppId, cluster: &mut Cluster) -> bool {
        if let Some(refusal) = self.obstacle(id, cluster) {
            cluster.refuse(id, refusal);
            return false;
        }
        let app = cluster.app(id);
        cluster.lineage(app.queue).for_each(|queue| self.queues[queue.index()].0 += 1);
        *self.users.entry(app.user.clone()).or_default() += 1;
        cluster.clear_refusal(id);
        true
    }

    fn obstacle(&self, id: AppId, cluster: &Cluster) -> Option<Refusal> {
        let app = cluster.app(id);
        let refusal = |queue, user: Option<Arc<str>>, limit| {
            let property = self.properties[usize::from(user.is_some())].into();
            Refusal::RunningApps { queue: cluster.queue(queue).path.clone(), user, limit, property }
        };
        let limit = *self.user_limits.named.get(&*app.user).unwrap_or(&self.user_limits.default);
        if self.users.get(&app.user).copied().unwrap_or(0) >= limit {
            return Some(refusal(app.queue, Some(app.user.clone()), limit));
        }
        cluster.lineage(app.queue).find_map(|queue| {
            let (running, limit) = self.queues[queue.index()];
            (running >= limit).then(|| refusal(queue, None, limit))
        })
    }
}
