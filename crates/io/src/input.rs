//! From a user's file to a stream of UTF-8.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;

use crate::error::CutOff;
use crate::{Lines, ReadError};

const GZIP: &[u8] = b"\x1F\x8B";
const XZ: &[u8] = b"\xFD7zXZ\0";
const MOST_XZ_DICTIONARY_KIB: u32 = 257 << 10;
const MOST_WHOLE_BYTES: u64 = 1 << 30;

/// An open file that knows its name. Reading it gives its content, decompressed, without a byte
/// order mark, and as UTF-8 if it was UTF-16. It is not buffered.
pub struct Input<'a> {
    name: String,
    content: Box<dyn Read + 'a>,
}

impl Input<'static> {
    /// Opens `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// The file cannot be opened or read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::new("standard input", io::stdin());
        }
        let file = File::open(path).map_err(|cause| ReadError::new(path.display(), cause))?;
        Self::new(path.display(), file)
    }
}

impl<'a> Input<'a> {
    /// Reads from `source`, which messages call `name`.
    ///
    /// # Errors
    /// Its first bytes cannot be read.
    pub fn new(name: impl fmt::Display, mut source: impl Read + 'a) -> Result<Self, ReadError> {
        let mut magic = Vec::new();
        let start = source.by_ref().take(XZ.len() as u64).read_to_end(&mut magic);
        start.map_err(|cause| ReadError::new(&name, cause))?;
        let (gzip, xz) = (magic.starts_with(GZIP), magic == XZ);
        let source = Cursor::new(magic).chain(source);
        // Both formats allow several streams in a row, as `cat a.xz b.xz` makes them.
        let bytes: Box<dyn Read + 'a> = if gzip {
            Box::new(Unpacking(MultiGzDecoder::new(source)))
        } else if xz {
            let source = BufReader::new(source);
            Box::new(Unpacking(XzReader::new_mem_limit(source, true, MOST_XZ_DICTIONARY_KIB)))
        } else {
            Box::new(source)
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self { name: name.to_string(), content: Box::new(text) })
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
    pub fn into_text(self) -> Result<String, ReadError> {
        let mut bytes = Vec::new();
        let read = self.content.take(MOST_WHOLE_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|cause| ReadError::new(&self.name, cause))? as u64 > MOST_WHOLE_BYTES {
            return Err(ReadError::new(&self.name, "it holds more than the limit of 1 GiB"));
        }
        String::from_utf8(bytes).map_err(|error| {
            let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = memchr::memchr_iter(b'\n', good).count() as u64 + 1;
            ReadError::new(&self.name, crate::lines::NOT_TEXT).at_line(line)
        })
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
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
                _ => {
                    io::Error::new(kind, format!("the compressed data cannot be unpacked: {error}"))
                }
            }
        })
    }
}
