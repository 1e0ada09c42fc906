//! SVG charts. Line and bar charts are drawn with plotters, and graphs with a template.

mod bars;
mod frame;
mod graph;
mod lines;

use std::fmt;

pub use bars::BarChart;
pub use graph::{Edge, GraphChart, Node};
pub use lines::{LineChart, Series};
use plotters::drawing::DrawingAreaErrorKind;

/// A rendered chart. `Display` writes it as a complete SVG file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Svg(String);

impl fmt::Display for Svg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Why a chart cannot be drawn.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ChartError {
    #[error("the series {series:?} has {found} values for {expected} categories")]
    ValueCount { series: String, expected: usize, found: usize },
    #[error("an axis cannot run from {low:e} to {high:e}")]
    Axis { low: f64, high: f64 },
    #[error("an edge ends at {name:?}, which is not the name of exactly one node")]
    UnknownNode { name: String },
    #[error("the edges form a cycle")]
    Cycle,
    #[error("a graph of {nodes} nodes and {edges} edges is too large to draw")]
    TooLarge { nodes: usize, edges: usize },
    #[error("the chart could not be drawn: {0}")]
    Drawing(String),
}

impl From<DrawingAreaErrorKind<std::io::Error>> for ChartError {
    fn from(error: DrawingAreaErrorKind<std::io::Error>) -> Self {
        Self::Drawing(error.to_string())
    }
}
