//! The error type that all readers return.

use std::error::Error;
use std::fmt;

/// What is wrong with a file, before the file's name and the line are added.
#[cfg(feature = "junit")]
pub(crate) type Cause = Box<dyn Error + Send + Sync>;

/// A file could not be read, or its content is not valid.
#[derive(Debug)]
#[non_exhaustive]
pub struct ReadError {
    /// The file, as the user named it.
    pub file: String,
    /// The line of the error, counted from 1, if it is known.
    pub line: Option<u64>,
    /// What is wrong: an [`std::io::Error`], or the error type of the format.
    pub cause: Box<dyn Error + Send + Sync>,
}

impl ReadError {
    /// Creates an error about `file` as a whole.
    pub fn new(file: impl fmt::Display, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { file: file.to_string(), line: None, cause: cause.into() }
    }

    /// Adds the line of the error, counted from 1.
    #[must_use]
    pub fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Whether compressed data ended early, as when its writer was killed. The data before that is valid.
    pub fn is_cut_off(&self) -> bool {
        let cause = self.cause.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
        cause.is_some_and(|cause| cause.is::<CutOff>())
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

impl Error for ReadError {
    /// The message already includes the cause, so the chain continues with the cause's own source.
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause.source()
    }
}

/// The cause of an error that [`ReadError::is_cut_off`] recognizes.
#[derive(Debug)]
pub(crate) struct CutOff;

impl fmt::Display for CutOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the compressed data is cut off")
    }
}

impl Error for CutOff {}

/// The start of some text from a file, short enough to quote in a message.
///
/// ```
/// assert_eq!(faultwise_io::excerpt("PASS"), "PASS");
/// assert_eq!(faultwise_io::excerpt([b'1'; 1000]).chars().count(), 61);
/// ```
pub fn excerpt(text: impl AsRef<[u8]>) -> String {
    const MAX_BYTES: usize = 60;
    let text = text.as_ref();
    match text.split_at_checked(MAX_BYTES) {
        Some((start, [_, ..])) => {
            format!("{}…", String::from_utf8_lossy(start).trim_end_matches('\u{FFFD}'))
        }
        _ => String::from_utf8_lossy(text).into_owned(),
    }
}
