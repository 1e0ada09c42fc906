//! Tests of saving invariants, and of checking later runs against them.

use faultwise_core::conformance::{check_cancelling, check_learner};
use faultwise_invariants::{Detector, Invariants, Traces, Verdict, model_file};

use crate::{fixture, infer, noise, samples, texts};

fn table(text: &str) -> Traces {
    Traces::new().bytes("t.csv", text)
}

#[test]
fn a_broken_invariant_comes_with_its_values() {
    let rows =
        |rows: &[&str]| samples("a[]:int[] i:int x:int", rows.iter().map(|row| row.to_string()));
    let mut saved = infer(&rows(&["[4 5]|0|4", "[6 7 8]|2|8", "[9 3]|1|3", "[2]|0|2"]));
    saved.retain(|invariant| invariant.text() == "x == a[i]");
    let checked =
        saved.check(&rows(&["[1 2]|1|2", "[1 2]|1|7", "[1 2]|0|8", "[1 2]|5|0"])).unwrap();
    let outcome = checked.broken().next().unwrap();
    assert_eq!((checked.verdict(), outcome.breaks, outcome.samples), (Verdict::Broken, 2, 3));
    assert_eq!(format!("{:?}", outcome.values), r#"[("x", "7"), ("a[i]", "2"), ("i", "1")]"#);
}

#[test]
fn the_gate_never_passes_without_samples() {
    let odd = |case: &str| Traces::new().file(fixture(&format!("odd-input/{case}.dtrace")));
    let saved = infer(&odd("clean"));
    assert_eq!(saved.check(&odd("crlf")).unwrap().verdict(), Verdict::Held);
    let empty = || Traces::new().bytes("empty.dtrace", "");
    for traces in [
        odd("no-samples"),
        odd("truncated-number"),
        empty(),
        odd("clean").bytes("empty.dtrace", ""),
    ] {
        assert_eq!(saved.check(&traces).unwrap().verdict(), Verdict::Undecided);
    }
    let elsewhere = saved.check(&table("x\n1\n")).unwrap();
    assert_eq!(
        (elsewhere.verdict(), elsewhere.unreached),
        (Verdict::Undecided, vec!["f():::EXIT"])
    );
    let verdict = |saved: Invariants, traces| saved.check(&traces).unwrap().verdict();
    assert_eq!(verdict(infer(&table("x\n1\n")), table("renamed\n1\n")), Verdict::Undecided);
    assert_eq!(verdict(infer(&empty()), odd("clean")), Verdict::Undecided);
}

#[test]
fn a_column_may_turn_from_whole_numbers_to_fractions_and_back() {
    let verdict = |old, new| infer(&table(old)).check(&table(new)).unwrap().verdict();
    assert_eq!(verdict("x\n1\n", "x\n1.5\n"), Verdict::Broken);
    assert_eq!(verdict("x\n1\n1.5\n", "x\n1\n"), Verdict::Held);
    assert_eq!(verdict("x\n1\n", "X\n1\n"), Verdict::Held);
    let doubled = "x,y\n1,2\n2,4\n3,6\n9,18\n";
    assert_eq!(
        (verdict(doubled, "x,y\n1.5,3\n"), verdict(doubled, "x,y\n1.5,4\n")),
        (Verdict::Held, Verdict::Broken)
    );
    assert_eq!(verdict("x\n1\n", "x\n18446744073709551615\n"), Verdict::Broken);
}

#[test]
fn an_address_may_differ_between_runs_but_not_within_one() {
    let run = |addresses: [&str; 2]| samples("p:hashcode", addresses.map(String::from));
    let saved = infer(&run(["0x10", "0x10"]));
    assert_eq!(texts(&saved), ["p has only one value"]);
    assert_eq!(saved.check(&run(["0x20", "0x20"])).unwrap().verdict(), Verdict::Held);
    assert_eq!(saved.check(&run(["0x20", "0x30"])).unwrap().verdict(), Verdict::Broken);
    let two_runs = run(["0x20", "0x20"]).bytes("next.dtrace", "p:::POINT\np\n0x30\n1\n");
    assert_eq!(saved.check(&two_runs).unwrap().verdict(), Verdict::Held);
}

#[test]
fn version_1_of_the_file_opens_and_an_edited_text_is_refused() {
    let path = fixture("files/invariants-1.json");
    let run =
        Traces::new().file(fixture("java/heap.dtrace.xz")).file(fixture("java/ledger.dtrace.xz"));
    let saved = Invariants::open(&path).unwrap();
    assert!(
        saved
            .check(&run)
            .unwrap()
            .outcomes
            .iter()
            .all(|outcome| outcome.samples > 0 && outcome.breaks == 0)
    );
    let edited = std::fs::read_to_string(path).unwrap().replace("this.size >= 0", "this.size >= 1");
    let error = model_file::from_bytes::<Invariants>(edited.as_bytes()).unwrap_err();
    assert!(error.to_string().contains("\"this.size >= 1\" does not match"));
}

#[test]
fn the_detector_keeps_the_contract_of_a_learner() {
    let valid = Traces::new().file(fixture("java/ledger.dtrace.xz"));
    let invalid = Traces::new().file("none");
    let outcomes =
        |found: &Invariants| found.check(&valid).map(|checked| format!("{:?}", checked.outcomes));
    check_learner(&Detector::new(), &valid, &[&invalid], outcomes).unwrap();
    check_cancelling(&Detector::new(), &valid).unwrap();
}

#[test]
fn a_column_that_changes_its_type_or_is_missing_does_not_pass() {
    let saved = infer(&table("id,loss,code\n1,0.5,A\n1,0.5,7\n1,0.5,A\n"));
    for (row, expected) in [
        ("1,0.5,7", Verdict::Held),
        ("1,,", Verdict::Undecided),
        ("1,0.5,404", Verdict::Broken),
        ("1,NaN,A", Verdict::Broken),
        ("1,failed,A", Verdict::Undecided),
    ] {
        let new = table(&format!("id,loss,Code\n{row}\n"));
        assert_eq!(saved.check(&new).unwrap().verdict(), expected, "{row}");
    }
    assert_eq!(saved.check(&table("id\n1\n")).unwrap().verdict(), Verdict::Undecided);
}

#[test]
fn a_table_that_ends_within_a_row_is_cut_off() {
    let saved = infer(&table("x,y,z\n1,25,3\n"));
    let verdict = |text| saved.check(&table(text)).unwrap().verdict();
    assert_eq!(verdict("x,y,z\n1,25,3\n1,2"), Verdict::Undecided);
    assert_eq!(verdict("x,y,z\n1,25,3\n1,25,3"), Verdict::Held);
    assert_eq!(verdict("x,y,z\n1,25,3\n1,25\n"), Verdict::Held);
}

#[test]
fn no_row_of_a_table_is_dropped() {
    let good = "status,ms\nok,10\nok,11\nok,10\n";
    let saved = infer(&table(good));
    for row in ["connection refused,", "total,31", "#tag,", "---,", "timed out,10"] {
        for text in [format!("{good}{row}\n"), format!("{good}\n{row}\nok,11\n")] {
            assert_eq!(saved.check(&table(&text)).unwrap().verdict(), Verdict::Broken, "{text}");
        }
    }
}

#[test]
fn input_that_was_not_examined_does_not_pass() {
    let good = "name,ms\na,10\nb,11\nc,10\nd,11\n";
    let saved = infer(&table(good));
    let verdict = |traces: Traces| saved.check(&traces).unwrap().verdict();
    assert_eq!(verdict(table(good)), Verdict::Held);
    // A row has no value for any invariant, or a second file has none in the whole column.
    assert_eq!(verdict(table(&format!("{good}e,\n"))), Verdict::Undecided);
    assert_eq!(verdict(table(good).bytes("u.csv", "name\ne\nf\n")), Verdict::Undecided);

    let with_gaps = format!("{good}e,NA\n");
    let file = model_file::to_bytes(&infer(&table(&with_gaps))).unwrap();
    let saved: Invariants = model_file::from_bytes(&file).unwrap();
    assert_eq!(saved.check(&table(&with_gaps)).unwrap().verdict(), Verdict::Held);
}

#[test]
fn a_point_that_is_not_reached_or_a_skipped_record_does_not_pass() {
    let declarations =
        "ppt f:::POINT\nvariable x\nrep-type int\n\nppt g:::POINT\nvariable x\nrep-type int\n\n";
    let run = |records: &str| Traces::new().bytes("run.dtrace", format!("{declarations}{records}"));
    let only_f = "f:::POINT\nx\n1\n1\n\n";
    let both = format!("{only_f}g:::POINT\nx\n2\n1\n\n");
    let saved = infer(&run(&both));
    let verdict = |traces: Traces| saved.check(&traces).unwrap().verdict();
    assert_eq!(verdict(run(&both)), Verdict::Held);
    assert_eq!(verdict(run(only_f)), Verdict::Undecided);
    let damaged = run(&format!("{both}f:::POINT\nx\nmany\n1\n\n")).skip_bad_records(true);
    assert_eq!(verdict(damaged), Verdict::Undecided);
}

#[test]
fn identifiers_are_not_numbers() {
    let check = |old, new| infer(&table(old)).check(&table(new)).map(|checked| checked.verdict());
    assert_eq!(check("version\n1.1\n", "version\n1.10\n").unwrap(), Verdict::Broken);
    assert_eq!(check("zip\n02134\n", "zip\n2134\n").unwrap(), Verdict::Broken);
    assert_eq!(check("zip\n2134\n", "zip\n02134\n").unwrap(), Verdict::Undecided);
    assert_eq!(check("price\n1.1\n", "price\n1.10\n").unwrap(), Verdict::Held);
    let error = check("api\n1.1\n", "api\n1.1\n1.10\n").unwrap_err().to_string();
    assert!(error.contains("line 3") && error.contains("ambiguous"), "{error}");
}

#[test]
fn saved_accents_match_in_either_normal_form() {
    let file = model_file::to_bytes(&infer(&table("café\néchec\n"))).unwrap();
    let decomposed = String::from_utf8(file).unwrap().replace('é', "e\u{301}");
    let saved: Invariants = model_file::from_bytes(decomposed.as_bytes()).unwrap();
    assert_eq!(saved.check(&table("café\ne\u{301}chec\n")).unwrap().verdict(), Verdict::Held);
}

#[test]
fn floats_that_are_near_suggest_no_inequality_and_break_none() {
    let run = |last: &str| {
        let apart = (1..40).map(|row| format!("{}.5|{}.25", noise(row, 1), noise(row, 2)));
        samples("x:double y:double", apart.chain([last.to_owned()]))
    };
    let saved = infer(&run("1|2"));
    assert!(texts(&saved).contains(&"x != y"));
    for last in ["1023.99|1024.09", "1e-9|-1e-9"] {
        assert!(!texts(&infer(&run(last))).contains(&"x != y"), "{last}");
        assert_eq!(saved.check(&run(last)).unwrap().verdict(), Verdict::Held);
    }
}

#[test]
fn it_does_not_matter_which_return_a_run_takes_first() {
    let run = |records: [&str; 2]| {
        let x = "variable x\nrep-type int\n";
        let local = "variable local\nrep-type int\n";
        let text = format!("ppt f():::EXIT1\n{x}\nppt f():::EXIT2\n{x}{local}\n");
        Traces::new().bytes("f.dtrace", text + &records.concat())
    };
    let first = "f():::EXIT1\nx\n1\n1\n\n";
    let second = "f():::EXIT2\nx\n1\n1\nlocal\n5\n1\n\n";
    let saved = infer(&run([second, first]));
    let verdict = |records| saved.check(&run(records)).unwrap().verdict();
    assert_eq!(verdict([first, second]), Verdict::Held);
    assert_eq!(verdict([first, &second.replace('5', "6")]), Verdict::Broken);
}

#[test]
fn a_column_in_another_unit_does_not_pass() {
    let file = model_file::to_bytes(&infer(&table("latency\n5 ms\n5 ms\n5 ms\n"))).unwrap();
    let saved: Invariants = model_file::from_bytes(&file).unwrap();
    let verdict = |text| saved.check(&table(text)).unwrap().verdict();
    assert_eq!(verdict("latency\n5 ms\n"), Verdict::Held);
    assert_eq!(verdict("latency\n5 s\n5 s\n"), Verdict::Undecided);
}
