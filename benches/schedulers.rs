//! Containers granted a second by each scheduler, with nothing around it.
//!
//!     cargo bench --bench schedulers [-- WORKLOAD [SCHEDULER]]
//!
//! `throughput` is the workload of `tests/hadoop/harness/Throughput.java`. `scaling` varies its applications and
//! queues. `locality` has masters that ask for each task on three hosts and two racks, as MapReduce does.
//! `calls` times a new ResourceManager, and a master's heartbeat that has nothing to say.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the wall clock")]

use std::collections::VecDeque;
use std::hint::black_box;
use std::time::{Duration, Instant};

use yarnlab::conf::Conf;
use yarnlab::engine::Time;
use yarnlab::terms::{AppId, ContainerId, Exit, NodeId, RackId, Resource};
use yarnlab::yarn::scheduler::Policies;
use yarnlab::yarn::{AllocateRequest, AllocateResponse, Ask, Place, ResourceManager, RmEvent, Submission};

const SCHEDULERS: [&str; 3] = ["fifo", "capacity", "fair"];
const SIZE: Resource = Resource::new(1024, 1);
const TASK_SECONDS: usize = 10;
const RACK_SIZE: u32 = 40;

#[derive(Clone, Copy)]
struct Workload {
    name: &'static str,
    nodes: u32,
    apps: u32,
    queues: u32,
    /// Whether asks name hosts and racks.
    local: bool,
}

const THROUGHPUT: Workload = Workload { name: "throughput", nodes: 1000, apps: 200, queues: 10, local: false };

/// Enough nodes for 10,000 masters and their tasks.
const fn scaling(apps: u32, queues: u32) -> Workload {
    Workload { name: "scaling", nodes: 16_000, apps, queues, local: false }
}

const WORKLOADS: [Workload; 7] = [
    THROUGHPUT,
    scaling(100, 1),
    scaling(10_000, 1),
    scaling(100, 10),
    scaling(1000, 100),
    scaling(10_000, 1000),
    Workload { name: "locality", nodes: 3000, apps: 20, queues: 1, local: true },
];

fn main() {
    let filters: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let chosen = |index: usize, name: &str| filters.get(index).is_none_or(|filter| filter == name);
    println!("workload     nodes    apps  queues  scheduler  containers/s  ns each");
    for workload in WORKLOADS.into_iter().filter(|workload| chosen(0, workload.name)) {
        for scheduler in SCHEDULERS.into_iter().filter(|scheduler| chosen(1, scheduler)) {
            let mut bench = Bench::new(scheduler, workload);
            bench.measure(Duration::from_millis(300));
            let rate = bench.measure(Duration::from_secs(1));
            let Workload { name, nodes, apps, queues, .. } = workload;
            println!("{name:10} {nodes:7} {apps:7} {queues:7}  {scheduler:9} {rate:13.0} {:8.0}", 1e9 / rate);
        }
    }
    SCHEDULERS.into_iter().filter(|scheduler| chosen(0, "calls") && chosen(1, scheduler)).for_each(time_calls);
}

fn time_calls(scheduler: &str) {
    fn nanoseconds(times: u32, mut call: impl FnMut()) -> u128 {
        let start = Instant::now();
        (0..times).for_each(|_| call());
        (start.elapsed() / times).as_nanos()
    }
    let (mut conf, policies) = (Conf::default(), Policies::default());
    conf.set("yarn.resourcemanager.scheduler.class", scheduler);
    let new = nanoseconds(10_000, || drop(black_box(ResourceManager::new(&conf, &policies))));
    let Bench { mut rm, now, apps, request, mut response, mut events, .. } = Bench::new(scheduler, THROUGHPUT);
    let idle =
        nanoseconds(5_000_000, || rm.allocate(now, apps[0], black_box(&request), &mut response, &mut events).unwrap());
    println!("calls: {scheduler} is built in {new} ns, and answers an idle master in {idle} ns");
}

struct Bench {
    workload: Workload,
    rm: ResourceManager,
    now: Time,
    apps: Vec<AppId>,
    events: Vec<RmEvent>,
    request: AllocateRequest,
    response: AllocateResponse,
    /// The tasks collected in each of the last seconds.
    running: VecDeque<Vec<(NodeId, ContainerId)>>,
    finished: Vec<Vec<(ContainerId, Exit)>>,
    next_host: u32,
}

