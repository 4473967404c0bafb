//! The Capacity scheduler: a tree of queues, each with a guaranteed share that others may borrow while it is idle.
//!
//! A heartbeat walks down the tree to the neediest leaf (`search`), tries that leaf's applications on the node
//! (`locality`), and books what was found (`commit`).

mod admission;
mod commit;
mod describe;
mod ideal;
mod locality;
mod mapping;
mod order;
mod preemption;
mod search;
mod settings;
mod shares;
mod tree;
mod users;

use std::collections::BTreeSet;

use mapping::Mappings;
use order::{AppRank, QueueRank};
use preemption::Preemption;
use settings::{Settings, Spec};
use shares::Share;
use users::{Basis, Users};

use super::calculator::{Calculator, remainder};
use super::waiting::{Lines, RunningLimits};
use super::{AppMap, Change, Cluster, Interest, Policy, QueueInfo, Rejection};
use crate::conf::keys::scheduler as keys;
use crate::conf::{Conf, InputError};
use crate::engine::Time;
use crate::terms::{AppId, FastMap, NodeId, QueueId, Resource};
use crate::yarn::Submission;

/// Models `CapacityScheduler`.
pub(super) struct Capacity {
    /// Kept for the templates of queues that are created later.
    conf: Conf,
    settings: Settings,
    calculator: Calculator,
    smallest: Resource,
    queues: Vec<Queue>,
    short_names: FastMap<String, Vec<QueueId>>,
    apps: AppMap<AppState>,
    app_count: u32,
    mappings: Mappings,
    running: RunningLimits,
    preemption: Option<Preemption>,
    /// Whether the cluster changed size while no application was there to care.
    stale: bool,
    /// Whether the last search was stopped by limits alone, and nothing has changed since.
    blocked: bool,
    searches: u64,
}

struct Queue {
    id: QueueId,
    parent: Option<QueueId>,
    has_siblings: bool,
    spec: Spec,
    share: Share,
    /// What containers hold and reservations wait for, here and below.
    used: Resource,
    reserved: Resource,
    /// Applications with asks, here and below, activated or not.
    asking: u32,
    rank: QueueRank,
    /// The children with such applications, neediest first.
    hungry: BTreeSet<QueueRank>,
    leaf: Leaf,
}

#[derive(Default)]
struct Leaf {
    users: Users,
    /// Applications of every stage, and the most that it takes.
    apps: u32,
    max_apps: u32,
    /// Applications that wait for the share of masters, by user and size of master.
    waiting: Lines<(usize, i64, i64), AppRank>,
    /// Those that are past it, in the order in which they are served.
    activated: BTreeSet<AppRank>,
    /// Those of them with asks.
    hungry: BTreeSet<AppRank>,
    /// Those whose place in a fair order is out of date.
    moved: Vec<AppId>,
    masters: Resource,
    /// What the queue could grow to when it was last searched. Headroom is based on this.
    room: Resource,
}

struct AppState {
    queue: QueueId,
    user: usize,
    stage: Stage,
    rank: AppRank,
    moved: bool,
    /// Whether it is counted in `Queue::asking`, and whether among its user's asking applications.
    asking: bool,
    registered: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// By `max-parallel-apps`.
    HeldBack,
    /// For the share of masters.
    Waiting,
    Activated,
}

impl Queue {
    fn new(id: QueueId, parent: Option<QueueId>, spec: Spec) -> Queue {
        let (share, used, reserved, hungry, leaf) = Default::default();
        Queue {
            id,
            parent,
            has_siblings: false,
            spec,
            share,
            used,
            reserved,
            asking: 0,
            rank: QueueRank::new(id),
            hungry,
            leaf,
        }
    }

    /// The leaf's accounts, and beside them what its limits depend on.
    fn open<'a>(&'a mut self, calculator: &'a Calculator, smallest: Resource) -> (&'a mut Leaf, Basis<'a>) {
        (&mut self.leaf, Basis { spec: &self.spec, share: &self.share, calculator, smallest })
    }
}

impl Capacity {
    pub(super) fn new(conf: &Conf, cluster: &mut Cluster) -> Result<Capacity, InputError> {
        let conf = &tree::with_stock_queue(conf);
        if cluster.min_allocation().min(Resource::new(1, 1)) != Resource::new(1, 1) {
            let key = if cluster.min_allocation().vcores == 0 { keys::MIN_VCORES } else { keys::MIN_MEMORY_MB };
            return Err(conf.error(key.name(), format!("{} is 0", key.name()), "Capacity needs at least 1"));
        }
        let settings = Settings::read(conf)?;
        let properties = [keys::QUEUE_PARALLEL_APPS.name(), keys::PARALLEL_APPS_EACH_USER.name()];
        let mut capacity = Capacity {
            conf: conf.clone(),
            calculator: Calculator { counts_vcores: settings.counts_vcores, total: Resource::ZERO },
            settings,
            smallest: cluster.min_allocation(),
            queues: Vec::new(),
            short_names: FastMap::default(),
            apps: AppMap::default(),
            app_count: 0,
            mappings: Mappings::read(conf)?,
            running: RunningLimits::new(settings::user_limits(conf)?, properties),
            preemption: Preemption::read(conf)?,
            stale: true,
            blocked: false,
            searches: 0,
        };
        capacity.load(conf, Cluster::ROOT, cluster)?;
        capacity.check_mappings(cluster)?;
        Ok(capacity)
    }

