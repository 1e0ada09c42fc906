//! The tables of `fuzz explain`, which the text and the page share. [`super`] defines choices,
//! options and hits.

use faultwise_fuzzplan::{Effect, Estimate, Explanation, Verdict};
use faultwise_report::{Cell, Table};

use super::sentences::percent_decimals;

pub(super) const CHANGE_NOTE: &str =
    "A change is in points, against the choice's other options, with its 95% interval.";

/// Returns cells for an estimate's value and the ends of its interval, which are empty without one.
pub(super) fn estimate_cells<'a>(
    estimate: Option<Estimate>,
    to_cell: impl Fn(f64) -> Cell<'a>,
) -> [Cell<'a>; 3] {
    match estimate {
        Some(estimate) => [estimate.value, estimate.low, estimate.high].map(to_cell),
        None => ["".into(), "".into(), "".into()],
    }
}

/// Lists the best `max_options` options of each effect. Chances are in percent, and changes in
/// percentage points.
pub(super) fn options_table<'a>(
    explanation: &Explanation,
    effects: &[&'a Effect],
    max_options: usize,
) -> Table<'a> {
    let percent = |share: f64| Cell::Rounded(100.0 * share, percent_decimals(explanation.chance));
    let mut table = Table::new([
        "choice", "option", "trials", "hits", "chance %", "change", "from", "to", "sure",
    ]);
    for effect in effects {
        for option in effect.options.iter().take(max_options) {
            let mut row = vec![
                effect.choice.as_str().into(),
                option.option.as_str().into(),
                option.trials.into(),
                option.hits.into(),
                percent(option.chance.value),
            ];
            row.extend(estimate_cells(option.change, percent));
            let is_significant = option.stands_out && effect.verdict == Verdict::Matters;
            row.push(if is_significant { "yes" } else { "" }.into());
            table.push(row);
        }
    }
    table
}

/// Lists the best combinations, if there are any.
pub(super) fn combinations_table(explanation: &Explanation, max_rows: usize) -> Option<Table<'_>> {
    let percent = |share: f64| Cell::Rounded(100.0 * share, percent_decimals(explanation.chance));
    let choices = explanation.combinations.first()?.options.keys().map(String::as_str);
    let mut table = Table::new(choices.chain(["trials", "hits", "share %", "from", "to"]));
    for combination in explanation.combinations.iter().take(max_rows) {
        let mut row: Vec<Cell<'_>> =
            combination.options.values().map(|option| option.as_str().into()).collect();
        row.extend([combination.trials.into(), combination.hits.into()]);
        row.extend(estimate_cells(Some(combination.chance), percent));
        table.push(row);
    }
    Some(table)
}
