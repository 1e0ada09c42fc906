//! The ranker's signals that come from the spectrum alone.
//!
//! A *suspect* is an element that at least one failing test ran, and a *signal* is a feature with a
//! value for each suspect. The names of the signals are the keys of stored weights, so they must
//! not change.
//!
//! Ochiai and Op2 are classic formulas (see [`Formula`](crate::Formula)), whose scores and ranks
//! serve as signals.

use std::collections::HashMap;

use super::causes::two_fault_advantage;
use super::context::{Context, CoverageCounts};
use crate::project::SignalSink;

/// Longer distances between neighbouring elements count as this many lines.
const MAX_LINE_DISTANCE: u32 = 50;

/// Computes the signals for one set of failing tests.
pub(super) struct Signals<'a> {
    context: &'a Context<'a>,
    failing_tests: &'a [usize],
    failing: CoverageCounts,
    pub(super) suspects: Vec<usize>,
}

impl<'a> Signals<'a> {
    pub(super) fn new(context: &'a Context<'a>, failing_tests: &'a [usize]) -> Self {
        let spectrum = context.spectrum;
        let tests: Vec<_> = failing_tests.iter().map(|&test| &spectrum.tests()[test]).collect();
        let failing = CoverageCounts::new(&tests, &context.neighbours);
        let suspects =
            (0..spectrum.elements().len()).filter(|&element| failing.ran(element) > 0.0).collect();
        Self { context, failing_tests, failing, suspects }
    }

    /// Sends each signal to `sink`, always in the same order.
    pub(super) fn emit_all(&self, sink: &mut SignalSink<'_>) {
        let ochiai = self.ochiai_scores();
        let max_ochiai = ochiai.iter().copied().fold(0.0, f64::max);
        let relative_ochiai: Vec<f64> = ochiai.iter().map(|score| score / max_ochiai).collect();
        self.emit_formula_signals(&ochiai, &relative_ochiai, sink);
        self.emit_function_signals(&relative_ochiai, sink);
        self.emit_neighbour_signals(sink);
        if let Some(project) = self.context.project {
            project.emit_signals(self.context.spectrum, self.failing_tests, &self.suspects, sink);
        }
    }

    /// Evaluates `value_of` for each suspect.
    fn per_suspect(&self, value_of: impl Fn(usize) -> f64) -> Vec<f64> {
        self.suspects.iter().map(|&element| value_of(element)).collect()
    }

    /// The number of tests, failing or passing, that ran `element`.
    fn runs(&self, element: usize) -> f64 {
        self.failing.ran(element) + self.context.passing.ran(element)
    }

    fn ochiai_scores(&self) -> Vec<f64> {
        let failures = self.failing.tests as f64;
        // With a single division of whole numbers, scores that are mathematically equal tie
        // exactly.
        self.per_suspect(|element| {
            (self.failing.ran(element).powi(2) / (failures * self.runs(element))).sqrt()
        })
    }

    /// Emits the signals that come from a suspect's own counts. `relative_ochiai` is each Ochiai
    /// score divided by the highest.
    fn emit_formula_signals(
        &self,
        ochiai: &[f64],
        relative_ochiai: &[f64],
        sink: &mut SignalSink<'_>,
    ) {
        let Context { spectrum, passing, .. } = self.context;
        let failing = &self.failing;
        let failures = failing.tests as f64;
        // This is Op2 times a constant, which ranks the same and is a whole number.
        let op2 = |failed: f64, passed: f64| failed * (passing.tests + 1) as f64 - passed;
        let op2_scores =
            self.per_suspect(|element| op2(failing.ran(element), passing.ran(element)));
        let ochiai_ranks = log_ranks(ochiai);
        let op2_ranks = log_ranks(&op2_scores);
        let better_ranks: Vec<f64> =
            ochiai_ranks.iter().zip(&op2_ranks).map(|(a, b)| a.min(*b)).collect();
        let log_relative: Vec<f64> = relative_ochiai.iter().map(|score| score.ln()).collect();
        let in_all_failing = self.per_suspect(|element| (failing.ran(element) == failures).into());
        let two_faults = two_fault_advantage(spectrum, self.failing_tests);

        sink("log rank by Ochiai", &ochiai_ranks);
        sink("log of the better rank by Ochiai or Op2", &better_ranks);
        sink("log rank by Op2, as far as two faults are likelier", &scaled(&op2_ranks, two_faults));
        sink("Ochiai over the best", relative_ochiai);
        sink("Ochiai over the best, by log failures", &scaled(relative_ochiai, failures.ln()));
        sink("log Ochiai over the best", &log_relative);
        sink(
            "share of the failing tests",
            &self.per_suspect(|element| failing.ran(element) / failures),
        );
        sink("in all failing tests", &in_all_failing);
        sink("in all failing tests, by log failures", &scaled(&in_all_failing, failures.ln()));
        sink(
            "in no passing test",
            &self.per_suspect(|element| (passing.ran(element) == 0.0).into()),
        );

        // A wrong condition shows in the branch that it takes, so score both the taken and the
        // not-taken branch, as well as the line itself.
        let best_branch = self.per_suspect(|element| {
            let whole = op2(failing.ran(element), passing.ran(element));
            let taken = op2(failing.ran_with_next(element), passing.ran_with_next(element));
            let not_taken =
                op2(failing.ran_without_next(element), passing.ran_without_next(element));
            whole.max(taken).max(not_taken)
        });
        sink("log rank by Op2 of its best branch", &log_ranks(&best_branch));
    }

