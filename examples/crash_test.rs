//! A failure test as a short story, and then a search for the failures that nobody thought of.
//!
//! `cargo run --example crash_test`

use std::error::Error;

use yarnlab::lab::explore::{Schedules, Search, explore};
use yarnlab::sim::World;
use yarnlab::terms::AttemptState;

fn main() -> Result<(), Box<dyn Error>> {
    let scenario = yarnlab::load(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/wordcount/wordcount.toml"))?;
    let mut calm = World::in_memory(&scenario)?;
    calm.finish()?;

    let mut world = World::in_memory(&scenario)?;
    let count = world.job("count").ok_or("the scenario has no such job")?;
    assert!(world.run_until_maps_done(count, 1.0));
    let node = count.attempts(&world)[0].node.ok_or("a map that ran has a node")?;
    world.crash_node(node)?;
    assert!(count.wait_for_completion(&mut world));

    assert_eq!(count.output(&world)?, count.output(&calm)?);
    let redone = count.attempts(&world).iter().filter(|attempt| attempt.state != AttemptState::Succeeded).count();
    println!("{node} crashed. The job lost {redone} attempts, and took {} in place of {}.", world.now(), calm.now());

    let explored = explore(&scenario, &Search::new(Schedules::Drawn(500)), |_, _| ())?;
    assert_eq!(explored.failure, None);
    println!("{} schedules of faults found nothing wrong.", explored.runs);
    Ok(())
}
