//! What differs between two run folders.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use indexmap::IndexMap;

use super::Summary;
use super::attempts::ATTEMPTS;
use super::folder::files;
use super::jobs::{COUNTERS, JOBS};
use super::recorder::EVENTS;
use crate::conf::{InputError, Origin};

const LINES_SHOWN: usize = 30;

/// The differences between two runs, under their headings.
#[derive(Debug, Default)]
pub struct Difference(Vec<(String, Vec<String>)>);

impl Difference {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn add(&mut self, heading: impl Into<String>, lines: Vec<String>) {
        self.0.extend((!lines.is_empty()).then(|| (heading.into(), lines)));
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (heading, lines) in &self.0 {
            writeln!(f, "{heading}")?;
            lines.iter().take(LINES_SHOWN).try_for_each(|line| writeln!(f, "  {line}"))?;
            if lines.len() > LINES_SHOWN {
                writeln!(f, "  and {} more", lines.len() - LINES_SHOWN)?;
            }
        }
        Ok(())
    }
}

/// Figures by name, in the order in which they were read.
type Figures = IndexMap<String, String>;

/// Compares two runs. Files that only one of them kept, at a higher detail, are not compared.
pub fn diff(folders: [&Path; 2]) -> Result<Difference, InputError> {
    let [one, other] = [Summary::read(folders[0])?, Summary::read(folders[1])?];
    let mut difference = Difference::default();
    difference.add("Summary", changes(&headline(&one), &headline(&other)));
    difference.add("Metrics", changes(&metrics(&one), &metrics(&other)));
    let ([jobs, counters], [other_jobs, other_counters]) = (tables(folders[0])?, tables(folders[1])?);
    difference.add("Jobs", changes(&jobs, &other_jobs));
    difference.add("Counters", changes(&counters, &other_counters));
    difference.add("Output", outputs(folders)?);
    if !difference.is_empty() && one.seed != other.seed {
        difference.0.insert(0, (format!("Seeds {} and {}", one.seed, other.seed), Vec::new()));
    }
    match [EVENTS, ATTEMPTS].into_iter().find(|file| folders.iter().all(|folder| folder.join(file).exists())) {
        Some(file) => {
            if let Some((line, [one, other])) = first_parting(folders, file)? {
                let heading = format!("The first event where they part is line {line} of {file}");
                difference.add(heading, vec![format!("< {one:.600}"), format!("> {other:.600}")]);
            }
        }
        None if difference.is_empty() => {}
        None => {
            difference.add("Events", vec!["run both with --detail events to see the first one where they part".into()])
        }
    }
    Ok(difference)
}

fn changes(one: &Figures, other: &Figures) -> Vec<String> {
    let names = one.keys().chain(other.keys().filter(|name| !one.contains_key(*name)));
    let change = |name: &String| {
        let [old, new] = [one, other]
            .map(|figures| figures.get(name).filter(|text| !text.is_empty()).map_or("none", String::as_str));
        let percent = match (old.parse::<f64>(), new.parse::<f64>()) {
            (Ok(old), Ok(new)) if old != 0.0 => format!(" ({:+.1}%)", (new / old - 1.0) * 100.0),
            _ => String::new(),
        };
        (old != new).then(|| format!("{name}: {old:.120} -> {new:.120}{percent}"))
    };
    names.filter_map(change).collect()
}

fn headline(summary: &Summary) -> Figures {
    let figures = [
        ("verdict", summary.verdict.to_string()),
        ("digest", summary.digest.clone()),
        ("end_ms", summary.end.millis().to_string()),
        ("attempts", summary.attempts.to_string()),
    ];
    let judgements =
        summary.expectations.iter().map(|it| (format!("`{}`", it.name), (if it.ok { "ok" } else { "FAILED" }).into()));
    figures.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(judgements).collect()
}

