//! The settings of the scheduler as a whole, and of each queue.

use std::collections::BTreeMap;

use super::shares::Portion;
use crate::conf::keys::scheduler as keys;
use crate::conf::{Conf, InputError, Key, Value};
use crate::terms::Resource;
use crate::yarn::scheduler::spelling::named_resource;
use crate::yarn::scheduler::waiting::UserLimits;

/// What holds for all queues. Models `CapacitySchedulerConfiguration`.
pub(super) struct Settings {
    pub counts_vcores: bool,
    pub max_apps: u32,
    pub max_apps_each_queue: Option<u32>,
    pub max_priority: i32,
    pub node_delay: i64,
    pub rack_delay: Option<i64>,
    pub rack_reset: bool,
    pub grants_per_heartbeat: u32,
    pub off_switch_per_heartbeat: u32,
    pub keep_looking: bool,
    /// Whether siblings must all use one kind of capacity.
    pub legacy: bool,
    /// Each `<queue>.user-settings.<user>.weight` that is set, as (queue, user).
    weighted_users: Vec<(String, String)>,
}

impl Settings {
    pub fn read(conf: &Conf) -> Result<Settings, InputError> {
        let calculator = conf.get(&keys::CALCULATOR)?;
        let counts_vcores = match calculator.trim().rsplit('.').next() {
            Some("DefaultResourceCalculator") => false,
            Some("DominantResourceCalculator") => true,
            _ => {
                let cause = format!("there is no resource calculator `{calculator}`");
                let remedy = "write org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator, or DominantResourceCalculator";
                return Err(conf.error(keys::CALCULATOR.name(), cause, remedy));
            }
        };
        let grants = match conf.get(&keys::GRANTS_PER_HEARTBEAT)? {
            _ if !conf.get(&keys::MULTIPLE_GRANTS)? => 1,
            -1 => u32::MAX,
            most => most.max(1) as u32,
        };
        let weighted_user = |name: &str| {
            let (queue, user) = name.strip_prefix(PREFIX)?.strip_suffix(".weight")?.split_once(".user-settings.")?;
            Some((queue.to_owned(), user.to_owned()))
        };
        Ok(Settings {
            counts_vcores,
            max_apps: conf.get(&keys::MAX_APPS)?,
            max_apps_each_queue: u32::try_from(conf.get(&keys::MAX_APPS_EACH_QUEUE)?).ok().filter(|&most| most > 0),
            max_priority: conf.get(&keys::MAX_PRIORITY)?,
            node_delay: conf.get(&keys::NODE_DELAY)?.into(),
            rack_delay: Some(conf.get(&keys::RACK_DELAY)?.into()).filter(|&delay| delay >= 0),
            rack_reset: conf.get(&keys::RACK_RESET)?,
            grants_per_heartbeat: grants,
            off_switch_per_heartbeat: conf.get(&keys::OFF_SWITCH_PER_HEARTBEAT)?.max(1) as u32,
            keep_looking: conf.get(&keys::KEEP_LOOKING)?,
            legacy: conf.get(&keys::LEGACY_QUEUES)?,
            weighted_users: conf.names().filter_map(weighted_user).collect(),
        })
    }
}

const PREFIX: &str = "yarn.scheduler.capacity.";

pub(super) fn user_limits(conf: &Conf) -> Result<UserLimits, InputError> {
    let mut limits = UserLimits { default: conf.get(&keys::PARALLEL_APPS_EACH_USER)?, named: Default::default() };
    let (before, after) = keys::PARALLEL_APPS_OF_USER.name().split_once("<user>").unwrap_or_default();
    for name in conf.names() {
        if let Some(user) = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)) {
            limits.named.extend(conf.get_named::<u32>(name)?.map(|limit| (user.to_owned(), limit)));
        }
    }
    Ok(limits)
}

