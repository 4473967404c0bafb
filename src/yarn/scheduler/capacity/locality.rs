//! One application on one node: delay scheduling, and the choice between a grant and a reservation.
//! Models `RegularContainerAllocator`.

use super::Capacity;
use crate::conf::keys::scheduler as keys;
use crate::terms::{AppId, Locality, NodeId, Refusal, Resource};
use crate::yarn::scheduler::{App, Cluster, Demand};

/// A container that the search has found. It is checked against the limits once more before it is booked.
#[derive(Clone, Copy)]
pub(super) struct Proposal {
    pub app: AppId,
    pub priority: i32,
    pub size: Resource,
    pub level: Locality,
    pub action: Action,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Grant,
    /// Grant it, and give up the reservation on that other node.
    Trade(NodeId),
    Reserve,
}

pub(super) enum Verdict {
    Take(Proposal),
    NextPriority,
    NextApp,
    /// The queue has no room for a container of this size.
    TooLarge(Resource),
}

/// What the limits leave an application.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub headroom: Resource,
    pub over_user_limit: Resource,
}

impl Capacity {
    pub(super) fn try_app(&mut self, id: AppId, allowance: Allowance, node: NodeId, cluster: &mut Cluster) -> Verdict {
        for priority in cluster.app(id).priorities() {
            let app = cluster.app(id);
            let Some(demand) = app.demand(priority) else { continue };
            if !self.settings.keep_looking && !self.wants_more(app, demand) {
                continue;
            }
            let tradable = if self.settings.keep_looking { app.reserved } else { Resource::ZERO };
            if !self.calculator.fits(demand.size, allowance.headroom + tradable) {
                return Verdict::TooLarge(demand.size);
            }
            self.blocked = false;
            match self.try_demand(id, priority, Some(allowance), node, cluster) {
                Verdict::NextPriority => {}
                verdict => return verdict,
            }
        }
        Verdict::NextApp
    }

    /// Without an `allowance`, the node is the one that is reserved for this demand.
    pub(super) fn try_demand(
        &self,
        id: AppId,
        priority: i32,
        allowance: Option<Allowance>,
        node_id: NodeId,
        cluster: &mut Cluster,
    ) -> Verdict {
        let (app, node) = (cluster.app(id), cluster.node(node_id));
        let Some(demand) = app.demand(priority) else { return Verdict::NextPriority };
        if app.avoids(node_id) {
            cluster.refuse(id, Refusal::Blacklisted { node: node_id });
            return Verdict::NextApp;
        }
        let (reserved_here, size) = (allowance.is_none(), demand.size);
        let offers = demand.misses.offers.saturating_add(1);
        let action = self.action(app, demand, allowance, node_id, cluster);
        let (rack_delay, off_delay) = self.delays(demand, cluster.node_count());
        let nearest = demand.nearest(node);
        let level = if nearest == Locality::Node && action.is_some() {
            Some(Locality::Node)
        } else if nearest != Locality::Off && !demand.relaxes_to(node, Locality::Rack) {
            None
        } else if nearest != Locality::Off && action.is_some() && i64::from(offers) > rack_delay {
            Some(Locality::Rack)
        } else {
            demand.relaxes_to(node, Locality::Off).then_some(Locality::Off)
        };
        let waits = level == Some(Locality::Off) && !reserved_here && i64::from(offers) <= off_delay;
        let misses = cluster.misses_mut(id, priority);
        if level.is_some() || reserved_here {
            misses.offers = offers;
        }
        let refusal = match (level, action) {
            (None, _) => return Verdict::NextPriority,
            (Some(level), Some(action)) if !waits => {
                if !reserved_here && (level == Locality::Node || (level == Locality::Rack && self.settings.rack_reset))
                {
                    misses.offers = 0;
                }
                return Verdict::Take(Proposal { app: id, priority, size, level, action });
            }
            (_, None) => Refusal::NoRoom { needs: size },
            _ if nearest != Locality::Off && rack_delay < off_delay => Refusal::Locality {
                missed: offers,
                allowed: rack_delay as u32,
                property: keys::NODE_DELAY.name().into(),
            },
            _ => Refusal::Locality {
                missed: offers,
                allowed: off_delay as u32,
                property: keys::RACK_DELAY.name().into(),
            },
        };
        cluster.refuse(id, refusal);
        Verdict::NextApp
    }

    /// How many offers must be passed up before the right rack will do, and before any node will.
    fn delays(&self, demand: &Demand, nodes: u32) -> (i64, i64) {
        let anywhere = match self.settings.rack_delay {
            _ if demand.named_places() == 0 => -1,
            Some(further) => self.settings.node_delay + further,
            None => (demand.count() as f32 * (demand.named_places() as f32 / nodes as f32).min(1.0)) as i64,
        };
        (self.settings.node_delay.min(nodes.into()), anywhere.min(nodes.into()))
    }

    /// What can be done for a demand on this node, wherever its data lies.
    fn action(
        &self,
        app: &App,
        demand: &Demand,
        allowance: Option<Allowance>,
        node: NodeId,
        cluster: &Cluster,
    ) -> Option<Action> {
        let (calculator, node) = (&self.calculator, cluster.node(node));
        if !calculator.fits(demand.size, node.total) {
            return None;
        }
        let Some(allowance) = allowance else {
            let held = node.reservation.map_or(demand.size, |held| held.size.max(demand.size));
            return Some(if calculator.fits(held, node.free) { Action::Grant } else { Action::Reserve });
        };
        let excess = calculator.max(demand.size - allowance.headroom, allowance.over_user_limit);
        let must_trade = self.settings.keep_looking && calculator.has_any(excess);
        let wants_more = self.wants_more(app, demand);
        if !calculator.fits(demand.size, node.free) {
            return (wants_more && !must_trade).then_some(Action::Reserve);
        }
        if !must_trade && (wants_more || !self.settings.keep_looking) {
            return Some(Action::Grant);
        }
        let needed = if must_trade { excess } else { demand.size };
        let large_enough =
            |&node: &NodeId| cluster.node(node).reservation.is_some_and(|held| calculator.fits(needed, held.size));
        demand.reserved.iter().copied().find(large_enough).map(Action::Trade)
    }

    /// Whether a demand has fewer reservations than it wants containers. The longer its reservations have waited,
    /// and the smaller its containers are, the more it may have beyond that.
    fn wants_more(&self, app: &App, demand: &Demand) -> bool {
        let reserved = demand.reserved.len();
        if reserved < demand.count() as usize {
            return true;
        }
        let largest = self.queues[app.queue.index()].spec.max_allocation;
        let bulk =
            self.calculator.ratio(demand.size, largest).min(self.calculator.ratio(largest - self.smallest, largest));
        let starvation = (demand.misses.reserved_offers as f32 / reserved as f32 * (1.0 - bulk)) as usize;
        starvation + demand.count() as usize > reserved
    }
}
