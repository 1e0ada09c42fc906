//! The `key value ...` lines with which the model files of LIBSVM and LIBLINEAR start.

use faultwise_io::{Lines, ReadError, excerpt};
use hashbrown::HashMap;

use super::examples::words;
use super::number::{exact_i32, parse_finite};

/// What one program's header may hold.
pub(crate) struct HeaderFormat {
    pub(crate) program: &'static str,
    pub(crate) keys: &'static [&'static str],
    pub(crate) last_line: &'static str,
}

/// The lines of a header, by their key.
pub(crate) struct Header {
    pub(super) file: String,
    entries: HashMap<&'static str, HeaderEntry>,
}

struct HeaderEntry {
    line: u64,
    /// The words after the key, separated by spaces.
    values: String,
}

impl Header {
    pub(crate) fn read(lines: &mut Lines<'_>, format: &HeaderFormat) -> Result<Self, ReadError> {
        let HeaderFormat { program, keys, last_line } = *format;
        let mut header = Self { file: lines.name().to_owned(), entries: HashMap::new() };
        while let Some(line) = lines.next_line()? {
            let mut words = words(&line)?;
            let key = match words.next() {
                None => continue,
                Some(word) if word == last_line => return Ok(header),
                Some(word) => keys.iter().copied().find(|&key| key == word).ok_or_else(|| {
                    line.error(format!("{:?} is not a keyword of a {program} model", excerpt(word)))
                })?,
            };
            let values = words.flat_map(|word| [word, " "]).collect();
            if header.entries.insert(key, HeaderEntry { line: line.number, values }).is_some() {
                return Err(line.error(format!("{key} occurs twice")));
            }
        }
        let cause =
            format!("it has no line `{last_line}`, so it is cut off or not a {program} model");
        Err(ReadError::new(header.file, cause))
    }

    /// Returns an error that names the line of `key`, if there is one.
    pub(crate) fn error(&self, key: &str, cause: impl Into<String>) -> ReadError {
        let error = ReadError::new(&self.file, cause.into());
        match self.entries.get(key) {
            Some(entry) => error.at_line(entry.line),
            None => error,
        }
    }

    /// Parses the values of `key`, of which there must be exactly `count`.
    pub(crate) fn list<T>(
        &self,
        key: &str,
        count: usize,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Vec<T>, ReadError> {
        let Some(entry) = self.entries.get(key) else {
            return Err(self.error(key, format!("it lacks the line {key}")));
        };
        let words = entry.values.split_ascii_whitespace();
        let found = words.clone().count();
        if found != count {
            return Err(self.error(key, format!("{key} needs {count} values, but has {found}")));
        }
        words.map(|word| parse(word).map_err(|cause| self.error(key, cause))).collect()
    }

    pub(crate) fn numbers(&self, key: &str, count: usize) -> Result<Vec<f64>, ReadError> {
        self.list(key, count, |word| parse_finite(word, key))
    }

    pub(crate) fn optional_numbers(
        &self,
        key: &str,
        count: usize,
    ) -> Result<Option<Vec<f64>>, ReadError> {
        if self.entries.contains_key(key) { self.numbers(key, count).map(Some) } else { Ok(None) }
    }

    pub(crate) fn integers(&self, key: &str, count: usize) -> Result<Vec<usize>, ReadError> {
        self.list(key, count, |word| match word.parse::<u32>() {
            Ok(integer) => Ok(integer as usize),
            Err(_) => Err(format!("{key} is {:?}, which is not a count", excerpt(word))),
        })
    }

    pub(crate) fn number(&self, key: &str) -> Result<f64, ReadError> {
        Ok(self.numbers(key, 1)?[0])
    }

    pub(crate) fn integer(&self, key: &str) -> Result<usize, ReadError> {
        Ok(self.integers(key, 1)?[0])
    }

    pub(crate) fn word(&self, key: &str) -> Result<String, ReadError> {
        Ok(self.list(key, 1, |word| Ok(excerpt(word)))?.remove(0))
    }

    pub(crate) fn labels(&self, count: usize) -> Result<Vec<i32>, ReadError> {
        self.list("label", count, |word| {
            exact_i32(parse_finite(word, "label")?)
                .ok_or_else(|| format!("the label {} is not a whole number", excerpt(word)))
        })
    }
}
