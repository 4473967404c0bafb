//! An application's way into its queue: the limits on applications, and the share of application masters.

use std::sync::Arc;

use super::order::AppRank;
use super::settings::Ordering;
use super::shares::fixed;
use super::{AppState, Capacity, Stage};
use crate::conf::keys::scheduler as keys;
use crate::terms::{AppId, QueueId, Refusal, Resource};
use crate::yarn::scheduler::{Cluster, Rejection};

impl Capacity {
    pub(super) fn check_cluster_limit(&self) -> Result<(), Rejection> {
        let limit = self.settings.max_apps;
        if self.app_count < limit {
            return Ok(());
        }
        let holder = "Maximum system application limit reached: the cluster".to_owned();
        Err(Rejection::TooManyApps { holder, limit, property: keys::MAX_APPS.name().to_owned() })
    }

    pub(super) fn check_queue_limits(&self, user: &Arc<str>, id: QueueId, cluster: &Cluster) -> Result<(), Rejection> {
        let (queue, path) = (&self.queues[id.index()], &cluster.queue(id).path);
        if queue.spec.stopped {
            return Err(Rejection::QueueStopped { queue: path.clone() });
        }
        if queue
            .parent
            .is_some_and(|parent| self.queues[parent.index()].spec.growth == super::settings::Growth::Managed)
        {
            return Ok(());
        }
        let most = queue.leaf.max_apps;
        let for_user = |factor| most.min((most as f32 * (queue.spec.user_percent / 100.0) * factor) as u32);
        let most_of_user = queue.spec.user_factor.map_or(most, for_user);
        let (holder, limit) = if queue.leaf.apps >= most {
            (format!("Queue {path}"), most)
        } else if queue.leaf.users.find(user).map_or(0, |user| user.apps()) >= most_of_user {
            (format!("User {user} in queue {path}"), most_of_user)
        } else {
            return Ok(());
        };
        Err(Rejection::TooManyApps { holder, limit, property: keys::QUEUE_MAX_APPS.name().replace("<queue>", path) })
    }

    /// Unless it has its own limit, a queue takes the part of the cluster's applications that its capacity gives it.
    pub(super) fn max_apps(&self, id: QueueId) -> u32 {
        let (queue, settings) = (&self.queues[id.index()], &self.settings);
        let base = settings.max_apps_each_queue.map_or(settings.max_apps, |each| each.min(settings.max_apps));
        let flat = settings.max_apps_each_queue.is_some() && fixed(queue.spec.capacity).is_none();
        let unknown = !settings.legacy && self.calculator.total == Resource::ZERO;
        queue.spec.max_apps.unwrap_or(if flat || unknown { base } else { (base as f32 * queue.share.fraction) as u32 })
    }

    pub(super) fn add_attempt(&mut self, id: AppId, cluster: &mut Cluster) {
        let app = cluster.app(id);
        let queue = &mut self.queues[app.queue.index()];
        let priority = app.priority.unwrap_or(queue.spec.app_priority).min(self.settings.max_priority);
        let earlier = self.apps.get(id).map(|earlier| earlier.registered);
        self.app_count += u32::from(earlier.is_none());
        queue.leaf.apps += 1;
        let state = AppState {
            queue: app.queue,
            user: queue.leaf.users.enrol(&app.user, &queue.spec),
            stage: Stage::HeldBack,
            rank: AppRank::fifo(id, priority),
            moved: false,
            asking: false,
            registered: earlier.unwrap_or(false),
        };
        self.apps.insert(id, state);
        if self.running.enter(id, cluster) {
            self.line_up(id, cluster);
        }
    }

    /// Puts an application in line for the share of masters.
    fn line_up(&mut self, id: AppId, cluster: &mut Cluster) {
        let (state, master) = (&mut self.apps[id], cluster.app(id).master_size);
        state.stage = Stage::Waiting;
        let (queue, leaf) = (state.queue, &mut self.queues[state.queue.index()].leaf);
        leaf.users.count_apps(state.user, 1, 0);
        leaf.waiting.insert((state.user, master.memory_mb, master.vcores), state.rank);
        if self.calculator.is_positive(self.calculator.total) {
            self.activate(queue, Some(id), cluster);
        }
    }

