//! Properties of the ResourceManager and its schedulers.

use crate::conf::key::keys;

keys! {
    /// The scheduler: `fifo`, `capacity`, `fair`, a registered policy, or Hadoop's class name.
    SCHEDULER: String = "yarn.resourcemanager.scheduler.class", "capacity";
}
