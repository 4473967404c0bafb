//! The nodes that a job keeps away from. Models the blacklist of `RMContainerRequestor`.

use std::collections::{BTreeMap, BTreeSet};

use crate::mapreduce::JobSettings;
use crate::terms::NodeId;
use crate::yarn::AllocateRequest;

#[derive(Debug, Default)]
pub(super) struct Blacklist {
    failures: BTreeMap<NodeId, u32>,
    listed: BTreeSet<NodeId>,
    /// The list has grown too long to be obeyed.
    is_ignored: bool,
    /// What the ResourceManager has been told.
    sent: BTreeSet<NodeId>,
}

impl Blacklist {
    /// Counts a failed attempt. Returns whether that puts its node on the list.
    pub fn failed_on(&mut self, node: NodeId, settings: &JobSettings) -> bool {
        let failures = self.failures.entry(node).or_default();
        *failures += 1;
        settings.node_max_failures.is_some_and(|most| *failures >= most) && self.listed.insert(node)
    }

    pub fn compare_with_cluster(&mut self, nodes: u32, settings: &JobSettings) {
        let percent = (self.listed.len() * 100).checked_div(nodes as usize);
        let limit = usize::try_from(settings.blacklist_ignore_percent).unwrap_or(usize::MAX);
        self.is_ignored = percent.map_or(self.is_ignored, |percent| percent >= limit);
    }

    pub fn contains(&self, node: NodeId) -> bool {
        !self.is_ignored && self.listed.contains(&node)
    }

    /// Tells the ResourceManager to keep away from the listed nodes and from `avoided`, and from no others.
    pub fn send(&mut self, avoided: &[NodeId], request: &mut AllocateRequest) {
        if self.listed.is_empty() && self.sent.is_empty() && avoided.is_empty() {
            return;
        }
        let wanted: BTreeSet<NodeId> =
            self.listed.iter().filter(|_| !self.is_ignored).chain(avoided).copied().collect();
        request.blacklist.extend(wanted.difference(&self.sent));
        request.unblacklist.extend(self.sent.difference(&wanted));
        self.sent = wanted;
    }

    pub fn forget_sent(&mut self) {
        self.sent.clear();
    }
}
