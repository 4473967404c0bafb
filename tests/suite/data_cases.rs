//! Part files and counters, against what real Hadoop wrote for the same commands.

use std::process::Command;

fn replay(group: &str) {
    let check = Command::new("python3")
        .args(["tests/hadoop/cases/data.py", "check", "tests/hadoop/cases/data", "--group", group])
        .args(["--yarnlab", env!("CARGO_BIN_EXE_yarnlab")])
        .output()
        .unwrap();
    assert!(check.status.success(), "{}", String::from_utf8_lossy(&[check.stdout, check.stderr].concat()));
}

#[test]
fn word_counts_agree_with_the_recordings() {
    replay("wordcount");
}

#[test]
fn example_programs_agree_with_the_recordings() {
    replay("examples");
}

#[test]
fn streaming_jobs_agree_with_the_recordings() {
    replay("streaming");
}
