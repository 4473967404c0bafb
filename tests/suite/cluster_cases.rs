//! Whole jobs, against what a real Hadoop cluster did with the same scenarios.

use std::process::Command;

#[test]
fn states_attempts_and_times_agree_with_the_recordings() {
    let check = Command::new("python3")
        .args(["tests/hadoop/cases/cluster.py", "check", "tests/hadoop/cases/cluster", "--parallel", "2"])
        .args(["--yarnlab", env!("CARGO_BIN_EXE_yarnlab")])
        .output()
        .unwrap();
    assert!(
        check.status.success(),
        "{}{}",
        String::from_utf8_lossy(&check.stdout),
        String::from_utf8_lossy(&check.stderr)
    );
}
