//! Draws the paper's figures 5 and 6, with the formula Op2 added to its methods.

use faultwise_faultloc::Results;
use faultwise_report::{BarChart, ChartError, LineChart, Series, Svg};

use crate::claims::{BASELINES, GL2_DNN, PAPER_CURVE};

fn methods() -> impl Iterator<Item = &'static str> {
    [GL2_DNN, "Op2"].into_iter().chain(BASELINES)
}

/// Plots the share of faulty versions whose fault is reached against the share of code read.
pub(crate) fn versions_located(results: &Results<'_>) -> Result<Svg, ChartError> {
    let title = "Figure 5. Versions located by reading a share of the code";
    let mut chart = LineChart::new(title, "Statements read (%)", "Versions located (%)");
    for method in methods() {
        let summary = results.summary(method);
        let curve = (0..=100).map(f64::from).map(|exam| (exam, summary.within(exam)));
        chart = chart.series(Series::line(method, curve));
    }
    chart.series(Series::points("GL2-DNN in the paper", PAPER_CURVE)).y_range(0.0..102.0).svg()
}

/// Plots Imp: the percentage of a program's statements that is read, over all its faulty versions.
pub(crate) fn imp(results: &Results<'_>) -> Result<Svg, ChartError> {
    let programs = results.programs();
    let title = "Figure 6. Code read to locate all versions of a program";
    let mut chart = BarChart::new(title, "Imp (%), lower is better", programs.iter().copied());
    for method in methods() {
        let summary = results.summary(method);
        chart =
            chart.series(method, programs.iter().map(|program| summary.for_program(program).imp()));
    }
    chart.svg()
}
