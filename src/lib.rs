//! A deterministic simulator of Hadoop MapReduce on YARN.
