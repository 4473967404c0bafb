//! Writes the rows of the sort benchmark's `gensort`.

use std::sync::Arc;

use super::format::{KEY, ROW, Rows};
use crate::exec::{Context, Datum, Generated, Invocation, Mapper, Plan, TaskResult, UsageError};

/// The benchmark's linear congruential generator, modulo 2^128.
const MULTIPLIER: u128 = 0x2360ed051fc65da44385df649fccf645;
const INCREMENT: u128 = 0x4a696d47726179524950202020202001;

pub fn plan(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments("teragen <rows, such as 5000 or 10m> <out>")?;
    let text: String = arguments.required("the number of rows")?;
    let thousands = text.chars().last().and_then(|suffix| "kmbt".find(suffix)).map_or(0, |index| index + 1);
    let number: u64 = arguments.parse("the number of rows", &text[..text.len() - thousands.min(1)])?;
    let rows =
        number.checked_mul(1000_u64.pow(thousands as u32)).ok_or_else(|| arguments.error("that is too many rows"))?;
    let input = Generated::new(move |input| {
        let maps = input.map_hint()?;
        let bound = move |map: u32| (rows as f64 * f64::from(map) / f64::from(maps)).ceil() as u64;
        Ok((0..maps).map(move |map| bound(map)..bound(map + 1)))
    });
    let job = arguments.job("TeraGen").with_output(arguments.output()?).with_input_format(Arc::new(input));
    arguments.finish(job.with_output_format(Arc::new(Rows)).with_mapper(Generator::default()).with_reduces(0).pure())
}

#[derive(Clone, Default)]
struct Generator {
    random: Option<u128>,
    checksum: u64,
    crc: crc32fast::Hasher,
}

impl Mapper for Generator {
    fn map(&mut self, number: Datum, _: Datum, context: &mut Context) -> TaskResult {
        let number = number.get::<i64>()? as u64;
        let random =
            self.random.unwrap_or_else(|| after_steps(number)).wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        self.random = Some(random);
        let digit = |value: u64, place: usize| b"0123456789ABCDEF"[(value >> (4 * place)) as usize & 15];
        let mut row = [b'0'; ROW];
        row[..KEY].copy_from_slice(&random.to_be_bytes()[..KEY]);
        row[10..12].copy_from_slice(&[0x00, 0x11]);
        (0..16).for_each(|place| row[43 - place] = digit(number, place));
        row[44..48].copy_from_slice(&[0x88, 0x99, 0xaa, 0xbb]);
        (0..12).for_each(|place| row[92 - 4 * place..][..4].fill(digit(random as u64, place)));
        row[96..].copy_from_slice(&[0xcc, 0xdd, 0xee, 0xff]);
        let mut crc = self.crc.clone();
        crc.update(&row);
        self.checksum = self.checksum.wrapping_add(crc.finalize().into());
        context.write(&row[..KEY], &row[KEY..])
    }

    fn cleanup(&mut self, context: &mut Context) -> TaskResult {
        let group = "org.apache.hadoop.examples.terasort.TeraGen$Counters";
        self.random.map_or(Ok(()), |_| context.count(group, "CHECKSUM", self.checksum as i64))
    }
}

/// The generator's state after so many steps from 0, by squaring the step.
fn after_steps(steps: u64) -> u128 {
    let (mut state, mut multiplier, mut increment) = (0_u128, MULTIPLIER, INCREMENT);
    for bit in 0..u64::BITS {
        if steps >> bit & 1 == 1 {
            state = state.wrapping_mul(multiplier).wrapping_add(increment);
        }
        (multiplier, increment) =
            (multiplier.wrapping_mul(multiplier), increment.wrapping_mul(multiplier.wrapping_add(1)));
    }
    state
}
