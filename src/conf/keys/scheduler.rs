//! Properties of the ResourceManager and its schedulers.

use crate::conf::key::keys;
use crate::engine::Time;

keys! {
    /// The scheduler: `fifo`, `capacity`, `fair`, a registered policy, or Hadoop's class name.
    SCHEDULER: String = "yarn.resourcemanager.scheduler.class", "capacity";
    /// The smallest container, in MB. FIFO and Capacity round sizes up to a multiple of it.
    MIN_MEMORY_MB: u32 = "yarn.scheduler.minimum-allocation-mb", "1024";
    /// The largest container, in MB; the largest node lowers it.
    MAX_MEMORY_MB: u32 = "yarn.scheduler.maximum-allocation-mb", "8192";
    /// The fewest vcores of a container.
    MIN_VCORES: u32 = "yarn.scheduler.minimum-allocation-vcores", "1";
    /// The most vcores of a container; the largest node lowers it.
    MAX_VCORES: u32 = "yarn.scheduler.maximum-allocation-vcores", "4";
    /// The most attempts of an application master that any application gets.
    MAX_MASTER_ATTEMPTS: u32 = "yarn.resourcemanager.am.max-attempts", "2";
    /// If set, it takes the place of the last property as the upper bound.
    GLOBAL_MASTER_ATTEMPTS: Option<u32> = "yarn.resourcemanager.am.global.max-attempts", "";
    /// Whether a new application master avoids the nodes on which earlier ones failed.
    MASTER_BLACKLISTING: bool = "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled", "true";
    /// The share of the nodes at which that list is ignored.
    MASTER_BLACKLIST_LIMIT: f32 = "yarn.resourcemanager.am-scheduling.node-blacklisting-disable-threshold", "0.2";
    /// Milliseconds after a restart in which the ResourceManager grants nothing.
    RECOVERY_WAIT: Time = "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms", "10000";
    /// The highest priority of an application.
    MAX_PRIORITY: i32 = "yarn.cluster.max-application-priority", "0";
    /// Users' groups, for queue placement: `alice=eng,ops;bob=sales`. Any other user is in a group of the same name.
    USER_GROUPS: String = "hadoop.user.group.static.mapping.overrides", "";
    /// With `org.apache.hadoop.security.NullGroupsMapping`, those other users are in no group.
    GROUP_MAPPING: String = "hadoop.security.group.mapping", "";

    /// Capacity: `DefaultResourceCalculator` counts memory alone, `DominantResourceCalculator` vcores too.
    CALCULATOR: String = "yarn.scheduler.capacity.resource-calculator", "DefaultResourceCalculator";
    /// Capacity: the most applications in the cluster, running or waiting. Queues share it by capacity.
    MAX_APPS: u32 = "yarn.scheduler.capacity.maximum-applications", "10000";
    /// Capacity: if positive, the most applications in each queue, whatever its capacity.
    MAX_APPS_EACH_QUEUE: i32 = "yarn.scheduler.capacity.global-queue-max-application", "-1";
    /// Capacity: the share of a queue that application masters may hold.
    MASTER_SHARE: f32 = "yarn.scheduler.capacity.maximum-am-resource-percent", "0.1";
    /// Capacity: the default of each queue's `minimum-user-limit-percent`.
    USER_PERCENT: f32 = "yarn.scheduler.capacity.minimum-user-limit-percent", "100";
    /// Capacity: the default of each queue's `user-limit-factor`.
    USER_FACTOR: f32 = "yarn.scheduler.capacity.user-limit-factor", "1";
    /// Capacity: the default of each queue's `max-parallel-apps`.
    PARALLEL_APPS: u32 = "yarn.scheduler.capacity.max-parallel-apps", "2147483647";
    /// Capacity: the most applications that a user runs at once.
    PARALLEL_APPS_EACH_USER: u32 = "yarn.scheduler.capacity.user.max-parallel-apps", "2147483647";
    /// Capacity: the same, for one user.
    PARALLEL_APPS_OF_USER: Option<u32> = "yarn.scheduler.capacity.user.<user>.max-parallel-apps", "";
    /// Capacity: offers that an application passes up before it takes a node in the right rack.
    NODE_DELAY: i32 = "yarn.scheduler.capacity.node-locality-delay", "40";
    /// Capacity: further offers before it takes any node; -1 derives that from the number of its asks.
    RACK_DELAY: i32 = "yarn.scheduler.capacity.rack-locality-additional-delay", "-1";
    /// Capacity: whether a grant in the right rack starts the count of missed offers again.
    RACK_RESET: bool = "yarn.scheduler.capacity.rack-locality-full-reset", "true";
    /// Capacity: whether one heartbeat may bring several containers.
    MULTIPLE_GRANTS: bool = "yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled", "true";
    /// Capacity: the most containers of one heartbeat; -1 is no limit.
    GRANTS_PER_HEARTBEAT: i32 = "yarn.scheduler.capacity.per-node-heartbeat.maximum-container-assignments", "100";
    /// Capacity: the most containers of one heartbeat that serve an ask for anywhere.
    OFF_SWITCH_PER_HEARTBEAT: i32 = "yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments", "1";
    /// Capacity: whether an application may trade a reservation for a node that has room.
    KEEP_LOOKING: bool = "yarn.scheduler.capacity.reservations-continue-look-all-nodes", "true";
    /// Capacity: rules such as `u:alice:etl`, `g:ops:batch` and `u:%user:%user`, separated by commas.
    MAPPINGS: Vec<String> = "yarn.scheduler.capacity.queue-mappings", "";
    /// Capacity: whether those rules also move an application that names its queue.
    MAPPINGS_OVERRIDE: bool = "yarn.scheduler.capacity.queue-mappings-override.enable", "false";
    /// Capacity: if false, sibling queues may mix percentages, weights and absolute resources.
    LEGACY_QUEUES: bool = "yarn.scheduler.capacity.legacy-queue-mode.enabled", "true";
    /// Capacity: the names of a queue's children.
    QUEUE_CHILDREN: Vec<String> = "yarn.scheduler.capacity.<queue>.queues", "";
    /// Capacity: a queue's guarantee: a percentage of its parent, a weight (`2w`) or `[memory=8192,vcores=8]`.
    QUEUE_CAPACITY: String = "yarn.scheduler.capacity.<queue>.capacity", "0";
    /// Capacity: the most that a queue may hold, as a percentage of its parent's most or as resources; -1 is 100.
    QUEUE_MAXIMUM: String = "yarn.scheduler.capacity.<queue>.maximum-capacity", "100";
    /// Capacity: whether the capacities of a queue's children may all be zero.
    QUEUE_ZERO_SUM: bool = "yarn.scheduler.capacity.<queue>.allow-zero-capacity-sum", "false";
    /// Capacity: `RUNNING`, or `STOPPED` to refuse new applications.
    QUEUE_STATE: Option<String> = "yarn.scheduler.capacity.<queue>.state", "";
    /// Capacity: the percentage of a queue that each of many users is entitled to.
    QUEUE_USER_PERCENT: Option<f32> = "yarn.scheduler.capacity.<queue>.minimum-user-limit-percent", "";
    /// Capacity: how many times the queue's capacity one user may hold; -1 is no limit.
    QUEUE_USER_FACTOR: Option<f32> = "yarn.scheduler.capacity.<queue>.user-limit-factor", "";
    /// Capacity: multiplies one user's limit in a queue and those below it.
    QUEUE_USER_WEIGHT: f32 = "yarn.scheduler.capacity.<queue>.user-settings.<user>.weight", "1";
    /// Capacity: the share of this queue that application masters may hold.
    QUEUE_MASTER_SHARE: Option<f32> = "yarn.scheduler.capacity.<queue>.maximum-am-resource-percent", "";
    /// Capacity: the most applications in this queue, running or waiting.
    QUEUE_MAX_APPS: i32 = "yarn.scheduler.capacity.<queue>.maximum-applications", "-1";
    /// Capacity: the most applications that run at once in this queue; others wait.
    QUEUE_PARALLEL_APPS: Option<u32> = "yarn.scheduler.capacity.<queue>.max-parallel-apps", "";
    /// Capacity: the largest container in this queue, in MB.
    QUEUE_MAX_MEMORY_MB: i64 = "yarn.scheduler.capacity.<queue>.maximum-allocation-mb", "-1";
    /// Capacity: the most vcores of a container in this queue.
    QUEUE_MAX_VCORES: i64 = "yarn.scheduler.capacity.<queue>.maximum-allocation-vcores", "-1";
    /// Capacity: both at once, as `memory-mb=4096,vcores=2`.
    QUEUE_MAX_ALLOCATION: Option<String> = "yarn.scheduler.capacity.<queue>.maximum-allocation", "";
    /// Capacity: `fifo` or `fair` among a leaf's applications; `utilization` or `priority-utilization` among queues.
    QUEUE_ORDERING: Option<String> = "yarn.scheduler.capacity.<queue>.ordering-policy", "";
    /// Capacity: whether fair ordering gives larger applications more.
    QUEUE_SIZE_WEIGHT: bool = "yarn.scheduler.capacity.<queue>.ordering-policy.fair.enable-size-based-weight", "false";
    /// Capacity: a queue's rank under `priority-utilization`; higher goes first.
    QUEUE_PRIORITY: i32 = "yarn.scheduler.capacity.<queue>.priority", "0";
    /// Capacity: the priority of an application that gives none.
    QUEUE_APP_PRIORITY: i32 = "yarn.scheduler.capacity.<queue>.default-application-priority", "0";
    /// Capacity: whether this queue, and those below it, are spared from preemption.
    QUEUE_SPARED: Option<bool> = "yarn.scheduler.capacity.<queue>.disable_preemption", "";
    /// Capacity: whether queue mappings create children here, set up by `<queue>.leaf-queue-template.*`.
    QUEUE_MANAGED: bool = "yarn.scheduler.capacity.<queue>.auto-create-child-queue.enabled", "false";
    /// Capacity: whether submissions create children here, set up by `<queue>.auto-queue-creation-v2.template.*`.
    QUEUE_FLEXIBLE: bool = "yarn.scheduler.capacity.<queue>.auto-queue-creation-v2.enabled", "false";
    /// Capacity: the most children of such a queue.
    QUEUE_MAX_CHILDREN: u32 = "yarn.scheduler.capacity.<queue>.auto-queue-creation-v2.max-queues", "1000";

    /// Capacity: whether queues take their guarantees back by preemption.
    PREEMPTION: bool = "yarn.resourcemanager.scheduler.monitor.enable", "false";
    /// Capacity: milliseconds between rounds of preemption.
    PREEMPTION_INTERVAL: Time = "yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval", "3000";
    /// Capacity: milliseconds from a container's warning to its kill.
    PREEMPTION_WAIT: Time = "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill", "15000";
    /// Capacity: the share of the cluster that one round may choose.
    PREEMPTION_PER_ROUND: f32 = "yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round", "0.1";
    /// Capacity: how far over its guarantee a queue may be, as a share of it, and still be left alone.
    PREEMPTION_SLACK: f64 = "yarn.resourcemanager.monitor.capacity.preemption.max_ignored_over_capacity", "0.1";
    /// Capacity: the share of a queue's excess that one round chooses.
    PREEMPTION_PACE: f64 = "yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor", "0.2";
    /// Capacity: if true, no container is warned or killed.
    PREEMPTION_OBSERVE: bool = "yarn.resourcemanager.monitor.capacity.preemption.observe_only", "false";
    /// Capacity: whether preemption stops as soon as either resource has been won back.
    PREEMPTION_CONSERVATIVE: bool = "yarn.resourcemanager.monitor.capacity.preemption.conservative-drf", "false";
    /// Capacity: whether asks that already hold a reservation count as demand in preemption.
    PREEMPTION_RESERVED: bool =
        "yarn.resourcemanager.monitor.capacity.preemption.additional_res_balance_based_on_reserved_containers", "false";
    /// Capacity: whether preemption also evens out queues that are all above their guarantees.
    BALANCING: bool =
        "yarn.resourcemanager.monitor.capacity.preemption.preemption-to-balance-queue-after-satisfied.enabled", "false";
    /// Capacity: milliseconds from a warning to a kill, for that balancing.
    BALANCING_WAIT: Time =
        "yarn.resourcemanager.monitor.capacity.preemption.preemption-to-balance-queue-after-satisfied.max-wait-before-kill",
        "300000";

    /// Fair: the allocation file. It is looked for in the configuration folder, whatever its path on the cluster.
    ALLOCATION_FILE: String = "yarn.scheduler.fair.allocation.file", "fair-scheduler.xml";
    /// Fair: the text of an allocation file, used in place of one on disk.
    ALLOCATIONS: Option<String> = "yarnlab.scheduler.fair.allocations", "";
    /// Fair: sizes are rounded up to a multiple of this many MB.
    INCREMENT_MB: u32 = "yarn.scheduler.increment-allocation-mb", "1024";
    /// Fair: the same with an optional unit (`512`, `1Gi`); it wins over the last property.
    TYPED_INCREMENT_MB: Option<String> = "yarn.resource-types.memory-mb.increment-allocation", "";
    /// Fair: vcores are rounded up to a multiple of this.
    INCREMENT_VCORES: u32 = "yarn.scheduler.increment-allocation-vcores", "1";
    /// Fair: the same; it wins over the last property.
    TYPED_INCREMENT_VCORES: Option<u32> = "yarn.resource-types.vcores.increment-allocation", "";
    /// Fair: without placement rules, whether an application for `default` goes to a queue named after its user.
    USER_AS_QUEUE: bool = "yarn.scheduler.fair.user-as-default-queue", "true";
    /// Fair: without placement rules, whether a submission may create its queue.
    UNDECLARED_QUEUES: bool = "yarn.scheduler.fair.allow-undeclared-pools", "true";
    /// Fair: whether an application's weight grows with the logarithm of its demand.
    SIZE_WEIGHT: bool = "yarn.scheduler.fair.sizebasedweight", "false";
    /// Fair: whether one heartbeat may bring several containers.
    ASSIGN_MULTIPLE: bool = "yarn.scheduler.fair.assignmultiple", "false";
    /// Fair: if so, whether it stops once it has given out more than half of the node's free resources.
    DYNAMIC_MAX_ASSIGN: bool = "yarn.scheduler.fair.dynamic.max.assign", "true";
    /// Fair: otherwise, the most containers of one heartbeat; -1 is no limit.
    MAX_ASSIGN: i32 = "yarn.scheduler.fair.max.assign", "-1";
    /// Fair: offers passed up before a node in the right rack will do, as a share of the nodes; -1 is none.
    NODE_THRESHOLD: f32 = "yarn.scheduler.fair.locality.threshold.node", "-1";
    /// Fair: further offers passed up before any node will do, likewise.
    RACK_THRESHOLD: f32 = "yarn.scheduler.fair.locality.threshold.rack", "-1";
    /// Fair: the share of the nodes that one application may reserve.
    RESERVABLE_NODES: f32 = "yarn.scheduler.fair.reservable-nodes", "0.05";
    /// Fair: only a container of at least this many increments may reserve a node.
    RESERVATION_THRESHOLD: f32 = "yarn.scheduler.reservation-threshold.increment-multiple", "2";
    /// Fair: milliseconds between updates of demands and fair shares.
    UPDATE_INTERVAL: Time = "yarn.scheduler.fair.update-interval-ms", "500";
    /// Fair: whether starved applications take containers from others.
    FAIR_PREEMPTION: bool = "yarn.scheduler.fair.preemption", "false";
    /// Fair: the use of the cluster above which they may.
    FAIR_PREEMPTION_THRESHOLD: f32 = "yarn.scheduler.fair.preemption.cluster-utilization-threshold", "0.8";
    /// Fair: milliseconds from a container's warning to its kill.
    FAIR_KILL_WAIT: Time = "yarn.scheduler.fair.waitTimeBeforeKill", "15000";
    /// Fair: further milliseconds, after that, before an application may preempt again.
    STARVATION_WAIT: Time = "yarn.scheduler.fair.waitTimeBeforeNextStarvationCheck", "10000";
    /// Fair: whether application masters may be preempted.
    MASTER_PREEMPTION: bool = "yarn.scheduler.fair.am.preemption", "true";
    /// Fair: the same, for one queue.
    QUEUE_MASTER_PREEMPTION: Option<bool> = "yarn.scheduler.fair.am.preemption.<queue>", "";
}
