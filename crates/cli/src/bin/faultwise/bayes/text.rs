//! Formatting of probabilities and long tables for people to read.

use std::io::{self, Write};

use faultwise_bayesnet::Variable;

/// The text output cuts a table off after this many rows.
pub(super) const MAX_TEXT_ROWS: usize = 25;
/// A distribution is cut off after this many states.
const MAX_TEXT_STATES: usize = 6;

/// Below about this logarithm, a probability is too small for an `f64`.
const MIN_LN_PROBABILITY: f64 = -700.0;

/// Says how many of a table's `rows` were cut off, if any. `what` describes those rows.
pub(super) fn write_omitted_count(out: &mut dyn Write, rows: usize, what: &str) -> io::Result<()> {
    if rows > MAX_TEXT_ROWS {
        writeln!(out, "and {} {what}; --format csv lists all", rows - MAX_TEXT_ROWS)?;
    }
    Ok(())
}

/// Rounds to three decimals, but uses scientific notation so that a tiny value never shows as 0.
pub(super) fn format_probability(probability: f64) -> String {
    if probability == 0.0 || probability >= 0.001 {
        format!("{probability:.3}")
    } else {
        format!("{probability:.1e}")
    }
}

/// Formats a probability from its logarithm, as a power of e if it is too small for an `f64`.
pub(super) fn format_ln_probability(ln_probability: f64) -> String {
    if ln_probability > MIN_LN_PROBABILITY {
        format_probability(ln_probability.exp())
    } else {
        format!("e^{ln_probability:.0}")
    }
}

/// Formats a distribution in one line, with the most probable states first.
pub(super) fn format_distribution(variable: &Variable, probabilities: &[f64]) -> String {
    let mut states: Vec<_> = variable.states().iter().zip(probabilities).collect();
    states.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let mut parts = Vec::new();
    for &(state, &probability) in states.iter().take(MAX_TEXT_STATES) {
        parts.push(format!("{state} {}", format_probability(probability)));
    }
    if states.len() > MAX_TEXT_STATES {
        parts.push("...".into());
    }
    parts.join(", ")
}
