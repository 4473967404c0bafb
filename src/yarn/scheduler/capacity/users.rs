//! The users of one leaf queue, and how much of it each may hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::settings::Spec;
use super::shares::Share;
use crate::terms::Resource;
use crate::yarn::scheduler::calculator::{Calculator, scale};

/// The queue is split among its *active* users: those with an ask outstanding. Models `UsersManager`.
#[derive(Default)]
pub(super) struct Users {
    users: Vec<User>,
    by_name: BTreeMap<Arc<str>, usize>,
    /// Users with an application that is not held back by `max-parallel-apps`.
    pub present: u32,
    /// Users whose `asking` is not zero.
    asking: u32,
    /// Users whose applications all wait for the share of masters: now, and when the limit was last worked out.
    only_waiting: (u32, u32),
    active_used: Resource,
    active_weight: f64,
    /// The sum of the users' shares of the cluster, kept by adding each change.
    usage: f32,
    /// The limit of a user of weight 1, until something changes.
    limit: Option<Resource>,
}

#[derive(Default)]
pub(super) struct User {
    pub used: Resource,
    /// What its activated applications' masters take.
    pub masters: Resource,
    pub weight: f32,
    /// Its applications that wait for the share of masters, and those that are past it.
    waiting: u32,
    activated: u32,
    /// Its applications that are registered as asking.
    asking: u32,
    /// YARN forgets this when a user's last attempt ends, even if a new attempt follows. The user then stays
    /// inactive for as long as that application goes on asking.
    active: bool,
    usage: f32,
    /// The last search in which it was found over its limit.
    pub stopped_in: u64,
}

impl User {
    pub fn apps(&self) -> u32 {
        self.waiting + self.activated
    }
}

/// What a queue's user limit depends on, apart from its users.
pub(super) struct Basis<'a> {
    pub spec: &'a Spec,
    pub share: &'a Share,
    pub calculator: &'a Calculator,
    pub smallest: Resource,
}

impl Basis<'_> {
    /// The most that a user of weight 1 may ever hold, before rounding.
    pub fn ceiling(&self) -> Resource {
        match self.spec.user_factor.filter(|_| self.share.guaranteed != Resource::ZERO) {
            Some(factor) => scale(self.calculator.max(self.share.guaranteed, self.smallest), factor.into()),
            None => self.calculator.round_down(self.share.maximum, self.smallest),
        }
    }

    /// What the masters in the queue may hold, if the queue could grow to `room`.
    pub fn master_limit(&self, room: Resource) -> Resource {
        let usable = if self.calculator.fits(self.share.guaranteed, room) { room } else { self.share.guaranteed };
        self.calculator.scale_up(usable, self.spec.master_share.into(), self.smallest)
    }

    /// What one user's masters may hold, with `users` in the queue.
    pub fn user_master_limit(&self, users: u32, weight: f32, queue_limit: Resource) -> Resource {
        let part = ((self.spec.user_percent / 100.0).max(1.0 / users.max(1) as f32) * weight).min(1.0);
        let share =
            self.spec.user_factor.map_or(self.spec.master_share, |factor| self.spec.master_share * part * factor);
        self.calculator.min(self.calculator.scale_up(self.share.guaranteed, share.into(), self.smallest), queue_limit)
    }
}

impl std::ops::Index<usize> for Users {
    type Output = User;

    fn index(&self, user: usize) -> &User {
        &self.users[user]
    }
}

impl std::ops::IndexMut<usize> for Users {
    fn index_mut(&mut self, user: usize) -> &mut User {
        &mut self.users[user]
    }
}

impl Users {
    pub fn find(&self, name: &str) -> Option<&User> {
        self.by_name.get(name).map(|&user| &self.users[user])
    }

    /// The number of a user, who is added if new.
    pub fn enrol(&mut self, name: &Arc<str>, spec: &Spec) -> usize {
        *self.by_name.entry(name.clone()).or_insert_with(|| {
            self.users.push(User { weight: spec.user_weight(name), ..User::default() });
            self.users.len() - 1
        })
    }

