//! Reads a text file with one entry per line.

use std::io::Read;
use std::path::Path;

use faultwise_io::{Input, ReadError};

const MAX_LINES: usize = 2_000_000;
const MAX_BYTES: u64 = 256 << 20;
const TOO_LONG: &str = "the list is longer than the limit of 2 million lines or 256 MiB";

/// The content of a list, with its line endings normalized.
pub(super) struct ListFile {
    /// The file's name in messages.
    pub name: String,
    /// The text without colours, and with a line feed after each entry.
    pub text: String,
    /// Whether the entries were separated by NUL bytes, as git's `-z` option separates them.
    pub is_nul_separated: bool,
}

impl ListFile {
    pub(super) fn open(path: &Path) -> Result<Self, ReadError> {
        let input = Input::open(path)?;
        let name = input.name().to_owned();
        let mut bytes = Vec::new();
        input
            .take(MAX_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| ReadError::new(&name, cause))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(ReadError::new(name, TOO_LONG));
        }
        // A file that is half NUL bytes is UTF-16 or binary, which is for `Input` to decide.
        let nul_count = bytes.iter().filter(|&&byte| byte == 0).count();
        let is_nul_separated = nul_count > 0 && 2 * nul_count < bytes.len();
        if is_nul_separated {
            for byte in bytes.iter_mut().filter(|byte| **byte == 0) {
                *byte = b'\n';
            }
        }
        let text = Input::new(&name, bytes.as_slice())?.into_text()?;
        if text.contains('\0') {
            return Err(ReadError::new(name, "it is not a text file; save it as UTF-8"));
        }
        let text = strip_colours(&text).replace("\r\n", "\n").replace('\r', "\n");
        if text.lines().count() > MAX_LINES {
            return Err(ReadError::new(name, TOO_LONG));
        }
        Ok(Self { name, text, is_nul_separated })
    }
}

/// Removes ANSI colour codes, which tools write even into a file if CI forces colours on.
fn strip_colours(text: &str) -> String {
    const START: &str = "\u{1b}[";
    let mut pieces = text.split(START);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_parameters = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        match after_parameters.strip_prefix('m') {
            Some(rest) => plain.push_str(rest),
            None => plain.extend([START, piece]),
        }
    }
    plain
}
