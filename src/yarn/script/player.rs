//! Plays the nodes and the application masters of a script.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use super::IdleHeartbeats;
use super::parse::{Command, Script};
use super::transcript::{Kind, Size, Transcript};
use crate::conf::{InputError, Origin};
use crate::engine::Time;
use crate::terms::{AppId, ContainerId, Exit, NodeId, RackId, Resource};
use crate::yarn::scheduler::Policies;
use crate::yarn::{AllocateError, AllocateRequest, AllocateResponse, ResourceManager, RmEvent};

pub(super) fn run(
    path: &Path,
    script: &Script,
    policies: &Policies,
    idle: IdleHeartbeats,
    out: &mut impl Write,
) -> Result<(), InputError> {
    let mut player = Player {
        rm: ResourceManager::new(&script.conf, policies)?,
        idle,
        now: Time::ZERO,
        events: Vec::new(),
        nodes: Vec::new(),
        tasks: vec![BTreeMap::new(); script.apps.len() + 1],
        transcript: Transcript::new(script),
    };
    for (line, command) in &script.commands {
        player.transcript.line = *line;
        player.play(command);
        if out.write_all(player.transcript.text.as_bytes()).is_err() {
            break;
        }
        player.transcript.text.clear();
        if let Some(error) = player.rm.take_error() {
            return Err(InputError::new(Origin::file(path, *line), error.to_string(), "correct the policy"));
        }
    }
    Ok(())
}

struct Player<'a> {
    rm: ResourceManager,
    idle: IdleHeartbeats,
    now: Time,
    events: Vec<RmEvent>,
    nodes: Vec<Machine>,
    /// By application: the containers that its master has collected and not finished, with their nodes.
    tasks: Vec<BTreeMap<ContainerId, NodeId>>,
    transcript: Transcript<'a>,
}

struct Machine {
    rack: RackId,
    size: Resource,
    removed: bool,
    /// Exits that its next heartbeat reports.
    finished: BTreeSet<ContainerId>,
}

impl Player<'_> {
    fn play(&mut self, command: &Command) {
        match *command {
            Command::Node(node, rack, size) => {
                self.nodes.push(Machine { rack, size, removed: false, finished: BTreeSet::new() });
                self.set_in_pool(node, true);
            }
            Command::Unhealthy(node) => self.set_in_pool(node, false),
            Command::Healthy(node) => self.set_in_pool(node, !self.nodes[node.index()].removed),
            Command::Remove(node) => {
                self.nodes[node.index()].removed = true;
                self.set_in_pool(node, false);
            }
            Command::Submit(ref submission) => match self.rm.submit(self.now, submission.clone(), &mut self.events) {
                Ok(_) if self.rm.scheduler_name() == "fifo" => {
                    self.transcript.note(Kind::Accept, submission.app, "root.default");
                }
                Ok(queue) => self.transcript.note(Kind::Accept, submission.app, &queue),
                Err(rejection) => self.transcript.note(Kind::Reject, submission.app, rejection.category()),
            },
            Command::Heartbeat { ref nodes, times } => {
                (0..times).flat_map(|_| nodes).for_each(|&node| self.heartbeat(node));
            }
            Command::Allocate { app, ref request, release } => self.allocate(app, request.clone(), release),
            Command::Finish(app, count) => {
                for (id, node) in std::iter::from_fn(|| self.tasks[app.index()].pop_first()).take(count) {
                    self.nodes[node.index()].finished.insert(id);
                }
            }
            Command::End(app) => self.rm.kill_application(self.now, app, &mut self.events),
            Command::Advance(length) => self.advance(self.now + length),
        }
        self.end_step();
    }

    fn set_in_pool(&mut self, node: NodeId, in_pool: bool) {
        let Machine { rack, size, .. } = self.nodes[node.index()];
        match (self.rm.cluster().in_pool(node), in_pool) {
            (false, true) => self.rm.add_node(self.now, node, rack, size, &mut self.events),
            (true, false) => self.rm.remove_node(self.now, node, &mut self.events),
            _ => return,
        }
        self.end_step();
        // Fair updates its shares at once, as a step of its own.
        self.rm.on_timer(self.now, &mut self.events);
    }

    fn heartbeat(&mut self, node: NodeId) {
        let finished = std::mem::take(&mut self.nodes[node.index()].finished);
        if !finished.is_empty() || self.idle == IdleHeartbeats::Played || self.rm.wants_heartbeat(node) {
            let finished: Vec<_> = finished.into_iter().map(|id| (id, Exit::Succeeded)).collect();
            self.rm.heartbeat(self.now, node, &finished, &mut self.events);
            self.end_step();
        }
    }

    fn allocate(&mut self, app: AppId, mut request: AllocateRequest, release: usize) {
        let tasks = &mut self.tasks[app.index()];
        request.releases.extend(tasks.keys().rev().take(release));
        request.releases.reverse();
        let mut response = AllocateResponse::default();
        match self.rm.allocate(self.now, app, &request, &mut response, &mut self.events) {
            Ok(()) => self.transcript.note(Kind::Headroom, app, Size(response.headroom)),
            Err(AllocateError::InvalidAsk(rejection)) => self.transcript.note(Kind::Refuse, app, rejection.category()),
            Err(AllocateError::NotRunning | AllocateError::Resync) => self.transcript.note(Kind::Skip, app, ""),
        }
        tasks.extend(response.allocated.iter().map(|container| (container.id, container.node)));
    }

    fn advance(&mut self, until: Time) {
        while let Some(due) = self.rm.next_timer().filter(|&due| due <= until) {
            self.now = self.now.max(due);
            self.rm.on_timer(self.now, &mut self.events);
            self.end_step();
        }
        self.now = until;
    }

    fn end_step(&mut self) {
        for event in self.events.drain(..) {
            if let RmEvent::Ended(container, _) = event {
                self.tasks[container.id.app.index()].remove(&container.id);
            }
            self.transcript.record(&event, self.now);
        }
        self.transcript.end_step();
    }
}
