//! The maps that wait for a container near their input, by where that lies.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::hardware::Topology;
use crate::mapreduce::layout::Layout;
use crate::mapreduce::ledger::{AttemptKey, Ledger};
use crate::yarn::Place;

/// An attempt stands in the line of each of its hosts and racks. One that is taken stays in its other lines, and is
/// passed over when it comes to their front.
#[derive(Debug, Default)]
pub(super) struct WaitingMaps {
    is_waiting: Vec<bool>,
    all: VecDeque<AttemptKey>,
    count: u32,
    /// Attempts that their lines still count.
    removed: Vec<AttemptKey>,
    lines: Vec<Line>,
    /// For each node, then each rack, its line counted from 1, or 0. Empty until a map has a host.
    line_numbers: Vec<u32>,
    nodes: usize,
    /// The lines whose count the ResourceManager has not been told.
    changed: Vec<u32>,
}

#[derive(Debug)]
struct Line {
    place: Place,
    keys: SmallVec<[AttemptKey; 8]>,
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
        for_places_of(map, layout, |place| {
            let number = self.line_at(place).unwrap_or_else(|| self.open_line(place, &layout.topology));
            let line = self.change(number);
            line.keys.push(key);
            line.count += 1;
        });
    }

    pub fn remove(&mut self, key: AttemptKey) {
        self.is_waiting[key.index()] = false;
        self.count -= 1;
        self.removed.push(key);
    }

    /// Takes the removed attempts off the counts of their lines. Many at once lets their reads from memory overlap.
    pub fn count_removed(&mut self, ledger: &Ledger, layout: &Layout) {
        self.removed.iter().for_each(|&key| layout.hosts.prefetch(ledger[key].task));
        let mut removed = std::mem::take(&mut self.removed);
        for key in removed.drain(..) {
            for_places_of(ledger[key].task, layout, |place| {
                self.line_at(place).into_iter().for_each(|line| self.change(line).count -= 1);
            });
        }
        self.removed = removed;
    }

    /// The attempt that has waited longest for this place.
    pub fn first_at(&mut self, place: Place) -> Option<AttemptKey> {
        if place == Place::Anywhere {
            while self.all.pop_front_if(|key| !self.is_waiting[key.index()]).is_some() {}
            return self.all.front().copied();
        }
        let line = self.line_at(place).map(|number| &mut self.lines[number]).filter(|line| line.count > 0)?;
        line.front +=
            line.keys[line.front as usize..].iter().take_while(|key| !self.is_waiting[key.index()]).count() as u32;
        line.keys.get(line.front as usize).copied()
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = AttemptKey> {
        self.all.iter().copied().filter(|&key| self.contains(key))
    }

    /// Has a place's count sent again, because the ResourceManager's own has run ahead of it.
    pub fn touch(&mut self, place: Place) {
        if let Some(line) = self.line_at(place) {
            self.change(line);
        }
    }

    pub fn touch_all(&mut self) {
        for line in 0..self.lines.len() {
            if self.lines[line].count > 0 {
                self.change(line);
            }
        }
    }

    /// The hosts and racks whose count has changed since the last call.
    pub fn take_changes(&mut self) -> impl Iterator<Item = (Place, u32)> {
        self.changed.drain(..).map(|number| {
            let line = &mut self.lines[number as usize];
            line.is_changed = false;
            (line.place, line.count)
        })
    }

    fn change(&mut self, number: usize) -> &mut Line {
        let line = &mut self.lines[number];
        if !std::mem::replace(&mut line.is_changed, true) {
            self.changed.push(number as u32);
        }
        line
    }

    fn line_at(&self, place: Place) -> Option<usize> {
        (*self.line_numbers.get(self.index_of(place))? as usize).checked_sub(1)
    }

    fn open_line(&mut self, place: Place, topology: &Topology) -> usize {
        if self.line_numbers.is_empty() {
            self.nodes = topology.node_count();
            self.line_numbers = vec![0; self.nodes + topology.rack_count()];
        }
        self.lines.push(Line { place, keys: SmallVec::new(), front: 0, count: 0, is_changed: false });
        let index = self.index_of(place);
        self.line_numbers[index] = self.lines.len() as u32;
        self.lines.len() - 1
    }

    fn index_of(&self, place: Place) -> usize {
        match place {
            Place::Node(node) => node.index(),
            Place::Rack(rack) => self.nodes + rack.index(),
            Place::Anywhere => usize::MAX,
        }
    }
}

/// Visits each host of a map's input, and each of their racks once.
fn for_places_of(map: u32, layout: &Layout, mut visit: impl FnMut(Place)) {
    let (hosts, topology) = (layout.hosts.of(map), &layout.topology);
    for (position, &host) in hosts.iter().enumerate() {
        visit(Place::Node(host));
        let rack = topology.rack_of(host);
        if hosts[..position].iter().all(|&earlier| topology.rack_of(earlier) != rack) {
            visit(Place::Rack(rack));
        }
    }
}