fn metrics(summary: &Summary) -> Figures {
    summary.metrics.iter().filter_map(|(name, value)| Some((name.clone(), (*value)?.to_string()))).collect()
}

/// A run's jobs and their counters, by job name, since ids follow the order of submission.
fn tables(folder: &Path) -> Result<[Figures; 2], InputError> {
    let [mut jobs, mut counters, mut names] = [(); 3].map(|()| Figures::new());
    let mut submissions = IndexMap::<String, u32>::new();
    each_row(&folder.join(JOBS), |header, row| {
        let (id, name) = (row.get(0).unwrap_or_default(), row.get(1).unwrap_or_default());
        let count = *submissions.entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        let name = if count == 1 { name.to_owned() } else { format!("{name} (submission {count})") };
        jobs.extend(
            header.iter().zip(row).skip(2).map(|(column, value)| (format!("{name} {column}"), value.to_owned())),
        );
        names.insert(id.to_owned(), name);
    })?;
    each_row(&folder.join(COUNTERS), |_, row| {
        if let [id, group, counter, value] = row.iter().collect::<Vec<_>>()[..] {
            let (job, group) = (names.get(id).map_or(id, String::as_str), group.rsplit('.').next().unwrap_or(group));
            counters.insert(format!("{job} {group}/{counter}"), value.to_owned());
        }
    })?;
    Ok([jobs, counters])
}

fn each_row(path: &Path, mut take: impl FnMut(&csv::StringRecord, &csv::StringRecord)) -> Result<(), InputError> {
    let mut read = || {
        let mut reader = csv::Reader::from_path(path)?;
        let header = reader.headers()?.clone();
        reader.records().try_for_each(|row| row.map(|row| take(&header, &row)))
    };
    read().map_err(|error| {
        let line = error.position().map_or(0, |position| position.line() as u32);
        InputError::new(Origin::file(path, line), error.to_string(), "run the scenario again")
    })
}

fn outputs(folders: [&Path; 2]) -> Result<Vec<String>, InputError> {
    let mut names = BTreeSet::new();
    for folder in folders {
        let found = files(folder).map_err(|error| InputError::unreadable(folder, &error))?;
        names.extend(found.into_iter().filter(|name| name.starts_with("output/") && !name.ends_with('/')));
    }
    let mut lines = Vec::new();
    for name in names {
        match folders.iter().find(|folder| !folder.join(&name).exists()) {
            Some(folder) => lines.push(format!("{name} is not in {}", folder.display())),
            None => lines.extend(first_parting(folders, &name)?.map(|(line, [one, other])| {
                format!(
                    "{name} line {line}: `{}` -> `{}`",
                    format!("{one:.80}").escape_debug(),
                    format!("{other:.80}").escape_debug()
                )
            })),
        }
    }
    Ok(lines)
}

/// The first line in which the runs' copies of a file differ.
fn first_parting(folders: [&Path; 2], file: &str) -> Result<Option<(u64, [String; 2])>, InputError> {
    let paths = folders.map(|folder| folder.join(file));
    let unreadable = |run: usize| {
        let path = &paths[run];
        move |error: io::Error| InputError::unreadable(path, &error)
    };
    let open = |run: usize| File::open(&paths[run]).map(BufReader::new).map_err(unreadable(run));
    let (mut readers, mut lines) = ([open(0)?, open(1)?], [Vec::new(), Vec::new()]);
    let mut number = 0;
    loop {
        number += 1;
        for run in 0..2 {
            lines[run].clear();
            readers[run].read_until(b'\n', &mut lines[run]).map_err(unreadable(run))?;
        }
        if lines[0] != lines[1] {
            let show = |line: Vec<u8>| {
                if line.is_empty() { "(the end)".into() } else { String::from_utf8_lossy(line.trim_ascii_end()).into() }
            };
            return Ok(Some((number, lines.map(show))));
        } else if lines[0].is_empty() {
            return Ok(None);
        }
    }
}
