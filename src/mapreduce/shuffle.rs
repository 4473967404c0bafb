//! A reducer's plan of what to fetch from where. Models `ShuffleSchedulerImpl`.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use super::JobSettings;
use super::outputs::{MapOutputs, Output, OutputState};
use crate::engine::Time;
use crate::terms::{FastMap, FastSet, NodeId};

/// The most outputs that one request to a host names.
const OUTPUTS_PER_FETCH: usize = 20;
/// A host that timed out is reported at every tenth failure of an output, or past this many of its own.
const SILENT_HOST_FAILURES: u32 = 5;

/// Places in the list of map outputs.
pub(crate) type Places = SmallVec<[u32; 4]>;

/// One request to one host.
#[derive(Debug)]
pub(crate) struct Fetch {
    pub from: NodeId,
    pub wanted: Wanted,
}

#[derive(Debug)]
pub(crate) enum Wanted {
    Each(Places),
    /// Outputs of many hosts, all charged to one of them.
    Range(Batch),
}

/// A stretch of the list, less the entries that are fetched one by one.
#[derive(Debug)]
pub(crate) struct Batch {
    places: Range<u32>,
    except: Vec<u32>,
}

impl Fetch {
    pub fn places(&self) -> impl Iterator<Item = u32> {
        let (listed, range, except): (&[u32], _, &[u32]) = match &self.wanted {
            Wanted::Each(places) => (places, 0..0, &[]),
            Wanted::Range(batch) => (&[], batch.places.clone(), &batch.except),
        };
        listed.iter().copied().chain(range.filter(move |place| except.binary_search(place).is_err()))
    }

    pub fn includes(&self, place: u32) -> bool {
        match &self.wanted {
            Wanted::Each(places) => places.contains(&place),
            Wanted::Range(batch) => batch.places.contains(&place) && batch.except.binary_search(&place).is_err(),
        }
    }

    pub fn outputs(&self) -> u32 {
        match &self.wanted {
            Wanted::Each(places) => places.len() as u32,
            Wanted::Range(batch) => (batch.places.len() - batch.except.len()) as u32,
        }
    }
}

/// What follows from a fetch that could not connect.
#[derive(Debug)]
pub(crate) struct Setback {
    /// The outputs that the application master is told of.
    pub reported: Places,
    pub retry_at: Time,
    /// Why the reducer fails instead, if it does.
    pub gives_up: Option<String>,
}

/// One reducer's shuffle.
#[derive(Debug)]
pub(crate) struct Shuffle {
    /// Spreads the reducers of a job over different hosts.
    turn: u32,
    cursor: u32,
    batches: VecDeque<Batch>,
    /// The maps that were met one by one and are not fetched yet.
    missing: FastSet<u32>,
    hosts: FastMap<NodeId, Host>,
    ready_hosts: Vec<NodeId>,
    under_way: u32,
    maps_done: u32,
    /// Failures of the outputs that were never fetched, by place.
    failures: FastMap<u32, u32>,
    failure_count: u32,
    began: Time,
    last_success: Time,
}

#[derive(Debug, Default)]
struct Host {
    outputs: Places,
    /// In line, being fetched from, or serving a penalty.
    is_engaged: bool,
    failures: u32,
}

impl Shuffle {
    pub fn new(now: Time, partition: u32) -> Shuffle {
        Shuffle {
            turn: partition,
            cursor: 0,
            batches: VecDeque::new(),
            missing: FastSet::default(),
            hosts: FastMap::default(),
            ready_hosts: Vec::new(),
            under_way: 0,
            maps_done: 0,
            failures: FastMap::default(),
            failure_count: 0,
            began: now,
            last_success: now,
        }
    }

    /// Reads what is new in the list.
    pub fn poll(&mut self, outputs: &MapOutputs) {
        while self.cursor < outputs.visible() {
            let places = self.cursor..outputs.visible().min(self.cursor + outputs.range());
            self.cursor = places.end;
            match outputs.range() {
                1 => self.meet(places.start, outputs),
                _ => self.batches.push_back(Batch { places, except: Vec::new() }),
            }
        }
    }

    /// The next request to make, if one of the reducer's copiers is free.
    pub fn next_fetch(&mut self, outputs: &MapOutputs, settings: &JobSettings) -> Option<Fetch> {
        while self.under_way < settings.parallel_copies {
            let fetch = match self.ready_hosts.len() {
                0 => self.batches.pop_front().map(|batch| self.fetch_batch(batch, outputs))?,
                hosts => {
                    let chosen = self.choose(hosts as u32);
                    let host = self.ready_hosts.swap_remove(chosen as usize);
                    self.fetch_host(host, outputs)
                }
            };
            if fetch.is_some() {
                self.under_way += 1;
                return fetch;
            }
        }
        None
    }

