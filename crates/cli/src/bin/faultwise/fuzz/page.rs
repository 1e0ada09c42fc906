//! The HTML page of `fuzz explain`. [`super`] defines choices, options, hits and findings.

use anyhow::Result;
use faultwise_bayesnet::Evidence;
use faultwise_fuzzplan::{Effect, Explanation, Forecast, OptionEffect};
use faultwise_report::{BarChart, LineChart, Page, Series, Svg};

use super::sentences::Sentences;
use super::tables::{CHANGE_NOTE, combinations_table, options_table};
use crate::bayes::{Arcs, NetworkKind};

/// The maximum number of options in a chart.
pub(super) const MAX_BARS: usize = 16;

pub(super) fn explanation_page(explanation: &Explanation) -> Result<Page<'_>> {
    let sentences = Sentences::new(explanation);
    let mut page = Page::new("What makes the campaign succeed").paragraph(format!(
        "{} {}",
        sentences.headline(),
        sentences.frequency()
    ));
    for line in sentences.dependencies() {
        page = page.paragraph(line);
    }
    page = add_network(page, explanation)?;
    for effect in &explanation.choices {
        page = page
            .heading(&effect.choice)
            .paragraph(sentences.verdict(effect))
            .chart(effect_chart(explanation, effect)?)
            .table(options_table(explanation, &[effect], usize::MAX));
    }
    page = page.paragraph(CHANGE_NOTE);
    if let Some(table) = combinations_table(explanation, usize::MAX) {
        page = page.heading("The best combinations").table(table);
    }
    page = page.heading("What is to come");
    for line in sentences.forecasts() {
        page = page.paragraph(line);
    }
    if explanation.findings.as_ref() != Some(&explanation.hits) {
        page = page.chart(forecast_chart(&explanation.hits, "Hits")?);
    }
    if let Some(findings) = &explanation.findings {
        page = page.chart(forecast_chart(findings, "Distinct findings")?);
    }
    Ok(page)
}

/// Adds a section with the graph of the network.
pub(super) fn add_network<'a>(page: Page<'a>, explanation: &'a Explanation) -> Result<Page<'a>> {
    let transitions = explanation.runs.transitions();
    let arcs = Arcs::new(explanation.network.network(), &transitions, NetworkKind::Dynamic)?;
    let is_choice = |node: &str| {
        explanation.choices.iter().any(|effect| node.strip_suffix("_t") == Some(&effect.choice))
    };
    let page = page.heading("How one trial leads to the next");
    Ok(arcs.with_causes(is_choice).add_graph(page, |_| None, &Evidence::new()))
}

/// Draws how much each option changes the chance of a hit: among all trials and, if other variables
/// were held fixed, among the trials that agree on those.
fn effect_chart(explanation: &Explanation, effect: &Effect) -> Result<Svg> {
    let options = &effect.options[..effect.options.len().min(MAX_BARS)];
    let title = format!("The change in the chance of {}", explanation.goal);
    let mut chart = BarChart::new(title, "Points", options.iter().map(|option| &option.option));
    if !effect.held_fixed.is_empty() {
        let adjusted =
            |option: &OptionEffect| option.change.map_or(f64::NAN, |change| 100.0 * change.value);
        chart = chart.series("among comparable trials", options.iter().map(adjusted));
    }
    let unadjusted = |option: &OptionEffect| {
        let other_hits = explanation.hits.so_far - option.hits;
        let other_trials = explanation.trials - option.trials;
        100.0
            * (option.hits as f64 / option.trials as f64 - other_hits as f64 / other_trials as f64)
    };
    Ok(chart.series("among all trials", options.iter().map(unadjusted)).svg()?)
}

/// Draws the running total so far, and its forecast.
fn forecast_chart(forecast: &Forecast, title: &str) -> Result<Svg> {
    let past: Vec<_> =
        forecast.history.iter().map(|&(trials, count)| (trials as f64, count as f64)).collect();
    let now = past[past.len() - 1];
    let (trials, count) = now;
    let future = |additional: f64| (trials + forecast.ahead as f64, count + additional);
    let expected = forecast.expected;
    let chart = LineChart::new(title, "Trials", "Total")
        .series(Series::line("so far", past))
        .series(Series::dashed("expected", [now, future(expected.value)]))
        .series(Series::area("95% interval", [now, future(expected.high), future(expected.low)]));
    Ok(chart.svg()?)
}
