//! What all charts share: size, colours, title, legend and axes.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::{ChartError, Svg};
use crate::printable;

pub(super) const WIDTH: i32 = 860;
const PLOT_HEIGHT: i32 = 400;
const LEFT: i32 = 84;
/// Some renderers set the title of the y axis further left than browsers do.
const LEFT_MARGIN: i32 = 18;
const LEGEND_ROW: i32 = 22;
/// No font is at hand to measure text with.
pub(super) const LETTER_WIDTH: f64 = 7.4;
const INK: RGBColor = RGBColor(0x1F, 0x23, 0x28);
const GRID: RGBColor = RGBColor(0xE4, 0xE7, 0xEB);

/// Okabe and Ito's colours, which the colour-blind can tell apart, with grey in place of yellow.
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
    ("sans-serif", size).into_font().color(&INK)
}

pub(super) type Plot<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// Everything around the data.
pub(super) struct Frame<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub y_label: &'a str,
    pub x: Range<f64>,
    pub y: Range<f64>,
    /// False where the chart labels the x axis itself.
    pub x_ticks: bool,
    /// The name of each series. One without a name is left out of the legend.
    pub legend: Vec<&'a str>,
}

impl Frame<'_> {
    pub(super) fn draw(
        &self,
        data: impl FnOnce(&mut Plot<'_, '_>) -> Result<(), ChartError>,
    ) -> Result<Svg, ChartError> {
        for &Range { start: low, end: high } in [&self.x, &self.y] {
            // Plotters would search for ticks for ever.
            if !(low < high && (high - low).is_normal()) {
                return Err(ChartError::Axis { low, high });
            }
        }
        let legend = self.lay_out_legend();
        let top = legend.last().map_or(44, |&(_, (_, y))| y + LEGEND_ROW + 4);
        let mut svg = String::new();
        {
            let size = (WIDTH as u32, (top + PLOT_HEIGHT) as u32);
            let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            canvas.fill(&WHITE)?;
            canvas.draw_text(&printable(self.title), &font(21), (LEFT, 12))?;
            for (series, (x, y)) in legend {
                canvas
                    .draw(&Rectangle::new([(x, y), (x + 12, y + 12)], colour(series).filled()))?;
                canvas.draw_text(&printable(self.legend[series]), &font(16), (x + 17, y + 1))?;
            }
            let mut plot = ChartBuilder::on(&canvas)
                .margin_top(top)
                .margin_left(LEFT_MARGIN)
                .margin_right(24)
                .x_label_area_size(52)
                .y_label_area_size(LEFT - LEFT_MARGIN)
                .build_cartesian_2d(self.x.clone(), self.y.clone())?;
            plot.configure_mesh()
                .x_labels(if self.x_ticks { 11 } else { 0 })
                .max_light_lines(0)
                .bold_line_style(GRID)
                .axis_style(INK.mix(0.5))
                .label_style(font(15))
                .axis_desc_style(font(17))
                .x_label_formatter(&|&x| tick(x))
                .y_label_formatter(&|&y| tick(y))
                .x_desc(printable(self.x_label))
                .y_desc(printable(self.y_label))
                .draw()?;
            data(&mut plot)?;
            canvas.present()?;
        }
        Ok(Svg(svg))
    }

    /// Where each named series goes, in rows above the plot.
    fn lay_out_legend(&self) -> Vec<(usize, (i32, i32))> {
        let (mut x, mut y) = (LEFT, 42);
        let named = self.legend.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let place = |(series, name): (usize, &&str)| {
            let width = 34 + (name.chars().count().min(200) as f64 * LETTER_WIDTH) as i32;
            if x > LEFT && x + width > WIDTH {
                (x, y) = (LEFT, y + LEGEND_ROW);
            }
            x += width;
            (series, (x - width, y))
        };
        named.map(place).collect()
    }
}

/// A range that holds the finite `values`, and is never empty.
pub(super) fn span(values: impl Iterator<Item = f64>, margin: f64) -> Range<f64> {
    let bounds = values.filter(|value| value.is_finite()).map(|value| (value, value));
    let (low, high) = bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    let flat = high - low <= 1e-9 * high.abs();
    let room = if flat { (0.05 * high.abs()).max(0.5) } else { margin * (high - low) };
    // An axis of amounts does not dip below zero just to make room.
    (if low >= 0.0 { (low - room).max(0.0) } else { low - room })..high + room
}

/// A tick's label, without the noise that adding up steps leaves in the last digits.
fn tick(value: f64) -> String {
    let value: f64 = format!("{value:.11e}").parse().unwrap_or(value);
    let plain = value == 0.0 || (1e-4..1e6).contains(&value.abs());
    if plain { format!("{}", value + 0.0) } else { format!("{value:e}") }
}
