//! Tests of graph diagrams.

use faultwise_report::{ChartError, Edge, GraphChart, Node};

/// Builds a graph whose boxes have various sizes, with edges between the nodes of these indices.
fn chart(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> GraphChart {
    let node =
        |n: usize| Node::new(format!("n{}{n}", "x".repeat(n % 7))).bars(vec![("s", 0.5); n % 4]);
    let name = |n: usize| format!("n{}{n}", "x".repeat(n % 7));
    let chart = (0..nodes).map(node).fold(GraphChart::new("test"), GraphChart::node);
    edges.into_iter().fold(chart, |chart, (from, to)| chart.edge(Edge::new(name(from), name(to))))
}

/// Parses the left, top, width and height of each box from the SVG.
fn boxes(svg: &str) -> Vec<Vec<f64>> {
    let numbers = |text: &str| {
        let (corner, rest) = text.split_once(')').unwrap();
        let size = rest.split_once("<rect").unwrap().1.split('"').skip(1).step_by(2).take(2);
        corner.split(' ').chain(size).map(|number| number.parse().unwrap()).collect()
    };
    svg.split("translate(").skip(1).map(numbers).collect()
}

#[test]
fn boxes_do_not_overlap_and_arrows_point_down() {
    let edges: Vec<_> =
        (1..50).flat_map(|to| [(to * 7 % 11 % to, to), (to * to % 13 % to, to)]).collect();
    let boxes = boxes(&chart(70, edges.clone()).svg().unwrap().to_string());
    assert_eq!(boxes.len(), 70);
    let ends_before = |a: &[f64], b: &[f64], axis: usize| a[axis] + a[axis + 2] < b[axis];
    for (index, a) in boxes.iter().enumerate() {
        assert!(a[0] >= 0.0 && a[1] >= 0.0);
        assert!(
            boxes[..index]
                .iter()
                .all(|b| (0..2).any(|axis| ends_before(a, b, axis) || ends_before(b, a, axis)))
        );
    }
    assert!(edges.iter().all(|&(from, to)| ends_before(&boxes[from], &boxes[to], 1)));
}

#[test]
fn names_are_escaped() {
    let name = "<script>\"&\x1B";
    let chart =
        GraphChart::new(name).node(Node::new(name).bars([(name, f64::NAN)])).node(Node::new("b"));
    let svg =
        chart.edge(Edge::new(name, "b").note(name).strength(f64::NAN)).svg().unwrap().to_string();
    assert!(!svg.contains("<script") && !svg.contains('\x1B') && !svg.contains("NaN"));
}

#[test]
fn what_cannot_be_drawn_is_an_error() {
    assert_eq!(chart(2, [(0, 1), (1, 0)]).svg(), Err(ChartError::Cycle));
    assert_eq!(chart(1, [(0, 7)]).svg(), Err(ChartError::UnknownNode { name: "n7".into() }));
    let long = (1..600).flat_map(|to| [(to - 1, to), (0, to)]);
    assert!(matches!(chart(600, long).svg(), Err(ChartError::TooLarge { .. })));
}
