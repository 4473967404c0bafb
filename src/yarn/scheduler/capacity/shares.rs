//! From configured percentages, weights and resources to each queue's guarantee and maximum.

use super::Queue;
use super::settings::{Growth, Spec};
use crate::terms::{QueueId, Resource};
use crate::yarn::scheduler::Cluster;
use crate::yarn::scheduler::calculator::{Calculator, scale};
use crate::yarn::scheduler::spelling::{megabytes, named_parts};

/// A queue's part of one of its parent's resources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Portion {
    Fixed(i64),
    Percent(f32),
    Weight(f32),
}

impl Portion {
    /// Reads the portions of memory and vcores from `40`, `2w` or `[memory=8192,vcores=50%]`.
    pub fn read_pair(text: &str) -> Option<[Portion; 2]> {
        let text = text.trim();
        let Some(list) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
            return Portion::relative(text).or_else(|| Portion::relative(&format!("{text}%"))).map(|both| [both; 2]);
        };
        let read = |part: &str| Portion::relative(part).or_else(|| megabytes(part).map(Portion::Fixed));
        let [memory, vcores] = named_parts(list)?.map(|part| part.map_or(Some(Portion::Fixed(0)), read));
        Some([memory?, vcores?])
    }

    fn relative(text: &str) -> Option<Portion> {
        let number = |suffix, most| text.strip_suffix(suffix)?.trim().parse().ok().filter(|n| (0.0..=most).contains(n));
        number('%', 100.0).map(Portion::Percent).or_else(|| number('w', 10_000.0).map(Portion::Weight))
    }

    /// As a share from 0 to 1, if it is a percentage.
    pub fn fraction(self) -> Option<f32> {
        if let Portion::Percent(percent) = self { Some(percent / 100.0) } else { None }
    }

    pub fn weight(self) -> Option<f32> {
        if let Portion::Weight(weight) = self { Some(weight) } else { None }
    }

    fn amount(self) -> Option<i64> {
        if let Portion::Fixed(amount) = self { Some(amount) } else { None }
    }
}

/// The resources that a pair of portions fixes. Without memory they fix none.
pub(super) fn fixed([memory, vcores]: [Portion; 2]) -> Option<Resource> {
    Some(Resource::new(memory.amount().filter(|&memory| memory > 0)?, vcores.amount()?))
}

/// A queue's place in the present cluster.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Share {
    pub guaranteed: Resource,
    pub maximum: Resource,
    /// The guarantee as a part of the cluster.
    pub fraction: f32,
    max_fraction: f32,
    /// The maximum in resources that it sets, or that it inherits.
    fixed_maximum: Option<Resource>,
}

/// The share of every queue, by id.
pub(super) fn resolve(queues: &[Queue], legacy: bool, calculator: &Calculator, cluster: &Cluster) -> Vec<Share> {
    let (total, root) = (calculator.total, &queues[0].spec);
    let max_fraction = root.maximum[0].fraction().unwrap_or(1.0);
    let whole =
        Share { guaranteed: total, maximum: total, fraction: 1.0, max_fraction, fixed_maximum: fixed(root.maximum) };
    let mut shares = vec![whole; queues.len()];
    for parent in cluster.queue_ids() {
        let children: &[QueueId] = &cluster.queue(parent).children;
        let specs: Vec<&Spec> = children.iter().map(|child| &queues[child.index()].spec).collect();
        let (above, managed) = (shares[parent.index()], queues[parent.index()].spec.growth == Growth::Managed);
        let divided = if legacy {
            divide_alike(above, &specs, managed, calculator)
        } else {
            divide_mixed(above, &specs, managed, calculator)
        };
        children.iter().zip(divided).for_each(|(child, share)| shares[child.index()] = share);
    }
    shares
}

