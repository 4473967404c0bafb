//! Cuts text into words, 64 bytes at a time. Models `java.util.StringTokenizer`.

use wide::u8x16;

use super::{Class, Datum, java};
use crate::exec::TaskResult;

impl Datum<'_> {
    /// Visits the words of this text, as Java finds them: bad UTF-8 is replaced, and a space, a tab, a line end or a
    /// form feed parts two words.
    #[inline(always)]
    pub fn each_word(self, mut visit: impl FnMut(Datum) -> TaskResult) -> TaskResult {
        let mut line = self.expect_text()?;
        let repaired;
        if (0..line.size()).step_by(64).any(|base| bits(line, base, |lane| lane) != 0) {
            repaired = java::decode(line.bytes());
            line = Datum::new(Class::Text, repaired.as_bytes());
        }
        let mut unfinished = 0;
        let mut in_word = 0;
        // One position past the end is looked at, since the last word ends there.
        for base in (0..=line.size()).step_by(64) {
            let letters = bits(line, base, is_letter);
            let after_letters = letters << 1 | in_word;
            let (mut starts, mut ends) = (letters & !after_letters, !letters & after_letters);
            let mut take_start = || {
                let start = base + starts.trailing_zeros() as usize;
                starts &= starts.wrapping_sub(1);
                start
            };
            let mut start = if in_word == 1 { unfinished } else { take_start() };
            while ends != 0 {
                visit(line.part(start..base + ends.trailing_zeros() as usize))?;
                ends &= ends - 1;
                start = take_start();
            }
            (unfinished, in_word) = (start, letters >> 63);
        }
        Ok(())
    }
}

#[inline(always)]
fn is_letter(lane: u8x16) -> u8x16 {
    let is = |byte| lane.simd_eq(u8x16::splat(byte));
    !(is(b' ') | is(b'\t') | is(b'\n') | is(b'\r') | is(0x0c))
}

/// For each of a line's 64 bytes from `base` on, the top bit of what `test` makes of it. Past the line's end, 0.
#[inline(always)]
fn bits(line: Datum, base: usize, test: impl Fn(u8x16) -> u8x16) -> u64 {
    let (bytes, left) = (&line.onward()[base..], line.size() - base);
    let chunk = bytes.first_chunk::<64>().copied().unwrap_or_else(|| {
        let mut padded = [0; 64];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    let mut bits = 0;
    for (index, &lane) in chunk.as_chunks::<16>().0.iter().enumerate() {
        bits |= u64::from(test(u8x16::from_array(lane)).to_bitmask()) << (16 * index);
    }
    bits & if left < 64 { (1 << left) - 1 } else { u64::MAX }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Stream;

    #[test]
    fn words_are_those_of_a_plain_split() {
        let mut random = Stream::new(1, "words", 0);
        for size in 0..400 {
            let blank = random.unit() * random.unit();
            let mut draw = |_| {
                *[&b"ab\x0b"[..], b" \t\r\n\x0c"].map(|set| random.pick(set).unwrap())
                    [usize::from(random.chance(blank))]
            };
            let buffer: Vec<u8> = (0..size + 70 * (size % 2)).map(&mut draw).collect();
            let mut found = Vec::new();
            let note = |word: Datum| {
                found.push(word.bytes().to_vec());
                Ok(())
            };
            Datum::leading(Class::Text, &buffer, size).each_word(note).unwrap();
            let expected = buffer[..size].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            assert_eq!(found, expected.collect::<Vec<_>>());
        }
    }
}
