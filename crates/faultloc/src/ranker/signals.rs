//! What the ranker knows of each suspect, which is an element that a failing test ran.

use std::collections::HashMap;

use super::causes::plurality;
use super::evidence::{Evidence, Tally};

pub(crate) type Sink<'s> = dyn FnMut(&'static str, &[f64]) + 's;

pub(super) struct Signals<'a> {
    evidence: &'a Evidence<'a>,
    tests: &'a [usize],
    failing: Tally,
    pub(super) suspects: Vec<usize>,
}

/// The logarithm of each value's rank, with ties at their mean.
fn log_ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let (mut ranks, mut above) = (vec![0.0; values.len()], 0);
    for tie in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = (above as f64 + (tie.len() + 1) as f64 / 2.0).ln();
        tie.iter().for_each(|&(_, at)| ranks[at] = rank);
        above += tie.len();
    }
    ranks
}

impl<'a> Signals<'a> {
    pub(super) fn of(evidence: &'a Evidence<'a>, tests: &'a [usize]) -> Self {
        let runs: Vec<_> = tests.iter().map(|&test| &evidence.spectrum.tests()[test]).collect();
        let failing = Tally::of(&runs, &evidence.outline);
        let suspects = (0..evidence.outline.next.len())
            .filter(|&element| failing.ran(element) > 0.0)
            .collect();
        Self { evidence, tests, failing, suspects }
    }

    fn map(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        self.suspects.iter().map(|&element| value(element)).collect()
    }

    fn runs(&self, element: usize) -> f64 {
        self.failing.ran(element) + self.evidence.passing.ran(element)
    }

    /// Gives `sink` the name of each signal, and its value for each suspect.
    pub(super) fn each(&self, sink: &mut Sink<'_>) {
        self.of_counts(sink);
        self.of_neighbours(sink);
        if let Some(project) = self.evidence.project {
            project.signals(self.evidence.spectrum, self.tests, &self.suspects, sink);
        }
    }

    fn of_counts(&self, sink: &mut Sink<'_>) {
        let (Evidence { spectrum, outline, passing, .. }, failing) = (self.evidence, &self.failing);
        let (failures, op2) = (failing.tests as f64, |failed: f64, passed: f64| {
            failed * (passing.tests + 1) as f64 - passed
        });
        // One division of whole numbers, so that what is equal on paper ties.
        let ochiai = self.map(|it| (failing.ran(it).powi(2) / (failures * self.runs(it))).sqrt());
        let best = ochiai.iter().copied().fold(0.0, f64::max);
        let relative: Vec<f64> = ochiai.iter().map(|score| score / best).collect();
        let (by_ochiai, by_op2) =
            (log_ranks(&ochiai), log_ranks(&self.map(|it| op2(failing.ran(it), passing.ran(it)))));
        let in_all = self.map(|it| (failing.ran(it) == failures).into());
        let times = |values: &[f64], factor: f64| {
            values.iter().map(|value| value * factor).collect::<Vec<_>>()
        };

        sink("log rank by Ochiai", &by_ochiai);
        sink(
            "log of the better rank by Ochiai or Op2",
            &by_ochiai.iter().zip(&by_op2).map(|(a, b)| a.min(*b)).collect::<Vec<_>>(),
        );
        sink(
            "log rank by Op2, as far as two faults are likelier",
            &times(&by_op2, plurality(spectrum, self.tests)),
        );
        sink("Ochiai over the best", &relative);
        sink("Ochiai over the best, by log failures", &times(&relative, failures.ln()));
        sink("log Ochiai over the best", &relative.iter().map(|it| it.ln()).collect::<Vec<_>>());
        sink("share of the failing tests", &self.map(|it| failing.ran(it) / failures));
        sink("in all failing tests", &in_all);
        sink("in all failing tests, by log failures", &times(&in_all, failures.ln()));
        sink("in no passing test", &self.map(|it| (passing.ran(it) == 0.0).into()));
        // A wrong condition shows in which way it goes. Not going on is as telling as going on.
        let skipped = |tally: &Tally, it| tally.ran(it) - tally.went_on(it);
        let branch = |it| {
            let ways = [
                (failing.ran(it), passing.ran(it)),
                (failing.went_on(it), passing.went_on(it)),
                (skipped(failing, it), skipped(passing, it)),
            ];
            ways.into_iter().map(|(failed, passed)| op2(failed, passed)).fold(f64::MIN, f64::max)
        };
        sink("log rank by Op2 of its best branch", &log_ranks(&self.map(branch)));

        let (mut unit_best, mut unit_suspects) =
            (vec![0.0_f64; outline.units], vec![0.0_f64; outline.units]);
        let mut alike = HashMap::<_, f64, foldhash::fast::RandomState>::default();
        let likeness =
            |it: usize| (outline.unit[it], failing.ran(it) as u32, passing.ran(it) as u32);
        for (&element, &score) in self.suspects.iter().zip(&relative) {
            let unit = outline.unit[element];
            (unit_best[unit], unit_suspects[unit]) =
                (unit_best[unit].max(score), unit_suspects[unit] + 1.0);
            *alike.entry(likeness(element)).or_default() += 1.0;
        }
        let unit_ranks = log_ranks(&unit_best);
        sink("log rank of its function", &self.map(|it| unit_ranks[outline.unit[it]]));
        sink("log suspects in its function", &self.map(|it| unit_suspects[outline.unit[it]].ln()));
        sink(
            "log lines with its counts in its function",
            &self.map(|it| alike[&likeness(it)].ln()),
        );
    }

    fn of_neighbours(&self, sink: &mut Sink<'_>) {
        let (Evidence { outline, passing, .. }, failing) = (self.evidence, &self.failing);
        let (previous, next) = (&outline.previous, &outline.next);
        let mut flag =
            |name, holds: &dyn Fn(usize) -> bool| sink(name, &self.map(|it| holds(it).into()));
        let decides = |it: usize| self.runs(next[it]) < self.runs(it);
        let same_counts =
            |a, b| (failing.ran(a), passing.ran(a)) == (failing.ran(b), passing.ran(b));
        flag("first of its function", &|it| previous[it] == it);
        flag("last of its function", &|it| next[it] == it);
        flag("first of a run of like lines", &|it| {
            previous[it] == it || !same_counts(it, previous[it])
        });
        flag("the next runs in fewer tests", &decides);
        flag("the next runs in more tests", &|it| self.runs(next[it]) > self.runs(it));
        flag("the next runs in fewer failing tests", &|it| failing.ran(next[it]) < failing.ran(it));
        flag("the next never runs with it", &|it| failing.went_on(it) + passing.went_on(it) == 0.0);
        flag("the previous runs in more tests", &|it| self.runs(previous[it]) > self.runs(it));
        sink(
            "the next runs in fewer tests, over failures",
            &self.map(|it| f64::from(decides(it)) / failing.tests as f64),
        );

        let gap = |from: usize, to: usize| {
            f64::from((outline.line[to] - outline.line[from]).clamp(1, 50)).ln()
        };
        sink("log lines since the previous", &self.map(|it| gap(previous[it], it)));
        sink("log lines to the next", &self.map(|it| gap(it, next[it])));
        let mut entries = vec![0.0_f64; outline.units];
        outline
            .unit
            .iter()
            .enumerate()
            .for_each(|(it, &unit)| entries[unit] = entries[unit].max(self.runs(it)));
        sink(
            "log share of its function's tests",
            &self.map(|it| (self.runs(it) / entries[outline.unit[it]]).ln()),
        );
    }
}
