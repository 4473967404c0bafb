//! What tasks tell their application master. Models `TaskUmbilicalProtocol` and `TaskHeartbeatHandler`.

use super::{Master, Stage};
use crate::engine::{Time, prefetch};
use crate::journal::{Detector, Record};
use crate::mapreduce::ledger::AttemptKey;
use crate::mapreduce::outputs::OutputState;
use crate::terms::{AttemptId, AttemptState, Mode, TaskId, TaskKind};
use crate::yarn::MasterContext;

/// The answer to a task that asks to commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Permission {
    Granted,
    /// Ask again.
    Later,
    /// The attempt has been given up, and must exit.
    Refused,
}

impl Master {
    pub fn attempt_id(&self, key: AttemptKey) -> AttemptId {
        self.ledger.id(key)
    }

    /// A hint to the processor's cache that this attempt is about to finish.
    pub fn prefetch(&self, key: AttemptKey, task: TaskId) {
        self.ledger.prefetch(key);
        self.outputs.prefetch(task.index);
        prefetch(self.ledger.task(task.kind, task.index));
    }

    pub fn is_running(&self, key: AttemptKey) -> bool {
        self.ledger[key].state == AttemptState::Running
    }

    /// Whether progress reports of this kind of task can change what the application master does.
    pub fn reads_progress(&self, kind: TaskKind) -> bool {
        self.speculators[kind as usize].is_listening()
    }

    pub fn task_reported(&mut self, cx: &mut MasterContext, kind: TaskKind, key: AttemptKey, progress: f32) {
        self.speculators[kind as usize].reported(cx.now, key, progress);
        // The rest is only for show.
        if cx.journal.keeps_steps() && self.is_running(key) {
            cx.journal.step(cx.now, || Record::TaskProgress { attempt: self.ledger.id(key), progress });
            if !self.ledger[key].speculative {
                self.ledger.set_progress(key, progress);
            }
        }
    }

    /// Stands for reports that stop coming: most are never played, so the time of the last one is given instead.
    /// Nothing follows until the check that finds the attempt overdue.
    pub fn task_fell_silent(&mut self, cx: &mut MasterContext, key: AttemptKey, last_report: Time) {
        let settings = &self.layout.settings;
        if self.mode != Mode::Local && settings.task_timeout != Time::NEVER {
            let deadline = (last_report + settings.task_timeout).next_tick(self.began, settings.timeout_check);
            self.deadlines.insert(key, deadline);
            cx.set_timer(deadline, key.0);
        }
    }

    pub fn task_heard_again(&mut self, key: AttemptKey) {
        self.deadlines.remove(&key);
    }

    pub fn task_shuffled(&mut self, now: Time, key: AttemptKey) {
        if self.is_running(key) {
            self.ledger[key].shuffled = now;
            self.shuffling -= 1;
        }
    }

    /// The first attempt of a task to ask is granted the commit, and has then succeeded.
    pub fn task_finished(&mut self, cx: &mut MasterContext, key: AttemptKey) -> Permission {
        let publishes = self.ledger[key].kind == TaskKind::Reduce || self.layout.reduces == 0;
        if !self.is_running(key) {
            return Permission::Refused;
        }
        if publishes && !self.may_commit_now(cx.now) {
            return Permission::Later;
        }
        cx.journal.step(cx.now, || Record::TaskCommitted { attempt: self.ledger.id(key) });
        self.succeed(cx, key);
        Permission::Granted
    }

    pub fn task_failed_with(&mut self, cx: &mut MasterContext, key: AttemptKey, cause: &str) {
        self.lose(cx, key, AttemptState::Failed, cause.into());
    }

    /// What `mapred job -kill-task` does.
    pub fn kill_for_client(&mut self, cx: &mut MasterContext, key: AttemptKey) {
        let cause = format!("Kill task attempt {} received from the client", self.ledger.id(key));
        self.kill(cx, key, cause.into(), false);
    }

    /// A reducer could not fetch the output at `place`. Enough such reports fail the map that wrote it.
    pub fn fetch_failed(&mut self, cx: &mut MasterContext, reducer: AttemptKey, place: u32, why: &str) {
        let Some(map) = self.attempt_behind(place) else { return };
        let settings = &self.layout.settings;
        let reports = self.fetch_failures.entry(place).or_default();
        *reports += 1;
        if *reports >= settings.fetch_failure_reports
            && *reports as f32 >= settings.fetch_failure_share * self.shuffling as f32
        {
            let cause = format!(
                "Too many fetch failures. Failing the attempt. Last failure reported by {} from host {}: {why}",
                self.ledger.id(reducer),
                self.ledger[reducer].node,
            );
            self.detect(
                cx,
                Detector::ApplicationMaster,
                format!("Too many fetch failures for {}", self.ledger.id(map)),
            );
            self.revoke(cx, map, AttemptState::Failed, cause.into());
        }
    }

    pub(super) fn check_timeout(&mut self, cx: &mut MasterContext, key: AttemptKey) {
        if self.deadlines.get(&key).is_some_and(|&deadline| deadline <= cx.now) && self.is_running(key) {
            let (id, timeout) = (self.ledger.id(key), self.layout.settings.task_timeout);
            self.detect(cx, Detector::ApplicationMaster, format!("{id} has not reported progress for {timeout}"));
            let cause = format!("AttemptID:{id} task timeout set: {}s, taskTimedOut: true", timeout.millis() / 1000);
            self.stop(cx, key, AttemptState::Failed, cause.into(), false);
        }
    }

    /// The attempt that wrote an output, if that output still counts.
    pub(super) fn attempt_behind(&self, place: u32) -> Option<AttemptKey> {
        let output = Some(self.outputs.get(place)).filter(|output| output.state == OutputState::Ready)?;
        let mut attempts = self.ledger.attempts_of(TaskKind::Map, output.map);
        attempts.find(|&key| self.stage == Stage::Running && self.ledger[key].state == AttemptState::Succeeded)
    }
}
