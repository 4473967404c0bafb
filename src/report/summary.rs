//! `summary.json`, and its short form for the screen.

use std::fmt;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::clock;
use crate::conf::{InputError, Origin, read_text};
use crate::engine::Time;
use crate::terms::Verdict;

pub(super) const SUMMARY: &str = "summary.json";

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The version of the run folder's layout.
    pub format: u32,
    pub seed: u64,
    pub digest: String,
    pub verdict: Verdict,
    #[serde(rename = "end_ms")]
    pub end: Time,
    pub attempts: u64,
    /// A metric that no job bears on has no value.
    pub metrics: IndexMap<String, Option<f64>>,
    /// The scenario's own, then those that go without saying if they failed.
    pub expectations: Vec<Judgement>,
    /// Who waits for what in a run that is stuck.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waiting: Vec<String>,
    /// Why the run was cut short, so that its tables are partial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub abort: Option<String>,
}

/// Whether an expectation held, and what was found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    pub name: String,
    pub ok: bool,
    pub message: String,
}

impl Summary {
    pub const FORMAT: u32 = 1;

    /// Reads the summary of a run folder.
    pub fn read(folder: &Path) -> Result<Summary, InputError> {
        let path = folder.join(SUMMARY);
        if !path.exists() {
            let remedy = "name the folder of a run that came to its end";
            return Err(InputError::new(Origin::file(folder, 0), format!("there is no {SUMMARY} in here"), remedy));
        }
        let wrong = |line, cause| InputError::new(Origin::file(&path, line), cause, "run the scenario again");
        let summary: Summary =
            serde_json::from_str(&read_text(&path)?).map_err(|error| wrong(error.line() as u32, error.to_string()))?;
        match summary.format {
            Summary::FORMAT => Ok(summary),
            other => Err(wrong(0, format!("this release reads format {}, not {other}", Summary::FORMAT))),
        }
    }

    pub fn is_as_expected(&self) -> bool {
        self.expectations.iter().all(|judgement| judgement.ok)
    }

    pub fn metric(&self, name: &str) -> Option<f64> {
        *self.metrics.get(name)?
    }
}

/// The verdict and the main metrics, without the expectations.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |name| self.metric(name).unwrap_or(0.0);
        let time = if self.end < Time::from_secs(600) { self.end.to_string() } else { clock(self.end) };
        writeln!(
            f,
            "Run {} after {time} of virtual time (seed {}, digest {:.12})",
            self.verdict, self.seed, self.digest
        )?;
        write!(f, "  jobs {}", count("jobs"))?;
        for state in ["failed", "unfinished"].into_iter().filter(|state| count(state) > 0.0) {
            write!(f, ", {state} {}", count(state))?;
        }
        write!(f, ", attempts {}", self.attempts)?;
        for name in ["utilization", "locality", "wasted"] {
            self.metric(name).map_or(Ok(()), |share| write!(f, ", {name} {:.1}%", share * 100.0))?;
        }
        writeln!(f)?;
        if count("jobs") > 1.0 && self.metric("wait.mean").is_some() {
            let statistics = ["mean", "p50", "p95", "p99", "max"];
            writeln!(f, "  {:14}{}", "", statistics.map(|name| format!("{name:>11}")).concat())?;
            for (name, title) in [("wait", "wait, s"), ("turnaround", "turnaround, s"), ("slowdown", "slowdown")] {
                let values = statistics.map(|statistic| self.metric(&format!("{name}.{statistic}")).unwrap_or(0.0));
                writeln!(f, "  {title:14}{}", values.map(|value| format!("{value:11.2}")).concat())?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ok {
            true => write!(f, "ok      {}", self.name),
            false => write!(f, "FAILED  {}\n        {}", self.name, self.message.replace('\n', "\n        ")),
        }
    }
}
