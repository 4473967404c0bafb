//! Properties of the data path: inputs, sorting, outputs and Streaming.

use crate::conf::key::keys;

keys! {
    /// The size of a map's sort buffer, in MiB.
    SORT_MB: u32 = "mapreduce.task.io.sort.mb", "100", old ["io.sort.mb"];
}
