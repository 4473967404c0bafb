//! Builds the tree of queues: at the start from the configuration, and later for applications that need a new one.

use super::settings::{Growth, QueueConf, Spec};
use super::shares::{Portion, fixed};
use super::{Capacity, Queue};
use crate::conf::keys::scheduler as keys;
use crate::conf::{Conf, InputError};
use crate::terms::{QueueId, Resource};
use crate::yarn::scheduler::Cluster;

const MAX_DEPTH: usize = 64;

/// How far a sum of capacities may be from 100%.
const PRECISION: f32 = 0.0005;

/// Hadoop's stock `capacity-scheduler.xml` has one queue with everything.
pub(super) fn with_stock_queue(conf: &Conf) -> Conf {
    let mut conf = conf.clone();
    let name = |key: &str, path| key.replace("<queue>", path);
    let (children, capacity) =
        (name(keys::QUEUE_CHILDREN.name(), "root"), name(keys::QUEUE_CAPACITY.name(), "root.default"));
    if conf.text(&children).is_none() {
        conf.set(&children, "default");
        if conf.text(&capacity).is_none() {
            conf.set(&capacity, 100);
        }
    }
    conf
}

impl Capacity {
    /// Reads a configured queue and all below it.
    pub(super) fn load(&mut self, conf: &Conf, id: QueueId, cluster: &mut Cluster) -> Result<(), InputError> {
        let queue = QueueConf { conf, paths: vec![cluster.queue(id).path.to_string()] };
        let names = queue.get(&keys::QUEUE_CHILDREN)?;
        self.add(&queue, id, !names.is_empty(), false, cluster)?;
        let wrong = |cause: &str, remedy| Err(queue.error(&keys::QUEUE_CHILDREN, cause, remedy));
        if id == Cluster::ROOT && self.queues[0].spec.is_leaf {
            return wrong("", "name at least one queue, such as default");
        }
        if !names.is_empty() && cluster.lineage(id).count() >= MAX_DEPTH {
            return wrong(&format!(", which nests queues more than {MAX_DEPTH} deep"), "flatten the tree");
        }
        for name in &names {
            let child = cluster.child_queue(id, name);
            if name.contains('.') || child.index() < self.queues.len() {
                return wrong("", "name each child once, by its short name without dots");
            }
            self.load(conf, child, cluster)?;
        }
        if self.settings.legacy && !names.is_empty() { self.check_children(&queue, id, cluster) } else { Ok(()) }
    }

    /// Creates a queue from its parent's templates, if that parent allows it. `mapped`: a queue mapping chose it.
    pub(super) fn create(&mut self, path: &str, is_leaf: bool, mapped: bool, cluster: &mut Cluster) -> Option<QueueId> {
        let (above, name) = path.rsplit_once('.').filter(|(_, name)| !name.is_empty())?;
        let parent = match self.lookup(above, cluster) {
            [parent] => *parent,
            [] if is_leaf => self.create(above, false, mapped, cluster)?,
            _ => return None,
        };
        let (spec, siblings) = (&self.queues[parent.index()].spec, &cluster.queue(parent).children);
        let weighted = |sibling: &QueueId| self.queues[sibling.index()].spec.capacity[0].weight().is_some();
        let templates = match spec.growth {
            Growth::Managed if mapped && is_leaf => vec!["leaf-queue-template"],
            Growth::Flexible(most)
                if siblings.len() < most as usize
                    && (is_leaf || !spec.dynamic)
                    && (!self.settings.legacy || siblings.iter().all(weighted)) =>
            {
                let own = if is_leaf {
                    "auto-queue-creation-v2.leaf-template"
                } else {
                    "auto-queue-creation-v2.parent-template"
                };
                vec![own, "auto-queue-creation-v2.template"]
            }
            _ => return None,
        };
        let above = cluster.queue(parent).path.clone();
        let wildcard = above.rsplit_once('.').map(|(grandparent, _)| format!("{grandparent}.*"));
        let mut paths = vec![format!("{above}.{name}")];
        for owner in [Some(above.to_string()), wildcard].into_iter().flatten() {
            paths.extend(templates.iter().map(|template| format!("{owner}.{template}")));
        }
        let conf = self.conf.clone();
        let queue = QueueConf { conf: &conf, paths };
        // A faulty template must not leave a queue behind that the policy does not know.
        Spec::read(&queue, &self.settings, Some(spec), !is_leaf, true).ok()?;
        let id = cluster.child_queue(parent, name);
        self.add(&queue, id, !is_leaf, true, cluster).ok()?;
        self.refresh(parent, cluster);
        Some(id)
    }

