//! The queues' effective shares and limits, for `check` and the reports.

use super::settings::{Growth, Ordering};
use super::users::Basis;
use super::{Capacity, shares};
use crate::conf::keys::scheduler as keys;
use crate::yarn::scheduler::calculator::Calculator;
use crate::yarn::scheduler::{Cluster, QueueInfo};

impl Capacity {
    pub(super) fn describe(&self, cluster: &Cluster) -> Vec<QueueInfo> {
        let calculator = &Calculator { total: cluster.total(), ..self.calculator };
        let shares = shares::resolve(&self.queues, self.settings.legacy, calculator, cluster);
        let describe = |(queue, share): (&super::Queue, &shares::Share)| {
            let (spec, plain) = (&queue.spec, QueueInfo::unlimited(queue.id, cluster));
            let basis = Basis { spec, share, calculator, smallest: self.smallest };
            let named = |property: &str| property.replace("<queue>", &plain.path);
            let user_limit = calculator.round_up(basis.ceiling(), self.smallest);
            let master_limit = basis.user_master_limit(1, 1.0, basis.master_limit(share.maximum));
            let order = match spec.ordering {
                Ordering::Fifo => "fifo order",
                Ordering::Fair => "fair order",
                Ordering::FairBySize => "fair order, weighted by size",
                Ordering::Utilization => "",
                Ordering::PriorityUtilization => "children by priority",
            };
            let notes = [
                (!order.is_empty(), order),
                (spec.stopped, "STOPPED"),
                (spec.growth != Growth::Fixed, "creates its children on demand"),
                (spec.spared && self.preemption.is_some(), "never preempted"),
            ];
            QueueInfo {
                is_leaf: spec.is_leaf,
                share: share.fraction.into(),
                guaranteed: share.guaranteed,
                maximum: share.maximum,
                counts_vcores: calculator.counts_vcores,
                user_limit: spec.is_leaf.then(|| (user_limit, named(keys::QUEUE_USER_FACTOR.name()))),
                master_limit: spec.is_leaf.then(|| (master_limit, named(spec.master_share_property()))),
                max_running: Some(spec.parallel_apps).filter(|&most| most < i32::MAX as u32),
                notes: notes.into_iter().filter(|note| note.0).map(|note| note.1.to_owned()).collect(),
                ..plain
            }
        };
        self.queues.iter().zip(&shares).map(describe).collect()
    }
}
