//! Source code as a heat map.

use crate::printable;

/// Lines of one source file, each shaded according to a value from 0 to 1, its heat.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    pub(crate) rows: Vec<Row>,
}

/// One line of a [`Listing`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Row {
    pub(crate) number: u32,
    pub(crate) text: String,
    pub(crate) heat: f64,
    pub(crate) note: String,
    /// Whether lines were left out directly above this one.
    pub(crate) follows_gap: bool,
}

impl Listing {
    /// Creates an empty listing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a line with a `heat` from 0 to 1 and a short `note` beside it. Skipped line numbers are
    /// shown as a gap.
    pub fn push(&mut self, number: u32, text: &str, heat: f64, note: &str) {
        let follows_gap =
            self.rows.last().is_some_and(|last| number.checked_sub(1) != Some(last.number));
        let text = printable(&text.replace('\t', "    ")).into();
        let heat = if heat > 0.0 { heat.min(1.0) } else { 0.0 };
        self.rows.push(Row { number, text, heat, note: printable(note).into(), follows_gap });
    }
}