/// The properties of one queue.
pub(super) struct QueueConf<'a> {
    pub conf: &'a Conf,
    /// What may stand for `<queue>`: its own path, and then its parent's templates.
    pub paths: Vec<String>,
}

impl QueueConf<'_> {
    /// The name under which a property is set, or else the queue's own name for it.
    pub fn name<T>(&self, key: &Key<T>) -> String {
        let name = |path: &String| key.name().replace("<queue>", path);
        let set = self.paths[1..].iter().map(name).find(|name| self.conf.text(name).is_some());
        let own = name(&self.paths[0]);
        set.filter(|_| self.conf.text(&own).is_none()).unwrap_or(own)
    }

    pub fn find<T: Value>(&self, key: &Key<T>) -> Result<Option<T>, InputError> {
        self.conf.get_named(&self.name(key))
    }

    pub fn get<T: Value>(&self, key: &Key<T>) -> Result<T, InputError> {
        self.find(key)?.map_or_else(|| self.conf.get(key), Ok)
    }

    /// An error that quotes the property, and then says `cause`.
    pub fn error<T>(&self, key: &Key<T>, cause: &str, remedy: &str) -> InputError {
        let name = self.name(key);
        let value = self.conf.text(&name).map_or("not set".into(), |text| format!("`{}`", text.trim()));
        self.conf.error(&name, format!("{name} is {value}{cause}"), remedy)
    }
}

/// How a queue orders its applications or its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ordering {
    Fifo,
    Fair,
    /// Fair, but larger applications get more.
    FairBySize,
    Utilization,
    PriorityUtilization,
}

/// Whether, and how, a parent gains children as applications come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Growth {
    Fixed,
    /// Only queue mappings create its children. Models `ManagedParentQueue`.
    Managed,
    /// Any submission may create them, up to this many.
    Flexible(u32),
}

/// One queue, as configured.
#[derive(Clone, Debug)]
pub(super) struct Spec {
    pub is_leaf: bool,
    /// Whether it was created for an application.
    pub dynamic: bool,
    pub growth: Growth,
    pub capacity: [Portion; 2],
    pub maximum: [Portion; 2],
    pub stopped: bool,
    pub ordering: Ordering,
    pub priority: i32,
    pub app_priority: i32,
    pub user_percent: f32,
    /// None is no limit.
    pub user_factor: Option<f32>,
    pub user_weights: BTreeMap<String, f32>,
    pub master_share: f32,
    /// Whether that share is the queue's own, and not the scheduler's.
    pub own_master_share: bool,
    pub max_apps: Option<u32>,
    pub parallel_apps: u32,
    pub max_allocation: Resource,
    pub spared: bool,
}