    /// Works out everything that depends on the size of the cluster, or on the queues below `top`.
    fn refresh(&mut self, top: QueueId, cluster: &mut Cluster) {
        self.stale = false;
        self.calculator.total = cluster.total();
        let shares = shares::resolve(&self.queues, self.settings.legacy, &self.calculator, cluster);
        self.queues.iter_mut().zip(shares).for_each(|(queue, share)| queue.share = share);
        self.rank_queues(cluster);
        let mut rooms = vec![cluster.total(); self.queues.len()];
        let below_top = |&id: &QueueId| cluster.lineage(id).skip(1).any(|above| above == top);
        for id in cluster.queue_ids().filter(below_top).collect::<Vec<_>>() {
            let parent = self.queues[id.index()].parent.unwrap_or_default();
            rooms[id.index()] = self.room_of_child(parent, id, rooms[parent.index()], Resource::ZERO);
            if self.queues[id.index()].spec.is_leaf {
                self.note_room(id, rooms[id.index()]);
                self.queues[id.index()].leaf.max_apps = self.max_apps(id);
                self.activate(id, None, cluster);
                let (leaf, basis) = self.queues[id.index()].open(&self.calculator, self.smallest);
                leaf.users.rescale(&self.calculator);
                if !leaf.activated.is_empty() {
                    leaf.users.common_limit(&basis);
                }
            }
        }
    }

    /// Something changed that the next search, or the next round of preemption, may see.
    fn stir(&mut self, now: Time) {
        self.blocked = false;
        if let Some(preemption) = &mut self.preemption {
            preemption.schedule(now);
        }
    }
}

impl Policy for Capacity {
    fn counts_vcores(&self) -> bool {
        self.calculator.counts_vcores
    }

    fn offer(&mut self, node: NodeId, cluster: &mut Cluster) {
        if cluster.node(node).reservation.is_some() {
            self.offer_to_reservation(node, cluster);
        } else {
            self.fill(node, cluster);
        }
    }

    fn interest(&self, _: &Cluster) -> Interest {
        match self.settings.counts_vcores {
            _ if self.blocked || self.queues[0].asking == 0 => Interest::ReservedOnly,
            true => Interest::FreeMemoryAndVcores,
            false => Interest::FreeMemory,
        }
    }

    fn place(&mut self, submission: &Submission, cluster: &mut Cluster) -> Result<QueueId, Rejection> {
        if self.stale {
            self.refresh(Cluster::ROOT, cluster);
        }
        self.choose_queue(submission, cluster)
    }

    fn admit(&mut self, submission: &Submission, queue: QueueId, cluster: &Cluster) -> Result<(), Rejection> {
        self.check_cluster_limit()?;
        self.check_queue_limits(&submission.user, queue, cluster)
    }

    fn round(&self, size: Resource, queue: QueueId, cluster: &Cluster) -> Result<Resource, Rejection> {
        Ok(self.calculator.container_size(size, self.smallest, self.smallest, cluster.max_allocation(queue)))
    }

    fn headroom(&mut self, app: AppId, _: &Cluster) -> Resource {
        let (app, calculator) = (&self.apps[app], &self.calculator);
        let free = calculator.total - self.queues[0].used;
        let queue = &mut self.queues[app.queue.index()];
        let in_queue = remainder(queue.leaf.room, queue.used);
        let (leaf, basis) = queue.open(calculator, self.smallest);
        let for_user = remainder(leaf.users.limit(app.user, &basis), leaf.users[app.user].used);
        let headroom = calculator.min(free, calculator.round_down(for_user.min(in_queue), self.smallest));
        Resource::new(headroom.memory_mb.max(0), headroom.vcores)
    }

    fn notice(&mut self, change: Change, cluster: &mut Cluster) {
        self.stir(cluster.now());
        match change {
            Change::Nodes if self.app_count == 0 => self.stale = true,
            Change::Nodes => self.refresh(Cluster::ROOT, cluster),
            Change::AttemptAdded(app) => self.add_attempt(app, cluster),
            Change::Asks { app, opened } => self.asks_changed(app, opened, cluster),
            Change::Freed(container) => self.charge(container.id.app, Resource::ZERO - container.size),
            Change::Unreserved(reservation) => self.release_reservation(&reservation),
            Change::AttemptRemoved(app) => self.remove_attempt(app, cluster),
            Change::AppRemoved(app) => self.remove_app(app),
        }
    }

    fn next_timer(&self) -> Option<Time> {
        self.preemption.as_ref()?.due
    }

    fn on_timer(&mut self, cluster: &mut Cluster) {
        if let Some(mut preemption) = self.preemption.take() {
            preemption.run(self, cluster);
            self.preemption = Some(preemption);
        }
    }

    fn patience(&self) -> Time {
        self.preemption.as_ref().map_or(Time::ZERO, Preemption::patience)
    }

    fn queues(&self, cluster: &Cluster) -> Vec<QueueInfo> {
        self.describe(cluster)
    }
}
