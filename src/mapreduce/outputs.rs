//! The application master's list of finished maps, which every reducer reads.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::engine::{Time, prefetch};
use crate::terms::NodeId;

/// Hadoop's map completion events. There is one list for the job; a reducer keeps a cursor into it.
#[derive(Debug)]
pub(crate) struct MapOutputs {
    list: Vec<Output>,
    /// For each map, the place of its latest entry.
    latest: Vec<Option<u32>>,
    unsettled_maps: u32,
    range: u32,
    /// The entries that a fetch of a whole range may not stand for.
    irregular: BTreeSet<u32>,
    pub longest_map: Time,
}

/// What became of a map.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub map: u32,
    /// The number of the attempt that wrote it.
    pub attempt: u32,
    pub node: NodeId,
    pub written: Time,
    pub state: OutputState,
    /// Whether it is its map's first entry, and not the replacement of a lost one.
    pub is_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OutputState {
    Ready,
    /// Lost; another attempt will replace it.
    Revoked,
    /// The map has failed for good, and reducers go on without it.
    Missing,
}

impl MapOutputs {
    pub fn new(maps: u32, range: u32) -> MapOutputs {
        MapOutputs {
            list: Vec::new(),
            latest: vec![None; maps as usize],
            unsettled_maps: maps,
            range,
            irregular: BTreeSet::new(),
            longest_map: Time::ZERO,
        }
    }

    pub fn add(&mut self, map: u32, attempt: u32, node: NodeId, written: Time, state: OutputState) {
        let place = self.list.len() as u32;
        let is_first = self.latest[map as usize].replace(place).is_none();
        self.unsettled_maps -= u32::from(is_first);
        self.list.push(Output { map, attempt, node, written, state, is_first });
        if !is_first || state != OutputState::Ready {
            self.irregular.insert(place);
        }
    }

    pub fn revoke(&mut self, map: u32) {
        if let Some(place) = self.latest_of(map) {
            self.list[place as usize].state = OutputState::Revoked;
            self.irregular.insert(place);
        }
    }

    /// Has the entries from `first` on fetched one by one, if some reducer may fail to reach them.
    pub fn doubt(&mut self, first: u32, is_doubtful: impl Fn(&Output) -> bool) {
        let places = first..self.len();
        self.irregular.extend(places.filter(|&place| is_doubtful(&self.list[place as usize])));
    }

    pub fn get(&self, place: u32) -> &Output {
        &self.list[place as usize]
    }

    pub fn latest_of(&self, map: u32) -> Option<u32> {
        *self.latest.get(map as usize)?
    }

    pub fn prefetch(&self, map: u32) {
        self.latest.get(map as usize).into_iter().for_each(prefetch);
    }

    pub fn irregular_in(&self, places: Range<u32>) -> impl Iterator<Item = u32> {
        self.irregular.range(places).copied()
    }

    pub fn len(&self) -> u32 {
        self.list.len() as u32
    }

    pub fn maps(&self) -> u32 {
        self.latest.len() as u32
    }

    pub fn range(&self) -> u32 {
        self.range
    }

    /// Whether every map has an entry.
    pub fn is_settled(&self) -> bool {
        self.unsettled_maps == 0
    }

    /// How much of the list reducers are shown: whole ranges, and the rest once no map is outstanding.
    pub fn visible(&self) -> u32 {
        if self.is_settled() { self.len() } else { self.len() - self.len() % self.range }
    }
}
