//! Plays a tree of merges. Each is a binary heap, as in Hadoop's `Merger`, because the heap's moves decide which of
//! two equal keys comes first.

use std::io;
use std::sync::Arc;

use super::cursor::{Cursor, Feed, feed};
use super::run::{BLOCK, Body, Run};
use crate::exec::{Classes, Comparator, Datum};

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

impl Order {
    /// Reads a run.
    pub fn read(&self, run: &Run) -> Feed {
        match &run.body {
            Body::Nothing => Box::new(std::iter::empty()),
            Body::Blocks(blocks) => feed(blocks.clone()),
            Body::Merge(_) => {
                let mut merge =
                    Merge { order: self.clone(), cursors: Vec::new(), heaps: Vec::new(), top: None, left: 0 };
                merge.left = (run.tally.bytes + 8 * run.tally.records) as usize;
                merge.top = merge.open(run);
                Box::new(merge)
            }
        }
    }

    #[inline(always)]
    fn prefix(&self, key: Datum) -> u128 {
        match &self.comparator {
            None => key.prefix::<PREFIX>(),
            Some(comparator) => comparator.hint(key).unwrap_or(NO_HINT).into(),
        }
    }

    #[inline(always)]
    fn less(&self, a: &Head, b: &Head, cursors: &[Cursor]) -> bool {
        let keys = || (cursors[a.cursor as usize].key(), cursors[b.cursor as usize].key());
        match &self.comparator {
            None if a.prefix != b.prefix || a.prefix as u8 <= PREFIX as u8 => a.prefix < b.prefix,
            None => keys().0.bytes()[PREFIX..] < keys().1.bytes()[PREFIX..],
            Some(_) if a.prefix != b.prefix && a.prefix.min(b.prefix) != NO_HINT.into() => a.prefix < b.prefix,
            Some(comparator) => comparator.compare(keys().0, keys().1).is_lt(),
        }
    }
}

/// The next record of a run.
#[derive(Clone, Copy)]
struct Head {
    prefix: u128,
    /// The cursor that stands on it.
    cursor: u32,
    /// The run's own heap, if it is a merge.
    heap: Option<u32>,
}

struct Merge {
    order: Order,
    cursors: Vec<Cursor>,
    heaps: Vec<Vec<Head>>,
    top: Option<Head>,
    /// At least the bytes that are still to come.
    left: usize,
}

impl Merge {
    fn open(&mut self, run: &Run) -> Option<Head> {
        let Body::Merge(runs) = &run.body else {
            self.cursors.push(Cursor::new(self.order.read(run), self.order.classes));
            return self.step(self.cursors.len() as u32 - 1);
        };
        let mut heap = Vec::with_capacity(runs.len());
        for run in runs.iter() {
            let Some(head) = self.open(run) else { continue };
            let mut at = heap.len();
            heap.push(head);
            while at > 0 && self.order.less(&head, &heap[(at - 1) / 2], &self.cursors) {
                heap.swap(at, (at - 1) / 2);
                at = (at - 1) / 2;
            }
        }
        let top = Head { heap: Some(self.heaps.len() as u32), ..*heap.first()? };
        self.heaps.push(heap);
        Some(top)
    }

    #[inline(always)]
    fn step(&mut self, index: u32) -> Option<Head> {
        let cursor = &mut self.cursors[index as usize];
        cursor.look_ahead();
        cursor.advance().then(|| Head { prefix: self.order.prefix(cursor.key()), cursor: index, heap: None })
    }

    /// The head that follows the top of a heap.
    fn advance(&mut self, index: u32) -> Option<Head> {
        let top = self.heaps[index as usize][0];
        let next = match top.heap {
            Some(inner) => self.advance(inner),
            None => self.step(top.cursor),
        };
        let heap = &mut self.heaps[index as usize];
        let sinking = next.or_else(|| heap.pop().filter(|_| !heap.is_empty()))?;
        let (mut at, mut child) = (0, 1);
        while child < heap.len() {
            if child + 1 < heap.len() {
                child += usize::from(self.order.less(&heap[child + 1], &heap[child], &self.cursors));
            }
            if !self.order.less(&heap[child], &sinking, &self.cursors) {
                break;
            }
            heap[at] = heap[child];
            (at, child) = (child, 2 * child + 1);
        }
        heap[at] = sinking;
        Some(Head { heap: Some(index), ..heap[0] })
    }
}

impl Iterator for Merge {
    type Item = io::Result<Arc<Vec<u8>>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.top.is_none() {
            return self.cursors.iter_mut().find_map(|cursor| cursor.error.take()).map(Err);
        }
        let mut block = Vec::with_capacity(self.left.min(BLOCK));
        while let Some(top) = self.top {
            let record = self.cursors[top.cursor as usize].record();
            if block.len() + record.len() > BLOCK && !block.is_empty() {
                break;
            }
            block.extend_from_slice(record);
            self.top = top.heap.and_then(|heap| self.advance(heap));
        }
        self.left = self.left.saturating_sub(block.len());
        Some(Ok(Arc::new(block)))
    }
}
