//! The comments and string literals of each language.
//!
//! This is a lexer's approximation, not a parser. If it gets something wrong, a line may lose its
//! function, or a line of a test may be ranked.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Rust,
    Python,
    /// C, C++, Java and similar languages.
    CLike,
}

impl Language {
    pub(super) fn from_path(path: &str) -> Self {
        match Path::new(path).extension().and_then(|extension| extension.to_str()) {
            Some("rs") => Self::Rust,
            Some("py" | "pyi" | "pyx") => Self::Python,
            _ => Self::CLike,
        }
    }

    /// Returns `text` with each comment replaced by a space, and each string or character literal
    /// by `""`. Line breaks are kept, so that line numbers do not change.
    pub(super) fn strip_comments_and_strings(self, text: &str) -> String {
        let mut code = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(start) = rest.find(['/', '#', '"', '\'']) {
            code.push_str(&rest[..start]);
            rest = &rest[start..];
            let (length, replacement) = if let Some(length) = self.comment_length(rest) {
                (length, " ")
            } else if self.starts_string(&code, rest) {
                (self.string_length(&code, rest).unwrap_or(rest.len()), "\"\"")
            } else {
                (1, &rest[..1])
            };
            code.push_str(replacement);
            code.extend(rest[..length].matches('\n'));
            rest = &rest[length..];
        }
        code + rest
    }

    /// If `text` starts with a comment, returns its length. An unclosed one runs to the end.
    fn comment_length(self, text: &str) -> Option<usize> {
        let line_comment = if self == Self::Python { "#" } else { "//" };
        if text.starts_with(line_comment) {
            Some(text.find('\n').unwrap_or(text.len()))
        } else if self != Self::Python && text.starts_with("/*") {
            Some(text[2..].find("*/").map_or(text.len(), |end| end + 4))
        } else {
            None
        }
    }

    /// Whether `text`, which follows the code `before`, starts a string or character literal.
    fn starts_string(self, before: &str, text: &str) -> bool {
        let Some(after_apostrophe) = text.strip_prefix('\'') else { return text.starts_with('"') };
        match self {
            // An apostrophe may also start a lifetime.
            Self::Rust => {
                after_apostrophe.starts_with('\\') || after_apostrophe.chars().nth(1) == Some('\'')
            }
            // In C++ it may also separate the digits of a number.
            Self::CLike => !before.ends_with(|last: char| last.is_ascii_digit()),
            Self::Python => true,
        }
    }

    /// Returns the length of the literal that starts `text`, or `None` if it is never closed.
    fn string_length(self, before: &str, text: &str) -> Option<usize> {
        let before_hashes = before.trim_end_matches('#');
        let is_raw_string =
            self == Self::Rust && text.starts_with('"') && before_hashes.ends_with('r');
        if is_raw_string {
            let terminator = format!("\"{}", &before[before_hashes.len()..]);
            return text[1..].find(&terminator).map(|end| 1 + end + terminator.len());
        }
        let is_triple_quoted =
            self != Self::Rust && (text.starts_with("\"\"\"") || text.starts_with("'''"));
        let bytes = text.as_bytes();
        let quote = &bytes[..if is_triple_quoted { 3 } else { 1 }];
        let mut position = quote.len();
        while !bytes.get(position..)?.starts_with(quote) {
            match bytes.get(position)? {
                b'\\' => position += 2,
                // An unclosed quote ends with its line, so that it does not hide the rest of the
                // file.
                b'\n' if !is_triple_quoted && self != Self::Rust => return Some(position),
                _ => position += 1,
            }
        }
        Some(position + quote.len())
    }
}

/// Whether a file holds tests, according to the usual naming conventions.
#[cfg(feature = "coverage")]
pub(super) fn is_test_path(path: &str) -> bool {
    const FOLDERS: [&str; 5] = ["test", "tests", "unittests", "benches", "__tests__"];
    const SUFFIXES: [&str; 5] = ["_test", "_tests", "_unittest", "Test", "Tests"];
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    folders.split('/').any(|folder| FOLDERS.contains(&folder))
        || ["test", "tests", "conftest"].contains(&stem)
        || stem.starts_with("test_")
        || SUFFIXES.iter().any(|suffix| stem.ends_with(suffix))
}
