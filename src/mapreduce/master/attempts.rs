//! The life of an attempt, and what its end means for its task.

use std::sync::Arc;

use super::{Master, Order, Stage};
use crate::engine::Time;
use crate::journal::{AttemptSummary, Detector, Journal, Record};
use crate::mapreduce::ledger::{Attempt, AttemptKey, TaskState};
use crate::mapreduce::outputs::OutputState;
use crate::terms::{AttemptState, ContainerId, Counter, Locality, Mode, NodeId, TaskKind};
use crate::yarn::MasterContext;

/// The Job Counters that maps and reducers each have.
struct KindCounters {
    launched: Counter,
    failed: Counter,
    killed: Counter,
    millis: Counter,
    vcore_millis: Counter,
    mb_millis: Counter,
}

const COUNTERS: [KindCounters; 2] = [
    KindCounters {
        launched: Counter::LaunchedMaps,
        failed: Counter::FailedMaps,
        killed: Counter::KilledMaps,
        millis: Counter::MillisMaps,
        vcore_millis: Counter::VcoreMillisMaps,
        mb_millis: Counter::MbMillisMaps,
    },
    KindCounters {
        launched: Counter::LaunchedReduces,
        failed: Counter::FailedReduces,
        killed: Counter::KilledReduces,
        millis: Counter::MillisReduces,
        vcore_millis: Counter::VcoreMillisReduces,
        mb_millis: Counter::MbMillisReduces,
    },
];

impl Master {
    pub(super) fn add_attempt(&mut self, now: Time, kind: TaskKind, task: u32, urgent: bool, speculative: bool) {
        let key = self.ledger.add(now, kind, task, speculative);
        match self.mode {
            Mode::Yarn => self.allocator.want(key, urgent, &self.ledger, &self.layout),
            Mode::Local | Mode::Uber => self.inline.want(key, kind),
        }
    }

    /// An attempt has a place. `matched` is the level at which a map was matched with it.
    pub(super) fn start(
        &mut self,
        cx: &mut MasterContext,
        key: AttemptKey,
        node: NodeId,
        container: Option<ContainerId>,
        matched: Locality,
    ) {
        self.ledger.set_state(key, AttemptState::Running);
        let attempt = &mut self.ledger[key];
        (attempt.node, attempt.start, attempt.container) = (node, cx.now, container.map_or(0, |id| id.number));
        let kind = attempt.kind;
        match kind {
            TaskKind::Map => {
                let hosts = self.layout.hosts.of(attempt.task).iter();
                attempt.locality = hosts.map(|&host| self.layout.topology.distance(node, host)).min();
                self.count(
                    [Counter::DataLocalMaps, Counter::RackLocalMaps, Counter::OtherLocalMaps][matched as usize],
                    1,
                );
            }
            TaskKind::Reduce => self.shuffling += 1,
        }
        self.count(COUNTERS[kind as usize].launched, 1);
        self.speculators[kind as usize].started(cx.now, key, &self.ledger);
        cx.journal.step(cx.now, || Record::AttemptStarted { attempt: self.ledger.id(key), node, container });
    }

    pub(super) fn succeed(&mut self, cx: &mut MasterContext, key: AttemptKey) {
        let Attempt { kind, task, number, node, start, .. } = self.ledger[key];
        self.record_end(cx.now, cx.journal, key, AttemptState::Succeeded, None);
        self.ledger.set_task_state(kind, task, TaskState::Succeeded);
        self.speculators[kind as usize].succeeded(cx.now - start);
        loop {
            let Some(twin) = self.ledger.live_twins(key).next() else { break };
            self.kill(cx, twin, format!("Speculation: {} succeeded first!", self.ledger.id(key)).into(), false);
        }
        if kind == TaskKind::Map {
            self.outputs.longest_map = self.outputs.longest_map.max(cx.now - start);
            self.publish(cx.now, task, number, node, OutputState::Ready);
        }
        self.advance(cx);
    }

    /// A running attempt's process has ended without success.
    pub(super) fn lose(&mut self, cx: &mut MasterContext, key: AttemptKey, state: AttemptState, cause: Arc<str>) {
        if self.ledger[key].state == AttemptState::Running {
            self.record_end(cx.now, cx.journal, key, state, Some(cause));
            self.replace(cx, key, false);
        }
    }

    /// Kills an attempt that waits or runs. With `urgent`, its replacement goes before other attempts.
    pub(super) fn kill(&mut self, cx: &mut MasterContext, key: AttemptKey, cause: Arc<str>, urgent: bool) {
        self.stop(cx, key, AttemptState::Killed, cause, urgent);
    }

