//! What a program holds to submit work to a world: a [`Job`], or the [`YarnClient`] for any other application.

use std::sync::Arc;

use super::World;
use super::applications::{App, Kind};
use crate::conf::InputError;
use crate::engine::Time;
use crate::exec::{JobDefinition, Plan};
use crate::journal::JobSummary;
use crate::mapreduce::{JobSpec, Tuning, Workload};
use crate::terms::{AppId, DEFAULT_USER, JobState, Resource, TaskKind};
use crate::yarn::{ApplicationMaster, Rejection, Submission};

/// Copies of an application's staged files, as for a MapReduce job.
const STAGED_REPLICAS: u32 = 10;

pub(super) type MakeMaster = Box<dyn FnMut() -> Box<dyn ApplicationMaster> + Send>;

/// A MapReduce job in a [`World`]. Models `org.apache.hadoop.mapreduce.Job`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    pub(super) flow: usize,
}

impl Job {
    /// Submits a job as the user `hadoop`, and returns at once. Its properties stand over the cluster's.
    pub fn submit(world: &mut World, mut definition: JobDefinition) -> Result<Job, InputError> {
        let own = std::mem::replace(definition.conf_mut(), world.conf.clone());
        definition.conf_mut().extend(&own);
        let spec = JobSpec {
            name: definition.name().into(),
            user: DEFAULT_USER.into(),
            queue: None,
            submit_at: world.now,
            after: Vec::new(),
            retries: 0,
            tuning: Tuning::default(),
            workload: Workload::Real { plan: Plan::from(definition), input_size: None },
        };
        world.add_jobs(vec![spec]).map(|flow| Job { flow })
    }

    /// Plays the world until the client sees the job end. Returns whether it succeeded.
    pub fn wait_for_completion(self, world: &mut World) -> bool {
        world.step_until(|world| self.state(world).is_final());
        self.state(world) == JobState::Succeeded
    }

    pub fn state(self, world: &World) -> JobState {
        world.client.flows[self.flow].state
    }

    /// The share of its maps or reducers that have succeeded, from 0 to 1.
    pub fn share_done(self, world: &World, kind: TaskKind) -> f64 {
        let flow = &world.client.flows[self.flow];
        let of_master = flow.app.and_then(|app| world.apps[app].mapreduce()).map(|master| master.share_done(kind));
        of_master.unwrap_or(if flow.state == JobState::Succeeded { 1.0 } else { 0.0 })
    }

    /// The id, times, counters and diagnostics of a real job that has ended.
    pub fn summary(self, world: &World) -> Option<&JobSummary> {
        world.client.flows[self.flow].last.as_deref()
    }
}

impl World {
    /// The scenario's job of this name.
    pub fn job(&self, name: &str) -> Option<Job> {
        self.client.flows.iter().position(|flow| *flow.spec.name == *name).map(|flow| Job { flow })
    }
}

/// An application to submit. Models `ApplicationSubmissionContext`.
pub struct Application {
    pub user: Arc<str>,
    pub queue: Arc<str>,
    pub priority: Option<i32>,
    /// The size of its master's container.
    pub master_size: Resource,
    pub max_attempts: u32,
    /// The size of its files, which each node copies before it starts one of its containers.
    pub file_bytes: u64,
    make_master: MakeMaster,
}

impl Application {
    /// `make_master` is called for each attempt.
    pub fn new<M: ApplicationMaster>(mut make_master: impl FnMut() -> M + Send + 'static) -> Application {
        Application {
            user: DEFAULT_USER.into(),
            queue: "default".into(),
            priority: None,
            master_size: Resource::new(1024, 1),
            max_attempts: 2,
            file_bytes: 0,
            make_master: Box::new(move || Box::new(make_master())),
        }
    }
}

/// How an application is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApplicationReport {
    pub queue: Arc<str>,
    pub state: JobState,
    pub diagnostics: String,
}

/// Submits and watches any kind of application. Models `YarnClient`.
pub struct YarnClient<'a> {
    world: &'a mut World,
}

impl YarnClient<'_> {
    pub fn new(world: &mut World) -> YarnClient<'_> {
        YarnClient { world }
    }

    /// Gets an id, stages the files and submits. The world plays on until the ResourceManager has answered.
    pub fn submit_application(&mut self, application: Application) -> Result<AppId, Rejection> {
        let Application { user, queue, priority, master_size, max_attempts, file_bytes, make_master } = application;
        let world = &mut *self.world;
        let id = world.rm.new_application();
        let app = world.open_application(App::new(Some(id), Kind::Other(make_master), file_bytes));
        let staging = if file_bytes == 0 { Time::ZERO } else { world.stage_files(app, file_bytes, STAGED_REPLICAS) };
        world.run_until(world.now + staging);
        let submission =
            Submission { app: id, user, queue, priority, master: master_size, max_attempts, remaining_work: None };
        let answer = world.submit_application(app, submission);
        world.forget_if_done(app);
        world.settle();
        world
            .watch
            .reports
            .insert(id, ApplicationReport { queue: answer?, state: JobState::Accepted, diagnostics: String::new() });
        Ok(id)
    }

    pub fn report(&self, app: AppId) -> Option<&ApplicationReport> {
        self.world.watch.reports.get(&app)
    }

    /// Plays the world until the application has ended, or the run is stuck.
    pub fn wait_for_completion(&mut self, app: AppId) -> Option<&ApplicationReport> {
        self.world.step_until(|world| world.watch.reports.get(&app).is_none_or(|report| report.state.is_final()));
        self.report(app)
    }

    pub fn kill_application(&mut self, app: AppId) {
        let world = &mut *self.world;
        world.watch.set_state(app, JobState::Killed, "Application killed by user.".to_owned());
        world.rm.kill_application(world.now, app, &mut world.rm_events);
        world.settle();
    }
}
