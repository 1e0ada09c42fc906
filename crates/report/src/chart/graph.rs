//! Diagrams of directed acyclic graphs, with boxes for nodes and arrows for edges.
//!
//! [`GraphChart`] measures its nodes, has `layout` place them, and renders the result through the
//! template `graph.svg`.

mod layout;

use std::collections::HashMap;
use std::fmt::Write;

use askama::Template;

use self::layout::{Layout, Point, Size, Waypoint};
use super::{ChartError, Svg};
use crate::printable;

// All lengths are in pixels.
const MARGIN: f64 = 8.0;
/// The height of the part of a box that holds the node's name.
const HEADER_HEIGHT: f64 = 26.0;
/// The height of one labelled bar in a box.
const ROW_HEIGHT: f64 = 16.0;
const BAR_WIDTH: f64 = 48.0;
/// The width of a bar together with its percentage.
const BAR_AND_PERCENT_WIDTH: f64 = BAR_WIDTH + 50.0;
const MAX_BARS: usize = 8;
const MAX_LABEL_CHARS: usize = 28;
/// The size of the font of a bar's label, relative to that of the node's name.
const LABEL_SCALE: f64 = 0.85;
/// The space left and right of a box's content, together.
const HORIZONTAL_PADDING: f64 = 18.0;
/// The space above and below a box's bars, together.
const VERTICAL_PADDING: f64 = 6.0;
/// The greatest distance between edges that meet the same side of a box.
const MAX_PORT_SPACING: f64 = 20.0;

/// A node, drawn as a box with a name and optionally a distribution as bars.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    name: String,
    bars: Vec<(String, f64)>,
    fill: &'static str,
}

impl Node {
    /// Creates a node without bars. Edges refer to it by its name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), bars: Vec::new(), fill: "#ddebf7" }
    }

    /// Adds labelled bars with values from 0 to 1. If there are more than eight, the smallest are
    /// merged into one.
    #[must_use]
    pub fn bars(self, bars: impl IntoIterator<Item = (impl Into<String>, f64)>) -> Self {
        let mut bars: Vec<(String, f64)> =
            bars.into_iter().map(|(label, fraction)| (label.into(), fraction)).collect();
        if bars.len() > MAX_BARS {
            bars.sort_by(|a, b| b.1.total_cmp(&a.1));
            let rest = bars.split_off(MAX_BARS - 1);
            bars.push((format!("{} more", rest.len()), rest.iter().map(|bar| bar.1).sum()));
        }
        Self { bars, ..self }
    }

    /// Highlights the node, for example to mark evidence or a target.
    #[must_use]
    pub fn highlighted(self) -> Self {
        Self { fill: "#ffd98e", ..self }
    }

    /// Greys the node out, for example to mark it as context.
    #[must_use]
    pub fn muted(self) -> Self {
        Self { fill: "#eef0f2", ..self }
    }

    /// Returns the size of a box that fits the node's name and bars.
    fn size(&self) -> Size {
        let label = |bar: &(String, f64)| {
            LABEL_SCALE * text_width(&label_text(&bar.0)) + BAR_AND_PERCENT_WIDTH
        };
        let width = self.bars.iter().map(label).fold(text_width(&label_text(&self.name)), f64::max);
        let rows = if self.bars.is_empty() {
            0.0
        } else {
            ROW_HEIGHT * self.bars.len() as f64 + VERTICAL_PADDING
        };
        Size { width: (width + HORIZONTAL_PADDING).round(), height: HEADER_HEIGHT + rows }
    }
}

/// Escapes and shortens `text` for display in a box.
fn label_text(text: &str) -> String {
    crate::shortened(&printable(text), MAX_LABEL_CHARS).into()
}

/// Estimates the width of `text` generously, because the viewer's browser chooses the font.
fn text_width(text: &str) -> f64 {
    let letter = |c: char| match c {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | '.' | ',' | ' ' | '-' => 5.4,
        'm' | 'w' | 'M' | 'W' | '\u{2E80}'.. => 13.0,
        'A'..='Z' => 9.8,
        _ => 8.4,
    };
    text.chars().map(letter).sum()
}

