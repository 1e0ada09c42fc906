//! Times one trend statistic on one file, for `benches/versus aging`, which compares it with other
//! libraries. The z score or the slope is printed too, to show that the answers agree.

use faultwise_aging::Series;
use faultwise_aging::read::Reader;
use faultwise_aging::trend::{MannKendall, Sen, TrendError};
use faultwise_benches::{arguments, min_time, report};

/// The number of samples in one cycle, for the seasonal test.
const PERIOD: usize = 120;

/// Returns the z score of a Mann-Kendall test. As in pymannkendall, it also fits Sen's line, and
/// the row number is the time.
fn z_score(values: &[f64], test: MannKendall, sen: Sen) -> Result<f64, Box<dyn std::error::Error>> {
    let rows = Series::evenly_spaced(values.iter().copied())?;
    std::hint::black_box(sen.line(&rows)?);
    Ok(test.test(&rows)?.z().unwrap_or(f64::NAN))
}

fn slope_with_interval(series: &Series) -> Result<f64, TrendError> {
    std::hint::black_box(Sen::new().interval(series, 0.95)?);
    Ok(Sen::new().line(series)?.slope)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [case, file] = &arguments()[..] else {
        eprintln!("usage: aging original|hamed_rao|seasonal|theilslopes FILE");
        return Ok(());
    };
    let series = Reader::new().open(file)?.remove(0).series;
    let values = series.values();
    let period = PERIOD as f64;
    let (seconds, quality) = min_time(|| match case.as_str() {
        "original" => z_score(&values, MannKendall::new(), Sen::new()),
        "hamed_rao" => z_score(&values, MannKendall::hamed_rao(None), Sen::new()),
        "seasonal" => {
            z_score(&values, MannKendall::seasonal(period, PERIOD), Sen::seasonal(period, PERIOD))
        }
        "theilslopes" => Ok(slope_with_interval(&series)?),
        _ => Err(format!("no case is called {case}").into()),
    });
    report(seconds, quality?);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(peak) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
        eprintln!("{case}: our peak memory is {}", peak.trim());
    }
    Ok(())
}
