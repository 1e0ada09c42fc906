//! Tests of the rendered output, and that all text in it is escaped.

mod graph;

use faultwise_report::{BarChart, Cell, ChartError, LineChart, Page, Sarif, Series, Table};

const MARKUP: &str = "</text><script>\x1B[2J&";

fn table() -> Table<'static> {
    let mut table = Table::new(["name", "score"]);
    table.push(["=1+1".into(), (-2.5).into()]);
    table.push(["f(int,int)\x1B".into(), Cell::Empty]);
    table.push(["漢字".into(), Cell::Rounded(1.0 / 3.0, 2)]);
    table
}

#[test]
fn a_table_lines_up_in_a_terminal() {
    let expected = r"name              score
=1+1               -2.5
f(int,int)\u{1b}
漢字               0.33";
    assert_eq!(table().to_string(), expected);
}

#[test]
fn csv_escapes_formulas_and_leaves_numbers_alone() {
    let mut csv = Vec::new();
    table().write_csv(&mut csv).unwrap();
    let expected = "name,score\n'=1+1,-2.5\n\"f(int,int)\\u{1b}\",\n漢字,0.33\n";
    assert_eq!(String::from_utf8(csv).unwrap(), expected);
}

#[test]
fn markup_is_escaped_in_pages_and_charts() {
    let lines = LineChart::new(MARKUP, MARKUP, MARKUP).series(Series::line(MARKUP, [(0.0, 1.0)]));
    let bars = BarChart::new(MARKUP, MARKUP, [MARKUP]).series(MARKUP, [1.0]);
    let mut table = Table::new([MARKUP]);
    table.push([MARKUP.into()]);
    let page = Page::new(MARKUP).heading(MARKUP).paragraph(MARKUP).table(table);
    let html = page.chart(lines.svg().unwrap()).chart(bars.svg().unwrap()).to_string();
    assert!(!html.contains("<script") && !html.contains('\x1B'));
    assert_eq!(html.matches("script").count(), 14);
}

#[test]
fn long_labels_of_bars_are_staggered_and_are_shortened() {
    let labels = |name: &str| {
        let chart = BarChart::new("", "", (0..10).map(|number| format!("{name}#{number}")));
        let svg = chart.series("", [1.0; 10]).svg().unwrap().to_string();
        let labels =
            svg.split("<text").filter(|text| text.contains("#0\n") || text.contains("#1\n"));
        let row = |label: &str| label.split('"').nth(3).unwrap().to_owned();
        let rows: Vec<_> = labels.map(row).collect();
        (rows[0] != rows[1], svg.contains('…'))
    };
    assert_eq!(labels("tcas"), (false, false));
    assert_eq!(labels("commons-math"), (true, false));
    assert_eq!(labels(&"long".repeat(20)), (true, true));
}

#[test]
fn a_million_points_make_a_small_file() {
    let points = (0..1_000_000).map(|step| (f64::from(step), f64::from(step % 977)));
    let svg = LineChart::new("", "", "").series(Series::line("", points)).svg().unwrap();
    assert!((5_000..50_000).contains(&svg.to_string().len()));
}

#[test]
fn flat_empty_and_broken_series_are_drawn() {
    for points in [vec![], vec![(1e18, 1e18); 2], vec![(0.0, f64::NAN), (1.0, 0.0)]] {
        let svg = LineChart::new("", "", "").series(Series::dashed("", points)).svg().unwrap();
        assert!(!svg.to_string().contains("NaN"));
    }
}

#[test]
fn impossible_charts_are_errors() {
    let reversed = LineChart::new("", "", "").y_range(1.0..0.0).svg();
    assert_eq!(reversed, Err(ChartError::Axis { low: 1.0, high: 0.0 }));
    let short = BarChart::new("", "", ["a", "b"]).series("s", [1.0]).svg().unwrap_err();
    assert_eq!(short.to_string(), "the series \"s\" has 1 values for 2 categories");
}

#[test]
fn pieces_stay_apart_and_an_area_is_filled() {
    let count = |series, tag| {
        LineChart::new("", "", "").series(series).svg().unwrap().to_string().matches(tag).count()
    };
    let pieces = [[(0.0, 0.0), (1.0, 1.0)], [(2.0, 0.0), (3.0, 1.0)]];
    let joined = count(Series::line("", pieces.concat()), "<polyline");
    assert_eq!(count(Series::pieces("", pieces), "<polyline"), joined + 1);
    assert_eq!(count(Series::area("", pieces.concat()), "<polygon"), 1);
}

#[test]
fn sarif_escapes_links_and_host_names() {
    let mut log = Sarif::new("rule", "A rule");
    let mut json = Vec::new();
    for path in ["//example.com/a", "https://example.com/a", r"\\example.com\a"] {
        log.push(path, 1, 1.0, "[see](x) {0}");
    }
    log.write(&mut json).unwrap();
    let json = String::from_utf8(json).unwrap();
    assert_eq!(json.matches("\"file:///example.com/a\"").count(), 2);
    assert!(json.contains("https%3A") && json.contains(r"\\[see\\](x) {{0}}"));
}

#[test]
fn a_very_long_name_fits_in_a_table() {
    let mut table = Table::new(["name", "n"]);
    table.push(["x".repeat(70_000).into(), 1_u64.into()]);
    assert!(table.to_string().ends_with(&format!("\n{}  1", "x".repeat(70_000))));
}
