//! The paper's figures 5 and 6, with Op2 added.

use faultwise_faultloc::Results;
use faultwise_report::{BarChart, ChartError, LineChart, Series, Svg};

use crate::claims::{GL2_DNN, PAPER_CURVE, RIVALS};

fn methods() -> impl Iterator<Item = &'static str> {
    [GL2_DNN, "Op2"].into_iter().chain(RIVALS)
}

pub(crate) fn versions_located(results: &Results<'_>) -> Result<Svg, ChartError> {
    let title = "Figure 5. Versions located by reading a share of the code";
    let chart = LineChart::new(title, "Statements read (%)", "Versions located (%)");
    let chart = methods().fold(chart, |chart, method| {
        let summary = results.of(method);
        let curve = (0..=100).map(f64::from).map(|exam| (exam, summary.within(exam)));
        chart.series(Series::line(method, curve))
    });
    chart.series(Series::points("GL2-DNN in the paper", PAPER_CURVE)).y_range(0.0..102.0).svg()
}

pub(crate) fn imp(results: &Results<'_>) -> Result<Svg, ChartError> {
    let programs = results.programs();
    let title = "Figure 6. Code read to locate all versions of a program";
    let chart = BarChart::new(title, "Imp (%), lower is better", programs.iter().copied());
    let chart = methods().fold(chart, |chart, method| {
        let summary = results.of(method);
        chart.series(method, programs.iter().map(|program| summary.on(program).imp()))
    });
    chart.svg()
}