/// A directed edge between two nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// The names of the source and the target.
    ends: [String; 2],
    strength: f64,
    note: String,
    solid_head: bool,
}

impl Edge {
    /// Creates an edge between the nodes with these names. `from` is placed above `to`.
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self {
            ends: [from.into(), to.into()],
            strength: 0.3,
            note: String::new(),
            solid_head: true,
        }
    }

    /// Sets how thick and dark the edge is drawn, from 0 to 1.
    #[must_use]
    pub fn strength(self, strength: f64) -> Self {
        Self { strength: clamp_to_unit(strength), ..self }
    }

    /// Sets the text that the edge's tooltip shows after the names of its nodes.
    #[must_use]
    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// Draws the arrowhead hollow, to show that the edge's direction is not determined.
    #[must_use]
    pub fn reversible(self) -> Self {
        Self { solid_head: false, ..self }
    }
}

fn clamp_to_unit(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) }
}

/// A directed acyclic graph, drawn in layers from the top down.
///
/// ```
/// use faultwise_report::{Edge, GraphChart, Node};
///
/// let chart = GraphChart::new("Garden")
///     .node(Node::new("rain").bars([("no", 0.3), ("yes", 0.7)]))
///     .node(Node::new("wet").highlighted())
///     .edge(Edge::new("rain", "wet").strength(0.8).note("0.4 bits"));
/// assert!(chart.svg()?.to_string().contains("70.0%"));
/// # Ok::<(), faultwise_report::ChartError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct GraphChart {
    title: String,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

/// The values that the template `graph.svg` shows.
#[derive(Template)]
#[template(path = "graph.svg", escape = "html")]
struct Drawing<'a> {
    title: &'a str,
    size: Size,
    boxes: Vec<DrawnNode<'a>>,
    lines: Vec<DrawnEdge>,
}

/// A node with the position and size of its box.
struct DrawnNode<'a> {
    node: &'a Node,
    /// The top left corner.
    corner: Point,
    size: Size,
}

/// An edge as SVG attributes.
struct DrawnEdge {
    /// The text of the tooltip.
    note: String,
    /// The SVG path of the line.
    path: String,
    /// The SVG path of the arrowhead.
    head: String,
    width: f64,
    colour: String,
    solid_head: bool,
}

impl GraphChart {
    /// An empty graph. The title is for screen readers.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), nodes: Vec::new(), edges: Vec::new() }
    }

    /// Adds a node.
    #[must_use]
    pub fn node(mut self, node: Node) -> Self {
        self.nodes.push(node);
        self
    }

    /// Adds an edge.
    #[must_use]
    pub fn edge(mut self, edge: Edge) -> Self {
        self.edges.push(edge);
        self
    }

    /// Draws the graph.
    ///
    /// # Errors
    /// Fails if an edge's end is not the name of exactly one node, or if the edges form a cycle. It
    /// also fails above 100,000 layout slots: one per node, and one for each layer that an edge
    /// passes through.
    pub fn svg(&self) -> Result<Svg, ChartError> {
        let ends = self.edge_indices()?;
        let sizes: Vec<Size> = self.nodes.iter().map(Node::size).collect();
        let mut layout = layout::arrange(&sizes, &ends)?;
        attach_edges(&mut layout, &sizes, &ends);

        let mut boxes = Vec::new();
        for ((node, &size), centre) in self.nodes.iter().zip(&sizes).zip(&layout.centres) {
            let corner = Point {
                x: (centre.x - size.width / 2.0).round(),
                y: (centre.y - size.height / 2.0).round(),
            };
            boxes.push(DrawnNode { node, corner, size });
        }
        let routes = self.edges.iter().zip(&layout.routes);
        let lines = routes.map(|(edge, route)| draw_edge(edge, route)).collect();
        let size = Size {
            width: (layout.size.width + 2.0 * MARGIN).ceil(),
            height: (layout.size.height + 2.0 * MARGIN).ceil(),
        };
        Ok(Svg(Drawing { title: &printable(&self.title), size, boxes, lines }.to_string()))
    }

    /// Returns the indices of each edge's source and target nodes.
    fn edge_indices(&self) -> Result<Vec<(usize, usize)>, ChartError> {
        // A name that several nodes share maps to `None`.
        let mut indices = HashMap::new();
        for (index, node) in self.nodes.iter().enumerate() {
            indices.entry(&node.name).and_modify(|known| *known = None).or_insert(Some(index));
        }
        let find = |name: &String| match indices.get(name) {
            Some(&Some(index)) => Ok(index),
            _ => Err(ChartError::UnknownNode { name: name.clone() }),
        };
        self.edges.iter().map(|edge| Ok((find(&edge.ends[0])?, find(&edge.ends[1])?))).collect()
    }
}

