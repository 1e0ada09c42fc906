//! Reads the output of `jstat -gc`. The series is the heap in use, summed over the heap's spaces.

use super::text::{bad_line, lines, number, without_cut_off_row};
use super::{Format, FormatError, Measured};

pub(super) const FORMAT: Format = Format {
    name: "jstat -gc",
    matches: |start| lines(start).take(20).any(|(_, line)| is_header(line)),
    read,
};

/// The columns with the KiB in use in the two survivor spaces, eden and the old generation.
const SPACES: [&str; 4] = ["S0U", "S1U", "EU", "OU"];

fn is_header(line: &str) -> bool {
    line.split_whitespace().any(|name| name == "YGC")
}

fn read(text: &str) -> Result<Vec<Measured>, FormatError> {
    let mut lines = lines(without_cut_off_row(text)).skip_while(|(_, line)| !is_header(line));
    let header: Vec<&str> = lines.next().map_or("", |(_, line)| line).split_whitespace().collect();
    let column = |name| header.iter().position(|other| *other == name);
    let hint = "it has no sizes of the heap's spaces, only percentages or counts; use jstat -gc -t";
    let spaces: Option<Vec<usize>> = SPACES.into_iter().map(column).collect();
    let spaces = spaces.ok_or(FormatError::NoSamples { hint })?;
    let time = header.iter().position(|name| name.contains("Timestamp"));

    let mut samples = Vec::new();
    for (line, text) in lines {
        let cells: Vec<&str> = text.split_whitespace().collect();
        if cells.is_empty() || cells == header || text.starts_with("```") {
            continue;
        }
        // jstat prints a dash for a space that the collector does not have.
        let used =
            |&space: &usize| if cells[space] == "-" { Some(0.0) } else { number(cells[space]) };
        let sample = (cells.len() == header.len()).then(|| {
            let seconds = time.map_or(Some(samples.len() as f64), |time| number(cells[time]))?;
            Some((seconds, (1024.0 * spaces.iter().map(used).sum::<Option<f64>>()?).round()))
        });
        samples.push(sample.flatten().ok_or_else(|| bad_line(line, text, "a row of jstat"))?);
    }
    if samples.is_empty() {
        return Err(FormatError::NoSamples { hint: "no row follows jstat's header" });
    }
    let metric = match time {
        Some(_) => "heap in use",
        None => "heap in use, taking rows to be a second apart (jstat ran without -t)",
    };
    Ok(vec![Measured::new("heap", metric, samples, None)?])
}
