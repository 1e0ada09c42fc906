//! Interpreting the name of a column: whether it holds times or sizes, and in which unit.

use crate::read::unit_bytes;

pub(super) const TIME_WORDS: [&str; 9] =
    ["t", "ts", "time", "timestamp", "datetime", "date", "epoch", "elapsed", "uptime"];
/// A column with one of these words holds durations, not the times of samples.
const DURATION_WORDS: [&str; 7] = ["response", "latency", "duration", "pause", "wait", "gc", "cpu"];
pub(super) const USE_WORDS: [&str; 8] =
    ["used", "usage", "rss", "pss", "uss", "resident", "working", "memused"];
pub(super) const MEMORY_WORDS: [&str; 3] = ["memory", "mem", "heap"];
pub(super) const LIMIT_WORDS: [&str; 4] = ["limit", "total", "max", "maximum"];
pub(super) const OTHER_WORDS: [&str; 6] = ["cpu", "percent", "pct", "%", "disk", "swap"];

/// A column's name as lower-case words: `usedMemory (MiB)` has `used`, `memory` and `mib`.
pub(super) struct Name(pub Vec<String>);

impl Name {
    pub(super) fn of(name: &str) -> Self {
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
        Self(words.filter(|word| !word.is_empty()).flat_map(split_compound).collect())
    }

    pub(super) fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    pub(super) fn starts_with(&self, words: &[&str]) -> bool {
        self.0.iter().take(words.len()).eq(words)
    }

    pub(super) fn bytes_unit(&self) -> Option<f64> {
        // A lone letter is a unit only at the end of a name such as `RSS (K)`.
        let sized = self.has(&USE_WORDS) || self.has(&MEMORY_WORDS);
        let letter = self.0.last().filter(|word| sized && ["k", "m", "g"].contains(&word.as_str()));
        self.0.iter().filter(|word| word.len() > 1).chain(letter).find_map(|word| unit_bytes(word))
    }

    pub(super) fn seconds_unit(&self) -> Option<f64> {
        // As with sizes, a lone letter is a unit only at the end of a name such as `time (m)`.
        let letter = match self.0.last().filter(|_| self.has(&TIME_WORDS)).map(String::as_str) {
            Some("m") => Some(60.0),
            Some("d") => Some(86_400.0),
            _ => None,
        };
        self.0.iter().find_map(|word| unit_seconds(word)).or(letter)
    }

    pub(super) fn is_duration(&self) -> bool {
        self.has(&DURATION_WORDS)
    }

    /// Whether it names free or available memory, which falls during a leak.
    pub(super) fn is_free_memory(&self) -> bool {
        let is_free_memory = |word: &str| word.ends_with("free") || word.contains("avail");
        self.0.iter().any(|word| is_free_memory(word)) || self.has(&["remaining", "left", "unused"])
    }

    pub(super) fn is_time(&self) -> bool {
        self.has(&TIME_WORDS) || self.seconds_unit().is_some()
    }

    /// Whether it can only mean memory. A name such as `gpu_usage` may mean something else.
    pub(super) fn is_surely_memory(&self) -> bool {
        let is_vague = |word: &String| ["used", "usage"].contains(&word.as_str());
        let rest = Self(self.0.iter().filter(|word| !is_vague(word)).cloned().collect());
        rest.0.is_empty() || rest.is_memory()
    }

    pub(super) fn is_memory(&self) -> bool {
        self.has(&USE_WORDS) || self.has(&MEMORY_WORDS) || self.bytes_unit().is_some()
    }
}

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

/// Splits a word such as `rssmb` or `heapusedkb` into its subjects and its unit.
fn split_compound(word: &str) -> Vec<String> {
    let word = word.to_lowercase();
    let subjects = || USE_WORDS.iter().chain(&MEMORY_WORDS).chain(&["time", "elapsed"]).copied();
    let mut parts = Vec::new();
    let mut rest = &*word;
    while let Some(subject) =
        subjects().find(|subject| rest.starts_with(subject)).filter(|_| parts.len() < 2)
    {
        parts.push(subject.to_owned());
        rest = &rest[subject.len()..];
        if rest.len() > 1 && unit_bytes(rest).or(unit_seconds(rest)).is_some() {
            return [parts, vec![rest.to_owned()]].concat();
        }
    }
    vec![word]
}
