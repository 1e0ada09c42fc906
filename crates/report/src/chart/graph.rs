//! Boxes and arrows.

mod layout;

use std::collections::HashMap;
use std::fmt::Write;

use askama::Template;

use self::layout::Layout;
use super::{ChartError, Svg};
use crate::printable;

const MARGIN: f64 = 8.0;
const HEAD: f64 = 26.0;
const ROW: f64 = 16.0;
const BAR: f64 = 48.0;
/// The room for a bar and its percentage.
const BAR_AND_SHARE: f64 = BAR + 50.0;
const MAX_BARS: usize = 8;
const MAX_LETTERS: usize = 28;

/// A box with a name, and perhaps a distribution as bars.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    name: String,
    bars: Vec<(String, f64)>,
    fill: &'static str,
}

impl Node {
    /// A plain box. Edges find it by its name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), bars: Vec::new(), fill: "#ddebf7" }
    }

    /// Lists labelled shares from 0 to 1. Of more than eight, the smallest are drawn as one.
    #[must_use]
    pub fn bars(self, bars: impl IntoIterator<Item = (impl Into<String>, f64)>) -> Self {
        let mut bars: Vec<(String, f64)> =
            bars.into_iter().map(|(label, share)| (label.into(), share)).collect();
        if bars.len() > MAX_BARS {
            bars.sort_by(|a, b| b.1.total_cmp(&a.1));
            let rest = bars.split_off(MAX_BARS - 1);
            bars.push((format!("{} more", rest.len()), rest.iter().map(|bar| bar.1).sum()));
        }
        Self { bars, ..self }
    }

    /// Makes it stand out, as evidence or a goal should.
    #[must_use]
    pub fn highlighted(self) -> Self {
        Self { fill: "#ffd98e", ..self }
    }

    /// Makes it recede, as context should.
    #[must_use]
    pub fn muted(self) -> Self {
        Self { fill: "#eef0f2", ..self }
    }

    fn size(&self) -> (f64, f64) {
        let label = |bar: &(String, f64)| 0.85 * text_width(&shown(&bar.0)) + BAR_AND_SHARE;
        let width = self.bars.iter().map(label).fold(text_width(&shown(&self.name)), f64::max);
        let rows = if self.bars.is_empty() { 0.0 } else { ROW * self.bars.len() as f64 + 6.0 };
        ((width + 18.0).round(), HEAD + rows)
    }
}

fn shown(text: &str) -> String {
    crate::shortened(&printable(text), MAX_LETTERS).into()
}

/// A generous guess, since the reader's browser chooses the font.
fn text_width(text: &str) -> f64 {
    let letter = |c: char| match c {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | '.' | ',' | ' ' | '-' => 5.4,
        'm' | 'w' | 'M' | 'W' | '\u{2E80}'.. => 13.0,
        'A'..='Z' => 9.8,
        _ => 8.4,
    };
    text.chars().map(letter).sum()
}

/// A line between two nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    ends: [String; 2],
    strength: f64,
    note: String,
    certain: bool,
}

impl Edge {
    /// An arrow. Its start is placed above its end.
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { ends: [from.into(), to.into()], strength: 0.3, note: String::new(), certain: true }
    }

    /// How heavily it is drawn, from 0 to 1.
    #[must_use]
    pub fn strength(self, strength: f64) -> Self {
        Self { strength: share(strength), ..self }
    }

    /// What pointing at it shows, after its ends.
    #[must_use]
    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// Draws its head hollow, to say that it could as well point the other way.
    #[must_use]
    pub fn reversible(self) -> Self {
        Self { certain: false, ..self }
    }
}

fn share(value: f64) -> f64 {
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

#[derive(Template)]
#[template(path = "graph.svg", escape = "html")]
struct Drawing<'a> {
    title: &'a str,
    size: (f64, f64),
    boxes: Vec<DrawnNode<'a>>,
    lines: Vec<DrawnEdge>,
}

struct DrawnNode<'a> {
    node: &'a Node,
    corner: (f64, f64),
    size: (f64, f64),
}