    /// Emits the signals that describe the function around a suspect.
    fn emit_function_signals(&self, relative_ochiai: &[f64], sink: &mut SignalSink<'_>) {
        let Context { neighbours, passing, .. } = self.context;
        let function = &neighbours.function;
        let function_and_counts = |element: usize| {
            (function[element], self.failing.ran(element) as u32, passing.ran(element) as u32)
        };
        let mut best_score = vec![0.0_f64; neighbours.function_count];
        let mut suspect_count = vec![0.0_f64; neighbours.function_count];
        let mut lines_with_counts = HashMap::<_, f64, foldhash::fast::RandomState>::default();
        for (&element, &score) in self.suspects.iter().zip(relative_ochiai) {
            best_score[function[element]] = best_score[function[element]].max(score);
            suspect_count[function[element]] += 1.0;
            *lines_with_counts.entry(function_and_counts(element)).or_default() += 1.0;
        }
        let function_ranks = log_ranks(&best_score);

        let mut emit =
            |name, value_of: &dyn Fn(usize) -> f64| sink(name, &self.per_suspect(value_of));
        emit("log rank of its function", &|element| function_ranks[function[element]]);
        emit("log suspects in its function", &|element| suspect_count[function[element]].ln());
        emit("log lines with its counts in its function", &|element| {
            lines_with_counts[&function_and_counts(element)].ln()
        });
    }

    /// Emits the signals that compare a suspect with the elements before and after it.
    fn emit_neighbour_signals(&self, sink: &mut SignalSink<'_>) {
        let Context { neighbours, passing, .. } = self.context;
        let failing = &self.failing;
        let previous = &neighbours.previous;
        let next = &neighbours.next;
        let is_branch = |element: usize| self.runs(next[element]) < self.runs(element);
        let have_same_counts =
            |a, b| failing.ran(a) == failing.ran(b) && passing.ran(a) == passing.ran(b);

        let mut emit_flag = |name, holds: &dyn Fn(usize) -> bool| {
            sink(name, &self.per_suspect(|element| holds(element).into()));
        };
        emit_flag("first of its function", &|element| previous[element] == element);
        emit_flag("last of its function", &|element| next[element] == element);
        emit_flag("first of a run of like lines", &|element| {
            previous[element] == element || !have_same_counts(element, previous[element])
        });
        emit_flag("the next runs in fewer tests", &is_branch);
        emit_flag("the next runs in more tests", &|element| {
            self.runs(next[element]) > self.runs(element)
        });
        emit_flag("the next runs in fewer failing tests", &|element| {
            failing.ran(next[element]) < failing.ran(element)
        });
        emit_flag("the next never runs with it", &|element| {
            failing.ran_with_next(element) + passing.ran_with_next(element) == 0.0
        });
        emit_flag("the previous runs in more tests", &|element| {
            self.runs(previous[element]) > self.runs(element)
        });

        let log_distance = |from: usize, to: usize| {
            f64::from((neighbours.line[to] - neighbours.line[from]).clamp(1, MAX_LINE_DISTANCE))
                .ln()
        };
        // The most-run line of a function estimates how many tests entered it.
        let mut function_runs = vec![0.0_f64; neighbours.function_count];
        for (element, &function) in neighbours.function.iter().enumerate() {
            function_runs[function] = function_runs[function].max(self.runs(element));
        }
        let mut emit =
            |name, value_of: &dyn Fn(usize) -> f64| sink(name, &self.per_suspect(value_of));
        emit("the next runs in fewer tests, over failures", &|element| {
            f64::from(is_branch(element)) / failing.tests as f64
        });
        emit("log lines since the previous", &|element| log_distance(previous[element], element));
        emit("log lines to the next", &|element| log_distance(element, next[element]));
        emit("log share of its function's tests", &|element| {
            (self.runs(element) / function_runs[neighbours.function[element]]).ln()
        });
    }
}

fn scaled(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|value| value * factor).collect()
}

/// Returns the logarithm of each score's rank, with the highest ranked 1. Tied scores share their
/// mean rank.
fn log_ranks(scores: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<(f64, usize)> = scores.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut ranks = vec![0.0; scores.len()];
    let mut above = 0;
    for tie in sorted.chunk_by(|(a, _), (b, _)| a == b) {
        let log_rank = (above as f64 + (tie.len() + 1) as f64 / 2.0).ln();
        for &(_, index) in tie {
            ranks[index] = log_rank;
        }
        above += tie.len();
    }
    ranks
}
