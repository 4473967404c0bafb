//! Applications and their masters: launch, heartbeats, commands and death.

use std::any::Any;
use std::sync::Arc;

use super::World;
use super::event::{AppKey, CallKey, Event, ProcessKey, Step};
use super::handles::MakeMaster;
use super::jobs::JobRun;
use super::processes::Role;
use crate::engine::{Stream, Time};
use crate::hdfs::FileId;
use crate::journal::{Detector, Record};
use crate::mapreduce::{AttemptKey, Master, Order};
use crate::terms::{AppId, ContainerId, Exit, JobState, NodeId};
use crate::yarn::{
    AllocateError, AllocateRequest, AllocateResponse, ApplicationMaster, Container, Launch, Localizer, MasterCommand,
    MasterContext, Registration, Rejection, Submission,
};

/// A YARN application, or a job in the local runner, which has no id.
pub(super) struct App {
    pub id: Option<AppId>,
    pub kind: Kind,
    /// Its staging folder.
    pub files: Option<FileId>,
    pub file_bytes: u64,
    pub localizer: Localizer<ProcessKey>,
    /// The container of its master, until the ResourceManager ends it.
    pub master_container: Option<Container>,
    /// When the ResourceManager will give that master up, if its heartbeats have stopped.
    pub master_expires: Option<Time>,
    pub master: Option<Hosted>,
    /// The ResourceManager still knows it.
    pub is_alive: bool,
}

pub(super) enum Kind {
    MapReduce(Box<JobRun>),
    Other(MakeMaster),
}

/// An application master that has registered.
pub(super) struct Hosted {
    pub master: Box<dyn ApplicationMaster>,
    /// The local runner has none.
    pub process: Option<ProcessKey>,
    pub node: NodeId,
    pub attempt: u16,
    pub request: AllocateRequest,
    pub has_finished: bool,
}

/// What a master has said, on its way.
pub(super) enum Message {
    Command(AppKey, MasterCommand),
    Order(AppKey, Order),
}

/// A call to a NodeManager that is retried until it times out.
pub(super) struct Call {
    app: AppKey,
    container: ContainerId,
    is_start: bool,
}

impl App {
    pub fn new(id: Option<AppId>, kind: Kind, file_bytes: u64) -> App {
        let localizer = Localizer::new();
        App {
            id,
            kind,
            files: None,
            file_bytes,
            localizer,
            master_container: None,
            master_expires: None,
            master: None,
            is_alive: false,
        }
    }

    pub fn job(&self) -> Option<&JobRun> {
        if let Kind::MapReduce(job) = &self.kind { Some(job) } else { None }
    }

    pub fn job_mut(&mut self) -> Option<&mut JobRun> {
        if let Kind::MapReduce(job) = &mut self.kind { Some(job) } else { None }
    }

    pub fn mapreduce(&self) -> Option<&Master> {
        (&*self.master.as_ref()?.master as &dyn Any).downcast_ref()
    }

    pub fn mapreduce_mut(&mut self) -> Option<&mut Master> {
        (&mut *self.master.as_mut()?.master as &mut dyn Any).downcast_mut()
    }
}

impl World {
    pub(super) fn open_application(&mut self, application: App) -> AppKey {
        let id = application.id;
        let app = self.apps.insert(application);
        self.app_keys.extend(id.map(|id| (id, app)));
        app
    }

    /// The submit call of every YARN client. Returns the queue that the ResourceManager chose.
    pub(super) fn submit_application(&mut self, app: AppKey, submission: Submission) -> Result<Arc<str>, Rejection> {
        self.watch.moved(self.now);
        let queue = self.rm.submit(self.now, submission, &mut self.rm_events)?;
        self.apps[app].is_alive = true;
        Ok(queue)
    }

    /// Writes an application's files to its staging folder. Returns how long that takes.
    pub(super) fn stage_files(&mut self, app: AppKey, bytes: u64, replication: u32) -> Time {
        let number = self.apps[app].id.unwrap_or_default().0;
        let stream = &mut Stream::new(self.seed, "staging", number.into());
        self.apps[app].files = Some(self.name_node.load(1, bytes, replication, stream));
        Time::from_secs_f64(bytes as f64 / self.topology.node(NodeId(0)).network)
    }

    pub(super) fn launch_master(&mut self, container: Container) {
        let Some(&app) = self.app_keys.get(&container.id.app) else { return };
        self.apps[app].master_container = Some(container);
        self.apps[app].master_expires = None;
        self.spawn(app, container.node, Some(container.id), Role::Master);
        self.watch.masters += 1;
        self.job_master_launched(app, container.id.attempt);
    }

