//! A damaged file must either be refused or give a result that can be used without a panic.

use faultwise_aging::forecast::{Forecaster, Method};
use faultwise_aging::read::Reader;
use faultwise_aging::{Check, Predictor, Silent, model_file};
use faultwise_core::strategies::{damaged, seeded};
use faultwise_io::Input;
use proptest::prelude::*;

use crate::fixture;

fn use_record(file: &[u8]) {
    let Ok(read) = Reader::new().parse(&String::from_utf8_lossy(file)) else { return };
    assert!(read.iter().any(|measured| !measured.series.samples().is_empty()));
    for measured in read {
        let series = &measured.series;
        let limit = measured.limit.map(|limit| limit.bytes);
        let found = Check::new().limit(limit.unwrap_or(1e9)).assess(series).unwrap();
        assert!(!found.bytes_per_second.is_nan());
        assert!(
            found.exhaustion.is_none_or(|end| end.low <= end.seconds && end.seconds <= end.high)
        );
        if let Ok(ahead) = Method::Autoregression.forecast(series, series.span() / 9.0, 0, &Silent)
        {
            assert!(ahead.points.iter().all(|at| at.low <= at.bytes && at.bytes <= at.high));
        }
    }
}

fn use_stored(file: &[u8]) {
    if let Ok(model) = model_file::from_bytes::<Forecaster>(file) {
        let values = [1.0, 2.0, 4.0, 3.0, 5.0, 6.0];
        _ = (model.predict(&values), model.replay(&values, 5));
    }
}

/// The first lines of each recorded format, and whole replies in JSON.
fn records() -> Vec<String> {
    let mut paths: Vec<_> =
        fixture("raw").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.extend(["recording-v1.csv", "bookshop.csv"].map(fixture));
    let start = |path| {
        let text = Input::open(path).unwrap().into_text().unwrap();
        text.split_inclusive('\n').take(40).collect::<String>()
    };
    let sadf = r#"{"sysstat":{"hosts":[{"statistics":[{"timestamp":{"date":"2024-01-31",
        "time":"13:45:00"},"memory":{"memused":1024,"memused-percent":12.5}}]}]}}"#;
    let legacy = "1.9: [GC [PSYoungGen: 6144K->1001K(7168K)] 6144K->1001K(23552K), 0.004 secs]\n";
    paths.into_iter().map(start).chain([sadf.into(), legacy.repeat(3)]).collect()
}

fn stored() -> [Vec<u8>; 2] {
    ["linear", "network"]
        .map(|kind| std::fs::read(fixture(&format!("forecaster-{kind}-v1.json"))).unwrap())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_damaged_file_is_refused_or_usable(file in damaged(records())) {
        use_record(&file);
    }

    #[test]
    fn a_damaged_forecaster_is_refused_or_usable(file in damaged(stored())) {
        use_stored(&file);
    }
}