    /// How many users share the masters' part of the queue.
    pub fn contenders(&self) -> u32 {
        self.asking + self.only_waiting.1
    }

    /// Changes a user's counts of waiting and of activated applications.
    pub fn count_apps(&mut self, id: usize, waiting: i32, activated: i32) {
        let user = &mut self.users[id];
        let state = |user: &User| (u32::from(user.apps() > 0), u32::from(user.waiting > 0 && user.activated == 0));
        let before = state(user);
        user.waiting = user.waiting.wrapping_add_signed(waiting);
        user.activated = user.activated.wrapping_add_signed(activated);
        let after = state(user);
        self.present = self.present + after.0 - before.0;
        self.only_waiting.0 = self.only_waiting.0 + after.1 - before.1;
        if user.apps() == 0 {
            self.set_active(id, false);
        }
    }

    /// Registers one more asking application, unless the user has none that is activated. Says whether it did.
    pub fn start_asking(&mut self, id: usize) -> bool {
        let user = &mut self.users[id];
        if user.activated == 0 {
            return false;
        }
        user.asking += 1;
        if user.asking == 1 {
            (self.asking, self.limit) = (self.asking + 1, None);
            self.set_active(id, true);
        }
        true
    }

    pub fn stop_asking(&mut self, id: usize) {
        self.users[id].asking -= 1;
        if self.users[id].asking == 0 {
            (self.asking, self.limit) = (self.asking - 1, None);
            self.set_active(id, false);
        }
    }

    fn set_active(&mut self, id: usize, active: bool) {
        let user = &mut self.users[id];
        if std::mem::replace(&mut user.active, active) != active {
            let sign = if active { 1 } else { -1 };
            self.active_used += user.used * sign;
            // What is left of a sum of floats must not pass for a user.
            self.active_weight = ((self.active_weight + f64::from(user.weight) * sign as f64) * 1e9).round() / 1e9;
        }
    }

    /// Adds to what a user holds or has reserved; `amount` may be negative.
    pub fn charge(&mut self, id: usize, amount: Resource, calculator: &Calculator) {
        let user = &mut self.users[id];
        user.used += amount;
        if user.active {
            self.active_used += amount;
        }
        let usage = calculator.ratio(user.used, calculator.total);
        self.usage += usage - std::mem::replace(&mut user.usage, usage);
        self.limit = None;
    }

    /// The cluster has changed size.
    pub fn rescale(&mut self, calculator: &Calculator) {
        (self.usage, self.limit) = (0.0, None);
        for &id in self.by_name.values() {
            let user = &mut self.users[id];
            user.usage = calculator.ratio(user.used, calculator.total);
            self.usage += user.usage;
        }
    }

    /// A user that holds more than this gets no further container.
    #[inline]
    pub fn limit(&mut self, id: usize, basis: &Basis) -> Resource {
        let (common, weight) = (self.common_limit(basis), self.users[id].weight);
        if weight == 1.0 { common } else { basis.calculator.round_down(scale(common, weight.into()), basis.smallest) }
    }

    /// An equal part of what the active users hold, or the configured percentage of the queue if that is more.
    #[inline]
    pub fn common_limit(&mut self, basis: &Basis) -> Resource {
        *self.limit.get_or_insert_with(|| {
            self.only_waiting.1 = self.only_waiting.0;
            let Basis { calculator, smallest, .. } = *basis;
            let capacity = calculator.max(basis.share.guaranteed, smallest);
            let consumed = calculator.scale_up(calculator.total, self.usage.into(), smallest);
            let current = if calculator.less(consumed, capacity) { capacity } else { consumed + smallest };
            let equal_part = calculator.split(self.active_used + smallest, self.active_weight as f32);
            let limit = calculator.max(equal_part, calculator.percent_up(current, basis.spec.user_percent));
            calculator.round_up(calculator.min(limit, basis.ceiling()), smallest)
        })
    }
}