impl Bench {
    fn new(scheduler: &str, workload: Workload) -> Bench {
        let mut conf = Conf::default();
        conf.set("yarn.resourcemanager.scheduler.class", scheduler);
        conf.set("yarn.scheduler.capacity.maximum-applications", 2 * workload.apps.max(5000));
        let queues: Vec<_> = (0..workload.queues).map(|queue| format!("q{queue}")).collect();
        conf.set("yarn.scheduler.capacity.root.queues", queues.join(","));
        for queue in &queues {
            conf.set(&format!("yarn.scheduler.capacity.root.{queue}.capacity"), 100.0 / queues.len() as f64);
        }
        let mut rm = ResourceManager::new(&conf, &Policies::default()).unwrap();
        let mut events = Vec::new();
        for node in 0..workload.nodes {
            rm.add_node(Time::ZERO, NodeId(node), RackId(node / RACK_SIZE), SIZE * 8, &mut events);
        }
        let submit = |index: u32| {
            let (app, queue) = (rm.new_application(), index % workload.queues);
            let (user, queue) = (format!("user{queue}").into(), format!("q{queue}").into());
            let submission =
                Submission { app, user, queue, priority: None, master: SIZE, max_attempts: 2, remaining_work: None };
            rm.submit(Time::ZERO, submission, &mut events).unwrap();
            app
        };
        let apps = (0..workload.apps).map(submit).collect();
        let (request, response, running) = Default::default();
        let finished = vec![Vec::new(); workload.nodes as usize];
        let mut bench =
            Bench { workload, rm, now: Time::ZERO, apps, events, request, response, running, finished, next_host: 0 };
        bench.play_second();
        bench
    }

    fn measure(&mut self, length: Duration) -> f64 {
        let (start, mut grants) = (Instant::now(), 0);
        while start.elapsed() < length {
            grants += self.round();
        }
        grants as f64 / start.elapsed().as_secs_f64()
    }

    /// One simulated second: every application collects its grants and asks again, and every node heartbeats.
    fn round(&mut self) -> usize {
        let mut granted = Vec::new();
        for index in 0..self.apps.len() {
            self.write_asks();
            self.rm.allocate(self.now, self.apps[index], &self.request, &mut self.response, &mut self.events).unwrap();
            granted.extend(self.response.allocated.iter().map(|container| (container.node, container.id)));
        }
        let count = granted.len();
        self.running.push_back(granted);
        if self.running.len() == TASK_SECONDS {
            for (node, id) in self.running.pop_front().into_iter().flatten() {
                self.finished[node.index()].push((id, Exit::Succeeded));
            }
        }
        self.play_second();
        count
    }

    fn write_asks(&mut self) {
        let Workload { nodes, apps, local, .. } = self.workload;
        let count = (nodes * 2 / apps).max(100);
        let ask = |place, count| Ask { priority: 20, place, size: SIZE, count, relax: true };
        self.request.asks.clear();
        // Five places for each task that comes, and five for each that has been granted.
        for task in 0..if local { 2 * nodes * 8 / TASK_SECONDS as u32 / apps } else { 0 } {
            self.next_host = (self.next_host + 1009) % nodes;
            let (first, second) = (self.next_host, self.next_host * 7 % nodes);
            let hosts = [first, second, second ^ 1].map(|host| ask(Place::Node(NodeId(host)), task % 2));
            let racks = [first, second].map(|host| ask(Place::Rack(RackId(host / RACK_SIZE)), count));
            self.request.asks.extend(hosts.into_iter().chain(racks));
        }
        self.request.asks.push(ask(Place::Anywhere, count));
    }

    fn play_second(&mut self) {
        self.now += Time::from_secs(1);
        while let Some(due) = self.rm.next_timer().filter(|&due| due <= self.now) {
            self.rm.on_timer(due, &mut self.events);
        }
        for (node, finished) in (0..).map(NodeId).zip(&mut self.finished) {
            self.events.clear();
            self.rm.heartbeat(self.now, node, finished, &mut self.events);
            finished.clear();
        }
    }
}
