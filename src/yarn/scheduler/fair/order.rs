//! The order in which queues and applications are served, kept up as their use changes.
//! Models the comparators of `FairSharePolicy`, `DominantResourceFairnessPolicy` and `FifoPolicy`.

use super::Fair;
use super::allocations::Discipline;
use crate::terms::{AppId, QueueId, Resource};
use crate::yarn::scheduler::Cluster;

/// A place among siblings. Whoever is below a minimum share goes first, and then whoever holds least for its weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    class: u8,
    /// The bits of two ratios, which are never negative.
    ratios: (u64, u64),
    /// An application's start, or a queue's place in the order of names.
    tie: u64,
    /// The number of the application or queue.
    pub id: u32,
}

/// What an application asks for, as far as it tells whether an offer is worth making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shape {
    pub for_master: bool,
    /// Whether any of its containers is large enough to reserve a node.
    pub reserves: bool,
    least: (i64, i64),
}

impl Shape {
    /// No container that it wants has less of either resource.
    pub fn least(&self) -> Resource {
        Resource::new(self.least.0, self.least.1)
    }
}

/// What a queue or an application brings to the comparison.
struct Standing {
    used: Resource,
    demand: Resource,
    minimum: Resource,
    weight: f32,
}

impl Rank {
    pub fn unranked(id: u32) -> Rank {
        Rank { class: 0, ratios: (0, 0), tie: 0, id }
    }

    fn with(self, standing: Standing, discipline: Discipline, total: Resource) -> Rank {
        let Standing { used, demand, minimum, weight } = standing;
        let (memory, vcores, weight) = (used.memory_mb as f64, used.vcores as f64, f64::from(weight));
        let (class, first, second) = match discipline {
            Discipline::Fifo => (0, 0.0, 0.0),
            Discipline::Fair => {
                let owed = minimum.memory_mb.min(demand.memory_mb);
                let by_weight = if weight > 0.0 { memory / weight } else { f64::MAX / 1e15 * (memory + 1.0) };
                match used.memory_mb < owed {
                    true => (0, memory / owed as f64, by_weight),
                    false => (if demand.memory_mb == 0 { 2 } else { 1 }, 0.0, by_weight),
                }
            }
            Discipline::Drf => {
                let shares = [memory / total.memory_mb as f64, vcores / total.vcores as f64];
                let of_minimum = [memory / minimum.memory_mb as f64, vcores / minimum.vcores as f64];
                let dominant = usize::from(shares[1] > shares[0]);
                match of_minimum[dominant] < 1.0 {
                    true => (0, of_minimum[dominant], of_minimum[1 - dominant]),
                    false => (1, shares[dominant] / weight, shares[1 - dominant] / weight),
                }
            }
        };
        // Nothing out of nothing counts as none.
        Rank { class, ratios: (first.max(0.0).to_bits(), second.max(0.0).to_bits()), ..self }
    }
}

impl Fair {
    pub(super) fn app_weight(&self, demand: Resource) -> f32 {
        if self.settings.size_weight {
            (libm::log1p(demand.memory_mb as f64) / std::f64::consts::LN_2) as f32
        } else {
            1.0
        }
    }

    pub(super) fn app_rank(&self, id: AppId, cluster: &Cluster) -> Rank {
        let (app, demand) = (cluster.app(id), self.apps[id].demand);
        let standing = Standing { used: app.used, demand, minimum: Resource::ZERO, weight: self.app_weight(demand) };
        let rank = Rank { tie: app.started.millis(), ..Rank::unranked(id.0) };
        rank.with(standing, self.queues[app.queue.index()].spec.discipline, cluster.total())
    }

    /// Moves an application to its present place in its queue. It has one only while it asks, and its use differs
    /// from its demand at the last update: so new asks mostly wait for an update.
    pub(super) fn relist_app(&mut self, id: AppId, cluster: &Cluster) {
        let (app, state) = (cluster.app(id), &self.apps[id]);
        let calculator = self.queues[app.queue.index()].calculator(cluster.total());
        let sizes = || app.demands().map(|demand| demand.size);
        let listing =
            sizes().reduce(Resource::min).filter(|_| state.running && state.demand != app.used).map(|least| {
                let reserves = sizes().any(|size| !calculator.less(size, self.settings.reservation_threshold));
                let shape =
                    Shape { for_master: app.master.is_none(), reserves, least: (least.memory_mb, least.vcores) };
                (shape, self.app_rank(id, cluster))
            });
        let old = std::mem::replace(&mut self.apps[id].listing, listing);
        if old == listing {
            return;
        }
        // Inserting first keeps a line of one from being dropped and made again.
        let lines = &mut self.queues[app.queue.index()].leaf.hungry;
        if let Some((shape, rank)) = listing {
            lines.insert(shape, rank);
            self.reserving_apps += u32::from(shape.reserves);
        }
        if let Some((shape, rank)) = old {
            lines.remove(&shape, rank);
            self.reserving_apps -= u32::from(shape.reserves);
        }
        if old.is_some() != listing.is_some() {
            for queue in cluster.lineage(app.queue) {
                let count = &mut self.queues[queue.index()].hungry_apps;
                *count = if listing.is_some() { *count + 1 } else { *count - 1 };
                if *count == u32::from(listing.is_some()) {
                    self.relist_queue(queue, cluster);
                }
            }
        }
    }

    /// Moves a queue to its present place among its siblings, or takes it out.
    pub(super) fn relist_queue(&mut self, id: QueueId, cluster: &Cluster) {
        let queue = &self.queues[id.index()];
        let (Some(parent), old, hungry) = (queue.parent, queue.rank, queue.hungry_apps > 0) else { return };
        let standing =
            Standing { used: queue.used, demand: queue.demand, minimum: queue.spec.minimum, weight: queue.spec.weight };
        let siblings = &mut self.queues[parent.index()];
        siblings.hungry.remove(&old);
        if hungry {
            let new = old.with(standing, siblings.spec.discipline, cluster.total());
            siblings.hungry.insert(new);
            self.queues[id.index()].rank = new;
        }
    }

    /// Adds to what a queue and those above it hold; `amount` may be negative.
    pub(super) fn charge(&mut self, leaf: QueueId, amount: Resource, cluster: &Cluster) {
        for id in cluster.lineage(leaf) {
            let queue = &mut self.queues[id.index()];
            queue.used += amount;
            if queue.hungry_apps > 0 && queue.parent.is_some_and(|parent| cluster.queue(parent).children.len() > 1) {
                self.relist_queue(id, cluster);
            }
        }
    }

    /// Brings the orders up to date with new queues and a new size of the cluster.
    #[inline]
    pub(super) fn catch_up(&mut self, cluster: &Cluster) {
        if self.resized || !self.regrown.is_empty() {
            self.rank_afresh(cluster);
        }
    }

    fn rank_afresh(&mut self, cluster: &Cluster) {
        for parent in std::mem::take(&mut self.regrown) {
            let mut children = cluster.queue(parent).children.clone();
            children.sort_by_key(|&child| &cluster.queue(child).path);
            self.queues[parent.index()].hungry.clear();
            for (tie, child) in (0..).zip(children) {
                self.queues[child.index()].rank.tie = tie;
                self.relist_queue(child, cluster);
            }
        }
        if std::mem::take(&mut self.resized) {
            cluster.queue_ids().for_each(|id| self.relist_queue(id, cluster));
            cluster.asking().for_each(|app| self.relist_app(app.id, cluster));
        }
    }
}
