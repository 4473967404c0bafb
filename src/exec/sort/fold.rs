//! Aggregates a map's records in a hash table, for a combiner that is a [`Fold`].
//!
//! Each key notes the last spill that it was in. That gives the size of every spill as Hadoop would have combined it,
//! though none is made.

use std::sync::Arc;

use indexmap::IndexSet;
use prefetch_index::prefetch_index;
use rustc_hash::FxBuildHasher;

use super::buffer::SortBuffer;
use super::run::Tally;
use crate::exec::run::Settings;
use crate::exec::{Class, Datum, Fixed, Fold, TaskResult};

/// Records wait in batches of this size while their slots are fetched from memory.
const BATCH: usize = 64;
const INLINE: usize = 15;
/// The last byte of a longer key's name.
const LONG: u8 = 0xff;

/// A [`Fold`] without its type.
pub trait Folding: Send + Sync {
    /// The class of its values, and their size.
    fn value(&self) -> (Class, usize);

    fn absorb(&self, slots: &mut Slots, batch: &[Waiting]) -> TaskResult;
}

impl<F: Fold> Folding for F {
    fn value(&self) -> (Class, usize) {
        (F::Value::CLASS, F::Value::WIDTH)
    }

    fn absorb(&self, slots: &mut Slots, batch: &[Waiting]) -> TaskResult {
        slots.absorb(batch, |left, right| self.fold(Fixed::unpack(left), Fixed::unpack(right)).pack())
    }
}

/// A key as one number, never 0: its bytes and its size plus one, or its index among the long keys and [`LONG`].
type Name = u128;

