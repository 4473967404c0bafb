//! Scripts against the transcripts that YARN 3.4.2 gave.

use std::fs;
use std::path::Path;

use yarnlab::conf::InputError;
use yarnlab::yarn::scheduler::Policies;
use yarnlab::yarn::script::{IdleHeartbeats, play_with};

fn play(script: &str, idle: IdleHeartbeats) -> Result<String, InputError> {
    let mut transcript = Vec::new();
    play_with(Path::new("test.script"), script, &Policies::default(), idle, &mut transcript)?;
    Ok(String::from_utf8(transcript).unwrap())
}

#[test]
fn every_recording_is_matched_whether_idle_heartbeats_are_skipped_or_played() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hadoop/cases/schedulers");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "script")).collect();
    assert!(scripts.len() > 30);
    for path in scripts {
        let recorded = fs::read_to_string(path.with_extension("transcript")).unwrap();
        for idle in [IdleHeartbeats::Skipped, IdleHeartbeats::Played] {
            let ours = play(&fs::read_to_string(&path).unwrap(), idle).unwrap();
            let first_difference = ours.lines().zip(recorded.lines()).find(|(ours, yarn)| ours != yarn);
            assert!(ours == recorded, "{} ({idle:?}): ours and YARN's are {first_difference:?}", path.display());
        }
    }
}

#[test]
fn a_script_saved_on_windows_plays_the_same() {
    let script =
        "scheduler fair\n<allocations>\n<queue name=\"a\"/>\n</allocations>\nnode n1 /r1 8192x8\nsubmit x queue=a\n";
    let saved = format!("\u{feff}{}", script.replace('\n', " \r\n").replace("node ", "node\t"));
    assert_eq!(play(&saved, IdleHeartbeats::Skipped).unwrap(), "6: accept x root.a\n");
}

#[test]
fn a_wrong_script_is_refused_with_its_line() {
    for (script, expected) in [
        ("", "test.script: the script does not name its scheduler"),
        ("scheduler lottery\n", "test.script:1: there is no scheduler `lottery`"),
        ("scheduler fifo\nnode n1 /r1 8g\n", "test.script:2: `8g` is not a size"),
        ("scheduler fifo\nnode n1 /r1 1x1\nnode n1 /r1 1x1\n", "test.script:3: node n1 was declared before"),
        ("scheduler fifo\nheartbeat n1\nnode n1 /r1 1x1\n", "test.script:2: there is no node n1"),
        ("scheduler fifo\nsubmit a\nset x y\n", "test.script:3: `set` comes after the first command"),
        ("scheduler fifo\nsubmit a\nallocate a ask 20 1024x1 *=-1\n", "test.script:3: `-1` is not a number"),
        ("scheduler fair\n<allocations>\nsubmit a\n", "test.script:2: `<allocations>` is never closed"),
        (
            "scheduler fair\n\n<allocations>\n<queue name=\"a.b\"/>\n</allocations>\n",
            "test.script:4: a queue is named `a.b`",
        ),
        ("scheduler capacity\nset yarn.scheduler.capacity.node-locality-delay soon\n", "test.script:2: yarn.scheduler"),
    ] {
        let error = play(script, IdleHeartbeats::Skipped).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{script:?} gave {error}");
    }
}