/// Siblings that all use one kind of portion. Under a `managed` parent, those for whom nothing is left get nothing.
fn divide_alike(parent: Share, children: &[&Spec], managed: bool, calculator: &Calculator) -> Vec<Share> {
    let total = calculator.total;
    let weights: f32 = children.iter().filter_map(|child| child.capacity[0].weight()).sum();
    let wanted = children.iter().filter_map(|child| fixed(child.capacity)).fold(Resource::ZERO, |sum, part| sum + part);
    let shrink = !managed && total != Resource::ZERO && calculator.less(parent.guaranteed, wanted);
    let mut taken = 0.0;
    let share = |child: &&Spec| {
        let mut share = if let Some(asked) = fixed(child.capacity) {
            let part = |asked: i64, had: i64, wanted: i64| {
                if shrink && wanted != 0 { (asked as f32 * (had as f32 / wanted as f32)) as i64 } else { asked }
            };
            let memory = part(asked.memory_mb, parent.guaranteed.memory_mb, wanted.memory_mb);
            let guaranteed = Resource::new(memory, part(asked.vcores, parent.guaranteed.vcores, wanted.vcores));
            let fixed_maximum = fixed(child.maximum).or(parent.fixed_maximum);
            let inherited = parent.fixed_maximum.unwrap_or(parent.maximum);
            let maximum = fixed_maximum.map_or(inherited, |own| calculator.min(own, inherited));
            Share { fixed_maximum, ..derive(parent, guaranteed, maximum, calculator) }
        } else {
            let by_weight = child.capacity[0].weight().filter(|_| weights > 1e-6).map(|weight| weight / weights);
            let fraction = child.capacity[0].fraction().or(by_weight).unwrap_or(0.0) * parent.fraction;
            let max_fraction = child.maximum[0].fraction().unwrap_or(1.0) * parent.max_fraction;
            let (guaranteed, maximum) = (scale(total, fraction.into()), scale(total, max_fraction.into()));
            Share { guaranteed, maximum, fraction, max_fraction, fixed_maximum: fixed(child.maximum) }
        };
        taken += share.fraction;
        if managed && taken > parent.fraction + 0.001 {
            (share.guaranteed, share.fraction) = (Resource::ZERO, 0.0);
        }
        share
    };
    children.iter().map(share).collect()
}

/// A share whose resources are known, with its fractions worked out from them.
fn derive(parent: Share, guaranteed: Resource, maximum: Resource, calculator: &Calculator) -> Share {
    let part = |own, parents| Some(calculator.divide(own, parents)).filter(|part| part.is_finite()).unwrap_or(0.0);
    let fraction = part(guaranteed, parent.guaranteed) * parent.fraction;
    Share {
        guaranteed,
        maximum,
        fraction,
        max_fraction: part(maximum, parent.maximum) * parent.max_fraction,
        fixed_maximum: None,
    }
}

/// Siblings that mix kinds. Models `ResourceCalculationDriver`.
fn divide_mixed(parent: Share, children: &[&Spec], managed: bool, calculator: &Calculator) -> Vec<Share> {
    let [memory, vcores] = [0, 1].map(|part| {
        let pick = |amount: Resource| [amount.memory_mb, amount.vcores][part] as f64;
        let portions: Vec<_> = children.iter().map(|child| (child.capacity[part], child.maximum[part])).collect();
        divide_one(pick(calculator.total), pick(parent.guaranteed), pick(parent.maximum), &portions, managed)
    });
    let share = |(memory, vcores): ((i64, i64), (i64, i64))| {
        let guaranteed = Resource::new(memory.0, if memory.0 == 0 { 0 } else { vcores.0 });
        derive(parent, guaranteed, Resource::new(memory.1, vcores.1), calculator)
    };
    memory.into_iter().zip(vcores).map(share).collect()
}

/// The guarantee and maximum of each child in one resource. Fixed amounts are served first, percentages share what
/// those leave, and weights the rest.
fn divide_one(total: f64, had: f64, most: f64, children: &[(Portion, Portion)], managed: bool) -> Vec<(i64, i64)> {
    let wanted: i64 = children.iter().filter_map(|child| child.0.amount()).sum();
    let shrink = if !managed && had < wanted as f64 { f64::from(had as f32 / wanted as f32) } else { 1.0 };
    let weights: f64 = children.iter().filter_map(|child| child.0.weight()).map(f64::from).sum();
    let mut amounts = vec![(0, 0); children.len()];
    let mut left = had;
    for kind in [Portion::Fixed(0), Portion::Percent(0.0), Portion::Weight(0.0)] {
        let (pool, part_of_cluster) = (left, had / total * (left / had));
        for (&(capacity, maximum), amount) in children.iter().zip(&mut amounts) {
            let guarantee = match capacity {
                _ if std::mem::discriminant(&capacity) != std::mem::discriminant(&kind) => continue,
                Portion::Fixed(asked) => (shrink * asked as f64).floor(),
                Portion::Percent(percent) => (total * (part_of_cluster * f64::from(percent) / 100.0)).floor(),
                Portion::Weight(weight) if f64::from(weight) == weights => pool,
                Portion::Weight(weight) => (total * (part_of_cluster * (f64::from(weight) / weights))).round(),
            };
            let ceiling = match maximum {
                Portion::Fixed(asked) => asked as f64,
                Portion::Percent(percent) | Portion::Weight(percent) => {
                    (total * (most / total * f64::from(percent) / 100.0)).floor()
                }
            };
            let ceiling = if ceiling == 0.0 { most } else { ceiling.min(most) };
            let guarantee = guarantee.max(0.0).min(ceiling);
            let guarantee = if guarantee > left && managed { 0.0 } else { guarantee.min(left) };
            left -= guarantee;
            *amount = (guarantee as i64, ceiling as i64);
        }
    }
    amounts
}
