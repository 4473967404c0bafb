//! The input formats that read lines, and the one that packs small files.

use std::io::{self, Read};

use super::lines::Line;
use super::{Input, InputFile, InputFormat, LineBuffer, Piece, Reading, RecordReader, Split};
use crate::conf::keys::data;
use crate::exec::files::{BzipBlocks, Codec};
use crate::exec::{Api, Class, Datum, Fixed, SubmitError, TaskResult};

const BUFFER: u64 = 128 << 10;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Each line under its byte offset. Models `TextInputFormat`.
#[derive(Clone, Copy, Debug)]
pub struct TextInput;

impl InputFormat for TextInput {
    fn splits(&self, input: &Input) -> Result<Vec<Split>, SubmitError> {
        input.cut(input.files(), 1, can_cut)
    }

    fn open(&self, split: &Split, reading: &Reading) -> TaskResult<Box<dyn RecordReader>> {
        let delimiter = reading.conf.get(&data::RECORD_DELIMITER)?;
        Ok(Box::new(LineReader::open(&split.pieces[0], delimiter.as_bytes(), reading)?))
    }
}

/// Each line, cut at its first tab. Models `KeyValueTextInputFormat`.
#[derive(Clone, Copy, Debug)]
pub struct KeyValueInput;

impl InputFormat for KeyValueInput {
    fn splits(&self, input: &Input) -> Result<Vec<Split>, SubmitError> {
        TextInput.splits(input)
    }

    fn open(&self, split: &Split, reading: &Reading) -> TaskResult<Box<dyn RecordReader>> {
        let separator =
            reading.conf.get(&data::KEY_VALUE_SEPARATOR)?.encode_utf16().next().map_or(b'\t', |unit| unit as u8);
        Ok(Box::new(LineReader { separator: Some(separator), ..LineReader::open(&split.pieces[0], b"", reading)? }))
    }
}

/// Gives each map a fixed number of lines. Models `NLineInputFormat`.
#[derive(Clone, Copy, Debug)]
pub struct NLineInput;

impl InputFormat for NLineInput {
    fn splits(&self, input: &Input) -> Result<Vec<Split>, SubmitError> {
        let per_map = input.conf().get(&data::LINES_PER_MAP)?;
        let mut splits = Vec::new();
        for file in input.files() {
            let (mut source, mut buffer) =
                (file.open_at(0)?, LineBuffer::new(b"", file.size().min(BUFFER) as usize + 1));
            let (mut start, mut end, mut lines) = (0_u64, 0, 0);
            while !buffer.ended() {
                buffer.fill(&mut source).map_err(|error| file.failure(error))?;
                while let Some(line) = buffer.take_line() {
                    (end, lines) = (end + line.consumed as u64, lines + 1);
                    if lines == per_map || end == file.size() {
                        // A reader skips its first line and reads past its end, so a split lies one byte early.
                        splits.push(Split::of([file.piece(start.saturating_sub(1)..end - 1)]));
                        (start, lines) = (end, 0);
                    }
                }
                Input::check_count(splits.len() as u64)?;
            }
        }
        Ok(splits)
    }

    fn open(&self, split: &Split, reading: &Reading) -> TaskResult<Box<dyn RecordReader>> {
        Ok(Box::new(LineReader::open(&split.pieces[0], b"", reading)?))
    }
}

/// Packs many files of another format into each split. Models `CombineFileInputFormat`.
#[derive(Clone, Copy, Debug)]
pub struct CombinedInput<F>(pub F);

impl<F: InputFormat + Clone> InputFormat for CombinedInput<F> {
    fn splits(&self, input: &Input) -> Result<Vec<Split>, SubmitError> {
        input.pack(can_cut)
    }

    fn open(&self, split: &Split, reading: &Reading) -> TaskResult<Box<dyn RecordReader>> {
        let pieces = split.pieces.clone().into_iter();
        Ok(Box::new(Chain {
            format: self.0.clone(),
            pieces,
            reading: reading.clone(),
            reader: None,
            record: Vec::new(),
        }))
    }
}

struct Chain<F> {
    format: F,
    pieces: std::vec::IntoIter<Piece>,
    reading: Reading,
    reader: Option<Box<dyn RecordReader>>,
    record: Vec<u8>,
}

impl<F: InputFormat> RecordReader for Chain<F> {
    fn read(&mut self) -> TaskResult<Option<(Datum<'_>, Datum<'_>)>> {
        loop {
            if let Some((key, value)) = self.reader.as_mut().map_or(Ok(None), |reader| reader.read())? {
                // A copy, since a borrow that is returned would outlast the change of reader.
                self.record.clear();
                self.record.extend_from_slice(key.bytes());
                self.record.extend_from_slice(value.bytes());
                let (key_bytes, value_bytes) = self.record.split_at(key.size());
                return Ok(Some((Datum::new(key.class(), key_bytes), Datum::new(value.class(), value_bytes))));
            }
            let Some(piece) = self.pieces.next() else { return Ok(None) };
            self.reader = Some(self.format.open(&Split::of([piece]), &self.reading)?);
        }
    }
}

