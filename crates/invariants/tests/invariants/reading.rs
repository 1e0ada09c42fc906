//! Tests of reading traces and tables, both valid and damaged.

use std::io::Write;
use std::ops::ControlFlow;

use faultwise_core::strategies::seeded;
use faultwise_invariants::{Detector, Learner, Note, Progress, TraceError, Traces};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{fixture, infer, texts};

/// The only invariant of `odd-input/clean.dtrace`. The other traces there are variations of it.
const INVARIANT: &str = "return - 2 * orig(x) - 1 == 0";

fn odd_input(case: &str) -> Traces {
    Traces::new().file(fixture(&format!("odd-input/{case}.dtrace")))
}

fn error(traces: &Traces) -> String {
    Detector::new().fit(traces).unwrap_err().to_string()
}

fn table(text: &str) -> Traces {
    Traces::new().bytes("t.csv", text)
}

#[test]
fn unusual_traces_give_the_right_invariants_and_notes() {
    for (case, invariants, note) in [
        ("clean", &[INVARIANT][..], ""),
        ("crlf", &[INVARIANT], ""),
        ("nonsensical", &[INVARIANT], ""),
        ("missing-exit", &[INVARIANT], "f():::ENTER: 1 call never returned"),
        ("truncated-record", &[INVARIANT], "line 371: the file is cut off"),
        ("truncated-number", &[INVARIANT], "line 371: the file is cut off"),
        ("no-samples", &[], "there were no samples"),
        ("nan", &["return != orig(x)"], "a NaN was seen in return"),
        ("infinity", &["return >= orig(x)"], ""),
        ("big-integers", &["return == 1  (mod 2)", "return > orig(x)"], ""),
        ("near-equal-floats", &["20 * return - 20 * orig(x) - 1 == 0"], ""),
    ] {
        let found = infer(&odd_input(case));
        assert_eq!(texts(&found), invariants, "{case}");
        let first_note = found.notes().first().map(Note::to_string).unwrap_or_default();
        assert!(
            first_note.contains(note) && first_note.is_empty() == note.is_empty(),
            "{case}: {first_note}"
        );
    }
}

#[test]
fn a_damaged_record_is_an_error_unless_it_is_to_be_skipped() {
    for (case, message) in [
        ("exit-without-enter", "line 364: f():::EXIT1 has no entry with nonce 99 before it"),
        ("wrong-variable", "line 197: expected the variable x of f():::ENTER, found \"y\""),
        ("bad-number", "line 208: \"6x1\" is not a valid integer, which return has to be"),
    ] {
        assert!(
            error(&odd_input(case)).ends_with(&format!("{case}.dtrace, {message}")),
            "{}",
            error(&odd_input(case))
        );
        let found = infer(&odd_input(case).skip_bad_records(true));
        assert_eq!(texts(&found), [INVARIANT]);
        assert!(found.notes()[0].to_string().ends_with(message));
    }
}

#[test]
fn a_trace_that_is_cut_anywhere_gives_nothing_false() {
    let complete = std::fs::read(fixture("odd-input/clean.dtrace")).unwrap();
    for length in 900..complete.len() {
        let found = infer(&Traces::new().bytes("cut.dtrace", &complete[..length]));
        assert!(texts(&found).contains(&INVARIANT), "{length}");
        let at_boundary = complete[..length].ends_with(b"\n1")
            || complete[..length].trim_ascii_end().ends_with(b"\n1");
        assert!(at_boundary || matches!(found.notes()[0], Note::CutOff { .. }), "{length}");
    }
}

#[test]
fn a_cut_off_gzip_keeps_the_records_before_the_cut() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(&std::fs::read(fixture("odd-input/clean.dtrace")).unwrap()).unwrap();
    let packed = packer.finish().unwrap();
    for name in ["run.dtrace.gz", "unnamed"] {
        let found = infer(&Traces::new().bytes(name, &packed[..packed.len() - 30]));
        assert!(
            texts(&found) == [INVARIANT] && matches!(found.notes()[0], Note::CutOff { .. }),
            "{name}: {found:?}"
        );
    }
}