#[derive(Clone, Copy, Default)]
pub struct Waiting {
    name: Name,
    value: u64,
    hash: u32,
    /// What the record takes in a spill file.
    bytes: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Slot {
    name: Name,
    value: u64,
    spill: u32,
    partition: u32,
}

#[inline(always)]
fn hash(name: Name) -> u32 {
    let product =
        u128::from(name as u64 ^ 0x9e37_79b9_7f4a_7c15) * u128::from((name >> 64) as u64 ^ 0xd1b5_4a32_d192_ed03);
    ((product as u64 ^ (product >> 64) as u64).wrapping_mul(0x2545_f491_4f6c_dd1d) >> 32) as u32
}

pub struct FoldTable {
    fold: Arc<dyn Folding>,
    slots: Slots,
    batch: [Waiting; BATCH],
    waiting: usize,
}

/// An open-addressing table.
pub struct Slots {
    settings: Arc<Settings>,
    class: Class,
    slots: Vec<Slot>,
    used: usize,
    long_keys: IndexSet<Box<[u8]>, FxBuildHasher>,
    spill: u32,
    /// The keys of this spill, by partition.
    tallies: Vec<Tally>,
}

impl FoldTable {
    pub fn new(fold: Arc<dyn Folding>, class: Class, settings: &Arc<Settings>) -> FoldTable {
        let slots = Slots {
            settings: settings.clone(),
            class,
            slots: vec![Slot::default(); 4 * BATCH],
            used: 0,
            long_keys: IndexSet::default(),
            spill: 1,
            tallies: vec![Tally::default(); settings.reduces as usize],
        };
        FoldTable { fold, slots, batch: [Waiting::default(); BATCH], waiting: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, key: Datum, value: Datum) -> TaskResult {
        let (name, bytes) = if key.size() <= INLINE {
            (key.head() | (key.size() + 1) as u128, 2 + key.wire_size() + value.size())
        } else {
            (self.slots.long_name(key.bytes()), Tally::of(key.wire_size(), value.size()).bytes as usize)
        };
        self.wait(name, (value.head() >> 64) as u64, bytes as u32)
    }

    /// How many keys it holds.
    pub fn keys(&self) -> usize {
        self.slots.used
    }

    /// Ends a spill, and says what Hadoop's combiner would have left of it in each partition.
    pub fn end_spill(&mut self) -> TaskResult<Vec<Tally>> {
        self.flush()?;
        self.slots.spill += 1;
        Ok(self.slots.tallies.iter_mut().map(std::mem::take).collect())
    }

    /// Takes all keys out. Long ones stay known.
    pub fn drain(&mut self) -> Vec<Slot> {
        let mut drained = vec![Slot::default(); std::mem::take(&mut self.slots.used) + 1];
        let mut count = 0;
        for slot in &mut self.slots.slots {
            drained[count] = std::mem::take(slot);
            count += usize::from(drained[count].name != 0);
        }
        drained.truncate(count);
        drained
    }

    pub fn clear(&mut self) {
        self.slots.slots.fill(Slot::default());
        self.slots.used = 0;
        self.slots.long_keys.clear();
    }

    /// Folds drained keys back in, between two spills.
    pub fn restore(&mut self, drained: &[Slot]) -> TaskResult {
        drained.iter().try_for_each(|slot| self.wait(slot.name, slot.value, 0))?;
        self.end_spill().map(drop)
    }

    /// Writes drained keys as records, or else those that it holds.
    pub fn unload(&self, drained: Option<&[Slot]>, buffer: &mut SortBuffer) {
        let keys = drained.map_or(self.slots.used, <[Slot]>::len);
        buffer.reserve(keys, 24 * keys);
        let (class, width) = self.fold.value();
        for slot in drained.unwrap_or(&self.slots.slots).iter().filter(|slot| slot.name != 0) {
            let (name, value) = (slot.name.to_be_bytes(), (u128::from(slot.value) << 64).to_be_bytes());
            buffer.push(slot.partition, self.slots.key(&name), Datum::leading(class, &value, width));
        }
    }

    #[inline(always)]
    fn wait(&mut self, name: Name, value: u64, bytes: u32) -> TaskResult {
        let hash = hash(name);
        prefetch_index(&self.slots.slots[..], hash as usize & (self.slots.slots.len() - 1));
        self.batch[self.waiting % BATCH] = Waiting { name, value, hash, bytes };
        self.waiting += 1;
        if self.waiting == BATCH { self.flush() } else { Ok(()) }
    }

    #[inline(never)]
    fn flush(&mut self) -> TaskResult {
        self.fold.absorb(&mut self.slots, &self.batch[..std::mem::take(&mut self.waiting)])
    }
}

impl Slots {
    #[inline(always)]
    fn absorb(&mut self, batch: &[Waiting], fold: impl Fn(u64, u64) -> u64) -> TaskResult {
        if 2 * (self.used + batch.len()) > self.slots.len() {
            self.grow();
        }
        let (mask, spill) = (self.slots.len() - 1, self.spill);
        for record in batch {
            let mut at = record.hash as usize & mask;
            while self.slots[at].name != record.name && self.slots[at].name != 0 {
                at = (at + 1) & mask;
            }
            if self.slots[at].name == record.name {
                self.slots[at].value = fold(self.slots[at].value, record.value);
            } else {
                let partition = self.settings.partition(self.key(&record.name.to_be_bytes()))?;
                self.slots[at] = Slot { name: record.name, value: record.value, spill: 0, partition };
                self.used += 1;
            }
            let slot = &mut self.slots[at];
            let first = u64::from(std::mem::replace(&mut slot.spill, spill) != spill);
            self.tallies[slot.partition as usize] += Tally { records: first, bytes: first * u64::from(record.bytes) };
        }
        Ok(())
    }

    #[cold]
    fn grow(&mut self) {
        let size = self.slots.len() * if self.slots.len() < 1 << 20 { 4 } else { 2 };
        for slot in std::mem::replace(&mut self.slots, vec![Slot::default(); size]) {
            if slot.name != 0 {
                let mut at = hash(slot.name) as usize & (size - 1);
                while self.slots[at].name != 0 {
                    at = (at + 1) & (size - 1);
                }
                self.slots[at] = slot;
            }
        }
    }

    #[inline(never)]
    fn long_name(&mut self, key: &[u8]) -> Name {
        let index = self.long_keys.get_index_of(key).unwrap_or_else(|| self.long_keys.insert_full(key.into()).0);
        (index as u128) << 8 | u128::from(LONG)
    }

    #[inline(always)]
    fn key<'a>(&'a self, name: &'a [u8; 16]) -> Datum<'a> {
        match name[15] {
            LONG => Datum::new(self.class, &self.long_keys[(u128::from_be_bytes(*name) >> 8) as usize]),
            size => Datum::leading(self.class, name, usize::from(size) - 1),
        }
    }
}
