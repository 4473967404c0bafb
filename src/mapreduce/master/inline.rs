//! Tasks that run inside the application master or the client. Models `LocalContainerLauncher`.

use std::collections::VecDeque;

use super::{Master, Order};
use crate::mapreduce::ledger::AttemptKey;
use crate::terms::{Locality, Mode, TaskKind};
use crate::yarn::MasterContext;

/// The attempts that wait for their turn, by kind.
#[derive(Debug, Default)]
pub(super) struct Inline {
    waiting: [VecDeque<AttemptKey>; 2],
    pub running: u32,
}

impl Inline {
    pub fn want(&mut self, key: AttemptKey, kind: TaskKind) {
        self.waiting[kind as usize].push_back(key);
    }
}

impl Master {
    /// Fills the free slots: with maps until all are done, then with reducers.
    pub(super) fn start_inline(&mut self, cx: &mut MasterContext) {
        let maps_are_done = self.ledger.tally(TaskKind::Map).completed() == self.layout.maps;
        let kind = if maps_are_done { TaskKind::Reduce } else { TaskKind::Map };
        let slots = if self.mode == Mode::Local { self.layout.settings.of(kind).local_slots } else { 1 };
        while self.inline.running < slots
            && let Some(key) = self.inline.waiting[kind as usize].pop_front()
        {
            self.inline.running += 1;
            self.start(cx, key, self.node, None, Locality::Off);
            self.orders.push(Order::StartInline(key));
        }
    }
}
