//! A job of your own, in Rust: the highest temperature of each year, on the textbook cluster.
//!
//!     cargo run --example max_temperature

use std::fs;

use yarnlab::conf::Conf;
use yarnlab::exec::{Context, Datum, Fold, JobDefinition, Mapper, Reducer, TaskResult, Values};
use yarnlab::sim::{Job, Options, World};

/// Reads lines such as `1950,-11`.
#[derive(Clone)]
struct ByYear;

impl Mapper for ByYear {
    fn map(&mut self, _offset: Datum, line: Datum, context: &mut Context) -> TaskResult {
        match line.text().split_once(',') {
            Some((year, degrees)) => context.write(year, degrees.parse::<i32>()?),
            None => context.count("Readings", "malformed", 1),
        }
    }
}

/// As a combiner, a fold lets each map aggregate in a hash table.
#[derive(Clone)]
struct Highest;

impl Fold for Highest {
    type Value = i32;

    fn fold(&self, left: i32, right: i32) -> i32 {
        left.max(right)
    }
}

#[derive(Clone)]
struct Report;

impl Reducer for Report {
    fn reduce(&mut self, year: Datum, readings: &mut Values, context: &mut Context) -> TaskResult {
        let mut highest = i32::MIN;
        while let Some(reading) = readings.next_value() {
            highest = highest.max(reading.get()?);
        }
        context.write(year, format!("{highest} °C"))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("north.csv"), "1949,11\n1950,-11\n1950,22\n")?;
    fs::write(folder.path().join("south.csv"), "1949,31\nno reading\n1950,0\n")?;

    let definition = JobDefinition::new("max temperature", Conf::default())
        .with_folder(folder.path())
        .with_input("*.csv")
        .with_output("out")
        .with_mapper(ByYear)
        .with_fold_combiner(Highest)
        .with_reducer(Report)
        .pure();

    let mut world = World::new(&yarnlab::textbook(), Options::default())?;
    let job = Job::submit(&mut world, definition)?;
    if !job.wait_for_completion(&mut world) {
        return Err("the job failed".into());
    }
    println!("The job ended at {} of virtual time.", world.now());
    print!("{}", fs::read_to_string(folder.path().join("out/part-r-00000"))?);
    Ok(())
}
