//! Reads the garbage collection (GC) logs of the HotSpot JVM. The series is the size of the whole
//! heap after each collection.
//!
//! There are two formats: *unified* logging (JDK 9 and later), and the *legacy* one. Both readers
//! add collections to [`Events`], which starts a new *segment* wherever the JVM's uptime jumps
//! back. The segments are either rotated logs of one JVM, which keep their times, or runs of a JVM
//! that was restarted, which are placed one after the other.

use faultwise_io::time::timestamp;

use super::text::{bad_line, lines, number, size};
use super::{Format, FormatError, Limit, Measured};

pub(super) const UNIFIED: Format = Format {
    name: "JVM GC log (-Xlog:gc)",
    matches: |start| start.contains("] GC(") || start.contains("][gc"),
    read: read_unified,
};

pub(super) const LEGACY: Format = Format {
    name: "JVM GC log from before JDK 9",
    matches: |start| start.contains("[GC") || start.contains("[Full GC"),
    read: read_legacy,
};

/// Reads lines such as `[4.8s][info][gc] GC(2) Pause Young (Normal) 6M->3M(40M) 35.7ms`.
fn read_unified(text: &str) -> Result<Vec<Measured>, FormatError> {
    let mut events = Events::default();
    for (line, text) in lines(text) {
        let Some((decorations, event)) = text.split_once("GC(") else { continue };
        let Some(decorations) = decorations.trim_end().strip_suffix(']') else { continue };
        let decorations = decorations.split(']').map(|part| part.trim_matches(['[', ' ']));
        // A line with more tags than `gc`, such as `gc,heap`, or with a label before its sizes, is
        // about only a part of the heap.
        let Some((before, after)) = event.split_once("->") else { continue };
        if before.contains(": ") || decorations.clone().any(|part| part.starts_with("gc,")) {
            continue;
        }
        if let Some(bytes) = size_before_bracket(after) {
            let seconds = decorations.clone().find_map(parse_uptime);
            let seconds = seconds.or_else(|| decorations.clone().find_map(timestamp));
            let expected = "dated: log with the decorator uptime or time";
            events.push(seconds.ok_or_else(|| bad_line(line, text, expected))?, bytes, text);
        }
    }
    events.finish(text)
}

/// Converts a field such as `4.8s` or `4800ms` at the start of a line to seconds.
fn parse_uptime(decoration: &str) -> Option<f64> {
    let units = [("ms", 1e3), ("ns", 1e9), ("s", 1.0)];
    units
        .iter()
        .find_map(|(unit, per_second)| Some(number(decoration.strip_suffix(unit)?)? / per_second))
}

/// Reads events such as `1.9: [GC [PSYoungGen: 6144K->1001K(7168K)] 6144K->1001K(23552K), 0.004 secs]`,
/// which other output may break over several lines.
fn read_legacy(text: &str) -> Result<Vec<Measured>, FormatError> {
    let mut events = Events::default();
    let mut started = None;
    for (line, text) in lines(text) {
        if let Some((before, event)) =
            text.split_once("[Full GC").or_else(|| text.split_once("[GC"))
            && !is_detail(event)
        {
            let stamp = before.trim_end_matches([':', ' ']).rsplit(' ').next().unwrap_or("");
            let seconds = number(stamp).or_else(|| timestamp(stamp));
            let expected = "dated: log with -XX:+PrintGCTimeStamps";
            started = Some(seconds.ok_or_else(|| bad_line(line, text, expected)));
        }
        if let Some(bytes) = whole_heap(text)
            && let Some(seconds) = started.take()
        {
            events.push(seconds?, bytes, text);
        }
    }
    events.finish(text)
}

/// Whether this is one of the lines such as `[GC Worker Start (ms): ...` that G1 prints within an
/// event.
fn is_detail(event: &str) -> bool {
    event.starts_with(" Worker") || event.starts_with(" ref-proc")
}

/// The size of the whole heap after a collection. It is the first `before->after` pair that has no
/// label, or has G1's label `Heap:`.
fn whole_heap(line: &str) -> Option<f64> {
    line.match_indices("->").find_map(|(index, _)| {
        let bytes = size_before_bracket(&line[index + 2..])?;
        let context = &line[line.floor_char_boundary(index.saturating_sub(80))..index];
        let label = context.trim_end_matches(|c| c != ' ').trim_end();
        (!label.ends_with(':') || label.ends_with(" Heap:")).then_some(bytes)
    })
}

/// Parses the `3M` at the start of `3M(40M)`.
fn size_before_bracket(text: &str) -> Option<f64> {
    let length = text.bytes().take(32).position(|byte| byte == b'(')?;
    let text = &text[..length];
    if text.ends_with(['B', 'K', 'M', 'G']) { size(text, 1.0) } else { None }
}

