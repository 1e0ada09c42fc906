//! Writes exclusions for Maven Surefire.
//!
//! They are regular expressions, because the plain pattern `a.B#m` also matches the class `x.a.B`.

use std::collections::BTreeMap;

use super::Emitted;
use super::patterns::{MAX_ARGUMENT_BYTES, Pattern, escape, group_slowest};
use crate::Plan;
use crate::test_name::split_class;

/// `-Dtest` replaces Surefire's default includes, so the integration tests that belong to Failsafe
/// would run too. This excludes Failsafe's defaults (`IT*`, `*IT`, `*ITCase`), except where Surefire's
/// own (`Test*`, `*Test`, `*Tests`, `*TestCase`) match as well. `\x{24}` is the `$` of a nested class.
const EXCLUDE_INTEGRATION_TESTS: &str = concat!(
    r"!%regex[(.*/)?(?!Test|[^/]*Test(s|Case)?(\x{24}|\.))",
    r"(IT[^/]*|[^/]*IT(Case)?(\x{24}[^/]*)?)\.class]",
);
/// Without these, Maven fails for a module in which every test is left out.
const ALLOW_NO_TESTS: &str = "-DfailIfNoTests=false\n-Dsurefire.failIfNoSpecifiedTests=false\n";

/// The cases of one test method. Surefire can only exclude all of them together.
#[derive(Default)]
struct Method {
    case_count: usize,
    seconds: f64,
    must_run: bool,
}

/// Writes the `-Dtest=` argument that excludes the tests which the plan leaves out.
pub(super) fn arguments(plan: &Plan) -> Emitted {
    let mut methods: BTreeMap<(&str, &str), Method> = BTreeMap::new();
    for test in &plan.tests {
        let (class, case) = split_class(&test.name);
        let (name, parameters) = case.split_at(case.find(['[', '(', '{']).unwrap_or(case.len()));
        let method = methods.entry((class, name)).or_default();
        method.case_count += 1;
        method.seconds += test.seconds;
        // Only a list of the tests can show that a parameterized method has not gained a case.
        method.must_run |= test.runs || (!plan.is_complete && parameters.contains('['));
    }

    let is_identifier = |text: &str| !text.is_empty() && !text.contains(char::is_whitespace);
    let mut patterns = Vec::new();
    for (&(class, name), method) in &methods {
        if !method.must_run && is_identifier(class) && is_identifier(name) {
            let text = escape(name, "", 'x');
            patterns.push(Pattern {
                class,
                text,
                test_count: method.case_count,
                seconds: method.seconds,
            });
        }
    }
    let grouped = group_slowest(patterns, MAX_ARGUMENT_BYTES, |class| exclusion(class, "").len());
    if grouped.test_count == 0 {
        return Emitted { text: String::new(), left_out: 0 };
    }

    let mut exclusions: Vec<String> =
        grouped.by_class.iter().map(|(class, names)| exclusion(class, &names.join("|"))).collect();
    // If the history has integration tests, the project may run them under Surefire on purpose.
    if !methods.keys().any(|(class, _)| is_integration_test(class)) {
        exclusions.push(EXCLUDE_INTEGRATION_TESTS.into());
    }
    let text = format!("-Dtest={}\n{ALLOW_NO_TESTS}", exclusions.join(","));
    Emitted { text, left_out: grouped.test_count }
}

/// A pattern that excludes some methods of a class. `method_names` are separated by `|`.
fn exclusion(class: &str, method_names: &str) -> String {
    let class_path = escape(&class.replace('.', "/"), "/", 'x');
    format!(r"!%regex[{class_path}\.class#({method_names})(\[.*)?]")
}

/// Returns whether [`EXCLUDE_INTEGRATION_TESTS`] matches the class.
fn is_integration_test(class: &str) -> bool {
    let simple_name = class.rsplit('.').next().unwrap_or(class);
    let outer = simple_name.split('$').next().unwrap_or(simple_name);
    let is_for_surefire = outer.starts_with("Test")
        || ["Test", "Tests", "TestCase"].iter().any(|suffix| outer.ends_with(suffix));
    !is_for_surefire
        && (outer.starts_with("IT") || outer.ends_with("IT") || outer.ends_with("ITCase"))
}
