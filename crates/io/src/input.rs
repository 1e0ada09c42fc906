//! Opening a user's file as a stream of bytes.
//!
//! An [`Input`] is a chain of readers: the source, a decompressor if the first bytes call for one, and
//! a transcoder that removes a byte order mark and turns UTF-16 into UTF-8. Other encodings are
//! decoded only when text is asked for, because an input may also be an archive or a database.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;

use crate::error::{CutOff, ReadError};
use crate::text::decode;

/// The message for a file that does not fit in memory.
pub(crate) const NO_MEMORY: &str = "there is not enough memory to hold it";
// The first bytes of each compressed format.
const GZIP_MAGIC: &[u8] = b"\x1F\x8B";
const XZ_MAGIC: &[u8] = b"\xFD7zXZ\0";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// The memory limit of the xz decoder: a dictionary of 256 MiB, and 1 MiB for its other state.
const MAX_XZ_DICTIONARY_KIB: u32 = 257 << 10;
/// The maximum size of a file that is read into memory at once.
const MAX_WHOLE_BYTES: u64 = 1 << 30;
/// The maximum compression ratio of data that is larger than [`MAX_WHOLE_BYTES`].
const MAX_COMPRESSION_RATIO: u64 = 300;

/// The callback of [`Input::on_note`].
type NoteListener<'a> = Box<dyn Fn(&str) + 'a>;

/// An open file that knows its name. Reading it gives its content, decompressed, without a byte
/// order mark, and as UTF-8 if it was UTF-16. It is not buffered.
pub struct Input<'a> {
    name: String,
    content: Box<dyn Read + 'a>,
    /// The number of bytes read from the source, before decompression.
    source_bytes: Rc<Cell<u64>>,
    /// The number of bytes returned so far, after decompression.
    content_bytes: u64,
    /// Whether [`MAX_COMPRESSION_RATIO`] applies.
    limits_compression_ratio: bool,
    note_listener: Option<NoteListener<'a>>,
}

impl Input<'static> {
    /// Opens `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// The file cannot be opened or read, or standard input was opened before.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);

        let path = path.as_ref();
        if path == Path::new("-") {
            if STDIN_TAKEN.swap(true, Ordering::Relaxed) {
                return Err(ReadError::new("standard input", "it can stand for only one file"));
            }
            return Self::new("standard input", io::stdin());
        }
        let file = File::open(path).map_err(|cause| ReadError::new(path.display(), cause))?;
        Self::new(path.display(), file)
    }
}

impl<'a> Input<'a> {
    /// Reads from `source`. Messages refer to it as `name`.
    ///
    /// # Errors
    /// Its first bytes cannot be read, or are those of a zip archive.
    pub fn new(name: impl fmt::Display, mut source: impl Read + 'a) -> Result<Self, ReadError> {
        let mut magic = Vec::new();
        let mut start = source.by_ref().take(XZ_MAGIC.len() as u64);
        start.read_to_end(&mut magic).map_err(|cause| ReadError::new(&name, cause))?;
        if magic.starts_with(ZIP_MAGIC) {
            let cause = "it is a zip archive; unpack it or, if it is a workbook, save it as CSV";
            return Err(ReadError::new(name, cause));
        }
        let is_gzip = magic.starts_with(GZIP_MAGIC);
        let is_xz = magic == XZ_MAGIC;
        let source_bytes = Rc::default();
        let source = CountingReader {
            inner: Cursor::new(magic).chain(source),
            count: Rc::clone(&source_bytes),
        };
        // Both formats allow several streams in a row, as `cat a.xz b.xz` makes them.
        let bytes: Box<dyn Read + 'a> = if is_gzip {
            Box::new(Decompressor(MultiGzDecoder::new(source)))
        } else if is_xz {
            let source = BufReader::new(source);
            Box::new(Decompressor(XzReader::new_mem_limit(source, true, MAX_XZ_DICTIONARY_KIB)))
        } else {
            Box::new(source)
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self {
            name: name.to_string(),
            content: Box::new(text),
            source_bytes,
            content_bytes: 0,
            limits_compression_ratio: true,
            note_listener: None,
        })
    }

    /// Lifts the limit on how far compressed data may expand, for a format that is mostly zeros.
    #[must_use]
    pub fn expanding_freely(self) -> Self {
        Self { limits_compression_ratio: false, ..self }
    }

    /// Calls `listener` with everything that a reader assumes about this file or skips in it, such as
    /// a title above a table. A program should show these notes to its user.
    #[must_use]
    pub fn on_note(self, listener: impl Fn(&str) + 'a) -> Self {
        Self { note_listener: Some(Box::new(listener)), ..self }
    }

    /// Passes a note to the listener of [`on_note`](Self::on_note), after the file's name.
    pub fn note(&self, note: impl fmt::Display) {
        if let Some(listener) = &self.note_listener {
            listener(&format!("{}: {note}", self.name));
        }
    }

    /// The name of the file in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Reads the whole file as text. An encoding other than Unicode is detected, and noted.
    ///
    /// # Errors
    /// It cannot be read, is binary, mixes UTF-8 with another encoding, or holds more than 1 GiB.
    pub fn read_text(&mut self) -> Result<String, ReadError> {
        let (text, encoding) = decode(self.read_bytes()?, &self.name, 1)?;
        if encoding != UTF_8 {
            self.note(format_args!("it is not UTF-8, and was read as {}", encoding.name()));
        }
        Ok(text)
    }

    /// Reads the whole file as text, as [`read_text`](Self::read_text) does, and closes it.
    ///
    /// # Errors
    /// As for [`read_text`](Self::read_text).
    pub fn into_text(mut self) -> Result<String, ReadError> {
        self.read_text()
    }

    /// Reads the whole file without decoding it. It fails above [`MAX_WHOLE_BYTES`].
    pub(crate) fn read_bytes(&mut self) -> Result<Vec<u8>, ReadError> {
        let read_error = |cause: io::Error| match cause.kind() {
            io::ErrorKind::OutOfMemory => ReadError::new(&self.name, NO_MEMORY),
            _ => ReadError::new(&self.name, cause),
        };
        let mut bytes = Vec::new();
        self.content.by_ref().take(MAX_WHOLE_BYTES).read_to_end(&mut bytes).map_err(read_error)?;
        // The byte past the limit is read separately, because the vector would double in size for it.
        if bytes.len() as u64 == MAX_WHOLE_BYTES
            && self.content.read(&mut [0]).map_err(read_error)? > 0
        {
            return Err(ReadError::new(&self.name, "it holds more than the limit of 1 GiB"));
        }
        Ok(bytes)
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.content.read(buffer)?;
        self.content_bytes += read as u64;
        let limit = MAX_COMPRESSION_RATIO.saturating_mul(self.source_bytes.get());
        if self.limits_compression_ratio && self.content_bytes > limit.max(MAX_WHOLE_BYTES) {
            let cause = format!(
                "it expands to over 1 GiB, and past the limit of {MAX_COMPRESSION_RATIO} times its \
                 size; if that is right, unpack it first"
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

/// Counts the bytes that are read through it.
struct CountingReader<R> {
    inner: R,
    count: Rc<Cell<u64>>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.count.set(self.count.get() + read as u64);
        Ok(read)
    }
}

/// Wraps a gzip or xz decoder, and rewords its errors for users.
struct Decompressor<R>(R);

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            // Some readers would mistake `UnexpectedEof` for the proper end of the file.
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