    pub(super) fn register_master(&mut self, process: ProcessKey) {
        let (app, node) = (self.processes[process].app, self.processes[process].node);
        let Some(container) = self.apps[app].master_container else { return };
        if !self.links.reaches_manager(node) {
            return self.processes[process].stalled = Some(Step::Launched);
        }
        self.journal.step(self.now, || Record::MasterRegistered { container: container.id, node });
        let master: Box<dyn ApplicationMaster> = match &mut self.apps[app].kind {
            Kind::MapReduce(job) => Box::new(job.new_master()),
            Kind::Other(make) => {
                self.watch.set_state(container.id.app, JobState::Running, String::new());
                make()
            }
        };
        let attempt = container.id.attempt as u16;
        self.timers.set(self.next_heartbeat(&*master), Event::MasterHeartbeat { app, attempt });
        let request = AllocateRequest::default();
        self.apps[app].master =
            Some(Hosted { master, process: Some(process), node, attempt, request, has_finished: false });
        let (max_allocation, counts_vcores) = (self.rm.max_allocation(container.id.app), self.rm.counts_vcores());
        self.call_master(app, |master, cx| {
            master.on_registered(cx, Registration { container, max_allocation, counts_vcores })
        });
    }

    /// Calls an application's master, if it has one, and posts what it says.
    pub(super) fn call_master<R>(
        &mut self,
        app: AppKey,
        call: impl FnOnce(&mut dyn ApplicationMaster, &mut MasterContext) -> R,
    ) -> Option<R> {
        let application = self.apps.get_mut(app)?;
        let Hosted { master, request, .. } = application.master.as_mut()?;
        let mut cx = MasterContext { now: self.now, request, journal: &mut self.journal, commands: &mut self.commands };
        let result = call(&mut **master, &mut cx);
        for order in application.mapreduce_mut().into_iter().flat_map(Master::orders) {
            self.inbox.push_back(Message::Order(app, order));
        }
        for command in self.commands.drain(..) {
            self.inbox.push_back(Message::Command(app, command));
        }
        Some(result)
    }

    /// The same, for what only MapReduce's master understands.
    pub(super) fn call_mapreduce<R>(
        &mut self,
        app: AppKey,
        call: impl FnOnce(&mut Master, &mut MasterContext) -> R,
    ) -> Option<R> {
        self.call_master(app, |master, cx| (master as &mut dyn Any).downcast_mut().map(|master| call(master, cx)))?
    }

    pub(super) fn master_heartbeat(&mut self, app: AppKey, attempt: u16) {
        let Some(hosted) = self.working_master(app, attempt) else { return };
        let (next, is_heard) = (self.next_heartbeat(&*hosted.master), self.links.reaches_manager(hosted.node));
        self.timers.set(next, Event::MasterHeartbeat { app, attempt });
        if is_heard {
            let mut response = std::mem::take(&mut self.response);
            self.allocate(app, &mut response);
            self.response = response;
        }
    }

    fn allocate(&mut self, app: AppKey, response: &mut AllocateResponse) {
        self.call_master(app, |master, cx| master.before_heartbeat(cx));
        let App { id: Some(id), master: Some(Hosted { request, .. }), .. } = &mut self.apps[app] else { return };
        let (id, asks, releases) = (*id, request.asks.len() as u32, request.releases.len() as u32);
        let answer = self.rm.allocate(self.now, id, request, response, &mut self.rm_events);
        request.asks.clear();
        request.blacklist.clear();
        request.unblacklist.clear();
        match answer {
            Ok(()) => {
                request.releases.clear();
                let (allocated, completed) = (response.allocated.len() as u32, response.completed.len() as u32);
                if asks + releases + allocated + completed > 0 {
                    let headroom = response.headroom;
                    self.journal.step(self.now, || Record::Allocate {
                        app: id,
                        asks,
                        releases,
                        allocated,
                        completed,
                        headroom,
                    });
                }
                self.call_master(app, |master, cx| master.on_allocate(cx, response));
            }
            Err(AllocateError::Resync) => {
                self.detect(Detector::ApplicationMaster, format!("{id} finds that the ResourceManager has restarted"));
                self.call_master(app, |master, cx| master.on_resync(cx));
            }
            // As on YARN, the exception ends the master.
            Err(error) => {
                self.detect(Detector::ResourceManager, format!("{id} is refused: {error}"));
                self.kill_master(app);
            }
        }
    }

    pub(super) fn master_timer(&mut self, app: AppKey, attempt: u16, token: u32) {
        if self.working_master(app, attempt).is_some() {
            self.call_master(app, |master, cx| master.on_timer(cx, token));
        }
    }

    pub(super) fn deliver(&mut self, message: Message) {
        match message {
            Message::Order(app, order) => self.carry_out(app, order),
            Message::Command(app, command) => self.obey(app, command),
        }
    }

