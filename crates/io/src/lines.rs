//! Numbered lines, lent from one buffer.

use std::error::Error;
use std::io::{self, Read};

use crate::{Input, ReadError};

/// Small enough to stay in the processor's cache between being read and being parsed.
const BUFFER_BYTES: usize = 128 << 10;
const MAX_LINE_BYTES: usize = 64 << 20;

/// Above the rows of a spreadsheet, which may save them all.
const MAX_EMPTY_LINES: u64 = 2_000_000;

pub(crate) const NOT_TEXT: &str =
    "this is not text in UTF-8, or in UTF-16 with a byte order mark; save it as UTF-8";

/// How many lines end in `text`.
pub(crate) fn line_endings(text: &[u8]) -> u64 {
    let ends_a_line = |&at: &usize| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', text).filter(ends_a_line).count() as u64
}

/// One line of a file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Line<'a> {
    /// The line without its ending.
    pub bytes: &'a [u8],
    /// Its number, counted from 1.
    pub number: u64,
    /// False for a last line without an ending, which may have been cut off.
    pub ended: bool,
    file: &'a str,
}

impl<'a> Line<'a> {
    /// The line as text.
    ///
    /// # Errors
    /// It is not UTF-8, or holds a zero byte, as UTF-16 without a byte order mark does.
    pub fn text(&self) -> Result<&'a str, ReadError> {
        let text =
            str::from_utf8(self.bytes).ok().filter(|_| memchr::memchr(0, self.bytes).is_none());
        text.ok_or_else(|| self.error(NOT_TEXT))
    }

    /// An error that names this line and its file.
    pub fn error(&self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> ReadError {
        ReadError::new(self.file, cause).at_line(self.number)
    }
}

/// The lines of an [`Input`]. They may end in LF, CRLF or CR, and the last in nothing.
#[derive(Debug)]
pub struct Lines<'a> {
    input: Input<'a>,
    buffer: Vec<u8>,
    /// The bytes from `start` to `end` are read, but not yet handed out.
    start: usize,
    end: usize,
    number: u64,
    last_filled: u64,
    /// The last line ended in CR, so an LF that follows belongs to it.
    after_return: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(input: Input<'a>) -> Self {
        let buffer = vec![0; BUFFER_BYTES];
        Self { input, buffer, start: 0, end: 0, number: 0, last_filled: 0, after_return: false }
    }

    /// What messages call the file.
    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// The next line, or `None` at the end of the file.
    ///
    /// # Errors
    /// The file cannot be read, the line is longer than 64 MiB, or 2 million empty lines come in a row.
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>, ReadError> {
        if std::mem::take(&mut self.after_return) && (self.start < self.end || self.refill()?) {
            self.start += usize::from(self.buffer[self.start] == b'\n');
        }
        let mut length = 0;
        let ended = loop {
            let unseen = &self.buffer[self.start + length..self.end];
            if let Some(at) = memchr::memchr2(b'\n', b'\r', unseen) {
                self.after_return = unseen[at] == b'\r';
                length += at;
                break true;
            }
            length += unseen.len();
            if !self.refill()? {
                break false;
            }
        };
        if !ended && length == 0 {
            return Ok(None);
        }
        if length > 0 {
            self.last_filled = self.number + 1;
        } else if self.number - self.last_filled >= MAX_EMPTY_LINES {
            return Err(self.error("more empty lines come in a row than the limit of 2 million"));
        }
        let bytes = &self.buffer[self.start..][..length];
        self.start += length + usize::from(ended);
        self.number += 1;
        Ok(Some(Line { bytes, number: self.number, ended, file: self.input.name() }))
    }

    /// What has been read beyond the last line, for a parser that takes several lines at once where it
    /// finds them whole. It may be empty or end anywhere. After a CR it is always empty.
    #[inline]
    pub fn ahead(&self) -> &[u8] {
        if self.after_return { &[] } else { &self.buffer[self.start..self.end] }
    }

    /// Passes over the first `bytes` of [`ahead`](Self::ahead), which are `lines` lines that end in LF.
    #[inline]
    pub fn pass(&mut self, bytes: usize, lines: u64) {
        self.start = (self.start + bytes).min(self.end);
        self.number += lines;
        self.last_filled = self.number;
    }

    /// Reads more, keeping what was not handed out. False at the end of the file.
    fn refill(&mut self) -> Result<bool, ReadError> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end > MAX_LINE_BYTES {
            return Err(self.error("the line is longer than the limit of 64 MiB"));
        }
        if self.end == self.buffer.len() {
            self.buffer.resize((2 * self.end).min(MAX_LINE_BYTES + 1), 0);
        }
        loop {
            match self.input.read(&mut self.buffer[self.end..]) {
                Ok(read) => {
                    self.end += read;
                    return Ok(read > 0);
                }
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(self.error(cause)),
            }
        }
    }

    fn error(&self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> ReadError {
        ReadError::new(self.name(), cause).at_line(self.number + 1)
    }
}
