//! Reads the output of the sysstat tools. `pidstat -r` gives a series for each process, and
//! `sar -r` and `sadf -j` give one for the host.

use std::collections::HashMap;

use faultwise_io::time::{Clock, timestamp};
use serde::Deserialize;

use super::text::{bad_line, lines, number, size, without_cut_off_row};
use super::{Format, FormatError, HOST_METRIC, Limit, Measured};

pub(super) const TEXT: Format = Format {
    name: "pidstat -r, sar -r",
    matches: |start| {
        let has = |line: &str, name| line.split_whitespace().any(|word| word == name);
        let banner = |line: &str| line.starts_with("Linux ") && line.trim_end().ends_with(" CPU)");
        // A header with `hostname` is that of `sadf -d`, which the table reader handles.
        let header =
            |line| (has(line, "kbmemfree") || has(line, "minflt/s")) && !has(line, "hostname");
        lines(start).take(20).any(|(_, line)| banner(line) || header(line))
    },
    read: read_text,
};

pub(super) const JSON: Format = Format {
    name: "sadf -j",
    matches: |start| start.trim_start().starts_with('{') && start.contains("\"sysstat\""),
    read: read_json,
};

const NO_MEMORY: FormatError =
    FormatError::NoSamples { hint: "it reports no memory; run sysstat's tools with -r" };

/// The positions of the columns that are read. Position 0 is the first field after the time.
struct Header {
    memory: usize,
    percent: Option<usize>,
    pid: Option<usize>,
    command: Option<usize>,
}

impl Header {
    fn parse(names: &[&str]) -> Option<Self> {
        let find = |wanted: &[&str]| names.iter().position(|name| wanted.contains(name));
        Some(Self {
            memory: find(&["RSS", "kbmemused"])?,
            percent: find(&["%memused"]),
            pid: find(&["PID", "TGID"]),
            command: find(&["Command"]),
        })
    }
}

/// The samples of one process, or of the host.
struct NamedSamples<'a> {
    name: &'a str,
    metric: String,
    samples: Vec<(f64, f64)>,
}

fn read_text(text: &str) -> Result<Vec<Measured>, FormatError> {
    let mut header = None;
    let mut clock = Clock::default();
    let mut limit = None;
    let mut found: Vec<NamedSamples> = Vec::new();
    let mut indices = HashMap::new();
    for (line, text) in lines(without_cut_off_row(text)) {
        let words: Vec<&str> = text.trim_start_matches('#').split_whitespace().collect();
        let has_am_or_pm = words.get(1).is_some_and(|word| ["AM", "PM", "am", "pm"].contains(word));
        let Some((time, fields)) = words.split_at_checked(1 + usize::from(has_am_or_pm)) else {
            continue;
        };
        if fields.contains(&"RESTART") {
            continue;
        }
        // A file may hold several reports, each with its own header. A header is a line in which no
        // field after the time starts with a digit.
        if !fields.is_empty()
            && !fields.iter().any(|field| field.starts_with(|c: char| c.is_ascii_digit()))
        {
            header = Header::parse(fields);
            continue;
        }
        // Rows of averages start with a word, in the user's language.
        let starts_with_time = time[0].starts_with(|first: char| first.is_ascii_digit());
        if !starts_with_time {
            continue;
        }
        let Some(header) = &header else { continue };
        let field = |column: Option<usize>| fields.get(column?).copied();
        let seconds = number(time[0]).or_else(|| clock.elapsed(&time.join(" ")));
        let bytes = field(Some(header.memory)).and_then(|kib| size(kib, 1024.0));
        let sample = seconds.zip(bytes).ok_or_else(|| bad_line(line, text, "a row of sysstat"))?;

        let name = field(header.pid).unwrap_or("kbmemused");
        if name == "-" {
            // This is a thread, whose row repeats the memory of its process.
            continue;
        }
        let index = *indices.entry(name).or_insert_with(|| {
            let process = |command| format!("resident memory (RSS) of {command}");
            let metric = field(header.command).map_or(HOST_METRIC.into(), process);
            found.push(NamedSamples { name, metric, samples: Vec::new() });
            found.len() - 1
        });
        found[index].samples.push(sample);
        let percent = field(header.percent).and_then(|share| number(share.trim_end_matches('%')));
        limit = percent.map(|percent| (sample.1, percent)).or(limit);
    }
    if found.is_empty() {
        return Err(NO_MEMORY);
    }
    let limit = limit.and_then(|(used, percent)| Limit::from_host_usage(used, percent));
    let measured = |NamedSamples { name, metric, samples }| {
        Measured::new(name, metric, samples, limit.clone())
    };
    found.into_iter().map(measured).collect()
}

/// The parts of the output of `sadf -j` that are read. The structs below follow its nesting.
#[derive(Deserialize)]
struct Document {
    sysstat: Hosts,
}

#[derive(Deserialize)]
struct Hosts {
    hosts: Vec<Host>,
}

#[derive(Deserialize)]
struct Host {
    statistics: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    timestamp: Option<Stamp>,
    memory: Option<Memory>,
}

#[derive(Deserialize)]
struct Stamp {
    date: String,
    time: String,
}

#[derive(Deserialize)]
struct Memory {
    /// The memory in use, in KiB.
    memused: f64,
    #[serde(rename = "memused-percent")]
    percent: f64,
}

fn read_json(text: &str) -> Result<Vec<Measured>, FormatError> {
    let invalid = |cause| FormatError::Json { expected: "the output of sadf -j", cause };
    let document: Document =
        serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?;
    let mut found = Vec::new();
    for host in document.sysstat.hosts {
        let mut samples = Vec::new();
        let mut limit = None;
        for row in host.statistics {
            let Some((stamp, memory)) = row.timestamp.zip(row.memory) else { continue };
            let stamp = format!("{} {}", stamp.date, stamp.time);
            let seconds =
                timestamp(&stamp).ok_or_else(|| invalid(format!("{stamp:?} is no date")))?;
            samples.push((seconds, 1024.0 * memory.memused));
            limit = Limit::from_host_usage(1024.0 * memory.memused, memory.percent);
        }
        if !samples.is_empty() {
            found.push(Measured::new("kbmemused", HOST_METRIC, samples, limit)?);
        }
    }
    if found.is_empty() { Err(NO_MEMORY) } else { Ok(found) }
}
