//! lcov's trace files. A `TN` line names the test of all records up to the next.

use super::{Found, LineNumbers, LineSet};
use crate::{Input, ReadError, excerpt};

pub(super) fn read(
    input: Input<'_>,
    numbers: &mut LineNumbers,
    found: &mut Found<'_>,
) -> Result<(), ReadError> {
    let (mut lines, mut test, mut file, mut covered) =
        (input.into_lines(), String::new(), None, LineSet::new());
    let (mut pending, mut any) = (false, false);
    while let Some(line) = lines.next_line()? {
        let text = line.text()?.trim();
        match text.split_once(':') {
            Some(("DA", fields)) => {
                let mut fields = fields.split(',').map(str::trim);
                let (number, count) = (
                    fields.next().and_then(|it| it.parse().ok()),
                    fields.next().and_then(|it| it.parse::<f64>().ok()),
                );
                let (Some(file), Some(number), Some(count)) = (file, number, count) else {
                    return Err(line.error(format!(
                        "{:?} is not `DA:line,count` within a record",
                        excerpt(text)
                    )));
                };
                if count > 0.0 {
                    covered.insert(numbers.line(file, number));
                }
            }
            Some(("TN", name)) => {
                // lcov marks the tests of a converted file so.
                let name = name.strip_suffix(",diff").unwrap_or(name).trim();
                if name != test && std::mem::take(&mut pending) {
                    found(&[&test], std::mem::take(&mut covered))
                        .map_err(|cause| line.error(cause))?;
                }
                name.clone_into(&mut test);
            }
            Some(("SF", path)) => {
                (file, pending, any) = (Some(numbers.file(path.as_ref())), true, true)
            }
            Some((key, _)) if key.bytes().all(|byte| byte.is_ascii_uppercase()) => {}
            _ if text == "end_of_record" => file = None,
            _ if text.is_empty() || text.starts_with('#') => {}
            _ => {
                let formats = "lcov, gcov JSON, JaCoCo, Cobertura or coverage.py";
                return Err(line.error(format!(
                    "{:?} is no line of a coverage file of {formats}",
                    excerpt(text)
                )));
            }
        }
    }
    let error = |cause: String| ReadError::new(lines.name(), cause);
    match (any, file) {
        (false, _) => Err(error("it has no coverage".into())),
        (_, Some(_)) => Err(error("its last record has no end, so it is cut off".into())),
        _ if pending => found(&[&test], covered).map_err(error),
        _ => Ok(()),
    }
}
