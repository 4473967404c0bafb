//! The table of modelled properties, in one part for each area.

use std::sync::LazyLock;

use super::KeyInfo;
use crate::terms::FastMap;

pub mod cluster;

pub mod data;

pub mod job;

pub mod scheduler;

/// Every modelled property.
pub fn all() -> impl Iterator<Item = &'static KeyInfo> {
    [cluster::ALL, scheduler::ALL, job::ALL, data::ALL].into_iter().flatten()
}

/// Today's name of a property that may be given under an old one.
pub fn current_name(name: &str) -> &str {
    static RENAMED: LazyLock<FastMap<&str, &str>> =
        LazyLock::new(|| all().flat_map(|key| key.old_names.iter().map(|&old| (old, key.name))).collect());
    RENAMED.get(name).copied().unwrap_or(name)
}
