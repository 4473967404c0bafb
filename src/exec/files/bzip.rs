//! Reads a bzip2 file from its middle. Models `BZip2Codec` in its by-block mode.
//!
//! Blocks start at any bit, with a 48-bit mark. Each is cut out and wrapped as a stream of its own, so that the
//! library can decode it, and several at once.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Codec, Entry};
use crate::exec::run::Cores;

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
const HEADER: &[u8] = b"BZh9";
const CHUNK: u64 = 1 << 20;
const BATCH: usize = 8;

/// The text of the blocks that start in a range of a file, and then of those after it.
pub struct BzipBlocks {
    file: Box<dyn Read + Send>,
    cores: Cores,
    /// Compressed bytes from `offset` on, and the marks found in them, by bit of the file.
    window: Vec<u8>,
    offset: u64,
    marks: VecDeque<(u64, u64)>,
    range: Range<u64>,
    decoded: VecDeque<u8>,
    decoded_size: u64,
    own_size: Option<u64>,
}

impl BzipBlocks {
    pub fn new(file: &Entry, range: Range<u64>, cores: &Cores) -> io::Result<BzipBlocks> {
        // The first block, right after the header, is always the first split's.
        let past_header = |at: u64| at.max(HEADER.len() as u64 + 1);
        let range = if range.start == 0 { 0 } else { past_header(range.start) }..past_header(range.end);
        Ok(BzipBlocks {
            file: file.open_at(range.start)?,
            cores: cores.clone(),
            window: Vec::new(),
            offset: range.start,
            marks: VecDeque::new(),
            range,
            decoded: VecDeque::new(),
            decoded_size: 0,
            own_size: None,
        })
    }

    /// The size of the range's own text; known before any byte past it is read.
    pub fn own_size(&self) -> Option<u64> {
        self.own_size
    }

    /// Decodes some blocks; says whether there were any.
    fn decode_more(&mut self) -> io::Result<bool> {
        let mut streams = Vec::new();
        while streams.len() < BATCH {
            let Some(bits) = self.next_block()? else { break };
            if bits.start / 8 >= self.range.end && !streams.is_empty() {
                break;
            }
            streams.push(self.as_stream(&bits));
            self.marks.pop_front();
            if bits.start / 8 >= self.range.end {
                self.own_size.get_or_insert(self.decoded_size);
                break;
            }
        }
        let decode = |stream: &Vec<u8>| {
            let mut text = Vec::with_capacity(1 << 20);
            Codec::Bzip2.decoder(&stream[..]).read_to_end(&mut text).map(|_| text)
        };
        for text in self.cores.map(&streams, &decode) {
            let text = text?;
            self.decoded_size += text.len() as u64;
            self.decoded.extend(text);
        }
        Ok(!streams.is_empty())
    }

    /// The bits of the block at the first mark.
    fn next_block(&mut self) -> io::Result<Option<Range<u64>>> {
        loop {
            while self.marks.pop_front_if(|(_, mark)| *mark == END_MARK).is_some() {}
            if self.marks.len() >= 2 {
                return Ok(Some(self.marks[0].0..self.marks[1].0));
            }
            if !self.read_more()? {
                let cut_short = io::Error::new(io::ErrorKind::UnexpectedEof, "the last bzip2 block is cut short");
                return if self.marks.is_empty() { Ok(None) } else { Err(cut_short) };
            }
        }
    }

    fn read_more(&mut self) -> io::Result<bool> {
        let needed =
            self.marks.front().map_or(self.window.len().saturating_sub(7), |(bit, _)| (bit / 8 - self.offset) as usize);
        self.window.drain(..needed);
        self.offset += needed as u64;
        let searched = self.window.len().saturating_sub(6);
        if self.file.by_ref().take(CHUNK).read_to_end(&mut self.window)? == 0 {
            return Ok(false);
        }
        if self.offset == 0 && !self.window.starts_with(&HEADER[..3]) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it is not in bzip2 format"));
        }
        let first_bit = (self.offset + searched as u64) * 8;
        self.marks.extend(find_marks(&self.window[searched..]).into_iter().map(|(bit, mark)| (first_bit + bit, mark)));
        Ok(true)
    }

    fn as_stream(&self, bits: &Range<u64>) -> Vec<u8> {
        let bytes = &self.window[(bits.start / 8 - self.offset) as usize..];
        let (shift, count) = (bits.start % 8, bits.end - bits.start);
        let aligned = bytes.windows(2).map(|pair| (u16::from_be_bytes([pair[0], pair[1]]) << shift >> 8) as u8);
        let mut stream = HEADER.to_vec();
        stream.extend(aligned.take(count as usize / 8 + 1));
        // A stream of one block has that block's checksum, which follows its mark.
        let checksum = stream.get(10..).and_then(<[u8]>::first_chunk).map_or(0, |&bytes| u32::from_be_bytes(bytes));
        let spare = count % 8;
        let last = u128::from(stream.pop().unwrap_or_default()) >> (8 - spare);
        let tail = ((last << 48 | u128::from(END_MARK)) << 32 | u128::from(checksum)) << (48 - spare);
        stream.extend_from_slice(&tail.to_be_bytes()[..10 + usize::from(spare > 0)]);
        stream
    }
}

impl Read for BzipBlocks {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.decoded.is_empty() && self.decode_more()? {}
        self.decoded.read(out)
    }
}

/// The marks that lie within seven whole bytes of `bytes`, each with its bit, in order.
fn find_marks(bytes: &[u8]) -> Vec<(u64, u64)> {
    // At any shift, five whole bytes of a mark follow the byte where it starts.
    static MIDDLES: LazyLock<Vec<(u64, u64, Finder)>> = LazyLock::new(|| {
        let finder = |mark: u64, shift: u64| Finder::new(&(mark << (16 - shift)).to_be_bytes()[1..6]).into_owned();
        [BLOCK_MARK, END_MARK]
            .iter()
            .flat_map(|&mark| (0..8).map(move |shift| (mark, shift, finder(mark, shift))))
            .collect()
    });
    let mut marks = Vec::new();
    for (mark, shift, finder) in MIDDLES.iter() {
        for at in finder.find_iter(bytes).filter_map(|middle| middle.checked_sub(1)) {
            let around =
                bytes.get(at..at + 7).map(|seven| seven.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            if around.is_some_and(|bits| bits << (8 + shift) >> 16 == *mark) {
                marks.push((at as u64 * 8 + shift, *mark));
            }
        }
    }
    marks.sort_unstable();
    marks
}
