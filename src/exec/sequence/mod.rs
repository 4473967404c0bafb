//! Hadoop's binary files of keys and values, version 6. Models `SequenceFile`.
//!
//! A header names the classes and a 16-byte sync mark. Records follow, or compressed blocks of them, with the mark
//! repeated now and then so that a reader can start in the middle.

mod read;
mod write;

pub use read::SequenceInput;
pub use write::SequenceOutput;

const MAGIC: &[u8; 4] = b"SEQ\x06";
/// Stands where a record's length would, before a sync mark.
const ESCAPE: [u8; 4] = [0xff; 4];
const SYNC_INTERVAL: u64 = 102_400;
