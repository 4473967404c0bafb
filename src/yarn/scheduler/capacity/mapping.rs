//! Which queue an application lands in.

use super::Capacity;
use super::settings::Growth;
use crate::conf::keys::scheduler as keys;
use crate::conf::{Conf, InputError};
use crate::terms::QueueId;
use crate::yarn::Submission;
use crate::yarn::scheduler::groups::{Groups, queue_name};
use crate::yarn::scheduler::{Cluster, Rejection};

/// The rules of `queue-mappings`. The first that matches decides. Models `CSMappingPlacementRule`.
pub(super) struct Mappings {
    rules: Vec<Rule>,
    /// Whether they also move an application that names its queue.
    overriding: bool,
    groups: Groups,
}

struct Rule {
    by_group: bool,
    who: String,
    /// A queue's name or path, whose parts may be `%user`, `%primary_group`, `%secondary_group` or `%specified`.
    target: String,
}

impl Mappings {
    pub fn read(conf: &Conf) -> Result<Mappings, InputError> {
        let rule = |text: &String| match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            [kind @ ("u" | "g"), who, target] if !who.is_empty() && !target.is_empty() => {
                Ok(Rule { by_group: kind == "g", who: who.to_owned(), target: target.to_owned() })
            }
            _ => Err(conf.error(
                keys::MAPPINGS.name(),
                format!("Illegal queue mapping `{text}`"),
                "write u:USER:QUEUE or g:GROUP:QUEUE",
            )),
        };
        Ok(Mappings {
            rules: conf.get(&keys::MAPPINGS)?.iter().map(rule).collect::<Result<_, _>>()?,
            overriding: conf.get(&keys::MAPPINGS_OVERRIDE)?,
            groups: Groups::read(conf)?,
        })
    }
}

impl Capacity {
    /// Hadoop refuses to start with a rule whose target can never be a leaf.
    pub(super) fn check_mappings(&self, cluster: &Cluster) -> Result<(), InputError> {
        let spec = |path: &str| self.resolve(path, cluster).map(|id| &self.queues[id.index()].spec);
        let grows = |path: &str| spec(path).is_some_and(|spec| spec.growth != Growth::Fixed);
        let parent = |path: &'_ str| path.rsplit_once('.').map_or("", |(above, _)| above).to_owned();
        for Rule { target, .. } in &self.mappings.rules {
            let possible = match target.split_once('%').map(|(known, _)| known.trim_end_matches('.')) {
                Some("") => true,
                Some(known) => spec(known).map_or_else(|| grows(&parent(known)), |spec| !spec.is_leaf),
                None => spec(target)
                    .map_or_else(|| grows(&parent(target)) || grows(&parent(&parent(target))), |spec| spec.is_leaf),
            };
            if !possible {
                let cause =
                    format!("a queue mapping names `{target}`, which is not one leaf queue and cannot become one");
                return Err(self.conf.error(
                    keys::MAPPINGS.name(),
                    cause,
                    "name a leaf, by its full path if two share the name",
                ));
            }
        }
        Ok(())
    }

    pub(super) fn choose_queue(
        &mut self,
        submission: &Submission,
        cluster: &mut Cluster,
    ) -> Result<QueueId, Rejection> {
        let (user, queue) = (submission.user.clone(), submission.queue.clone());
        // No queue is created for a master that is too large for the cluster.
        let fits = cluster.check_size(submission.master, Cluster::ROOT);
        if let Some(target) = self.mapped_target(submission, cluster) {
            let path = self.full_path(&target, cluster);
            let found =
                cluster.find_queue(&path).or_else(|| fits.ok().and_then(|()| self.create(&path, true, true, cluster)));
            let is_leaf = |id: &QueueId| self.queues[id.index()].spec.is_leaf;
            return found.filter(is_leaf).or(cluster.find_queue("root.default").filter(is_leaf)).ok_or_else(|| {
                let why = format!(
                    "{} gives `{target}`, and neither that nor root.default is a leaf queue",
                    keys::MAPPINGS.name()
                );
                Rejection::NoPlacement { user, why }
            });
        }
        fits?;
        if !matches!(*self.lookup(&queue, cluster), [id] if self.queues[id.index()].spec.is_leaf) {
            self.check_cluster_limit()?;
        }
        match *self.lookup(&queue, cluster) {
            [id] if self.queues[id.index()].spec.is_leaf => Ok(id),
            [_] => Err(Rejection::NotALeaf { queue }),
            [] => self.create(&queue, true, false, cluster).ok_or(Rejection::UnknownQueue { user, queue }),
            _ => Err(Rejection::AmbiguousQueue { user, queue }),
        }
    }

    /// The target of the first rule that matches, with its variables filled in.
    fn mapped_target(&self, submission: &Submission, cluster: &Cluster) -> Option<String> {
        let Mappings { rules, overriding, groups } = &self.mappings;
        let specified = Some(&*submission.queue).filter(|&queue| queue != "default");
        if rules.is_empty() || (specified.is_some() && !overriding) {
            return None;
        }
        let (user, groups) = (&*submission.user, groups.of(&submission.user));
        let matches = |rule: &&Rule| {
            if rule.by_group { groups.contains(&&*rule.who) } else { rule.who == "%user" || rule.who == user }
        };
        let mut path = Vec::new();
        for part in rules.iter().find(matches)?.target.split('.') {
            let exists = |group: &String| {
                self.resolve(&[&path[..], std::slice::from_ref(group)].concat().join("."), cluster).is_some()
            };
            let filled = match part {
                "%user" => Some(queue_name(user)),
                "%primary_group" => groups.first().map(|group| queue_name(group)),
                "%secondary_group" => groups.iter().skip(1).map(|group| queue_name(group)).find(exists),
                "%specified" => specified.map(str::to_owned),
                _ => Some(part.to_owned()),
            };
            path.push(filled.unwrap_or_default());
        }
        Some(path.join("."))
    }

    /// A rule's path may begin with any queue's short name.
    fn full_path(&self, path: &str, cluster: &Cluster) -> String {
        let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
        match self.lookup(first, cluster) {
            [id] => format!("{}{rest}", cluster.queue(*id).path),
            _ => path.to_owned(),
        }
    }

    fn resolve(&self, path: &str, cluster: &Cluster) -> Option<QueueId> {
        cluster.find_queue(&self.full_path(path, cluster))
    }
}
