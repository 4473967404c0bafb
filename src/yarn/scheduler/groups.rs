//! The groups of users, which rules of queue placement can name.

use crate::conf::keys::scheduler::{GROUP_MAPPING, USER_GROUPS};
use crate::conf::{Conf, InputError};
use crate::terms::FastMap;

/// A simulated cluster has no accounts, so groups come from Hadoop's static overrides. Models `Groups`.
pub(super) struct Groups {
    listed: FastMap<String, Vec<String>>,
    /// Whether any other user has a group of the same name, as on most Linux systems.
    private_groups: bool,
}

impl Groups {
    pub fn read(conf: &Conf) -> Result<Groups, InputError> {
        let words =
            |text: &str| text.split(',').map(str::trim).filter(|word| !word.is_empty()).map(From::from).collect();
        let overrides = conf.get(&USER_GROUPS)?;
        let entries = overrides.split(';').map(|entry| entry.split_once('=').unwrap_or((entry, "")));
        Ok(Groups {
            listed: entries.map(|(user, groups)| (user.trim().to_owned(), words(groups))).collect(),
            private_groups: !conf.get(&GROUP_MAPPING)?.trim().ends_with(".NullGroupsMapping"),
        })
    }

    /// The primary group comes first.
    pub fn of<'a>(&'a self, user: &'a str) -> Vec<&'a str> {
        match self.listed.get(user) {
            Some(groups) => groups.iter().map(String::as_str).collect(),
            None => self.private_groups.then_some(user).into_iter().collect(),
        }
    }
}

/// The name of a user or group as one part of a queue's path.
pub(super) fn queue_name(name: &str) -> String {
    name.trim().replace('.', "_dot_")
}
