//! First come, first served.

use super::{Cluster, Interest, Policy};
use crate::terms::{AppId, NodeId, Refusal, Resource};

/// Fills each node for the oldest applications, and never waits for locality. A queue is only a name that reports can
/// group by. Models `FifoScheduler`.
pub(super) struct Fifo {
    /// What was free at the last heartbeat of a node with room. Every application is told this.
    headroom: Resource,
}

impl Fifo {
    pub(super) fn new(cluster: &mut Cluster) -> Fifo {
        cluster.child_queue(Cluster::ROOT, "default");
        Fifo { headroom: Resource::ZERO }
    }

    /// Serves the priorities in turn, and stops at the first that gets nothing.
    fn serve(app: AppId, node: NodeId, cluster: &mut Cluster) {
        if cluster.app(app).avoids(node) {
            return cluster.refuse(app, Refusal::Blacklisted { node });
        }
        for priority in cluster.app(app).priorities() {
            let mut served = false;
            while let Some(demand) = cluster.app(app).demand(priority)
                && demand.size.memory_mb <= cluster.node(node).free.memory_mb
            {
                cluster.grant(app, node, priority, demand.nearest(cluster.node(node)));
                served = true;
            }
            if !served {
                return;
            }
        }
    }
}

impl Policy for Fifo {
    fn offer(&mut self, node: NodeId, cluster: &mut Cluster) {
        let room = |cluster: &Cluster| cluster.node(node).free.memory_mb;
        if room(cluster) < cluster.min_allocation().memory_mb {
            return;
        }
        let mut last = None;
        while cluster.smallest_ask_mb().is_some_and(|smallest| smallest <= room(cluster))
            && let Some(app) = cluster.next_asking(last)
        {
            Fifo::serve(app, node, cluster);
            last = Some(app);
        }
        self.headroom = cluster.free();
    }

    fn interest(&self, cluster: &Cluster) -> Interest {
        if self.headroom == cluster.free() { cluster.interest_while_asked() } else { Interest::FreeMemory }
    }

    fn headroom(&mut self, _: AppId, _: &Cluster) -> Resource {
        self.headroom.max(Resource::ZERO)
    }
}
