//! Model files: JSON that carries its kind and a format version.
//!
//! A file may have gained a byte order mark or become UTF-16, as Windows' tools do it. It may hold
//! 4 GiB, nested 128 levels deep.
//!
//! ```
//! use faultwise_core::model_file::{self, Stored};
//!
//! #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
//! struct Line { slope: f64 }
//!
//! impl Stored for Line {
//!     const KIND: &'static str = "demo/line";
//!     const VERSION: u32 = 1;
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("line.json");
//! model_file::save(&Line { slope: 0.1 }, &path)?;
//! assert_eq!(std::fs::read_to_string(&path)?.trim(), r#"{"kind":"demo/line","version":1,"model":{"slope":0.1}}"#);
//! assert_eq!(model_file::load::<Line>(&path)?, Line { slope: 0.1 });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::write_whole;

const MAX_BYTES: u64 = 4 << 30;

/// A model or state that has a file format. Floats keep every bit, but must be finite.
///
/// Deserializing has to check whatever the type relies on, since the file may have been edited.
pub trait Stored: Serialize + DeserializeOwned {
    /// What the file holds, such as `"nn/perceptron"`.
    const KIND: &'static str;
    /// The format's version, from 1. The type must go on reading all earlier ones.
    const VERSION: u32;
}

/// Why some bytes are not the model asked for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum FormatError {
    #[error("not a valid model file: {0}")]
    Malformed(serde_json::Error),
    #[error("not a valid model file: it is not text in UTF-8 or UTF-16")]
    NotText,
    #[error("it is larger than the 4 GiB that a model file may hold")]
    TooLarge,
    #[error("it holds a model of kind {found:?}, where {expected:?} was expected")]
    WrongKind { expected: &'static str, found: String },
    #[error("it is version {found} of {kind:?}, and this release knows only up to version {known}")]
    Newer { kind: &'static str, found: u32, known: u32 },
    #[error("the model would not load again, perhaps because a number is not finite: {0}")]
    Unstorable(serde_json::Error),
}

/// Why a model file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ModelFileError {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: {cause}", path.display())]
    Format { path: PathBuf, cause: FormatError },
}

#[derive(Serialize, Deserialize)]
struct Envelope<Model> {
    kind: String,
    version: u32,
    model: Model,
}

/// Read first and alone, so that a newer file is refused as newer whatever its body looks like.
#[derive(Deserialize)]
struct Header {
    kind: String,
    version: u32,
}

impl Header {
    /// Checks that this release can read the model as an `M`.
    fn check<M: Stored>(self) -> Result<(), FormatError> {
        if self.kind != M::KIND {
            Err(FormatError::WrongKind { expected: M::KIND, found: self.kind })
        } else if self.version > M::VERSION {
            Err(FormatError::Newer { kind: M::KIND, found: self.version, known: M::VERSION })
        } else {
            Ok(())
        }
    }
}

/// `#[serde(with = "nested")]` stores a model inside another one with its own kind and version, so
/// that a part of the wrong kind or of a newer release is refused.
pub(crate) mod nested {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Envelope, Header, Stored};

    pub(crate) fn serialize<M: Stored, S: Serializer>(model: &M, to: S) -> Result<S::Ok, S::Error> {
        Envelope { kind: M::KIND.to_owned(), version: M::VERSION, model }.serialize(to)
    }

    pub(crate) fn deserialize<'de, M: Stored, D: Deserializer<'de>>(
        from: D,
    ) -> Result<M, D::Error> {
        let Envelope { kind, version, model } = Envelope::deserialize(from)?;
        Header { kind, version }.check::<M>().map_err(D::Error::custom)?;
        Ok(model)
    }
}

/// The bytes of `model`'s file.
///
/// # Errors
/// They would not load again, as when the model holds NaN.
pub fn to_bytes<M: Stored>(model: &M) -> Result<Vec<u8>, FormatError> {
    let envelope = Envelope { kind: M::KIND.to_owned(), version: M::VERSION, model };
    let mut bytes = serde_json::to_vec(&envelope).map_err(FormatError::Unstorable)?;
    if bytes.len() as u64 >= MAX_BYTES {
        return Err(FormatError::TooLarge);
    }
    serde_json::from_slice::<Envelope<M>>(&bytes).map_err(FormatError::Unstorable)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// The model in the bytes of a file.
///
/// # Errors
/// They are damaged, hold another kind of model, or come from a newer release.
pub fn from_bytes<M: Stored>(bytes: &[u8]) -> Result<M, FormatError> {
    let text = text_of::<M>(bytes)?;
    let envelope: Envelope<M> = serde_json::from_str(&text).map_err(FormatError::Malformed)?;
    Ok(envelope.model)
}

/// Writes `model` to `path`, whole or not at all.
///
/// # Errors
/// The file cannot be written, or it holds a newer version of this kind and so is left untouched.
pub fn save<M: Stored>(model: &M, path: impl AsRef<Path>) -> Result<(), ModelFileError> {
    let path = path.as_ref();
    let format = |cause| ModelFileError::Format { path: path.into(), cause };
    if path.is_file()
        && let Ok(old) = read(path)
        && let Err(newer @ FormatError::Newer { .. }) = text_of::<M>(&old)
    {
        return Err(format(newer));
    }
    let bytes = to_bytes(model).map_err(format)?;
    write_whole(path, |out| out.write_all(&bytes))
        .map_err(|cause| ModelFileError::Io { path: path.into(), cause })
}

/// Reads the model at `path`.
///
/// # Errors
/// The file cannot be read, or as for [`from_bytes`].
pub fn load<M: Stored>(path: impl AsRef<Path>) -> Result<M, ModelFileError> {
    let path = path.as_ref();
    from_bytes(&read(path)?).map_err(|cause| ModelFileError::Format { path: path.into(), cause })
}

fn read(path: &Path) -> Result<Vec<u8>, ModelFileError> {
    let io = |cause| ModelFileError::Io { path: path.into(), cause };
    let file = File::open(path).map_err(io)?;
    let mut bytes = Vec::new();
    // A pipe tells no length beforehand.
    if file.metadata().map_err(io)?.len() > MAX_BYTES
        || file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(io)? as u64 > MAX_BYTES
    {
        return Err(ModelFileError::Format { path: path.into(), cause: FormatError::TooLarge });
    }
    Ok(bytes)
}

/// The text of a file whose header is that of an `M`.
fn text_of<M: Stored>(bytes: &[u8]) -> Result<Cow<'_, str>, FormatError> {
    let (text, _, false) = encoding_rs::UTF_8.decode(bytes) else {
        return Err(FormatError::NotText);
    };
    let header: Header = serde_json::from_str(&text).map_err(FormatError::Malformed)?;
    header.check::<M>()?;
    Ok(text)
}
