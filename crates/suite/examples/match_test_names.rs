//! Finds the tests of a JUnit report that other tools' names refer to.

use faultwise_suite::{TestId, TestIndex};

fn main() {
    let tests = [
        TestId::new("tests.test_cart", "test_total[empty]"),
        TestId::new("tests.test_cart", "test_total[full]"),
        TestId::new("shop::checkout", "payments::declines"),
    ];
    let index = TestIndex::new(&tests);
    for name in [
        "tests/test_cart.py::test_total[full]",
        "test_cart.test_total",
        "shop::checkout payments::declines",
    ] {
        for &position in index.find(name) {
            println!("{name} is {}", tests[position]);
        }
    }
}
