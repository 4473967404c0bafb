//! The properties of the Fair scheduler. The queues are in the allocation file.

use crate::conf::keys::scheduler as keys;
use crate::conf::{Conf, InputError};
use crate::engine::Time;
use crate::terms::Resource;
use crate::yarn::scheduler::calculator::scale;
use crate::yarn::scheduler::spelling::megabytes;

/// Models `FairSchedulerConfiguration`.
pub(super) struct Settings {
    pub increment: Resource,
    pub size_weight: bool,
    pub batch: Batch,
    /// Offers to pass up before the right rack will do, and then any node, as shares of the nodes.
    pub thresholds: Option<(f64, f64)>,
    pub reservable_nodes: f32,
    /// The smallest container that may reserve a node.
    pub reservation_threshold: Resource,
    pub update_interval: Time,
}

/// How much one heartbeat may bring.
#[derive(Clone, Copy)]
pub(super) enum Batch {
    Containers(u32),
    /// Until more than half of what was free has been given out.
    HalfOfFree,
}

impl Settings {
    pub fn read(conf: &Conf) -> Result<Settings, InputError> {
        let increment = increment(conf)?;
        let batch = match conf.get(&keys::MAX_ASSIGN)? {
            _ if !conf.get(&keys::ASSIGN_MULTIPLE)? => Batch::Containers(1),
            _ if conf.get(&keys::DYNAMIC_MAX_ASSIGN)? => Batch::HalfOfFree,
            most => Batch::Containers(if most > 0 { most as u32 } else { u32::MAX }),
        };
        let (node, rack) = (conf.get(&keys::NODE_THRESHOLD)?, conf.get(&keys::RACK_THRESHOLD)?);
        Ok(Settings {
            increment,
            size_weight: conf.get(&keys::SIZE_WEIGHT)?,
            batch,
            thresholds: (node >= 0.0 && rack >= 0.0).then(|| (node.min(1.0).into(), rack.min(1.0).into())),
            reservable_nodes: conf.get(&keys::RESERVABLE_NODES)?,
            reservation_threshold: scale(increment, conf.get(&keys::RESERVATION_THRESHOLD)?.into()),
            update_interval: conf.get_positive(&keys::UPDATE_INTERVAL)?,
        })
    }
}

fn increment(conf: &Conf) -> Result<Resource, InputError> {
    let wrong = |name: &str| conf.error(name, format!("{name} is not a positive amount"), "write a number such as 512");
    let memory = match conf.get(&keys::TYPED_INCREMENT_MB)? {
        Some(text) => megabytes(&text).filter(|&mb| mb > 0).ok_or_else(|| wrong(keys::TYPED_INCREMENT_MB.name()))?,
        None => conf.get_positive(&keys::INCREMENT_MB)?.into(),
    };
    let vcores = match conf.get(&keys::TYPED_INCREMENT_VCORES)? {
        Some(0) => return Err(wrong(keys::TYPED_INCREMENT_VCORES.name())),
        Some(vcores) => vcores,
        None => conf.get_positive(&keys::INCREMENT_VCORES)?,
    };
    Ok(Resource::new(memory, vcores.into()))
}
