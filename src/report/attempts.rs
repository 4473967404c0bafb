//! `attempts.csv`.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::table::Table;
use crate::journal::AttemptSummary;
use crate::terms::{JobId, TaskKind};

pub(super) const ATTEMPTS: &str = "attempts.csv";

/// Holds a job's attempts until the job ends, because a map that succeeded may yet lose its output.
pub(super) struct AttemptTable {
    pub table: Table,
    held: BTreeMap<JobId, Vec<AttemptSummary>>,
}

impl AttemptTable {
    pub fn create(folder: &Path) -> io::Result<AttemptTable> {
        let columns = "attempt_id,job_id,type,node,locality,state,speculative,start_ms,finish_ms,memory_mb,vcores,\
                       asked_ms,shuffled_ms,diagnostics\n";
        Ok(AttemptTable { table: Table::create(folder, ATTEMPTS, columns)?, held: BTreeMap::new() })
    }

    pub fn add(&mut self, attempt: &AttemptSummary) {
        self.held.entry(attempt.attempt.task.job).or_default().push(attempt.clone());
    }

    /// Writes the job's attempts in order of their ids, each with its last state.
    pub fn end_job(&mut self, job: JobId) {
        let attempts = self.held.remove(&job).unwrap_or_default();
        let ids = attempts.iter().map(|attempt| {
            let id = attempt.attempt;
            ((id.task.kind as u64) << 63) | (u64::from(id.task.index) << 32) | u64::from(id.number)
        });
        let mut order: Vec<(u64, u32)> = ids.zip(0..).collect();
        order.sort_unstable();
        let job = job.to_string();
        for endings in order.chunk_by(|one, other| one.0 == other.0) {
            self.write(&job, &attempts[endings[endings.len() - 1].1 as usize]);
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        while let Some(&job) = self.held.keys().next() {
            self.end_job(job);
        }
        self.table.finish()
    }

    /// Spells the ids by hand: their `Display` would cost more than all the rest.
    fn write(&mut self, job: &str, attempt: &AttemptSummary) {
        let (id, row) = (attempt.attempt, &mut self.table);
        let (letter, kind) = if id.task.kind == TaskKind::Map { ("_m_", "map") } else { ("_r_", "reduce") };
        let mut digits = itoa::Buffer::new();
        let index = digits.format(id.task.index);
        for part in ["attempt", &job["job".len()..], letter, &"000000"[index.len().min(6)..], index, "_"] {
            row.buffer.extend_from_slice(part.as_bytes());
        }
        row.number(id.number).word(job).word(kind);
        match attempt.node {
            Some(node) => {
                row.buffer.extend_from_slice(b"node");
                row.number(node.0 + 1)
            }
            None => row.word(""),
        };
        row.word(attempt.locality.map_or("", |locality| locality.as_str())).word(attempt.state.as_str());
        row.word(if attempt.speculative { "true" } else { "false" }).time(attempt.start).time(attempt.finish);
        row.number(attempt.size.memory_mb).number(attempt.size.vcores).time(Some(attempt.asked)).time(attempt.shuffled);
        row.text(attempt.diagnostics.as_deref().unwrap_or_default()).end_row();
    }
}
