//! What the bundled scenarios about failures say of themselves.

use crate::workspace::{Row, Workspace, assert_has};

fn with_bundled(name: &str) -> Workspace {
    let workspace = Workspace::with(&[]);
    workspace.yarnlab(&format!("new {name}"), 0);
    workspace
}

fn attempts(workspace: &Workspace, kind: &str, state: &str) -> Vec<Row> {
    let rows = workspace.rows("run/attempts.csv").into_iter();
    rows.filter(|row| row["type"] == kind && row["state"] == state).collect()
}

#[test]
fn one_fault_makes_a_random_partition_lose_and_double_rows() {
    let workspace = with_bundled("random-partition");
    let found = workspace.yarnlab("explore random-partition --report search", 1).stdout;
    assert_has(&found, &["to this one", "lines missing", "lines not expected", "wrote part 00001 from"]);
    assert_eq!(workspace.read("search/failure.toml").matches("[[fault]]").count(), 1);

    workspace.yarnlab("run search/failure.toml --report run", 1);
    assert_eq!(workspace.column("run/jobs.csv", "state"), ["SUCCEEDED"]);
    let output = String::from_utf8(workspace.tree("run/output").into_values().flatten().collect()).unwrap();
    let copies: Vec<usize> = (1..=80).map(|row| output.matches(&format!("row-{row:03}")).count()).collect();
    assert!(copies.contains(&0) && copies.iter().any(|&count| count > 1), "{copies:?}");

    let hashed = "--set 'job.spread.mapper=sh spread.sh hashed'";
    workspace.yarnlab(&format!("run search/failure.toml --report run {hashed}"), 0);
    workspace.yarnlab(&format!("explore random-partition --report search --runs 20 {hashed}"), 0);
    assert!(!workspace.path("search/failure.toml").exists());
}

#[test]
fn a_speculative_twin_repeats_a_side_effect_but_not_the_output() {
    let workspace = with_bundled("side-effect");
    workspace.yarnlab("run side-effect --report run", 0);
    assert_eq!(attempts(&workspace, "map", "SUCCEEDED").iter().filter(|map| map["speculative"] == "true").count(), 1);
    let output = workspace.tree("run/output/bill");
    assert_eq!(workspace.read("run/output/bill.sent").lines().count(), 8);

    let failed = workspace.yarnlab("run side-effect --report run -D mapreduce.map.speculative=false", 1).stderr;
    assert_has(&failed, &["some invoices were sent twice"]);
    assert_eq!(workspace.read("run/output/bill.sent").lines().count(), 6);
    assert_eq!(workspace.tree("run/output/bill"), output);
}

#[test]
fn a_cut_link_fails_a_finished_map_or_the_reducer_and_is_named() {
    let workspace = with_bundled("cut-link");
    for (flags, code, kind, cause) in [
        ("", 0, "map", "Too many fetch failures"),
        ("--set cluster.nodes.small.memory=3GiB", 1, "reduce", "bailing-out"),
    ] {
        workspace.yarnlab(&format!("run cut-link --report run {flags}"), code);
        assert_has(&attempts(&workspace, kind, "FAILED")[0]["diagnostics"], &[cause, "link between node2 and node4"]);
        assert!(!workspace.read("run/events.jsonl").contains("node-removed"), "heartbeats go on");
    }
}

#[test]
fn early_reducers_are_killed_when_another_queue_takes_the_map_slots() {
    let workspace = with_bundled("early-reducers");
    let wasted = || workspace.summary("run").metrics["wasted"].unwrap();
    workspace.yarnlab("run early-reducers --report run --detail attempts", 0);
    let killed = attempts(&workspace, "reduce", "KILLED");
    assert!(!killed.is_empty() && killed.iter().all(|row| row["diagnostics"].contains("Reducer preempted")));
    assert!(wasted() > 0.01);

    let late = "-D mapreduce.job.reduce.slowstart.completedmaps=1.0";
    workspace.yarnlab(&format!("run early-reducers --report run --detail attempts {late}"), 0);
    assert_eq!((attempts(&workspace, "reduce", "KILLED").len(), wasted()), (0, 0.0));
}

#[test]
fn shuffled_values_expose_a_reducer_that_keeps_the_first() {
    let workspace = with_bundled("first-value");
    workspace.yarnlab("run first-value", 0);
    let shuffled = "run first-value -D yarnlab.reduce.shuffle-values=true";
    assert_has(&workspace.yarnlab(shuffled, 1).stderr, &["part-00000 line", "expected"]);
    workspace.yarnlab(&format!("{shuffled} --set 'job.cheapest.reducer=python3 first.py least'"), 0);
}