fn can_cut(file: &InputFile) -> bool {
    matches!(Codec::of_file(file.path()), Ok(None | Some(Codec::Bzip2)))
}

enum Source {
    Stream(Box<dyn Read + Send>),
    Blocks(Box<BzipBlocks>),
}

/// Reads each line whose preceding delimiter starts in the piece. Models `LineRecordReader`.
struct LineReader {
    file: InputFile,
    source: Source,
    buffer: LineBuffer,
    /// Where the piece starts, where the next line does, and where the piece ends, in bytes of text.
    start: u64,
    position: u64,
    end: u64,
    delimiter_size: u64,
    longest: u64,
    api: Api,
    /// If set, the key is what stands before this byte, and not the offset.
    separator: Option<u8>,
    key: [u8; 16],
}

impl LineReader {
    fn open(piece: &Piece, delimiter: &[u8], reading: &Reading) -> TaskResult<LineReader> {
        let Piece { file, range, .. } = piece;
        let codec = Codec::of_file(file.path()).map_err(|error| file.failure(error))?.filter(|_| file.size() > 0);
        let source = match codec {
            None => Source::Stream(file.open_at(range.start)?),
            Some(Codec::Bzip2) => {
                let blocks = BzipBlocks::new(&file.entry, range.clone(), &reading.cores);
                Source::Blocks(Box::new(blocks.map_err(|error| file.failure(error))?))
            }
            Some(_) if range.start > 0 => {
                return Err(file.failure(io::Error::other("Cannot seek in compressed stream")));
            }
            Some(codec) => Source::Stream(codec.decoder(file.open_at(0)?)),
        };
        let expected = (range.end - range.start) * if codec.is_some() { 4 } else { 1 };
        let mut reader = LineReader {
            file: file.clone(),
            source,
            buffer: LineBuffer::new(delimiter, (expected + 256).min(BUFFER) as usize),
            start: range.start,
            position: range.start,
            end: if codec.is_some() { u64::MAX } else { range.end },
            delimiter_size: delimiter.len().max(1) as u64,
            longest: reading.conf.get(&data::MAX_LINE)?,
            api: reading.api,
            separator: None,
            key: [0; 16],
        };
        if range.start > 0 {
            reader.next_line()?;
        }
        Ok(reader)
    }

    #[inline(always)]
    fn owns_next(&self) -> bool {
        self.position < self.end.saturating_add(self.delimiter_size)
    }

    #[inline(always)]
    fn next_line(&mut self) -> TaskResult<Option<Line>> {
        while self.owns_next() {
            if let Some(mut line) = self.buffer.take_line() {
                // Hadoop stops skipping an overlong line at the split's end, and takes the rest for a line of its own.
                let within = self.end.saturating_sub(self.position);
                if (self.longest.max(1)..=line.size as u64).contains(&within)
                    && matches!(self.source, Source::Stream(_))
                {
                    line = self.buffer.retake(line, within as usize);
                }
                self.position += line.consumed as u64;
                return Ok(Some(line));
            }
            if self.buffer.ended() {
                break;
            }
            self.fill().map_err(|error| self.file.failure(error))?;
        }
        Ok(None)
    }

    #[cold]
    fn fill(&mut self) -> io::Result<()> {
        match &mut self.source {
            Source::Stream(stream) => self.buffer.fill(stream).map(drop),
            Source::Blocks(blocks) => {
                self.buffer.fill(blocks)?;
                self.end = blocks.own_size().map_or(u64::MAX, |size| self.start + size);
                Ok(())
            }
        }
    }
}

impl RecordReader for LineReader {
    fn read(&mut self) -> TaskResult<Option<(Datum<'_>, Datum<'_>)>> {
        let first_offset = self.position;
        loop {
            let offset = self.position;
            let Some(line) = self.next_line()? else { return Ok(None) };
            let marked = offset == 0 && self.buffer.text(line).bytes().starts_with(BYTE_ORDER_MARK);
            let skipped = if marked { BYTE_ORDER_MARK.len() } else { 0 };
            // The new API skips no line at the end of a split, but cuts it short; and it keeps the key of a skipped one.
            if !(1..self.longest).contains(&((line.consumed - skipped) as u64))
                && (self.api == Api::Old || self.owns_next())
            {
                continue;
            }
            let end = (line.size as u64).min(self.longest.saturating_add(if offset == 0 { 3 } else { 0 }));
            let text = self.buffer.text(line).part(skipped..end as usize);
            let offset = if self.api == Api::Old { offset } else { first_offset };
            let Some(separator) = self.separator else {
                self.key = (u128::from((offset as i64).pack()) << 64).to_be_bytes();
                return Ok(Some((Datum::leading(Class::Long, &self.key, 8), text)));
            };
            return Ok(Some(text.cut(memchr::memchr(separator, text.bytes()), 1)));
        }
    }
}
