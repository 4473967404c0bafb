//! Masters that fail, finish or fall silent, and a ResourceManager that restarts.

use yarnlab::engine::Time;
use yarnlab::terms::{AppId, Exit, NodeId, Refusal};
use yarnlab::yarn::{AllocateError, AllocateRequest, ResourceManager, RmEvent};

use super::{GIB, Rig, conf};

impl Rig {
    fn end_master(&mut self, app: AppId, exit: Exit) {
        let master = self.master(app);
        self.rm.heartbeat(self.now, master.node, &[(master.id, exit)], &mut self.events);
    }

    /// Whether the application has ended, and with what failure.
    fn ending(&self, app: AppId) -> Option<Option<&str>> {
        self.events.iter().find_map(|event| match event {
            RmEvent::AppEnded { app: ended, failure } if *ended == app => Some(failure.as_deref()),
            _ => None,
        })
    }
}

#[test]
fn the_second_failure_of_a_master_ends_its_application() {
    let mut rig = Rig::new(&conf("capacity", ""), 10);
    let app = rig.start("default", "alice");
    rig.ask(app, GIB, 3);
    rig.run(1);
    let first = rig.master(app);
    rig.end_master(app, Exit::Failed);
    assert_eq!(rig.rm.cluster().free(), rig.rm.cluster().total(), "its tasks go with it");
    rig.run(1);
    assert_eq!(rig.master(app).id.attempt, 2);
    assert_ne!(rig.master(app).node, first.node, "the node on which it failed is avoided");
    rig.rm.expire_master(rig.now, app, &mut rig.events);
    let failure = rig.ending(app).unwrap().unwrap();
    assert!(failure.contains("failed 2 times") && failure.contains("timed out"), "{failure}");
}

#[test]
fn a_lost_node_is_not_held_against_an_application() {
    let mut rig = Rig::new(&conf("fifo", ""), 5);
    let app = rig.start("default", "alice");
    for _ in 0..4 {
        rig.rm.remove_node(rig.now, rig.master(app).node, &mut rig.events);
        rig.run(1);
    }
    assert_eq!((rig.master(app).id.attempt, rig.ending(app)), (5, None));
}

#[test]
fn a_master_that_has_unregistered_holds_its_share_until_it_exits() {
    let mut rig = Rig::new(&conf("capacity", ""), 1);
    let (first, second) = (rig.start("default", "alice"), rig.start("default", "alice"));
    rig.rm.unregister(rig.now, first, &mut rig.events);
    rig.run(5);
    assert_eq!((rig.ending(first), rig.held_mb(second)), (None, 0));
    rig.end_master(first, Exit::Succeeded);
    rig.run(1);
    assert_eq!((rig.ending(first), rig.held_mb(second)), (Some(None), 1024));
}

#[test]
fn a_master_hears_of_lost_nodes_and_of_the_containers_that_it_knew() {
    let mut rig = Rig::new(&conf("capacity", ""), 2);
    let app = rig.start("default", "alice");
    rig.ask(app, GIB, 4);
    rig.run(1);
    let known = rig.allocate(app, &AllocateRequest::default()).unwrap().allocated[1];
    rig.run(1);
    rig.rm.remove_node(rig.now, NodeId(1), &mut rig.events);
    let response = rig.allocate(app, &AllocateRequest::default()).unwrap();
    assert_eq!((response.completed, response.unusable_nodes), (vec![(known.id, Exit::Lost)], vec![NodeId(1)]));
    assert_eq!(rig.rm.cluster().app(app).pending(), GIB, "the ask of the one that it never saw is put back");
}

#[test]
fn after_a_restart_containers_live_on_and_asks_must_be_sent_again() {
    for scheduler in ["fifo", "capacity", "fair"] {
        let mut rig = Rig::new(&conf(scheduler, ""), 4);
        let app = rig.start("default", "alice");
        rig.ask(app, GIB, 2);
        rig.run(1);
        assert_eq!(rig.ask(app, GIB, 5).allocated.len(), 2);
        rig.rm.restart(rig.now, &mut rig.events);
        assert_eq!(rig.allocate(app, &AllocateRequest::default()).unwrap_err(), AllocateError::Resync);
        assert_eq!(rig.rm.waiting_for(app), None);
        rig.ask(app, GIB, 1);
        rig.run(9);
        assert_eq!(rig.held_mb(app), 3072, "{scheduler}");
        assert!(matches!(rig.rm.waiting_for(app), Some(Refusal::Recovering { until_ms: 12_000, .. })));
        assert!(!rig.rm.wants_heartbeats() && rig.rm.patience() >= Time::from_secs(1));
        rig.run(2);
        assert_eq!(rig.held_mb(app), 4096, "{scheduler}");
    }
}

#[test]
fn a_resource_manager_can_move_to_another_thread() {
    let rm: ResourceManager = Rig::new(&conf("fair", ""), 3).rm;
    assert_eq!(std::thread::spawn(move || rm.cluster().node_count()).join().unwrap(), 3);
}