    /// The queues that a full or short name can mean. A longer name may begin with a short one.
    pub(super) fn lookup(&self, name: &str, cluster: &Cluster) -> &[QueueId] {
        let full = cluster.find_queue(name).map(|id| std::slice::from_ref(&self.queues[id.index()].id));
        full.or_else(|| self.short_names.get(name).map(Vec::as_slice)).unwrap_or(&[])
    }

    fn add(
        &mut self,
        queue: &QueueConf,
        id: QueueId,
        has_children: bool,
        dynamic: bool,
        cluster: &mut Cluster,
    ) -> Result<(), InputError> {
        let parent = cluster.queue(id).parent;
        let above = parent.map(|parent| &self.queues[parent.index()].spec);
        let spec = Spec::read(queue, &self.settings, above, has_children, dynamic)?;
        let limits = [
            (Some(spec.capacity), "its capacity", Some(spec.maximum)),
            (Some(spec.maximum), "this", above.map(|above| above.maximum)),
        ];
        for (lower, what, upper) in limits {
            if let (Some(lower), Some(upper)) = (lower.and_then(fixed), upper.and_then(fixed))
                && lower.memory_mb > upper.memory_mb
            {
                let cause = format!(", but {what} ({lower}) is greater than the maximum above it ({upper})");
                return Err(queue.error(
                    &keys::QUEUE_MAXIMUM,
                    &cause,
                    "keep each capacity within its maximum, and each maximum within the parent's",
                ));
            }
        }
        if let Some((_, name)) = cluster.queue(id).path.rsplit_once('.') {
            self.short_names.entry(name.to_owned()).or_default().push(id);
        }
        cluster.limit_allocation(id, spec.max_allocation);
        self.running.add_queue(spec.parallel_apps);
        self.queues.push(Queue::new(id, parent, spec));
        Ok(())
    }

    /// Hadoop refuses to start unless siblings use one kind of capacity, and their percentages add up.
    fn check_children(&self, queue: &QueueConf, id: QueueId, cluster: &Cluster) -> Result<(), InputError> {
        let parent = self.queues[id.index()].spec.capacity;
        let children: Vec<_> =
            cluster.queue(id).children.iter().map(|child| self.queues[child.index()].spec.capacity).collect();
        let wrong = |cause: &str, remedy: &str| Err(queue.error(&keys::QUEUE_CHILDREN, cause, remedy));
        let sum: f32 = children.iter().filter_map(|child| child[0].fraction()).sum();
        let weighted = children.iter().any(|child| child[0].weight().is_some());
        let absolute = children.iter().filter_map(|&child| fixed(child)).reduce(|sum, part| sum + part);
        let mixed_mode = format!("use one kind, or set {} to false", keys::LEGACY_QUEUES.name());
        if u8::from(sum > 0.0) + u8::from(weighted) + u8::from(absolute.is_some()) > 1 {
            return wrong(", and their capacities mix percentages, weights and absolute resources", &mixed_mode);
        }
        if id != Cluster::ROOT && absolute.is_some() != fixed(parent).is_some() {
            return wrong(", and only one of the two levels has absolute resources as capacities", &mixed_mode);
        }
        if let Some(wanted) = absolute {
            let had = fixed(parent).unwrap_or(Resource::new(i64::MAX, 0));
            if had.memory_mb < wanted.memory_mb {
                return wrong(
                    &format!(", and they add up to {wanted}, more than their parent's {had}"),
                    "lower their capacities",
                );
            }
        } else if !weighted {
            let zero_allowed = queue.get(&keys::QUEUE_ZERO_SUM)?;
            let parent_part = if let Portion::Percent(percent) = parent[0] { Some(percent / 100.0) } else { None };
            let empty = sum <= PRECISION && (zero_allowed || parent_part.is_none_or(|part| part <= PRECISION));
            if (1.0 - sum).abs() > PRECISION && !empty {
                return wrong(
                    &format!(", and their capacities add up to {}", (sum * 1e5).round() / 1e3),
                    "make them add up to 100",
                );
            }
            if !empty && parent_part == Some(0.0) && !zero_allowed {
                return wrong(", and they have capacities, but their parent has none", "give the parent a capacity");
            }
        }
        Ok(())
    }
}
