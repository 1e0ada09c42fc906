//! Filtersets and priorities for cargo-nextest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Emitted, MAX_ARGUMENT_BYTES, Pattern, escaped, slowest_within};
use crate::names::class_and_case;
use crate::{Plan, Planned};

/// nextest's priorities run from -100 to 100. Unknown tests keep 0, and so come first.
const LEVELS: usize = 100;
/// nextest recurses over a chain of `|`, so long ones are bracketed into a tree.
const LONGEST_CHAIN: usize = 64;

pub(super) fn filterset(plan: &Plan) -> Emitted {
    let (filter, left_out) = Binaries::of(plan).any_of(plan.left_out(), MAX_ARGUMENT_BYTES);
    Emitted { text: filter.map_or("all()\n".into(), |filter| format!("not {filter}\n")), left_out }
}

pub(super) fn config(plan: &Plan) -> Emitted {
    let binaries = Binaries::of(plan);
    let mut text = "[profile.default]\n".to_owned();
    // Filtersets are escaped to hold no quote, so they can stand in TOML's literal strings.
    let mut add =
        |setting: String| text += &format!("\n[[profile.default.overrides]]\n{setting}\n");
    let mut running: Vec<&Planned> = plan.tests.iter().collect();
    // This filter replaces the project's own, so it must name what runs: that takes a list. nextest
    // heeds a tool's default filter only in an override.
    if plan.is_complete
        && plan.left_out().count() > 0
        && let (Some(filter), named) = binaries.any_of(plan.selected(), usize::MAX)
        && named == plan.selected().count()
    {
        add(format!("platform = 'cfg(all())'\ndefault-filter = '{filter}'"));
        running.retain(|test| test.runs);
    }
    let mut start = 0;
    for level in 1..=LEVELS {
        // The first tests matter most, so levels grow from single tests.
        let end = (running.len() as f64).powf(level as f64 / LEVELS as f64).round() as usize;
        let end = end.max(start + 1).min(running.len());
        if let (Some(filter), _) = binaries.any_of(running[start..end].iter().copied(), usize::MAX)
        {
            add(format!("filter = '{filter}'\npriority = -{level}"));
        }
        start = end;
    }
    Emitted { text, left_out: plan.tests.len() - running.len() }
}

/// nextest fails on a `binary_id` that matches nothing, and a shared history holds binaries that
/// were deleted or exist only on other branches. So each is named together with one that is sure to
/// exist, which is then subtracted.
struct Binaries<'a> {
    anchor: Option<&'a str>,
}

impl<'a> Binaries<'a> {
    /// The anchor is the library with most tests. A listed plan needs none.
    fn of(plan: &'a Plan) -> Self {
        let mut sizes = BTreeMap::new();
        for test in plan.tests.iter().filter(|_| !plan.is_complete) {
            *sizes.entry(class_and_case(&test.name).0).or_insert(0) += 1;
        }
        sizes.remove("");
        let best =
            sizes.into_iter().min_by_key(|&(binary, size)| (binary.contains("::"), Reverse(size)));
        Self { anchor: best.map(|(binary, _)| binary) }
    }

    fn only(&self, binary: &str) -> String {
        let exactly = |binary| format!("binary_id(={})", escaped(binary, ":-", 'u'));
        match self.anchor.filter(|&anchor| anchor != binary) {
            None => exactly(binary),
            Some(anchor) => {
                let [own, other] = [binary, anchor].map(|binary| escaped(binary, ":-", 'x'));
                format!("(binary_id(/^({own}|{other})$/) - {})", exactly(anchor))
            }
        }
    }

    fn any_of<'t>(
        &self,
        tests: impl Iterator<Item = &'t Planned>,
        bytes: usize,
    ) -> (Option<String>, usize) {
        let pattern = |test: &'t Planned| {
            let (unit, case) =
                test.name.split_once('#').filter(|it| !it.0.is_empty() && !it.1.is_empty())?;
            let text = format!("test(={})", escaped(case, ":-", 'u'));
            Some(Pattern { unit, text, tests: 1, seconds: test.seconds })
        };
        let patterns = tests.filter_map(pattern).collect();
        let (grouped, count) =
            slowest_within(patterns, bytes, |binary| self.only(binary).len() + 12);
        let term = |(binary, tests)| format!("({} & {})", self.only(binary), union(tests));
        ((count > 0).then(|| union(grouped.into_iter().map(term).collect())), count)
    }
}

fn union(mut terms: Vec<String>) -> String {
    while terms.len() > 1 {
        terms =
            terms.chunks(LONGEST_CHAIN).map(|chain| format!("({})", chain.join(" | "))).collect();
    }
    terms.concat()
}
