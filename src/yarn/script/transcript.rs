//! Writes what the ResourceManager did, one line for each decision.

use super::parse::Script;
use crate::engine::Time;
use crate::terms::{AppId, Exit, Resource};
use crate::yarn::{Container, RmEvent};

/// The lines of one step come in this order. Each begins with its kind's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Accept,
    Reject,
    Skip,
    Refuse,
    End,
    Done,
    Release,
    Lost,
    Warn,
    Kill,
    Unreserve,
    Grant,
    Reserve,
    Restart,
    Headroom,
}

pub(super) struct Transcript<'a> {
    script: &'a Script<'a>,
    /// The line of the script that is being played.
    pub line: u32,
    /// The finished steps.
    pub text: String,
    /// The lines of the present step: kind, application, container number and the rest.
    step: Vec<(Kind, AppId, u32, String)>,
}

pub(super) fn size(size: Resource) -> String {
    format!("{}x{}", size.memory_mb, size.vcores)
}

impl<'a> Transcript<'a> {
    pub fn new(script: &'a Script<'a>) -> Self {
        Transcript { script, line: 0, text: String::new(), step: Vec::new() }
    }

    pub fn note(&mut self, kind: Kind, app: AppId, details: &str) {
        self.step.push((kind, app, 0, details.to_owned()));
    }

    pub fn record(&mut self, event: &RmEvent, now: Time) {
        let at = || format!("at={}", now.millis());
        let request = |container: &Container| format!("{} priority={}", size(container.size), container.priority);
        let (kind, container, details) = match event {
            RmEvent::Granted(granted) => (Kind::Grant, granted, format!("{} {}", request(granted), granted.level)),
            RmEvent::Reserved(reserved) => (Kind::Reserve, reserved, request(reserved)),
            RmEvent::Unreserved(reserved) => (Kind::Unreserve, reserved, String::new()),
            RmEvent::Warned(victim) => (Kind::Warn, victim, at()),
            RmEvent::Ended(victim, Exit::Preempted) => (Kind::Kill, victim, at()),
            RmEvent::Ended(ended, Exit::Succeeded) => (Kind::Done, ended, String::new()),
            RmEvent::Ended(ended, Exit::Released) => (Kind::Release, ended, String::new()),
            RmEvent::Ended(ended, Exit::Lost) => (Kind::Lost, ended, String::new()),
            RmEvent::AttemptAdded { app, .. } => return self.note(Kind::Restart, *app, ""),
            RmEvent::AppEnded { app, .. } => return self.note(Kind::End, *app, ""),
            RmEvent::Ended(..) | RmEvent::LaunchMaster(_) | RmEvent::Refused { .. } => return,
        };
        let (number, host) = (container.id.number, self.script.hosts[container.node.index()]);
        self.step.push((kind, container.id.app, number, format!("#{number} {host} {details}")));
    }

    /// Grants keep the order in which they were made.
    pub fn end_step(&mut self) {
        self.step.sort_by_key(|&(kind, app, number, _)| (kind, (kind != Kind::Grant).then_some((app, number))));
        for (kind, app, _, details) in self.step.drain(..) {
            let (word, name) = (format!("{kind:?}").to_lowercase(), self.script.apps[app.index() - 1]);
            self.text += format!("{}: {word} {name} {details}", self.line).trim_end();
            self.text.push('\n');
        }
    }
}
