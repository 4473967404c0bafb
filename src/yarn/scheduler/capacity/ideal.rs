//! What each queue would hold if the cluster were shared out afresh, and so how much it must give back.
//! Models `PreemptableResourceCalculator`.

use std::cmp::Ordering;

use crate::terms::Resource;
use crate::yarn::scheduler::calculator::{Calculator, remainder, scale};

/// A queue at the start of a round of preemption.
#[derive(Clone, Default)]
pub(super) struct Claim {
    /// By path.
    pub children: Vec<usize>,
    pub used: Resource,
    pub guaranteed: Resource,
    pub maximum: Resource,
    pub fraction: f32,
    /// Zero, unless its parent orders by priority.
    pub priority: i32,
    pub spared: bool,
    /// What its applications ask for, within their users' limits; and the part of that with no reservation.
    pub pending: Resource,
    pub unreserved: Resource,
    /// What it holds beyond its guarantee, split by whether preemption may take it.
    pub untouchable: Resource,
    pub preemptable: Resource,
    pub ideal: Resource,
    /// What it holds beyond its ideal, cut down to what one round may take.
    pub excess: Resource,
}

/// One way to share out the cluster.
pub(super) struct Division<'a> {
    pub claims: &'a mut [Claim],
    pub calculator: Calculator,
    /// Whether a leaf may claim more than both its guarantee and what it holds.
    pub balancing: bool,
    pub counts_reserved: bool,
    /// The most that this round may still take.
    pub allowance: Resource,
}

