//! Why a scheduler said no.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{NodeId, Resource};

/// The name of a setting. `<queue>` in it stands for the queue of the refusal that names it.
pub type Setting = Cow<'static, str>;

/// The reason that an application's request was passed over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub enum Refusal {
    /// No node had this much free when the application's turn came.
    NoRoom { needs: Resource },
    /// A node is held for it until enough of its containers end.
    Reserved { node: NodeId, needs: Resource, free: Resource },
    /// It will not run on the node that was offered.
    Blacklisted { node: NodeId },
    /// It passes up offers far from its data, until it has missed more than `allowed`.
    Locality { missed: u32, allowed: u32, property: Setting },
    /// One more container would take a queue past its maximum, or past what the queues around it leave.
    QueueMaximum { queue: Arc<str>, used: Resource, needs: Resource, limit: Resource, property: Setting },
    /// Its user holds more of the queue than one user may.
    UserLimit { queue: Arc<str>, user: Arc<str>, used: Resource, limit: Resource, property: Setting },
    /// Application masters hold all that they may of the queue; with `user`, all that one user's may.
    MasterShare {
        queue: Arc<str>,
        user: Option<Arc<str>>,
        used: Resource,
        needs: Resource,
        limit: Resource,
        property: Setting,
    },
    /// The queue, or with `user` that user, already runs as many applications as it may.
    RunningApps { queue: Arc<str>, user: Option<Arc<str>>, limit: u32, property: Setting },
    /// The ResourceManager has restarted, and grants nothing until the nodes have had time to report.
    Recovering { until_ms: u64, property: Setting },
    /// A custom policy's own reason.
    Custom { why: Cow<'static, str> },
}

impl Refusal {
    /// The property, or the element of the allocation file, that would lift it.
    pub fn property(&self) -> Option<String> {
        match self {
            Refusal::Locality { property, .. } | Refusal::Recovering { property, .. } => Some(property.to_string()),
            Refusal::QueueMaximum { queue, property, .. }
            | Refusal::UserLimit { queue, property, .. }
            | Refusal::MasterShare { queue, property, .. }
            | Refusal::RunningApps { queue, property, .. } => Some(property.replace("<queue>", queue)),
            _ => None,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::NoRoom { needs } => write!(f, "no node has {needs} free for it"),
            Refusal::Reserved { node, needs, free } => {
                write!(f, "it has reserved {needs} on {node}, which has {free} free")
            }
            Refusal::Blacklisted { node } => write!(f, "it has blacklisted {node}, the node on offer"),
            Refusal::Locality { missed, allowed, .. } => {
                write!(f, "it waits for a node near its data, and has passed up {missed} of {allowed} offers")
            }
            Refusal::QueueMaximum { queue, used, needs, limit, .. } => {
                write!(f, "queue {queue} holds {used} and may hold {limit}, so {needs} more does not fit")
            }
            Refusal::UserLimit { queue, user, used, limit, .. } => {
                write!(f, "user {user} holds {used} of queue {queue}, above the user limit of {limit}")
            }
            Refusal::MasterShare { queue, user, used, needs, limit, .. } => {
                let (whose, owner) =
                    user.as_ref().map_or(("Queue", String::new()), |user| ("User", format!(" of {user}")));
                write!(f, "{whose}'s AM resource limit exceeded: the AMs{owner} in queue {queue} hold {used} ")?;
                write!(f, "and may hold {limit}, so one of {needs} does not fit")
            }
            Refusal::RunningApps { queue, user, limit, .. } => {
                let (kind, name) = user.as_ref().map_or(("queue", queue), |user| ("user", user));
                write!(f, "{kind} {name} has reached its limit of {limit} running applications")
            }
            Refusal::Recovering { until_ms, .. } => {
                write!(f, "the ResourceManager has restarted, and grants nothing until {}s", *until_ms as f64 / 1000.0)
            }
            Refusal::Custom { why } => f.write_str(why),
        }?;
        self.property().map_or(Ok(()), |property| write!(f, " ({property})"))
    }
}
