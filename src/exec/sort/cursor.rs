//! Walks through blocks of records.

use std::io;
use std::sync::Arc;

use super::run::{Block, HEADER, sizes};
use crate::exec::{Classes, Datum};

/// A stream of blocks, none of them empty.
pub type Feed = Box<dyn Iterator<Item = io::Result<Arc<Vec<u8>>>> + Send>;

pub fn feed(blocks: Arc<[Block]>) -> Feed {
    Box::new((0..blocks.len()).map(move |index| blocks[index].load()))
}

/// Stands on a record, once it has been advanced.
pub struct Cursor {
    feed: Feed,
    classes: Classes,
    pub block: Arc<Vec<u8>>,
    /// Where the record's key starts, its value starts, and it ends.
    pub key_start: usize,
    pub value_start: usize,
    end: usize,
    /// Why it stopped early.
    pub error: Option<io::Error>,
}

impl Cursor {
    pub fn new(feed: Feed, classes: Classes) -> Cursor {
        Cursor { feed, classes, block: Arc::default(), key_start: 0, value_start: 0, end: 0, error: None }
    }

    /// Moves to the next record; says whether there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        if self.end == self.block.len() && !self.next_block() {
            return false;
        }
        let (key, value) = sizes(&self.block, self.end);
        self.key_start = self.end + HEADER;
        self.value_start = self.key_start + key;
        self.end = self.value_start + value;
        true
    }

    #[inline(always)]
    pub fn key(&self) -> Datum<'_> {
        Datum::leading(self.classes.0, &self.block[self.key_start..], self.value_start - self.key_start)
    }

    #[inline(always)]
    pub fn value(&self) -> Datum<'_> {
        Datum::leading(self.classes.1, &self.block[self.value_start..], self.end - self.value_start)
    }

    /// The record with its header.
    #[inline(always)]
    pub fn record(&self) -> &[u8] {
        &self.block[self.key_start - HEADER..self.end]
    }

    /// Asks the processor for the records that come next.
    #[inline(always)]
    pub fn look_ahead(&self) {
        prefetch_index::prefetch_index(&self.block[..], self.end + 192);
        prefetch_index::prefetch_index(&self.block[..], self.end + 256);
    }

    #[cold]
    fn next_block(&mut self) -> bool {
        match self.feed.next() {
            Some(Ok(block)) => (self.block, self.end) = (block, 0),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        self.end < self.block.len()
    }
}
