//! Plays a tree of merges. Each is a binary heap, as in Hadoop's `Merger`, because the heap's moves decide which of
//! two equal keys comes first.

use std::io;
use std::sync::Arc;

use super::cursor::{Cursor, Feed, feed};
use super::run::{Body, HEADER, Run, copy_record, new_block};
use crate::exec::{Class, Classes, Comparator, Datum};

/// The order of a job's keys.
#[derive(Clone)]
pub struct Order {
    pub classes: Classes,
    /// Without one, keys sort by their bytes.
    pub comparator: Option<Arc<dyn Comparator>>,
}

/// Stands for a key that has no hint.
pub const NO_HINT: u64 = 0;
const PREFIX: usize = 15;

#[inline(never)]
pub fn hint(comparator: &dyn Comparator, class: Class, key: &[u8]) -> u64 {
    comparator.hint(Datum::new(class, key)).unwrap_or(NO_HINT)
}

impl Order {
    /// Reads a run.
    pub fn read(&self, run: &Run) -> Feed {
        match &run.body {
            Body::Nothing => Box::new(std::iter::empty()),
            Body::Blocks(blocks) => feed(blocks.clone()),
            Body::Merge(_) => {
                let left = (run.tally.bytes + HEADER as u64 * run.tally.records) as usize;
                let mut merge =
                    Merge { order: self.clone(), cursors: Vec::new(), owners: Vec::new(), heaps: Vec::new(), left };
                merge.open(run, None);
                Box::new(merge)
            }
        }
    }

    #[inline(always)]
    fn prefix(&self, key: Datum) -> u128 {
        match &self.comparator {
            None => key.prefix::<PREFIX>(),
            Some(comparator) => hint(&**comparator, key.class(), key.bytes()).into(),
        }
    }

    #[inline(always)]
    fn less(&self, a: Head, b: Head, cursors: &[Cursor]) -> bool {
        let decided = match self.comparator {
            None => a.prefix != b.prefix || a.prefix as u8 <= PREFIX as u8,
            Some(_) => a.prefix != b.prefix && a.prefix.min(b.prefix) != NO_HINT.into(),
        };
        if decided { a.prefix < b.prefix } else { self.key_is_less(&cursors[a.cursor], &cursors[b.cursor]) }
    }

    #[inline(never)]
    fn key_is_less(&self, a: &Cursor, b: &Cursor) -> bool {
        match &self.comparator {
            None => a.key().bytes() < b.key().bytes(),
            Some(comparator) => comparator.compare(a.key(), b.key()).is_lt(),
        }
    }
}

/// The next record of a run.
#[derive(Clone, Copy)]
struct Head {
    prefix: u128,
    /// The cursor that stands on it.
    cursor: usize,
}

struct Heap {
    heads: Vec<Head>,
    /// The heap that this one's merge feeds.
    owner: Option<usize>,
}

struct Merge {
    order: Order,
    cursors: Vec<Cursor>,
    /// The heap that each cursor feeds.
    owners: Vec<Option<usize>>,
    /// The first is the root.
    heaps: Vec<Heap>,
    /// At least the bytes that are still to come.
    left: usize,
}

impl Merge {
    fn open(&mut self, run: &Run, owner: Option<usize>) -> Option<Head> {
        let Body::Merge(runs) = &run.body else {
            self.cursors.push(Cursor::new(self.order.read(run), self.order.classes));
            self.owners.push(owner);
            return self.step(self.cursors.len() - 1);
        };
        let (index, mut heads) = (self.heaps.len(), Vec::with_capacity(runs.len()));
        self.heaps.push(Heap { heads: Vec::new(), owner });
        for run in runs.iter() {
            let Some(head) = self.open(run, Some(index)) else { continue };
            let mut at = heads.len();
            heads.push(head);
            while at > 0 && self.order.less(head, heads[(at - 1) / 2], &self.cursors) {
                heads.swap(at, (at - 1) / 2);
                at = (at - 1) / 2;
            }
        }
        self.heaps[index].heads = heads;
        self.heaps[index].heads.first().copied()
    }

    #[inline(always)]
    fn step(&mut self, index: usize) -> Option<Head> {
        let cursor = &mut self.cursors[index];
        cursor.look_ahead();
        if cursor.advance() { Some(Head { prefix: self.order.prefix(cursor.key()), cursor: index }) } else { None }
    }

    /// Moves the cursor at the top on, mends each heap above it, and gives the new top.
    #[inline(always)]
    fn advance(&mut self, cursor: usize) -> Option<Head> {
        let (mut next, mut above) = (self.step(cursor), self.owners[cursor]);
        while let Some(index) = above {
            let Heap { heads, owner } = &mut self.heaps[index];
            above = *owner;
            let Some(sinking) = next.or_else(|| heads.pop().filter(|_| !heads.is_empty())) else { continue };
            let (mut top, mut at, mut child) = (sinking, 0, 1);
            while child < heads.len() {
                if child + 1 < heads.len() {
                    child += usize::from(self.order.less(heads[child + 1], heads[child], &self.cursors));
                }
                let rising = heads[child];
                if !self.order.less(rising, sinking, &self.cursors) {
                    break;
                }
                (heads[at], top) = (rising, if at == 0 { rising } else { top });
                (at, child) = (child, 2 * child + 1);
            }
            (heads[at], next) = (sinking, Some(top));
        }
        next
    }
}

impl Iterator for Merge {
    type Item = io::Result<Arc<Vec<u8>>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut top = self.heaps[0].heads.first().copied();
        if top.is_none() {
            return self.cursors.iter_mut().find_map(|cursor| cursor.error.take()).map(Err);
        }
        let mut block = new_block(self.left);
        while let Some(Head { cursor, .. }) = top {
            if !copy_record(&self.cursors[cursor].block, self.cursors[cursor].key_start - HEADER, &mut block) {
                break;
            }
            top = self.advance(cursor);
        }
        self.left = self.left.saturating_sub(block.len());
        Some(Ok(Arc::new(block)))
    }
}
