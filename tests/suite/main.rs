//! Every integration test, in one binary so that it links once.

mod expectations;
mod properties;
mod run_folder;
mod scenarios;
mod schedulers;
mod traces;
mod workspace;
