//! A heartbeat: searches for containers, and books those that pass a last check.

use super::Capacity;
use super::locality::{Action, Proposal, Verdict};
use super::search::Answer;
use crate::terms::{Locality, NodeId, QueueId, Resource};
use crate::yarn::Container;
use crate::yarn::scheduler::Cluster;

/// A proposal that fails its last check is found again and again. YARN would go on until the heartbeat's limit.
const MAX_FAILED_PROPOSALS: u32 = 100;

impl Capacity {
    /// Grants containers on a node that is not reserved, until a limit of the heartbeat is met or it is reserved.
    pub(super) fn fill(&mut self, node: NodeId, cluster: &mut Cluster) {
        let (mut proposed, mut off_switch, mut failed) = (0, 0, 0);
        while proposed < self.settings.grants_per_heartbeat
            && off_switch < self.settings.off_switch_per_heartbeat
            && failed < MAX_FAILED_PROPOSALS
            && self.queues[0].asking > 0
            && self.calculator.fits(self.smallest, cluster.node(node).free)
        {
            // The search clears this as soon as it comes to anything that depends on the node.
            self.blocked = true;
            self.searches += 1;
            let Answer::Take(proposal) = self.search(Cluster::ROOT, self.calculator.total, node, cluster) else {
                return;
            };
            if self.within_limits(&proposal, cluster) {
                self.book(proposal, node, cluster);
            } else {
                failed += 1;
            }
            if proposal.action == Action::Reserve {
                return;
            }
            proposed += 1;
            off_switch += u32::from(proposal.level == Locality::Off);
        }
    }

    /// A reserved node serves its reservation alone. No limit is checked, since the queue has already paid for it.
    pub(super) fn offer_to_reservation(&mut self, node: NodeId, cluster: &mut Cluster) {
        let Some(held) = cluster.node(node).reservation else { return };
        let app = held.id.app;
        if cluster.app(app).demand(held.priority).is_none() {
            self.stir(cluster.now());
            return self.drop_reservation(node, cluster);
        }
        let Verdict::Take(proposal) = self.try_demand(app, held.priority, None, node, cluster) else { return };
        if proposal.action == Action::Reserve {
            let misses = cluster.misses_mut(app, held.priority);
            misses.reserved_offers = misses.reserved_offers.saturating_add(1);
            // Without `keep_looking`, that count is consulted before any node is.
            self.blocked &= self.settings.keep_looking;
        } else if cluster.grant_reserved(node, proposal.level).is_some() {
            self.stir(cluster.now());
            self.count_reserved(held.queue, Resource::ZERO - held.size);
            self.after_grant(&held, cluster);
        }
    }

    fn within_limits(&mut self, proposal: &Proposal, cluster: &Cluster) -> bool {
        let (state, calculator) = (&self.apps[proposal.app], &self.calculator);
        let traded = match proposal.action {
            Action::Trade(other) => cluster.node(other).reservation.map(|held| held.size).unwrap_or_default(),
            Action::Grant | Action::Reserve => Resource::ZERO,
        };
        let (leaf, basis) = self.queues[state.queue.index()].open(calculator, self.smallest);
        let limit = leaf.users.limit(state.user, &basis);
        if calculator.less(limit, leaf.users[state.user].used - traded) {
            return false;
        }
        let mut lineage = cluster.lineage(state.queue).map(|id| &self.queues[id.index()]);
        lineage.all(|queue| calculator.fits(queue.used + proposal.size - traded, queue.share.maximum))
    }

    fn book(&mut self, Proposal { app, priority, size, level, action }: Proposal, node: NodeId, cluster: &mut Cluster) {
        self.stir(cluster.now());
        if action == Action::Reserve {
            let Some(held) = cluster.reserve(app, node, priority, level) else { return };
            self.count_reserved(held.queue, size);
        } else {
            let Some(granted) = cluster.grant(app, node, priority, level) else { return };
            self.after_grant(&granted, cluster);
        }
        if let Action::Trade(other) = action {
            self.drop_reservation(other, cluster);
        }
        self.charge(app, size);
    }

    fn after_grant(&mut self, granted: &Container, cluster: &Cluster) {
        if !cluster.app(granted.id.app).is_asking() {
            self.stop_asking(granted.id.app);
        }
    }

    pub(super) fn drop_reservation(&mut self, node: NodeId, cluster: &mut Cluster) {
        if let Some(held) = cluster.unreserve(node) {
            self.release_reservation(&held);
        }
    }

    pub(super) fn release_reservation(&mut self, held: &Container) {
        self.count_reserved(held.queue, Resource::ZERO - held.size);
        self.charge(held.id.app, Resource::ZERO - held.size);
    }

    fn count_reserved(&mut self, leaf: QueueId, amount: Resource) {
        let mut next = Some(leaf);
        while let Some(id) = next {
            self.queues[id.index()].reserved += amount;
            next = self.queues[id.index()].parent;
        }
    }
}