struct DrawnEdge {
    note: String,
    path: String,
    head: String,
    width: f64,
    colour: String,
    certain: bool,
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
    /// An edge's end is not the name of exactly one node, the edges form a cycle, or the nodes and
    /// the edges' crossings of layers number more than 100,000.
    pub fn svg(&self) -> Result<Svg, ChartError> {
        let mut numbers = HashMap::new();
        for (number, node) in self.nodes.iter().enumerate() {
            numbers.entry(&node.name).and_modify(|twice| *twice = None).or_insert(Some(number));
        }
        let find = |name: &String| {
            numbers
                .get(name)
                .copied()
                .flatten()
                .ok_or_else(|| ChartError::End { name: name.clone() })
        };
        let ends = self.edges.iter().map(|edge| Ok((find(&edge.ends[0])?, find(&edge.ends[1])?)));
        let ends: Vec<(usize, usize)> = ends.collect::<Result<_, ChartError>>()?;
        let sizes: Vec<(f64, f64)> = self.nodes.iter().map(Node::size).collect();
        let mut layout = layout::arrange(&sizes, &ends)?;
        attach(&mut layout, &sizes, &ends);
        let place = |((node, &size), &(x, y)): ((_, &(f64, f64)), &(f64, f64))| DrawnNode {
            node,
            corner: ((x - size.0 / 2.0).round(), (y - size.1 / 2.0).round()),
            size,
        };
        let drawing = Drawing {
            title: &printable(&self.title),
            size: ((layout.size.0 + 2.0 * MARGIN).ceil(), (layout.size.1 + 2.0 * MARGIN).ceil()),
            boxes: self.nodes.iter().zip(&sizes).zip(&layout.centres).map(place).collect(),
            lines: self
                .edges
                .iter()
                .zip(&layout.routes)
                .map(|(edge, route)| line(edge, route))
                .collect(),
        };
        Ok(Svg(drawing.to_string()))
    }
}

/// Makes the routes start and end at the sides of their boxes, spread so that they do not cross there.
fn attach(layout: &mut Layout, sizes: &[(f64, f64)], ends: &[(usize, usize)]) {
    // A box, which side, where the edge comes from, and the edge.
    let mut ports: Vec<(usize, bool, f64, usize)> = Vec::new();
    for (edge, (route, &(from, to))) in layout.routes.iter().zip(ends).enumerate() {
        ports.extend([(from, false, route[1].0, edge), (to, true, route[route.len() - 2].0, edge)]);
    }
    ports.sort_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(a.2.total_cmp(&b.2)));
    for side in ports.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        for (place, &(node, arrives, _, edge)) in side.iter().enumerate() {
            let ((x, y), (width, height)) = (layout.centres[node], sizes[node]);
            let step = ((width - 12.0) / side.len() as f64).min(20.0);
            let x = x + step * (place as f64 - (side.len() - 1) as f64 / 2.0);
            match &mut layout.routes[edge][..] {
                [.., last] if arrives => *last = (x, last.1, y - height / 2.0),
                [first, ..] => *first = (x, y + height / 2.0, first.2),
                [] => {}
            }
        }
    }
}

fn line(edge: &Edge, route: &[(f64, f64, f64)]) -> DrawnEdge {
    let width = 1.0 + 3.5 * edge.strength;
    let (length, half) = (7.0 + width, 3.0 + 0.7 * width);
    let (start, (tip_x, _, tip)) = (route[0], route[route.len() - 1]);
    let mut path = format!("M{:.1} {:.1}", start.0, start.1);
    for (at, pair) in route.windows(2).enumerate() {
        let ((x, _, top), (next_x, mut bottom, _)) = (pair[0], pair[1]);
        bottom = if at + 2 == route.len() { bottom.min(tip - length) } else { bottom };
        let middle = top.midpoint(bottom);
        _ = write!(
            path,
            "V{top:.1}C{x:.1} {middle:.1} {next_x:.1} {middle:.1} {next_x:.1} {bottom:.1}"
        );
    }
    _ = write!(path, "V{:.1}", tip - length);
    let [from, to] = &edge.ends;
    let joint = if edge.note.is_empty() { "" } else { ": " };
    DrawnEdge {
        note: printable(&format!("{from} → {to}{joint}{}", edge.note)).into(),
        path,
        head: format!("M{tip_x:.1} {tip:.1}l-{half:.1} -{length:.1}h{:.1}z", 2.0 * half),
        width,
        colour: format!("hsl(212,14%,{:.0}%)", 64.0 - 40.0 * edge.strength),
        certain: edge.certain,
    }
}
