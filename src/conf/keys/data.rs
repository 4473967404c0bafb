//! Properties of the data path: inputs, sorting, outputs and Streaming.

use crate::conf::Bytes;
use crate::conf::key::keys;

keys! {
    /// The input format of a new-API job that sets none itself.
    INPUT_FORMAT: Option<String> = "mapreduce.job.inputformat.class", "", old ["mapreduce.inputformat.class"];
    /// The input format that Streaming's `-inputformat` chose.
    OLD_INPUT_FORMAT: Option<String> = "mapred.input.format.class", "";
    /// Whether the folders inside an input folder are read too.
    RECURSIVE: bool = "mapreduce.input.fileinputformat.input.dir.recursive", "false", old ["mapred.input.dir.recursive"];
    /// Whether, without recursion, such folders are passed over; otherwise the job is refused.
    IGNORE_SUBFOLDERS: bool = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", "false";
    /// The smallest split, in bytes.
    SPLIT_MIN: i64 = "mapreduce.input.fileinputformat.split.minsize", "0", old ["mapred.min.split.size"];
    /// The largest split, in bytes; the old API heeds it only for combined inputs.
    SPLIT_MAX: Option<u64> = "mapreduce.input.fileinputformat.split.maxsize", "", old ["mapred.max.split.size"];
    /// The default file system; unless it is HDFS, local mode cuts files by the next property.
    FILE_SYSTEM: String = "fs.defaultFS", "file:///", old ["fs.default.name"];
    /// The block size of the local file system.
    LOCAL_BLOCK_SIZE: Bytes = "fs.local.block.size", "33554432";
    /// The lines that NLineInputFormat gives each map.
    LINES_PER_MAP: u64 = "mapreduce.input.lineinputformat.linespermap", "1", old ["mapred.line.input.format.linespermap"];
    /// What ends a record of text; by default LF, CR or CRLF.
    RECORD_DELIMITER: String = "textinputformat.record.delimiter", "";
    /// Lines of this many bytes or more are skipped.
    MAX_LINE: u64 = "mapreduce.input.linerecordreader.line.maxlength", "2147483647",
        old ["mapred.linerecordreader.maxlength"];
    /// Its first byte parts key and value in KeyValueTextInputFormat.
    KEY_VALUE_SEPARATOR: String = "mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t",
        old ["key.value.separator.in.input.line"];

    /// The class of the maps' output keys; by default that of the job's.
    MAP_KEY: Option<String> = "mapreduce.map.output.key.class", "", old ["mapred.mapoutput.key.class"];
    /// The class of the maps' output values; by default that of the job's.
    MAP_VALUE: Option<String> = "mapreduce.map.output.value.class", "", old ["mapred.mapoutput.value.class"];
    /// The partitioner of a new-API job that sets none itself.
    PARTITIONER: Option<String> = "mapreduce.job.partitioner.class", "", old ["mapreduce.partitioner.class"];
    /// The partitioner of an old-API job that sets none itself.
    OLD_PARTITIONER: Option<String> = "mapred.partitioner.class", "";
    /// The comparator that sorts the keys.
    COMPARATOR: Option<String> = "mapreduce.job.output.key.comparator.class", "",
        old ["mapred.output.key.comparator.class"];
    /// The comparator that groups keys for a new-API reducer.
    GROUPING: Option<String> = "mapreduce.job.output.group.comparator.class", "",
        old ["mapred.output.value.groupfn.class"];
    /// The fields that KeyFieldBasedComparator sorts by, as in `-k2,2nr`.
    COMPARATOR_OPTIONS: String = "mapreduce.partition.keycomparator.options", "",
        old ["mapred.text.key.comparator.options"];
    /// The fields that KeyFieldBasedPartitioner hashes, as in `-k1,2`.
    PARTITIONER_OPTIONS: String = "mapreduce.partition.keypartitioner.options", "",
        old ["mapred.text.key.partitioner.options"];
    /// The number of leading fields that KeyFieldBasedPartitioner hashes; it goes over the options.
    PARTITION_FIELDS: Option<u32> = "num.key.fields.for.partition", "";
    /// What parts the fields of a key for those two classes.
    KEY_FIELD_SEPARATOR: String = "mapreduce.map.output.key.field.separator", "\t",
        old ["map.output.key.field.separator"];

    /// The size of a map's sort buffer, in MiB.
    SORT_MB: u32 = "mapreduce.task.io.sort.mb", "100", old ["io.sort.mb"];
    /// The share of the sort buffer at which a map spills.
    SPILL_SHARE: f32 = "mapreduce.map.sort.spill.percent", "0.80", old ["io.sort.spill.percent"];
    /// The most segments that one pass of a merge takes.
    MERGE_FACTOR: u32 = "mapreduce.task.io.sort.factor", "10", old ["io.sort.factor"];
    /// From this many spills, the combiner runs again in a map's merge.
    COMBINE_SPILLS: u32 = "mapreduce.map.combine.minspills", "3", old ["min.num.spills.for.combine"];
    /// A reducer's heap in bytes; by default its `-Xmx`, or else the heap's share of its container.
    REDUCE_HEAP: Option<u64> = "mapreduce.reduce.memory.totalbytes", "", old ["mapred.job.reduce.total.mem.bytes"];
    /// The share of a reducer's heap that holds fetched map output.
    SHUFFLE_SHARE: f32 = "mapreduce.reduce.shuffle.input.buffer.percent", "0.70",
        old ["mapred.job.shuffle.input.buffer.percent"];
    /// A map output above this share of that memory goes straight to disk.
    SHUFFLE_SINGLE_SHARE: f32 = "mapreduce.reduce.shuffle.memory.limit.percent", "0.25";
    /// At this share of that memory, the fetched outputs are merged to disk.
    SHUFFLE_MERGE_SHARE: f32 = "mapreduce.reduce.shuffle.merge.percent", "0.66", old ["mapred.job.shuffle.merge.percent"];
    /// The share of that memory that may stay filled while the reducer runs.
    REDUCE_INPUT_SHARE: f32 = "mapreduce.reduce.input.buffer.percent", "0.0",
        old ["mapred.job.reduce.input.buffer.percent"];
    /// Whether the values of each key come in an order drawn from the seed, to catch reducers that depend on it.
    SHUFFLE_VALUES: bool = "yarnlab.reduce.shuffle-values", "false";
    /// The real memory that holds map output in one run; the rest goes to temporary files.
    MAP_OUTPUT_MEMORY: Bytes = "yarnlab.shuffle.memory", "640m";

    /// The class of the job's output keys.
    OUTPUT_KEY: Option<String> = "mapreduce.job.output.key.class", "", old ["mapred.output.key.class"];
    /// The class of the job's output values.
    OUTPUT_VALUE: Option<String> = "mapreduce.job.output.value.class", "", old ["mapred.output.value.class"];
    /// The output format of a new-API job that sets none itself.
    OUTPUT_FORMAT: Option<String> = "mapreduce.job.outputformat.class", "", old ["mapreduce.outputformat.class"];
    /// How the names of a new-API job's parts start.
    BASE_NAME: String = "mapreduce.output.basename", "part";
    /// What stands between key and value in text output.
    OUTPUT_SEPARATOR: String = "mapreduce.output.textoutputformat.separator", "\t",
        old ["mapred.textoutputformat.separator"];
    /// Whether the output is compressed.
    COMPRESS: bool = "mapreduce.output.fileoutputformat.compress", "false", old ["mapred.output.compress"];
    /// The codec of the output: DefaultCodec, DeflateCodec, GzipCodec or BZip2Codec.
    CODEC: String = "mapreduce.output.fileoutputformat.compress.codec", "org.apache.hadoop.io.compress.DefaultCodec",
        old ["mapred.output.compression.codec"];
    /// What a compressed SequenceFile compresses: NONE, each RECORD, or each BLOCK.
    COMPRESSION_TYPE: String = "mapreduce.output.fileoutputformat.compress.type", "RECORD",
        old ["mapred.output.compression.type"];
    /// The bytes of keys and values that make a block of a SequenceFile.
    SEQUENCE_BLOCK: u64 = "io.seqfile.compress.blocksize", "1000000";
    /// 2 publishes a part when its task commits; 1 waits for the job's commit.
    COMMITTER_VERSION: u32 = "mapreduce.fileoutputcommitter.algorithm.version", "2";
    /// Whether a job that succeeds writes `_SUCCESS`.
    MARK_SUCCESS: bool = "mapreduce.fileoutputcommitter.marksuccessfuljobs", "true";
    /// The most counters that a task may have.
    MAX_COUNTERS: u32 = "mapreduce.job.counters.max", "120", old ["mapreduce.job.counters.limit"];

    /// The form of a mapper script's input: text, keyonlytext or rawbytes.
    STREAM_MAP_INPUT: String = "stream.map.input", "text";
    /// The form of a mapper script's output.
    STREAM_MAP_OUTPUT: String = "stream.map.output", "text";
    /// The form of a reducer or combiner script's input.
    STREAM_REDUCE_INPUT: String = "stream.reduce.input", "text";
    /// The form of a reducer or combiner script's output.
    STREAM_REDUCE_OUTPUT: String = "stream.reduce.output", "text";
    /// Whether a mapper script gets values alone; by default only with TextInputFormat.
    STREAM_IGNORE_KEY: Option<bool> = "stream.map.input.ignoreKey", "";
    /// What stands between key and value in a mapper script's input.
    STREAM_MAP_INPUT_SEPARATOR: String = "stream.map.input.field.separator", "\t";
    /// What parts the fields of a mapper script's output.
    STREAM_MAP_OUTPUT_SEPARATOR: String = "stream.map.output.field.separator", "\t";
    /// How many of those fields are the key.
    STREAM_MAP_KEY_FIELDS: i32 = "stream.num.map.output.key.fields", "1";
    /// What stands between key and value in a reducer or combiner script's input.
    STREAM_REDUCE_INPUT_SEPARATOR: String = "stream.reduce.input.field.separator", "\t";
    /// What parts the fields of a reducer or combiner script's output.
    STREAM_REDUCE_OUTPUT_SEPARATOR: String = "stream.reduce.output.field.separator", "\t";
    /// How many of those fields are the key.
    STREAM_REDUCE_KEY_FIELDS: i32 = "stream.num.reduce.output.key.fields", "1";
    /// Whether a script's exit code other than 0 fails its attempt.
    STREAM_EXIT_FAILS: bool = "stream.non.zero.exit.is.failure", "true";
    /// How the lines on a script's standard error that set counters start.
    STREAM_REPORTER: String = "stream.stderr.reporter.prefix", "reporter:";
    /// The variables of `-cmdenv`, as `NAME=VALUE` with spaces between.
    STREAM_ENVIRONMENT: String = "stream.addenvironment", "";
    /// Properties are cut to this length in a script's environment; -1 leaves them whole.
    STREAM_TRUNCATE: i64 = "stream.jobconf.truncate.limit", "-1";
    /// Variables for a map's script on YARN, as `NAME=VALUE` with commas between.
    MAP_ENVIRONMENT: Option<String> = "mapreduce.map.env", "", old ["mapred.map.child.env"];
    /// Variables for a reducer's script on YARN.
    REDUCE_ENVIRONMENT: Option<String> = "mapreduce.reduce.env", "", old ["mapred.reduce.child.env"];
    /// Variables for the tasks that have none of their own.
    CHILD_ENVIRONMENT: String = "mapred.child.env", "";
    /// The regular expression that parts fields for FieldSelectionMapReduce.
    FIELD_SEPARATOR: String = "mapreduce.fieldsel.data.field.separator", "\t", old ["mapred.data.field.separator"];
    /// The fields that it makes key and value in the map, as in `2,0:1,3-`.
    MAP_FIELDS: String = "mapreduce.fieldsel.map.output.key.value.fields.spec", "0-:",
        old ["map.output.key.value.fields.spec"];
    /// The fields that it makes key and value in the reducer.
    REDUCE_FIELDS: String = "mapreduce.fieldsel.reduce.output.key.value.fields.spec", "0-:",
        old ["reduce.output.key.value.fields.spec"];
    /// The pattern of RegexMapper.
    REGEX: String = "mapreduce.mapper.regex", "", old ["mapred.mapper.regex"];
    /// The group of that pattern that it counts.
    REGEX_GROUP: u32 = "mapreduce.mapper.regexmapper..group", "0", old ["mapred.mapper.regex.group"];

    /// The keys that terasort samples.
    TERA_SAMPLE: u64 = "mapreduce.terasort.partitions.sample", "100000";
    /// The most splits that it samples them from.
    TERA_SAMPLED_SPLITS: u32 = "mapreduce.terasort.num.partitions", "10";
    /// Whether terasort partitions by the first three bytes, with no sample.
    TERA_SIMPLE: bool = "mapreduce.terasort.simplepartitioner", "false";
    /// Copies of each block of terasort's output.
    TERA_REPLICATION: u32 = "mapreduce.terasort.output.replication", "1";
}
