//! Arithmetic on resources, with YARN's rounding. The last bit of a float decides real grants, so the widths matter.

use std::cmp::Ordering;

use super::spelling::UNBOUNDED;
use crate::terms::Resource;

/// Compares resources by memory alone, or by their dominant share of the cluster.
/// Models `DefaultResourceCalculator` and `DominantResourceCalculator`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Calculator {
    pub counts_vcores: bool,
    /// What shares are shares of.
    pub total: Resource,
}

/// Multiplies both parts, dropping fractions.
pub(super) fn scale(amount: Resource, factor: f64) -> Resource {
    Resource::new(product(amount.memory_mb, factor) as i64, product(amount.vcores, factor) as i64)
}

/// However large a factor was configured, the result can still be added to.
fn product(value: i64, factor: f64) -> f64 {
    let most = UNBOUNDED.memory_mb as f64;
    (value as f64 * factor).clamp(-most, most)
}

/// What is left of `amount` without `taken`, no part below zero.
pub(super) fn remainder(amount: Resource, taken: Resource) -> Resource {
    (amount - taken).max(Resource::ZERO)
}

fn round_up(value: i64, step: i64) -> i64 {
    if step == 0 { value } else { (value + step - 1) / step * step }
}

fn round_down(value: i64, step: i64) -> i64 {
    if step == 0 { value } else { value / step * step }
}

impl Calculator {
    pub const MEMORY: Calculator = Calculator { counts_vcores: false, total: Resource::ZERO };

    /// Applies `rule` to each part that counts. Where vcores do not, any memory comes with one.
    fn each(&self, a: Resource, b: Resource, rule: impl Fn(i64, i64) -> i64) -> Resource {
        let memory = rule(a.memory_mb, b.memory_mb);
        Resource::new(memory, if self.counts_vcores { rule(a.vcores, b.vcores) } else { i64::from(memory > 0) })
    }

    /// The larger and the smaller of an amount's shares of the total.
    fn shares(&self, amount: Resource) -> (f64, f64) {
        let share = |part: i64, whole: i64| if whole == 0 { f64::INFINITY } else { part as f64 / whole as f64 };
        let (memory, vcores) = (share(amount.memory_mb, self.total.memory_mb), share(amount.vcores, self.total.vcores));
        if vcores > memory { (vcores, memory) } else { (memory, vcores) }
    }

    /// The largest share of a resource that the cluster has.
    fn dominant_share(&self, amount: Resource) -> f64 {
        let (larger, smaller) = self.shares(amount);
        [larger, smaller].into_iter().find(|share| share.is_finite()).unwrap_or(0.0).max(0.0)
    }

    #[inline]
    pub fn compare(&self, a: Resource, b: Resource) -> Ordering {
        if self.counts_vcores { self.compare_shares(a, b) } else { a.memory_mb.cmp(&b.memory_mb) }
    }

    fn compare_shares(&self, a: Resource, b: Resource) -> Ordering {
        if self.total == Resource::ZERO {
            return b.fits_in(a).cmp(&a.fits_in(b));
        }
        self.shares(a).partial_cmp(&self.shares(b)).unwrap_or(Ordering::Equal)
    }

    pub fn less(&self, a: Resource, b: Resource) -> bool {
        self.compare(a, b).is_lt()
    }

    /// Whether `a` is more than `b`, with no second resource to break a tie.
    pub fn dominates(&self, a: Resource, b: Resource) -> bool {
        if self.counts_vcores { self.dominant_share(a) > self.dominant_share(b) } else { a.memory_mb > b.memory_mb }
    }

    pub fn is_positive(&self, amount: Resource) -> bool {
        self.less(Resource::ZERO, amount)
    }

    /// One of the two, whole; on a tie, the first.
    pub fn min(&self, a: Resource, b: Resource) -> Resource {
        if self.less(b, a) { b } else { a }
    }

    /// One of the two, whole; on a tie, the first.
    pub fn max(&self, a: Resource, b: Resource) -> Resource {
        if self.less(a, b) { b } else { a }
    }

    pub fn fits(&self, amount: Resource, room: Resource) -> bool {
        amount.memory_mb <= room.memory_mb && (!self.counts_vcores || amount.vcores <= room.vcores)
    }

    pub fn has_any(&self, amount: Resource) -> bool {
        !self.fits(amount, Resource::ZERO)
    }

    /// The largest quotient of like parts.
    pub fn ratio(&self, a: Resource, b: Resource) -> f32 {
        let quotient = |a: i64, b: i64| if a == 0 { 0.0 } else { a as f32 / b as f32 };
        let memory = quotient(a.memory_mb, b.memory_mb);
        if self.counts_vcores { memory.max(quotient(a.vcores, b.vcores)).max(0.0) } else { memory }
    }

    /// The quotient of the dominant shares.
    pub fn divide(&self, a: Resource, b: Resource) -> f32 {
        if self.counts_vcores { (self.dominant_share(a) / self.dominant_share(b)) as f32 } else { self.ratio(a, b) }
    }

    /// One of `parts` equal parts, rounded up; nothing if there are no parts.
    pub fn split(&self, amount: Resource, parts: f32) -> Resource {
        self.each(amount, amount, |value, _| if parts == 0.0 { 0 } else { (value as f32 / parts).ceil() as i64 })
    }

    pub fn percent_up(&self, amount: Resource, percent: f32) -> Resource {
        self.each(scale(amount, percent.into()), amount, |value, _| (value + 99) / 100)
    }

    pub fn round_up(&self, amount: Resource, step: Resource) -> Resource {
        self.each(amount, step, round_up)
    }

    pub fn round_down(&self, amount: Resource, step: Resource) -> Resource {
        self.each(amount, step, round_down)
    }

    /// Multiplies, then rounds up to a multiple of `step`.
    pub fn scale_up(&self, amount: Resource, factor: f64, step: Resource) -> Resource {
        self.each(amount, step, |value, step| {
            let product = product(value, factor);
            round_up(if self.counts_vcores { (product as f32).ceil() as i64 } else { (product + 0.5) as i64 }, step)
        })
    }

    /// Multiplies memory and vcores by their own factors, to whole numbers.
    pub fn scale_parts(&self, amount: Resource, [memory, vcores]: [f64; 2]) -> Resource {
        if !self.counts_vcores {
            return self.scale_up(amount, memory, Resource::new(1, 1));
        }
        Resource::new((amount.memory_mb as f64 * memory).ceil() as i64, (amount.vcores as f64 * vcores).ceil() as i64)
    }

    /// The size that an ask gets: at least `smallest`, a multiple of `step`, at most `largest`.
    pub fn container_size(&self, asked: Resource, smallest: Resource, step: Resource, largest: Resource) -> Resource {
        let rounded = self.round_up(asked.max(smallest).max(Resource::new(1, 0)), step);
        self.each(rounded, largest, i64::min)
    }
}
