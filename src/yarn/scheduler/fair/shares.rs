//! Weighted fair shares between minimums and maximums. Models `ComputeFairShares`.

use super::Fair;
use super::allocations::Discipline;
use crate::terms::{QueueId, Resource};
use crate::yarn::scheduler::Cluster;

/// YARN's bisection stops after this many steps, so shares can add up to a little more than there is.
const STEPS: usize = 25;

/// `count` equal claimants of one resource.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub weight: f32,
    pub least: i64,
    pub most: i64,
    pub count: i64,
}

impl Claim {
    /// What each gets, if a unit of weight is worth this much.
    pub fn share(&self, per_weight: f64) -> i64 {
        (f64::from(self.weight) * per_weight).max(self.least as f64).min(self.most as f64) as i64
    }
}

/// What a unit of weight must be worth for the claims to use up `total`, or all that they can take.
pub(super) fn share_per_weight(claims: &[Claim], total: i64) -> f64 {
    let sum = |part: &dyn Fn(&Claim) -> i64| {
        claims.iter().fold(0_i64, |sum, claim| sum.saturating_add(part(claim).saturating_mul(claim.count)))
    };
    let target = total.min(sum(&|claim| if claim.weight > 0.0 { claim.most } else { claim.share(0.0) }));
    let given = |per_weight: f64| sum(&|claim| claim.share(per_weight));
    let (mut low, mut high) = (0.0, 1.0);
    while given(high) < target {
        high *= 2.0;
    }
    for _ in 0..STEPS {
        let middle = (low + high) / 2.0;
        match given(middle).cmp(&target) {
            std::cmp::Ordering::Less => low = middle,
            std::cmp::Ordering::Equal => return middle,
            std::cmp::Ordering::Greater => high = middle,
        }
    }
    high
}

/// The parts of a resource that a discipline shares out: memory, and under DRF vcores too.
pub(super) fn shared_parts(discipline: Discipline) -> &'static [fn(Resource) -> i64] {
    const PARTS: [fn(Resource) -> i64; 2] = [|amount| amount.memory_mb, |amount| amount.vcores];
    &PARTS[..if discipline == Discipline::Drf { 2 } else { 1 }]
}

impl Fair {
    /// The fair share of every queue, by id, if just those for which `is_active` holds have applications.
    pub(super) fn queue_shares(&self, is_active: impl Fn(QueueId) -> bool, cluster: &Cluster) -> Vec<Resource> {
        let total = cluster.total();
        let mut shares = vec![Resource::ZERO; self.queues.len()];
        shares[0] = total;
        for parent in cluster.queue_ids().filter(|&id| !self.queues[id.index()].is_leaf && is_active(id)) {
            let active: Vec<_> = cluster
                .queue(parent)
                .children
                .iter()
                .filter(|&&child| is_active(child))
                .map(|child| child.index())
                .collect();
            for (index, part) in shared_parts(self.queues[parent.index()].spec.discipline).iter().enumerate() {
                let claim = |&child: &usize| {
                    let queue = &self.queues[child];
                    Claim {
                        weight: queue.spec.weight,
                        least: part(queue.spec.minimum),
                        most: part(queue.maximum(total)),
                        count: 1,
                    }
                };
                let claims: Vec<_> = active.iter().map(claim).collect();
                let per_weight = share_per_weight(&claims, part(shares[parent.index()]));
                for (&child, claim) in active.iter().zip(&claims) {
                    let share = &mut shares[child];
                    *[&mut share.memory_mb, &mut share.vcores][index] = claim.share(per_weight);
                }
            }
        }
        shares
    }
}
