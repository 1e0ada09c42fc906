//! The parts that line and bar charts share: size, colours, title, legend and axes.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::{ChartError, Svg};
use crate::printable;

pub(super) const WIDTH: i32 = 860;
const PLOT_HEIGHT: i32 = 400;
const PLOT_LEFT: i32 = 84;
/// This leaves room for renderers that place the y-axis title further left than browsers do.
const LEFT_MARGIN: i32 = 18;
const LEGEND_ROW_HEIGHT: i32 = 22;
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
        let top = legend.last().map_or(44, |entry| entry.y + LEGEND_ROW_HEIGHT + 4);
        let mut svg = String::new();
        {
            let size = (WIDTH as u32, (top + PLOT_HEIGHT) as u32);
            let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            canvas.fill(&WHITE)?;
            canvas.draw_text(&printable(self.title), &font(21), (PLOT_LEFT, 12))?;
            for LegendEntry { series, x, y } in legend {
                canvas
                    .draw(&Rectangle::new([(x, y), (x + 12, y + 12)], colour(series).filled()))?;
                canvas.draw_text(&printable(self.legend[series]), &font(16), (x + 17, y + 1))?;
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
        let mut y = 42;
        for (series, name) in self.legend.iter().enumerate() {
            if name.is_empty() {
                continue;
            }
            let width = 34 + (name.chars().count().min(200) as f64 * CHAR_WIDTH) as i32;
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
    if plain { format!("{}", value + 0.0) } else { format!("{value:e}") }
}
