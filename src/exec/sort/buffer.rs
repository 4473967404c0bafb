//! Holds the records of one spill, and sorts them.
//!
//! Keys in their class's order are sorted eleven bytes at a time, as numbers. Only if equal keys carry different values
//! is Hadoop's own permutation worked out, on the ranks that the first sort gave. A job's own comparator need not even
//! be consistent, so it always drives Hadoop's quicksort itself.

use std::io;
use std::sync::Arc;

use prefetch_index::prefetch_index;

use super::merge::{NO_HINT, Order, hint};
use super::quicksort;
use super::run::{HEADER, Run, Store, Tally, append, copy_record, new_block, sizes};
use crate::exec::run::Cores;
use crate::exec::{Class, Comparator, Datum};

const STRIDE: usize = 11;
const WORTH_A_THREAD: usize = 50_000;
/// How many records ahead of its need a record is fetched from memory.
const LOOK_AHEAD: usize = 12;

/// What a record sorts by, above the 32 bits that say where it starts.
type Entry = u128;

#[inline(always)]
fn start(entry: Entry) -> usize {
    entry as u32 as usize
}

#[inline(always)]
fn rank(entry: Entry) -> u128 {
    entry >> 32
}

/// Gives entries a rank that no others have, since that of a later stride says nothing of their neighbours.
fn set_apart(equal: &mut [Entry]) {
    let own = (start(equal[0]) as u128) << 8 | 0xff;
    equal.iter_mut().for_each(|entry| *entry = own << 32 | start(*entry) as u128);
}

pub struct SortBuffer {
    order: Order,
    data: Vec<u8>,
    entries: Vec<Entry>,
    /// Each record's partition, if there are several.
    partitions: Vec<u32>,
    tallies: Vec<Tally>,
    /// The head of the first key, and how many of its bytes all keys share. Ranks start after those.
    first_key: u128,
    shared: usize,
    /// The prefix of every value, as long as all are short and the same.
    only_value: Option<u128>,
}

impl SortBuffer {
    pub fn new(order: Order, partitions: usize) -> SortBuffer {
        let (data, entries) = (Vec::new(), Vec::new());
        SortBuffer {
            order,
            data,
            entries,
            partitions: Vec::new(),
            tallies: vec![Tally::default(); partitions],
            first_key: 0,
            shared: 0,
            only_value: None,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, partition: u32, key: Datum, value: Datum) {
        if self.entries.is_empty() {
            (self.first_key, self.shared, self.only_value) =
                (key.head(), key.size().min(16), Some(value.prefix::<15>()));
        }
        if self.only_value.is_some() && (self.only_value != Some(value.prefix::<15>()) || value.size() > 15) {
            self.only_value = None;
        }
        let rank = match &self.order.comparator {
            None if self.shared == 0 => key.prefix::<STRIDE>(),
            None => {
                let shared = key.size().min((key.head() ^ self.first_key).leading_zeros() as usize / 8);
                if shared < self.shared {
                    self.share_less(shared);
                }
                key.part(self.shared..key.size()).prefix::<STRIDE>()
            }
            Some(comparator) => u128::from(partition) << 64 | u128::from(hint(&**comparator, key.class(), key.bytes())),
        };
        self.entries.push(rank << 32 | self.data.len() as u128);
        if self.tallies.len() > 1 {
            self.partitions.push(partition);
        }
        self.tallies[partition as usize] += Tally::of(key.wire_size(), value.wire_size());
        append(key, value, &mut self.data);
    }

    #[cold]
    fn share_less(&mut self, shared: usize) {
        self.shared = shared;
        let records = Records { data: &self.data, class: self.order.classes.0, shared, same_values: false };
        self.entries.iter_mut().for_each(|entry| records.rank_from(entry, shared));
    }

    pub fn reserve(&mut self, records: usize, bytes: usize) {
        self.entries.reserve(records);
        self.data.reserve(bytes + HEADER * records);
    }

    /// Empties the buffer into a run for each partition.
    pub fn spill(&mut self, store: &Arc<Store>, cores: &Cores) -> io::Result<Vec<Run>> {
        let (shared, same_values) = (self.shared, self.only_value.is_some());
        let records = Records { data: &self.data, class: self.order.classes.0, shared, same_values };
        let counts: Vec<_> = self.tallies.iter().map(|tally| tally.records as usize).collect();
        match &self.order.comparator {
            Some(comparator) => records.sort_with(&**comparator, &mut self.entries, cores),
            None => {
                group_by_partition(&mut self.entries, &self.partitions, &counts);
                if records.sort_partitions(&mut self.entries, &counts, cores) {
                    permute_as_hadoop(&mut self.entries, &counts, cores);
                }
            }
        }
        let runs = records.gather(&self.entries, &self.tallies, store, cores);
        self.data.clear();
        self.entries.clear();
        self.partitions.clear();
        self.tallies.fill(Tally::default());
        runs
    }
}

fn group_by_partition(entries: &mut Vec<Entry>, partitions: &[u32], counts: &[usize]) {
    if counts.len() == 1 {
        return;
    }
    let mut next: Vec<_> = counts.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
    let mut grouped = vec![0; entries.len()];
    for (&entry, &partition) in entries.iter().zip(partitions) {
        grouped[next[partition as usize]] = entry;
        next[partition as usize] += 1;
    }
    *entries = grouped;
}

/// Takes sorted entries in which neighbours have the same rank just if they have the same key.
fn permute_as_hadoop(entries: &mut [Entry], counts: &[usize], cores: &Cores) {
    let (mut ranked, mut rest) = (Vec::<u64>::with_capacity(entries.len()), &entries[..]);
    for &count in counts {
        for equal in rest.split_off(..count).unwrap_or_default().chunk_by(|&a, &b| rank(a) == rank(b)) {
            let place = ranked.len() as u64;
            ranked.extend(equal.iter().map(|&entry| u64::from(!(entry as u32)) << 32 | place));
        }
    }
    // Hadoop's index grows downwards, so its sort finds the last record first.
    sort_numbers(&mut ranked, cores, &|number| number);
    quicksort::sort(&mut ranked, cores, &|a, b| (a as u32).cmp(&(b as u32)));
    entries.iter_mut().zip(ranked).for_each(|(entry, number)| *entry = (!(number >> 32) as u32).into());
}

fn sort_numbers<T: Copy + Send, K: Ord>(items: &mut [T], cores: &Cores, key: &(impl Fn(T) -> K + Sync)) {
    if items.len() < 2 * WORTH_A_THREAD || !cores.any_spare() {
        return items.sort_unstable_by_key(|&item| key(item));
    }
    let (lower, _, upper) = items.select_nth_unstable_by_key(items.len() / 2, |&item| key(item));
    cores.join(|| sort_numbers(lower, cores, key), || sort_numbers(upper, cores, key));
}

#[derive(Clone, Copy)]
struct Records<'a> {
    data: &'a [u8],
    class: Class,
    shared: usize,
    same_values: bool,
}

