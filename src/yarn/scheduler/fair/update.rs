//! The periodic update of demands and fair shares. It touches only what has changed since the last one.

use super::Fair;
use super::allocations::Discipline;
use super::shares::{Claim, share_per_weight, shared_parts};
use crate::terms::{AppId, QueueId, Resource};
use crate::yarn::scheduler::Cluster;
use crate::yarn::scheduler::spelling::UNBOUNDED;

impl Fair {
    /// The next update must look at this application.
    pub(super) fn touch_app(&mut self, id: AppId) {
        if !std::mem::replace(&mut self.apps[id].touched, true) {
            self.touched_apps.push(id);
        }
    }

    /// The next update must look at this leaf.
    pub(super) fn touch_leaf(&mut self, id: QueueId) {
        if !std::mem::replace(&mut self.queues[id.index()].leaf.touched, true) {
            self.touched_leaves.push(id);
        }
    }

    pub(super) fn update(&mut self, cluster: &Cluster) {
        self.catch_up(cluster);
        while let Some(id) = self.touched_apps.pop() {
            let Some(state) = self.apps.get_mut(id).filter(|state| state.touched) else { continue };
            let app = cluster.app(id);
            let old = std::mem::replace(&mut state.demand, app.used + app.pending());
            (state.touched, state.has_share) = (false, state.running);
            self.queues[app.queue.index()].demand_below += state.demand - old;
            self.touch_leaf(app.queue);
            self.relist_app(id, cluster);
        }
        if std::mem::take(&mut self.shares_stale) {
            let shares = self.queue_shares(|id| self.running.running(id) > 0, cluster);
            for (id, share) in cluster.queue_ids().zip(shares) {
                let queue = &mut self.queues[id.index()];
                // A maximum that is a percentage follows the size of the cluster, and the demand with it.
                let capped_anew = queue.demand != queue.demand_below.min(queue.maximum(cluster.total()));
                if std::mem::replace(&mut queue.share, share) != share || capped_anew {
                    self.touch_leaf(id);
                }
            }
        }
        while let Some(id) = self.touched_leaves.pop() {
            self.queues[id.index()].leaf.touched = false;
            self.pass_demand_up(id, cluster);
            self.share_among_apps(id);
        }
    }

    fn pass_demand_up(&mut self, leaf: QueueId, cluster: &Cluster) {
        let mut growth = Resource::ZERO;
        for id in cluster.lineage(leaf) {
            let queue = &mut self.queues[id.index()];
            queue.demand_below += growth;
            let demand = queue.demand_below.min(queue.maximum(cluster.total()));
            growth = demand - std::mem::replace(&mut queue.demand, demand);
            if growth == Resource::ZERO {
                return;
            }
            self.relist_queue(id, cluster);
        }
    }

    fn share_among_apps(&mut self, id: QueueId) {
        let queue = &self.queues[id.index()];
        let Some(&(_, oldest)) = queue.leaf.running.first() else { return };
        if queue.spec.discipline == Discipline::Fifo {
            self.apps[oldest].fifo_share = queue.share;
            return;
        }
        let count = queue.leaf.running.len() as i64;
        if !self.settings.size_weight && queue.leaf.shared_out == (queue.share, count) {
            return;
        }
        let claim = |weight, count| Claim { weight, least: 0, most: UNBOUNDED.memory_mb, count };
        let claims: Vec<_> = match self.settings.size_weight {
            true => {
                queue.leaf.running.iter().map(|&(_, app)| claim(self.app_weight(self.apps[app].demand), 1)).collect()
            }
            false => vec![claim(1.0, count)],
        };
        let queue = &mut self.queues[id.index()];
        queue.leaf.shared_out = (queue.share, count);
        for (per_weight, part) in queue.leaf.share_per_weight.iter_mut().zip(shared_parts(queue.spec.discipline)) {
            *per_weight = share_per_weight(&claims, part(queue.share));
        }
    }

    /// An application's fair share at the last update.
    pub(super) fn app_share(&self, id: AppId, queue: QueueId) -> Resource {
        let (state, queue) = (&self.apps[id], &self.queues[queue.index()]);
        if queue.spec.discipline == Discipline::Fifo || !state.has_share {
            return state.fifo_share;
        }
        let [memory, vcores] =
            queue.leaf.share_per_weight.map(|unit| (f64::from(self.app_weight(state.demand)) * unit) as i64);
        Resource::new(memory, vcores)
    }

    /// Whether an application is below its fair share, or is owed part of its queue's minimum.
    pub(super) fn is_starved(&self, id: AppId, cluster: &Cluster) -> bool {
        let app = cluster.app(id);
        let calculator = self.queues[app.queue.index()].calculator(cluster.total());
        calculator.dominates(self.app_share(id, app.queue), app.used)
            || self.apps[id].starvation.of_minimum != Resource::ZERO
    }
}
