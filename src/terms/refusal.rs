//! Why a scheduler said no.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Resource;

/// The reason that an application's request was passed over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub enum Refusal {
    /// No node has this much free.
    NoRoom { needs: Resource },
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::NoRoom { needs } => write!(f, "no node has {} MB free", needs.memory_mb),
        }
    }
}
