//! Configurations that are refused, and what `check` says of those that are not.

use std::fs;

use yarnlab::conf::Conf;
use yarnlab::terms::Resource;
use yarnlab::yarn::ResourceManager;
use yarnlab::yarn::scheduler::{Description, Policies};

use super::{GIB, Rig, conf};

fn describe(conf: &Conf, nodes: u32) -> Description {
    Rig::new(conf, nodes).rm.describe(Resource::new(1536, 1), GIB)
}

fn error(conf: &Conf) -> String {
    ResourceManager::new(conf, &Policies::default()).err().expect("an error").to_string()
}

#[test]
fn what_hadoop_will_not_start_with_is_refused() {
    for (scheduler, settings, expected) in [
        ("fifo", "yarn.scheduler.minimum-allocation-mb=9000", "maximum-allocation-mb is 8192"),
        ("capacity", "~root.queues=a,b\n~root.a.capacity=40\n~root.b.capacity=50", "add up to 90"),
        ("capacity", "~root.queues=a,b\n~root.a.capacity=40\n~root.b.capacity=2w", "mix percentages, weights"),
        ("capacity", "~root.queues=a\n~root.a.capacity=lots", "root.a.capacity is `lots`"),
        (
            "capacity",
            "~root.queues=a\n~root.a.capacity=[memory=9]\n~root.a.maximum-capacity=[memory=8]",
            "greater than",
        ),
        ("capacity", "~root.default.maximum-allocation-mb=9000", "above the cluster's maximum"),
        ("capacity", "~root.default.ordering-policy=lifo", "write fifo or fair"),
        ("capacity", "~queue-mappings=u:bob:nowhere", "names `nowhere`"),
        ("fair", "<queue name='a'><weight>heavy</weight></queue>", "<weight> is `heavy`"),
        ("fair", "<queue name='a'><maxResources>4 gb</maxResources></queue>", "<maxResources> is `4 gb`"),
        ("fair", "<queue name='a'><maxAMShare>1</maxAMShare><queue name='b'/></queue>", "is a parent queue"),
        ("fair", "<queue name='root'/><queue name='a'/>", "beside the root"),
        ("fair", "<queuePlacementPolicy><rule name='specified'/></queuePlacementPolicy>", "past this last rule"),
        (
            "fair",
            "<queuePlacementPolicy><rule name='user'/><rule name='reject'/></queuePlacementPolicy>",
            "never be reached",
        ),
    ] {
        let error = error(&conf(scheduler, settings));
        assert!(error.contains(expected), "{settings} gave {error}");
    }
}

#[test]
fn an_allocation_file_is_found_in_the_folder_whatever_its_path_on_the_cluster() {
    let folder = tempfile::tempdir().unwrap();
    let mut conf = Conf::in_dir(folder.path());
    conf.set(
        "yarn.resourcemanager.scheduler.class",
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
    );
    assert_eq!(describe(&conf, 1).queues.len(), 1, "no file is needed");
    conf.set("yarn.scheduler.fair.allocation.file", "/etc/hadoop/conf.cluster/pools.xml");
    assert!(error(&conf).starts_with("cannot find the allocation file"));

    let write = |weight| {
        let xml = format!(
            "\u{feff}<?xml version='1.0'?>\r\n<allocations>\r\n<pool name=' etl '><weight> {weight}<!-- x --> </weight></pool>\r\n<pool name='web'/></allocations>"
        );
        fs::write(folder.path().join("pools.xml"), xml).unwrap();
    };
    write("3.0");
    let etl = &describe(&conf, 1).queues[1];
    assert_eq!((&*etl.path, etl.share), ("root.etl", 0.75));
    write("3,0");
    assert!(error(&conf).contains("pools.xml:3: <weight> is `3,0`"));
}

