//! A scheduling policy in one file: the application with the least work left goes first.
//!
//! This program is `yarnlab` with one more scheduler, so every command works with it:
//!
//!     cargo run --release --example shortest_remaining_work -- \
//!         run SCENARIO -D yarn.resourcemanager.scheduler.class=shortest-remaining-work

use std::process::ExitCode;

use yarnlab::engine::Time;
use yarnlab::terms::{NodeId, Refusal};
use yarnlab::yarn::scheduler::{App, Cluster, Interest, Policy};

struct ShortestRemainingWork;

impl Policy for ShortestRemainingWork {
    fn offer(&mut self, node: NodeId, cluster: &mut Cluster) {
        let mut order: Vec<_> =
            cluster.asking().map(|app| (app.remaining_work.unwrap_or(Time::NEVER), app.id)).collect();
        order.sort_unstable();
        for (_, app) in order {
            if may_start(cluster.app(app), cluster) {
                while cluster.grant_next(app, node).is_some() {}
            } else {
                cluster.refuse(app, Refusal::Custom { why: "masters hold half of the cluster".into() });
            }
        }
    }

    /// Optional. It lets the simulator skip the heartbeats that could grant nothing.
    fn interest(&self, cluster: &Cluster) -> Interest {
        cluster.interest_while_asked()
    }
}

/// Without a limit on masters, a burst of jobs could fill the cluster with them and leave no room for any task.
fn may_start(app: &App, cluster: &Cluster) -> bool {
    let masters = cluster.masters().memory_mb;
    app.master.is_some() || masters == 0 || masters + app.master_size.memory_mb <= cluster.total().memory_mb / 2
}

fn main() -> ExitCode {
    let mut registry = yarnlab::registry();
    registry.policies.register("shortest-remaining-work", |_, _| Ok(ShortestRemainingWork));
    yarnlab::cli::main(registry)
}
