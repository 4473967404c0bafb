//! Properties of a job's submission and of its application master.

use crate::conf::key::keys;

keys! {
    /// The runner: `local` or `yarn`.
    FRAMEWORK: String = "mapreduce.framework.name", "local";
    /// The job's name.
    NAME: Option<String> = "mapreduce.job.name", "", old ["mapred.job.name"];
    /// The queue that the job is submitted to.
    QUEUE: String = "mapreduce.job.queuename", "default", old ["mapred.job.queue.name"];
    /// The number of maps that the old API aims for; the local runner sets it to 1.
    MAPS: u32 = "mapreduce.job.maps", "2", old ["mapred.map.tasks"];
    /// The number of reducers.
    REDUCES: u32 = "mapreduce.job.reduces", "1", old ["mapred.reduce.tasks"];
    /// A map's container, in MB; -1 means its `-Xmx` over the heap ratio, or else 1024.
    MAP_MEMORY_MB: i64 = "mapreduce.map.memory.mb", "-1", old ["mapred.job.map.memory.mb"];
    /// A reducer's container, in MB; -1 means its `-Xmx` over the heap ratio, or else 1024.
    REDUCE_MEMORY_MB: i64 = "mapreduce.reduce.memory.mb", "-1", old ["mapred.job.reduce.memory.mb"];
    /// A map's JVM options; only `-Xmx` is read.
    MAP_JAVA_OPTS: Option<String> = "mapreduce.map.java.opts", "", old ["mapred.map.child.java.opts"];
    /// A reducer's JVM options; only `-Xmx` is read.
    REDUCE_JAVA_OPTS: Option<String> = "mapreduce.reduce.java.opts", "", old ["mapred.reduce.child.java.opts"];
    /// The JVM options of tasks that have none of their own.
    CHILD_JAVA_OPTS: String = "mapred.child.java.opts", "";
    /// The heap's share of a task's container.
    HEAP_RATIO: f32 = "mapreduce.job.heap.memory-mb.ratio", "0.8";
}
