//! The walk down the tree for the next container of a node. Nothing here depends on which node that is.

use super::Capacity;
use super::locality::{Allowance, Proposal, Verdict};
use crate::conf::keys::scheduler as keys;
use crate::terms::{AppId, NodeId, QueueId, Refusal, Resource};
use crate::yarn::scheduler::Cluster;
use crate::yarn::scheduler::waiting::next_after;

/// What a queue makes of an offer.
pub(super) enum Answer {
    Take(Proposal),
    Pass,
    /// Its next container is larger than what it may still take. Its siblings must leave it this much to grow into.
    Short(Resource),
}

impl Capacity {
    /// `room` is the most that the queue may hold, going by the queues around it.
    pub(super) fn search(&mut self, id: QueueId, room: Resource, node: NodeId, cluster: &mut Cluster) -> Answer {
        let queue = &self.queues[id.index()];
        if queue.spec.is_leaf {
            return self.search_leaf(id, room, node, cluster);
        }
        let limit = self.calculator.min(queue.share.maximum, room);
        if !self.has_room(queue.used, queue.reserved, limit) {
            self.refuse_at_maximum(id, limit, cluster);
            return Answer::Pass;
        }
        let (mut last, mut kept_back) = (None, None);
        while let Some(child) = next_after(&self.queues[id.index()].hungry, last) {
            last = Some(child);
            let kept = kept_back.unwrap_or_default();
            match self.search(child.queue, self.room_of_child(id, child.queue, room, kept), node, cluster) {
                Answer::Pass => {}
                Answer::Short(wanted) => kept_back = Some(kept + self.calculator.max(wanted, Resource::ZERO)),
                taken => return taken,
            }
        }
        kept_back.map_or(Answer::Pass, Answer::Short)
    }

    /// What a child holds, and all that its parent has left apart from `kept_back`.
    pub(super) fn room_of_child(
        &self,
        parent: QueueId,
        child: QueueId,
        room: Resource,
        kept_back: Resource,
    ) -> Resource {
        let parent = &self.queues[parent.index()];
        let left = self.calculator.min(room, parent.share.maximum) - kept_back - parent.used;
        self.calculator.round_down(left + self.queues[child.index()].used, self.smallest)
    }

    pub(super) fn note_room(&mut self, id: QueueId, room: Resource) {
        let queue = &mut self.queues[id.index()];
        queue.leaf.room = self.calculator.min(self.calculator.round_down(queue.share.maximum, self.smallest), room);
    }

    /// A queue at its limit may still trade a reservation for a container.
    fn has_room(&self, used: Resource, reserved: Resource, limit: Resource) -> bool {
        self.calculator.less(used, limit)
            || (self.settings.keep_looking && self.calculator.less(used - reserved, limit))
    }

    fn search_leaf(&mut self, id: QueueId, room: Resource, node: NodeId, cluster: &mut Cluster) -> Answer {
        self.reorder_apps(id, cluster);
        let queue = &self.queues[id.index()];
        let (used, limit) = (queue.used, self.calculator.min(queue.share.maximum, room));
        // At its limit a queue is walked only up to the first application with nothing to trade, asking or not.
        let full = !self.calculator.less(used, limit);
        let first = queue.leaf.activated.first().map(|first| first.app);
        if first.is_some_and(|first| !full || self.has_room(used, cluster.app(first).reserved, limit)) {
            self.note_room(id, room);
            let (leaf, basis) = self.queues[id.index()].open(&self.calculator, self.smallest);
            leaf.users.common_limit(&basis);
        }
        let (mut last, mut stopped_users) = (None, 0);
        loop {
            let leaf = &self.queues[id.index()].leaf;
            let Some(rank) = next_after(if full { &leaf.activated } else { &leaf.hungry }, last) else {
                return Answer::Pass;
            };
            last = Some(rank);
            if full && !self.has_room(used, cluster.app(rank.app).reserved, limit) {
                self.refuse_at_maximum(id, limit, cluster);
                return Answer::Pass;
            }
            let Some(over_user_limit) = self.check_user(rank.app, &mut stopped_users, cluster) else {
                let queue = &self.queues[id.index()];
                if stopped_users == queue.leaf.users.present && queue.reserved == Resource::ZERO {
                    return Answer::Pass;
                }
                continue;
            };
            let headroom = limit - used;
            match self.try_app(rank.app, Allowance { headroom, over_user_limit }, node, cluster) {
                Verdict::Take(proposal) => return Answer::Take(proposal),
                Verdict::TooLarge(needs) => {
                    self.refuse_for_size(rank.app, id, needs, limit, cluster);
                    return Answer::Short(headroom);
                }
                Verdict::NextPriority | Verdict::NextApp => {}
            }
        }
    }

    /// How far an application's user is over the limit; nothing if giving up its reservations would not mend that.
    fn check_user(&mut self, id: AppId, stopped_users: &mut u32, cluster: &mut Cluster) -> Option<Resource> {
        let (state, calculator) = (&self.apps[id], &self.calculator);
        let (leaf, basis) = self.queues[state.queue.index()].open(calculator, self.smallest);
        let (limit, used) = (leaf.users.limit(state.user, &basis), leaf.users[state.user].used);
        if !calculator.less(limit, used) {
            return Some(Resource::ZERO);
        }
        let app = cluster.app(id);
        if self.settings.keep_looking && !calculator.less(limit, used - app.reserved) {
            return Some(used - limit);
        }
        if std::mem::replace(&mut leaf.users[state.user].stopped_in, self.searches) != self.searches {
            *stopped_users += 1;
        }
        if state.asking {
            let by_factor = !calculator.less(leaf.users.common_limit(&basis), basis.ceiling());
            let property = if by_factor { keys::QUEUE_USER_FACTOR.name() } else { keys::QUEUE_USER_PERCENT.name() };
            let (queue, user) = (cluster.queue(state.queue).path.clone(), app.user.clone());
            cluster.refuse(id, Refusal::UserLimit { queue, user, used, limit, property: property.into() });
        }
        None
    }

    /// Tells the first application in line that a queue is full.
    fn refuse_at_maximum(&self, id: QueueId, limit: Resource, cluster: &mut Cluster) {
        let mut queue = &self.queues[id.index()];
        while let Some(child) = queue.hungry.first() {
            queue = &self.queues[child.queue.index()];
        }
        let Some(app) = queue.leaf.hungry.first().map(|first| first.app) else { return };
        let needs = cluster.app(app).demands().next().map(|demand| demand.size).unwrap_or_default();
        self.refuse_for_size(app, id, needs, limit, cluster);
    }

    /// Names the queue whose own maximum leaves least: this one, or one above it. If that is the root, the cluster is
    /// simply full.
    fn refuse_for_size(&self, app: AppId, id: QueueId, needs: Resource, limit: Resource, cluster: &mut Cluster) {
        let left = |id: &QueueId| self.queues[id.index()].share.maximum - self.queues[id.index()].used;
        let tighter = |a, b| if self.calculator.less(left(&a), left(&b)) { a } else { b };
        let tightest = cluster.lineage(id).reduce(tighter).unwrap_or(id);
        if tightest == Cluster::ROOT {
            return cluster.refuse(app, Refusal::NoRoom { needs });
        }
        let queue = &self.queues[tightest.index()];
        let limit = if tightest == id { limit } else { queue.share.maximum };
        let (path, property) = (cluster.queue(tightest).path.clone(), keys::QUEUE_MAXIMUM.name().into());
        cluster.refuse(app, Refusal::QueueMaximum { queue: path, used: queue.used, needs, limit, property });
    }
}
