//! What differs between languages. Only the outline of a file matters here, so this is no parser: what
//! it gets wrong costs a line its function, or lets a line of a test be ranked.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Rust,
    Python,
    /// C, C++, Java and their kin.
    Braces,
}

impl Language {
    pub(super) fn of(path: &str) -> Self {
        match Path::new(path).extension().and_then(|ending| ending.to_str()) {
            Some("rs") => Self::Rust,
            Some("py" | "pyi" | "pyx") => Self::Python,
            _ => Self::Braces,
        }
    }

    /// `text` without its comments, and with each string or character as `""`. Lines stay as they are.
    pub(super) fn strip(self, text: &str) -> String {
        let (mut code, mut rest) = (String::with_capacity(text.len()), text);
        while let Some(at) = rest.find(['/', '#', '"', '\'']) {
            let (before, from) = rest.split_at(at);
            code.push_str(before);
            let (length, is_string) = match from.as_bytes() {
                [b'#', ..] if self == Self::Python => (from.find('\n'), false),
                [b'/', b'/', ..] if self != Self::Python => (from.find('\n'), false),
                [b'/', b'*', ..] if self != Self::Python => {
                    (from[2..].find("*/").map(|end| end + 4), false)
                }
                [b'"' | b'\'', ..] if self.opens_string(&code, from) => {
                    (self.string_length(&code, from), true)
                }
                _ => {
                    code.push_str(&from[..1]);
                    rest = &from[1..];
                    continue;
                }
            };
            let (skipped, after) = from.split_at(length.unwrap_or(from.len()));
            code.push_str(if is_string { "\"\"" } else { " " });
            code.extend(skipped.matches('\n'));
            rest = after;
        }
        code + rest
    }

    /// An apostrophe may also start a lifetime, or group the digits of a number.
    fn opens_string(self, before: &str, from: &str) -> bool {
        let mut letters = from.chars();
        match (self, letters.next(), letters.next(), letters.next()) {
            (Self::Rust, Some('\''), second, third) => second == Some('\\') || third == Some('\''),
            (Self::Braces, Some('\''), ..) => {
                !before.ends_with(|letter: char| letter.is_ascii_digit())
            }
            _ => true,
        }
    }

    fn string_length(self, before: &str, from: &str) -> Option<usize> {
        let unfenced = before.trim_end_matches('#');
        if self == Self::Rust && from.starts_with('"') && unfenced.ends_with('r') {
            let end = format!("\"{}", &before[unfenced.len()..]);
            return from[1..].find(&end).map(|at| at + 1 + end.len());
        }
        let triple = self != Self::Rust && (from.starts_with("\"\"\"") || from.starts_with("'''"));
        let (quote, bytes) = (&from.as_bytes()[..if triple { 3 } else { 1 }], from.as_bytes());
        let mut at = quote.len();
        while !bytes.get(at..)?.starts_with(quote) {
            match bytes.get(at)? {
                b'\\' => at += 2,
                // A quote that is never closed must not swallow the file.
                b'\n' if !triple && self != Self::Rust => return Some(at),
                _ => at += 1,
            }
        }
        Some(at + quote.len())
    }
}

/// Whether a file holds tests, by the customs for naming them.
#[cfg(feature = "coverage")]
pub(super) fn is_test_path(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    folders
        .split('/')
        .any(|folder| ["test", "tests", "unittests", "benches", "__tests__"].contains(&folder))
        || ["test", "tests", "conftest"].contains(&stem)
        || stem.starts_with("test_")
        || ["_test", "_tests", "_unittest", "Test", "Tests"]
            .iter()
            .any(|ending| stem.ends_with(ending))
}
