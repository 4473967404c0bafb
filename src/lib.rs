//! A deterministic simulator of Hadoop MapReduce on YARN.

pub mod cli;
pub mod conf;
pub mod engine;
pub mod exec;
pub mod hardware;
pub mod hdfs;
pub mod journal;
pub mod lab;
pub mod mapreduce;
pub mod programs;
pub mod report;
pub mod scenario;
pub mod sim;
pub mod terms;
pub mod yarn;

use std::path::Path;

use conf::InputError;
use scenario::{LoadOptions, Registry, Scenario, Source};

/// The bundled programs and policies. Add your own, then pass it to [`cli::main`] or [`LoadOptions::new`].
pub fn registry() -> Registry {
    Registry { programs: programs::bundled(), policies: Default::default() }
}

/// Loads a scenario file. [`Scenario::load`] takes options.
pub fn load(path: impl AsRef<Path>) -> Result<Scenario, InputError> {
    Scenario::load(&Source::read(path.as_ref())?, &LoadOptions::new(registry()))
}

/// Loads a scenario from its text, whose paths are relative to `folder`.
pub fn parse(text: &str, folder: impl AsRef<Path>) -> Result<Scenario, InputError> {
    Scenario::load(&Source::parse(text, folder.as_ref())?, &LoadOptions::new(registry()))
}

/// Two racks of four nodes, with Hadoop's defaults on YARN, and no jobs.
pub fn textbook() -> Scenario {
    Scenario::load(&Source::default(), &LoadOptions::new(registry())).expect("the defaults are valid")
}
