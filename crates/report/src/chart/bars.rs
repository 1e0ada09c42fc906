//! Groups of bars.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::frame::{Frame, LETTER_WIDTH, WIDTH, colour, font, span};
use super::{ChartError, Svg};
use crate::printable;

/// The share of a category's width that its bars fill.
const FILLED: f64 = 0.82;
/// Labels that are wider than their category take turns in up to this many rows.
const MAX_LABEL_ROWS: usize = 3;
const LABEL_ROW: i32 = 14;

/// For each category, a bar of each series. Bars rise from zero.
///
/// ```
/// let chart = faultwise_report::BarChart::new("Code read", "Percent", ["tcas", "replace"])
///     .series("Ochiai", [23.0, 7.5])
///     .series("Op2", [22.0, 4.4]);
/// assert!(chart.svg()?.to_string().contains("replace"));
/// # Ok::<(), faultwise_report::ChartError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct BarChart {
    title: String,
    y_label: String,
    categories: Vec<String>,
    series: Vec<(String, Vec<f64>)>,
}

impl BarChart {
    /// A chart of these categories, without bars.
    pub fn new(
        title: impl Into<String>,
        y_label: impl Into<String>,
        categories: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        let categories = categories.into_iter().map(Into::into).collect();
        Self { title: title.into(), y_label: y_label.into(), categories, series: Vec::new() }
    }

    /// Adds a value for each category. One that is not finite gets no bar.
    #[must_use]
    pub fn series(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        self.series.push((name.into(), values.into_iter().collect()));
        self
    }

    /// Draws the chart.
    ///
    /// # Errors
    /// There are no categories, or a series has another number of values.
    pub fn svg(&self) -> Result<Svg, ChartError> {
        let expected = self.categories.len();
        if let Some((name, values)) = self.series.iter().find(|(_, all)| all.len() != expected) {
            return Err(ChartError::Values { series: name.clone(), expected, found: values.len() });
        }
        let heights = self.series.iter().flat_map(|(_, values)| values).copied();
        let frame = Frame {
            title: &self.title,
            x_label: "",
            y_label: &self.y_label,
            x: 0.0..expected as f64,
            y: span(heights.chain([0.0]), 0.04),
            x_ticks: false,
            legend: self.series.iter().map(|(name, _)| &**name).collect(),
        };
        frame.draw(|plot| {
            let width = FILLED / self.series.len() as f64;
            for (index, (_, values)) in self.series.iter().enumerate() {
                let finite = values.iter().enumerate().filter(|(_, value)| value.is_finite());
                plot.draw_series(finite.map(|(category, &value)| {
                    let left = category as f64 + (1.0 - FILLED) / 2.0 + index as f64 * width;
                    Rectangle::new([(left, 0.0), (left + width, value)], colour(index).filled())
                }))?;
            }
            let below = font(15).pos(Pos::new(HPos::Center, VPos::Top));
            let names: Vec<_> = self.categories.iter().map(|name| printable(name)).collect();
            let pixels = f64::from(plot.plotting_area().dim_in_pixel().0) / expected as f64;
            let letters = ((pixels / LETTER_WIDTH) as usize).max(1);
            let longest = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
            let rows = longest.div_ceil(letters).clamp(1, MAX_LABEL_ROWS);
            for (category, name) in names.iter().enumerate() {
                let down = 10 + (category % rows) as i32 * LABEL_ROW;
                let foot = (category as f64 + 0.5, frame.y.start);
                let (x, _) = plot.backend_coord(&foot);
                let inside = (f64::from(2 * x.min(WIDTH - x)) / LETTER_WIDTH) as usize;
                let name = without_middle(name, inside.clamp(1, rows * letters));
                let label = Text::new(name, (0, down), below.clone());
                plot.plotting_area().draw(&(EmptyElement::at(foot) + label))?;
            }
            Ok(())
        })
    }
}

/// `name` in at most `most` letters. Its end is kept, since that often tells names apart.
fn without_middle(name: &str, most: usize) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= most {
        return name.to_owned();
    }
    let (start, end) = (&letters[..most / 2], &letters[letters.len() - (most - 1) / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}