impl Division<'_> {
    /// Fills in `ideal` and `excess`. A parent must come before its children.
    pub fn run(mut self) {
        (0..self.claims.len()).rev().for_each(|queue| self.split_surplus(queue));
        self.claims[0].ideal = self.claims[0].guaranteed;
        (0..self.claims.len()).for_each(|parent| self.divide(parent));
    }

    fn split_surplus(&mut self, index: usize) {
        let (claim, calculator) = (&self.claims[index], &self.calculator);
        let surplus = calculator.max(claim.used - claim.guaranteed, Resource::ZERO);
        let below = claim.children.iter().fold(Resource::ZERO, |sum, &child| sum + self.claims[child].preemptable);
        let split = match claim.children.is_empty() {
            true if claim.spared => (surplus, Resource::ZERO),
            true => (Resource::ZERO, surplus),
            false if calculator.less(below, surplus) => (surplus - below, below),
            false => (Resource::ZERO, calculator.min(below, surplus)),
        };
        (self.claims[index].untouchable, self.claims[index].preemptable) = split;
    }

    /// Shares a parent's ideal among its children. Those without a guarantee get only what the others leave.
    fn divide(&mut self, parent: usize) {
        let (children, total) = (self.claims[parent].children.clone(), self.claims[parent].ideal);
        let calculator = Calculator { total, ..self.calculator };
        let (sure, unsure): (Vec<_>, Vec<_>) =
            children.iter().partition(|&&child| calculator.is_positive(self.claims[child].guaranteed));
        let left = self.fill(&sure, total, false, &calculator);
        if calculator.is_positive(left) {
            self.fill(&unsure, left, true, &calculator);
        }
        let over =
            children.iter().map(|&child| &self.claims[child]).filter(|claim| calculator.less(claim.ideal, claim.used));
        let needed = over.fold(Resource::ZERO, |sum, claim| sum + claim.used - claim.ideal);
        let part =
            if calculator.less(self.allowance, needed) { calculator.divide(self.allowance, needed) } else { 1.0 };
        for child in children {
            let claim = &mut self.claims[child];
            let keeps = calculator.max(calculator.min(claim.used + claim.pending, claim.guaranteed), claim.ideal);
            claim.excess = if calculator.less(keeps, claim.used) {
                scale(claim.used - keeps, part.into())
            } else {
                Resource::ZERO
            };
        }
    }

    /// Each sibling keeps what it holds of its guarantee. The rest goes, turn by turn, to those furthest below theirs.
    /// Gives what YARN takes to be left over, which is what was left after the first offer.
    fn fill(&mut self, siblings: &[usize], mut left: Resource, evenly: bool, calculator: &Calculator) -> Resource {
        let mut needy = Vec::new();
        for &queue in siblings {
            let claim = &mut self.claims[queue];
            let over = calculator.less(claim.guaranteed, claim.used);
            claim.ideal = if over { claim.guaranteed.min(claim.used) + claim.untouchable } else { claim.used };
            left -= claim.ideal;
            if calculator.less(claim.ideal, claim.used + claim.pending) {
                self.line_up(&mut needy, queue, calculator);
            }
        }
        let mut after_first_offer = None;
        while !needy.is_empty() && calculator.is_positive(left) {
            let pool = left;
            let neediest = needy.iter().take_while(|&&queue| self.compare(queue, needy[0], calculator).is_le()).count();
            let parts = self.parts(&needy, neediest, evenly);
            let turn: Vec<_> = needy.drain(..neediest).collect();
            for (queue, part) in turn.into_iter().zip(parts) {
                if !calculator.has_any(left) {
                    break;
                }
                let taken = self.take(queue, calculator.scale_parts(pool, part).min(left), calculator);
                if calculator.is_positive(taken) {
                    self.line_up(&mut needy, queue, calculator);
                }
                after_first_offer.get_or_insert(left - taken);
                left = remainder(left, taken);
            }
        }
        after_first_offer.unwrap_or(left)
    }

    /// Among equals, whoever has waited longer stays ahead.
    fn line_up(&self, needy: &mut Vec<usize>, queue: usize, calculator: &Calculator) {
        needy.insert(needy.partition_point(|&other| self.compare(other, queue, calculator).is_le()), queue);
    }

    fn compare(&self, a: usize, b: usize, calculator: &Calculator) -> Ordering {
        let [a, b] = [a, b].map(|queue| {
            let claim = &self.claims[queue];
            let served = if calculator.is_positive(claim.guaranteed) {
                calculator.divide(claim.ideal, claim.guaranteed)
            } else {
                f32::MAX
            };
            (served >= 1.0, -i64::from(claim.priority), served)
        });
        a.partial_cmp(&b).unwrap_or(Ordering::Equal)
    }

    /// The parts of memory and vcores on offer to the first `count` needy queues: by guarantee, where that tells
    /// them apart.
    fn parts(&self, needy: &[usize], count: usize, evenly: bool) -> Vec<[f64; 2]> {
        let claims = || needy.iter().map(|&queue| &self.claims[queue]);
        let fractions: f32 = claims().map(|claim| claim.fraction).sum();
        let [memory, vcores] = [|amount: Resource| amount.memory_mb, |amount: Resource| amount.vcores].map(|pick| {
            let sum: i64 = claims().map(|claim| pick(claim.guaranteed)).sum();
            let rounded_away = sum != 0 && claims().any(|claim| pick(claim.guaranteed) == 0 && claim.fraction != 0.0);
            claims().take(count).map(move |claim| match () {
                () if rounded_away && !evenly => claim.fraction / fractions,
                () if evenly || sum == 0 || fractions == 0.0 => 1.0 / needy.len() as f32,
                () => pick(claim.guaranteed) as f32 / sum as f32,
            })
        });
        memory.zip(vcores).map(|(memory, vcores)| [memory.into(), vcores.into()]).collect()
    }

    /// A queue takes what it can use of an offer.
    fn take(&mut self, queue: usize, offer: Resource, calculator: &Calculator) -> Resource {
        let claim = &mut self.claims[queue];
        let wanted = claim.used + if self.counts_reserved { claim.pending } else { claim.unreserved } - claim.ideal;
        let mut taken = remainder(claim.maximum, claim.ideal).min(calculator.min(offer, wanted));
        if !self.balancing && claim.children.is_empty() {
            let entitled = calculator.max(claim.used, claim.guaranteed) - claim.ideal;
            taken = calculator.min(taken, calculator.max(entitled, Resource::ZERO));
        }
        let taken = taken.max(Resource::ZERO).min(offer);
        claim.ideal += taken;
        taken
    }
}
