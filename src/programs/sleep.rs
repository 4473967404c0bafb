//! Tasks that only let virtual time pass. Models `SleepJob`.

use std::sync::Arc;

use crate::conf::keys::job;
use crate::exec::{Context, Datum, Generated, Invocation, NullOutput, Plan, UsageError, Values};

const USAGE: &str = "sleep [-m <maps>] [-r <reduces>] [-mt <ms>] [-rt <ms>] [-recordt <ms>] [-name <name>]";

pub fn plan(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments(USAGE)?;
    let maps: u32 = arguments.option("-m")?.unwrap_or(1);
    let reduces: u32 = arguments.option("-r")?.unwrap_or(1);
    let map_ms: u64 = arguments.option("-mt")?.unwrap_or(100);
    let reduce_ms: u64 = arguments.option("-rt")?.unwrap_or(100);
    let record_ms: u64 = arguments.option("-recordt")?.map_or(100, std::num::NonZeroU64::get);
    let name = arguments.option::<String>("-name")?.map_or("Sleep job".into(), |name| format!("Sleep job - {name}"));

    // A task sleeps a little for each record or key. Each map writes every key, and they go round the reducers.
    let (records, keys_each) = (map_ms.div_ceil(record_ms), reduce_ms.div_ceil(record_ms));
    let keys = i32::try_from(keys_each.saturating_mul(reduces.into())).ok().filter(|_| records < 1 << 31);
    let keys = keys.ok_or_else(|| arguments.error("that is too many records; raise -recordt"))? as u64;
    let map = move |record: Datum, _: Datum, context: &mut Context| {
        context.sleep(map_ms / records);
        let first_key = |record: u64| (record * (keys / records) + record.min(keys % records)) as i32;
        let record = record.get::<i64>()? as u64;
        (first_key(record)..first_key(record + 1)).try_for_each(|key| context.write(key, ()))
    };
    let reduce = move |_: Datum, _: &mut Values, context: &mut Context| {
        context.sleep(reduce_ms / keys_each);
        Ok(())
    };
    let input = Generated::new(move |input| Ok((0..input.map_hint()?).map(move |_| 0..records)));
    let job = arguments
        .job(name)
        .with_property(job::MAPS.name(), maps)
        .with_input_format(Arc::new(input))
        .with_output_format(Arc::new(NullOutput));
    arguments.finish(job.with_mapper(map).with_reducer(reduce).with_reduces(reduces).without_speculation().pure())
}
