//! Joins inputs that are sorted and partitioned alike, in the maps. Models `Join` and `CompositeInputFormat`.

use std::sync::Arc;

use super::sort::Options;
use crate::exec::{
    Class, Datum, Failure, Input, InputFormat, Inputs, Invocation, Plan, Reading, RecordReader, Split, SubmitError,
    TaskResult, UsageError,
};

const USAGE: &str = "join [-r <reduces>] [-inFormat <class>] [-outFormat <class>] [-outKey <class>] [-outValue <class>] \
    [-joinOp inner|outer|override] <in>... <out>";
const MOST_SOURCES: usize = 63;

pub fn plan(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments(USAGE)?;
    let options = Options::read(&mut arguments, Class::Tuple)?;
    let kind = match arguments.option::<String>("-joinOp")?.as_deref() {
        None | Some("inner") => Kind::Inner,
        Some("outer") => Kind::Outer,
        Some("override") => Kind::Override,
        Some(other) => return Err(arguments.error(format!("-joinOp cannot be `{other}`"))),
    };
    let job = options.apply(arguments.job_with_paths("join", Inputs::Many)?);
    let job =
        job.with_input_format(Arc::new(Joined { format: options.input.clone(), kind })).on_submit(move |submission| {
            options.choose_reduces(submission);
            Ok(())
        });
    arguments.finish(job.pure())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Keys that every input has.
    Inner,
    /// Keys that any input has.
    Outer,
    /// The values of the last input that has the key, with no tuple.
    Override,
}

/// Each map reads one whole file of every input.
struct Joined {
    format: Arc<dyn InputFormat>,
    kind: Kind,
}

impl InputFormat for Joined {
    fn splits(&self, input: &Input) -> Result<Vec<Split>, SubmitError> {
        let sources: Vec<_> = input.sources().collect();
        if sources.len() > MOST_SOURCES {
            return Err(SubmitError(format!("a join takes at most {MOST_SOURCES} inputs")));
        }
        let parts = sources.first().map_or(0, |files| files.len());
        if let Some(odd) = sources.iter().position(|files| files.len() != parts) {
            return Err(SubmitError(format!(
                "Inconsistent split cardinality from child {odd} ({parts}/{}): each input needs the same number of files",
                sources[odd].len()
            )));
        }
        Ok((0..parts).map(|part| Split::of(sources.iter().map(|files| files[part].whole()))).collect())
    }

    fn open(&self, split: &Split, reading: &Reading) -> TaskResult<Box<dyn RecordReader>> {
        let sources =
            split.pieces.iter().map(|piece| Source::new(self.format.open(&Split::of([piece.clone()]), reading)?));
        let sources = sources.collect::<TaskResult<Vec<_>>>()?;
        let mut classes = sources.iter().filter(|source| source.more).map(|source| source.classes.0);
        let key_class = classes.next().unwrap_or(Class::Null);
        if classes.any(|class| class != key_class) {
            return Err(Failure::new("Child key classes fail to agree"));
        }
        Ok(Box::new(Join { kind: self.kind, sources, key_class, key: Vec::new(), tuple: Vec::new() }))
    }
}

/// One input, with its next record and its values of the key at hand.
struct Source {
    reader: Box<dyn RecordReader>,
    classes: (Class, Class),
    more: bool,
    key: Vec<u8>,
    value: Vec<u8>,
    values: Vec<u8>,
    /// Where each of `values` starts, and the last one ends.
    bounds: Vec<usize>,
    /// The value that is in use.
    chosen: usize,
}

impl Source {
    fn new(reader: Box<dyn RecordReader>) -> TaskResult<Source> {
        let (key, value, values) = Default::default();
        let mut source = Source {
            reader,
            classes: (Class::Null, Class::Null),
            more: true,
            key,
            value,
            values,
            bounds: vec![0],
            chosen: 0,
        };
        source.advance()?;
        Ok(source)
    }

    fn advance(&mut self) -> TaskResult {
        let record = self.reader.read()?;
        self.more = record.is_some();
        if let Some((key, value)) = record {
            self.classes = (key.class(), value.class());
            key.bytes().clone_into(&mut self.key);
            value.bytes().clone_into(&mut self.value);
        }
        Ok(())
    }

    fn collect(&mut self, key: &[u8]) -> TaskResult {
        self.values.clear();
        self.bounds.truncate(1);
        while self.more && self.key == key {
            self.values.extend_from_slice(&self.value);
            self.bounds.push(self.values.len());
            self.advance()?;
        }
        Ok(())
    }

    fn value(&self) -> Option<Datum<'_>> {
        Some(Datum::new(self.classes.1, &self.values[self.bounds[self.chosen]..*self.bounds.get(self.chosen + 1)?]))
    }

    /// Moves to its next value, or back to the first; says whether there was a next.
    fn turn(&mut self) -> bool {
        self.chosen = if self.chosen + 2 < self.bounds.len() { self.chosen + 1 } else { 0 };
        self.chosen > 0
    }
}

struct Join {
    kind: Kind,
    sources: Vec<Source>,
    key_class: Class,
    key: Vec<u8>,
    tuple: Vec<u8>,
}

impl Join {
    /// Moves to the next key that the join keeps; says whether there is one.
    fn next_key(&mut self) -> TaskResult<bool> {
        while let Some(least) = self.sources.iter().filter(|source| source.more).map(|source| &source.key).min() {
            self.key.clone_from(least);
            self.sources.iter_mut().try_for_each(|source| source.collect(&self.key))?;
            if self.kind == Kind::Override {
                let having = self.sources.iter_mut().rev().filter(|source| source.value().is_some());
                having.skip(1).for_each(|source| source.bounds.truncate(1));
            }
            if self.kind != Kind::Inner || self.sources.iter().all(|source| source.value().is_some()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl RecordReader for Join {
    fn read(&mut self) -> TaskResult<Option<(Datum<'_>, Datum<'_>)>> {
        // Every combination of a key's values comes, with the last input turning fastest.
        if !self.sources.iter_mut().rev().any(Source::turn) && !self.next_key()? {
            return Ok(None);
        }
        let value = match self.kind {
            Kind::Override => self.sources.iter().find_map(Source::value),
            _ => Some(Datum::tuple(
                self.sources.iter().map(|source| (source.classes.1, source.value())),
                &mut self.tuple,
            )),
        };
        Ok(value.map(|value| (Datum::new(self.key_class, &self.key), value)))
    }
}
