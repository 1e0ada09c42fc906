//! From a user's file to a stream of UTF-8.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;

use crate::error::CutOff;
use crate::lines::{NOT_TEXT, line_endings};
use crate::{Lines, ReadError};

pub(crate) const NO_MEMORY: &str = "there is not enough memory to hold it";
const GZIP: &[u8] = b"\x1F\x8B";
const XZ: &[u8] = b"\xFD7zXZ\0";
const ZIP: &[u8] = b"PK\x03\x04";
const MAX_XZ_DICTIONARY_KIB: u32 = 257 << 10;
const MAX_WHOLE_BYTES: u64 = 1 << 30;
/// How many times its packed size a file may be, once it is too large to be read whole.
const MAX_EXPANSION: u64 = 300;

/// An open file that knows its name. Reading it gives its content, decompressed, without a byte
/// order mark, and as UTF-8 if it was UTF-16. It is not buffered.
pub struct Input<'a> {
    name: String,
    content: Box<dyn Read + 'a>,
    /// The bytes that were taken from the source, and those that were handed out.
    packed: Rc<Cell<u64>>,
    unpacked: u64,
    may_expand_freely: bool,
}

impl Input<'static> {
    /// Opens `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// The file cannot be opened or read, or standard input was opened before.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        if path == Path::new("-") {
            static TAKEN: AtomicBool = AtomicBool::new(false);
            return match TAKEN.swap(true, Ordering::Relaxed) {
                false => Self::new("standard input", io::stdin()),
                true => Err(ReadError::new("standard input", "it can stand for only one file")),
            };
        }
        let file = File::open(path).map_err(|cause| ReadError::new(path.display(), cause))?;
        Self::new(path.display(), file)
    }
}

impl<'a> Input<'a> {
    /// Reads from `source`, which messages call `name`.
    ///
    /// # Errors
    /// Its first bytes cannot be read, or are those of a zip archive.
    pub fn new(name: impl fmt::Display, mut source: impl Read + 'a) -> Result<Self, ReadError> {
        let mut magic = Vec::new();
        let start = source.by_ref().take(XZ.len() as u64).read_to_end(&mut magic);
        start.map_err(|cause| ReadError::new(&name, cause))?;
        let (gzip, xz) = (magic.starts_with(GZIP), magic == XZ);
        if magic.starts_with(ZIP) {
            let cause = "it is a zip archive; unpack it or, if it is a workbook, save it as CSV";
            return Err(ReadError::new(name, cause));
        }
        let packed = Rc::default();
        let source = Counting(Cursor::new(magic).chain(source), Rc::clone(&packed));
        // Both formats allow several streams in a row, as `cat a.xz b.xz` makes them.
        let bytes: Box<dyn Read + 'a> = if gzip {
            Box::new(Unpacking(MultiGzDecoder::new(source)))
        } else if xz {
            let source = BufReader::new(source);
            Box::new(Unpacking(XzReader::new_mem_limit(source, true, MAX_XZ_DICTIONARY_KIB)))
        } else {
            Box::new(source)
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let (name, content) = (name.to_string(), Box::new(text));
        Ok(Self { name, content, packed, unpacked: 0, may_expand_freely: false })
    }

    /// Lifts the limit on how far compressed data may expand, for a format that is mostly zeros.
    #[must_use]
    pub fn expanding_freely(self) -> Self {
        Self { may_expand_freely: true, ..self }
    }

    /// What messages call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Reads the file line by line.
    pub fn into_lines(self) -> Lines<'a> {
        Lines::new(self)
    }

    /// Reads the whole file.
    ///
    /// # Errors
    /// It cannot be read, is not text, or holds more than 1 GiB.
    pub fn into_text(mut self) -> Result<String, ReadError> {
        text_of(self.whole()?, &self.name)
    }

    pub(crate) fn whole(&mut self) -> Result<Vec<u8>, ReadError> {
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::OutOfMemory => ReadError::new(&self.name, NO_MEMORY),
            _ => ReadError::new(&self.name, cause),
        };
        let mut bytes = Vec::new();
        // The byte past the limit is kept out of the vector, which would double for it.
        self.content.by_ref().take(MAX_WHOLE_BYTES).read_to_end(&mut bytes).map_err(failed)?;
        if bytes.len() as u64 == MAX_WHOLE_BYTES && self.content.read(&mut [0]).map_err(failed)? > 0
        {
            return Err(ReadError::new(&self.name, "it holds more than the limit of 1 GiB"));
        }
        Ok(bytes)
    }
}

pub(crate) fn text_of(bytes: Vec<u8>, file: &str) -> Result<String, ReadError> {
    String::from_utf8(bytes).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        ReadError::new(file, NOT_TEXT).at_line(line_endings(good) + 1)
    })
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.content.read(buffer)?;
        self.unpacked += read as u64;
        let most = MAX_WHOLE_BYTES.max(MAX_EXPANSION.saturating_mul(self.packed.get()));
        if self.unpacked > most && !self.may_expand_freely {
            let cause = format!(
                "it expands to over 1 GiB, and past the limit of {MAX_EXPANSION} times its size; if \
                 that is right, unpack it first"
            );
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(read)
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
    }
}

struct Counting<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| self.1.update(|count| count + read as u64))
    }
}

/// Puts a decoder's errors in a user's words.
struct Unpacking<R>(R);

impl<R: Read> Read for Unpacking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            // Not `UnexpectedEof`, which some readers take for the proper end.
            let kind = io::ErrorKind::InvalidData;
            match error.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::new(kind, CutOff),
                io::ErrorKind::OutOfMemory => io::Error::new(
                    kind,
                    "unpacking it needs more memory than there is, or than the limit of 256 MiB",
                ),
                _ => {
                    io::Error::new(kind, format!("the compressed data cannot be unpacked: {error}"))
                }
            }
        })
    }
}
