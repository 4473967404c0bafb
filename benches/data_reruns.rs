//! How often a word count of six maps and four reducers can be played again, as a search for faults does.

use std::time::Instant;

use yarnlab::exec::{Memo, RunnerOptions};
use yarnlab::sim::{Options, World};

const RUNS: u64 = 3000;
const SCENARIO: &str = r#"
    [[job]]
    name = "count"
    program = "wordcount"
    input = ["books"]
    conf = { "mapreduce.job.reduces" = 4 }
"#;

#[expect(clippy::disallowed_methods, reason = "a benchmark reads the clock")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    std::fs::create_dir(folder.path().join("books"))?;
    for book in 1..=6 {
        let text: String = (0..30_000_u64).map(|word| format!("w{}\n", word * word % (4000 + book))).collect();
        std::fs::write(folder.path().join(format!("books/{book}.txt")), text)?;
    }
    let (mut scenario, memo) = (yarnlab::parse(SCENARIO, folder.path())?, Memo::default());
    let start = Instant::now();
    for seed in 0..RUNS {
        scenario.seed = seed;
        let runner = RunnerOptions { in_memory: true, memo: Some(memo.clone()), ..Default::default() };
        let mut world = World::new(&scenario, Options { runner, ..Default::default() })?;
        assert!(world.job("count").is_some_and(|job| job.wait_for_completion(&mut world)));
    }
    println!("{:.0} runs a second", RUNS as f64 / start.elapsed().as_secs_f64());
    Ok(())
}
