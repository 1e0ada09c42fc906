//! Prints an HTML page with a chart and a table. Redirect it to a file, and open that in a browser.

use faultwise_report::{Cell, ChartError, LineChart, Page, Series, Table};

fn main() -> Result<(), ChartError> {
    let sizes = [1.0, 2.0, 4.0, 8.0, 16.0_f64];
    let chart = LineChart::new("Growth rates", "n", "Steps")
        .series(Series::line("n log n", sizes.map(|n| (n, n * n.log2()))))
        .series(Series::dashed("n²", sizes.map(|n| (n, n * n))))
        .svg()?;

    let mut table = Table::new(["n", "n log n", "n²"]);
    for n in sizes {
        table.push([n.into(), Cell::Rounded(n * n.log2(), 1), (n * n).into()]);
    }

    println!("{}", Page::new("Two growth rates").chart(chart).heading("Values").table(table));
    Ok(())
}
