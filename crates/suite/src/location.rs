//! A line of a source file.

use std::fmt;

/// A line of a source file. It is displayed as `PATH:LINE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location<'a> {
    /// The path of the file.
    pub path: &'a str,
    /// The line, counted from 1.
    pub line: u32,
}

impl<'a> Location<'a> {
    /// Parses `PATH:LINE`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (path, line) = text.rsplit_once(':')?;
        Some(Self { path, line: line.parse().ok()? })
    }

    /// Returns each `File "PATH", line LINE` and `PATH:LINE` in a failing test's output, with the
    /// innermost stack frame first.
    pub fn in_stack_trace(output: &'a str) -> Vec<Self> {
        let mut found = Vec::new();
        for (start, separator) in output.match_indices("\", line ") {
            if let Some((_, path)) = output[..start].rsplit_once('"')
                && let Some(line) = leading_number(&output[start + separator.len()..])
            {
                found.push(Self { path, line });
            }
        }
        for (colon, _) in output.match_indices(':') {
            if let Some(line) = leading_number(&output[colon + 1..])
                && let Some(path) =
                    output[..colon].rsplit([' ', '\t', '\n', '(', '"', '\'', ':']).next()
                && path.contains('.')
            {
                found.push(Self { path, line });
            }
        }
        // Python prints the innermost frame last.
        if found.iter().any(|frame| frame.path.ends_with(".py")) {
            found.reverse();
        }
        found
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

/// Parses the digits at the start of `text`.
fn leading_number(text: &str) -> Option<u32> {
    let end = text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len());
    text[..end].parse().ok()
}
