//! The event queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Time;

/// Milliseconds in one turn of the wheel.
const TURN: usize = 1024;
/// Ends a list of entries.
const NONE: u32 = u32::MAX;

/// Events by time, then by their own order: a tie never depends on who was queued first.
///
/// The events of the current turn of 1024 ms lie in one list for each millisecond, and those of the next 1024 turns
/// in one list for each turn, so most events cost O(1). Later ones wait in a heap.
pub struct EventQueue<E> {
    now: Time,
    /// The events of `now`.
    due: BinaryHeap<Reverse<E>>,
    by_millisecond: Wheel,
    by_turn: Wheel,
    distant: BinaryHeap<Reverse<(Time, E)>>,
    entries: Vec<Entry<E>>,
    free: u32,
}

struct Entry<E> {
    event: E,
    /// The millisecond within its turn.
    offset: u32,
    next: u32,
}

impl<E: Ord + Copy> EventQueue<E> {
    /// Queues `event` for `at`, or for the present if that has passed.
    pub fn push(&mut self, at: Time, event: E) {
        if at <= self.now {
            return self.due.push(Reverse(event));
        }
        let turns_ahead = turn(at) - turn(self.now);
        if turns_ahead >= TURN as u64 {
            return self.distant.push(Reverse((at, event)));
        }
        let offset = (at.millis() % TURN as u64) as u32;
        let index = self.store(Entry { event, offset, next: NONE });
        self.entries[index as usize].next = match turns_ahead {
            0 => self.by_millisecond.link(offset as usize, index),
            _ => self.by_turn.link(turn(at) as usize % TURN, index),
        };
    }

    /// Takes the first event, unless it lies after `limit`.
    pub fn pop_until(&mut self, limit: Time) -> Option<(Time, E)> {
        while self.due.is_empty() {
            match self.by_millisecond.first_from(0) {
                Some(offset) => {
                    let at = Time::from_millis(turn(self.now) * TURN as u64 + offset as u64);
                    if at > limit {
                        return None;
                    }
                    self.now = at;
                    self.take_millisecond(offset);
                }
                None => self.begin_turn(self.next_turn().filter(|&start| start <= limit)?),
            }
        }
        (self.now <= limit).then(|| self.due.pop().map(|Reverse(event)| (self.now, event))).flatten()
    }

    fn take_millisecond(&mut self, offset: usize) {
        let mut index = self.by_millisecond.take(offset);
        while index != NONE {
            let entry = &mut self.entries[index as usize];
            self.due.push(Reverse(entry.event));
            let next = std::mem::replace(&mut entry.next, self.free);
            self.free = std::mem::replace(&mut index, next);
        }
    }

    /// The start of the first later turn that has events.
    fn next_turn(&self) -> Option<Time> {
        let current = turn(self.now);
        let here = current as usize % TURN;
        let slot = self.by_turn.first_from(here).or_else(|| self.by_turn.first_from(0));
        let near = slot.map(|slot| current + ((slot + TURN - here) % TURN) as u64);
        let far = self.distant.peek().map(|Reverse((at, _))| turn(*at));
        near.into_iter().chain(far).min().map(|turn| Time::from_millis(turn * TURN as u64))
    }

    fn begin_turn(&mut self, start: Time) {
        self.now = start;
        let mut index = self.by_turn.take(turn(start) as usize % TURN);
        while index != NONE {
            let entry = &mut self.entries[index as usize];
            index = std::mem::replace(&mut entry.next, self.by_millisecond.link(entry.offset as usize, index));
        }
        while let Some(&Reverse((at, event))) = self.distant.peek().filter(|first| turn(first.0.0) == turn(start)) {
            self.distant.pop();
            self.push(at, event);
        }
        self.take_millisecond(0);
    }

    fn store(&mut self, entry: Entry<E>) -> u32 {
        let index = self.free;
        if index == NONE {
            self.entries.push(entry);
            return self.entries.len() as u32 - 1;
        }
        self.free = std::mem::replace(&mut self.entries[index as usize], entry).next;
        index
    }
}

impl<E: Ord> Default for EventQueue<E> {
    fn default() -> Self {
        EventQueue {
            now: Time::ZERO,
            due: BinaryHeap::new(),
            by_millisecond: Wheel::new(),
            by_turn: Wheel::new(),
            distant: BinaryHeap::new(),
            entries: Vec::new(),
            free: NONE,
        }
    }
}

fn turn(at: Time) -> u64 {
    at.millis() / TURN as u64
}

/// The heads of `TURN` lists, with a bit for each list that is not empty.
struct Wheel {
    heads: Box<[u32; TURN]>,
    occupied: [u64; TURN / 64],
    /// A bit for each word of `occupied` that is not zero.
    words: u32,
}

impl Wheel {
    fn new() -> Wheel {
        Wheel { heads: Box::new([NONE; TURN]), occupied: [0; TURN / 64], words: 0 }
    }

    /// Makes `index` the head of a list, and returns the old head.
    fn link(&mut self, slot: usize, index: u32) -> u32 {
        self.occupied[slot / 64] |= 1 << (slot % 64);
        self.words |= 1 << (slot / 64);
        std::mem::replace(&mut self.heads[slot], index)
    }

    fn take(&mut self, slot: usize) -> u32 {
        self.occupied[slot / 64] &= !(1 << (slot % 64));
        self.words &= !(u32::from(self.occupied[slot / 64] == 0) << (slot / 64));
        std::mem::replace(&mut self.heads[slot], NONE)
    }

    fn first_from(&self, slot: usize) -> Option<usize> {
        let rest = self.occupied[slot / 64] >> (slot % 64);
        if rest != 0 {
            return Some(slot + rest.trailing_zeros() as usize);
        }
        let later = self.words >> (slot / 64 + 1);
        let word = (later != 0).then(|| slot / 64 + 1 + later.trailing_zeros() as usize)?;
        Some(word * 64 + self.occupied[word].trailing_zeros() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Stream;

    #[test]
    fn pops_what_a_plain_heap_pops() {
        for seed in 0..20 {
            let mut stream = Stream::new(seed, "queue", 0);
            let (mut queue, mut heap, mut now) = (EventQueue::default(), BinaryHeap::new(), Time::ZERO);
            for _ in 0..3000 {
                let reach = *stream.pick(&[1, 3, 900, 5000, 2_000_000, 1 << 40]).unwrap();
                let at = now + Time::from_millis(stream.below(reach));
                if stream.chance(0.4) {
                    let event = stream.below(5);
                    queue.push(at, event);
                    heap.push(Reverse((at, event)));
                } else {
                    let is_due = heap.peek().is_some_and(|Reverse((first, _))| *first <= at);
                    let expected = is_due.then(|| heap.pop().unwrap().0);
                    assert_eq!(queue.pop_until(at), expected);
                    now = expected.map_or(at, |(time, _)| time);
                }
            }
        }
    }
}
