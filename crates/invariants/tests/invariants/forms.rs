//! Each form is found, and what is chance or implied is not.

use faultwise_invariants::{Detector, Learner, Note, TraceError};

use crate::{infer, noise, samples, texts};

/// The invariants of 60 rows, each made from its number and two random ones.
fn found(variables: &str, row: impl Fn(i64, i64, i64) -> String) -> Vec<String> {
    found_in(60, variables, row)
}

fn found_in(rows: i64, variables: &str, row: impl Fn(i64, i64, i64) -> String) -> Vec<String> {
    let traces = samples(variables, (0..rows).map(|at| row(at, noise(at, 0), noise(at, 1))));
    let invariants = infer(&traces);
    assert_eq!(invariants.check(&traces).unwrap().broken().count(), 0);
    texts(&invariants).into_iter().map(String::from).collect()
}

#[track_caller]
fn has(found: &[String], wanted: &str) {
    assert!(found.iter().any(|text| text == wanted), "no {wanted:?} in {found:#?}");
}

#[test]
fn forms_of_one_number() {
    let one = |value: fn(i64) -> i64| found_in(200, "x:int", |_, x, _| value(x).to_string());
    assert_eq!(one(|_| 5), ["x == 5"]);
    assert_eq!(one(|x| x % 3 * 4), ["x one of { 0, 4, 8 }"]);
    assert_eq!(one(|x| 10 + x % 10), ["x >= 10", "x <= 19"]);
    assert_eq!(one(|x| 4 * x + 3), ["x == 3  (mod 4)"]);
    has(&one(|x| (x % 4 + 1) * if x < 500 { 1 } else { -1 }), "x != 0");
    has(&one(|x| 1 << (x % 20)), "x is a power of 2");
    assert_eq!(found("p:hashcode", |_, x, _| format!("0x{:x}", x + 1)), ["p != null"]);
    assert_eq!(found("s:string", |_, _, _| r#""a \"b\"\n""#.into()), [r#"s == "a \"b\"\n""#]);
}

#[test]
fn forms_of_several_numbers() {
    let two =
        |y: fn(i64, i64) -> i64| found("y:int x:int", |_, x, other| format!("{}|{x}", y(x, other)));
    assert_eq!(two(|x, _| x), ["y == x"]);
    assert_eq!(two(|x, other| x + 1 + other), ["y > x"]);
    assert_eq!(two(|x, _| 7 - 3 * x), ["y + 3 * x - 7 == 0"]);
    has(&two(|x, _| x * x), "y == x**2");
    has(&two(|x, other| x * other), "y % x == 0");
    has(&two(|x, _| x / 2 + 1), "y == x/2 + 1");
    let plane = found("x:int y:int z:int", |_, x, y| format!("{x}|{y}|{}", 2 * x - y + 5));
    has(&plane, "2 * x - y - z + 5 == 0");
    let mixed = found("total:double n:int", |_, n, _| format!("{}|{n}", 0.37 * n as f64 + 0.001));
    assert_eq!(mixed, ["total - 0.37 * n - 0.001 == 0"]);
    let decided =
        found("ok:boolean x:int y:int", |_, x, y| format!("{}|{}|{}", x % 5 < y % 5, x % 5, y % 5));
    has(&decided, "(ok == true)  <==>  (x < y)");
}

#[test]
fn forms_of_lists() {
    let two = |row: fn(i64, i64) -> String| found("a[]:int[] b[]:int[]", |_, x, y| row(x, y));
    has(&two(|x, y| format!("[{x} {} 2000]|[{y}]", x + y)), "a[] sorted by <");
    has(&two(|x, y| format!("[{x} {x}]|[{y}]")), "a[] elements are equal");
    has(&two(|x, y| format!("[{x} {y} 1]|[1 {y} {x}]")), "a[] is the reverse of b[]");
    has(&two(|x, y| format!("[{x} {x} {y}]|[{x} {x} {x} {y} 4]")), "a[] is a subsequence of b[]");
    has(&two(|x, y| format!("[{x} {y}]|[{y} 4 {x}]")), "a[] is a subset of b[]");
    has(&two(|x, y| format!("[{x} {y}]|[{} {}]", x + 1, y + 2)), "a[] < b[] (elementwise)");
    has(&two(|x, y| format!("[{x} {y}]|[{} -1]", x + 1)), "a[] < b[] (lexically)");
    has(&two(|x, y| format!("[{x} {y}]|[{} 3000]", x + y + 1)), "a[] elements < b[] elements");
    has(
        &two(|x, y| format!("[{} {} {}]|[]", 1 + x % 2, y % 2 * 2, x % 7 % 2)),
        "a[] elements != their index",
    );
    let with = |row: fn(i64, i64) -> String| found("a[]:int[] x:int i:int", |_, x, y| row(x, y));
    let greatest = with(|x, y| format!("[{x} {y} {}]|{}|-1", x / 2, x.max(y)));
    has(&greatest, "a[] elements <= x");
    has(&greatest, "x in a[]");
    has(&with(|x, y| format!("[{x} {y}]|{}|{}", [x, y][x as usize % 2], x % 2)), "x == a[i]");
}

#[test]
fn chance_is_left_out() {
    let random = found_in(5000, "x:int y:int u:double", |at, x, y| {
        format!(
            "{}|{}|{}",
            x * 1000 + noise(at, 2),
            y * 1000 + noise(at, 3),
            noise(at, 4) as f64 / 7.0 + at as f64
        )
    });
    assert!(random.iter().all(|text| text == "x != y"), "{random:?}");
    let ordered = |rows| found_in(rows, "x:int y:int", |_, x, y| format!("{x}|{}", x + y + 1));
    assert_eq!((ordered(6).len(), ordered(7)), (0, vec!["x < y".to_owned()]));
}

#[test]
fn what_is_implied_is_left_out() {
    let chain = found("x:int y:int z:int", |at, x, y| {
        format!("{x}|{}|{}", x + y + 1, x + y + 2 + noise(at, 2))
    });
    assert_eq!(chain, ["x < y", "y < z"]);
    assert_eq!(
        found("a[]:int[] i:int x:int", |_, _, _| "[4 2 9]|1|7".into()),
        ["a[] == [4, 2, 9]", "i == 1", "x == 7"]
    );
    let steps = found("x:int y:int z:int", |_, x, _| format!("{x}|{}|{}", x + 1, x + 2));
    assert_eq!(steps, ["x - y + 1 == 0", "x - z + 2 == 0"]);
}

#[test]
fn a_chain_does_not_pass_through_a_variable_that_is_sometimes_missing() {
    let chain = found("x:int y:int z:int", |at, x, y| {
        let middle = if at == 9 { "nonsensical".to_owned() } else { (x + y + 1).to_string() };
        format!("{x}|{middle}|{}", x + y + 2 + noise(at, 2))
    });
    assert_eq!(chain, ["x < y", "x < z", "y < z"]);
}

#[test]
fn relations_that_show_only_after_many_samples_are_found() {
    let plane = found_in(3000, "paid:int spent:int left:int", |at, x, y| {
        let spent = if at < 2000 { 0 } else { y };
        format!("{x}|{spent}|{}", x - spent)
    });
    has(&plane, "paid - spent - left == 0");
    let late = |first: i64| {
        found_in(3000, "x:int y:int", move |at, x, _| {
            if at < 2000 { format!("0|{first}") } else { format!("{x}|{}", 2 * x + 5) }
        })
    };
    has(&late(5), "2 * x - y + 5 == 0");
    assert!(!late(6).iter().any(|text| text.ends_with("== 0")));
}

#[test]
fn settings_widen_or_narrow_the_report() {
    let traces =
        samples("x:int a[]:int[]", (0..5).map(|at| format!("{}|[{} 7]", 10 + at, 10 + at)));
    let with = |detector: Detector| texts(&detector.fit(&traces).unwrap()).join("; ");
    assert_eq!(with(Detector::new().least_samples(6)), "");
    assert!(with(Detector::new().all_ranges(true)).contains("x >= 10; x <= 14"));
    assert!(with(Detector::new().largest_set(5)).contains("x one of { 10, 11, 12, 13, 14 }"));
    assert!(with(Detector::new().first_elements(true)).contains("x == a[0]"));
    assert!(matches!(Detector::new().largest_set(9).fit(&traces), Err(TraceError::Setting(_))));
}

#[test]
fn an_integer_beyond_64_bits_leaves_its_variable_out() {
    let found = infer(&samples("x:int y:int", ["1|2".into(), format!("{}|2", u64::MAX)]));
    assert_eq!(texts(&found), ["y == 2"]);
    assert!(matches!(found.notes(), [Note::Huge { variable, .. }] if variable == "x"));
}
