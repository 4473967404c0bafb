//! Random calls on two ResourceManagers. One is spared the heartbeats that it does not want, and nothing may differ.

use yarnlab::engine::{Stream, Time};
use yarnlab::terms::{AppId, Exit, NodeId, RackId, Resource};
use yarnlab::yarn::{AllocateRequest, Ask, Place, RmEvent};

use super::{GIB, Rig, conf, submission};

const NODES: u32 = 6;

const CAPACITY: &str = "~root.queues=a,p
    ~root.a.capacity=30
    ~root.a.user-limit-factor=2
    ~root.a.ordering-policy=fair
    ~root.p.capacity=70
    ~root.p.maximum-capacity=80
    ~root.p.queues=b,c
    ~root.p.b.capacity=50
    ~root.p.b.minimum-user-limit-percent=50
    ~root.p.b.max-parallel-apps=2
    ~root.p.c.capacity=50
    ~root.p.c.user-limit-factor=10
    ~maximum-am-resource-percent=0.2
    ~node-locality-delay=2
    yarn.resourcemanager.scheduler.monitor.enable=true
    yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill=2000
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor=1";

const FAIR: &str = "<queue name='a'><maxResources>40%</maxResources><maxAMShare>0.2</maxAMShare></queue>
    <queue name='b'><minResources>20480 mb, 8 vcores</minResources><maxRunningApps>2</maxRunningApps></queue>
    <defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>
    <defaultMinSharePreemptionTimeout>1</defaultMinSharePreemptionTimeout>
    yarn.scheduler.fair.preemption=true
    yarn.scheduler.fair.preemption.cluster-utilization-threshold=0.5
    yarn.scheduler.fair.waitTimeBeforeKill=1000";

#[test]
fn skipping_idle_heartbeats_changes_nothing() {
    for (scheduler, common, own) in [
        ("fifo", "", ""),
        ("capacity", CAPACITY, ""),
        (
            "capacity",
            CAPACITY,
            "~resource-calculator=DominantResourceCalculator\n~reservations-continue-look-all-nodes=false",
        ),
        ("fair", FAIR, ""),
        (
            "fair",
            FAIR,
            "<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>\nyarn.scheduler.fair.assignmultiple=true",
        ),
        (
            "fair",
            FAIR,
            "yarn.scheduler.fair.locality.threshold.node=0.5\nyarn.scheduler.fair.locality.threshold.rack=0.5",
        ),
    ] {
        let (mut skipped, mut preempted) = (0, 0);
        for seed in 0..25 {
            let conf = conf(scheduler, &format!("{common}\n{own}"));
            let [spared, played] = [true, false].map(|skips| {
                let mut driver = Driver {
                    rig: Rig::new(&conf, NODES),
                    random: Stream::new(seed, "calls", 0),
                    apps: Vec::new(),
                    skips,
                    skipped: 0,
                    answers: Vec::new(),
                };
                (0..600).for_each(|_| driver.step());
                driver
            });
            assert!(spared.rig.events == played.rig.events, "{scheduler} {own}, seed {seed}: the events differ");
            assert!(spared.answers == played.answers, "{scheduler} {own}, seed {seed}: the answers differ");
            skipped += spared.skipped;
            preempted +=
                spared.rig.events.iter().filter(|event| matches!(event, RmEvent::Ended(_, Exit::Preempted))).count();
        }
        assert!(skipped > 1000 && (preempted > 0 || scheduler == "fifo"), "{scheduler} {own}: {skipped}, {preempted}");
    }
}

struct Driver {
    rig: Rig,
    random: Stream,
    apps: Vec<AppId>,
    skips: bool,
    skipped: u32,
    answers: Vec<String>,
}

impl Driver {
    fn below(&mut self, bound: u32) -> u32 {
        self.random.below(bound.into()) as u32
    }

    fn step(&mut self) {
        self.apps.retain(|&app| self.rig.rm.cluster().find_app(app).is_some());
        let (node, app, now) = (NodeId(self.below(NODES)), self.random.pick(&self.apps).copied(), self.rig.now);
        match (self.below(200), app) {
            (0..8, _) | (_, None) => self.submit(),
            (8..12, Some(app)) => self.rig.rm.kill_application(now, app, &mut self.rig.events),
            (12, _) => self.rig.rm.remove_node(now, node, &mut self.rig.events),
            (13..15, _) => self.rig.rm.add_node(now, node, RackId(node.0 / 2), GIB * 8, &mut self.rig.events),
            (15, _) if node.0 == 0 => self.rig.rm.restart(now, &mut self.rig.events),
            (15..55, Some(app)) => self.allocate(app, node),
            (55..75, _) => self.finish(node),
            (75..110, _) => self.rig.advance(Time::from_millis(700)),
            _ => (0..=node.0).for_each(|node| self.heartbeat(NodeId(node))),
        }
        self.check_accounts();
    }

    fn submit(&mut self) {
        let (queue, user) = (["a", "b", "c"][self.below(3) as usize], ["alice", "bob"][self.below(2) as usize]);
        let (app, master) = (self.rig.rm.new_application(), GIB * (1 + i64::from(self.below(2))));
        self.apps.extend(
            self.rig.rm.submit(self.rig.now, submission(app, queue, user, master), &mut self.rig.events).map(|_| app),
        );
    }

    fn allocate(&mut self, app: AppId, node: NodeId) {
        let (priority, size) = [(20, GIB), (10, Resource::new(3072, 2))][usize::from(self.below(4) == 0)];
        let places = [(Place::Anywhere, self.below(12)), (Place::Rack(RackId(node.0 / 2)), 2), (Place::Node(node), 2)];
        let asks = places.map(|(place, count)| Ask { priority, place, size, count, relax: true });
        let mut request =
            AllocateRequest { asks: asks[..self.below(4) as usize].to_vec(), ..AllocateRequest::default() };
        if self.below(8) == 0 { &mut request.blacklist } else { &mut request.unblacklist }.push(node);
        let answer = self.rig.allocate(app, &request);
        self.answers.push(format!("{answer:?} {:?}", self.rig.rm.waiting_for(app)));
    }

    fn finish(&mut self, node: NodeId) {
        let cluster = self.rig.rm.cluster();
        let newest = cluster
            .node(node)
            .containers()
            .rev()
            .take(2)
            .filter(|held| cluster.app(held.id.app).master != Some(held.id));
        let finished: Vec<_> = newest.map(|held| (held.id, Exit::Succeeded)).collect();
        if !finished.is_empty() {
            self.rig.rm.heartbeat(self.rig.now, node, &finished, &mut self.rig.events);
        }
    }

    fn heartbeat(&mut self, node: NodeId) {
        if self.skips && !(self.rig.rm.wants_heartbeats() && self.rig.rm.wants_heartbeat(node)) {
            self.skipped += 1;
        } else {
            self.rig.rm.heartbeat(self.rig.now, node, &[], &mut self.rig.events);
        }
    }

    fn check_accounts(&mut self) {
        assert_eq!(self.rig.rm.take_error(), None);
        let cluster = self.rig.rm.cluster();
        assert!(cluster.nodes().all(|node| node.free.memory_mb >= 0));
        let held =
            self.apps.iter().filter_map(|&app| cluster.find_app(app)).fold(Resource::ZERO, |sum, app| sum + app.used);
        assert_eq!(held + cluster.free(), cluster.total());
    }
}
