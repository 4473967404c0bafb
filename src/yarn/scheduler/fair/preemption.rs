//! Makes room for starved applications, one container at a time. Models `FSPreemptionThread`.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::Fair;
use crate::conf::keys::scheduler as keys;
use crate::conf::{Conf, InputError};
use crate::engine::Time;
use crate::terms::{AppId, ContainerId, FastMap, FastSet, NodeId, Resource};
use crate::yarn::Container;
use crate::yarn::scheduler::calculator::remainder;
use crate::yarn::scheduler::{App, Cluster, Demand, Node};

pub(super) struct Preemption {
    threshold: f32,
    kill_wait: Time,
    /// From one preemption for an application to its next.
    rest: Time,
    /// The victims of each starved application, and when they die.
    kills: VecDeque<(Time, Vec<ContainerId>)>,
    doomed: FastSet<ContainerId>,
    /// What the doomed containers of each application hold.
    doomed_of: FastMap<AppId, Resource>,
    /// For whom room is being made on each node, first come first served.
    promises: FastMap<NodeId, Vec<Promise>>,
}

struct Promise {
    app: AppId,
    attempt: u32,
    amount: Resource,
}

type Victims = SmallVec<[Container; 4]>;

impl Preemption {
    pub fn read(conf: &Conf) -> Result<Option<Preemption>, InputError> {
        if !conf.get(&keys::FAIR_PREEMPTION)? {
            return Ok(None);
        }
        let (threshold, kill_wait) = (conf.get(&keys::FAIR_PREEMPTION_THRESHOLD)?, conf.get(&keys::FAIR_KILL_WAIT)?);
        // YARN means to add four node heartbeats, but reads their interval before it has been set.
        let rest = kill_wait + conf.get(&keys::STARVATION_WAIT)?;
        let (kills, doomed, doomed_of, promises) = Default::default();
        Ok(Some(Preemption { threshold, kill_wait, rest, kills, doomed, doomed_of, promises }))
    }

    /// The longest from the moment that an application may be called starved to the kills for it.
    pub fn patience(&self) -> Time {
        self.rest + self.kill_wait
    }

    pub fn is_busy(&self, cluster: &Cluster) -> bool {
        let (total, used) = (cluster.total(), cluster.total() - cluster.free());
        self.threshold < (used.memory_mb as f32 / total.memory_mb as f32).max(used.vcores as f32 / total.vcores as f32)
    }

    pub fn next_kill(&self) -> Option<Time> {
        self.kills.front().map(|&(due, _)| due)
    }

    pub fn kill_next(&mut self, cluster: &mut Cluster) {
        self.kills.pop_front().into_iter().flat_map(|(_, victims)| victims).for_each(|id| cluster.preempt(id));
    }

    pub fn has_promises(&self) -> bool {
        !self.promises.is_empty()
    }

    pub fn is_promised(&self, node: NodeId, app: &App) -> bool {
        self.promises
            .get(&node)
            .into_iter()
            .flatten()
            .any(|promise| (promise.app, promise.attempt) == (app.id, app.attempt))
    }

    pub fn count_grant(&mut self, granted: &Container) {
        let Some(promises) = self.promises.get_mut(&granted.node) else { return };
        promises.retain_mut(|promise| {
            if (promise.app, promise.attempt) == (granted.id.app, granted.id.attempt) {
                promise.amount = remainder(promise.amount, granted.size);
            }
            promise.amount != Resource::ZERO
        });
    }

    pub fn count_end(&mut self, ended: &Container) {
        if self.doomed.remove(&ended.id) {
            let held = self.doomed_of.remove(&ended.id.app).unwrap_or_default() - ended.size;
            self.doomed_of.extend((held != Resource::ZERO).then_some((ended.id.app, held)));
        }
    }

    pub fn forget_departed(&mut self, cluster: &Cluster) {
        self.promises.retain(|&node, _| cluster.in_pool(node));
    }

    fn doom(&mut self, victim: &Container, starved: &App) {
        self.doomed.insert(victim.id);
        *self.doomed_of.entry(victim.id.app).or_default() += victim.size;
        let promises = self.promises.entry(victim.node).or_default();
        match promises.iter_mut().find(|promise| (promise.app, promise.attempt) == (starved.id, starved.attempt)) {
            Some(promise) => promise.amount += victim.size,
            None => promises.push(Promise { app: starved.id, attempt: starved.attempt, amount: victim.size }),
        }
    }
}

