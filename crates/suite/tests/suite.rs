//! Tests of names and locations.

use faultwise_suite::{LineNumbers, Location, TestId, TestIndex};

#[test]
fn a_node_id_is_split_before_its_function_and_displayed_unchanged() {
    for (node_id, name) in [
        ("tests/test_a.py::test_f", "test_f"),
        ("tests/test_a.py::A::B::test_f[x::y]", "test_f[x::y]"),
        ("tests/[id]/test_a.py::test_f[1]", "test_f[1]"),
        ("tests/test_a.py", "tests/test_a.py"),
    ] {
        let test = TestId::from_node_id(node_id);
        assert_eq!((test.name(), test.to_string().as_str()), (name, node_id));
    }
}

#[test]
fn every_spelling_of_a_test_finds_it() {
    let tests = [
        TestId::from_node_id("tests/test_a.py::A::test_f[a-b]"),
        TestId::from_node_id("tests/test_a.py::A::test_f[a+b]"),
        TestId::new("shop::checkout", "payments::declines"),
        TestId::new("shop", "payments::declines"),
        TestId::new("org.shop.CartTest", "adds"),
    ];
    let index = TestIndex::new(&tests);
    for (name, positions) in [
        ("tests.test_a.A::test_f[a+b]", &[1][..]),
        ("tests.test_a.A#test_f[a-b]", &[0]),
        ("test_a.A.test_f", &[0, 1]),
        ("shop::checkout payments::declines", &[2]),
        ("checkout::payments::declines", &[2]),
        ("payments::declines", &[2, 3]),
        ("org.shop.CartTest.adds", &[4]),
        ("run_CartTest_adds", &[4]),
        ("removes", &[]),
        ("", &[]),
    ] {
        assert_eq!(index.find(name), positions, "{name}");
    }
}

#[test]
fn the_innermost_frame_comes_first_in_every_language() {
    for trace in [
        "  File \"outer.py\", line 2, in f\n  File \"inner.py\", line 4, in g",
        "at a.Inner.g(Inner.java:4)\n\tat a.Outer.f(Outer.java:2)",
    ] {
        let lines: Vec<u32> =
            Location::in_stack_trace(trace).iter().map(|frame| frame.line).collect();
        assert_eq!(lines, [4, 2]);
    }
}

#[test]
fn a_line_keeps_its_number() {
    let mut numbers = LineNumbers::default();
    let files = ["a.rs", "b.rs"].map(|path| numbers.file(path.as_ref()));
    let lines = [(files[0], 1), (files[1], 1), (files[0], 500), (files[0], 2)];
    for _ in 0..2 {
        assert_eq!(lines.map(|(file, line)| numbers.line(file, line)), [0, 1, 2, 3]);
    }
    assert_eq!(numbers.get(2), ("a.rs".as_ref(), 500));
}
