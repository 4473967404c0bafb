//! Where the replicas of a block go. Models `BlockPlacementPolicyDefault`.

use smallvec::SmallVec;

use crate::engine::Stream;
use crate::hardware::Topology;
use crate::terms::NodeId;

/// The nodes that hold one block, in the order of its write pipeline.
pub type Replicas = SmallVec<[NodeId; 4]>;

/// Draws before giving up on luck and looking at every node.
const DRAWS: usize = 8;

/// Adds nodes that are `usable` to `replicas` until there are `count`, or no node is left: the first anywhere, the
/// second in another rack, the third in the rack of the second, and more anywhere.
pub(super) fn fill(
    replicas: &mut Replicas,
    count: usize,
    topology: &Topology,
    stream: &mut Stream,
    usable: impl Fn(NodeId) -> bool,
) {
    let all = topology.node_count();
    let any_node = |index| NodeId(index as u32);
    while replicas.len() < count.min(all) {
        let is_free = |node| !replicas.contains(&node) && usable(node);
        let rack = |position: usize| topology.rack_of(replicas[position]);
        let in_one_rack = !replicas.is_empty() && (1..replicas.len()).all(|position| rack(position) == rack(0));
        let preferred = if in_one_rack && topology.rack_count() > 1 {
            draw(all, any_node, stream, |node| topology.rack_of(node) != rack(0) && is_free(node))
        } else if replicas.len() == 2 {
            let neighbours = topology.nodes_in(rack(1));
            draw(neighbours.len(), |index| neighbours[index], stream, is_free)
        } else {
            None
        };
        match preferred.or_else(|| draw(all, any_node, stream, is_free)) {
            Some(node) => replicas.push(node),
            None => return,
        }
    }
}

/// One of `count` nodes that `fits`, each about as likely as another.
fn draw(
    count: usize,
    node_at: impl Fn(usize) -> NodeId,
    stream: &mut Stream,
    fits: impl Fn(NodeId) -> bool,
) -> Option<NodeId> {
    let lucky = (0..DRAWS).map(|_| node_at(stream.below(count as u64) as usize)).find(|&node| fits(node));
    lucky.or_else(|| {
        let start = stream.below(count as u64) as usize;
        (start..count).chain(0..start).map(node_at).find(|&node| fits(node))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hardware::NodeSpec;
    use crate::terms::RackId;

    fn racks_of(sizes: &[usize]) -> Topology {
        let rack = |(rack, &size)| vec![NodeSpec { rack: RackId(rack), ..NodeSpec::default() }; size];
        Topology::new((0..).zip(sizes).flat_map(rack).collect(), 1.0)
    }

    #[test]
    fn replicas_go_to_the_writer_another_rack_and_that_same_rack() {
        let (topology, mut stream) = (racks_of(&[4, 4, 4]), Stream::new(0, "test", 0));
        for writer in topology.node_ids() {
            let mut replicas = Replicas::from_slice(&[writer]);
            fill(&mut replicas, 3, &topology, &mut stream, |_| true);
            let [first, second, third] = [0, 1, 2].map(|position| topology.rack_of(replicas[position]));
            assert!(first != second && second == third && replicas[1] != replicas[2], "{replicas:?}");
        }
    }

    #[test]
    fn a_small_cluster_gets_one_replica_on_each_usable_node() {
        let mut replicas = Replicas::new();
        fill(&mut replicas, 10, &racks_of(&[2, 1]), &mut Stream::new(0, "test", 0), |node| node != NodeId(1));
        replicas.sort();
        assert_eq!(replicas.as_slice(), [NodeId(0), NodeId(2)]);
    }
}