#[test]
fn version_1_has_comparability_constants_and_calls_without_nonces() {
    let variables = "n\nint\nint\n1\nm\nint\nint\n2\nLIMIT\nint\nint = 9\n1\n";
    let declarations = format!(
        "VarComparability\nimplicit\n\nDECLARE\nf:::ENTER\n{variables}\nDECLARE\nf:::EXIT3\n{variables}"
    );
    let record = |place, n: i32| format!("f:::{place}\nn\n{n}\n1\nm\n{n}\n1\n\n");
    let nested = (0..8).map(|n| record("ENTER", n)).chain((0..8).rev().map(|n| record("EXIT3", n)));
    let traces = Traces::new().bytes("run.dtrace", nested.collect::<String>());
    assert!(error(&traces).contains("line 1: \"f:::ENTER\" is not a declared point"));
    let found = infer(&traces.bytes("f.decls", declarations));
    assert_eq!(texts(&found), ["n < LIMIT", "n == orig(n)", "m == orig(m)", "n < LIMIT"]);
}

#[test]
fn what_holds_of_an_object_or_an_exit_is_not_repeated_below_it() {
    let found = infer(&Traces::new().file(fixture("java/ledger.dtrace.xz")));
    let points = |text| {
        Vec::from_iter(
            found
                .all()
                .iter()
                .filter(|invariant| invariant.text() == text)
                .map(|invariant| invariant.point()),
        )
    };
    assert_eq!(
        points("this.paidIn - this.paidOut - this.balance == 0"),
        ["Workload$Ledger:::OBJECT"]
    );
    assert_eq!(points("return == false"), ["Workload$Ledger.withdraw(int):::EXIT43"]);
    assert!(points("this.rate == orig(this.rate)").iter().all(|point| point.ends_with("EXIT")));
}

#[test]
fn a_constant_is_stated_where_only_equalities_would_imply_it() {
    let found = infer(&Traces::new().file(fixture("java/heap.dtrace.xz")));
    assert!(found.all().iter().any(|invariant| invariant.point().ends_with("Heap():::EXIT")
        && invariant.text() == "this.size == 0"));
}

#[test]
fn what_a_declaration_says_is_left_out_only_if_it_is_true() {
    let found = |list: &str, number: i32| {
        let declaration = "ppt p:::POINT\nvariable a[..]\n rep-type int[]\n valid-values [0]\n \
            min-length 1\n max-length 1\nvariable x\n rep-type int\n min-value 4\n max-value 4\n";
        let trace = format!("{declaration}\np:::POINT\na[..]\n{list}\n1\nx\n{number}\n1\n");
        texts(&infer(&Traces::new().bytes("d.dtrace", trace))).join("; ")
    };
    assert_eq!((found("[0]", 4), found("[7]", 5)), (String::new(), "a[] == [7]; x == 5".into()));
}

#[test]
fn bad_declarations_are_named() {
    let declare =
        |body: &str| error(&Traces::new().bytes("d.decls", format!("ppt p:::POINT\n{body}\n")));
    assert_eq!(
        declare("variable x\n  rep-type quad"),
        "d.decls, line 3: \"quad\" is not a valid rep-type"
    );
    assert_eq!(declare("variable x"), "d.decls, line 2: the variable x has no rep-type");
    assert!(declare(&"variable x\n rep-type int\n".repeat(2)).ends_with("x is declared twice"));
    assert!(
        declare("\nppt p:::POINT\nvariable x\n rep-type int").ends_with("with other variables")
    );
}

