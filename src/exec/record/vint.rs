//! Hadoop's variable-length integers. Models `WritableUtils`.

use std::io::{self, Read};

/// Numbers in this range take one byte. Each smaller first byte announces a sign and a length.
const SMALL: std::ops::RangeInclusive<i64> = -112..=127;

/// The bytes that `number` takes.
#[inline]
pub fn size(number: i64) -> usize {
    if SMALL.contains(&number) { 1 } else { 9 - magnitude(number).leading_zeros() as usize / 8 }
}

pub fn write(number: i64, out: &mut Vec<u8>) {
    let digits = size(number) - 1;
    if digits == 0 {
        return out.push(number as u8);
    }
    let base: i8 = if number < 0 { -120 } else { -112 };
    out.push((base - digits as i8) as u8);
    out.extend_from_slice(&magnitude(number).to_be_bytes()[8 - digits..]);
}

pub fn read(input: &mut impl Read) -> io::Result<i64> {
    let mut bytes = [0; 8];
    input.read_exact(&mut bytes[..1])?;
    let first = i64::from(std::mem::take(&mut bytes[0]) as i8);
    if SMALL.contains(&first) {
        return Ok(first);
    }
    let negative = first < -120;
    let digits = if negative { -120 - first } else { -112 - first } as usize;
    input.read_exact(&mut bytes[8 - digits..])?;
    let number = i64::from_be_bytes(bytes);
    Ok(if negative { !number } else { number })
}

/// Takes bytes that follow their length from the front of `input`.
pub fn read_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(read(input).ok()?).ok()?;
    input.split_off(..length)
}

pub fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

fn magnitude(number: i64) -> u64 {
    (if number < 0 { !number } else { number }) as u64
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_come_back_from_their_bytes() {
        let known: [(i64, &[u8]); 4] =
            [(-112, &[0x90]), (128, &[0x8f, 0x80]), (-113, &[0x87, 0x70]), (65536, &[0x8d, 1, 0, 0])];
        for (number, mut bytes) in known {
            let mut written = Vec::new();
            super::write(number, &mut written);
            assert_eq!(written, bytes);
            assert_eq!(super::read(&mut bytes).unwrap(), number);
        }
    }
}
