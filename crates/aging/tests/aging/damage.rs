//! A damaged file must either be refused or give a result that can be used without a panic.

use faultwise_aging::forecast::{Forecaster, Method};
use faultwise_aging::read::Reader;
use faultwise_aging::{Check, Predictor, Silent, model_file};
use faultwise_core::strategies::{damaged, seeded};
use faultwise_io::Input;
use proptest::prelude::*;

use crate::fixture;

/// If the reader accepts `file`, asserts that each series gives a consistent assessment and
/// forecast.
fn check_and_forecast_if_readable(file: &[u8]) {
    let Ok(all_series) = Reader::new().parse(&String::from_utf8_lossy(file)) else { return };
    assert!(all_series.iter().any(|measured| !measured.series.samples().is_empty()));
    for measured in all_series {
        let series = &measured.series;
        let limit = measured.limit.map(|limit| limit.bytes);
        let assessment = Check::new().limit(limit.unwrap_or(1e9)).assess(series).unwrap();
        assert!(!assessment.bytes_per_second.is_nan());
        assert!(
            assessment.exhaustion.is_none_or(|exhaustion| exhaustion.low <= exhaustion.seconds
                && exhaustion.seconds <= exhaustion.high)
        );
        if let Ok(forecast) =
            Method::Autoregression.forecast(series, series.span() / 9.0, 0, &Silent)
        {
            assert!(
                forecast
                    .points
                    .iter()
                    .all(|point| point.low <= point.bytes && point.bytes <= point.high)
            );
        }
    }
}

/// If `file` loads as a forecaster, runs it. It may return an error, but must not panic.
fn predict_if_loadable(file: &[u8]) {
    if let Ok(model) = model_file::from_bytes::<Forecaster>(file) {
        let values = [1.0, 2.0, 4.0, 3.0, 5.0, 6.0];
        _ = (model.predict(&values), model.replay(&values, 5));
    }
}

/// The files to damage: the first 40 lines of each fixture, a reply of `sadf -j`, and an old GC
/// log.
fn valid_input_files() -> Vec<String> {
    let mut paths: Vec<_> =
        fixture("raw").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.extend(["recording-v1.csv", "bookshop.csv"].map(fixture));
    let first_lines = |path| {
        let text = Input::open(path).unwrap().into_text().unwrap();
        text.split_inclusive('\n').take(40).collect::<String>()
    };
    let sadf_json = r#"{"sysstat":{"hosts":[{"statistics":[{"timestamp":{"date":"2024-01-31",
        "time":"13:45:00"},"memory":{"memused":1024,"memused-percent":12.5}}]}]}}"#;
    let legacy_gc_log =
        "1.9: [GC [PSYoungGen: 6144K->1001K(7168K)] 6144K->1001K(23552K), 0.004 secs]\n";
    paths.into_iter().map(first_lines).chain([sadf_json.into(), legacy_gc_log.repeat(3)]).collect()
}

/// The saved forecasters to damage, one of each kind.
fn stored_forecasters() -> [Vec<u8>; 2] {
    ["linear", "network"]
        .map(|kind| std::fs::read(fixture(&format!("forecaster-{kind}-v1.json"))).unwrap())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_damaged_file_is_refused_or_usable(file in damaged(valid_input_files())) {
        check_and_forecast_if_readable(&file);
    }

    #[test]
    fn a_damaged_forecaster_is_refused_or_usable(file in damaged(stored_forecasters())) {
        predict_if_loadable(&file);
    }
}
