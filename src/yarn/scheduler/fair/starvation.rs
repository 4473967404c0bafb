//! Finds the applications that have been below their shares for too long. Models `FSLeafQueue`.

use super::Fair;
use crate::engine::Time;
use crate::terms::{AppId, QueueId, Resource};
use crate::yarn::scheduler::Cluster;
use crate::yarn::scheduler::calculator::{remainder, scale};

/// What an application was owed when it was last looked at.
#[derive(Clone, Copy, Default)]
pub(super) struct Starvation {
    pub of_fair_share: Resource,
    /// Its part of what its queue lacks of the minimum share.
    pub of_minimum: Resource,
    pub last_at_fair_share: Time,
    /// After it has preempted, it is left alone until then.
    pub next_check: Time,
}

impl Starvation {
    pub fn total(&self) -> Resource {
        self.of_fair_share + self.of_minimum
    }
}

impl Fair {
    /// The starved applications of all queues, as submitted.
    pub(super) fn starved_apps(&mut self, cluster: &Cluster) -> Vec<AppId> {
        let mut starved = Vec::new();
        for id in cluster.queue_ids() {
            if self.queues[id.index()].is_leaf {
                self.find_starved(id, &mut starved, cluster);
            }
        }
        starved.sort_unstable();
        starved.dedup();
        starved
    }

    /// Fair shares are looked at from the neediest application up to the first that is not starved.
    fn find_starved(&mut self, id: QueueId, starved: &mut Vec<AppId>, cluster: &Cluster) {
        let due = |&app: &AppId| {
            self.apps[app].demand != cluster.app(app).used && self.apps[app].starvation.next_check <= cluster.now()
        };
        let mut apps: Vec<_> = self.queues[id.index()].leaf.running.iter().map(|&(_, app)| app).filter(due).collect();
        apps.sort_by_cached_key(|&app| self.app_rank(app, cluster));
        let mut lacking = self.lack_of_minimum(id, cluster.now());
        for &app in &apps {
            let lack = self.lack_of_fair_share(app, cluster);
            self.apps[app].starvation.of_fair_share = lack;
            if lack == Resource::ZERO {
                break;
            }
            starved.push(app);
            lacking = remainder(lacking, lack);
        }
        let calculator = self.queues[id.index()].calculator(cluster.total());
        for app in apps {
            let state = &mut self.apps[app];
            let wanted = remainder(state.demand - cluster.app(app).used, state.starvation.of_fair_share);
            starved.extend((lacking != Resource::ZERO).then_some(app));
            // One that wants more than the queue lacks is owed what it wants *beyond* that. So it is in YARN.
            (state.starvation.of_minimum, lacking) = match calculator.less(lacking, wanted) {
                _ if lacking == Resource::ZERO => (Resource::ZERO, Resource::ZERO),
                true => (remainder(wanted, lacking), Resource::ZERO),
                false => (wanted, remainder(lacking, wanted)),
            };
        }
    }

    fn lack_of_minimum(&mut self, id: QueueId, now: Time) -> Resource {
        let queue = &mut self.queues[id.index()];
        let lack = remainder(queue.spec.minimum.min(queue.demand), queue.used);
        if lack == Resource::ZERO {
            queue.leaf.last_at_minimum = now;
        }
        if now - queue.leaf.last_at_minimum < queue.spec.min_share_timeout { Resource::ZERO } else { lack }
    }

    fn lack_of_fair_share(&mut self, id: AppId, cluster: &Cluster) -> Resource {
        let (app, now) = (cluster.app(id), cluster.now());
        let queue = &self.queues[app.queue.index()];
        let owed =
            scale(self.app_share(id, app.queue), queue.spec.fair_share_threshold.into()).min(self.apps[id].demand);
        let starvation = &mut self.apps[id].starvation;
        if !queue.calculator(cluster.total()).dominates(owed, app.used) {
            starvation.last_at_fair_share = now;
            return Resource::ZERO;
        }
        if now - starvation.last_at_fair_share < queue.spec.fair_share_timeout {
            Resource::ZERO
        } else {
            remainder(owed, app.used)
        }
    }
}