#[test]
fn a_table_has_numbers_booleans_and_text() {
    let expected =
        ["paid == true", "shop one of { \"east\", \"west\" }", "2 * total - 5 * count == 0"];
    for text in [
        "count,total,paid,shop\n1,2.5,true,east\n2,5,TRUE,west\n3,7.5,true,\n7,17.5,true,east\n",
        "Orders\n\ncount;total;paid;shop\n1;2,5;true;east\n2;5;true;west\n\n3;7,5;true;\n7;17,5;true;east\n",
    ] {
        assert_eq!(texts(&infer(&table(text))), expected);
        assert_eq!(texts(&infer(&Traces::new().bytes("unnamed", text))), expected);
    }
    assert_eq!(texts(&infer(&table("x\n9007199254740993\n"))), ["x == 9007199254740993"]);
    assert_eq!(
        texts(&infer(&table("x\n1\n").bytes("u.csv", "x\n1.5\n"))),
        ["x one of { 1.0, 1.5 }"]
    );
    assert_eq!(texts(&infer(&table("x\ninf\nNaN\n"))), ["x one of { Infinity, Double.NaN }"]);
    let message = error(&table("x,y\n1,1\n2,1\n6x1,1\n"));
    assert!(message.starts_with("t.csv: line 4, column \"x\": \"6x1\" is not a number"));
    assert!(error(&table("x\n1.5\n(2.5)\n3.5-\n")).contains("line 3"));
    assert_eq!(error(&table("x,x\n1,2\n")), "t.csv: several columns are called \"x\"");
}

#[test]
fn a_point_that_is_too_wide_is_refused_and_a_monitor_can_cancel() {
    let row = |cell: fn(usize) -> String| Vec::from_iter((0..5000).map(cell)).join(",");
    let wide = table(&format!(
        "{}\n{}\n",
        row(|index| format!("c{index}")),
        row(|index| index.to_string())
    ));
    assert!(matches!(Detector::new().fit(&wide), Err(TraceError::TooWide { .. })));
    let stop = |_: &Progress<'_>| ControlFlow::Break(());
    assert!(matches!(
        Detector::new().fit_with(&odd_input("clean"), &stop),
        Err(TraceError::Cancelled)
    ));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_damage_gives_an_error_or_invariants_that_hold(
        calls in faultwise_invariants::strategies::calls(1..=6),
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), "[-0-9a\"\\\\\\[\\] .#:\n]{0,3}", 0..3), 1..4),
        skip: bool,
    ) {
        let mut lines: Vec<String> = calls.dtrace().lines().map(String::from).collect();
        for (index, other, text, how) in edits {
            let index = index.index(lines.len());
            let other = other.index(lines.len());
            match how {
                0 => lines[index] += &text,
                1 => lines[index] = lines[other].clone(),
                _ => _ = lines.remove(index),
            }
        }
        let traces = Traces::new().bytes("damaged.dtrace", lines.join("\n")).skip_bad_records(skip);
        match Detector::new().fit(&traces) {
            Ok(found) => prop_assert_eq!(found.check(&traces).unwrap().broken().count(), 0),
            Err(error) => prop_assert!(error.to_string().starts_with("damaged.dtrace, line ")),
        }
    }
}

#[test]
fn no_column_is_named_like_a_constant() {
    let found = infer(&Traces::new().bytes("t.csv", "1,2\n3,4\n5,6\n7,8\n"));
    assert!(texts(&found).contains(&"column1 - column2 + 1 == 0"), "{found}");
}

#[test]
fn a_large_integer_stays_a_number_when_another_table_has_fractions() {
    let tables = Traces::new().bytes("a.csv", "x\n100000000000000000\n").bytes("b.csv", "x\n0.5\n");
    assert_eq!(texts(&infer(&tables)), ["x one of { 0.5, 1.0E17 }"]);
}

#[test]
fn numbers_that_share_a_unit_are_numbers() {
    let found = |table| infer(&Traces::new().bytes("t.csv", table));
    let printed = |table| found(table).to_string();
    assert_eq!(
        printed("a,b\n5 ms,10%\n12 ms,24%\n7 ms,14%\n"),
        printed("a,b\n5,10\n12,24\n7,14\n")
    );
    assert_eq!(printed("a\n$5\n-$2.50\n\"$1,000.00\"\n"), printed("a\n5\n-2.5\n1000\n"));
    assert_eq!(texts(&found("a\n5 ms\n1 s\n")), [r#"a one of { "1 s", "5 ms" }"#]);
}