impl Fair {
    /// Warns the victims of each starved application, if the cluster is busy enough.
    pub(super) fn preempt(&mut self, cluster: &mut Cluster) {
        let Some(mut preemption) = self.preemption.take_if(|preemption| preemption.is_busy(cluster)) else { return };
        for id in self.starved_apps(cluster) {
            let (app, mut victims) = (cluster.app(id), Vec::new());
            let mut owed = self.apps[id].starvation.total();
            for demand in app.demands() {
                let count = ((owed.memory_mb as f32 / demand.size.memory_mb as f32) as u32).min(demand.count());
                owed = remainder(owed, demand.size * count.into());
                self.make_room(app, demand, count, &mut preemption, &mut victims, cluster);
            }
            self.apps[id].starvation.next_check = cluster.now() + preemption.rest;
            victims.iter().for_each(|&victim| cluster.warn(victim));
            preemption.kills.extend((!victims.is_empty()).then(|| (cluster.now() + preemption.kill_wait, victims)));
        }
        self.preemption = Some(preemption);
    }

    /// For each of `count` containers, picks the first node on which the fewest masters would die.
    fn make_room(
        &self,
        app: &App,
        demand: &Demand,
        count: u32,
        preemption: &mut Preemption,
        chosen: &mut Vec<ContainerId>,
        cluster: &Cluster,
    ) {
        // A node on which nothing may be taken for one container is no better for the next.
        let mut nodes: VecDeque<&Node> = VecDeque::new();
        let mut unseen = cluster.nodes().filter(|node| demand.allowed_level(node).is_some());
        for _ in 0..count {
            let (mut best, mut at) = (None::<(usize, Victims)>, 0);
            while best.as_ref().is_none_or(|best| best.0 > 0) {
                if at == nodes.len() {
                    let Some(node) = unseen.next() else { break };
                    nodes.push_back(node);
                }
                let (victims, enough) = self.victims_on(nodes[at], demand.size, preemption, cluster);
                if victims.is_empty() && !enough {
                    nodes.remove(at);
                    continue;
                }
                let masters = victims.iter().filter(|victim| is_master(victim, cluster)).count();
                if enough && best.as_ref().is_none_or(|best| masters < best.0) {
                    best = Some((masters, victims));
                }
                at += 1;
            }
            let Some((_, victims)) = best.filter(|best| !best.1.is_empty()) else { return };
            for victim in victims {
                preemption.doom(&victim, app);
                chosen.push(victim.id);
            }
        }
    }

    /// The containers whose end would make room, and whether they are enough: the newest tasks first, and then the
    /// oldest masters. None is taken that would leave its application below its fair share.
    fn victims_on(&self, node: &Node, needs: Resource, preemption: &Preemption, cluster: &Cluster) -> (Victims, bool) {
        let promised = preemption.promises.get(&node.id).into_iter().flatten().map(|promise| promise.amount);
        let mut room = promised.chain(node.reservation.map(|held| held.size)).fold(node.free, remainder);
        let tasks = node.containers().rev().filter(|container| !is_master(container, cluster));
        let masters = node.containers().filter(|container| is_master(container, cluster));
        let mut victims = Victims::new();
        for container in tasks.chain(masters).filter(|container| !preemption.doomed.contains(&container.id)) {
            let (id, queue) = (container.id.app, &self.queues[container.queue.index()]);
            let losing = victims
                .iter()
                .filter(|victim| victim.id.app == id)
                .fold(container.size, |sum, victim| sum + victim.size);
            let left = cluster.app(id).used - losing - preemption.doomed_of.get(&id).copied().unwrap_or_default();
            let spared = queue.spec.spared || (queue.spec.masters_spared && is_master(container, cluster));
            if !spared && !queue.calculator(cluster.total()).dominates(self.app_share(id, container.queue), left) {
                victims.push(*container);
                room += container.size;
            }
            if needs.fits_in(room) {
                return (victims, true);
            }
        }
        (victims, false)
    }

    /// The applications that room was made for on this node and that are still starved, with how much.
    pub(super) fn promises_to_keep(&mut self, node: NodeId, cluster: &Cluster) -> Vec<(AppId, Resource)> {
        let Some(mut promises) = self.preemption.as_mut().and_then(|preemption| preemption.promises.remove(&node))
        else {
            return Vec::new();
        };
        promises.retain(|&Promise { app, attempt, .. }| {
            cluster.find_app(app).is_some_and(|current| current.attempt == attempt)
                && self.is_starved(app, cluster)
                && self.apps[app].starvation.total() != Resource::ZERO
        });
        let owed = promises.iter().map(|promise| (promise.app, promise.amount)).collect();
        if let Some(preemption) = self.preemption.as_mut().filter(|_| !promises.is_empty()) {
            preemption.promises.insert(node, promises);
        }
        owed
    }
}

fn is_master(container: &Container, cluster: &Cluster) -> bool {
    cluster.app(container.id.app).master == Some(container.id)
}
