//! Tests of the formulas and their costs against an independent implementation in numpy.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use approx::assert_abs_diff_eq;
use faultwise_faultloc::{Method, Results, Study, Version};
use serde::Deserialize;

use crate::fixture;

/// One row of a reference file: the cost of finding one version's fault with one formula. `best`,
/// `average` and `worst` are the fault's rank, depending on how ties are broken.
#[derive(Deserialize)]
struct Expected {
    version: String,
    formula: String,
    elements: usize,
    best: usize,
    average: f64,
    worst: usize,
    exam: f64,
    top1: f64,
    top3: f64,
    top5: f64,
}

fn run_formulas(versions: &[Version]) -> Results<'_> {
    let mut study = Study::new();
    for &method in Method::ALL.iter().filter(|method| matches!(method, Method::Formula(_))) {
        study = study.method(method);
    }
    study.run(versions).unwrap()
}

/// Compares every run with its row in `reference`, which has six formulas for each of the
/// `versions`.
fn assert_matches(results: &Results<'_>, reference: &Path, versions: usize) {
    let mut rows = HashMap::new();
    for record in csv::Reader::from_path(reference).unwrap().records() {
        let row: Expected = record.unwrap().deserialize(None).unwrap();
        if row.formula != "oracle" {
            rows.insert((row.version.clone(), row.formula.clone()), row);
        }
    }
    assert_eq!(rows.len(), 6 * versions);
    for run in results.runs() {
        let version = format!("{}/{}", run.version.program, run.version.name);
        let key = (version, run.method.to_lowercase());
        let row = rows.remove(&key).unwrap();
        let cost = run.cost;
        assert_eq!(
            [cost.elements(), cost.best(), cost.worst()],
            [row.elements, row.best, row.worst],
            "{key:?}"
        );
        let found = [cost.rank(), cost.exam(), cost.top(1), cost.top(3), cost.top(5)];
        let expected = [row.average, row.exam, row.top1, row.top3, row.top5];
        assert_abs_diff_eq!(found[..], expected[..], epsilon = 1e-6);
    }
    assert!(rows.is_empty());
}

#[test]
fn costs_on_the_siemens_programs_match() {
    let versions = Version::open_all(fixture("siemens")).unwrap();
    assert_eq!(versions.len(), 132);
    let results = run_formulas(&versions);
    assert_matches(&results, &fixture("reference/siemens.csv"), 120);

    let ochiai = results.summary("Ochiai");
    let totals = [ochiai.exam(), ochiai.top(1), ochiai.top(5)];
    assert_abs_diff_eq!(totals[..], [17.81, 9.84, 41.73][..], epsilon = 0.005);
    let curve = [10.0, 15.0, 75.0].map(|exam| ochiai.within(exam));
    assert_abs_diff_eq!(curve[..], [52.0, 58.0, 98.0][..], epsilon = 0.51);
    // These numbers are the sums of the columns `average` and `elements` in the reference file.
    assert_abs_diff_eq!(
        ochiai.for_program("schedule").imp(),
        100.0 * 60.666667 / 1431.0,
        epsilon = 1e-6
    );
}

#[test]
fn costs_with_two_faults_match() {
    let versions = Version::open_all(fixture("siemens_pairs.tar.xz")).unwrap();
    assert_matches(&run_formulas(&versions), &fixture("reference/siemens_pairs.csv"), 24);
}

#[test]
#[ignore = "needs FAULTWISE_DATA: the Defects4J spectra"]
fn costs_on_defects4j_match() {
    let data = PathBuf::from(std::env::var_os("FAULTWISE_DATA").expect("FAULTWISE_DATA is set"));
    let versions = Version::open_all(data.join("faultloc/public/defects4j")).unwrap();
    assert_matches(&run_formulas(&versions), &fixture("reference/defects4j.csv"), 63);
}
