//! Numbers the files and lines that a coverage file names, within limits.

use std::path::Path;

use super::LineNumbers;

const MAX_LINES: usize = 20_000_000;
const MAX_FILES: usize = 1_000_000;
pub(super) const MAX_PATH_BYTES: usize = 4096;
pub(super) const PATH_TOO_LONG: &str = "a path is longer than the limit of 4 KiB";

/// Returns the number of the file at `path`, whose separators may be those of Windows.
pub(super) fn number_file(numbers: &mut LineNumbers, path: &Path) -> Result<u32, &'static str> {
    if path.as_os_str().len() > MAX_PATH_BYTES {
        return Err(PATH_TOO_LONG);
    }
    if numbers.files().len() > MAX_FILES {
        return Err("the coverage names more files than the limit of a million");
    }
    Ok(match path.to_str() {
        Some(text) if text.contains('\\') => numbers.file(text.replace('\\', "/").as_ref()),
        _ => numbers.file(path),
    })
}

/// Returns the number of a `line` of `file`.
pub(super) fn number_line(
    numbers: &mut LineNumbers,
    file: u32,
    line: u32,
) -> Result<u32, &'static str> {
    let number = numbers.line(file, line);
    if number as usize >= MAX_LINES {
        return Err("the coverage names more lines than the limit of 20 million");
    }
    Ok(number)
}
