//! Finds properties that were set for a job and can have no effect on it.

use super::{Api, JobDefinition};
use crate::conf::Origin;
use crate::conf::keys::{data, job};

/// A warning for each. Properties of site files are meant for many jobs, and are left alone.
pub fn warnings(definition: &JobDefinition) -> Vec<String> {
    let (conf, code) = (definition.conf(), &definition.code);
    let is_set = |name: &str| conf.text(name).is_some();
    let is_own = |name: &str| match conf.origin(name) {
        Origin::File { path, .. } => path.extension().is_none_or(|extension| extension != "xml"),
        _ => is_set(name),
    };
    let format = conf.text(data::OLD_INPUT_FORMAT.name()).or(conf.text(data::INPUT_FORMAT.name())).unwrap_or_default();
    let by_fields = [data::PARTITIONER, data::OLD_PARTITIONER]
        .iter()
        .filter_map(|key| conf.text(key.name()))
        .any(|class| class.contains("KeyField"));
    let reduces = conf.get(&job::REDUCES).unwrap_or(1);
    let (old, sorted) = (code.api == Api::Old, is_set(data::COMPARATOR.name()) || code.sort_order.is_some());
    let comparator =
        format!("-D {}=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator", data::COMPARATOR.name());
    let no_partitioner = "without -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner";
    let rules = [
        (data::COMPARATOR_OPTIONS.name(), !sorted, format!("without {comparator}")),
        (data::COMPARATOR.name(), reduces == 0, "with no reducers, since nothing is sorted".into()),
        (data::PARTITIONER_OPTIONS.name(), !by_fields && code.partitioner.is_none(), no_partitioner.into()),
        (data::PARTITION_FIELDS.name(), !by_fields && code.partitioner.is_none(), no_partitioner.into()),
        (data::GROUPING.name(), old, "on a Streaming job, whose reducer finds its groups itself".into()),
        (
            data::SPLIT_MAX.name(),
            old && !format.contains("Combine"),
            format!("on a Streaming job; set {}", job::MAPS.name()),
        ),
        (
            job::MAPS.name(),
            !old && !definition.inputs.is_empty(),
            format!("on this program; set {}", data::SPLIT_MAX.name()),
        ),
        (data::LINES_PER_MAP.name(), !format.contains("NLine"), "without NLineInputFormat".into()),
        (
            data::RECORD_DELIMITER.name(),
            format.contains("KeyValue") || format.contains("NLine"),
            format!("on {format}"),
        ),
        (
            data::CODEC.name(),
            conf.get(&data::COMPRESS) == Ok(false),
            format!("without -D {}=true", data::COMPRESS.name()),
        ),
    ];
    let idle = rules.into_iter().filter(|(name, idle, _)| *idle && is_own(name));
    idle.map(|(name, _, reason)| format!("{name} has no effect {reason}")).collect()
}
