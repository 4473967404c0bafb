//! Input that comes from no file.

use std::ops::Range;

use super::{Input, InputFormat, Reading, RecordReader, Split};
use crate::exec::{Class, Datum, Fixed, SubmitError, TaskResult};

/// Gives each map a range of numbers, as `i64` keys with no value.
pub struct Generated<F>(F);

impl<F: Fn(&Input) -> Result<I, SubmitError>, I: ExactSizeIterator<Item = Range<u64>>> Generated<F> {
    /// `ranges` gives the range of each map.
    pub fn new(ranges: F) -> Generated<F> {
        Generated(ranges)
    }
}

impl<F, I> InputFormat for Generated<F>
where
    F: Fn(&Input) -> Result<I, SubmitError> + Send + Sync + 'static,
    I: ExactSizeIterator<Item = Range<u64>>,
{
    fn splits(&self, input: &Input) -> Result<Vec<Split>, SubmitError> {
        let ranges = self.0(input)?;
        Input::check_count(ranges.len() as u64)?;
        Ok(ranges.map(|rows| Split { rows, ..Split::default() }).collect())
    }

    fn open(&self, split: &Split, _reading: &Reading) -> TaskResult<Box<dyn RecordReader>> {
        Ok(Box::new(Numbers { rows: split.rows.clone(), key: [0; 16] }))
    }
}

struct Numbers {
    rows: Range<u64>,
    key: [u8; 16],
}

impl RecordReader for Numbers {
    fn read(&mut self) -> TaskResult<Option<(Datum<'_>, Datum<'_>)>> {
        let Some(row) = self.rows.next() else { return Ok(None) };
        self.key = (u128::from((row as i64).pack()) << 64).to_be_bytes();
        Ok(Some((Datum::leading(Class::Long, &self.key, 8), Datum::new(Class::Null, &[]))))
    }
}
