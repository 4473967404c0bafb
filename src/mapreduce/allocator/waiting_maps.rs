//! The first attempts of maps that wait for a container, by where their input lies.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::mapreduce::layout::Layout;
use crate::mapreduce::ledger::AttemptKey;
use crate::terms::{FastMap, NodeId, RackId};
use crate::yarn::Place;

/// An attempt stands in the line of each of its hosts and racks. One that is taken stays in its other lines, and is
/// passed over when it comes to their front.
#[derive(Debug, Default)]
pub(super) struct WaitingMaps {
    is_waiting: Vec<bool>,
    all: VecDeque<AttemptKey>,
    count: u32,
    lines: FastMap<Place, Line>,
    /// The places whose count the ResourceManager has not been told.
    changed: Vec<Place>,
}

#[derive(Debug, Default)]
struct Line {
    keys: SmallVec<[AttemptKey; 4]>,
    front: u32,
    count: u32,
    is_changed: bool,
}

impl WaitingMaps {
    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn contains(&self, key: AttemptKey) -> bool {
        self.is_waiting.get(key.index()) == Some(&true)
    }

    pub fn add(&mut self, key: AttemptKey, map: u32, layout: &Layout) {
        self.is_waiting.resize(self.is_waiting.len().max(key.index() + 1), false);
        self.is_waiting[key.index()] = true;
        self.all.push_back(key);
        self.count += 1;
        self.change_lines(map, layout, |line| {
            line.keys.push(key);
            line.count += 1;
        });
    }

    pub fn remove(&mut self, key: AttemptKey, map: u32, layout: &Layout) {
        self.is_waiting[key.index()] = false;
        self.count -= 1;
        self.change_lines(map, layout, |line| line.count -= 1);
    }

    /// The attempt that has waited longest for this place.
    pub fn first_at(&mut self, place: Place) -> Option<AttemptKey> {
        if place == Place::Anywhere {
            while self.all.pop_front_if(|key| !self.is_waiting[key.index()]).is_some() {}
            return self.all.front().copied();
        }
        let line = self.lines.get_mut(&place).filter(|line| line.count > 0)?;
        line.front += line.keys[line.front as usize..].iter().position(|key| self.is_waiting[key.index()])? as u32;
        Some(line.keys[line.front as usize])
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = AttemptKey> {
        self.all.iter().copied().filter(|&key| self.contains(key))
    }

    /// Has a place's count sent again, because the ResourceManager's own has run ahead of it.
    pub fn touch(&mut self, place: Place) {
        if self.lines.get_mut(&place).is_some_and(|line| !std::mem::replace(&mut line.is_changed, true)) {
            self.changed.push(place);
        }
    }

    pub fn touch_all(&mut self) {
        let mut places: Vec<Place> =
            self.lines.iter().filter(|(_, line)| line.count > 0).map(|(&place, _)| place).collect();
        places.sort_unstable();
        places.into_iter().for_each(|place| self.touch(place));
    }

    /// The hosts and racks whose count has changed since the last call.
    pub fn take_changes(&mut self) -> impl Iterator<Item = (Place, u32)> {
        self.changed.drain(..).filter_map(|place| {
            let line = self.lines.get_mut(&place)?;
            line.is_changed = false;
            Some((place, line.count))
        })
    }

    fn change_lines(&mut self, map: u32, layout: &Layout, change: impl Fn(&mut Line)) {
        let hosts: &[NodeId] = layout.hosts.of(map);
        let mut racks = SmallVec::<[RackId; 4]>::new();
        let mut visit = |place| {
            let line = self.lines.entry(place).or_default();
            change(line);
            if !std::mem::replace(&mut line.is_changed, true) {
                self.changed.push(place);
            }
        };
        for &host in hosts {
            visit(Place::Node(host));
            let rack = layout.topology.rack_of(host);
            if !racks.contains(&rack) {
                racks.push(rack);
                visit(Place::Rack(rack));
            }
        }
    }
}
