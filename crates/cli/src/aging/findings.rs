//! The results of `check` and `watch`, as text, JSON, CSV and an HTML page.

use std::io::{self, Write};

use anyhow::Result;
use faultwise_aging::read::Limit;
use faultwise_aging::{Exhaustion, Sample, Tracker, Verdict};
use faultwise_report::{Cell, Page, Table, counted, printable, write_csv};
use serde::Serialize;

use super::{chart, units};
use crate::Status;
use crate::console::{Answer, STRONG};

/// More series than this are printed as a table, to fit a screen.
const MAX_DETAILED_SERIES: usize = 3;

/// The result of `check` or `watch`. Its serialized fields are the JSON output.
#[derive(Debug, Serialize)]
pub(super) struct Findings {
    pub series: Vec<Finding>,
    /// How the process ended. Only `watch` has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<Process>,
}

/// How a watched process ended.
#[derive(Debug, Serialize)]
pub(super) struct Process {
    pub crashed: bool,
    /// The rest of a sentence that starts with "The process".
    pub ending: String,
}

/// The verdict on one series, with the figures behind it.
#[derive(Debug, Serialize)]
pub(super) struct Finding {
    name: String,
    file: Option<String>,
    /// What was measured, such as the heap or the resident memory.
    metric: String,
    samples: usize,
    span_seconds: f64,
    verdict: Verdict,
    reason: String,
    bytes_per_second: f64,
    /// The slowest leak that this record would have revealed.
    smallest_visible_bytes_per_second: Option<f64>,
    pub limit: Option<Limit>,
    restart_now: Option<bool>,
    /// When the memory is expected to run out.
    pub exhaustion: Option<Exhaustion>,
    /// A thinned copy of the samples, for the chart.
    #[serde(skip)]
    pub outline: Vec<Sample>,
    /// The memory that stayed in use beneath the rises and falls, with one line for each run of the
    /// program.
    #[serde(skip)]
    pub floors: Vec<Vec<Sample>>,
}

impl Finding {
    pub(super) fn new(
        tracker: &Tracker,
        file: Option<String>,
        name: String,
        metric: String,
        limit: Option<Limit>,
    ) -> Self {
        let assessment = tracker.assess();
        Self {
            name,
            file,
            metric,
            samples: tracker.sample_count(),
            span_seconds: tracker.span(),
            verdict: assessment.verdict,
            reason: assessment.reason.to_string(),
            bytes_per_second: assessment.bytes_per_second,
            smallest_visible_bytes_per_second: assessment.smallest_visible_leak,
            limit,
            restart_now: assessment.restart_now,
            exhaustion: assessment.exhaustion,
            outline: tracker.outline(),
            floors: assessment.floors,
        }
    }

    fn title(&self) -> String {
        match &self.file {
            Some(file) => format!("{file}, {}", self.name),
            None => self.name.clone(),
        }
    }

    fn rate(&self, bytes_per_second: f64) -> String {
        units::rate(bytes_per_second, self.span_seconds)
    }

    /// Formats the time until the memory runs out, with its 90% interval.
    fn time_left(&self) -> Option<String> {
        let Exhaustion { seconds, low, high, .. } = self.exhaustion?;
        let high = if high.is_finite() { units::time(high) } else { "never".into() };
        Some(format!("{} (90%: {} to {high})", units::time(seconds), units::time(low)))
    }

    /// The sentences that explain the verdict: its reason, the growth, the time left and the limit.
    fn sentences(&self) -> Vec<String> {
        let mut sentences = vec![format!("Why: {}.", self.reason)];
        sentences.push(match (self.verdict, self.smallest_visible_bytes_per_second) {
            (Verdict::Leak, _) => {
                format!("It grows by {}.", self.rate(self.bytes_per_second))
            }
            (_, Some(smallest)) => {
                format!("A leak of {} or more would have shown.", self.rate(smallest))
            }
            _ => "A longer record may tell.".into(),
        });
        let condition =
            if self.verdict == Verdict::Leak { "Memory" } else { "If it is a leak, memory" };
        if let Some(left) = self.time_left() {
            sentences.push(format!("{condition} runs out in {left}."));
        }
        match self.restart_now {
            Some(true) => sentences.push("Restart now.".into()),
            Some(false) if self.exhaustion.is_some() => {
                sentences.push("No restart is needed yet.".into())
            }
            _ => {}
        }
        let samples = counted(self.samples, "sample");
        let span = units::time(self.span_seconds);
        sentences.push(format!("Metric: {}; {samples} over {span}.", self.metric));
        sentences.push(match &self.limit {
            Some(Limit { bytes, source }) => {
                format!("Limit: {}, from {source}.", units::size(*bytes))
            }
            None => "Limit: none known. Give --limit to learn when memory runs out.".into(),
        });
        sentences
    }
}

