//! Which machines can reach each other.

use std::fmt;
use std::sync::Arc;

use super::Topology;
use crate::engine::Time;
use crate::terms::{NodeId, RackId};

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Node(NodeId),
    Rack(RackId),
    /// The machine outside the racks that manages the cluster.
    Manager,
}

impl End {
    pub(super) fn covers(self, other: End, topology: &Topology) -> bool {
        self == other || matches!((self, other), (End::Rack(rack), End::Node(node)) if topology.rack_of(node) == rack)
    }

    /// Whether the link `between` lies on the way from `one` to `other`, in either direction.
    pub(super) fn joins([left, right]: [End; 2], one: End, other: End, topology: &Topology) -> bool {
        let leads = |from, to| left.covers(from, topology) && right.covers(to, topology);
        one != other && (leads(one, other) || leads(other, one))
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            End::Node(node) => node.fmt(f),
            End::Rack(rack) => rack.fmt(f),
            End::Manager => f.write_str("rm"),
        }
    }
}

/// The machines that are up, and the links that are cut.
#[derive(Debug)]
pub struct Links {
    topology: Arc<Topology>,
    /// `Time::NEVER` for a machine that is down.
    up_since: Vec<Time>,
    cuts: Vec<[End; 2]>,
}

impl Links {
    pub fn new(topology: Arc<Topology>) -> Links {
        Links { up_since: vec![Time::ZERO; topology.node_count()], topology, cuts: Vec::new() }
    }

    pub fn is_up(&self, node: NodeId) -> bool {
        self.up_since[node.index()] != Time::NEVER
    }

    /// Whether the machine has been up from `moment` until now.
    pub fn has_been_up_since(&self, node: NodeId, moment: Time) -> bool {
        self.up_since[node.index()] <= moment
    }

    pub fn set_up(&mut self, now: Time, node: NodeId, up: bool) {
        self.up_since[node.index()] = if up { now } else { Time::NEVER };
    }

    pub fn set_cuts(&mut self, cuts: Vec<[End; 2]>) {
        self.cuts = cuts;
    }

    pub fn is_cut(&self, one: NodeId, other: NodeId) -> bool {
        self.is_cut_between(End::Node(one), End::Node(other))
    }

    /// Whether a connection from `from` to `to` would succeed.
    pub fn reaches(&self, from: NodeId, to: NodeId) -> bool {
        self.is_up(to) && !self.is_cut(from, to)
    }

    pub fn reaches_manager(&self, node: NodeId) -> bool {
        self.is_up(node) && !self.is_cut_between(End::Node(node), End::Manager)
    }

    /// Whether some other machine cannot reach this one.
    pub fn is_cut_from_any(&self, node: NodeId) -> bool {
        let among_workers = self.cuts.iter().filter(|cut| !cut.contains(&End::Manager));
        among_workers.flatten().any(|end| end.covers(End::Node(node), &self.topology))
    }

    fn is_cut_between(&self, one: End, other: End) -> bool {
        self.cuts.iter().any(|&cut| End::joins(cut, one, other, &self.topology))
    }
}
