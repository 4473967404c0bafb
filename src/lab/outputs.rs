//! Compares jobs' outputs, and words the first difference.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use super::Run;
use crate::conf::InputError;
use crate::scenario::Compare;

/// The parts of an output by name, without `_SUCCESS` and other hidden files.
pub(super) enum Output {
    Parts(BTreeMap<String, Vec<u8>>),
    /// One file that stands for all parts, joined.
    Joined(Vec<u8>),
}

impl Output {
    /// A job that wrote no folder has no parts.
    pub fn of(run: &Run, folder: &Path) -> io::Result<Output> {
        match run.runner().read_output(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Output::parts(Vec::new())),
            files => files.map(Output::parts),
        }
    }

    pub fn on_disk(path: &Path) -> Result<Output, InputError> {
        let read = || {
            if !path.is_dir() {
                return fs::read(path).map(Output::Joined);
            }
            let mut files = Vec::new();
            for entry in fs::read_dir(path)? {
                let entry = entry?;
                if entry.path().is_file() {
                    files.push((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?));
                }
            }
            Ok(Output::parts(files))
        };
        read().map_err(|error| InputError::unreadable(path, &error))
    }

    fn parts(files: Vec<(String, Vec<u8>)>) -> Output {
        Output::Parts(files.into_iter().filter(|(name, _)| !name.starts_with(['_', '.'])).collect())
    }

    pub fn difference(&self, expected: &Output, compare: Compare) -> Option<String> {
        match (compare, self, expected) {
            (Compare::Lines, ..) => self.pooled_difference(expected),
            (Compare::Bytes, Output::Parts(found), Output::Parts(wanted)) => {
                let names = |parts: &BTreeMap<String, _>| parts.keys().cloned().collect::<Vec<_>>().join(", ");
                if !found.keys().eq(wanted.keys()) {
                    return Some(format!("the parts are [{:.200}]; expected [{:.200}]", names(found), names(wanted)));
                }
                let mut pairs = found.iter().zip(wanted.values());
                pairs.find_map(|((name, found), wanted)| Some(format!("{name} {}", first_difference(found, wanted)?)))
            }
            (Compare::Bytes, ..) => first_difference(&self.files().concat(), &expected.files().concat()),
        }
    }

    fn files(&self) -> Vec<&[u8]> {
        match self {
            Output::Parts(parts) => parts.values().map(Vec::as_slice).collect(),
            Output::Joined(bytes) => vec![bytes],
        }
    }

    fn pooled_difference(&self, expected: &Output) -> Option<String> {
        // How many more times each line is found than expected.
        let mut surplus = BTreeMap::<&[u8], i64>::new();
        for (output, sign) in [(self, 1), (expected, -1)] {
            for line in output.files().into_iter().flat_map(lines) {
                *surplus.entry(line.strip_suffix(b"\n").unwrap_or(line)).or_default() += sign;
            }
        }
        let describe = |sign: i64, what| {
            let odd = || surplus.iter().filter(move |&(_, count)| count * sign > 0);
            let count: i64 = odd().map(|(_, count)| count.abs()).sum();
            odd().next().map(|(first, _)| format!("lines {what}: {count}, the first {}", show(Some(first))))
        };
        let problems: Vec<String> =
            [describe(-1, "missing"), describe(1, "not expected")].into_iter().flatten().collect();
        (!problems.is_empty()).then(|| problems.join("; "))
    }
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

fn first_difference(found: &[u8], expected: &[u8]) -> Option<String> {
    if found == expected {
        return None;
    }
    let same = lines(found).zip(lines(expected)).take_while(|(one, other)| one == other).count();
    Some(format!("line {} is {}; expected {}", same + 1, show(lines(found).nth(same)), show(lines(expected).nth(same))))
}

fn show(line: Option<&[u8]>) -> String {
    line.map_or("the end of the file".to_owned(), |line| {
        format!("{:?}", String::from_utf8_lossy(&line[..line.len().min(200)]))
    })
}
