//! The results as tables.
//!
//! A *version* is a program with one fault. Its *EXAM* is the percentage of statements that must be
//! read to reach the fault. *Imp* is the percentage read over all versions of a program. *Top-k*
//! counts the versions whose fault is among the first k statements.

use faultwise_faultloc::{Results, Tuning};
use faultwise_report::{Cell, Table};

/// A row for each method, over all versions.
pub(crate) fn summary<'a>(results: &'a Results<'_>) -> Table<'a> {
    let mut table = Table::new(["method", "EXAM", "10%", "15%", "75%", "Top-1", "Top-3", "Top-5"]);
    for method in results.methods() {
        let summary = results.summary(method);
        let within = [10.0, 15.0, 75.0].map(|exam| summary.within(exam));
        let metrics = within.into_iter().chain([1, 3, 5].map(|k| summary.top(k)));
        let start = [method.into(), Cell::Rounded(summary.exam(), 2)];
        table.push(start.into_iter().chain(metrics.map(|metric| Cell::Rounded(metric, 1))));
    }
    table
}

/// The Imp of each method on each program.
pub(crate) fn imp<'a>(results: &'a Results<'_>) -> Table<'a> {
    let programs = results.programs();
    let mut table = Table::new(["method"].iter().chain(&programs).copied());
    for method in results.methods() {
        let summary = results.summary(method);
        let metrics =
            programs.iter().map(|program| Cell::Rounded(summary.for_program(program).imp(), 1));
        table.push([method.into()].into_iter().chain(metrics));
    }
    table
}

/// A row for each run, with the hyperparameters that it chose.
pub(crate) fn runs<'a>(results: &'a Results<'_>) -> Table<'a> {
    let header = "program version method seed elements best rank worst exam top1 top3 top5 \
                  widths learning_rate epochs l2 loss loss_on evaluations";
    let mut table = Table::new(header.split(' '));
    for run in results.runs() {
        let cost = run.cost;
        let metrics = [
            run.version.program.as_str().into(),
            run.version.name.as_str().into(),
            run.method.as_str().into(),
            run.seed.map(|seed| seed.0).into(),
            cost.elements().into(),
            cost.best().into(),
            cost.rank().into(),
            cost.worst().into(),
            cost.exam().into(),
            cost.top(1).into(),
            cost.top(3).into(),
            cost.top(5).into(),
        ];
        let tuning =
            run.localization.tuning.as_ref().map_or([const { Cell::Empty }; 7], tuning_cells);
        table.push(metrics.into_iter().chain(tuning));
    }
    table
}

fn tuning_cells(tuning: &Tuning) -> [Cell<'static>; 7] {
    let settings = &tuning.settings;
    let widths: Vec<_> = settings.widths.iter().map(usize::to_string).collect();
    [
        widths.join(" ").into(),
        settings.learning_rate.into(),
        settings.epochs.into(),
        settings.l2.into(),
        tuning.loss.into(),
        if tuning.held_out { "held-out tests" } else { "training tests" }.into(),
        tuning.evaluations.into(),
    ]
}
