//! Line charts and scatter plots.

use std::ops::Range;

use plotters::prelude::*;

use super::frame::{Frame, Plot, WIDTH, Y_MARGIN, axis_range, colour};
use super::{ChartError, Svg};

// These lengths are in pixels.
const DASH_LENGTH: u32 = 7;
const DASH_GAP: u32 = 5;
const POINT_RADIUS: u32 = 4;

/// How the points of a series are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Line,
    Dashed,
    Points,
    Area,
}

/// A named series of points `(x, y)`. Points that are not finite are skipped. A series with an
/// empty name is left out of the legend.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    name: String,
    /// The points, in groups that are not joined to each other.
    pieces: Vec<Vec<(f64, f64)>>,
    mark: Mark,
    width: u32,
}

impl Series {
    /// Creates a series of points joined by a line.
    pub fn line(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::pieces(name, [points])
    }

    /// Creates several separate lines that share one name and colour.
    pub fn pieces(
        name: impl Into<String>,
        pieces: impl IntoIterator<Item: IntoIterator<Item = (f64, f64)>>,
    ) -> Self {
        let finite = |(x, y): &(f64, f64)| x.is_finite() && y.is_finite();
        let pieces =
            pieces.into_iter().map(|piece| piece.into_iter().filter(finite).collect()).collect();
        Self { name: name.into(), pieces, mark: Mark::Line, width: 2 }
    }

    /// Creates a series of points joined by a dashed line.
    pub fn dashed(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { mark: Mark::Dashed, ..Self::line(name, points) }
    }

    /// Creates a series of unconnected points.
    pub fn points(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { mark: Mark::Points, ..Self::line(name, points) }
    }

    /// Creates a translucent filled polygon, such as a confidence band.
    pub fn area(name: impl Into<String>, outline: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { mark: Mark::Area, ..Self::line(name, outline) }
    }

    /// Halves the line width, which suits dense samples.
    #[must_use]
    pub fn thin(self) -> Self {
        Self { width: 1, ..self }
    }

    fn draw(&self, plot: &mut Plot<'_, '_>, colour: RGBColor) -> Result<(), ChartError> {
        let stroke = colour.stroke_width(self.width);
        for points in &self.pieces {
            match self.mark {
                Mark::Line => {
                    plot.draw_series(LineSeries::new(Self::downsample(points, plot), stroke))?;
                }
                Mark::Dashed => {
                    let points = Self::downsample(points, plot);
                    plot.draw_series(DashedLineSeries::new(points, DASH_LENGTH, DASH_GAP, stroke))?;
                }
                Mark::Points => {
                    let circle = |&point| Circle::new(point, POINT_RADIUS, colour.filled());
                    plot.draw_series(points.iter().map(circle))?;
                }
                Mark::Area => {
                    plot.draw_series([Polygon::new(points.clone(), colour.mix(0.25))])?;
                }
            }
        }
        Ok(())
    }

    /// Keeps only the first, lowest, highest and last point in each pixel column. A line of a
    /// million points then looks the same, but makes a small file.
    fn downsample(points: &[(f64, f64)], plot: &Plot<'_, '_>) -> Vec<(f64, f64)> {
        let x = plot.x_range();
        let column = |value: f64| ((value - x.start) / (x.end - x.start) * f64::from(WIDTH)) as i64;
        let mut kept = Vec::new();
        for column_points in points.chunk_by(|a, b| column(a.0) == column(b.0)) {
            let by_height =
                |a: &usize, b: &usize| column_points[*a].1.total_cmp(&column_points[*b].1);
            let extremes = [
                (0..column_points.len()).min_by(by_height),
                (0..column_points.len()).max_by(by_height),
            ];
            let mut indices: Vec<_> =
                extremes.into_iter().flatten().chain([0, column_points.len() - 1]).collect();
            indices.sort_unstable();
            indices.dedup();
            kept.extend(indices.into_iter().map(|index| column_points[index]));
        }
        kept
    }
}

/// One or more [`Series`] on shared axes.
#[derive(Clone, Debug, PartialEq)]
pub struct LineChart {
    title: String,
    x_label: String,
    y_label: String,
    x_range: Option<Range<f64>>,
    y_range: Option<Range<f64>>,
    series: Vec<Series>,
}

impl LineChart {
    /// Creates an empty chart with these labels.
    pub fn new(
        title: impl Into<String>,
        x_label: impl Into<String>,
        y_label: impl Into<String>,
    ) -> Self {
        let title = title.into();
        let x_label = x_label.into();
        let y_label = y_label.into();
        Self { title, x_label, y_label, x_range: None, y_range: None, series: Vec::new() }
    }

    /// Adds a series, in the next colour.
    #[must_use]
    pub fn series(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }

    /// Sets the range of the x axis, which otherwise fits the points.
    #[must_use]
    pub fn x_range(self, range: Range<f64>) -> Self {
        Self { x_range: Some(range), ..self }
    }

    /// Sets the range of the y axis, which otherwise fits the points.
    #[must_use]
    pub fn y_range(self, range: Range<f64>) -> Self {
        Self { y_range: Some(range), ..self }
    }

    /// Draws the chart.
    ///
    /// # Errors
    /// Fails if an axis range is empty, reversed or infinite.
    pub fn svg(&self) -> Result<Svg, ChartError> {
        let points = || self.series.iter().flat_map(|series| &series.pieces).flatten();
        let frame = Frame {
            title: &self.title,
            x_label: &self.x_label,
            y_label: &self.y_label,
            x: self
                .x_range
                .clone()
                .unwrap_or_else(|| axis_range(points().map(|point| point.0), 0.0)),
            y: self
                .y_range
                .clone()
                .unwrap_or_else(|| axis_range(points().map(|point| point.1), Y_MARGIN)),
            x_ticks: true,
            legend: self.series.iter().map(|series| &*series.name).collect(),
        };
        frame.draw(|plot| {
            for (index, series) in self.series.iter().enumerate() {
                series.draw(plot, colour(index))?;
            }
            Ok(())
        })
    }
}
