//! Networks in the files of other tools.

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

use self::tokens::{Fault, Tokens};
use crate::Network;

/// The formats that a network can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The Bayesian Interchange Format. It allows few characters in names, so others are respelt, and
    /// a comment keeps the exact ones for [`Network::open`]. A constant gets a second state in the same
    /// way, which never occurs.
    Bif,
    /// XMLBIF 0.3, which keeps any name.
    #[cfg(feature = "xml")]
    XmlBif,
    /// The graph alone, for Graphviz.
    Dot,
    /// Faultwise's own model file.
    Json,
}

impl Format {
    /// The format that the ending of a file's name stands for: `bif`; `xmlbif`, `bifxml` or `xml`;
    /// `dot` or `gv`; `json`.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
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
    /// Reads a file of BIF, XMLBIF, Hugin NET or XDSL, or a model file, whichever its content is. It
    /// may be compressed, and `-` is standard input. Rows are scaled to sum to 1.
    ///
    /// # Errors
    /// It cannot be read or is no valid network. The error names the file and the line.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let input = Input::open(path)?;
        let name = input.name().to_owned();
        Self::parse(&name, &input.into_text()?)
    }

    /// Reads text in any format of [`open`](Self::open). Errors call it `name`. Names are converted to
    /// Unicode normal form C.
    ///
    /// # Errors
    /// It is no valid network.
    pub fn parse(name: &str, text: &str) -> Result<Self, ReadError> {
        let normal = normalize(text);
        match Self::parse_exactly(name, &normal) {
            // Two names of the file may differ only in their normal form.
            Err(_) if normal != text => Self::parse_exactly(name, text),
            parsed => parsed,
        }
    }

    fn parse_exactly(name: &str, text: &str) -> Result<Self, ReadError> {
        let mut tokens = Tokens::new(text, true);
        let draft = match &*tokens.peek().map(|token| token.text.to_lowercase()).unwrap_or_default()
        {
            "{" => {
                return model_file::from_bytes(text.as_bytes())
                    .map_err(|e| ReadError::new(name, e));
            }
            #[cfg(feature = "xml")]
            first if first.starts_with('<') => xml::read(text),
            "network" | "variable" | "probability" => bif::read(text),
            "net" | "class" | "node" | "discrete" | "continuous" | "decision" | "utility"
            | "potential" => hugin::read(text),
            _ => return Err(ReadError::new(name, "it is no network in BIF, XMLBIF, NET or XDSL")),
        };
        draft.and_then(draft::Draft::finish).map_err(|Fault { at, cause }| {
            let before = &text[..text.floor_char_boundary(at)];
            // Lines end in LF, CRLF or CR.
            let line = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
            ReadError::new(name, cause).at_line(line as u64)
        })
    }

    /// Writes the network, with every digit of its probabilities.
    ///
    /// # Errors
    /// Writing fails, or XML cannot hold a control character in a name.
    pub fn write(&self, format: Format, mut out: impl io::Write) -> io::Result<()> {
        match format {
            Format::Bif => write::bif(self, &mut out),
            #[cfg(feature = "xml")]
            Format::XmlBif => write::xml_bif(self, &mut out),
            Format::Dot => write::dot(self, &mut out),
            Format::Json => out.write_all(&model_file::to_bytes(self).map_err(io::Error::other)?),
        }
    }

    /// Writes a file, whole or not at all, in the format of its name's ending.
    ///
    /// # Errors
    /// The ending is none that [`Format::of`] knows, or as for [`write`](Self::write).
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        match Format::of(&path) {
            Some(Format::Json) => model_file::save(self, path).map_err(io::Error::other),
            Some(format) => faultwise_core::write_whole(path, |out| self.write(format, out)),
            None => Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "its name must end in .bif, .xmlbif, .dot or .json",
            )),
        }
    }
}