impl<'a> Records<'a> {
    /// A key from its byte `skip` on.
    #[inline(always)]
    fn key(self, entry: Entry, skip: usize) -> Datum<'a> {
        Datum::leading(self.class, &self.data[start(entry) + HEADER + skip..], sizes(self.data, start(entry)).0 - skip)
    }

    #[inline(always)]
    fn rank_from(self, entry: &mut Entry, skip: usize) {
        *entry = self.key(*entry, skip).prefix::<STRIDE>() << 32 | start(*entry) as u128;
    }

    #[inline(always)]
    fn record(self, entry: Entry) -> &'a [u8] {
        let (key, value) = sizes(self.data, start(entry));
        &self.data[start(entry)..start(entry) + HEADER + key + value]
    }

    #[inline(always)]
    fn fetch(self, entry: Option<&Entry>, skip: usize) {
        if let Some(&entry) = entry {
            prefetch_index(self.data, start(entry));
            prefetch_index(self.data, start(entry) + skip);
        }
    }

    fn sort_with(self, comparator: &dyn Comparator, entries: &mut [Entry], cores: &Cores) {
        entries.reverse();
        quicksort::sort(entries, cores, &|a, b| {
            let hinted = (rank(a) as u64).min(rank(b) as u64) != NO_HINT;
            let known = if hinted { rank(a).cmp(&rank(b)) } else { (a >> 96).cmp(&(b >> 96)) };
            known.then_with(|| comparator.compare(self.key(a, 0), self.key(b, 0)))
        });
    }

    /// Says whether equal keys carry different values.
    fn sort_partitions(self, entries: &mut [Entry], counts: &[usize], cores: &Cores) -> bool {
        if let [_] = counts {
            sort_numbers(entries, cores, &rank);
            return self.settle_ties(entries, cores);
        }
        let (first, second) = counts.split_at(counts.len() / 2);
        let (lower, upper) = entries.split_at_mut(first.iter().sum());
        let shared = cores.only_if(lower.len().min(upper.len()) > WORTH_A_THREAD);
        let (lower, upper) =
            shared.join(|| self.sort_partitions(lower, first, cores), || self.sort_partitions(upper, second, cores));
        lower | upper
    }

    /// Orders entries that are sorted by their first stride. Says whether equal keys carry different values.
    fn settle_ties(self, entries: &mut [Entry], cores: &Cores) -> bool {
        if entries.len() > 2 * WORTH_A_THREAD {
            let middle = rank(entries[entries.len() / 2]);
            let cut = entries.partition_point(|&entry| rank(entry) < middle);
            if cut > entries.len() / 8 {
                let (lower, upper) = entries.split_at_mut(cut);
                let (lower, upper) = cores.join(|| self.settle_ties(lower, cores), || self.settle_ties(upper, cores));
                return lower | upper;
            }
        }
        let (mut told_apart, mut at, mut fetched) = (false, 0, 0);
        while at < entries.len() {
            let count = entries[at..].iter().take_while(|&&entry| rank(entry) == rank(entries[at])).count();
            if count > 1 && !(self.same_values && rank(entries[at]) as u8 <= STRIDE as u8) {
                let ahead = fetched.max(at)..entries.len().min(at + 2 * LOOK_AHEAD);
                fetched = ahead.end;
                entries[ahead].iter().for_each(|entry| self.fetch(Some(entry), 3 * STRIDE));
                self.settle_tie(&mut entries[at..at + count], &mut told_apart);
            }
            at += count;
        }
        told_apart
    }

    /// Orders entries of one rank by their later strides.
    fn settle_tie(self, entries: &mut [Entry], told_apart: &mut bool) {
        let mut waiting = smallvec::SmallVec::<[_; 16]>::new();
        waiting.push((0..entries.len(), self.shared + STRIDE));
        while let Some((range, skip)) = waiting.pop() {
            let tied = &mut entries[range.clone()];
            if rank(tied[0]) as u8 <= STRIDE as u8 {
                *told_apart = *told_apart || !(self.same_values || self.all_same(tied));
                set_apart(tied);
                continue;
            }
            for index in 0..tied.len() {
                self.fetch(tied.get(index + LOOK_AHEAD), skip + 2 * STRIDE);
                self.rank_from(&mut tied[index], skip);
            }
            tied.sort_unstable_by_key(|&entry| rank(entry));
            let mut from = range.start;
            for equal in tied.chunk_by_mut(|&a, &b| rank(a) == rank(b)) {
                match equal {
                    [_] => set_apart(equal),
                    _ => waiting.push((from..from + equal.len(), skip + STRIDE)),
                }
                from += equal.len();
            }
        }
    }

    fn all_same(self, tied: &[Entry]) -> bool {
        (1..tied.len()).all(|index| {
            self.fetch(tied.get(index + LOOK_AHEAD), 2 * STRIDE);
            self.record(tied[index]) == self.record(tied[0])
        })
    }

    /// Copies the records into blocks, in their order.
    fn gather(self, entries: &[Entry], tallies: &[Tally], store: &Arc<Store>, cores: &Cores) -> io::Result<Vec<Run>> {
        let (mut chunks, mut rest) = (Vec::new(), entries);
        for tally in tallies {
            chunks.extend(rest.split_off(..tally.records as usize).unwrap_or_default().chunks(WORTH_A_THREAD));
        }
        let cores = cores.only_if(entries.len() > WORTH_A_THREAD);
        let average = self.data.len().div_ceil(entries.len().max(1));
        let copy = |chunk: &&[Entry]| {
            let (mut blocks, mut block) = (Vec::new(), new_block(chunk.len() * average));
            for (index, &entry) in chunk.iter().enumerate() {
                self.fetch(chunk.get(index + LOOK_AHEAD), average.min(64));
                self.fetch(chunk.get(index + LOOK_AHEAD), average.min(128));
                while !copy_record(self.data, start(entry), &mut block) {
                    blocks.push(store.keep(std::mem::replace(&mut block, new_block(usize::MAX)))?);
                }
            }
            blocks.push(store.keep(block)?);
            Ok(blocks)
        };
        let mut copied = cores.map(&chunks, &copy).into_iter().collect::<io::Result<Vec<_>>>()?.into_iter();
        let run = |&tally: &Tally| {
            Run::of_blocks(
                tally,
                copied.by_ref().take((tally.records as usize).div_ceil(WORTH_A_THREAD)).flatten().collect(),
            )
        };
        Ok(tallies.iter().map(run).collect())
    }
}
