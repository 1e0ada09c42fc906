//! Reads and writes networks in the file formats of other tools.
//!
//! BIF and Hugin NET share a tokenizer, and XMLBIF and XDSL share an XML reader. Every reader fills
//! a `Draft`, which resolves the names, lays out the tables and validates the network.

mod bif;
mod bif_names;
mod draft;
mod hugin;
mod tokens;
mod write;
#[cfg(feature = "xml")]
mod xml;

use std::io;
use std::path::Path;

use faultwise_core::model_file;
use faultwise_io::{Input, ReadError, normalize};

use self::tokens::{ParseError, Tokens};
use crate::Network;

/// The formats that a network can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The Bayesian Interchange Format. It allows few characters in names, so other names are
    /// rewritten, and a comment keeps the originals for [`Network::open`]. In the same way, a
    /// variable with one state gets a second state that never occurs.
    Bif,
    /// XMLBIF 0.3, which keeps any name.
    #[cfg(feature = "xml")]
    XmlBif,
    /// Only the graph, for Graphviz.
    Dot,
    /// Faultwise's own model file.
    Json,
}

impl Format {
    /// Returns the format for a file's extension: `bif`; `xmlbif`, `bifxml` or `xml`; `dot` or
    /// `gv`; or `json`.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        match &*path.as_ref().extension()?.to_str()?.to_lowercase() {
            "bif" => Some(Self::Bif),
            #[cfg(feature = "xml")]
            "xmlbif" | "bifxml" | "xml" => Some(Self::XmlBif),
            "dot" | "gv" => Some(Self::Dot),
            "json" => Some(Self::Json),
            _ => None,
        }
    }
}

impl Network {
    /// Reads a BIF, XMLBIF, Hugin NET, XDSL or model file, detecting the format from its content.
    /// The file may be compressed, and `-` means standard input. Each row of a table is normalized
    /// to sum to 1.
    ///
    /// # Errors
    /// Fails if the file cannot be read or is not a valid network. The error names the file and
    /// line.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let input = Input::open(path)?;
        let name = input.name().to_owned();
        Self::parse(&name, &input.into_text()?)
    }

    /// Parses text in any format that [`open`](Self::open) reads. `name` identifies it in errors.
    /// Names are converted to Unicode normal form C.
    ///
    /// # Errors
    /// Fails if the text is not a valid network.
    pub fn parse(name: &str, text: &str) -> Result<Self, ReadError> {
        let normal = normalize(text);
        match Self::parse_exactly(name, &normal) {
            // Two names of the file may differ only in their normal form.
            Err(_) if normal != text => Self::parse_exactly(name, text),
            parsed => parsed,
        }
    }

    /// Detects the format by the first token, and parses `text` without normalizing it.
    fn parse_exactly(name: &str, text: &str) -> Result<Self, ReadError> {
        let mut tokens = Tokens::hugin(text);
        let draft = match &*tokens.peek().map(|token| token.text.to_lowercase()).unwrap_or_default()
        {
            "{" => {
                return model_file::from_bytes(text.as_bytes())
                    .map_err(|error| ReadError::new(name, error));
            }
            #[cfg(feature = "xml")]
            first if first.starts_with('<') => xml::read(text),
            "network" | "variable" | "probability" => bif::read(text),
            "net" | "class" | "node" | "discrete" | "continuous" | "decision" | "utility"
            | "potential" => hugin::read(text),
            _ => {
                return Err(ReadError::new(
                    name,
                    "it is not a network in BIF, XMLBIF, NET or XDSL",
                ));
            }
        };
        draft.and_then(draft::Draft::finish).map_err(|ParseError { offset, cause }| {
            let before = &text[..text.floor_char_boundary(offset)];
            // Lines end in LF, CRLF or CR.
            let line = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
            ReadError::new(name, cause).at_line(line as u64)
        })
    }

    /// Writes the network, with its probabilities at full precision.
    ///
    /// # Errors
    /// Fails if writing fails, or if the format is XML and a name has a control character.
    pub fn write(&self, format: Format, mut out: impl io::Write) -> io::Result<()> {
        match format {
            Format::Bif => write::bif(self, &mut out),
            #[cfg(feature = "xml")]
            Format::XmlBif => write::xml_bif(self, &mut out),
            Format::Dot => write::dot(self, &mut out),
            Format::Json => out.write_all(&model_file::to_bytes(self).map_err(io::Error::other)?),
        }
    }

    /// Writes a file atomically, in the format that its extension names.
    ///
    /// # Errors
    /// Fails like [`write`](Self::write), or if [`Format::from_path`] does not know the extension.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        match Format::from_path(&path) {
            Some(Format::Json) => model_file::save(self, path).map_err(io::Error::other),
            Some(format) => faultwise_core::write_whole(path, |out| self.write(format, out)),
            None => Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "its name must end in .bif, .xmlbif, .dot or .json",
            )),
        }
    }
}