impl Findings {
    /// Returns the exit status under `--gate`.
    pub(super) fn gate(&self) -> Status {
        let any = |verdict| self.series.iter().any(|finding| finding.verdict == verdict);
        if any(Verdict::Leak) || self.process.as_ref().is_some_and(|process| process.crashed) {
            Status::Failed
        } else if any(Verdict::Unsure) {
            Status::Undecided
        } else {
            Status::Done
        }
    }

    fn summary(&self) -> String {
        let count =
            |verdict| self.series.iter().filter(|finding| finding.verdict == verdict).count();
        let [leak, unsure, healthy] = [Verdict::Leak, Verdict::Unsure, Verdict::Healthy].map(count);
        format!(
            "Of {} series: {leak} leaking, {unsure} unsure, {healthy} healthy",
            self.series.len()
        )
    }

    fn table(&self) -> Table<'static> {
        let mut table = Table::new(["verdict", "series", "growth", "runs out in", "why"]);
        for finding in &self.series {
            let restart = if finding.restart_now == Some(true) { "restart now: " } else { "" };
            let growth = match finding.smallest_visible_bytes_per_second {
                Some(smallest) => format!("under {}", finding.rate(smallest)),
                None => finding.rate(finding.bytes_per_second),
            };
            let why = format!("{restart}{}", finding.reason);
            let left = finding.time_left().unwrap_or_default();
            table.push(
                [finding.verdict.to_string(), finding.title(), growth, left, why].map(Cell::from),
            );
        }
        table
    }

    /// Describes each distinct pair of a metric and the source of its limit.
    fn metric_lines(&self) -> std::collections::BTreeSet<String> {
        let measure = |finding: &Finding| match &finding.limit {
            Some(limit) => format!("{}, against {}", finding.metric, limit.source),
            None => format!("{}, without a limit", finding.metric),
        };
        self.series.iter().map(measure).collect()
    }

    fn ending(&self) -> Option<String> {
        self.process.as_ref().map(|process| format!("The process {}.", process.ending))
    }

    pub(super) fn page(&self) -> Result<Page<'static>> {
        let mut page = Page::new("Memory over time");
        if let Some(ending) = self.ending() {
            page = page.paragraph(ending);
        }
        if self.series.len() > 1 {
            page = page.paragraph(self.summary()).table(self.table());
        }
        for finding in &self.series {
            page = page.heading(format!("{}: {}", finding.verdict, finding.title()));
            page = page.paragraph(finding.sentences().join(" ")).chart(chart::assessed(finding)?);
        }
        Ok(page)
    }
}

impl Answer for Findings {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.series.len() > MAX_DETAILED_SERIES {
            writeln!(out, "{STRONG}{}{STRONG:#}\n\n{}\n", self.summary(), self.table())?;
            for line in self.metric_lines() {
                writeln!(out, "Metric: {}.", printable(&line))?;
            }
            return Ok(());
        }
        for (index, finding) in self.series.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(
                out,
                "{gap}{STRONG}{}{STRONG:#}: {}",
                finding.verdict,
                printable(&finding.title())
            )?;
            for sentence in finding.sentences() {
                writeln!(out, "  {}", printable(&sentence))?;
            }
        }
        if let Some(ending) = self.ending() {
            writeln!(out, "  {ending}")?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = "file name samples verdict bytes_per_second restart_now exhaustion_seconds \
                      exhaustion_low exhaustion_high limit_bytes metric reason";
        let rows = self.series.iter().map(|finding| {
            let exhaustion = |field: fn(Exhaustion) -> f64| {
                Cell::from(finding.exhaustion.map(field).filter(|seconds| seconds.is_finite()))
            };
            [
                finding.file.as_deref().into(),
                finding.name.as_str().into(),
                finding.samples.into(),
                finding.verdict.to_string().into(),
                finding.bytes_per_second.into(),
                finding.restart_now.map(|now| now.to_string()).into(),
                exhaustion(|time| time.seconds),
                exhaustion(|time| time.low),
                exhaustion(|time| time.high),
                finding.limit.as_ref().map(|limit| limit.bytes).into(),
                finding.metric.as_str().into(),
                finding.reason.as_str().into(),
            ]
        });
        write_csv(out, header.split(' '), rows)
    }
}
