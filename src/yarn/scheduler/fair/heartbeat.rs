//! A heartbeat. The node goes first to those for whom it was preempted, then to its reservation, then to the neediest.

use super::Fair;
use super::search::{Choice, Offer, could_run_on};
use super::settings::Batch;
use crate::terms::{AppId, NodeId, Resource};
use crate::yarn::Container;
use crate::yarn::scheduler::calculator::{remainder, scale};
use crate::yarn::scheduler::{Cluster, Interest};

impl Fair {
    pub(super) fn heartbeat(&mut self, node: NodeId, cluster: &mut Cluster) {
        self.catch_up(cluster);
        let mut offer = Offer { node, cluster_free: cluster.free(), interest: Interest::ReservedOnly };
        for (app, owed) in self.promises_to_keep(node, cluster) {
            self.keep_promise(app, owed, &offer, cluster);
        }
        if self.serve_reservation(&offer, cluster) {
            return;
        }
        let half = scale(cluster.node(node).free, 0.5);
        let (mut count, mut given) = (0, Resource::ZERO);
        while self.could_use(node, cluster) {
            offer.interest = Interest::ReservedOnly;
            let Some(choice) = self.search(Cluster::ROOT, &mut offer, cluster) else {
                self.learnt_interest = offer.interest;
                return;
            };
            let Some(granted) = self.carry_out(choice, node, cluster) else { return };
            (count, given) = (count + 1, given + granted.size);
            let enough = match self.settings.batch {
                Batch::Containers(most) => count >= most,
                Batch::HalfOfFree => !given.fits_in(half),
            };
            if enough {
                return;
            }
        }
    }

    /// Spares the walk where no application could be granted, reserve, or count the offer.
    fn could_use(&self, node: NodeId, cluster: &Cluster) -> bool {
        let has_room =
            || cluster.smallest_ask_mb().is_some_and(|smallest| smallest <= cluster.node(node).free.memory_mb);
        self.queues[0].hungry_apps > 0 && (self.watches_full_nodes() || has_room())
    }

    pub(super) fn watches_full_nodes(&self) -> bool {
        self.settings.thresholds.is_some() || self.reserving_apps > 0
    }

    fn keep_promise(&mut self, id: AppId, mut owed: Resource, offer: &Offer, cluster: &mut Cluster) {
        while owed != Resource::ZERO
            && !self.master_is_blocked(id, offer, cluster)
            && let Some(choice) = self.choose(id, offer.node, cluster)
            && let Some(granted) = self.carry_out(choice, offer.node, cluster)
        {
            owed = remainder(owed, granted.size);
        }
    }

    fn master_is_blocked(&self, id: AppId, offer: &Offer, cluster: &Cluster) -> bool {
        let app = cluster.app(id);
        app.master.is_none() && self.master_obstacle(app.queue, app.master_size, offer.cluster_free, cluster).is_some()
    }

    /// Says whether the node had a reservation that still made sense. One that does not is dropped.
    fn serve_reservation(&mut self, offer: &Offer, cluster: &mut Cluster) -> bool {
        let node = cluster.node(offer.node);
        let Some(held) = node.reservation else { return false };
        let (app, fits) = (held.id.app, held.size.fits_in(node.free));
        let wanted = cluster.app(app).demand(held.priority).is_some_and(|demand| {
            could_run_on(demand, node) && self.maximum_obstacle(held.queue, demand.size, cluster).is_none()
        });
        if !wanted || self.master_is_blocked(app, offer, cluster) {
            cluster.unreserve(offer.node);
            return false;
        }
        if fits
            && let Ok(level) = self.level(app, held.priority, offer.node, cluster)
            && let Some(granted) = cluster.grant_reserved(offer.node, level)
        {
            self.count_grant(&granted, cluster);
        }
        true
    }

    /// Gives the container, unless it was only reserved.
    fn carry_out(&mut self, choice: Choice, node: NodeId, cluster: &mut Cluster) -> Option<Container> {
        let Choice { app, priority, level, reserve } = choice;
        if reserve {
            cluster.reserve(app, node, priority, level);
            return None;
        }
        cluster.grant(app, node, priority, level).inspect(|granted| self.count_grant(granted, cluster))
    }

    fn count_grant(&mut self, granted: &Container, cluster: &mut Cluster) {
        let id = granted.id.app;
        self.learnt_interest = Interest::Every;
        if self.settings.thresholds.is_some() {
            let allowed = &mut cluster.misses_mut(id, granted.priority).level;
            *allowed = allowed.map(|allowed| allowed.min(granted.level));
        }
        if cluster.app(id).master == Some(granted.id) {
            self.queues[granted.queue.index()].leaf.masters += granted.size;
            self.apps[id].master = granted.size;
        }
        self.relist_app(id, cluster);
        self.charge(granted.queue, granted.size, cluster);
        if let Some(preemption) = &mut self.preemption {
            preemption.count_grant(granted);
            self.schedule_update(cluster.now());
        }
    }
}
