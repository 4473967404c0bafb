//! Groups pairs of numbers by the first, and orders each group by the second. Models `SecondarySort`.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::exec::{
    Class, Comparator, Context, Datum, Fixed, Inputs, Invocation, Partitioner, Plan, TaskResult, UsageError, Values,
    java,
};

pub fn plan(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments("secondarysort <in> <out>")?;
    let job = arguments.job_with_paths("secondary sort", Inputs::One)?.with_mapper(map).with_reducer(reduce);
    let job = job.with_map_output_classes(Pair::CLASS, Class::Int).with_output_classes(Class::Text, Class::Int);
    arguments.finish(job.with_partitioner(Arc::new(ByFirst)).with_grouping(Arc::new(ByFirst)).pure())
}

/// A key of the program's own.
#[derive(Clone, Copy)]
struct Pair(i32, i32);

impl Fixed for Pair {
    const CLASS: Class = Class::Packed;
    const WIDTH: usize = 8;

    fn pack(self) -> u64 {
        self.0.pack() | self.1.pack() >> 32
    }

    fn unpack(bits: u64) -> Pair {
        Pair(i32::unpack(bits), i32::unpack(bits << 32))
    }
}

struct ByFirst;

fn first(key: Datum) -> i32 {
    key.get().map_or(0, |Pair(first, _)| first)
}

impl Partitioner for ByFirst {
    fn partition(&self, key: Datum, partitions: i32) -> i32 {
        first(key).wrapping_mul(127).wrapping_abs() % partitions
    }
}

impl Comparator for ByFirst {
    fn compare(&self, left: Datum, right: Datum) -> Ordering {
        first(left).cmp(&first(right))
    }
}

fn map(_offset: Datum, line: Datum, context: &mut Context) -> TaskResult {
    let (mut numbers, mut count) = ([0; 2], 0);
    line.each_word(|word| {
        if let Some(number) = numbers.get_mut(count) {
            (*number, count) = (java::whole(word.bytes())?, count + 1);
        }
        Ok(())
    })?;
    if count == 0 { Ok(()) } else { context.write(Pair(numbers[0], numbers[1]), numbers[1]) }
}

fn reduce(key: Datum, values: &mut Values, context: &mut Context) -> TaskResult {
    context.write("------------------------------------------------", ())?;
    let mut digits = itoa::Buffer::new();
    let first = digits.format(first(key));
    while let Some(second) = values.next_value() {
        context.write(first, second)?;
    }
    Ok(())
}
