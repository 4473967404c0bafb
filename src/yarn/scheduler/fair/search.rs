//! The walk down the tree for the next container of a node, and an application's answer to the offer.

use smallvec::SmallVec;

use super::Fair;
use super::order::Shape;
use crate::conf::keys::scheduler as keys;
use crate::terms::{AppId, Locality, NodeId, QueueId, Refusal, Resource};
use crate::yarn::scheduler::{Cluster, Demand, Interest, Node};

pub(super) const MAXIMUM: &str = "maxResources of <queue> in the allocation file";
pub(super) const MASTER_SHARE: &str = "maxAMShare of <queue> in the allocation file";

/// A node on offer.
pub(super) struct Offer {
    pub node: NodeId,
    /// What the cluster had free when the heartbeat began.
    pub cluster_free: Resource,
    /// The other nodes on which the applications seen so far might have done something.
    pub interest: Interest,
}

/// What an application wants done with the node.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub app: AppId,
    pub priority: i32,
    pub level: Locality,
    pub reserve: bool,
}

impl Fair {
    pub(super) fn search(&self, id: QueueId, offer: &mut Offer, cluster: &mut Cluster) -> Option<Choice> {
        let queue = &self.queues[id.index()];
        if !queue.is_leaf {
            return queue.hungry.iter().find_map(|child| self.search(QueueId(child.id), offer, cluster));
        }
        let mut lines = SmallVec::<[_; 4]>::new();
        for (shape, line) in queue.leaf.hungry.iter() {
            if self.is_worth_offering(shape, AppId(line.first()?.id), offer, cluster) {
                lines.push((shape.reserves, line.iter().peekable()));
            }
        }
        loop {
            let heads = lines.iter_mut().filter_map(|(reserves, line)| Some((**line.peek()?, *reserves, line)));
            let (rank, reserves, line) = heads.min_by_key(|head| head.0)?;
            line.next();
            let app = AppId(rank.id);
            if reserves && offer.interest != Interest::Every && self.is_starved(app, cluster) {
                offer.interest = Interest::Every;
            }
            if cluster.app(app).avoids(offer.node) {
                cluster.refuse(app, Refusal::Blacklisted { node: offer.node });
            } else if let Some(choice) = self.choose(app, offer.node, cluster) {
                return Some(choice);
            }
        }
    }

    /// Whether the offer could mean anything to the applications of one shape. If not, the `first` is told why.
    fn is_worth_offering(&self, shape: &Shape, first: AppId, offer: &mut Offer, cluster: &mut Cluster) -> bool {
        let (queue, needs) = (cluster.app(first).queue, shape.least());
        let master_limit =
            shape.for_master.then(|| self.master_obstacle(queue, needs, offer.cluster_free, cluster)).flatten();
        if let Some(refusal) = master_limit.or_else(|| self.maximum_obstacle(queue, needs, cluster)) {
            cluster.refuse(first, refusal);
            return false;
        }
        let counts_offers = self.settings.thresholds.is_some();
        offer.interest =
            offer.interest.max(if counts_offers { Interest::Every } else { Interest::FreeMemoryAndVcores });
        counts_offers || shape.reserves || needs.fits_in(cluster.node(offer.node).free)
    }

    pub(super) fn master_obstacle(
        &self,
        id: QueueId,
        needs: Resource,
        free: Resource,
        cluster: &Cluster,
    ) -> Option<Refusal> {
        let queue = &self.queues[id.index()];
        let (used, limit) = (queue.leaf.masters, queue.master_limit(queue.share, free, cluster.total())?);
        (!(used + needs).fits_in(limit)).then(|| Refusal::MasterShare {
            queue: cluster.queue(id).path.clone(),
            user: None,
            used,
            needs,
            limit,
            property: MASTER_SHARE.into(),
        })
    }

    pub(super) fn maximum_obstacle(&self, leaf: QueueId, needs: Resource, cluster: &Cluster) -> Option<Refusal> {
        cluster.lineage(leaf).find_map(|id| {
            let queue = &self.queues[id.index()];
            let (used, limit) = (queue.used, queue.maximum(cluster.total()));
            (!(used + needs).fits_in(limit)).then(|| Refusal::QueueMaximum {
                queue: cluster.queue(id).path.clone(),
                used,
                needs,
                limit,
                property: MAXIMUM.into(),
            })
        })
    }

