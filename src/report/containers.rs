//! `containers.csv` and `queues.csv`.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::table::Table;
use crate::engine::Time;
use crate::journal::{Entry, Record, Sink};
use crate::terms::{ContainerId, Exit, Locality, NodeId, QueueId, Resource};

pub(super) const CONTAINERS: &str = "containers.csv";
pub(super) const QUEUES: &str = "queues.csv";

/// One row for each container, as it ends.
pub(super) struct ContainerTable {
    pub table: Table,
    queues: BTreeMap<QueueId, Arc<str>>,
    live: BTreeMap<ContainerId, Life>,
}

struct Life {
    node: NodeId,
    queue: QueueId,
    size: Resource,
    level: Locality,
    granted: Time,
    launched: Option<Time>,
}

impl ContainerTable {
    pub fn create(folder: &Path) -> io::Result<ContainerTable> {
        let columns =
            "container_id,application_id,node,queue,memory_mb,vcores,locality,start_ms,launch_ms,finish_ms,exit\n";
        let table = Table::create(folder, CONTAINERS, columns)?;
        Ok(ContainerTable { table, queues: BTreeMap::new(), live: BTreeMap::new() })
    }

    pub fn finish(mut self) -> io::Result<()> {
        std::mem::take(&mut self.live).iter().for_each(|(&id, life)| self.write(id, life, None, None));
        self.table.finish()
    }

    fn write(&mut self, id: ContainerId, life: &Life, end: Option<Time>, exit: Option<Exit>) {
        let row = self.table.shown(Some(id)).shown(Some(id.app)).shown(Some(life.node));
        row.text(self.queues.get(&life.queue).map_or("", |path| path));
        row.number(life.size.memory_mb).number(life.size.vcores).word(life.level.as_str());
        row.time(Some(life.granted)).time(life.launched).time(end).shown(exit).end_row();
    }
}

impl Sink for ContainerTable {
    fn take(&mut self, &Entry { at, ref record }: &Entry) {
        match *record {
            Record::QueueAdded { queue, ref path, .. } => drop(self.queues.insert(queue, path.clone())),
            Record::ContainerGranted { container, node, queue, size, level } => {
                self.live.insert(container, Life { node, queue, size, level, granted: at, launched: None });
            }
            Record::ContainerLaunched { container, .. } => {
                self.live.entry(container).and_modify(|life| life.launched = Some(at));
            }
            Record::ContainerEnded { container, exit, .. } => {
                if let Some(life) = self.live.remove(&container) {
                    self.write(container, &life, Some(at), Some(exit));
                }
            }
            _ => {}
        }
    }
}

/// What each queue holds after its last change in each period.
pub(super) struct QueueTable {
    pub table: Table,
    period: Time,
    period_end: Time,
    queues: Vec<Holding>,
    changed: Vec<usize>,
}

#[derive(Clone, Default)]
struct Holding {
    path: Arc<str>,
    guaranteed: Resource,
    used: Resource,
    containers: i64,
    /// Its last change, unless that is written already.
    changed: Option<Time>,
}

impl QueueTable {
    pub fn create(folder: &Path, period: Time) -> io::Result<QueueTable> {
        let table = Table::create(folder, QUEUES, "time_ms,queue,memory_mb,vcores,containers,guaranteed_mb\n")?;
        Ok(QueueTable { table, period, period_end: Time::ZERO, queues: Vec::new(), changed: Vec::new() })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write_changes();
        self.table.finish()
    }

    fn change(&mut self, at: Time, id: QueueId, size: Resource, containers: i64) {
        if at >= self.period_end {
            self.write_changes();
            self.period_end = at.next_tick(Time::ZERO, self.period);
        }
        let Some(queue) = self.queues.get_mut(id.index()) else { return };
        queue.used += size * containers;
        queue.containers += containers;
        if queue.changed.replace(at).is_none() {
            self.changed.push(id.index());
        }
    }

    fn write_changes(&mut self) {
        self.changed.sort_by_key(|&index| self.queues[index].changed);
        for index in self.changed.drain(..) {
            let queue = &mut self.queues[index];
            self.table.time(queue.changed.take()).text(&queue.path).number(queue.used.memory_mb);
            self.table.number(queue.used.vcores).number(queue.containers).number(queue.guaranteed.memory_mb).end_row();
        }
    }
}

impl Sink for QueueTable {
    #[inline]
    fn take(&mut self, &Entry { at, ref record }: &Entry) {
        match *record {
            Record::QueueAdded { queue, ref path, guaranteed, .. } => {
                self.queues.resize(self.queues.len().max(queue.index() + 1), Holding::default());
                let holding = &mut self.queues[queue.index()];
                (holding.path, holding.guaranteed) = (path.clone(), guaranteed);
            }
            Record::ContainerGranted { queue, size, .. } => self.change(at, queue, size, 1),
            Record::ContainerEnded { queue, size, .. } => self.change(at, queue, size, -1),
            _ => {}
        }
    }
}
