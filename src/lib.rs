//! A deterministic simulator of Hadoop MapReduce on YARN.

pub mod conf;

pub mod engine;

pub mod terms;

pub mod yarn;

pub mod hardware;

pub mod journal;

pub mod mapreduce;

pub mod scenario;

pub mod exec;
pub mod report;

pub mod programs;

pub mod hdfs;

pub mod sim;
