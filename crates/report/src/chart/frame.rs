//! The parts that line and bar charts share: size, colours, title, legend and axes.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::{ChartError, Svg};
use crate::printable;

// All lengths are in pixels.
pub(super) const WIDTH: i32 = 860;
const PLOT_HEIGHT: i32 = 400;
/// The position of the y axis. The title and the legend are aligned with it.
const PLOT_LEFT: i32 = 84;
/// The space left of the y axis's title. Some renderers place that title further left than browsers
/// do.
const LEFT_MARGIN: i32 = 18;
const LEGEND_TOP: i32 = 42;
const LEGEND_ROW_HEIGHT: i32 = 22;
/// The side of the coloured square before each name in the legend.
const SWATCH_SIZE: i32 = 12;
/// The width of a legend entry without its name: the square, and the gaps around the name.
const LEGEND_ENTRY_PADDING: i32 = 34;
/// A longer name takes no more room in the legend.
const MAX_LEGEND_CHARS: usize = 200;
const PLOT_TOP_WITHOUT_LEGEND: i32 = 44;
/// The fraction of the values' range that is left free above and below them.
pub(super) const Y_MARGIN: f64 = 0.04;
/// An estimate of a character's width in pixels, because no font is available to measure text.
pub(super) const CHAR_WIDTH: f64 = 7.4;
const TEXT_COLOUR: RGBColor = RGBColor(0x1F, 0x23, 0x28);
const GRID_COLOUR: RGBColor = RGBColor(0xE4, 0xE7, 0xEB);

/// The colour-blind-safe palette of Okabe and Ito, with grey in place of yellow.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0x00, 0x72, 0xB2),
    RGBColor(0xD5, 0x5E, 0x00),
    RGBColor(0x00, 0x9E, 0x73),
    RGBColor(0xE6, 0x9F, 0x00),
    RGBColor(0xCC, 0x79, 0xA7),
    RGBColor(0x56, 0xB4, 0xE9),
    RGBColor(0x99, 0x99, 0x99),
    RGBColor(0x00, 0x00, 0x00),
];

pub(super) fn colour(series: usize) -> RGBColor {
    COLOURS[series % COLOURS.len()]
}

pub(super) fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&TEXT_COLOUR)
}

/// The area between the axes, in which the data is drawn.
pub(super) type Plot<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// The position of one series in the legend, in pixels.
struct LegendEntry {
    series: usize,
    x: i32,
    y: i32,
}

/// The title, legend and axes of a chart.
pub(super) struct Frame<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub y_label: &'a str,
    pub x: Range<f64>,
    pub y: Range<f64>,
    /// Whether to draw numeric ticks on the x axis. A bar chart draws its own labels instead.
    pub x_ticks: bool,
    /// The name of each series. A series with an empty name is left out of the legend.
    pub legend: Vec<&'a str>,
}

impl Frame<'_> {
    /// Draws the title, the legend and the axes, and then has `draw_data` fill the plot.
    pub(super) fn draw(
        &self,
        draw_data: impl FnOnce(&mut Plot<'_, '_>) -> Result<(), ChartError>,
    ) -> Result<Svg, ChartError> {
        for &Range { start: low, end: high } in [&self.x, &self.y] {
            // For such a range, plotters would search for ticks forever.
            if !(low < high && (high - low).is_normal()) {
                return Err(ChartError::Axis { low, high });
            }
        }
        let legend = self.lay_out_legend();
        let top =
            legend.last().map_or(PLOT_TOP_WITHOUT_LEGEND, |entry| entry.y + LEGEND_ROW_HEIGHT + 4);
        let mut svg = String::new();
        {
            let size = (WIDTH as u32, (top + PLOT_HEIGHT) as u32);
            let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            canvas.fill(&WHITE)?;
            canvas.draw_text(&printable(self.title), &font(21), (PLOT_LEFT, 12))?;
            for LegendEntry { series, x, y } in legend {
                let corners = [(x, y), (x + SWATCH_SIZE, y + SWATCH_SIZE)];
                canvas.draw(&Rectangle::new(corners, colour(series).filled()))?;
                let name_position = (x + SWATCH_SIZE + 5, y + 1);
                canvas.draw_text(&printable(self.legend[series]), &font(16), name_position)?;
            }
            let mut plot = ChartBuilder::on(&canvas)
                .margin_top(top)
                .margin_left(LEFT_MARGIN)
                .margin_right(24)
                .x_label_area_size(52)
                .y_label_area_size(PLOT_LEFT - LEFT_MARGIN)
                .build_cartesian_2d(self.x.clone(), self.y.clone())?;
            plot.configure_mesh()
                .x_labels(if self.x_ticks { 11 } else { 0 })
                .max_light_lines(0)
                .bold_line_style(GRID_COLOUR)
                .axis_style(TEXT_COLOUR.mix(0.5))
                .label_style(font(15))
                .axis_desc_style(font(17))
                .x_label_formatter(&|&x| tick_label(x))
                .y_label_formatter(&|&y| tick_label(y))
                .x_desc(printable(self.x_label))
                .y_desc(printable(self.y_label))
                .draw()?;
            draw_data(&mut plot)?;
            canvas.present()?;
        }
        Ok(Svg(svg))
    }

    /// Places the named series in rows above the plot.
    fn lay_out_legend(&self) -> Vec<LegendEntry> {
        let mut entries = Vec::new();
        let mut x = PLOT_LEFT;
        let mut y = LEGEND_TOP;
        for (series, name) in self.legend.iter().enumerate() {
            if name.is_empty() {
                continue;
            }
            let chars = name.chars().count().min(MAX_LEGEND_CHARS);
            let width = LEGEND_ENTRY_PADDING + (chars as f64 * CHAR_WIDTH) as i32;
            if x > PLOT_LEFT && x + width > WIDTH {
                x = PLOT_LEFT;
                y += LEGEND_ROW_HEIGHT;
            }
            entries.push(LegendEntry { series, x, y });
            x += width;
        }
        entries
    }
}

/// Returns a non-empty axis range that covers the finite `values`, padded by the fraction `margin`
/// on each side.
pub(super) fn axis_range(values: impl Iterator<Item = f64>, margin: f64) -> Range<f64> {
    let bounds = values.filter(|value| value.is_finite()).map(|value| (value, value));
    let (low, high) = bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    let is_constant = high - low <= 1e-9 * high.abs();
    let padding = if is_constant { (0.05 * high.abs()).max(0.5) } else { margin * (high - low) };
    // Padding must not take an axis of non-negative values below zero.
    let start = if low >= 0.0 { (low - padding).max(0.0) } else { low - padding };
    start..high + padding
}

/// Formats a tick's value, without the rounding noise that summing steps leaves in the last digits.
fn tick_label(value: f64) -> String {
    let value: f64 = format!("{value:.11e}").parse().unwrap_or(value);
    let plain = value == 0.0 || (1e-4..1e6).contains(&value.abs());
    // Adding zero turns -0 into 0.
    if plain { format!("{}", value + 0.0) } else { format!("{value:e}") }
}
