//! Reading a file line by line, without copying the lines out of the read buffer.

use std::cell::OnceCell;
use std::error::Error;
use std::io::{self, Read};

use crate::error::ReadError;
use crate::input::Input;
use crate::text::{BINARY, decode};

/// The buffer is small enough to stay in the processor's cache between reading and parsing.
const BUFFER_BYTES: usize = 128 << 10;
const MAX_LINE_BYTES: usize = 64 << 20;
/// The limit on empty lines in a row. It exceeds the number of rows in a spreadsheet, because a
/// spreadsheet may save all of its empty rows.
const MAX_EMPTY_LINES: u64 = 2_000_000;

impl<'a> Input<'a> {
    /// Reads the file line by line.
    pub fn into_lines(self) -> Lines<'a> {
        Lines {
            input: self,
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
            number: 0,
            last_non_empty: 0,
            after_carriage_return: false,
            decoded: OnceCell::new(),
        }
    }
}

/// One line of a file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Line<'a> {
    /// The line without its ending.
    pub bytes: &'a [u8],
    /// Its number, counted from 1.
    pub number: u64,
    /// Whether the line has an ending. A last line without one may have been cut off.
    pub ended: bool,
    file: &'a str,
    /// Storage for the text of a line that is not UTF-8.
    decoded: &'a OnceCell<String>,
}

impl<'a> Line<'a> {
    /// The line as text. If it is not UTF-8, its encoding is detected.
    ///
    /// # Errors
    /// It holds a zero byte, as binary data does.
    pub fn text(&self) -> Result<&'a str, ReadError> {
        if memchr::memchr(0, self.bytes).is_some() {
            return Err(self.error(BINARY));
        }
        if let Ok(text) = str::from_utf8(self.bytes) {
            return Ok(text);
        }
        let (text, _) = decode(self.bytes.to_vec(), self.file, self.number)?;
        Ok(self.decoded.get_or_init(|| text))
    }

    /// An error that names this line and its file.
    pub fn error(&self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> ReadError {
        ReadError::new(self.file, cause).at_line(self.number)
    }
}

/// The lines of an [`Input`]. They may end in LF, CRLF or CR, and the last line may have no ending.
#[derive(Debug)]
pub struct Lines<'a> {
    input: Input<'a>,
    buffer: Vec<u8>,
    /// The bytes from `start` to `end` have been read, but not yet returned in a line.
    start: usize,
    end: usize,
    /// The number of the line that was returned last.
    number: u64,
    /// The number of the last line that was not empty.
    last_non_empty: u64,
    /// Whether the last line ended in CR, so that an LF that follows belongs to it.
    after_carriage_return: bool,
    /// The text of the last line, if that had to be decoded.
    decoded: OnceCell<String>,
}

impl Lines<'_> {
    /// The name of the file in messages.
    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// The next line, or `None` at the end of the file.
    ///
    /// # Errors
    /// The file cannot be read, the line is longer than 64 MiB, or 2 million empty lines come in a row.
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>, ReadError> {
        if std::mem::take(&mut self.after_carriage_return)
            && (self.start < self.end || self.refill()?)
        {
            self.start += usize::from(self.buffer[self.start] == b'\n');
        }
        let mut length = 0;
        let ended = loop {
            let unseen = &self.buffer[self.start + length..self.end];
            if let Some(index) = memchr::memchr2(b'\n', b'\r', unseen) {
                self.after_carriage_return = unseen[index] == b'\r';
                length += index;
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
            self.last_non_empty = self.number + 1;
        } else if self.number - self.last_non_empty >= MAX_EMPTY_LINES {
            return Err(self.error("more empty lines come in a row than the limit of 2 million"));
        }
        let bytes = &self.buffer[self.start..][..length];
        self.start += length + usize::from(ended);
        self.number += 1;
        self.decoded.take();
        let file = self.input.name();
        Ok(Some(Line { bytes, number: self.number, ended, file, decoded: &self.decoded }))
    }

    /// The buffered bytes after the last line, for a parser that handles several lines at once. They
    /// may end anywhere, or be empty. After a line that ended in CR they are always empty.
    #[inline]
    pub fn buffered(&self) -> &[u8] {
        if self.after_carriage_return { &[] } else { &self.buffer[self.start..self.end] }
    }

    /// Consumes the first `bytes` of [`buffered`](Self::buffered), which hold `lines` lines ending in LF.
    #[inline]
    pub fn consume(&mut self, bytes: usize, lines: u64) {
        self.start = (self.start + bytes).min(self.end);
        self.number += lines;
        self.last_non_empty = self.number;
    }

    /// Moves the unread bytes to the front and reads more. Returns false at the end of the file.
    fn refill(&mut self) -> Result<bool, ReadError> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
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
