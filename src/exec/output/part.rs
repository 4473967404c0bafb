//! The part that one attempt writes.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tempfile::TempPath;

use super::{JobOutput, RecordWriter};
use crate::exec::files::{Content, Encoder};
use crate::exec::run::{Settings, Task};
use crate::exec::{Api, Class, Classes, Datum, Failure, TaskResult};
use crate::terms::{TaskId, TaskKind};

const FLUSH_AT: usize = 256 << 10;
const WORTH_A_THREAD: u64 = 2 << 20;

/// What an attempt wrote. Only a commit publishes it; dropping it discards it.
#[derive(Debug, Default)]
pub struct AttemptFiles(pub(super) Option<(String, Body)>);

#[derive(Debug)]
pub(super) enum Body {
    Memory(Content),
    Disk(TempPath),
}

impl AttemptFiles {
    /// A copy, unless they lie on the disk.
    pub(crate) fn share(&self) -> Option<AttemptFiles> {
        match &self.0 {
            None => Some(AttemptFiles(None)),
            Some((name, Body::Memory(content))) => {
                Some(AttemptFiles(Some((name.clone(), Body::Memory(content.clone())))))
            }
            Some((_, Body::Disk(_))) => None,
        }
    }
}

/// Where a part's bytes go.
pub(super) enum Target {
    Memory(Vec<u8>),
    Disk(File, TempPath),
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Target::Memory(held) => held.write(bytes),
            Target::Disk(file, _) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Compresses and writes a part's bytes, on the task's thread or behind its back.
enum Outlet {
    Here(Box<Encoder<Target>>),
    Behind(mpsc::SyncSender<Vec<u8>>, JoinHandle<io::Result<Target>>),
}

impl Outlet {
    /// Empties `bytes`.
    fn take(self, bytes: &mut Vec<u8>, go_behind: bool) -> io::Result<Outlet> {
        match self {
            Outlet::Here(mut encoder) if go_behind => {
                let (sender, receiver) = mpsc::sync_channel::<Vec<u8>>(4);
                let helper = thread::spawn(move || {
                    receiver.iter().try_for_each(|bytes| encoder.write(&bytes))?;
                    encoder.finish()
                });
                Outlet::Behind(sender, helper).take(bytes, false)
            }
            Outlet::Here(mut encoder) => {
                encoder.write(bytes)?;
                bytes.clear();
                Ok(Outlet::Here(encoder))
            }
            Outlet::Behind(ref sender, _) => {
                // A helper that has stopped gives its reason at the finish.
                _ = sender.send(std::mem::replace(bytes, Vec::with_capacity(bytes.capacity())));
                Ok(self)
            }
        }
    }

    fn finish(self) -> io::Result<Target> {
        match self {
            Outlet::Here(encoder) => encoder.finish(),
            Outlet::Behind(sender, helper) => {
                drop(sender);
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
        }
    }
}

/// What went into a part.
#[derive(Default)]
pub struct Written {
    pub files: AttemptFiles,
    pub records: u64,
    pub plain_bytes: u64,
    pub file_bytes: u64,
}

pub struct PartWriter {
    settings: Arc<Settings>,
    output: Arc<JobOutput>,
    task: TaskId,
    /// Made at the first record, whose classes it may need.
    writer: Option<Box<dyn RecordWriter>>,
    outlet: Option<Outlet>,
    /// Whether a core was idle when the task began.
    has_help: bool,
    buffer: Vec<u8>,
    written: Written,
}

impl PartWriter {
    pub fn new(task: &Task) -> PartWriter {
        let (settings, output) = (task.settings().clone(), task.job.live.output.clone());
        PartWriter {
            settings,
            output,
            task: task.attempt.task,
            writer: None,
            outlet: None,
            has_help: task.cores().any_spare(),
            buffer: Vec::new(),
            written: Written::default(),
        }
    }

    #[inline(always)]
    pub fn write(&mut self, key: Datum, value: Datum) -> TaskResult {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(start(&self.settings, (key.class(), value.class()), &mut self.buffer)?),
        };
        writer.write(key, value, &mut self.buffer)?;
        self.written.records += 1;
        if self.buffer.len() >= FLUSH_AT { self.flush().map_err(Failure::ours) } else { Ok(()) }
    }

    pub fn finish(mut self) -> TaskResult<Written> {
        if !self.settings.output_format.writes_files() || (self.writer.is_none() && self.settings.job.code.lazy_output)
        {
            return Ok(self.written);
        }
        let unused = || start(&self.settings, (Class::Long, Class::Text), &mut self.buffer);
        self.writer.take().map_or_else(unused, Ok)?.finish(&mut self.buffer)?;
        self.close().map_err(Failure::ours)
    }

    fn close(mut self) -> io::Result<Written> {
        self.flush()?;
        let Some(outlet) = self.outlet.take() else { return Ok(self.written) };
        let (file_bytes, body) = match outlet.finish()? {
            Target::Memory(bytes) => (bytes.len() as u64, Body::Memory(Content::new(bytes))),
            Target::Disk(file, path) => (file.metadata()?.len(), Body::Disk(path)),
        };
        Ok(Written { files: AttemptFiles(Some((self.name(), body))), file_bytes, ..self.written })
    }

    fn flush(&mut self) -> io::Result<()> {
        let outlet = match self.outlet.take() {
            Some(outlet) => outlet,
            None => Outlet::Here(Box::new(Encoder::new(self.settings.part_codec, self.output.create()?))),
        };
        self.written.plain_bytes += self.buffer.len() as u64;
        self.outlet = Some(outlet.take(&mut self.buffer, self.has_help && self.written.plain_bytes > WORTH_A_THREAD)?);
        Ok(())
    }

    fn name(&self) -> String {
        let (base, index) = (&self.settings.base_name, self.task.index);
        let extension = self.settings.part_codec.map_or("", |codec| codec.extension());
        match (self.settings.job.code.api, self.task.kind) {
            (Api::Old, _) => format!("part-{index:05}{extension}"),
            (Api::New, TaskKind::Map) => format!("{base}-m-{index:05}{extension}"),
            (Api::New, TaskKind::Reduce) => format!("{base}-r-{index:05}{extension}"),
        }
    }
}

#[cold]
fn start(settings: &Settings, first: Classes, out: &mut Vec<u8>) -> TaskResult<Box<dyn RecordWriter>> {
    let (key, value) = settings.output_classes;
    settings.output_format.writer(settings.job.conf(), (key.unwrap_or(first.0), value.unwrap_or(first.1)), out)
}
