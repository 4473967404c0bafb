//! The ResourceManager and its schedulers, without the rest of the simulator.

mod configuration;
mod idle_heartbeats;
mod life_cycle;
mod own_policies;
mod refusals;
mod scripts;

use yarnlab::conf::Conf;
use yarnlab::engine::Time;
use yarnlab::terms::{AppId, NodeId, RackId, Resource};
use yarnlab::yarn::scheduler::{Policies, Rejection};
use yarnlab::yarn::{
    AllocateError, AllocateRequest, AllocateResponse, Ask, Container, Place, ResourceManager, RmEvent, Submission,
};

const GIB: Resource = Resource::new(1024, 1);

/// One property a line, as `name=value`. `~` stands for Capacity's prefix, and a line that begins with `<` is the
/// content of Fair's allocation file.
fn conf(scheduler: &str, lines: &str) -> Conf {
    let mut conf = Conf::default();
    conf.set("yarn.resourcemanager.scheduler.class", scheduler);
    let (xml, properties): (Vec<_>, Vec<_>) = lines.lines().map(str::trim).partition(|line| line.starts_with('<'));
    conf.set("yarnlab.scheduler.fair.allocations", format!("<allocations>{}</allocations>", xml.concat()));
    for (name, value) in properties.iter().filter_map(|line| line.split_once('=')) {
        conf.set(&name.replace('~', "yarn.scheduler.capacity."), value);
    }
    conf
}

fn submission(app: AppId, queue: &str, user: &str, master: Resource) -> Submission {
    Submission {
        app,
        user: user.into(),
        queue: queue.into(),
        priority: None,
        master,
        max_attempts: 2,
        remaining_work: None,
    }
}

/// A ResourceManager with nodes of 8 GiB, a clock, and all its events so far.
struct Rig {
    rm: ResourceManager,
    now: Time,
    nodes: u32,
    events: Vec<RmEvent>,
}

impl Rig {
    fn new(conf: &Conf, nodes: u32) -> Rig {
        Rig::with(conf, &Policies::default(), nodes)
    }

    fn with(conf: &Conf, policies: &Policies, nodes: u32) -> Rig {
        let mut rig =
            Rig { rm: ResourceManager::new(conf, policies).unwrap(), now: Time::ZERO, nodes, events: Vec::new() };
        for node in 0..nodes {
            rig.rm.add_node(rig.now, NodeId(node), RackId(node / 2), GIB * 8, &mut rig.events);
        }
        rig
    }

    fn try_submit(&mut self, queue: &str, user: &str) -> Result<AppId, Rejection> {
        let app = self.rm.new_application();
        self.rm.submit(self.now, submission(app, queue, user, GIB), &mut self.events).map(|_| app)
    }

    /// Submits an application, and gives its master a second in which to start.
    fn start(&mut self, queue: &str, user: &str) -> AppId {
        let app = self.try_submit(queue, user).unwrap();
        self.run(1);
        app
    }

    fn advance(&mut self, length: Time) {
        self.now += length;
        while let Some(due) = self.rm.next_timer().filter(|&due| due <= self.now) {
            self.rm.on_timer(due, &mut self.events);
        }
    }

    /// Every node heartbeats at the end of each second.
    fn run(&mut self, seconds: u32) {
        for _ in 0..seconds {
            self.advance(Time::from_secs(1));
            (0..self.nodes).for_each(|node| self.rm.heartbeat(self.now, NodeId(node), &[], &mut self.events));
        }
    }

    fn allocate(&mut self, app: AppId, request: &AllocateRequest) -> Result<AllocateResponse, AllocateError> {
        let mut response = AllocateResponse::default();
        self.rm.allocate(self.now, app, request, &mut response, &mut self.events).map(|()| response)
    }

    fn ask(&mut self, app: AppId, size: Resource, count: u32) -> AllocateResponse {
        let asks = vec![Ask { priority: 20, place: Place::Anywhere, size, count, relax: true }];
        self.allocate(app, &AllocateRequest { asks, ..AllocateRequest::default() }).unwrap()
    }

    /// The container of the last master that was launched for an application.
    fn master(&self, app: AppId) -> Container {
        let launched = |event: &RmEvent| match event {
            RmEvent::LaunchMaster(container) if container.id.app == app => Some(*container),
            _ => None,
        };
        self.events.iter().rev().find_map(launched).expect("a master")
    }

    fn held_mb(&self, app: AppId) -> i64 {
        self.rm.cluster().app(app).used.memory_mb
    }
}