impl Spec {
    /// `dynamic`: it is being created for an application. `parent` is none for the root.
    pub fn read(
        queue: &QueueConf,
        settings: &Settings,
        parent: Option<&Spec>,
        has_children: bool,
        dynamic: bool,
    ) -> Result<Spec, InputError> {
        let conf = queue.conf;
        let flexible = dynamic && parent.is_some_and(|parent| parent.growth != Growth::Managed);
        let growth = if queue.get(&keys::QUEUE_MANAGED)? {
            Growth::Managed
        } else if queue.get(&keys::QUEUE_FLEXIBLE)? || (dynamic && has_children) {
            Growth::Flexible(queue.get(&keys::QUEUE_MAX_CHILDREN)?)
        } else {
            Growth::Fixed
        };
        let is_leaf = !has_children && growth == Growth::Fixed;
        let own_master_share = queue.get(&keys::QUEUE_MASTER_SHARE)?.or(flexible.then_some(1.0));
        let user_factor = queue.get(&keys::QUEUE_USER_FACTOR)?.or(flexible.then_some(-1.0));
        let user_factor = user_factor.map_or_else(|| conf.get(&keys::USER_FACTOR), Ok)?;
        let user_percent = queue.get(&keys::QUEUE_USER_PERCENT)?.map_or_else(|| conf.get(&keys::USER_PERCENT), Ok)?;
        let capacity = match queue.find(&keys::QUEUE_CAPACITY)? {
            _ if parent.is_none() => [Portion::Percent(100.0); 2],
            None if flexible => [Portion::Weight(1.0); 2],
            _ => portions(queue, &keys::QUEUE_CAPACITY, settings)?,
        };
        let spec = Spec {
            is_leaf,
            dynamic,
            growth,
            capacity,
            maximum: portions(queue, &keys::QUEUE_MAXIMUM, settings)?,
            stopped: stopped(queue, parent)?,
            ordering: ordering(queue, parent, is_leaf)?,
            priority: queue.get(&keys::QUEUE_PRIORITY)?,
            app_priority: queue.get(&keys::QUEUE_APP_PRIORITY)?,
            user_percent,
            user_factor: Some(user_factor).filter(|&factor| factor != -1.0),
            user_weights: user_weights(queue, settings, parent, is_leaf.then_some(user_percent))?,
            master_share: own_master_share.map_or_else(|| conf.get(&keys::MASTER_SHARE), Ok)?,
            own_master_share: own_master_share.is_some(),
            max_apps: queue.get(&keys::QUEUE_MAX_APPS)?.try_into().ok(),
            parallel_apps: queue.get(&keys::QUEUE_PARALLEL_APPS)?.map_or_else(|| conf.get(&keys::PARALLEL_APPS), Ok)?,
            max_allocation: max_allocation(queue, parent)?,
            spared: queue.get(&keys::QUEUE_SPARED)?.unwrap_or(parent.is_some_and(|parent| parent.spared)),
        };
        Ok(spec)
    }

    /// The property behind the share of application masters.
    pub fn master_share_property(&self) -> &'static str {
        if self.own_master_share { keys::QUEUE_MASTER_SHARE.name() } else { keys::MASTER_SHARE.name() }
    }

    pub fn user_weight(&self, user: &str) -> f32 {
        self.user_weights.get(user).copied().unwrap_or(1.0)
    }
}

fn portions(queue: &QueueConf, key: &Key<String>, settings: &Settings) -> Result<[Portion; 2], InputError> {
    let is_maximum = key.name() == keys::QUEUE_MAXIMUM.name();
    let text = queue.get(key)?;
    if is_maximum && text.trim().parse() == Ok(-1.0) {
        return Ok([Portion::Percent(100.0); 2]);
    }
    let allowed = |portions: &[Portion; 2]| {
        let weighted = portions.iter().any(|portion| matches!(portion, Portion::Weight(_)));
        let plain = !text.contains('[') || portions.iter().all(|portion| matches!(portion, Portion::Fixed(_)));
        !(is_maximum && weighted) && (plain || !settings.legacy)
    };
    let weight = if is_maximum { "" } else { ", a weight such as 2w" };
    let remedy = format!("write a percentage from 0 to 100{weight}, or resources such as [memory=8192,vcores=8]");
    Portion::read_pair(&text).filter(allowed).ok_or_else(|| queue.error(key, "", &remedy))
}

fn stopped(queue: &QueueConf, parent: Option<&Spec>) -> Result<bool, InputError> {
    let inherited = parent.is_some_and(|parent| parent.stopped);
    match queue.get(&keys::QUEUE_STATE)?.map(|state| state.trim().to_ascii_uppercase()).as_deref() {
        None => Ok(inherited),
        Some("STOPPED") => Ok(true),
        Some("RUNNING") if !inherited => Ok(false),
        Some("RUNNING") => Err(queue.error(&keys::QUEUE_STATE, ", but its parent is STOPPED", "stop both, or neither")),
        Some(_) => Err(queue.error(&keys::QUEUE_STATE, "", "write RUNNING or STOPPED")),
    }
}