    fn obey(&mut self, app: AppKey, command: MasterCommand) {
        let Some(App { id, master: Some(hosted), .. }) = self.apps.get_mut(app) else { return };
        match command {
            MasterCommand::Start { container, .. } if !self.links.reaches(hosted.node, container.node) => {
                self.call_in_vain(Call { app, container: container.id, is_start: true });
            }
            MasterCommand::Start { container, launch: Launch::Work(time) } => {
                self.spawn(app, container.node, Some(container.id), Role::Command(time));
            }
            MasterCommand::Start { container, launch: Launch::Framework(key) } => {
                self.spawn_task(app, AttemptKey(key), Some(container));
            }
            MasterCommand::Stop { container, node } if !self.links.reaches(hosted.node, node) => {
                self.call_in_vain(Call { app, container, is_start: false });
            }
            MasterCommand::Stop { container, node } => {
                if let Some(process) = self.nodes[node.index()].manager.process_of(container) {
                    self.end_process(process, Some(Exit::Stopped));
                }
                self.call_master(app, |master, cx| master.on_container_stopped(cx, container));
            }
            MasterCommand::Timer { at, token } => {
                self.timers.set(at, Event::MasterTimer { app, attempt: hosted.attempt, token })
            }
            MasterCommand::Finish { succeeded, linger } => {
                hosted.has_finished = true;
                let (Some(id), Some(process)) = (*id, hosted.process) else { return };
                self.journal.step(self.now, || Record::MasterUnregistered { app: id });
                self.rm.unregister(self.now, id, &mut self.rm_events);
                self.timers.set(self.now + linger, Event::Process(process, Step::Exit));
                self.watch.set_state(id, if succeeded { JobState::Succeeded } else { JobState::Failed }, String::new());
            }
        }
    }

    fn call_in_vain(&mut self, call: Call) {
        let call = self.calls.insert(call);
        self.timers.set(self.now + self.node_settings.connect_wait, Event::CallFails(call));
    }

    pub(super) fn fail_call(&mut self, call: CallKey) {
        let Some(Call { app, container, is_start }) = self.calls.remove(call) else { return };
        if self.working_master(app, container.attempt as u16).is_some() {
            self.call_master(app, |master, cx| match is_start {
                true => master.on_start_failed(cx, container),
                false => master.on_container_stopped(cx, container),
            });
        }
    }

    /// Kills the process of an application's master. Returns whether there was one.
    pub(super) fn kill_master(&mut self, app: AppKey) -> bool {
        let container = self.apps[app].master_container;
        let process =
            container.and_then(|container| self.nodes[container.node.index()].manager.process_of(container.id));
        process.map(|process| self.end_process(process, Some(Exit::Failed))).is_some()
    }

    pub(super) fn master_died(&mut self, app: AppKey) {
        self.watch.masters -= 1;
        if let Some(hosted) = self.apps.get_mut(app).and_then(|application| application.master.take()) {
            self.job_master_died(app, hosted);
        }
    }

    /// The ResourceManager has ended a container. Returns whether it was a master's.
    pub(super) fn master_container_ended(&mut self, container: ContainerId) -> bool {
        let Some(application) = self.app_keys.get(&container.app).map(|&app| &mut self.apps[app]) else { return false };
        application.master_container.take_if(|master| master.id == container).is_some()
    }

    /// Follows a change in whether a master's heartbeats arrive.
    pub(super) fn review_master_contact(&mut self, app: AppKey) {
        let application = &mut self.apps[app];
        let Some(container) = application.master_container else { return };
        let is_running = self.nodes[container.node.index()].manager.process_of(container.id).is_some();
        if is_running && self.links.reaches_manager(container.node) {
            application.master_expires = None;
        } else if application.master_expires.is_none() {
            let expires = self.node_settings.master_expiry.after(self.now);
            application.master_expires = Some(expires);
            self.timers.set(expires, Event::MasterExpiry(app));
        }
    }

    pub(super) fn expire_master(&mut self, app: AppKey) {
        if let Some(&App { id: Some(id), master_container: Some(_), master_expires: Some(expires), .. }) =
            self.apps.get(app)
            && expires <= self.now
        {
            let silence = self.node_settings.master_expiry.0;
            self.detect(
                Detector::ResourceManager,
                format!("the master of {id} has expired: no heartbeat for {silence}"),
            );
            self.rm.expire_master(self.now, id, &mut self.rm_events);
        }
    }

    pub(super) fn application_ended(&mut self, id: AppId, failure: Option<String>) {
        let Some(&app) = self.app_keys.get(&id) else { return };
        self.apps[app].is_alive = false;
        if let Some(failure) = failure {
            self.watch.set_state(id, JobState::Failed, failure.clone());
            self.end_job(app, JobState::Failed, failure);
        }
        self.forget_if_done(app);
    }

    /// Lets an application leave memory once the ResourceManager and its client are both done with it.
    pub(super) fn forget_if_done(&mut self, app: AppKey) {
        if self.apps[app].is_alive || self.apps[app].job().is_some_and(|job| !job.client_has_left) {
            return;
        }
        self.kill_master(app);
        let Some(application) = self.apps.remove(app) else { return };
        application.files.into_iter().for_each(|file| self.name_node.delete(file));
        if let Some(id) = application.id {
            self.app_keys.remove(&id);
        }
    }

    fn working_master(&self, app: AppKey, attempt: u16) -> Option<&Hosted> {
        self.apps.get(app)?.master.as_ref().filter(|hosted| hosted.attempt == attempt && !hosted.has_finished)
    }

    fn next_heartbeat(&self, master: &dyn ApplicationMaster) -> Time {
        self.now + master.heartbeat_interval().max(Time::from_millis(1))
    }
}
