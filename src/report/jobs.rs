//! `jobs.csv` and `counters.csv`.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::table::Table;
use crate::journal::JobSummary;

pub(super) const JOBS: &str = "jobs.csv";
pub(super) const COUNTERS: &str = "counters.csv";

/// Writes jobs in order of submission, each as soon as those before it have ended.
pub(super) struct JobTables {
    pub jobs: Table,
    pub counters: Table,
    early: BTreeMap<u32, JobSummary>,
    next: u32,
}

impl JobTables {
    pub fn create(folder: &Path) -> io::Result<JobTables> {
        let columns = "job_id,name,user,queue,mode,state,submit_ms,start_ms,finish_ms,maps,reduces,am_attempts,\
                       input_bytes,ideal_ms,diagnostics\n";
        Ok(JobTables {
            jobs: Table::create(folder, JOBS, columns)?,
            counters: Table::create(folder, COUNTERS, "job_id,group,counter,value\n")?,
            early: BTreeMap::new(),
            next: 0,
        })
    }

    pub fn add(&mut self, job: &JobSummary) {
        self.early.insert(job.order, job.clone());
        while let Some(job) = self.early.remove(&self.next) {
            self.write(&job);
            self.next += 1;
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        std::mem::take(&mut self.early).values().for_each(|job| self.write(job));
        self.jobs.finish().and(self.counters.finish())
    }

    fn write(&mut self, job: &JobSummary) {
        let id = job.job.map(|id| id.to_string()).unwrap_or_default();
        self.jobs.word(&id).text(&job.name).text(&job.user).text(&job.queue).word(job.mode.as_str());
        self.jobs.word(job.state.as_str()).time(job.submit).time(job.start).time(job.finish);
        self.jobs.number(job.maps).number(job.reduces).number(job.am_attempts).number(job.input_bytes);
        self.jobs.time(Some(job.ideal)).text(&job.diagnostics).end_row();
        for counter in job.counters.iter() {
            self.counters.word(&id).text(counter.group).text(counter.name).number(counter.value).end_row();
        }
    }
}
