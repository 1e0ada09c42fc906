//! The ranker's signals that come from the project: each line's code, the failing tests' stack
//! traces, and their names.
//!
//! A *suspect* is a line that at least one failing test ran, and a *signal* is a feature with a
//! value for each suspect. The names of the signals are the keys of stored weights, so they must
//! not change.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::line_features::LineFeatures;
use super::{Project, SourceLocation};
use crate::Spectrum;

/// Receives the name of a signal, and its value for each suspect.
pub(crate) type SignalSink<'s> = dyn FnMut(&'static str, &[f64]) + 's;

/// Words that occur in the names of many tests and files, and so say nothing.
const STOP_WORDS: [&str; 5] = ["test", "lib", "mod", "init", "py"];

/// The suspects, and where their signals go.
struct Emitter<'e, 's> {
    suspects: &'e [usize],
    sink: &'e mut SignalSink<'s>,
}

impl Emitter<'_, '_> {
    /// Computes a signal for each suspect, and sends it to the sink.
    fn emit(&mut self, name: &'static str, value_of: impl FnMut(usize) -> f64) {
        let values: Vec<f64> = self.suspects.iter().copied().map(value_of).collect();
        (self.sink)(name, &values);
    }
}

impl Project {
    /// Sends each of the project's signals to `sink`.
    pub(crate) fn emit_signals(
        &self,
        spectrum: &Spectrum,
        failing_tests: &[usize],
        suspects: &[usize],
        sink: &mut SignalSink<'_>,
    ) {
        let mut emitter = Emitter { suspects, sink };
        self.emit_code_signals(&mut emitter);
        self.emit_stack_trace_signals(failing_tests, &mut emitter);
        self.emit_name_signals(spectrum, failing_tests, &mut emitter);
    }

    fn emit_code_signals(&self, emitter: &mut Emitter<'_, '_>) {
        emitter.emit("declares a function", |element| {
            self.location(element).is_some_and(|place| place.file.is_signature(place.line)).into()
        });
        let features_of = |&element: &usize| match self.location(element) {
            Some(SourceLocation { file, line }) => LineFeatures::new(file.code(line)),
            None => LineFeatures::default(),
        };
        let features: Vec<LineFeatures> = emitter.suspects.iter().map(features_of).collect();
        let mut emit = |name, value_of: fn(&LineFeatures) -> f64| {
            (emitter.sink)(name, &features.iter().map(value_of).collect::<Vec<_>>());
        };
        emit("is a condition", |line| line.is_condition.into());
        emit("raises an error", |line| line.raises.into());
        emit("log words", |line| f64::from(line.words).ln_1p());
        emit("log operators", |line| f64::from(line.operators).ln_1p());
        emit("log constants", |line| f64::from(line.constants).ln_1p());
    }

    /// Emits how each suspect relates to the stack traces. Each signal is a fraction of the failing
    /// tests.
    fn emit_stack_trace_signals(&self, failing_tests: &[usize], emitter: &mut Emitter<'_, '_>) {
        let test_weight = 1.0 / failing_tests.len() as f64;
        // A site is the innermost frame of a stack trace, and the callers are its other frames.
        let mut sites = BTreeMap::<usize, f64>::new();
        let mut callers = HashMap::<usize, f64>::new();
        for test in failing_tests {
            let Some([site, outer_frames @ ..]) = self.stack_traces.get(test).map(Vec::as_slice)
            else {
                continue;
            };
            *sites.entry(*site).or_default() += test_weight;
            let distinct_callers: HashSet<&usize> = outer_frames.iter().collect();
            for &caller in distinct_callers.into_iter().filter(|&caller| caller != site) {
                *callers.entry(caller).or_default() += test_weight;
            }
        }
        emitter
            .emit("failures raised at it", |element| sites.get(&element).copied().unwrap_or(0.0));
        emitter.emit("failures raised below it", |element| {
            callers.get(&element).copied().unwrap_or(0.0)
        });

        let function_of =
            |element: usize| Some((self.positions[element]?.file, self.function_index(element)?));
        let mut sites_by_function = HashMap::<_, Vec<(u32, f64)>>::new();
        for (&site, &weight) in &sites {
            if let Some(position) = self.positions[site] {
                sites_by_function
                    .entry(function_of(site))
                    .or_default()
                    .push((position.line, weight));
            }
        }
        // This sums over the sites in the element's function, weighted by a function of the two
        // lines.
        let mut emit_nearby = |name, proximity: fn(u32, u32) -> f64| {
            emitter.emit(name, |element| {
                let Some(position) = self.positions[element] else { return 0.0 };
                let Some(sites) = sites_by_function.get(&function_of(element)) else { return 0.0 };
                sites.iter().map(|&(site, weight)| weight * proximity(position.line, site)).sum()
            });
        };
        emit_nearby("failures raised soon after it", |line, site| {
            if line < site { f64::from(site - line).sqrt().recip() } else { 0.0 }
        });
        emit_nearby("failures raised before it in its function", |line, site| (line > site).into());
    }

    /// Emits how well each suspect's function and file match the names of the failing tests. A test
    /// is often named after what it tests.
    fn emit_name_signals(
        &self,
        spectrum: &Spectrum,
        failing_tests: &[usize],
        emitter: &mut Emitter<'_, '_>,
    ) {
        let test_weight = 1.0 / failing_tests.len() as f64;
        let mut tests_with_word = HashMap::<String, f64>::new();
        for name in failing_tests.iter().filter_map(|&test| spectrum.tests()[test].name()) {
            for word in words_of_name(name) {
                *tests_with_word.entry(word).or_default() += 1.0;
            }
        }
        // The overlap of a name is the fraction of failing tests that have a word of it, averaged
        // over its words.
        let mut cache = HashMap::<&str, f64>::new();
        let mut overlap = |name| {
            *cache.entry(name).or_insert_with(|| {
                let words = words_of_name(name);
                let matches: f64 = words.iter().filter_map(|word| tests_with_word.get(word)).sum();
                test_weight * matches / words.len().max(1) as f64
            })
        };
        let function_name = |element| {
            let SourceLocation { file, line } = self.location(element)?;
            file.function(line).map(|(name, _)| name)
        };
        let file_stem =
            |element| Path::new(self.location(element)?.file.path()).file_stem()?.to_str();
        emitter.emit("the failing tests name its function", |element| {
            function_name(element).map_or(0.0, &mut overlap)
        });
        emitter.emit("the failing tests name its file", |element| {
            file_stem(element).map_or(0.0, &mut overlap)
        });
    }
}

/// Splits a name in `snake_case` or `CamelCase` into lower-case words, without plurals or stop
/// words.
fn words_of_name(name: &str) -> HashSet<String> {
    let mut spaced = String::with_capacity(name.len());
    let mut previous = ' ';
    for character in name.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
        previous = character;
    }
    spaced
        .split(|character: char| !character.is_alphabetic())
        .map(|word| word.trim_end_matches('s'))
        .filter(|word| word.len() > 1 && !STOP_WORDS.contains(word))
        .map(Into::into)
        .collect()
}
