//! An explanation as a page.

use anyhow::Result;
use faultwise_bayesnet::Evidence;
use faultwise_fuzzplan::{Estimate, Explanation, Forecast, OptionEffect};
use faultwise_report::{BarChart, LineChart, Page, Series, Svg};

use super::explain::{CHANGE, combinations_table, options_table};
use super::words::Words;
use crate::bayes::Arcs;

/// The most options that a chart shows.
pub(super) const BARS: usize = 16;

pub(super) fn explanation(explanation: &Explanation) -> Result<Page<'_>> {
    let words = Words(explanation);
    let page = Page::new("What makes the campaign succeed");
    let page = page.paragraph(format!("{} {}", words.headline(), words.basis()));
    let mut page = network(words.caveats().iter().fold(page, Page::paragraph), explanation)?;
    for effect in &explanation.choices {
        let best = || effect.options.iter().take(BARS);
        let title = format!("The change in the chance of {}", explanation.goal);
        let mut chart = BarChart::new(title, "Points", best().map(|it| &it.option));
        if !effect.held_fixed.is_empty() {
            let change = |it: &OptionEffect| it.change.map_or(f64::NAN, |it| 100.0 * it.value);
            chart = chart.series("among like trials", best().map(change));
        }
        let plain = best().map(|&OptionEffect { trials, hits, .. }| {
            let rest =
                (explanation.hits.so_far - hits) as f64 / (explanation.trials - trials) as f64;
            100.0 * (hits as f64 / trials as f64 - rest)
        });
        page = (page.heading(&effect.choice).paragraph(words.verdict(effect)))
            .chart(chart.series("among all trials", plain).svg()?)
            .table(options_table(explanation, effect.options.iter().map(|it| (effect, it))));
    }
    page = page.paragraph(CHANGE);
    if let Some(table) = combinations_table(explanation, usize::MAX) {
        page = page.heading("The best combinations").table(table);
    }
    page = words.outlook().iter().fold(page.heading("What is to come"), Page::paragraph);
    if explanation.findings.as_ref() != Some(&explanation.hits) {
        page = page.chart(curve(&explanation.hits, "Hits")?);
    }
    if let Some(findings) = &explanation.findings {
        page = page.chart(curve(findings, "Distinct findings")?);
    }
    Ok(page)
}

/// Adds the graph.
pub(super) fn network<'a>(page: Page<'a>, explanation: &'a Explanation) -> Result<Page<'a>> {
    let arcs = Arcs::new(explanation.network.network(), &explanation.runs.transitions(), true)?;
    let is_choice = |node: &str| {
        explanation.choices.iter().any(|it| node.strip_suffix("_t") == Some(&it.choice))
    };
    Ok(arcs.with_causes(is_choice).add_graph(
        page.heading("How one trial leads to the next"),
        |_| None,
        &Evidence::new(),
    ))
}

fn curve(forecast: &Forecast, what: &str) -> Result<Svg> {
    let past: Vec<_> = forecast.history.iter().map(|&(x, y)| (x as f64, y as f64)).collect();
    let (now, Estimate { value, low, high, .. }) = (past[past.len() - 1], forecast.expected);
    let then = |more: f64| (now.0 + forecast.ahead as f64, now.1 + more);
    let chart = LineChart::new(what, "Trials", "In all")
        .series(Series::line("so far", past))
        .series(Series::dashed("expected", [now, then(value)]))
        .series(Series::area("95% interval", [now, then(high), then(low)]));
    Ok(chart.svg()?)
}
