//! Files of rows with nothing between them. Models `TeraInputFormat` and `TeraOutputFormat`.

use std::io::{self, Read};

use crate::conf::Conf;
use crate::exec::{
    Class, Classes, Datum, Input, InputFile, InputFormat, OutputFormat, Piece, Reading, RecordReader, RecordWriter,
    Split, SubmitError, TaskResult,
};

pub const KEY: usize = 10;
pub const ROW: usize = 100;
const ROWS_AT_ONCE: u64 = 1280;

pub struct Rows;

impl InputFormat for Rows {
    /// In the order that `TeraScheduler` gives on one node, which decides the splits that are sampled.
    fn splits(&self, input: &Input) -> Result<Vec<Split>, SubmitError> {
        let mut splits = input.cut(input.files(), 1, |_| true)?;
        splits.get_mut(4..).unwrap_or_default().reverse();
        Ok(splits)
    }

    fn open(&self, split: &Split, _reading: &Reading) -> TaskResult<Box<dyn RecordReader>> {
        let Piece { file, range, .. } = &split.pieces[0];
        let [start, end] = [range.start, range.end].map(|offset| offset.next_multiple_of(ROW as u64));
        Ok(Box::new(Reader {
            file: file.clone(),
            source: file.open_at(start)?,
            left: end - start,
            rows: Vec::new(),
            at: 0,
        }))
    }
}

struct Reader {
    file: InputFile,
    source: Box<dyn Read + Send>,
    left: u64,
    rows: Vec<u8>,
    at: usize,
}

impl RecordReader for Reader {
    fn read(&mut self) -> TaskResult<Option<(Datum<'_>, Datum<'_>)>> {
        if self.at == self.rows.len() {
            let size = self.left.min(ROWS_AT_ONCE * ROW as u64);
            self.rows.resize(size as usize, 0);
            (self.left, self.at) = (self.left - size, 0);
            self.source.read_exact(&mut self.rows).map_err(|error| {
                let cut_short = error.kind() == io::ErrorKind::UnexpectedEof;
                self.file.failure(if cut_short {
                    io::Error::other("read past eof: rows have 100 bytes each")
                } else {
                    error
                })
            })?;
        }
        let Some(row) = self.rows.get(self.at..self.at + ROW) else { return Ok(None) };
        self.at += ROW;
        Ok(Some(Datum::new(Class::Text, row).cut(Some(KEY), 0)))
    }
}

impl OutputFormat for Rows {
    fn writer(&self, _conf: &Conf, _classes: Classes, _out: &mut Vec<u8>) -> TaskResult<Box<dyn RecordWriter>> {
        Ok(Box::new(|key: Datum, value: Datum, out: &mut Vec<u8>| {
            out.extend_from_slice(key.bytes());
            out.extend_from_slice(value.bytes());
        }))
    }
}