    /// The first priority that would take this node decides, whether or not its container fits.
    pub(super) fn choose(&self, id: AppId, node: NodeId, cluster: &mut Cluster) -> Option<Choice> {
        let (queue, priorities) = (cluster.app(id).queue, cluster.app(id).priorities());
        let mut refusal = None;
        for priority in priorities {
            let demand = cluster.app(id).demand(priority)?;
            let size = demand.size;
            if !could_run_on(demand, cluster.node(node)) {
                continue;
            }
            match self
                .maximum_obstacle(queue, size, cluster)
                .map_or_else(|| self.level(id, priority, node, cluster), Err)
            {
                Ok(level) => {
                    let reserve = !size.fits_in(cluster.node(node).free);
                    if !reserve || self.may_reserve(id, size, level, node, cluster) {
                        return Some(Choice { app: id, priority, level, reserve });
                    }
                    refusal = Some(Refusal::NoRoom { needs: size });
                    break;
                }
                Err(reason) => refusal = refusal.or(Some(reason)),
            }
        }
        cluster.refuse(id, refusal?);
        None
    }

    /// Counts the offer, and gives the level at which the demand takes the node. Each time that enough offers have
    /// been counted, one wider level is allowed.
    pub(super) fn level(
        &self,
        id: AppId,
        priority: i32,
        node: NodeId,
        cluster: &mut Cluster,
    ) -> Result<Locality, Refusal> {
        let (mut allowed, mut waited) = (Locality::Off, (0, 0));
        if let Some((for_rack, for_any)) = self.settings.thresholds {
            let nodes = f64::from(cluster.node_count());
            let patience = |level| nodes * if level == Locality::Node { for_rack } else { for_any };
            let misses = cluster.misses_mut(id, priority);
            misses.offers = misses.offers.saturating_add(1);
            allowed = misses.level.unwrap_or(Locality::Node);
            if misses.level.is_some() && allowed != Locality::Off && f64::from(misses.offers) > patience(allowed) {
                (allowed, misses.offers) = (Locality::ALL[allowed as usize + 1], 0);
            }
            misses.level = Some(allowed);
            waited = (misses.offers, patience(allowed) as u32);
        }
        let node = cluster.node(node);
        let level = cluster.app(id).demand(priority).and_then(|demand| match demand.nearest(node) {
            Locality::Node => Some(Locality::Node),
            _ if !demand.relaxes_to(node, Locality::Rack) => None,
            Locality::Rack if allowed >= Locality::Rack => Some(Locality::Rack),
            _ => (demand.relaxes_to(node, Locality::Off) && (allowed == Locality::Off || demand.named_places() == 0))
                .then_some(Locality::Off),
        });
        let key = if allowed == Locality::Node { keys::NODE_THRESHOLD } else { keys::RACK_THRESHOLD };
        level.ok_or(Refusal::Locality { missed: waited.0, allowed: waited.1, property: key.name().into() })
    }

    /// Only a starved application reserves, for a large container, and on a limited part of the cluster or the rack.
    fn may_reserve(&self, id: AppId, size: Resource, level: Locality, node: NodeId, cluster: &Cluster) -> bool {
        let (app, rack) = (cluster.app(id), cluster.node(node).rack);
        let calculator = self.queues[app.queue.index()].calculator(cluster.total());
        let below = |held: usize, nodes: u32| (held as f32) < (nodes as f32 * self.settings.reservable_nodes).ceil();
        !calculator.less(size, self.settings.reservation_threshold)
            && cluster.node(node).reservation.is_none()
            && self.is_starved(id, cluster)
            && !self.preemption.as_ref().is_some_and(|preemption| preemption.is_promised(node, app))
            && match level {
                Locality::Node => true,
                Locality::Rack => below(
                    app.reserved_nodes().filter(|&held| cluster.node(held).rack == rack).count(),
                    cluster.nodes_in_rack(rack),
                ),
                Locality::Off => below(app.reservation_count(), cluster.node_count()),
            }
    }
}

/// Whether the node is large enough, and strict locality does not rule it out.
pub(super) fn could_run_on(demand: &Demand, node: &Node) -> bool {
    demand.size.fits_in(node.total) && demand.allowed_level(node).is_some()
}
