//! Tests that a damaged file either gives an error that names it, or can be used without a panic.

use faultwise_core::strategies::{damaged, seeded};
use faultwise_invariants::rank::Ranker;
use faultwise_invariants::{Detector, Invariants, Learner, Traces, model_file};
use proptest::prelude::*;

use crate::{fixture, infer};

/// A small trace in version 1 of Daikon's format.
const VERSION_1: &str =
    "VarComparability\nimplicit\n\nDECLARE\nC.f():::ENTER\nx\nint # isParam=true\nint\n1
k\nint\nint = 4\n2\n\nDECLARE\nC.f():::EXIT3\nx\nint\nint\n1\nreturn\nboolean\nboolean\n3\n
C.f():::ENTER\nx\n2\n1\n\nC.f():::EXIT3\nx\n3\n1\nreturn\ntrue\n1\n\n";
const TABLE: &str =
    "n,twice,share,ok,name\n1,2,0.5,true,a\n2,4,0.25,false,b\n3,6,,true,a\n5,10,1e3,true,c\n";

/// Returns a small trace in version 2 of Daikon's format.
fn version_2() -> String {
    let mut text = String::from(
        "decl-version 2.0\nvar-comparability implicit\n\nppt C:::OBJECT\nppt-type object
variable a[..]\n rep-type int[]\n min-length 1\n\nppt C.f():::ENTER\nparent parent C:::OBJECT 1
variable a[..]\n rep-type int[]\n comparability 1[2]\n parent C:::OBJECT 1
variable i\n rep-type int\n comparability 2\n min-value 0\n valid-values [0 1 2]
variable u\n rep-type double\nvariable s\n rep-type java.lang.String
\nppt C.f():::EXIT1\nvariable return\n rep-type int\nvariable p\n rep-type hashcode\n",
    );
    for call in 0..8 {
        let i = call % 3;
        let nonce = format!("this_invocation_nonce\n{call}");
        text += &format!(
            "\nC.f():::ENTER\n{nonce}\na[..]\n[1 {call} 9]\n1\ni\n{i}\n1\nu\n{call}.5\n1\ns\n\"\\u00e9\"\n1\n"
        );
        text += &format!("\nC.f():::EXIT1\n{nonce}\nreturn\n{}\n1\np\n0x10\n1\n", 2 * i + 1);
    }
    text
}

/// Infers, saves, checks and ranks the invariants of `file`. Its length varies the settings.
fn infer_and_check(file: &[u8]) {
    let traces = Traces::new().bytes("file", file).skip_bad_records(file.len().is_multiple_of(2));
    let detector = Detector::new().first_elements(true).all_ranges(file.len().is_multiple_of(3));
    match detector.suspects(&traces) {
        Ok(suspects) => {
            let stored = model_file::to_bytes(suspects.invariants()).unwrap();
            let saved: Invariants = model_file::from_bytes(&stored).unwrap();
            let checked = saved.check(&traces).unwrap();
            assert_eq!(checked.broken().next(), None);
            let ranked = Ranker::pretrained().rank(&suspects).unwrap();
            assert!(ranked.iter().all(|ranked| ranked.score.is_finite()));
        }
        Err(error) => assert!(error.to_string().starts_with("file"), "{error}"),
    }
}

fn load_and_use(file: &[u8]) {
    let traces = Traces::new().bytes("a.dtrace", version_2()).bytes("b.csv", TABLE);
    if let Ok(saved) = model_file::from_bytes::<Invariants>(file) {
        saved.check(&traces).unwrap();
    }
    if let Ok(ranker) = model_file::from_bytes::<Ranker>(file) {
        _ = ranker.rank(&ranker.method().detector().suspects(&traces).unwrap());
    }
}

/// Returns the contents of valid files of invariants and of rankers.
fn stored() -> Vec<Vec<u8>> {
    let found = [version_2(), TABLE.into()].map(|text| infer(&Traces::new().bytes("file", text)));
    let rankers = ["logistic", "svc", "svr"].map(|name| fixture(&format!("files/{name}-1.json")));
    let found = found.iter().map(|found| model_file::to_bytes(found).unwrap());
    found.chain(rankers.map(|path| std::fs::read(path).unwrap())).collect()
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_trace_or_table_is_refused_or_usable(file in damaged([VERSION_1, &version_2(), TABLE])) {
        infer_and_check(&file);
    }

    #[test]
    fn a_damaged_saved_file_is_refused_or_usable(file in damaged(stored())) {
        load_and_use(&file);
    }
}

#[test]
fn the_undamaged_samples_are_valid() {
    for sample in [VERSION_1, &version_2(), TABLE] {
        let found = Detector::new().fit(&Traces::new().bytes("file", sample)).unwrap();
        assert!(!found.all().is_empty() && found.notes().is_empty(), "{:?}", found.notes());
    }
}