    /// Lets waiting applications ask for their masters, as far as the queue's share of masters and each user's allow.
    /// A queue with no master yet takes one of any size. `newcomer` is told why it waits, even if it is not first.
    pub(super) fn activate(&mut self, id: QueueId, newcomer: Option<AppId>, cluster: &mut Cluster) {
        let (leaf, basis) = self.queues[id.index()].open(&self.calculator, self.smallest);
        if leaf.waiting.is_empty() {
            return;
        }
        let queue_limit = basis.master_limit(leaf.room);
        // YARN works this out for the first user that it comes to, and holds all others to the same.
        let mut user_limit = None;
        let mut waiting = std::mem::take(&mut leaf.waiting);
        waiting.admit(|&(user, memory, vcores), rank| {
            let (needs, first) = (Resource::new(memory, vcores), leaf.activated.is_empty());
            let mut obstacle = Some((false, leaf.masters, queue_limit));
            if first || basis.calculator.fits(leaf.masters + needs, queue_limit) {
                let (users, masters) = (&leaf.users, leaf.users[user].masters);
                let limit = *user_limit.get_or_insert_with(|| {
                    basis.user_master_limit(users.contenders(), users[user].weight, queue_limit)
                });
                obstacle = (!first && !basis.calculator.fits(masters + needs, limit)).then_some((true, masters, limit));
            }
            if let Some((of_user, used, limit)) = obstacle {
                let (queue, property) = (cluster.queue(id).path.clone(), basis.spec.master_share_property().into());
                let name = of_user.then(|| cluster.app(rank.app).user.clone());
                let refusal = Refusal::MasterShare { queue, user: name, used, needs, limit, property };
                let in_this_line = |&app: &AppId| self.apps[app].user == user && cluster.app(app).master_size == needs;
                if let Some(newcomer) =
                    newcomer.filter(in_this_line).filter(|&app| self.apps[app].stage == Stage::Waiting)
                {
                    cluster.refuse(newcomer, refusal.clone());
                }
                cluster.refuse(rank.app, refusal);
                return false;
            }
            let state = &mut self.apps[rank.app];
            state.stage = Stage::Activated;
            if basis.spec.ordering != Ordering::Fifo {
                state.rank = AppRank::fair(rank.app, cluster, false);
            }
            leaf.activated.insert(state.rank);
            leaf.hungry.extend(state.asking.then_some(state.rank));
            leaf.masters += needs;
            leaf.users[user].masters += needs;
            leaf.users.count_apps(user, -1, 1);
            cluster.clear_refusal(rank.app);
            true
        });
        leaf.waiting = waiting;
    }

    pub(super) fn asks_changed(&mut self, id: AppId, opened: bool, cluster: &Cluster) {
        let app = cluster.app(id);
        if app.is_asking() {
            self.set_asking(id, true);
        } else {
            self.stop_asking(id);
        }
        let state = &mut self.apps[id];
        let queue = &mut self.queues[state.queue.index()];
        if opened && !state.registered {
            state.registered = queue.leaf.users.start_asking(state.user);
        }
        if queue.spec.ordering == Ordering::FairBySize && app.master.is_some() {
            self.note_moved(id);
        }
    }

    pub(super) fn remove_attempt(&mut self, id: AppId, cluster: &mut Cluster) {
        self.set_asking(id, false);
        let &AppState { queue, user, stage, rank, .. } = &self.apps[id];
        let (leaf, master) = (&mut self.queues[queue.index()].leaf, cluster.app(id).master_size);
        leaf.apps -= 1;
        match stage {
            Stage::HeldBack => {}
            Stage::Waiting => {
                leaf.waiting.remove(&(user, master.memory_mb, master.vcores), rank);
                leaf.users.count_apps(user, -1, 0);
            }
            Stage::Activated => {
                leaf.activated.remove(&rank);
                leaf.masters -= master;
                leaf.users[user].masters -= master;
                leaf.users.count_apps(user, 0, -1);
            }
        }
        self.activate(queue, None, cluster);
        for next in self.running.leave(id, stage != Stage::HeldBack, cluster) {
            self.line_up(next, cluster);
        }
    }

    pub(super) fn remove_app(&mut self, id: AppId) {
        self.app_count -= 1;
        self.stop_asking(id);
        self.apps.remove(id);
    }

    pub(super) fn stop_asking(&mut self, id: AppId) {
        self.set_asking(id, false);
        let state = &mut self.apps[id];
        if std::mem::take(&mut state.registered) {
            self.queues[state.queue.index()].leaf.users.stop_asking(state.user);
        }
    }
}
