//! Each limit records why it said no, and while only limits stand in the way no heartbeat is wanted.

use yarnlab::terms::{NodeId, Refusal};
use yarnlab::yarn::RmEvent;

use super::{GIB, Rig, conf};

const TWO_QUEUES: &str = "~root.queues=a,b\n~root.a.capacity=25\n~root.b.capacity=75";

#[test]
fn a_limit_on_containers_names_its_numbers_and_property() {
    let capped = format!("{TWO_QUEUES}\n~root.a.user-limit-factor=9\n~root.a.maximum-capacity=50");
    for (scheduler, settings, expected) in [
        (
            "capacity",
            TWO_QUEUES,
            "user alice holds <memory:5120, vCores:5> of queue root.a, above the user limit of <memory:4096, vCores:1> \
             (yarn.scheduler.capacity.root.a.user-limit-factor)",
        ),
        ("capacity", &capped, "does not fit (yarn.scheduler.capacity.root.a.maximum-capacity)"),
        (
            "fair",
            "<queue name='a'><maxResources>25%</maxResources></queue>",
            "queue root.a holds <memory:4096, vCores:4> and may hold <memory:4096, vCores:4>, so <memory:1024, vCores:1> \
             more does not fit (maxResources of root.a in the allocation file)",
        ),
    ] {
        let mut rig = Rig::new(&conf(scheduler, settings), 2);
        let app = rig.start("a", "alice");
        rig.ask(app, GIB, 50);
        rig.run(10);
        let refusal = rig.rm.waiting_for(app).unwrap();
        assert!(refusal.to_string().ends_with(expected), "{refusal}");
        assert!(!rig.rm.wants_heartbeats() && rig.rm.next_timer().is_none(), "{settings}");
        let reports = rig.events.iter().filter(|event| matches!(event, RmEvent::Refused { .. }));
        assert_eq!(reports.count(), 1, "a reason that stays the same is reported once");
        assert_eq!(serde_json::from_str::<Refusal>(&serde_json::to_string(&refusal).unwrap()).unwrap(), refusal);
    }
}

#[test]
fn every_application_behind_a_limit_on_masters_knows_why_it_waits() {
    for (scheduler, settings, property) in [
        ("capacity", "", "yarn.scheduler.capacity.maximum-am-resource-percent"),
        ("capacity", "~root.default.max-parallel-apps=1", "yarn.scheduler.capacity.root.default.max-parallel-apps"),
        ("fair", "<queueMaxAMShareDefault>0.2</queueMaxAMShareDefault>", "maxAMShare of root.alice"),
        ("fair", "<userMaxAppsDefault>1</userMaxAppsDefault>", "userMaxAppsDefault"),
    ] {
        let mut rig = Rig::new(&conf(scheduler, settings), 1);
        let apps: Vec<_> = (0..4).map(|_| rig.start("default", "alice")).collect();
        assert_eq!(rig.rm.waiting_for(apps[0]), None);
        for &app in &apps[1..] {
            let named = rig.rm.waiting_for(app).unwrap().property().unwrap();
            assert!(named.starts_with(property), "{named}");
        }
        assert!(!rig.rm.wants_heartbeats(), "{scheduler} {settings}");
        rig.rm.kill_application(rig.now, apps[0], &mut rig.events);
        rig.run(1);
        assert_eq!(rig.held_mb(apps[1]), 1024);
    }
}

#[test]
fn a_full_node_is_not_asked_for_heartbeats() {
    for scheduler in ["fifo", "capacity", "fair"] {
        let mut rig = Rig::new(&conf(scheduler, ""), 2);
        let app = rig.start("default", "alice");
        assert!(!rig.rm.wants_heartbeats(), "{scheduler}: nothing is asked for");
        rig.ask(app, GIB, 50);
        rig.run(1);
        (0..8).for_each(|_| rig.rm.heartbeat(rig.now, NodeId(0), &[], &mut rig.events));
        assert!(!rig.rm.wants_heartbeat(NodeId(0)), "{scheduler}");
        assert_eq!(rig.rm.wants_heartbeat(NodeId(1)), scheduler != "fifo", "FIFO has filled both at once");
        rig.run(8);
        assert!(!rig.rm.wants_heartbeats(), "{scheduler}");
        assert_eq!(rig.rm.waiting_for(app), Some(Refusal::NoRoom { needs: GIB }));
    }
}
