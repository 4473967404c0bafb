//! Java's ways with text and numbers, where they show in a job's output.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::{Display, LowerExp};

use crate::exec::{Failure, TaskResult};

/// Decodes UTF-8 as Java does. It differs from Rust in giving one replacement for a whole encoded surrogate.
pub fn decode(mut bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len() + 2);
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text.push_str(chunk.valid());
        bytes = &bytes[chunk.valid().len()..];
        let bad = match bytes {
            [] => break,
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..] => 3,
            [0xed, 0xa0..=0xbf, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = &bytes[bad..];
    }
    Cow::Owned(text)
}

/// `String.length` of valid UTF-8: its size in UTF-16 units.
pub(super) fn length(utf8: &[u8]) -> usize {
    utf8.iter().map(|&byte| usize::from(byte & 0xc0 != 0x80) + usize::from(byte >= 0xf0)).sum()
}

/// `String.compareTo`.
pub fn compare(left: &str, right: &str) -> Ordering {
    left.encode_utf16().cmp(right.encode_utf16())
}

/// `String.hashCode`.
pub fn hash_text(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}

/// Carries Hadoop's hash on over `bytes`, which Java takes as signed.
#[inline]
pub fn hash_bytes(hash: i32, bytes: &[u8]) -> i32 {
    bytes.iter().fold(hash, |hash, &byte| hash.wrapping_mul(31).wrapping_add((byte as i8).into()))
}

/// `Double.toString` and `Float.toString`.
pub fn decimal<F: Copy + Display + LowerExp + Into<f64>>(number: F) -> String {
    let size = number.into().abs();
    let with_point = |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
    if !size.is_finite() {
        number.to_string().replace("inf", "Infinity")
    } else if size == 0.0 || (1e-3..1e7).contains(&size) {
        with_point(&number.to_string())
    } else {
        let scientific = format!("{number:e}");
        let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
        format!("{}E{exponent}", with_point(digits))
    }
}

/// `Long.parseLong` and `Integer.parseInt`.
#[inline]
pub fn whole<T: TryFrom<i128>>(text: &[u8]) -> TaskResult<T> {
    let (sign, digits) = match text {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let add =
        |size: u64, byte: &u8| size.checked_mul(10)?.checked_add(byte.is_ascii_digit().then(|| byte - b'0')?.into());
    let size = digits.iter().try_fold(0, add).filter(|_| !digits.is_empty());
    size.and_then(|size| T::try_from(sign * i128::from(size)).ok()).ok_or_else(|| not_a_number(text))
}

/// `Double.parseDouble`, without hexadecimal.
pub fn double(digits: &[u8]) -> TaskResult<f64> {
    let text = decode(digits);
    let text = trim(&text);
    let named = matches!(text.strip_prefix(['+', '-']).unwrap_or(text), "NaN" | "Infinity");
    let plain = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    let valid = named || plain.bytes().all(|byte| b"0123456789+-.eE".contains(&byte));
    plain.parse().ok().filter(|_| valid).ok_or_else(|| not_a_number(digits))
}

/// `String.trim`.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|letter| letter <= ' ')
}

#[cold]
fn not_a_number(digits: &[u8]) -> Failure {
    let shown: String = decode(digits).chars().take(80).collect();
    Failure::new(format!("{shown:?} is not a number (java.lang.NumberFormatException)"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_java_writes_them() {
        let numbers = [1.0, -0.0, 0.001, 0.00099, 9999999.5, 1e7, 12000000.5, f64::NAN, f64::NEG_INFINITY];
        let written = ["1.0", "-0.0", "0.001", "9.9E-4", "9999999.5", "1.0E7", "1.20000005E7", "NaN", "-Infinity"];
        assert_eq!(numbers.map(decimal), written);
    }
}
