//! Tests of the trend statistics, against reference answers and brute force.

use approx::{assert_relative_eq, relative_eq};
use faultwise_aging::Series;
use faultwise_aging::trend::{Line, MannKendall, Sen, Trend, TrendError};
use faultwise_core::strategies::seeded;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::Value;

use crate::{fixture, json, recorded};

/// Returns each reference series, with the statistics that pymannkendall and scipy computed for it.
fn reference_series() -> Vec<(Series, Value)> {
    let numbers = |list: &Value| serde_json::from_value::<Vec<f64>>(list.clone()).unwrap();
    let series = |entry: &Value| match entry["file"].as_str() {
        Some(file) => recorded(file),
        None => Series::new(numbers(&entry["seconds"]).into_iter().zip(numbers(&entry["bytes"])))
            .unwrap(),
    };
    let reference = json(&fixture("reference_stats.json"));
    let entries = reference["series"].as_array().unwrap();
    assert_eq!(entries.len(), 14);
    entries.iter().map(|entry| (series(entry), entry.clone())).collect()
}

/// Compares one of our figures with `entry[method][field]`.
#[track_caller]
fn assert_matches(entry: &Value, method: &str, field: &str, ours: Option<f64>) {
    let theirs = entry[method][field].as_f64();
    let close = match (ours, theirs) {
        (Some(a), Some(b)) => relative_eq!(a, b, epsilon = 1e-12, max_relative = 1e-9),
        _ => ours == theirs,
    };
    assert!(close, "{} {} {method} {field}: {ours:?}, {theirs:?}", entry["name"], entry["file"]);
}

fn assert_test_matches(entry: &Value, method: &str, trend: Trend, line: Line) {
    // On a constant series pymannkendall's corrected variance is NaN, and ours 0.
    let variance =
        (trend.variance != 0.0 || !method.starts_with("hamed")).then_some(trend.variance);
    assert_matches(entry, method, "s", Some(trend.s as f64));
    assert_matches(entry, method, "var_s", variance);
    assert_matches(entry, method, "z", trend.z());
    assert_matches(entry, method, "p", trend.p());
    assert_matches(entry, method, "tau", Some(trend.tau));
    assert_matches(entry, method, "slope", Some(line.slope));
    assert_matches(entry, method, "intercept", Some(line.intercept));
}

#[test]
fn tests_by_row_match_pymannkendall() {
    for (series, entry) in reference_series() {
        let rows = Series::evenly_spaced(series.values()).unwrap();
        let line = Sen::new().line(&rows).unwrap();
        for (method, test) in [
            ("original", MannKendall::new()),
            ("hamed_rao", MannKendall::hamed_rao(None)),
            ("hamed_rao_lag3", MannKendall::hamed_rao(Some(3))),
        ] {
            assert_test_matches(&entry, method, test.test(&rows).unwrap(), line);
        }
        let period = entry["period"].as_f64().unwrap();
        let trend = MannKendall::seasonal(period, period as usize).test(&rows).unwrap();
        let line = Sen::seasonal(period, period as usize).line(&rows).unwrap();
        assert_test_matches(&entry, "seasonal", trend, Line { slope: line.slope * period, ..line });
    }
}

#[test]
fn statistics_by_time_match_scipy() {
    for (series, entry) in reference_series() {
        let line = Sen::new().line(&series).unwrap();
        let [low, high] = Sen::new().interval(&series, 0.95).unwrap();
        let fields =
            [("slope", line.slope), ("intercept", line.intercept), ("low", low), ("high", high)];
        for (field, ours) in fields {
            assert_matches(&entry, "theilslopes_95", field, Some(ours));
        }

        // scipy makes no continuity correction, and its tau-b also leaves out pairs of equal value.
        let trend = MannKendall::new().test(&series).unwrap();
        let mut uncorrected = trend;
        uncorrected.s += trend.s.signum();
        let p = if trend.variance > 0.0 { uncorrected.p() } else { None };
        assert_matches(&entry, "kendalltau", "p", p);
        let values = series.values();
        let differing = |(i, a): (usize, &f64)| values[..i].iter().filter(|b| a != *b).count();
        let pairs = values.iter().enumerate().map(differing).sum::<usize>() as f64;
        let tau_b = (trend.tau * trend.s as f64 / pairs).sqrt().copysign(trend.tau);
        assert_matches(&entry, "kendalltau", "tau_b", Some(tau_b).filter(|tau| tau.is_finite()));
    }
}

#[test]
fn a_cycle_alone_is_not_a_seasonal_trend() {
    let times = (0..2000).map(|i| f64::from(i) * 0.37);
    let series = Series::new(times.map(|t| (t, (t % 400.0 / 50.0).floor()))).unwrap();
    assert!(MannKendall::new().test(&series).unwrap().p().unwrap() < 1e-6);
    assert_eq!(MannKendall::seasonal(400.0, 8).test(&series).unwrap().s, 0);
}

#[test]
fn series_without_pairs_and_bad_settings_are_errors() {
    for samples in [vec![], vec![(1.0, 2.0)], vec![(1.0, 2.0), (1.0, 3.0)]] {
        let series = Series::new(samples).unwrap();
        assert_eq!(MannKendall::hamed_rao(None).test(&series), Err(TrendError::NoPairs));
        assert_eq!(Sen::new().line(&series), Err(TrendError::NoPairs));
        assert_eq!(Sen::new().interval(&series, 0.9), Err(TrendError::NoPairs));
    }
    let series = Series::evenly_spaced([1.0, 2.0]).unwrap();
    assert!(matches!(Sen::new().interval(&series, 1.0), Err(TrendError::Setting(_))));
    assert!(matches!(Sen::seasonal(0.0, 4).line(&series), Err(TrendError::Setting(_))));
    assert!(matches!(MannKendall::seasonal(4.0, 0).test(&series), Err(TrendError::Setting(_))));
    assert!(Series::new([(0.0, f64::NAN)]).is_err());
}

/// Generates samples. Few distinct times and values make slopes tie, and many make them differ.
fn tied_or_not() -> impl Strategy<Value = Vec<(f64, f64)>> {
    let sizes = || prop_oneof![Just(3), Just(20), Just(1_000_000)];
    (sizes(), sizes()).prop_flat_map(|(times, values): (i32, i32)| {
        let sample = (0..times, -values..values);
        vec(sample.prop_map(|(t, y)| (f64::from(t) / 8.0, f64::from(y) * 0.1)), 2..250)
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn selection_agrees_with_listing_every_pair(samples in tied_or_not()) {
        let pairs = samples.iter().flat_map(|a| samples.iter().map(move |b| (b.0 - a.0, b.1 - a.1)));
        let mut slopes: Vec<f64> = pairs.filter(|d| d.0 > 0.0).map(|d| d.1 / d.0).collect();
        prop_assume!(!slopes.is_empty());
        slopes.sort_by(f64::total_cmp);
        let median = slopes[(slopes.len() - 1) / 2].midpoint(slopes[slopes.len() / 2]);
        let s: i64 = slopes.iter().map(|&m| i64::from(m > 0.0) - i64::from(m < 0.0)).sum();

        let series = Series::new(samples).unwrap();
        let slope = Sen::new().line(&series).unwrap().slope;
        assert_relative_eq!(slope, median, epsilon = 1e-12, max_relative = 1e-12);
        prop_assert_eq!(MannKendall::new().test(&series).unwrap().s, s);
        let [low, high] = Sen::new().interval(&series, 0.9).unwrap();
        prop_assert!(low <= slope && slope <= high);
    }
}
