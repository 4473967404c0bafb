//! Fetches the data of coming events into the cache while the present one is played. It changes nothing in the run.
//!
//! On thousands of nodes each event touches memory that is long out of the cache, through a chain of pointers. One link
//! of each chain is fetched at each of the four events before it.

use super::World;
use super::event::{Event, Owner, ProcessKey, Step};

/// Smaller clusters fit in the cache.
const FEWEST_NODES: usize = 500;

impl World {
    pub(super) fn look_ahead(&self) {
        if self.nodes.len() < FEWEST_NODES {
            return;
        }
        for (distance, event) in self.timers.upcoming::<4>().into_iter().enumerate() {
            match (distance, event) {
                (3, Some(Event::Server(server))) => self.machines.prefetch_server(server),
                (2, Some(Event::Server(server))) => self.machines.prefetch_shares(server),
                (1, Some(Event::Server(server))) => self.machines.prefetch_work(server),
                (0, Some(Event::Server(server))) => {
                    if let Some(&Owner::Process(key) | &Owner::Copier(key, _)) =
                        self.machines.prefetch_rest_of_work(server)
                    {
                        self.processes.prefetch(key);
                    }
                }
                (3, Some(Event::Process(key, _))) => self.processes.prefetch(key),
                (1, Some(Event::Process(key, step))) => _ = self.prepare_step(key, step),
                _ => {}
            }
        }
    }

    fn prepare_step(&self, key: ProcessKey, step: Step) -> Option<()> {
        let process = self.processes.get(key)?;
        match step {
            Step::Launched => self.machines.prefetch_node(process.node),
            Step::Report => self.machines.prefetch_progress(process.work?),
            Step::Commit => {
                let task = process.task()?;
                self.nodes[process.node.index()].manager.prefetch();
                self.apps.get(process.app)?.mapreduce()?.prefetch(task.key, task.attempt.task);
            }
            _ => {}
        }
        Some(())
    }
}
