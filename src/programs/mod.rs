//! The bundled programs. Each is written on the public API, as a user would write it, and takes Hadoop's arguments.

mod aggregate;
mod fields;
mod grep;
mod join;
mod pattern;
mod pi;
mod secondary_sort;
mod sleep;
mod sort;
mod streaming;
mod tera;
mod words;

use crate::exec::Programs;

/// Every bundled program, by name.
pub fn bundled() -> Programs {
    let mut programs = Programs::default();
    programs.register("aggregatewordcount", aggregate::word_count);
    programs.register("grep", grep::plan);
    programs.register("join", join::plan);
    programs.register("pi", pi::plan);
    programs.register("secondarysort", secondary_sort::plan);
    programs.register("sleep", sleep::plan);
    programs.register("sort", sort::plan);
    programs.register("streaming", streaming::plan);
    programs.register("teragen", tera::generate);
    programs.register("terasort", tera::sort);
    programs.register("teravalidate", tera::validate);
    programs.register("wordcount", words::count);
    programs.register("wordmean", words::mean);
    programs.register("wordmedian", words::median);
    programs
}
