//! A script's process group and its three pipes, all served by one thread.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::Workspace;
use crate::exec::Limits;
use crate::exec::input::LineBuffer;

/// With no time limit, a script may neither read nor write for this long. It is Hadoop's own task timeout.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// The children of a script that has exited may hold its output open in silence for this long.
const LONGEST_AFTERLIFE: Duration = Duration::from_secs(3);
const LONGEST_NAP: Duration = Duration::from_millis(20);

/// Dropping it kills the whole group.
pub struct Process {
    child: Child,
    stdin: Option<PipeWriter>,
    /// Our copy of the script's end of `stdin`. It keeps that pipe from breaking, and shows what was left unread.
    unread: PipeReader,
    pub stdout: Output,
    pub stderr: Output,
    sent: u64,
    received: u64,
    exit_code: Option<i32>,
    started: Instant,
    last_heard: Instant,
    nap: Duration,
}

pub struct Output {
    pipe: PipeReader,
    pub lines: LineBuffer,
}

#[expect(clippy::disallowed_methods, reason = "the watchdog can only abort a run, so no result depends on it")]
fn now() -> Instant {
    Instant::now()
}

impl Process {
    pub fn start(words: &[OsString], workspace: &Workspace) -> io::Result<Process> {
        let ((unread, stdin), (stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        rustix::io::ioctl_fionbio(&stdin, true)?;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).envs(&workspace.environment).current_dir(&workspace.folder).process_group(0);
        let child = command.stdin(unread.try_clone()?).stdout(their_stdout).stderr(their_stderr).spawn()?;
        Ok(Process {
            child,
            stdin: Some(stdin),
            unread,
            stdout: Output { pipe: stdout, lines: LineBuffer::new(b"", 64 << 10) },
            stderr: Output { pipe: stderr, lines: LineBuffer::new(b"", 4 << 10) },
            sent: 0,
            received: 0,
            exit_code: None,
            started: now(),
            last_heard: now(),
            nap: Duration::from_micros(20),
        })
    }

    /// Makes the pipes larger, where the system allows, so that the script and we take turns less often.
    pub fn widen(&self) {
        #[cfg(target_os = "linux")]
        for pipe in [&self.unread, &self.stdout.pipe] {
            _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
        }
    }

    pub fn close_input(&mut self) {
        self.stdin = None;
    }

    /// As in Java, a signal gives 128 plus its number.
    pub fn exit_code(&self) -> Option<i32> {
        self.exit_code
    }

    pub fn is_over(&self) -> bool {
        self.exit_code.is_some() && self.stdout.lines.ended() && self.stderr.lines.ended()
    }

    /// The bytes that the script has read.
    pub fn consumed(&self) -> io::Result<u64> {
        Ok(self.sent.saturating_sub(rustix::io::ioctl_fionread(&self.unread)?))
    }

    /// Waits a moment at most, sends what it can from the front of `input`, and reads what has come.
    pub fn exchange(&mut self, input: &mut &[u8]) -> io::Result<()> {
        let mut outputs: Vec<_> =
            [&mut self.stdout, &mut self.stderr].into_iter().filter(|out| !out.lines.ended()).collect();
        let stdin = self.stdin.as_mut().filter(|_| !input.is_empty());
        let mut waiting: Vec<_> = outputs.iter().map(|output| PollFd::new(&output.pipe, PollFlags::IN)).collect();
        waiting.extend(stdin.as_ref().map(|stdin| PollFd::new(stdin, PollFlags::OUT)));
        // With both outputs closed, the exit is usually a matter of microseconds.
        let nap = if outputs.is_empty() { self.nap } else { LONGEST_NAP };
        match poll(&mut waiting, Some(&Timespec { tv_sec: 0, tv_nsec: nap.subsec_nanos().into() })) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let ready: Vec<_> = waiting.iter().map(|pipe| !pipe.revents().is_empty()).collect();
        if let Some(stdin) = stdin.filter(|_| ready[outputs.len()]) {
            let written = stdin
                .write(input)
                .or_else(|error| (error.kind() == io::ErrorKind::WouldBlock).then_some(0).ok_or(error))?;
            (self.sent, *input) = (self.sent + written as u64, &input[written..]);
        }
        for (output, _) in outputs.iter_mut().zip(&ready).filter(|(_, ready)| **ready) {
            self.received += output.lines.fill(&mut output.pipe)? as u64;
        }
        if ready.contains(&true) {
            self.last_heard = now();
        } else if outputs.is_empty() {
            self.nap = LONGEST_NAP.min(2 * self.nap);
        }
        if self.exit_code.is_none() && (!ready.contains(&true) || self.stdout.lines.ended()) {
            self.exit_code =
                self.child.try_wait()?.map(|status| status.code().unwrap_or(128 + status.signal().unwrap_or(0)));
        }
        Ok(())
    }

    /// What the script has done that must end the run.
    pub fn trespass(&self, limits: Limits) -> Option<String> {
        let silence = now() - self.last_heard;
        if let Some(most) = limits.output.filter(|&most| self.received > most) {
            Some(format!("wrote more than the output limit of {most} bytes"))
        } else if self.exit_code.is_some() && !self.is_over() && silence > LONGEST_AFTERLIFE {
            Some("exited, but left a child process behind that holds its output open".into())
        } else if let Some(longest) = limits.time.filter(|&longest| now() - self.started > longest) {
            Some(format!("ran longer than the time limit of {longest:?}"))
        } else if limits.time.is_none() && silence > LONGEST_SILENCE {
            Some(format!("neither read nor wrote for {LONGEST_SILENCE:?}; a time under [limits] replaces this limit"))
        } else {
            None
        }
    }

    /// Whether any of its children live on, a moment after its end.
    pub fn left_children(&self) -> bool {
        let group = Pid::from_child(&self.child);
        (0..10).all(|_| {
            test_kill_process_group(group).is_ok() && !only_zombies(group) && {
                std::thread::sleep(LONGEST_NAP);
                true
            }
        })
    }
}

/// In a container, nothing may ever reap a script's dead children. Only Linux can tell them from living ones.
fn only_zombies(group: Pid) -> bool {
    let Ok(processes) = std::fs::read_dir("/proc") else { return false };
    let group = group.as_raw_nonzero().to_string();
    processes.flatten().filter_map(|process| std::fs::read_to_string(process.path().join("stat")).ok()).all(|stat| {
        let fields: Vec<_> = stat.rsplit(") ").next().unwrap_or_default().splitn(4, ' ').collect();
        !matches!(fields[..], [state, _parent, its_group, _] if its_group == group && state != "Z")
    })
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        // The script itself may have left its group.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
