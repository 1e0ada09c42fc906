//! Exclusions for Maven Surefire.
//!
//! They are regular expressions, because the plain pattern `a.B#m` also matches the class `x.a.B`.

use std::collections::BTreeMap;

use super::{Emitted, MAX_ARGUMENT_BYTES, Pattern, escaped, slowest_within};
use crate::Plan;
use crate::names::class_and_case;

/// `-Dtest` drops the rules for which classes are tests, so Failsafe's would run too.
const INTEGRATION_TESTS: &str = r"!%regex[.*IT(Case)?(\x{24}.*)?\.class]";
/// A module of which every test is left out is no error.
const ALLOW_NONE: &str = "-DfailIfNoTests=false\n-Dsurefire.failIfNoSpecifiedTests=false\n";

pub(super) fn arguments(plan: &Plan) -> Emitted {
    // For each method: its cases' number and time, or `None` once one of them has to run.
    let mut methods: BTreeMap<(&str, &str), Option<(usize, f64)>> = BTreeMap::new();
    for test in &plan.tests {
        let (class, case) = class_and_case(&test.name);
        let (method, parameters) = case.split_at(case.find(['[', '(', '{']).unwrap_or(case.len()));
        // Only a list can tell that a parameterised method has not gained a case.
        let can_go = !test.runs && (plan.is_complete || !parameters.contains('['));
        let cases = methods.entry((class, method)).or_insert(Some((0, 0.0)));
        *cases =
            cases.filter(|_| can_go).map(|(tests, seconds)| (tests + 1, seconds + test.seconds));
    }
    let is_integration = |class: &str| {
        let outer = class.split('$').next().unwrap_or(class);
        outer.ends_with("IT") || outer.ends_with("ITCase")
    };
    let knows_integration = methods.keys().any(|(class, _)| is_integration(class));

    let is_name = |text: &str| !text.is_empty() && !text.contains(char::is_whitespace);
    let pattern = |((unit, method), cases): ((_, _), Option<_>)| {
        let (tests, seconds) = cases.filter(|_| is_name(unit) && is_name(method))?;
        Some(Pattern { unit, text: escaped(method, "", 'x'), tests, seconds })
    };
    let exclusion = |class: &str, methods: &str| {
        format!(
            r"!%regex[{}\.class#({methods})(\[.*)?]",
            escaped(&class.replace('.', "/"), "/", 'x')
        )
    };
    let patterns = methods.into_iter().filter_map(pattern).collect();
    let (grouped, left_out) =
        slowest_within(patterns, MAX_ARGUMENT_BYTES, |class| exclusion(class, "").len());
    if left_out == 0 {
        return Emitted { text: String::new(), left_out };
    }
    let exclusions = grouped.iter().map(|(class, methods)| exclusion(class, &methods.join("|")));
    let exclusions: Vec<String> =
        exclusions.chain((!knows_integration).then(|| INTEGRATION_TESTS.into())).collect();
    Emitted { text: format!("-Dtest={}\n{ALLOW_NONE}", exclusions.join(",")), left_out }
}
