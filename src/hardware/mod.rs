//! Machines and racks, with the disks, links and cores that their work shares. Nothing here knows Hadoop.

mod topology;

pub use topology::{NodeSpec, Topology};
