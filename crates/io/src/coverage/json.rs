//! What the readers of coverage in JSON share.

use crate::text::count_line_endings;
use crate::{Input, ReadError};

const MAX_DEPTH: usize = 100;

/// Reads all of `input`, and checks how deep it nests. serde's own limit does not apply within the
/// fields that it skips.
pub(super) fn read_text(input: Input<'_>) -> Result<String, ReadError> {
    let name = input.name().to_owned();
    let text = input.into_text()?;
    match find_too_deep(text.as_bytes()) {
        Some(offset) => {
            let cause = format!("it nests deeper than the limit of {MAX_DEPTH}");
            let line = count_line_endings(&text.as_bytes()[..offset]) + 1;
            Err(ReadError::new(name, cause).at_line(line))
        }
        None => Ok(text),
    }
}

/// Returns the offset at which `json` first nests deeper than [`MAX_DEPTH`].
fn find_too_deep(json: &[u8]) -> Option<usize> {
    let mut offset = 0;
    let mut depth = 0_usize;
    while let Some(byte) = json.get(offset) {
        match byte {
            b'[' | b'{' if depth == MAX_DEPTH => return Some(offset),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => loop {
                offset += 1 + memchr::memchr2(b'"', b'\\', json.get(offset + 1..)?)?;
                if json[offset] == b'"' {
                    break;
                }
                offset += 1;
            },
            _ => {}
        }
        offset += 1;
    }
    None
}
