//! Grouped bar charts.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::frame::{CHAR_WIDTH, Frame, WIDTH, Y_MARGIN, axis_range, colour, font};
use super::{ChartError, Svg};
use crate::printable;

/// The fraction of a category's width that its bars fill.
const FILLED_FRACTION: f64 = 0.82;
/// Labels that are wider than their category are staggered over up to this many rows.
const MAX_LABEL_ROWS: usize = 3;
const LABEL_ROW_HEIGHT: i32 = 14;

/// A grouped bar chart, with one bar per series in each category. Bars start at zero.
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
    /// Creates a chart with these categories and no series.
    pub fn new(
        title: impl Into<String>,
        y_label: impl Into<String>,
        categories: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        let categories = categories.into_iter().map(Into::into).collect();
        Self { title: title.into(), y_label: y_label.into(), categories, series: Vec::new() }
    }

    /// Adds a series with one value per category. A value that is not finite gets no bar.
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
    /// Fails if there are no categories, or a series has the wrong number of values.
    pub fn svg(&self) -> Result<Svg, ChartError> {
        let expected = self.categories.len();
        if let Some((name, values)) =
            self.series.iter().find(|(_, values)| values.len() != expected)
        {
            return Err(ChartError::ValueCount {
                series: name.clone(),
                expected,
                found: values.len(),
            });
        }
        let heights = self.series.iter().flat_map(|(_, values)| values).copied();
        let frame = Frame {
            title: &self.title,
            x_label: "",
            y_label: &self.y_label,
            x: 0.0..expected as f64,
            y: axis_range(heights.chain([0.0]), Y_MARGIN),
            x_ticks: false,
            legend: self.series.iter().map(|(name, _)| &**name).collect(),
        };
        frame.draw(|plot| {
            let width = FILLED_FRACTION / self.series.len() as f64;
            for (index, (_, values)) in self.series.iter().enumerate() {
                let finite = values.iter().enumerate().filter(|(_, value)| value.is_finite());
                plot.draw_series(finite.map(|(category, &value)| {
                    let left =
                        category as f64 + (1.0 - FILLED_FRACTION) / 2.0 + index as f64 * width;
                    Rectangle::new([(left, 0.0), (left + width, value)], colour(index).filled())
                }))?;
            }
            let label_style = font(15).pos(Pos::new(HPos::Center, VPos::Top));
            let names: Vec<_> = self.categories.iter().map(|name| printable(name)).collect();
            let category_width = f64::from(plot.plotting_area().dim_in_pixel().0) / expected as f64;
            let chars_per_category = ((category_width / CHAR_WIDTH) as usize).max(1);
            let longest = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
            let rows = longest.div_ceil(chars_per_category).clamp(1, MAX_LABEL_ROWS);
            for (category, name) in names.iter().enumerate() {
                let y_offset = 10 + (category % rows) as i32 * LABEL_ROW_HEIGHT;
                let anchor = (category as f64 + 0.5, frame.y.start);
                let (x, _) = plot.backend_coord(&anchor);
                let chars_to_edge = (f64::from(2 * x.min(WIDTH - x)) / CHAR_WIDTH) as usize;
                let name = elide_middle(name, chars_to_edge.clamp(1, rows * chars_per_category));
                let label = Text::new(name, (0, y_offset), label_style.clone());
                plot.plotting_area().draw(&(EmptyElement::at(anchor) + label))?;
            }
            Ok(())
        })
    }
}

/// Shortens `name` to `max_chars` by replacing its middle with an ellipsis. The end is kept,
/// because it often distinguishes names.
fn elide_middle(name: &str, max_chars: usize) -> String {
    let chars: Vec<char> = name.chars().collect();
    if chars.len() <= max_chars {
        return name.to_owned();
    }
    let start = &chars[..max_chars / 2];
    let end = &chars[chars.len() - (max_chars - 1) / 2..];
    start.iter().chain(&['…']).chain(end).collect()
}
