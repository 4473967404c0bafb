//! The queues' steady shares and limits, for `check` and the reports.

use super::Fair;
use super::allocations::Discipline;
use super::search::MASTER_SHARE;
use crate::terms::{QueueId, Resource};
use crate::yarn::scheduler::{Cluster, QueueInfo};

impl Fair {
    pub(super) fn describe(&self, cluster: &Cluster) -> Vec<QueueInfo> {
        let (total, steady) = (cluster.total(), self.queue_shares(|_| true, cluster));
        let describe = |id: QueueId| {
            let (queue, plain) = (&self.queues[id.index()], QueueInfo::unlimited(id, cluster));
            let (spec, share) = (&queue.spec, steady[id.index()]);
            let fraction = share.memory_mb as f64 / total.memory_mb.max(1) as f64;
            // Where only memory is shared out, vcores are taken to follow it.
            let vcores = if share.vcores > 0 { share.vcores } else { (total.vcores as f64 * fraction) as i64 };
            let alone = cluster.lineage(id).fold(total, |most, id| most.min(self.queues[id.index()].maximum(total)));
            let master_limit =
                queue.master_limit(alone, total, total).filter(|_| cluster.queue(id).children.is_empty());
            let discipline = match spec.discipline {
                Discipline::Fair => "fair",
                Discipline::Drf => "drf",
                Discipline::Fifo => "fifo",
            };
            let mut notes = vec![format!("weight {}, {discipline}", spec.weight)];
            notes.extend((spec.minimum != Resource::ZERO).then(|| format!("minimum {}", spec.minimum)));
            notes.extend((spec.spared && self.preemption.is_some()).then(|| "never preempted".to_owned()));
            QueueInfo {
                is_leaf: queue.is_leaf,
                share: fraction,
                guaranteed: Resource::new(share.memory_mb, vcores),
                maximum: queue.maximum(total).min(total),
                counts_vcores: true,
                master_limit: master_limit.map(|limit| (limit, MASTER_SHARE.replace("<queue>", &plain.path))),
                always_admits_one: false,
                max_running: spec.max_running,
                notes,
                warnings: self.warnings(id, cluster),
                ..plain
            }
        };
        cluster.queue_ids().map(describe).collect()
    }

    fn warnings(&self, id: QueueId, cluster: &Cluster) -> Vec<String> {
        let declared = self.allocations.queues.get(&*cluster.queue(id).path);
        let mut warnings = declared.map(|queue| queue.warnings.clone()).unwrap_or_default();
        if id == Cluster::ROOT {
            warnings.extend(self.allocations.defaults.warnings.iter().cloned());
            let missing = self.allocations.queues.keys().filter(|path| cluster.find_queue(path).is_none());
            let why = "no parent may have the policy fifo, and no queue with drf may stand under one with fair";
            warnings.extend(missing.map(|path| format!("Hadoop does not create {path}: {why}")));
        }
        warnings
    }
}
