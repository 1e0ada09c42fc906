//! Reads lcov's trace files.
//!
//! A *record* holds the coverage of one source file. It starts with `SF:path`, has a
//! `DA:line,count` for each line, and ends with `end_of_record`. A `TN:name` line names the test of
//! all records up to the next `TN` line.

use super::limits::{number_file, number_line};
use super::{LineNumbers, LineSet, OnTest};
use crate::{Input, ReadError, excerpt};

pub(super) fn read(
    input: Input<'_>,
    numbers: &mut LineNumbers,
    on_test: &mut OnTest<'_>,
) -> Result<(), ReadError> {
    let mut lines = input.into_lines();
    let mut test = String::new();
    let mut file = None;
    let mut covered = LineSet::new();
    // Whether the current test has records that were not yet passed to `on_test`.
    let mut pending = false;
    let mut has_record = false;
    while let Some(line) = lines.next_line()? {
        if let Some(fields) = line.bytes.trim_ascii().strip_prefix(b"DA:") {
            let (Some(file), Some((number, ran))) = (file, line_and_count(fields)) else {
                let text = excerpt(line.bytes);
                return Err(line.error(format!("{text:?} is not `DA:line,count` within a record")));
            };
            if ran {
                let number = number_line(numbers, file, number);
                covered.insert(number.map_err(|cause| line.error(cause))?);
            }
            continue;
        }
        let text = line.text()?.trim();
        match text.split_once(':') {
            Some(("TN", name)) => {
                // lcov appends `,diff` to the test names of a file that it has converted.
                let name = name.strip_suffix(",diff").unwrap_or(name).trim();
                if name != test && std::mem::take(&mut pending) {
                    on_test(&test, std::mem::take(&mut covered))
                        .map_err(|cause| line.error(cause))?;
                }
                name.clone_into(&mut test);
            }
            Some(("SF", path)) => {
                let number = number_file(numbers, path.trim().as_ref());
                file = Some(number.map_err(|cause| line.error(cause))?);
                pending = true;
                has_record = true;
            }
            Some((key, _)) if key.bytes().all(|byte| byte.is_ascii_uppercase()) => {}
            _ if text == "end_of_record" => file = None,
            _ if text.is_empty() || text.starts_with('#') => {}
            _ => {
                let formats = "lcov, gcov JSON, JaCoCo, Cobertura or coverage.py";
                return Err(line.error(format!(
                    "{:?} is not a line of a coverage file of {formats}",
                    excerpt(text)
                )));
            }
        }
    }
    let error = |cause: String| ReadError::new(lines.name(), cause);
    match (has_record, file) {
        (false, _) => Err(error("it has no coverage".into())),
        (_, Some(_)) => Err(error("its last record has no end, so it is cut off".into())),
        _ if pending => on_test(&test, covered).map_err(error),
        _ => Ok(()),
    }
}

/// Parses `line,count[,checksum]` into the line number, and whether that line ran.
fn line_and_count(fields: &[u8]) -> Option<(u32, bool)> {
    let mut fields = fields.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
    let number = fields.next().filter(|field| !field.is_empty())?;
    let count = fields.next()?;
    // `DA` lines make up nearly all of a file, so plain digits are parsed as bytes, which saves
    // validating them as UTF-8.
    let append_digit = |number: u32, &byte: &u8| {
        number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?)
    };
    let ran = match count {
        [first @ b'0'..=b'9'] => *first > b'0',
        [b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit) => true,
        _ => str::from_utf8(count).ok()?.parse::<f64>().ok()? > 0.0,
    };
    Some((number.iter().try_fold(0, append_digit)?, ran))
}
