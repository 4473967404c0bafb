//! A job's output folder. Models `FileOutputCommitter`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tempfile::TempPath;

use super::part::{AttemptFiles, Body, Target};
use crate::exec::files::{Content, Files};
use crate::exec::run::{Settings, lock};

const WORK_FOLDER: &str = "_temporary";

/// Knows all that the job put on the disk, and removes nothing else.
pub struct JobOutput {
    folder: Option<PathBuf>,
    /// Set if the output stays in memory.
    memory: Option<Arc<Files>>,
    settings: Arc<Settings>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Set up, and neither committed nor aborted.
    open: bool,
    /// The folders that the job made, the deepest first.
    made: Vec<PathBuf>,
    /// How many files were made in the work folder; they are named by number.
    drafts: u64,
    /// The parts of committed tasks that wait for the job's commit.
    held: Vec<(String, Body)>,
    published: BTreeSet<String>,
}

impl JobOutput {
    pub fn new(settings: &Arc<Settings>, memory: Option<Arc<Files>>) -> JobOutput {
        let folder = settings.job.output().filter(|_| settings.output_format.writes_files()).map(Path::to_owned);
        JobOutput { folder, memory, settings: settings.clone(), state: Mutex::default() }
    }

    pub fn is_open(&self) -> bool {
        lock(&self.state).open
    }

    pub fn setup(&self, files: &[(String, Content)]) -> io::Result<()> {
        let mut state = lock(&self.state);
        let Some(folder) = &self.folder else { return Ok(()) };
        state.open = true;
        if let Some(memory) = &self.memory {
            memory.add(folder, []);
        } else {
            state.made.extend(folder.ancestors().take_while(|path| !path.exists()).map(Path::to_owned));
            fs::create_dir_all(folder.join(WORK_FOLDER)).map_err(|error| self.located(error))?;
        }
        files
            .iter()
            .try_for_each(|(name, content)| self.publish(&mut state, name.clone(), Body::Memory(content.clone())))
    }

    /// A place for an attempt's part. One that ends after its job is never committed, so it needs no file.
    pub(super) fn create(&self) -> io::Result<Target> {
        let mut state = lock(&self.state);
        let Some(folder) = self.folder.as_ref().filter(|_| self.memory.is_none() && state.open) else {
            return Ok(Target::Memory(Vec::new()));
        };
        state.drafts += 1;
        let path = folder.join(WORK_FOLDER).join(state.drafts.to_string());
        let file = File::create(&path).map_err(|error| self.located(error))?;
        Ok(Target::Disk(file, TempPath::try_from_path(path)?))
    }

    pub fn commit_task(&self, files: AttemptFiles) -> io::Result<()> {
        let mut state = lock(&self.state);
        match files.0 {
            Some(part) if self.settings.publish_at_end => state.held.push(part),
            Some((name, body)) => self.publish(&mut state, name, body)?,
            None => {}
        }
        Ok(())
    }

    pub fn commit(&self) -> io::Result<()> {
        let mut state = lock(&self.state);
        let success =
            self.settings.mark_success.then(|| ("_SUCCESS".to_owned(), Body::Memory(Content::new(Vec::new()))));
        for (name, body) in std::mem::take(&mut state.held).into_iter().chain(success) {
            self.publish(&mut state, name, body)?;
        }
        self.close(&mut state)
    }

    /// Leaves the parts that were published, as Hadoop does.
    pub fn abort(&self) -> io::Result<()> {
        self.close(&mut lock(&self.state))
    }

    pub fn discard(&self) -> io::Result<()> {
        let mut state = lock(&self.state);
        self.close(&mut state)?;
        let Some(folder) = &self.folder else { return Ok(()) };
        let published = std::mem::take(&mut state.published);
        if let Some(memory) = &self.memory {
            memory.remove(folder);
            return Ok(());
        }
        published.iter().try_for_each(|name| unless_gone(fs::remove_file(folder.join(name))))?;
        std::mem::take(&mut state.made).iter().try_for_each(|made| unless_gone(fs::remove_dir(made)))
    }

    fn close(&self, state: &mut State) -> io::Result<()> {
        state.held.clear();
        let was_open = std::mem::take(&mut state.open);
        let Some(folder) = self.folder.as_ref().filter(|_| self.memory.is_none() && was_open) else { return Ok(()) };
        let work = folder.join(WORK_FOLDER);
        (1..=state.drafts).try_for_each(|draft| unless_gone(fs::remove_file(work.join(draft.to_string()))))?;
        unless_gone(fs::remove_dir(work))
    }

    fn publish(&self, state: &mut State, name: String, body: Body) -> io::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        state.published.insert(name.clone());
        match (body, &self.memory) {
            (Body::Memory(content), Some(memory)) => {
                memory.add(folder, [(name, content)]);
                Ok(())
            }
            (Body::Memory(content), None) => fs::write(folder.join(name), content),
            (Body::Disk(draft), _) => draft.persist(folder.join(name)).map_err(Into::into),
        }
        .map_err(|error| self.located(error))
    }

    fn located(&self, error: io::Error) -> io::Error {
        let folder = self.settings.job.shown(self.folder.as_deref().unwrap_or(Path::new("")));
        io::Error::new(error.kind(), format!("cannot write to {folder}: {error}"))
    }
}

/// A folder in which someone else has put a file stays.
fn unless_gone(removal: io::Result<()>) -> io::Result<()> {
    match removal {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::DirectoryNotEmpty) => Ok(()),
        other => other,
    }
}
