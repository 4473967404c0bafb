//! From a map's records to a reducer's groups: sort, spill, combine, shuffle and merge.
//!
//! Hadoop's spills and merge passes decide the counters, the combiner's runs and the order of a key's values, so they
//! are all accounted for. But bytes move only when they must: a spill is stored once, and a merge without a combiner
//! is a node in a tree of [`Run`]s, which is played when the reducer reads it.

mod buffer;
mod collector;
mod cursor;
mod fold;
mod groups;
mod merge;
mod passes;
mod quicksort;
mod ring;
mod run;
mod shuffle;

pub(super) use collector::Collector;
pub use collector::MapOutput;
pub(super) use fold::Folding;
pub use groups::Values;
pub(super) use groups::reduce_all;
pub(super) use ring::Ring;
use run::Run;
pub(super) use run::{Budget, RunWriter, Store};
pub(super) use shuffle::{ShuffleLimits, shuffle};
