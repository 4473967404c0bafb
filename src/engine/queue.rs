//! The event queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Time;

/// Milliseconds in one turn of the wheel.
const TURN: usize = 1024;

/// Events by time, then by their own order: a tie never depends on who was queued first.
///
/// The events of the current turn of 1024 ms lie in one list for each millisecond, and those of the next 1024 turns
/// in one list for each turn, so most events cost O(1). Later ones wait in a heap.
pub struct EventQueue<E> {
    now: Time,
    /// The events of `now`: those that were queued before it came, with the first last, and those queued since.
    due: Vec<E>,
    sudden: BinaryHeap<Reverse<E>>,
    by_millisecond: Wheel<E>,
    /// Each event has its millisecond within the turn.
    by_turn: Wheel<(u16, E)>,
    distant: BinaryHeap<Reverse<(Time, E)>>,
}

impl<E: Ord + Copy> EventQueue<E> {
    /// Queues `event` for `at`, or for the present if that has passed.
    pub fn push(&mut self, at: Time, event: E) {
        let offset = at.millis() as usize % TURN;
        match turn(at).saturating_sub(turn(self.now)) {
            _ if at <= self.now => self.sudden.push(Reverse(event)),
            0 => self.by_millisecond.push(offset, event),
            ahead if ahead < TURN as u64 => self.by_turn.push(turn(at) as usize % TURN, (offset as u16, event)),
            _ => self.distant.push(Reverse((at, event))),
        }
    }

    /// Takes the first event, unless it lies after `limit`.
    pub fn pop_until(&mut self, limit: Time) -> Option<(Time, E)> {
        while self.due.is_empty() && self.sudden.is_empty() {
            match self.by_millisecond.first_from(0) {
                Some(offset) => {
                    let at = Time::from_millis(turn(self.now) * TURN as u64 + offset as u64);
                    self.now = Some(at).filter(|&at| at <= limit)?;
                    self.take_millisecond(offset);
                }
                None => self.begin_turn(self.next_turn().filter(|&start| start <= limit)?),
            }
        }
        let event = match self.sudden.peek() {
            _ if self.now > limit => None,
            Some(Reverse(sudden)) if self.due.last().is_none_or(|due| sudden < due) => {
                self.sudden.pop().map(|first| first.0)
            }
            _ => self.due.pop(),
        };
        Some((self.now, event?))
    }

    /// The next few events, roughly in order, as far as they lie in this turn.
    pub fn upcoming<const N: usize>(&self) -> [Option<E>; N] {
        let (mut list, mut offset) = (self.due.as_slice(), 0);
        std::array::from_fn(|_| {
            if list.is_empty() {
                let next =
                    Some(offset).filter(|&from| from < TURN).and_then(|from| self.by_millisecond.first_from(from))?;
                (list, offset) = (&self.by_millisecond.lists[next], next + 1);
            }
            list.split_off_last().copied()
        })
    }

    fn take_millisecond(&mut self, offset: usize) {
        self.by_millisecond.swap_out(offset, &mut self.due);
        self.due.sort_unstable_by(|one, other| other.cmp(one));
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
        let mut events = Vec::new();
        self.by_turn.swap_out(turn(start) as usize % TURN, &mut events);
        for (offset, event) in events.drain(..) {
            self.by_millisecond.push(offset.into(), event);
        }
        self.by_turn.recycle(events);
        while let Some(&Reverse((at, event))) = self.distant.peek().filter(|first| turn(first.0.0) == turn(start)) {
            self.distant.pop();
            self.push(at, event);
        }
        self.take_millisecond(0);
    }
}

impl<E: Ord> Default for EventQueue<E> {
    fn default() -> Self {
        EventQueue {
            now: Time::ZERO,
            due: Vec::new(),
            sudden: BinaryHeap::new(),
            by_millisecond: Wheel::new(),
            by_turn: Wheel::new(),
            distant: BinaryHeap::new(),
        }
    }
}

fn turn(at: Time) -> u64 {
    at.millis() / TURN as u64
}

/// `TURN` lists, with a bit for each that is not empty.
struct Wheel<T> {
    lists: Vec<Vec<T>>,
    /// Emptied lists, whose memory is still in the cache.
    spare: Vec<Vec<T>>,
    occupied: [u64; TURN / 64],
    /// A bit for each word of `occupied` that is not zero.
    words: u32,
}

impl<T> Wheel<T> {
    fn new() -> Wheel<T> {
        let lists = std::iter::repeat_with(Vec::new).take(TURN).collect();
        Wheel { lists, spare: Vec::new(), occupied: [0; TURN / 64], words: 0 }
    }

    fn push(&mut self, slot: usize, item: T) {
        let list = &mut self.lists[slot];
        if list.is_empty() {
            *list = self.spare.pop().unwrap_or_default();
            self.occupied[slot / 64] |= 1 << (slot % 64);
            self.words |= 1 << (slot / 64);
        }
        list.push(item);
    }

    /// Moves a list into `empty`.
    fn swap_out(&mut self, slot: usize, empty: &mut Vec<T>) {
        self.occupied[slot / 64] &= !(1 << (slot % 64));
        self.words &= !(u32::from(self.occupied[slot / 64] == 0) << (slot / 64));
        let list = std::mem::take(&mut self.lists[slot]);
        self.recycle(std::mem::replace(empty, list));
    }

    /// Keeps an empty list for the next slot that needs one, unless a rare burst has left it large.
    fn recycle(&mut self, list: Vec<T>) {
        if (1..=4096).contains(&list.capacity()) {
            self.spare.push(list);
        }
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
