//! A trace's machines, and their places on the simulated cluster.

use indexmap::IndexMap;
use serde::Deserialize;

use super::input::{Amount, Input};
use crate::conf::InputError;
use crate::hardware::Topology;
use crate::scenario::cluster::{MAX_NODES, TracedNode};
use crate::terms::{NodeId, RackId};

/// Hosts and racks, each numbered in order of appearance.
#[derive(Default)]
pub(super) struct Hosts {
    /// Each host's rack, and its place there.
    hosts: IndexMap<String, (usize, usize)>,
    /// How many hosts each rack has.
    racks: IndexMap<String, usize>,
    described: Vec<TracedNode>,
}

/// A rack of an SLS topology, or any level of a Rumen one.
#[derive(Deserialize)]
struct Group {
    #[serde(alias = "rack", alias = "node")]
    name: Option<String>,
    #[serde(alias = "nodes")]
    children: Option<Vec<Group>>,
    #[serde(rename = "memory-mb")]
    memory_mb: Option<Amount>,
    vcores: Option<Amount>,
}

impl Hosts {
    /// The number of the host at `/rack/host`.
    pub fn number_of(&mut self, path: &str) -> NodeId {
        let (rack, host) = path.rsplit_once('/').unwrap_or(("", path));
        self.number(rack, host)
    }

    pub fn number(&mut self, rack: &str, host: &str) -> NodeId {
        let index = self.hosts.get_index_of(host).unwrap_or_else(|| {
            let rack = self.racks.entry(rack.trim_matches('/').to_owned());
            let (index, size) = (rack.index(), rack.or_default());
            *size += 1;
            self.hosts.insert_full(host.to_owned(), (index, *size - 1)).0
        });
        NodeId(index as u32)
    }

    pub fn read_topology(&mut self, input: &mut Input) -> Result<(), InputError> {
        while let Some(group) = input.next_record::<Group>()? {
            self.add_group(&group);
            check_size(self.described.len(), input)?;
        }
        match self.described.is_empty() {
            true => Err(input.error("the topology lists no node", "name an SLS file of racks, or a Rumen topology")),
            false => Ok(()),
        }
    }

    fn add_group(&mut self, group: &Group) {
        for child in group.children.iter().flatten() {
            match &child.name {
                Some(host) if child.children.as_ref().is_none_or(Vec::is_empty) && !self.hosts.contains_key(host) => {
                    let number = self.number(group.name.as_deref().unwrap_or_default(), host);
                    self.described.push(TracedNode {
                        rack: RackId(self.hosts[number.index()].0 as u32),
                        memory_mb: Amount::positive(child.memory_mb).map(i64::from),
                        vcores: Amount::positive(child.vcores).map(i64::from),
                    });
                }
                _ => self.add_group(child),
            }
        }
    }

    /// Describes a cluster by its size, unless a topology has described one.
    pub fn describe(&mut self, nodes: u32, rack_size: u32, input: &Input) -> Result<(), InputError> {
        check_size(nodes as usize, input)?;
        if self.described.is_empty() {
            let node = |index| TracedNode { rack: RackId(index / rack_size), memory_mb: None, vcores: None };
            self.described = (0..nodes).map(node).collect();
        }
        Ok(())
    }

    pub fn described(&self) -> &[TracedNode] {
        &self.described
    }

    /// The node that stands for each host. Hosts that are all called `nodeN` keep their numbers. Otherwise racks go to
    /// racks and hosts to their nodes in turn, so that hosts of one rack still share one.
    pub fn place(&self, topology: &Topology) -> Vec<NodeId> {
        let by_name = |host: &String| host.parse::<NodeId>().ok().filter(|node| node.index() < topology.node_count());
        let named = self.hosts.keys().map(by_name).collect::<Option<Vec<_>>>();
        let is_as_listed =
            |nodes: &Vec<NodeId>| (0..self.described.len()).zip(nodes).all(|(at, node)| at == node.index());
        named.filter(|nodes| self.described.len() > self.hosts.len() || is_as_listed(nodes)).unwrap_or_else(|| {
            let place = |(index, &(rack, place)): (usize, &(usize, usize))| {
                // A trace without racks, or on a cluster without, is spread over all nodes.
                if self.racks.len() == 1 || topology.rack_count() == 1 {
                    return NodeId((index % topology.node_count()) as u32);
                }
                let nodes = topology.nodes_in(RackId((rack % topology.rack_count()) as u32));
                nodes[(place + rack / topology.rack_count()) % nodes.len()]
            };
            self.hosts.values().enumerate().map(place).collect()
        })
    }
}

fn check_size(nodes: usize, input: &Input) -> Result<(), InputError> {
    match nodes > MAX_NODES as usize {
        true => Err(input.error(format!("more nodes than the limit of {MAX_NODES}"), "describe a smaller cluster")),
        false => Ok(()),
    }
}
