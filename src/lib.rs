//! A deterministic simulator of Hadoop MapReduce on YARN.

pub mod conf;

pub mod engine;

pub mod terms;

pub mod yarn;
