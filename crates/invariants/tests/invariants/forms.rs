//! Tests that each form of invariant is found, and that coincidences and implied invariants are
//! not. A row holds the values of one sample, separated by `|`.

use faultwise_invariants::{Detector, Learner, Note, TraceError};

use crate::{infer, noise, samples, texts};

/// The invariants of 60 rows, which `row` makes from the row's number and two random numbers.
fn infer_60_rows(variables: &str, row: impl Fn(i64, i64, i64) -> String) -> Vec<String> {
    infer_rows(60, variables, row)
}

/// Returns the invariants of this many rows, after checking that the rows break none of them.
fn infer_rows(rows: i64, variables: &str, row: impl Fn(i64, i64, i64) -> String) -> Vec<String> {
    let traces = samples(
        variables,
        (0..rows).map(|row_number| row(row_number, noise(row_number, 0), noise(row_number, 1))),
    );
    let invariants = infer(&traces);
    assert_eq!(invariants.check(&traces).unwrap().broken().count(), 0);
    texts(&invariants).into_iter().map(String::from).collect()
}

#[track_caller]
fn assert_contains(found: &[String], wanted: &str) {
    assert!(found.iter().any(|text| text == wanted), "no {wanted:?} in {found:#?}");
}

#[test]
fn forms_of_one_number() {
    let one = |value: fn(i64) -> i64| infer_rows(200, "x:int", |_, x, _| value(x).to_string());
    assert_eq!(one(|_| 5), ["x == 5"]);
    assert_eq!(one(|x| x % 3 * 4), ["x one of { 0, 4, 8 }"]);
    assert_eq!(one(|x| 10 + x % 10), ["x >= 10", "x <= 19"]);
    assert_eq!(one(|x| 4 * x + 3), ["x == 3  (mod 4)"]);
    assert_contains(&one(|x| (x % 4 + 1) * if x < 500 { 1 } else { -1 }), "x != 0");
    assert_contains(&one(|x| 1 << (x % 20)), "x is a power of 2");
    assert_eq!(infer_60_rows("p:hashcode", |_, x, _| format!("0x{:x}", x + 1)), ["p != null"]);
    assert_eq!(
        infer_60_rows("s:string", |_, _, _| r#""a \"b\"\n""#.into()),
        [r#"s == "a \"b\"\n""#]
    );
}

#[test]
fn forms_of_several_numbers() {
    let two = |y: fn(i64, i64) -> i64| {
        infer_60_rows("y:int x:int", |_, x, other| format!("{}|{x}", y(x, other)))
    };
    assert_eq!(two(|x, _| x), ["y == x"]);
    assert_eq!(two(|x, other| x + 1 + other), ["y > x"]);
    assert_eq!(two(|x, _| 7 - 3 * x), ["y + 3 * x - 7 == 0"]);
    assert_contains(&two(|x, _| x * x), "y == x**2");
    assert_contains(&two(|x, other| x * other), "y % x == 0");
    assert_contains(&two(|x, _| x / 2 + 1), "y == x/2 + 1");
    let plane = infer_60_rows("x:int y:int z:int", |_, x, y| format!("{x}|{y}|{}", 2 * x - y + 5));
    assert_contains(&plane, "2 * x - y - z + 5 == 0");
    let mixed =
        infer_60_rows("total:double n:int", |_, n, _| format!("{}|{n}", 0.37 * n as f64 + 0.001));
    assert_eq!(mixed, ["total - 0.37 * n - 0.001 == 0"]);
    let decided = infer_60_rows("ok:boolean x:int y:int", |_, x, y| {
        format!("{}|{}|{}", x % 5 < y % 5, x % 5, y % 5)
    });
    assert_contains(&decided, "(ok == true)  <==>  (x < y)");
}

#[test]
fn forms_of_lists() {
    let two =
        |row: fn(i64, i64) -> String| infer_60_rows("a[]:int[] b[]:int[]", |_, x, y| row(x, y));
    assert_contains(&two(|x, y| format!("[{x} {} 2000]|[{y}]", x + y)), "a[] sorted by <");
    assert_contains(&two(|x, y| format!("[{x} {x}]|[{y}]")), "a[] elements are equal");
    assert_contains(&two(|x, y| format!("[{x} {y} 1]|[1 {y} {x}]")), "a[] is the reverse of b[]");
    assert_contains(
        &two(|x, y| format!("[{x} {x} {y}]|[{x} {x} {x} {y} 4]")),
        "a[] is a subsequence of b[]",
    );
    assert_contains(&two(|x, y| format!("[{x} {y}]|[{y} 4 {x}]")), "a[] is a subset of b[]");
    assert_contains(
        &two(|x, y| format!("[{x} {y}]|[{} {}]", x + 1, y + 2)),
        "a[] < b[] (elementwise)",
    );
    assert_contains(&two(|x, y| format!("[{x} {y}]|[{} -1]", x + 1)), "a[] < b[] (lexically)");
    assert_contains(
        &two(|x, y| format!("[{x} {y}]|[{} 3000]", x + y + 1)),
        "a[] elements < b[] elements",
    );
    assert_contains(
        &two(|x, y| format!("[{} {} {}]|[]", 1 + x % 2, y % 2 * 2, x % 7 % 2)),
        "a[] elements != their index",
    );
    let with =
        |row: fn(i64, i64) -> String| infer_60_rows("a[]:int[] x:int i:int", |_, x, y| row(x, y));
    let greatest = with(|x, y| format!("[{x} {y} {}]|{}|-1", x / 2, x.max(y)));
    assert_contains(&greatest, "a[] elements <= x");
    assert_contains(&greatest, "x in a[]");
    assert_contains(
        &with(|x, y| format!("[{x} {y}]|{}|{}", [x, y][x as usize % 2], x % 2)),
        "x == a[i]",
    );
}

#[test]
fn coincidences_are_left_out() {
    let random = infer_rows(5000, "x:int y:int u:double", |row_number, x, y| {
        format!(
            "{}|{}|{}",
            x * 1000 + noise(row_number, 2),
            y * 1000 + noise(row_number, 3),
            noise(row_number, 4) as f64 / 7.0 + row_number as f64
        )
    });
    assert!(random.iter().all(|text| text == "x != y"), "{random:?}");
    let ordered = |rows| infer_rows(rows, "x:int y:int", |_, x, y| format!("{x}|{}", x + y + 1));
    assert_eq!((ordered(6).len(), ordered(7)), (0, vec!["x < y".to_owned()]));
}

#[test]
fn what_is_implied_is_left_out() {
    let chain = infer_60_rows("x:int y:int z:int", |row_number, x, y| {
        format!("{x}|{}|{}", x + y + 1, x + y + 2 + noise(row_number, 2))
    });
    assert_eq!(chain, ["x < y", "y < z"]);
    assert_eq!(
        infer_60_rows("a[]:int[] i:int x:int", |_, _, _| "[4 2 9]|1|7".into()),
        ["a[] == [4, 2, 9]", "i == 1", "x == 7"]
    );
    let steps = infer_60_rows("x:int y:int z:int", |_, x, _| format!("{x}|{}|{}", x + 1, x + 2));
    assert_eq!(steps, ["x - y + 1 == 0", "x - z + 2 == 0"]);
}

#[test]
fn a_chain_does_not_pass_through_a_variable_that_is_sometimes_missing() {
    let chain = infer_60_rows("x:int y:int z:int", |row_number, x, y| {
        let middle =
            if row_number == 9 { "nonsensical".to_owned() } else { (x + y + 1).to_string() };
        format!("{x}|{middle}|{}", x + y + 2 + noise(row_number, 2))
    });
    assert_eq!(chain, ["x < y", "x < z", "y < z"]);
}

#[test]
fn relations_that_show_only_after_many_samples_are_found() {
    let plane = infer_rows(3000, "paid:int spent:int left:int", |row_number, x, y| {
        let spent = if row_number < 2000 { 0 } else { y };
        format!("{x}|{spent}|{}", x - spent)
    });
    assert_contains(&plane, "paid - spent - left == 0");
    let late = |first: i64| {
        infer_rows(3000, "x:int y:int", move |row_number, x, _| {
            if row_number < 2000 { format!("0|{first}") } else { format!("{x}|{}", 2 * x + 5) }
        })
    };
    assert_contains(&late(5), "2 * x - y + 5 == 0");
    assert!(!late(6).iter().any(|text| text.ends_with("== 0")));
}

#[test]
fn settings_widen_or_narrow_the_report() {
    let traces = samples(
        "x:int a[]:int[]",
        (0..5).map(|row_number| format!("{}|[{} 7]", 10 + row_number, 10 + row_number)),
    );
    let with = |detector: Detector| texts(&detector.fit(&traces).unwrap()).join("; ");
    assert_eq!(with(Detector::new().min_samples(6)), "");
    assert!(with(Detector::new().all_ranges(true)).contains("x >= 10; x <= 14"));
    assert!(with(Detector::new().max_set_size(5)).contains("x one of { 10, 11, 12, 13, 14 }"));
    assert!(with(Detector::new().first_elements(true)).contains("x == a[0]"));
    assert!(matches!(Detector::new().max_set_size(9).fit(&traces), Err(TraceError::Setting(_))));
}

#[test]
fn an_integer_beyond_64_bits_leaves_its_variable_out() {
    let found = infer(&samples("x:int y:int", ["1|2".into(), format!("{}|2", u64::MAX)]));
    assert_eq!(texts(&found), ["y == 2"]);
    assert!(matches!(found.notes(), [Note::Huge { variable, .. }] if variable == "x"));
}
