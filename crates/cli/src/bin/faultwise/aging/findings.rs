//! The results of `check` and `watch`, as text, JSON, CSV and an HTML page.

use std::io::{self, Write};

use anyhow::Result;
use faultwise::aging::{Finding, Findings};
use faultwise_aging::read::Limit;
use faultwise_aging::{Exhaustion, Verdict};
use faultwise_report::{Cell, Page, Table, counted, printable, write_csv};

use super::{chart, units};
use crate::console::{Answer, STRONG};

/// More series than this are printed as a table, to fit a screen.
const MAX_DETAILED_SERIES: usize = 3;

fn title(finding: &Finding) -> String {
    match &finding.file {
        Some(file) => format!("{file}, {}", finding.name),
        None => finding.name.clone(),
    }
}

fn rate(finding: &Finding, bytes_per_second: f64) -> String {
    units::rate(bytes_per_second, finding.span_seconds)
}

/// Formats the time until the memory runs out, with its 90% interval.
fn time_left(finding: &Finding) -> Option<String> {
    let Exhaustion { seconds, low, high, .. } = finding.exhaustion?;
    let high = if high.is_finite() { units::time(high) } else { "never".into() };
    Some(format!("{} (90%: {} to {high})", units::time(seconds), units::time(low)))
}

/// The sentences that explain the verdict: its reason, the growth, the time left and the limit.
fn sentences(finding: &Finding) -> Vec<String> {
    let mut sentences = vec![format!("Why: {}.", finding.reason)];
    sentences.push(match (finding.verdict, finding.smallest_visible_bytes_per_second) {
        (Verdict::Leak, _) => {
            format!("It grows by {}.", rate(finding, finding.bytes_per_second))
        }
        (_, Some(smallest)) => {
            format!("A leak of {} or more would have shown.", rate(finding, smallest))
        }
        _ => "A longer record may tell.".into(),
    });
    let condition =
        if finding.verdict == Verdict::Leak { "Memory" } else { "If it is a leak, memory" };
    if let Some(left) = time_left(finding) {
        sentences.push(format!("{condition} runs out in {left}."));
    }
    match finding.restart_now {
        Some(true) => sentences.push("Restart now.".into()),
        Some(false) if finding.exhaustion.is_some() => {
            sentences.push("No restart is needed yet.".into())
        }
        _ => {}
    }
    let samples = counted(finding.samples, "sample");
    let span = units::time(finding.span_seconds);
    sentences.push(format!("Metric: {}; {samples} over {span}.", finding.metric));
    sentences.push(match &finding.limit {
        Some(Limit { bytes, source }) => {
            format!("Limit: {}, from {source}.", units::size(*bytes))
        }
        None => "Limit: none known. Give --limit to learn when memory runs out.".into(),
    });
    sentences
}

fn summary(findings: &Findings) -> String {
    let count =
        |verdict| findings.series.iter().filter(|finding| finding.verdict == verdict).count();
    let [leak, unsure, healthy] = [Verdict::Leak, Verdict::Unsure, Verdict::Healthy].map(count);
    format!(
        "Of {} series: {leak} leaking, {unsure} unsure, {healthy} healthy",
        findings.series.len()
    )
}

fn table(findings: &Findings) -> Table<'static> {
    let mut table = Table::new(["verdict", "series", "growth", "runs out in", "why"]);
    for finding in &findings.series {
        let restart = if finding.restart_now == Some(true) { "restart now: " } else { "" };
        let growth = match finding.smallest_visible_bytes_per_second {
            Some(smallest) => format!("under {}", rate(finding, smallest)),
            None => rate(finding, finding.bytes_per_second),
        };
        let why = format!("{restart}{}", finding.reason);
        let left = time_left(finding).unwrap_or_default();
        table
            .push([finding.verdict.to_string(), title(finding), growth, left, why].map(Cell::from));
    }
    table
}

/// Describes each distinct pair of a metric and the source of its limit.
fn metric_lines(findings: &Findings) -> std::collections::BTreeSet<String> {
    let measure = |finding: &Finding| match &finding.limit {
        Some(limit) => format!("{}, against {}", finding.metric, limit.source),
        None => format!("{}, without a limit", finding.metric),
    };
    findings.series.iter().map(measure).collect()
}

fn ending(findings: &Findings) -> Option<String> {
    findings.process.as_ref().map(|process| format!("The process {}.", process.ending))
}

pub(super) fn page(findings: &Findings) -> Result<Page<'static>> {
    let mut page = Page::new("Memory over time");
    if let Some(ending) = ending(findings) {
        page = page.paragraph(ending);
    }
    if findings.series.len() > 1 {
        page = page.paragraph(summary(findings)).table(table(findings));
    }
    for finding in &findings.series {
        page = page.heading(format!("{}: {}", finding.verdict, title(finding)));
        page = page.paragraph(sentences(finding).join(" ")).chart(chart::assessed(finding)?);
    }
    Ok(page)
}

impl Answer for Findings {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.series.len() > MAX_DETAILED_SERIES {
            writeln!(out, "{STRONG}{}{STRONG:#}\n\n{}\n", summary(self), table(self))?;
            for line in metric_lines(self) {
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
                printable(&title(finding))
            )?;
            for sentence in sentences(finding) {
                writeln!(out, "  {}", printable(&sentence))?;
            }
        }
        if let Some(ending) = ending(self) {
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
