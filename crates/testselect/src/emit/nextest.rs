//! Writes filtersets and priorities for cargo-nextest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Emitted;
use super::patterns::{MAX_ARGUMENT_BYTES, Pattern, escape, group_slowest};
use crate::test_name::split_class;
use crate::{Plan, PlannedTest};

/// The plan uses the priorities from -1 to -100. Unknown tests keep 0, and so run first.
const PRIORITY_LEVELS: usize = 100;
/// nextest recurses over a chain of `|`, so longer chains are bracketed into a tree.
const MAX_CHAIN_LENGTH: usize = 64;
/// An upper bound for the brackets and operators around the tests of one binary.
const BINARY_OVERHEAD_BYTES: usize = 12;

/// Writes an expression for `-E` that matches all tests except those that the plan leaves out.
pub(super) fn filterset(plan: &Plan) -> Emitted {
    match FilterWriter::new(plan).any_of(plan.left_out(), MAX_ARGUMENT_BYTES) {
        Some(filter) => {
            Emitted { text: format!("not {}\n", filter.text), left_out: filter.test_count }
        }
        None => Emitted { text: "all()\n".into(), left_out: 0 },
    }
}

/// Writes a configuration file that gives earlier tests a higher priority. Its filtersets are
/// escaped so that they contain no quote, and can stand in TOML's literal strings.
pub(super) fn config(plan: &Plan) -> Emitted {
    const OVERRIDE: &str = "\n[[profile.default.overrides]]\n";
    let writer = FilterWriter::new(plan);
    let mut text = "[profile.default]\n".to_owned();
    let mut running: Vec<&PlannedTest> = plan.tests.iter().collect();
    // This default filter replaces the project's own default filter, so it must name the tests that
    // run, and that needs a complete plan. nextest accepts a tool's default filter only in an
    // override.
    if plan.is_complete
        && plan.left_out().count() > 0
        && let Some(filter) = writer.any_of(plan.selected(), usize::MAX)
        && filter.test_count == plan.selected().count()
    {
        text += &format!("{OVERRIDE}platform = 'cfg(all())'\ndefault-filter = '{}'\n", filter.text);
        running.retain(|test| test.runs);
    }
    let mut start = 0;
    for level in 1..=PRIORITY_LEVELS {
        // The first tests matter most, so the levels start with one test each and grow geometrically.
        let end =
            (running.len() as f64).powf(level as f64 / PRIORITY_LEVELS as f64).round() as usize;
        let end = end.max(start + 1).min(running.len());
        if let Some(filter) = writer.any_of(running[start..end].iter().copied(), usize::MAX) {
            text += &format!("{OVERRIDE}filter = '{}'\npriority = -{level}\n", filter.text);
        }
        start = end;
    }
    Emitted { text, left_out: plan.tests.len() - running.len() }
}

/// A filterset, and the number of tests that it matches.
struct Filter {
    text: String,
    test_count: usize,
}

/// Writes filtersets that stay valid if a test binary no longer exists.
///
/// nextest fails on a `binary_id` that matches nothing, and a shared history has binaries that were
/// deleted or exist only on other branches. So each binary is matched together with an anchor, a
/// binary that is sure to exist, and the anchor is then subtracted.
struct FilterWriter<'a> {
    anchor: Option<&'a str>,
}

impl<'a> FilterWriter<'a> {
    fn new(plan: &'a Plan) -> Self {
        #[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
        struct AnchorRank {
            is_library: bool,
            /// A recent binary is preferred, because a library that was renamed is missing from the
            /// latest builds.
            last_build: u32,
            test_count: usize,
        }
        // A complete plan was made from the current list of tests, so all its binaries exist.
        if plan.is_complete {
            return Self { anchor: None };
        }
        let mut ranks = BTreeMap::<&str, AnchorRank>::new();
        for test in &plan.tests {
            if let Some((binary, _)) = split_binary(test) {
                let rank = ranks.entry(binary).or_default();
                rank.is_library = !binary.contains("::");
                rank.last_build = rank.last_build.max(test.last_build);
                rank.test_count += 1;
            }
        }
        let best = ranks.iter().min_by_key(|&(_, rank)| Reverse(rank));
        Self { anchor: best.map(|(&binary, _)| binary) }
    }

    /// Returns a filter that matches all tests of `binary`.
    fn binary_filter(&self, binary: &str) -> String {
        let exactly = |binary| format!("binary_id(={})", escape(binary, ":-", 'u'));
        match self.anchor {
            Some(anchor) if anchor != binary => {
                let either = format!("{}|{}", escape(binary, ":-", 'x'), escape(anchor, ":-", 'x'));
                format!("(binary_id(/^({either})$/) - {})", exactly(anchor))
            }
            _ => exactly(binary),
        }
    }

    /// Returns a filter for as many of `tests` as fit in `max_bytes`, unless that is none.
    fn any_of<'t>(
        &self,
        tests: impl Iterator<Item = &'t PlannedTest>,
        max_bytes: usize,
    ) -> Option<Filter> {
        let mut patterns = Vec::new();
        for test in tests {
            if let Some((binary, case)) = split_binary(test) {
                let text = format!("test(={})", escape(case, ":-", 'u'));
                patterns.push(Pattern {
                    class: binary,
                    text,
                    test_count: 1,
                    seconds: test.seconds,
                });
            }
        }
        let binary_bytes = |binary: &str| self.binary_filter(binary).len() + BINARY_OVERHEAD_BYTES;
        let grouped = group_slowest(patterns, max_bytes, binary_bytes);
        if grouped.test_count == 0 {
            return None;
        }
        let terms = grouped
            .by_class
            .into_iter()
            .map(|(binary, tests)| format!("({} & {})", self.binary_filter(binary), union(tests)));
        Some(Filter { text: union(terms.collect()), test_count: grouped.test_count })
    }
}

/// Returns the binary and the case of a test, unless its name cannot be that of a nextest test. A
/// history may have entries such as `@setup-script:seed`, and results of other runners.
fn split_binary(test: &PlannedTest) -> Option<(&str, &str)> {
    let (binary, case) = split_class(&test.name);
    let package = binary.split("::").next().unwrap_or_default();
    let is_package = !package.is_empty()
        && package.chars().all(|character| character.is_alphanumeric() || "-_".contains(character));
    (is_package && !case.is_empty()).then_some((binary, case))
}

/// Joins filters with `|`, in bracketed chains of limited length.
fn union(mut terms: Vec<String>) -> String {
    while terms.len() > 1 {
        terms = terms
            .chunks(MAX_CHAIN_LENGTH)
            .map(|chain| format!("({})", chain.join(" | ")))
            .collect();
    }
    terms.concat()
}
