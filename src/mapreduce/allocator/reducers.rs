//! How much of a job's room goes to reducers: slow-start, ramp-up, and making way for maps.

use super::{Allocator, Class};
use crate::engine::Time;
use crate::journal::Record;
use crate::mapreduce::layout::Layout;
use crate::mapreduce::ledger::Ledger;
use crate::terms::{Resource, TaskKind};
use crate::yarn::{MasterContext, Place};

impl Allocator {
    /// Asks for more reducers or fewer. Returns how many running ones must be killed to make room for maps.
    pub fn balance_reducers(&mut self, cx: &mut MasterContext, ledger: &mut Ledger, layout: &Layout) -> u32 {
        if let Some(starved) = self.starved_maps(cx.now, ledger, layout) {
            self.withdraw_reducers(usize::MAX);
            let (map, reducer) = (layout.settings.map.size, layout.settings.reduce.size);
            let reducers_in = |room: Resource| self.count_in(room + reducer - Resource::new(1, 1), reducer, i64::max);
            let allowed = reducers_in(share(self.room(layout), layout.settings.preemption_limit)).max(reducers_in(map));
            return allowed.min(reducers_in(map * starved as i64)) as u32;
        }
        let maps_done = ledger.tally(TaskKind::Map).completed();
        self.reducers_may_start |= maps_done as f32 >= (layout.settings.slow_start * layout.maps as f32).ceil();
        if self.held_back.is_empty() || !self.reducers_may_start {
            return 0;
        }
        let change = if self.waiting_maps() == 0 { i64::MAX } else { self.spare_reducer_slots(maps_done, layout) };
        let more = self.held_back.len().min(change.max(0) as usize);
        for key in self.held_back.drain(..more) {
            ledger[key].asked = cx.now;
            self.reducers.push_back(key);
        }
        if more > 0 {
            self.touch(Class::Reduce);
            cx.journal.step(cx.now, || Record::TasksScheduled {
                job: layout.id,
                kind: TaskKind::Reduce,
                count: more as u32,
            });
        }
        self.withdraw_reducers(change.min(0).unsigned_abs() as usize);
        0
    }

    /// Reducers are entitled to as much of the room as the maps have done of their work, up to the ramp-up limit,
    /// and to whatever the maps cannot use. Negative if they have asked for more than that.
    fn spare_reducer_slots(&self, maps_done: u32, layout: &Layout) -> i64 {
        let (settings, room) = (&layout.settings, self.room(layout));
        let maps = i64::from(self.waiting_maps() + self.holding[TaskKind::Map as usize]);
        let entitled = share(room, (maps_done as f32 / layout.maps as f32).min(settings.ramp_up_limit));
        let all_maps_fit = self.count_in(room - entitled, settings.map.size, i64::min) >= maps;
        let for_reducers = if all_maps_fit { room - settings.map.size * maps } else { entitled };
        let reducers = self.reducers.len() as i64 + i64::from(self.holding[TaskKind::Reduce as usize]);
        self.count_in(for_reducers - settings.reduce.size * reducers, settings.reduce.size, i64::min)
    }

    /// How many maps reducers must make way for, if any: those that have waited too long while no map runs.
    fn starved_maps(&mut self, now: Time, ledger: &Ledger, layout: &Layout) -> Option<usize> {
        let settings = &layout.settings;
        if layout.reduces == 0 || self.holding[TaskKind::Map as usize] > 0 {
            return None;
        }
        let firsts = [self.maps.first_at(Place::Anywhere), self.retries.front().copied()];
        let oldest = firsts.into_iter().flatten().map(|key| ledger[key].asked).min()?;
        let is_over = |asked: Time, delay: Time| delay == Time::ZERO || now - asked > delay;
        let headroom = self.headroom - settings.reduce.size * self.reducers.len() as i64;
        let has_no_room = self.count_in(headroom, settings.map.size, i64::min) <= 0;
        let delays = [Some(settings.unconditional_preempt_delay), has_no_room.then_some(settings.preempt_delay)];
        let delay = delays.into_iter().flatten().find(|&delay| is_over(oldest, delay))?;
        if self.holding[TaskKind::Reduce as usize] == 0 {
            return Some(0);
        }
        Some(
            self.maps
                .iter()
                .chain(self.retries.iter().copied())
                .filter(|&key| is_over(ledger[key].asked, delay))
                .count(),
        )
    }

    fn withdraw_reducers(&mut self, count: usize) {
        let count = count.min(self.reducers.len());
        if count > 0 {
            self.held_back.extend(self.reducers.drain(..count));
            self.touch(Class::Reduce);
        }
    }

    /// What the job holds, and what it could still get.
    fn room(&self, layout: &Layout) -> Resource {
        let held = |kind: TaskKind| layout.settings.of(kind).size * i64::from(self.holding[kind as usize]);
        self.headroom + held(TaskKind::Map) + held(TaskKind::Reduce)
    }

    /// How many times `size` goes into `room`; `combine` chooses between memory and vcores if both count.
    fn count_in(&self, room: Resource, size: Resource, combine: fn(i64, i64) -> i64) -> i64 {
        let by_memory = room.memory_mb / size.memory_mb;
        if self.counts_vcores { combine(by_memory, room.vcores / size.vcores) } else { by_memory }
    }
}

fn share(room: Resource, share: f32) -> Resource {
    let part = |amount: i64| (amount as f64 * f64::from(share)) as i64;
    Resource::new(part(room.memory_mb), part(room.vcores))
}