    /// What a finished fetch adds. A lost output that was under way may arrive after its replacement, and is dropped.
    pub fn news_in<'a>(&self, fetch: &Fetch, outputs: &'a MapOutputs) -> impl Iterator<Item = &'a Output> {
        let is_range = matches!(fetch.wanted, Wanted::Range(_));
        fetch
            .places()
            .map(|place| outputs.get(place))
            .filter(move |output| is_range || self.missing.contains(&output.map))
    }

    pub fn fetched(&mut self, now: Time, fetch: &Fetch, outputs: &MapOutputs) {
        self.under_way -= 1;
        self.last_success = now;
        let Wanted::Each(places) = &fetch.wanted else { return self.maps_done += fetch.outputs() };
        for &place in places {
            self.maps_done += u32::from(self.missing.remove(&outputs.get(place).map));
            self.failures.remove(&place);
        }
        self.hosts.entry(fetch.from).or_default().failures = 0;
        self.release(fetch.from);
    }

    /// Takes back a request whose host went away. Its outputs are asked for again.
    pub fn interrupted(&mut self, fetch: Fetch) {
        self.under_way -= 1;
        match fetch.wanted {
            Wanted::Range(batch) => self.batches.push_front(batch),
            Wanted::Each(places) => {
                self.hosts.entry(fetch.from).or_default().outputs.extend(places);
                self.release(fetch.from);
            }
        }
    }

    /// A request has failed: its host `refused` it, or never answered. The host is left alone until [`Self::release`].
    pub fn failed(
        &mut self,
        now: Time,
        (from, places): (NodeId, Places),
        refused: bool,
        outputs: &MapOutputs,
        settings: &JobSettings,
    ) -> Setback {
        self.under_way -= 1;
        let host = self.hosts.entry(from).or_default();
        host.failures += 1;
        host.outputs.extend_from_slice(&places);
        let (mut reported, mut most) = (Places::new(), 0);
        for place in places {
            let failures = self.failures.entry(place).or_default();
            *failures += 1;
            self.failure_count += 1;
            most = most.max(*failures);
            if refused || failures.is_multiple_of(10) || host.failures > SILENT_HOST_FAILURES {
                reported.push(place);
            }
        }
        let penalty = Time::from_secs_f64(10.0 * libm::pow(1.3, f64::from(most))).min(settings.shuffle_max_delay);
        let gives_up = if most >= (outputs.maps() / 10).max(30) {
            Some(format!("{most} failures downloading a map's output"))
        } else {
            self.blames_itself(now, outputs).then(|| "Exceeded MAX_FAILED_UNIQUE_FETCHES; bailing-out.".to_owned())
        };
        Setback { reported, retry_at: now + penalty, gives_up }
    }

    /// Lets a host be fetched from again.
    pub fn release(&mut self, node: NodeId) {
        let host = self.hosts.entry(node).or_default();
        host.is_engaged = !host.outputs.is_empty();
        if host.is_engaged {
            self.ready_hosts.push(node);
        }
    }

    pub fn is_done(&self, outputs: &MapOutputs) -> bool {
        self.maps_done == outputs.maps()
    }

    pub fn progress(&self, maps: u32) -> f64 {
        f64::from(self.maps_done) / f64::from(maps.max(1))
    }

    pub fn failure_count(&self) -> u32 {
        self.failure_count
    }

    /// A reducer takes the fault to be its own if several outputs fail, or all that it lacks; if it has failed more
    /// often than not; and if it has less than half of its input, or has been idle for half as long as it had worked.
    fn blames_itself(&self, now: Time, outputs: &MapOutputs) -> bool {
        let (maps, failing) = (outputs.maps(), self.failures.len() as u32);
        let is_widespread = failing >= maps.min(5) || failing == maps - self.maps_done;
        let worked = (self.last_success - self.began).max(outputs.longest_map);
        let is_behind = 2 * self.maps_done < maps || (now - self.last_success) * 2 >= worked;
        is_widespread && self.failure_count > self.maps_done && is_behind
    }

    /// Handles one entry by itself: if its map is still lacking, that map's latest output is wanted.
    fn meet(&mut self, place: u32, outputs: &MapOutputs) {
        let map = outputs.get(place).map;
        if outputs.get(place).is_first {
            self.missing.insert(map);
        }
        let Some(latest) = outputs.latest_of(map).filter(|_| self.missing.contains(&map)) else { return };
        let output = outputs.get(latest);
        match output.state {
            OutputState::Revoked => {}
            OutputState::Missing => self.maps_done += u32::from(self.missing.remove(&map)),
            OutputState::Ready => {
                let host = self.hosts.entry(output.node).or_default();
                host.outputs.push(latest);
                if !std::mem::replace(&mut host.is_engaged, true) {
                    self.ready_hosts.push(output.node);
                }
            }
        }
    }

    fn fetch_host(&mut self, from: NodeId, outputs: &MapOutputs) -> Option<Fetch> {
        let host = self.hosts.entry(from).or_default();
        let (mut places, mut seen) = (Places::new(), 0);
        for &place in &host.outputs {
            if places.len() == OUTPUTS_PER_FETCH {
                break;
            }
            seen += 1;
            let output = outputs.get(place);
            if output.state == OutputState::Ready && self.missing.contains(&output.map) && !places.contains(&place) {
                places.push(place);
            }
        }
        host.outputs.drain(..seen);
        host.is_engaged = !places.is_empty();
        host.is_engaged.then_some(Fetch { from, wanted: Wanted::Each(places) })
    }

    fn fetch_batch(&mut self, mut batch: Batch, outputs: &MapOutputs) -> Option<Fetch> {
        let handled = std::mem::replace(&mut batch.except, outputs.irregular_in(batch.places.clone()).collect());
        for &place in batch.except.iter().filter(|place| handled.binary_search(place).is_err()) {
            self.meet(place, outputs);
        }
        let sample = batch.places.start + self.choose(batch.places.len() as u32);
        let mut from_sample = (sample..batch.places.end).chain(batch.places.start..sample);
        let source = from_sample.find(|place| batch.except.binary_search(place).is_err())?;
        Some(Fetch { from: outputs.get(source).node, wanted: Wanted::Range(batch) })
    }

    /// One of `count`. Steps of the golden ratio keep the choices of neighbouring reducers far apart.
    fn choose(&mut self, count: u32) -> u32 {
        self.turn = self.turn.wrapping_add(7919);
        ((u64::from(self.turn.wrapping_mul(0x9E37_79B9)) * u64::from(count)) >> 32) as u32
    }
}
