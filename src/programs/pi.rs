//! Estimates pi from points of a Halton sequence. Models `QuasiMonteCarlo`.

use std::sync::Arc;

use crate::exec::{Context, Datum, Generated, Invocation, NullOutput, Plan, TaskResult, UsageError, Values};

const GROUP: &str = "QuasiMonteCarlo";
const INSIDE: &str = "POINTS_INSIDE";
/// What a map is taken to manage in a millisecond of virtual time.
const POINTS_PER_MS: u64 = 50_000;

pub fn plan(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments("pi <maps> <samples>")?;
    let maps: u32 = arguments.required("the number of maps")?;
    let samples: u64 = arguments.required("the number of samples")?;
    let total = samples.checked_mul(maps.into()).filter(|total| (1..=1 << 56).contains(total));
    let total = total.ok_or_else(|| arguments.error("maps times samples must be from 1 to 2^56"))?;

    let input = Generated::new(move |_| Ok((0..maps).map(u64::from).map(|map| map..map + 1)));
    let map = move |map: Datum, _: Datum, context: &mut Context| {
        let inside = count_inside(map.get::<i64>()? as u64 * samples, samples, context)?;
        context.sleep(samples / POINTS_PER_MS);
        context.write(true, inside as i64)?;
        context.write(false, (samples - inside) as i64)
    };
    let job = arguments.job(GROUP).with_input_format(Arc::new(input)).with_output_format(Arc::new(NullOutput));
    let job = job.with_mapper(map).with_reducer(reduce).with_reduces(1).without_speculation().pure();
    arguments.finish(Plan::from(job).with_finish(move |_, counters| {
        let inside = counters.find(&format!("{GROUP}/{INSIDE}")).unwrap_or(0) as u128;
        let unit = 10_u128.pow(20);
        let estimate = (4 * unit * inside + u128::from(total / 2)) / u128::from(total);
        Ok(format!("Estimated value of Pi is {}.{:020}\n", estimate / unit, estimate % unit))
    }))
}

fn count_inside(first: u64, points: u64, context: &Context) -> TaskResult<u64> {
    let (mut xs, mut ys) = (Halton::<2, 63>::at(first), Halton::<3, 40>::at(first));
    let mut inside = 0;
    for point in 0..points {
        let (x, y) = (xs.advance() - 0.5, ys.advance() - 0.5);
        inside += u64::from(x * x + y * y <= 0.25);
        if point % (1 << 20) == 0 {
            context.check_interrupt()?;
        }
    }
    Ok(inside)
}

fn reduce(is_inside: Datum, counts: &mut Values, context: &mut Context) -> TaskResult {
    while let Some(count) = counts.next_value().filter(|_| is_inside.get().is_ok_and(|inside: bool| inside)) {
        context.count(GROUP, INSIDE, count.get()?)?;
    }
    Ok(())
}

/// An index with its digits mirrored at the point. The sum is kept up step by step, so it rounds as Hadoop's does.
struct Halton<const BASE: u64, const PLACES: usize> {
    digits: [u64; PLACES],
    weights: [f64; PLACES],
    value: f64,
}

impl<const BASE: u64, const PLACES: usize> Halton<BASE, PLACES> {
    fn at(mut index: u64) -> Self {
        let mut halton = Halton { digits: [0; PLACES], weights: [0.0; PLACES], value: 0.0 };
        let mut weight = 1.0;
        for place in 0..PLACES {
            weight /= BASE as f64;
            (halton.digits[place], halton.weights[place]) = (index % BASE, weight);
            halton.value += (index % BASE) as f64 * weight;
            index /= BASE;
        }
        halton
    }

    fn advance(&mut self) -> f64 {
        let mut overflow = 1.0;
        for (digit, &weight) in self.digits.iter_mut().zip(&self.weights) {
            self.value += weight;
            *digit += 1;
            if *digit < BASE {
                break;
            }
            *digit = 0;
            self.value -= std::mem::replace(&mut overflow, weight);
        }
        self.value
    }
}