#[test]
fn the_tree_shows_effective_shares_and_limits() {
    let settings = "~root.queues=prod,dev\n~root.prod.capacity=40\n~root.dev.capacity=60\n~root.dev.maximum-capacity=75
        ~root.dev.queues=eng\n~root.dev.eng.capacity=100\n~root.dev.eng.ordering-policy=fair";
    let description = describe(&conf("capacity", settings), 20);
    let expected = "\
Scheduler: capacity, with containers from 1024 MB to 8192 MB
  root     100.00% = 163840 MB; at most 163840 MB
    dev     60.00% = 98304 MB; at most 122880 MB
      eng   60.00% = 98304 MB; at most 122880 MB, a user 98304 MB, AMs 10240 MB; fair order
    prod    40.00% = 65536 MB; at most 163840 MB, a user 65536 MB, AMs 7168 MB; fifo order
";
    assert_eq!((description.to_string().as_str(), description.warnings), (expected, vec![]));
}

#[test]
fn traps_are_pointed_out() {
    let tiny = "~root.queues=a,b\n~root.a.capacity=1\n~root.b.capacity=99\n~maximum-am-resource-percent=0.5";
    for (scheduler, settings, expected) in [
        ("capacity", "", "root.default: its AM share of 2048 MB admits one job at a time"),
        ("capacity", tiny, "root.a: its guarantee of 163 MB rounds to nothing"),
        ("capacity", tiny, "root.a: a task can never fit beside its AM of 2048 MB: a user may hold 1024 MB"),
        ("capacity", "~root.default.maximum-capacity=15", "a task of 1024 MB can never fit beside its AM"),
        ("capacity", "~root.default.maximum-allocation-mb=1024", "an AM is refused"),
        ("fair", "<queue name='a'><maxAMShare>0.1</maxAMShare></queue>", "admits no job"),
        ("fair", "<queueMaxAMShareDefault>0.2</queueMaxAMShareDefault>", "root: its AM share of 3277 MB"),
        ("fair", "<queue name='a'><maxRunningJobs>1</maxRunningJobs></queue>", "Hadoop ignores <maxRunningJobs>"),
        ("fair", "<queue name='a'><schedulingPolicy>drf</schedulingPolicy></queue>", "does not create root.a"),
    ] {
        let warnings = describe(&conf(scheduler, settings), 2).warnings;
        assert!(warnings.iter().any(|warning| warning.contains(expected)), "{settings} gave {warnings:#?}");
    }
}

#[test]
fn absurd_factors_are_limits_like_any_other() {
    for value in ["1e30", "-1e30", "0"] {
        let names = ["user-limit-factor", "minimum-user-limit-percent", "maximum-am-resource-percent"];
        let capacity = names.map(|name| format!("~root.default.{name}={value}\n")).concat();
        let fair = format!("<queue name='alice'><weight>{value}</weight><maxAMShare>{value}</maxAMShare></queue>");
        for (scheduler, settings) in [("capacity", capacity), ("fair", fair)] {
            let mut rig = Rig::new(&conf(scheduler, &settings), 2);
            let accepted = rig.try_submit("default", "alice");
            rig.run(2);
            let started = accepted.is_ok_and(|app| rig.held_mb(app) > 0);
            assert!(started || value != "1e30", "{settings}");
            assert!(!rig.rm.describe(GIB, GIB).queues.is_empty());
        }
    }
}

#[test]
fn a_managed_parent_gains_a_queue_for_each_mapped_user() {
    let settings = "~root.queues=users\n~root.users.capacity=100\n~root.users.auto-create-child-queue.enabled=true
        ~root.users.leaf-queue-template.capacity=50\n~queue-mappings=u:%user:users.%user";
    let mut rig = Rig::new(&conf("capacity", settings), 4);
    assert_eq!(rig.try_submit("users.dave", "dave").unwrap_err().category(), "unknown-queue");
    for user in ["alice", "bob", "carol.b"] {
        let app = rig.start("default", user);
        assert_eq!(rig.held_mb(app), 1024);
    }
    let shares: Vec<_> = rig.rm.queues()[2..].iter().map(|queue| (queue.path.to_string(), queue.share)).collect();
    let expected = [("root.users.alice", 0.5), ("root.users.bob", 0.5), ("root.users.carol_dot_b", 0.0)];
    assert_eq!(shares, expected.map(|(path, share)| (path.to_owned(), share)));
}
