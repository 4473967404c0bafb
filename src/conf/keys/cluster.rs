//! Properties of NodeManagers, liveness and HDFS.

use crate::conf::Bytes;
use crate::conf::key::keys;
use crate::engine::Time;

keys! {
    /// A node's memory for containers, in MB, unless the scenario gives one; -1 means 8192.
    NODE_MEMORY_MB: i64 = "yarn.nodemanager.resource.memory-mb", "-1";
    /// A node's virtual cores, unless the scenario gives them; -1 means 8.
    NODE_VCORES: i64 = "yarn.nodemanager.resource.cpu-vcores", "-1";
    /// Milliseconds between a NodeManager's heartbeats.
    NODE_HEARTBEAT: Time = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "1000";
    /// Milliseconds of silence after which a node is lost; checked every third of that.
    NODE_EXPIRY: Time = "yarn.nm.liveness-monitor.expiry-interval-ms", "600000";
    /// Milliseconds of silence after which an application master is lost; checked every third of that.
    MASTER_EXPIRY: Time = "yarn.am.liveness-monitor.expiry-interval-ms", "900000";
    /// Whether a NodeManager kills a container that uses more memory than it was given.
    MEMORY_CHECK: bool = "yarn.nodemanager.pmem-check-enabled", "true";
    /// Milliseconds between a NodeManager's looks at its containers' memory.
    MEMORY_CHECK_INTERVAL: Time = "yarn.nodemanager.container-monitor.interval-ms", "3000";
    /// Milliseconds for which an application master tries to reach a NodeManager.
    NODE_CONNECT_WAIT: Time = "yarn.client.nodemanager-connect.max-wait-ms", "180000";
    /// The size of an HDFS block, and so of a split.
    BLOCK_SIZE: Bytes = "dfs.blocksize", "134217728", old ["dfs.block.size"];
    /// Copies of each block.
    REPLICATION: u32 = "dfs.replication", "3";
    /// A silent DataNode is dead after twice this many milliseconds, plus 30 s.
    DATANODE_RECHECK: Time = "dfs.namenode.heartbeat.recheck-interval", "300000", old ["heartbeat.recheck.interval"];
}
