//! Tests of reading histories in CSV.

use std::fs;

use faultwise_core::strategies::{damaged, seeded};
use faultwise_testselect::History;
use proptest::prelude::*;

const CHANGES: &str = "build,path\n2,a.rs\n10,\n2,b.rs\n";
const RESULTS: &str = "build,test,outcome,seconds\n2,a,pass,0.5\n2,b,fail,1\n10,a,skip,\n";

fn read(changes: impl AsRef<[u8]>, results: impl AsRef<[u8]>) -> Result<History, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("changes.csv"), changes).unwrap();
    fs::write(folder.path().join("results.csv"), results).unwrap();
    History::open(folder.path()).map_err(|error| error.to_string())
}

#[test]
fn the_order_and_spelling_of_rows_do_not_matter() {
    let clean = read(CHANGES, RESULTS).unwrap();
    let untidy = "Results\n\nTest;Build;Seconds;Outcome\r\nb;2;1;FAILED\r\na;1.00E+01;;Skipped\r\n\r\na;2;0,5;Pass\r\n";
    assert_eq!(read(CHANGES, untidy).unwrap(), clean);
    let sizes: Vec<_> = clean
        .builds()
        .map(|(id, change, results)| (id, change.paths().len(), results.len()))
        .collect();
    assert_eq!(sizes, [("2", 2, 2), ("10", 0, 1)]);
}

#[test]
fn a_bad_row_is_refused_with_its_file_and_line() {
    for (row, cause) in [
        ("3,a,pass,1", "is not in changes.csv"),
        ("x,a,pass,1", "is not a whole number"),
        ("2,a,pas,1", "is not pass, fail"),
        ("2,,pass,1", "has no name"),
        ("2,a,pass", "has no seconds"),
        ("2,a,pass,soon", "is not a number"),
    ] {
        let error =
            read(CHANGES, format!("build,test,outcome,seconds\n2,b,pass,1\n{row}\n")).unwrap_err();
        assert!(
            error.contains("results.csv") && error.contains("line 3") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn the_format_of_times_does_not_matter_unless_it_is_ambiguous() {
    let with_time = |time| {
        read(
            format!("build;timestamp;path\n2;{time};a.rs\n"),
            "build,test,outcome,seconds\n2,a,pass,1\n",
        )
    };
    for time in ["31.01.2024 10:00", "1/31/2024 10:00 AM", "1706695200", "1706695200000"] {
        assert_eq!(with_time(time), with_time("2024-01-31T10:00:00Z"));
    }
    assert_eq!(with_time("45322,5"), with_time("2024-01-31 12:00"));
    assert_ne!(with_time(""), with_time("2024-01-31"));
    assert!(with_time("01/02/2024").unwrap_err().contains("ambiguous"));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damaged_tables_are_read_or_refused_by_name(
        changes in damaged([CHANGES, "build;timestamp;path\n2;31.01.2024;a\n10;01.02.2024;\n"]),
        results in damaged([RESULTS]),
    ) {
        for outcome in [read(&changes, RESULTS), read(CHANGES, &results)] {
            match outcome {
                Ok(history) => {
                    let mut results = history.builds().flat_map(|(_, _, results)| results);
                    prop_assert!(results.all(|result| result.seconds.is_finite()));
                }
                Err(message) => prop_assert!(message.contains(".csv"), "{}", message),
            }
        }
    }
}
