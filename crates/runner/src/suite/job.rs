//! A running command, whose output is read as it comes.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::SuiteError;
use crate::process::{ProcessGroup, Signal, Tree};

/// The longest that [`Job::poll`] waits.
const POLL: Duration = Duration::from_millis(10);
/// How much of the end of the output is kept.
const TAIL_BYTES: usize = 32 << 10;
const CHUNK_BYTES: usize = 64 << 10;
/// A pipe holds at most this much. Any more after the command's end comes from a process that it left.
const MAX_PIPE_BYTES: usize = 1 << 20;

/// A command in a process group of its own. Dropping it ends the group.
#[derive(Debug)]
pub struct Job {
    group: ProcessGroup,
    /// This is `None` once all writers have closed it.
    pipe: Option<PipeReader>,
    /// How long to wait next for a command that has closed its output. It is usually about to end.
    exit_wait: Duration,
    tail: Vec<u8>,
    is_tail_cut: bool,
}

impl Job {
    /// Starts `command` with no input. Its output and its errors are read together.
    ///
    /// # Errors
    /// The program cannot be started.
    pub fn start(command: Command) -> Result<Self, SuiteError> {
        Self::spawn(command, Stdio::null(), None)
    }

    pub(super) fn start_with_input(command: Command, input: Stdio) -> Result<Self, SuiteError> {
        Self::spawn(command, input, None)
    }

    /// Starts `command` with its standard output going to a file, so that only its errors are read.
    pub(super) fn start_with_output(command: Command, output: File) -> Result<Self, SuiteError> {
        Self::spawn(command, Stdio::null(), Some(output))
    }

    /// Takes `command` by value, because it holds the pipe open until it is dropped.
    fn spawn(mut command: Command, input: Stdio, output: Option<File>) -> Result<Self, SuiteError> {
        let (reader, writer) = io::pipe()?;
        match output {
            Some(file) => command.stdout(file),
            None => command.stdout(writer.try_clone()?),
        };
        let group = ProcessGroup::spawn(command.stdin(input).stderr(writer)).map_err(|cause| {
            SuiteError::Start { program: command.get_program().display().to_string(), cause }
        })?;
        Ok(Self {
            group,
            pipe: Some(reader),
            exit_wait: Duration::from_micros(50),
            tail: Vec::new(),
            is_tail_cut: false,
        })
    }

    /// The id of the command's process.
    pub fn id(&self) -> u32 {
        self.group.id()
    }

    pub(super) fn tree(&mut self) -> &mut Tree {
        &mut self.group.tree
    }

    /// Waits up to 10 ms, and passes any output to `on_output`. Returns whether the command has ended,
    /// and all its output has been passed on.
    ///
    /// # Errors
    /// The output or the state of the process cannot be read.
    pub fn poll(&mut self, on_output: &mut dyn FnMut(&[u8])) -> io::Result<bool> {
        if self.pipe.is_none() {
            std::thread::sleep(self.exit_wait);
            self.exit_wait = (2 * self.exit_wait).min(POLL);
        }
        let deadline = Instant::now() + POLL;
        while let Some(wait) = deadline.checked_duration_since(Instant::now())
            && self.read(wait, on_output)? > 0
        {}
        if self.group.status()?.is_none() {
            return Ok(false);
        }
        let mut bytes = 0;
        while bytes <= MAX_PIPE_BYTES {
            match self.read(Duration::ZERO, on_output)? {
                0 => break,
                count => bytes += count,
            }
        }
        Ok(true)
    }

    /// Reads one chunk of output if it comes within `wait`, and returns its length.
    fn read(&mut self, wait: Duration, on_output: &mut dyn FnMut(&[u8])) -> io::Result<usize> {
        let Some(pipe) = &mut self.pipe else { return Ok(0) };
        let timeout = Timespec::try_from(wait).map_err(io::Error::other)?;
        match poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&timeout)) {
            Ok(0) | Err(Errno::INTR) => return Ok(0),
            ready => ready?,
        };
        let mut buffer = [0; CHUNK_BYTES];
        let count = pipe.read(&mut buffer)?;
        if count == 0 {
            self.pipe = None;
            return Ok(0);
        }
        on_output(&buffer[..count]);
        self.tail.extend_from_slice(&buffer[..count]);
        if self.tail.len() > 2 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - TAIL_BYTES);
            self.is_tail_cut = true;
        }
        Ok(count)
    }

    /// Ends whatever still runs, and returns the command's status.
    ///
    /// # Errors
    /// The state of the process cannot be read.
    pub fn finish(&mut self) -> io::Result<ExitStatus> {
        self.finish_with(Signal::Terminate)
    }

    pub(super) fn finish_with(&mut self, signal: Signal) -> io::Result<ExitStatus> {
        // A process that waits for room in the pipe could not react to the signal.
        self.pipe = None;
        self.group.finish(signal)
    }

    /// The end of the output so far, from the start of a line.
    pub fn tail(&self) -> String {
        let text = String::from_utf8_lossy(&self.tail);
        match text.split_once('\n') {
            Some((_, whole_lines)) if self.is_tail_cut => whole_lines.into(),
            _ => text.into_owned(),
        }
    }
}