    /// Ends an attempt that waits or runs. One that has a container is replaced when that has been stopped.
    pub(super) fn stop(
        &mut self,
        cx: &mut MasterContext,
        key: AttemptKey,
        state: AttemptState,
        cause: Arc<str>,
        urgent: bool,
    ) {
        let Attempt { state: was, container: number, node, .. } = self.ledger[key];
        if !self.ledger[key].is_live() {
            return;
        }
        self.record_end(cx.now, cx.journal, key, state, Some(cause));
        match (was, self.mode) {
            (AttemptState::Running, Mode::Yarn) => {
                self.stopping.insert(number, (key, urgent));
                cx.stop_container(ContainerId { number, ..self.container }, node);
            }
            (AttemptState::Running, _) => {
                self.orders.push(Order::StopInline(key));
                self.replace(cx, key, urgent);
            }
            (_, Mode::Yarn) => self.allocator.cancel(key, &self.ledger),
            _ => {}
        }
    }

    /// A finished map's output is lost, so its task is open again.
    pub(super) fn revoke(&mut self, cx: &mut MasterContext, key: AttemptKey, state: AttemptState, cause: Arc<str>) {
        let task = self.ledger[key].task;
        self.record_end(cx.now, cx.journal, key, state, Some(cause));
        self.ledger.set_task_state(TaskKind::Map, task, TaskState::Open);
        self.outputs.revoke(task);
        self.replace(cx, key, true);
    }

    /// Follows an attempt that failed or was killed with another, unless that was its task's last failure.
    pub(super) fn replace(&mut self, cx: &mut MasterContext, key: AttemptKey, urgent: bool) {
        let Attempt { kind, task, state, node, .. } = self.ledger[key];
        if self.stage != Stage::Running || self.ledger.task(kind, task).state != TaskState::Open {
            return;
        }
        if state == AttemptState::Failed {
            if self.allocator.failed_on(node, &self.layout) {
                self.detect(cx, Detector::ApplicationMaster, format!("Blacklisted host {node}"));
            }
            self.ledger.task_mut(kind, task).failures += 1;
            let most = if self.mode == Mode::Yarn { self.layout.settings.of(kind).max_attempts } else { 1 };
            if self.ledger.task(kind, task).failures >= most {
                return self.task_failed(cx, key);
            }
            if self.ledger.live_twins(key).any(|twin| self.ledger[twin].state == AttemptState::Running) {
                return;
            }
        }
        self.add_attempt(cx.now, kind, task, urgent || self.ledger.task(kind, task).failures > 0, false);
        self.start_inline(cx);
    }

    /// Gives an attempt its final state, in the ledger, the counters and the journal.
    pub(super) fn record_end(
        &mut self,
        now: Time,
        journal: &mut Journal,
        key: AttemptKey,
        state: AttemptState,
        cause: Option<Arc<str>>,
    ) {
        let Attempt { kind, state: was, start, shuffled, .. } = self.ledger[key];
        let counters = &COUNTERS[kind as usize];
        self.ledger.set_state(key, state);
        if was != AttemptState::Succeeded {
            self.ledger[key].finish = now;
        }
        if was == AttemptState::Running {
            let (millis, size) = ((now - start).millis() as i64, self.layout.settings.of(kind).size);
            self.count(counters.millis, millis);
            self.count(counters.vcore_millis, millis.saturating_mul(size.vcores));
            self.count(counters.mb_millis, millis.saturating_mul(size.memory_mb));
            self.shuffling -= u32::from(kind == TaskKind::Reduce && shuffled == Time::NEVER);
            self.speculators[kind as usize].ended(key);
            self.inline.running -= u32::from(self.mode != Mode::Yarn);
        }
        match state {
            AttemptState::Failed => {
                self.count(counters.failed, 1);
                self.last_failure.clone_from(&cause);
            }
            AttemptState::Killed => self.count(counters.killed, 1),
            _ => {}
        }
        journal.outcome(now, Record::AttemptEnded(self.summary(key, cause)));
    }

    pub(super) fn summary(&self, key: AttemptKey, diagnostics: Option<Arc<str>>) -> AttemptSummary {
        let attempt = &self.ledger[key];
        let known = |time: Time| (time != Time::NEVER).then_some(time);
        let has_container = self.mode == Mode::Yarn && known(attempt.start).is_some();
        AttemptSummary {
            attempt: self.ledger.id(key),
            state: attempt.state,
            node: known(attempt.start).map(|_| attempt.node),
            locality: attempt.locality,
            speculative: attempt.speculative,
            asked: attempt.asked,
            start: known(attempt.start),
            shuffled: known(attempt.shuffled),
            finish: known(attempt.finish),
            size: if has_container {
                self.sizes[attempt.kind as usize]
            } else {
                self.layout.settings.of(attempt.kind).size
            },
            diagnostics,
        }
    }

    pub(super) fn detect(&self, cx: &mut MasterContext, by: Detector, what: String) {
        cx.journal.outcome(cx.now, Record::Detected { by, what });
    }

    /// The local runner keeps no Job Counters.
    fn count(&mut self, counter: Counter, amount: i64) {
        if self.mode != Mode::Local {
            self.history.counters.add(counter, amount);
        }
    }
}