/// The collections that have been read from a log.
#[derive(Default)]
struct Events {
    /// The uptime and the heap size of each collection, in segments. A new segment starts wherever
    /// the uptime jumps back.
    segments: Vec<Vec<(f64, f64)>>,
    /// The number of consecutive full collections at the end that freed almost nothing.
    futile_collections: usize,
}

impl Events {
    /// Adds a collection. `event` is the line that gives its sizes.
    fn push(&mut self, uptime: f64, bytes: f64, event: &str) {
        let is_full_collection =
            event.contains("Full") && !event.contains("(System") && !event.contains("Diagnostic");
        let freed_nothing = self.last().is_some_and(|last| (bytes - last.1).abs() < 0.01 * bytes);
        self.futile_collections =
            if is_full_collection && freed_nothing && nearly_full(event, bytes) {
                self.futile_collections + 1
            } else {
                0
            };
        // Concurrent events are logged a little out of order, whereas a new JVM starts again from
        // zero. So only a fall to under half of the previous uptime starts a new segment.
        match self.segments.last_mut() {
            Some(segment) if uptime >= segment[segment.len() - 1].0 / 2.0 => {
                segment.push((uptime, bytes))
            }
            _ => self.segments.push(vec![(uptime, bytes)]),
        }
    }

    fn last(&self) -> Option<(f64, f64)> {
        self.segments.last()?.last().copied()
    }

    /// Whether the segments are the rotated logs of one JVM, concatenated out of order. In that
    /// case, once they are sorted, each starts shortly after the previous one ends: within a tenth
    /// of the time that the two span.
    fn are_rotated(&self) -> bool {
        let mut spans: Vec<_> = self
            .segments
            .iter()
            .map(|segment| (segment[0].0, segment[segment.len() - 1].0))
            .collect();
        spans.sort_by(|a, b| a.0.total_cmp(&b.0));
        spans
            .windows(2)
            .all(|pair| (0.0..0.1 * (pair[1].1 - pair[0].0)).contains(&(pair[1].0 - pair[0].1)))
    }

    /// The samples, with each run of the JVM after the one before it.
    fn samples(&self) -> Vec<(f64, f64)> {
        let mut samples = Vec::<(f64, f64)>::new();
        let are_runs = !self.are_rotated();
        for segment in &self.segments {
            let start = match samples.last() {
                Some(&(seconds, _)) if are_runs => seconds,
                _ => 0.0,
            };
            samples.extend(segment.iter().map(|&(uptime, bytes)| (start + uptime, bytes)));
        }
        samples
    }

    /// Infers the limit from the end of the log. If the last three collections were full ones that
    /// each changed a nearly full heap by under 1%, the heap is at its maximum size.
    fn implied_limit(&self) -> Option<Limit> {
        if self.futile_collections < 3 {
            return None;
        }
        let (_, bytes) = self.last()?;
        Limit::if_positive(bytes, "the level at which full collections stopped freeing memory")
    }

    /// Turns the collections into a series, with the limit that `log` states or implies.
    fn finish(self, log: &str) -> Result<Vec<Measured>, FormatError> {
        if self.segments.is_empty() {
            return Err(FormatError::NoSamples {
                hint: "no collection gives the size of the heap",
            });
        }
        let limit =
            maximum_heap(log).and_then(|bytes| Limit::if_positive(bytes, "the log's maximum heap"));
        let limit = limit.or_else(|| self.implied_limit());
        Ok(vec![Measured::new("heap", "heap after collection", self.samples(), limit)?])
    }
}

/// Whether `bytes` are over 80% of the heap's capacity. That capacity is the largest size in
/// brackets in `event`.
fn nearly_full(event: &str, bytes: f64) -> bool {
    let capacities = event.split('(').filter_map(|part| size(part.split_once(')')?.0, 1.0));
    capacities.reduce(f64::max).is_some_and(|capacity| bytes > 0.8 * capacity)
}

/// The maximum heap size that the log states. The size in brackets after each collection is not the
/// maximum, but only the heap's current capacity.
fn maximum_heap(log: &str) -> Option<f64> {
    let after = |label: &str| {
        let rest = &log[log.rfind(label)? + label.len()..];
        size(rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?, 1.0)
    };
    let shenandoah =
        || if log.contains("Initialize Shenandoah heap") { after("M min, ") } else { None };
    let labels = ["Heap Max Capacity: ", "] Max Capacity: ", "Maximum heap ", "-XX:MaxHeapSize="];
    labels.into_iter().filter(|label| log.contains(label)).find_map(after).or_else(shenandoah)
}