fn ordering(queue: &QueueConf, parent: Option<&Spec>, is_leaf: bool) -> Result<Ordering, InputError> {
    let written = queue.get(&keys::QUEUE_ORDERING)?;
    Ok(match (written.as_deref().and_then(|name| name.trim().rsplit('.').next()), is_leaf) {
        (None | Some("fifo" | "FifoOrderingPolicy" | "fifo-with-partitions" | "fifo-for-pending-apps"), true) => {
            Ordering::Fifo
        }
        (Some("fair" | "FairOrderingPolicy"), true) if queue.get(&keys::QUEUE_SIZE_WEIGHT)? => Ordering::FairBySize,
        (Some("fair" | "FairOrderingPolicy"), true) => Ordering::Fair,
        (None, false) => parent.map_or(Ordering::Utilization, |parent| parent.ordering),
        (Some("utilization"), false) => Ordering::Utilization,
        (Some("priority-utilization"), false) => Ordering::PriorityUtilization,
        (_, true) => return Err(queue.error(&keys::QUEUE_ORDERING, ", and the queue is a leaf", "write fifo or fair")),
        (_, false) => {
            let remedy = "write utilization or priority-utilization";
            return Err(queue.error(&keys::QUEUE_ORDERING, ", and the queue is a parent", remedy));
        }
    })
}

/// `leaf_percent` is a leaf's `minimum-user-limit-percent`, which bounds the weights.
fn user_weights(
    queue: &QueueConf,
    settings: &Settings,
    parent: Option<&Spec>,
    leaf_percent: Option<f32>,
) -> Result<BTreeMap<String, f32>, InputError> {
    let mut weights = parent.map(|parent| parent.user_weights.clone()).unwrap_or_default();
    for (path, user) in settings.weighted_users.iter().filter(|(path, _)| queue.paths.contains(path)) {
        let name = keys::QUEUE_USER_WEIGHT.name().replace("<queue>", path).replace("<user>", user);
        let weight = queue.conf.get_named(&name)?.unwrap_or(1.0);
        let most = leaf_percent.map_or(f32::INFINITY, |percent| 100.0 / percent.min(100.0));
        if !(0.0..=most).contains(&weight) {
            let remedy = format!("write a weight from 0 to {most}, or lower the queue's minimum-user-limit-percent");
            return Err(queue.conf.error(&name, format!("{name} is {weight}"), remedy));
        }
        weights.insert(user.clone(), weight);
    }
    Ok(weights)
}

fn max_allocation(queue: &QueueConf, parent: Option<&Spec>) -> Result<Resource, InputError> {
    let conf = queue.conf;
    let cluster = Resource::new(conf.get(&keys::MAX_MEMORY_MB)?.into(), conf.get(&keys::MAX_VCORES)?.into());
    let inherited = parent.map_or(cluster, |parent| parent.max_allocation);
    let (above, remedy) = (format!(", above the cluster's maximum allocation of {cluster}"), "lower it");
    if let Some(text) = queue.get(&keys::QUEUE_MAX_ALLOCATION)? {
        return match named_resource(&text, inherited) {
            Some(largest) if largest.fits_in(cluster) => Ok(largest),
            Some(_) => Err(queue.error(&keys::QUEUE_MAX_ALLOCATION, &above, remedy)),
            None => Err(queue.error(&keys::QUEUE_MAX_ALLOCATION, "", "write memory-mb=4096,vcores=2")),
        };
    }
    let part = |key: &Key<i64>, inherited, most| match queue.get(key)? {
        ..0 => Ok(inherited),
        part if part <= most => Ok(part),
        _ => Err(queue.error(key, &above, remedy)),
    };
    let memory = part(&keys::QUEUE_MAX_MEMORY_MB, inherited.memory_mb, cluster.memory_mb)?;
    Ok(Resource::new(memory, part(&keys::QUEUE_MAX_VCORES, inherited.vcores, cluster.vcores)?))
}
