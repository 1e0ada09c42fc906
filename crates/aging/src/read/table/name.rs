//! Interpreting the name of a column: whether it holds times or sizes, and in which unit.

use crate::read::unit_bytes;

/// A column with one of these words may hold the times of the samples.
pub(super) const TIME_WORDS: [&str; 9] =
    ["t", "ts", "time", "timestamp", "datetime", "date", "epoch", "elapsed", "uptime"];
/// A column with one of these words holds durations, not the times of samples.
const DURATION_WORDS: [&str; 7] = ["response", "latency", "duration", "pause", "wait", "gc", "cpu"];
/// These words say that a column measures how much is in use.
pub(super) const USAGE_WORDS: [&str; 8] =
    ["used", "usage", "rss", "pss", "uss", "resident", "working", "memused"];
/// These words say that a column is about memory, but not whether that memory is used or free.
pub(super) const MEMORY_WORDS: [&str; 3] = ["memory", "mem", "heap"];
/// These words say that a column holds a limit.
pub(super) const LIMIT_WORDS: [&str; 4] = ["limit", "total", "max", "maximum"];
/// A column with one of these words does not hold a size of main memory.
pub(super) const NON_MEMORY_WORDS: [&str; 6] = ["cpu", "percent", "pct", "%", "disk", "swap"];

/// A column's name as lower-case words: `usedMemory (MiB)` has `used`, `memory` and `mib`.
pub(super) struct ColumnName {
    pub words: Vec<String>,
}

impl ColumnName {
    /// Splits a name into words at punctuation and at capital letters.
    pub(super) fn parse(name: &str) -> Self {
        // sysstat writes the unit as a prefix, as in `kbmemused`, and means KiB by it.
        let name = name
            .to_lowercase()
            .strip_prefix("kbmem")
            .map_or(name.to_owned(), |rest| format!("kib mem{rest}"));
        let name = name.replace("iB", "ib").replace("kB", "kb").replace('%', " % ");
        let mut spaced = String::new();
        for letter in name.chars() {
            if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(letter);
        }
        let words = spaced.split(|c: char| !c.is_alphanumeric() && c != '%');
        Self { words: words.filter(|word| !word.is_empty()).flat_map(split_compound).collect() }
    }

    /// Whether the name contains at least one of `words`.
    pub(super) fn has_any(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    /// Whether the name begins with all of `words`, in order.
    pub(super) fn starts_with(&self, words: &[&str]) -> bool {
        self.words.iter().take(words.len()).eq(words)
    }

    /// The number of bytes in the unit that the name gives, such as 1024 for `RSS (KiB)`.
    pub(super) fn bytes_per_unit(&self) -> Option<f64> {
        // A lone letter is a unit only at the end of a name such as `RSS (K)`.
        let is_size = self.has_any(&USAGE_WORDS) || self.has_any(&MEMORY_WORDS);
        let letter =
            self.words.last().filter(|word| is_size && ["k", "m", "g"].contains(&word.as_str()));
        self.words
            .iter()
            .filter(|word| word.len() > 1)
            .chain(letter)
            .find_map(|word| unit_bytes(word))
    }

    /// The number of seconds in the unit that the name gives, such as 0.001 for `time_ms`.
    pub(super) fn seconds_per_unit(&self) -> Option<f64> {
        // As with sizes, a lone letter is a unit only at the end of a name such as `time (m)`.
        let letter = match self.words.last().map(String::as_str) {
            Some("m") if self.has_any(&TIME_WORDS) => Some(60.0),
            Some("d") if self.has_any(&TIME_WORDS) => Some(86_400.0),
            _ => None,
        };
        self.words.iter().find_map(|word| unit_seconds(word)).or(letter)
    }

    pub(super) fn is_duration(&self) -> bool {
        self.has_any(&DURATION_WORDS)
    }

    /// Whether it names free or available memory, which falls during a leak.
    pub(super) fn is_free_memory(&self) -> bool {
        let means_free = |word: &str| word.ends_with("free") || word.contains("avail");
        self.words.iter().any(|word| means_free(word))
            || self.has_any(&["remaining", "left", "unused"])
    }

    pub(super) fn is_time(&self) -> bool {
        self.has_any(&TIME_WORDS) || self.seconds_per_unit().is_some()
    }

    /// Whether the name can only refer to memory. A name such as `gpu_usage` may mean something
    /// else.
    pub(super) fn is_surely_memory(&self) -> bool {
        let is_vague = |word: &String| ["used", "usage"].contains(&word.as_str());
        let rest =
            Self { words: self.words.iter().filter(|word| !is_vague(word)).cloned().collect() };
        rest.words.is_empty() || rest.is_memory()
    }

    pub(super) fn is_memory(&self) -> bool {
        self.has_any(&USAGE_WORDS) || self.has_any(&MEMORY_WORDS) || self.bytes_per_unit().is_some()
    }
}

/// The number of seconds in a unit such as `ms` or `hours`.
pub(super) fn unit_seconds(unit: &str) -> Option<f64> {
    match unit {
        "ns" | "nsec" | "nanos" | "nanoseconds" => Some(1e-9),
        "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Some(1e-6),
        "ms" | "msec" | "msecs" | "millis" | "milliseconds" => Some(1e-3),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(3600.0),
        "day" | "days" => Some(86_400.0),
        _ => None,
    }
}

/// Splits a word that ends in a unit: `heapusedkb` becomes `heap`, `used` and `kb`. Any other word
/// stays whole.
fn split_compound(word: &str) -> Vec<String> {
    let word = word.to_lowercase();
    let stems = || USAGE_WORDS.iter().chain(&MEMORY_WORDS).chain(&["time", "elapsed"]).copied();
    let mut parts = Vec::new();
    let mut rest = &*word;
    while parts.len() < 2
        && let Some(stem) = stems().find(|stem| rest.starts_with(stem))
    {
        parts.push(stem.to_owned());
        rest = &rest[stem.len()..];
        if rest.len() > 1 && unit_bytes(rest).or(unit_seconds(rest)).is_some() {
            return [parts, vec![rest.to_owned()]].concat();
        }
    }
    vec![word]
}