/// The place where an edge meets a box.
struct Port {
    node: usize,
    /// Whether the edge arrives at the top of the box, rather than leaving from the bottom.
    is_incoming: bool,
    /// The edge's horizontal position in the adjacent layer.
    neighbour_x: f64,
    edge: usize,
}

/// Moves the ends of the routes to the borders of their boxes. Edges on the same side of a box
/// are spread out in an order in which they do not cross.
fn attach_edges(layout: &mut Layout, sizes: &[Size], ends: &[(usize, usize)]) {
    let mut ports = Vec::new();
    for (edge, (route, &(from, to))) in layout.routes.iter().zip(ends).enumerate() {
        ports.push(Port { node: from, is_incoming: false, neighbour_x: route[1].x, edge });
        ports.push(Port {
            node: to,
            is_incoming: true,
            neighbour_x: route[route.len() - 2].x,
            edge,
        });
    }
    let side = |port: &Port| (port.node, port.is_incoming);
    ports.sort_by(|a, b| side(a).cmp(&side(b)).then(a.neighbour_x.total_cmp(&b.neighbour_x)));
    for ports in ports.chunk_by(|a, b| side(a) == side(b)) {
        for (position, port) in ports.iter().enumerate() {
            let centre = layout.centres[port.node];
            let size = sizes[port.node];
            let spacing = ((size.width - 12.0) / ports.len() as f64).min(MAX_PORT_SPACING);
            let x = centre.x + spacing * (position as f64 - (ports.len() - 1) as f64 / 2.0);
            let route = &mut layout.routes[port.edge];
            if port.is_incoming {
                let last = route.len() - 1;
                route[last].x = x;
                route[last].bottom = centre.y - size.height / 2.0;
            } else {
                route[0].x = x;
                route[0].top = centre.y + size.height / 2.0;
            }
        }
    }
}

/// Builds an edge's SVG path, which is vertical within a layer and a cubic Bézier curve between
/// layers.
fn draw_edge(edge: &Edge, route: &[Waypoint]) -> DrawnEdge {
    let width = 1.0 + 3.5 * edge.strength;
    let head_length = 7.0 + width;
    let head_half_width = 3.0 + 0.7 * width;
    let Waypoint { x: tip_x, bottom: tip_y, .. } = route[route.len() - 1];
    let head_base_y = tip_y - head_length;

    let mut path = format!("M{:.1} {:.1}", route[0].x, route[0].top);
    for (index, pair) in route.windows(2).enumerate() {
        let Waypoint { x, bottom: start_y, .. } = pair[0];
        let Waypoint { x: next_x, top: next_top, .. } = pair[1];
        let is_last_curve = index + 2 == route.len();
        let end_y = if is_last_curve { next_top.min(head_base_y) } else { next_top };
        let middle = start_y.midpoint(end_y);
        _ = write!(
            path,
            "V{start_y:.1}C{x:.1} {middle:.1} {next_x:.1} {middle:.1} {next_x:.1} {end_y:.1}"
        );
    }
    _ = write!(path, "V{head_base_y:.1}");

    let [from, to] = &edge.ends;
    let separator = if edge.note.is_empty() { "" } else { ": " };
    DrawnEdge {
        note: printable(&format!("{from} → {to}{separator}{}", edge.note)).into(),
        path,
        head: format!(
            "M{tip_x:.1} {tip_y:.1}l-{head_half_width:.1} -{head_length:.1}h{:.1}z",
            2.0 * head_half_width
        ),
        width,
        colour: format!("hsl(212,14%,{:.0}%)", 64.0 - 40.0 * edge.strength),
        solid_head: edge.solid_head,
    }
}
