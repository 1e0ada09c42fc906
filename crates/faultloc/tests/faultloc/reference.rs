//! The formulas and their costs, against an independent implementation in numpy.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use approx::assert_abs_diff_eq;
use faultwise_faultloc::{Method, Results, Study, Version};

use crate::fixture;

type Row = (String, String, usize, usize, f64, usize, f64, f64, f64, f64);

fn formulas(versions: &[Version]) -> Results<'_> {
    let formulas = Method::ALL.iter().filter(|method| matches!(method, Method::Formula(_)));
    formulas.copied().fold(Study::new(), Study::method).run(versions).unwrap()
}

fn assert_matches(results: &Results<'_>, reference: &Path, versions: usize) {
    let mut expected: HashMap<_, _> = (csv::Reader::from_path(reference).unwrap().deserialize())
        .map(|row: Result<Row, _>| row.unwrap())
        .filter(|row| row.1 != "oracle")
        .map(|row| ((row.0.clone(), row.1.clone()), row))
        .collect();
    assert_eq!(expected.len(), 6 * versions);
    for run in results.runs() {
        let key =
            (format!("{}/{}", run.version.program, run.version.name), run.method.to_lowercase());
        let (_, _, elements, best, rank, worst, exam, top1, top3, top5) =
            expected.remove(&key).unwrap();
        let cost = run.cost;
        assert_eq!(
            (cost.elements(), cost.best(), cost.worst()),
            (elements, best, worst),
            "{key:?}"
        );
        let found = [cost.rank(), cost.exam(), cost.top(1), cost.top(3), cost.top(5)];
        assert_abs_diff_eq!(found[..], [rank, exam, top1, top3, top5][..], epsilon = 1e-6);
    }
    assert!(expected.is_empty());
}

#[test]
fn siemens() {
    let versions = Version::open_all(fixture("siemens")).unwrap();
    assert_eq!(versions.len(), 132);
    let results = formulas(&versions);
    assert_matches(&results, &fixture("reference/siemens.csv"), 120);

    let ochiai = results.of("Ochiai");
    let totals = [ochiai.exam(), ochiai.top(1), ochiai.top(5)];
    assert_abs_diff_eq!(totals[..], [17.81, 9.84, 41.73][..], epsilon = 0.005);
    let curve = [10.0, 15.0, 75.0].map(|exam| ochiai.within(exam));
    assert_abs_diff_eq!(curve[..], [52.0, 58.0, 98.0][..], epsilon = 0.51);
    // The sums of the columns `average` and `elements` in the reference file.
    assert_abs_diff_eq!(ochiai.on("schedule").imp(), 100.0 * 60.666667 / 1431.0, epsilon = 1e-6);
}

#[test]
fn two_faults() {
    let versions = Version::open_all(fixture("siemens_pairs.tar.xz")).unwrap();
    assert_matches(&formulas(&versions), &fixture("reference/siemens_pairs.csv"), 24);
}

#[test]
#[ignore = "needs FAULTWISE_DATA: the Defects4J spectra"]
fn defects4j() {
    let data = PathBuf::from(std::env::var_os("FAULTWISE_DATA").expect("FAULTWISE_DATA is set"));
    let versions = Version::open_all(data.join("faultloc/public/defects4j")).unwrap();
    assert_matches(&formulas(&versions), &fixture("reference/defects4j.csv"), 63);
}
