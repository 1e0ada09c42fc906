//! Joins coverage files with the outcomes in JUnit reports.
//!
//! The reports give the list of tests. Each format's reader then yields sets of lines, each with
//! the name of its test, and a [`TestIndex`] finds the test that is meant. A name that matches no
//! test is *unmatched*, and is listed in the result as left out.

use std::io::{Cursor, Read};
use std::path::Path;

use faultwise_suite::TestIndex;
use indexmap::{IndexMap, IndexSet};

use super::{
    LineNumbers, LineSet, Omission, Outcome, Recording, TestId, TestRun, lcov, python, read_gcov,
    xml,
};
use crate::junit::Report;
use crate::{Input, ReadError, excerpt};

/// How much of the start of a file tells its format.
const FORMAT_BYTES: u64 = 1024;
const MAX_UNMATCHED_NAMES: usize = 2_000_000;
/// An unmatched name is only shown to the user, so it is truncated to this length.
const MAX_UNMATCHED_NAME_BYTES: usize = 256;

/// Gathers the coverage of the tests of some JUnit reports.
///
/// A coverage file names its test by lcov's `TN`, coverage.py's context, JaCoCo's session id or a
/// folder in the path of gcov's data file. Failing that, the name of the coverage file or of its
/// folder is used. Compared with the report, the name may lack the test's class or module, and may
/// differ in punctuation.
#[derive(Debug)]
pub struct Joiner {
    tests: Tests,
    numbers: LineNumbers,
    /// The first file with an unmatched name, for the error message.
    first_unmatched_file: Option<String>,
    /// Whether a test that is absent from the coverage counts as having run no line. That is so for
    /// coverage.py, which omits a test that ran no measured line.
    absent_ran_nothing: bool,
    notes: Vec<String>,
}

/// The tests of the reports, with the coverage that was read so far.
#[derive(Debug)]
struct Tests {
    entries: IndexMap<TestId, Entry>,
    index: TestIndex,
    unmatched: IndexSet<String>,
}

#[derive(Debug)]
struct Entry {
    outcome: Outcome,
    details: String,
    covered: Option<LineSet>,
    /// Whether it passed, and was measured together with a case that failed.
    shares_coverage: bool,
}

enum Format {
    Lcov,
    Gcov,
    Xml,
    PythonDatabase,
    PythonJson,
}

impl Format {
    fn from_start(start: &[u8]) -> Self {
        match start.trim_ascii_start() {
            [b'S', b'Q', b'L', ..] => Self::PythonDatabase,
            [b'<', ..] => Self::Xml,
            [b'{', rest @ ..] if is_json_of_coverage_py(rest) => Self::PythonJson,
            [b'{', ..] => Self::Gcov,
            _ => Self::Lcov,
        }
    }
}

/// Tells coverage.py's JSON from gcov's by the first key, which may be any of its three. Both have
/// `files`, but those of coverage.py are a map, and those of gcov a list.
fn is_json_of_coverage_py(after_brace: &[u8]) -> bool {
    let start: Vec<u8> =
        after_brace.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(9).collect();
    ["\"meta\":", "\"totals\":", "\"files\":{"].iter().any(|key| start.starts_with(key.as_bytes()))
}

impl Joiner {
    /// Creates a joiner for the tests of `reports`. A test that occurs several times gets its most
    /// severe result.
    pub fn new(reports: impl IntoIterator<Item = Report>) -> Self {
        let mut entries = IndexMap::<TestId, Entry>::new();
        for case in reports.into_iter().flat_map(|report| report.cases) {
            let outcome = Outcome::from(case.status);
            let id = case.id();
            if entries.get(&id).is_none_or(|known| outcome > known.outcome) {
                let details = [case.message, case.details].join("\n").trim().to_owned();
                entries
                    .insert(id, Entry { outcome, details, covered: None, shares_coverage: false });
            }
        }
        let index = TestIndex::new(entries.keys());
        Self {
            tests: Tests { entries, index, unmatched: IndexSet::new() },
            numbers: LineNumbers::default(),
            first_unmatched_file: None,
            absent_ran_nothing: false,
            notes: Vec::new(),
        }
    }

    /// Reads one file of lcov, gcov (JSON), coverage.py (its database or JSON), JaCoCo or Cobertura.
    /// The format is recognized by the content.
    ///
    /// # Errors
    /// The file has none of those formats or is truncated, or a name in it matches several tests.
    pub fn read(&mut self, mut input: Input<'_>) -> Result<(), ReadError> {
        let file = input.name().to_owned();
        let mut start = Vec::new();
        let peeked = input.by_ref().take(FORMAT_BYTES).read_to_end(&mut start);
        peeked.map_err(|cause| ReadError::new(&file, cause))?;
        let format = Format::from_start(&start);
        let input = Input::new(&file, Cursor::new(start).chain(input))?;

        let Self { tests, numbers, .. } = self;
        let file_names = names_in_path(&file);
        match format {
            // The file may hold many tests. So if it names one that no report has, the file's own name
            // must not be tried instead.
            Format::Lcov => lcov::read(input, numbers, &mut |name, covered| match name {
                "" => tests.add(&file_names, covered),
                _ => tests.add(&[name], covered),
            })?,
            Format::Xml => xml::read(input, numbers, &mut |name, covered| {
                tests.add(&[&[name], &file_names[..]].concat(), covered)
            })?,
            // A data file is named after a source file, so only its folders can name the test. The
            // innermost is tried first.
            Format::Gcov => read_gcov(input, numbers, |data_file, covered| {
                let mut names: Vec<&str> = data_file.rsplit(['/', '\\']).skip(1).collect();
                names.extend(&file_names);
                tests.add(&names, covered)
            })?,
            Format::PythonDatabase => {
                let contexts = python::read_database(input, numbers)?;
                self.add_contexts(&file, contexts)?;
            }
            Format::PythonJson => {
                let contexts = python::read_json(input, numbers)?;
                self.add_contexts(&file, contexts)?;
            }
        }
        if !self.tests.unmatched.is_empty() {
            self.first_unmatched_file.get_or_insert(file);
        }
        Ok(())
    }

    fn add_contexts(&mut self, file: &str, contexts: python::Contexts) -> Result<(), ReadError> {
        self.absent_ran_nothing = true;
        let has_absent_tests = contexts.0.len() < self.tests.entries.len();
        if contexts.are_disjoint() || (contexts.0.len() == 1 && has_absent_tests) {
            self.notes.push(format!(
                "No line in {file} counts for more than one test. From Python 3.14 on, coverage.py \
                 counts a line only for its first test, unless you set COVERAGE_CORE=ctrace."
            ));
        }
        for (name, covered) in contexts.0 {
            self.tests.add(&[&name], covered).map_err(|cause| ReadError::new(file, cause))?;
        }
        Ok(())
    }

    /// Returns the tests that have both an outcome and coverage, and the names of the other tests.
    ///
    /// # Errors
    /// None of the names in the coverage matches a test of the reports.
    pub fn finish(self) -> Result<Recording, ReadError> {
        let Tests { entries, unmatched, .. } = self.tests;
        if let Some(file) = self.first_unmatched_file
            && entries.values().all(|entry| entry.covered.is_none())
        {
            let example = match entries.first() {
                Some((test, _)) => format!("tests like {:?}", excerpt(test.name())),
                None => "no test".into(),
            };
            let cause = format!(
                "its coverage goes by the name {:?}, but the reports have {example}; each test needs \
                 coverage of its own",
                excerpt(&unmatched[0])
            );
            return Err(ReadError::new(file, cause));
        }
        let mut recording =
            Recording { lines: self.numbers, notes: self.notes, ..Recording::default() };
        for (id, Entry { outcome, details, mut covered, shares_coverage }) in entries {
            if self.absent_ran_nothing && !shares_coverage {
                covered.get_or_insert_default();
            }
            let omission = match (outcome, covered) {
                (Outcome::Skipped, _) => Omission::Skipped,
                (Outcome::Flaky | Outcome::Mixed, _) => Omission::Flaky,
                (Outcome::Failed, None) => Omission::FailedWithoutCoverage,
                (Outcome::Passed, None) if shares_coverage => Omission::SharedCoverage,
                (Outcome::Passed, None) => Omission::NoCoverage,
                (Outcome::Passed | Outcome::Failed, Some(mut covered)) => {
                    covered.optimize();
                    recording.tests.push(TestRun { id, outcome, details, covered });
                    continue;
                }
            };
            recording.left_out.push((id, omission));
        }
        for name in unmatched {
            recording.left_out.push((TestId::new("", name), Omission::NoOutcome));
        }
        Ok(recording)
    }
}

impl Tests {
    /// Adds `covered` to the test that the first matching one of `names` refers to.
    fn add(&mut self, names: &[&str], covered: LineSet) -> Result<(), String> {
        let names = || names.iter().copied().filter(|name| !name.is_empty());
        for name in names() {
            let positions = self.index.find(name);
            if positions.is_empty() {
                continue;
            }
            let function_of = |position: usize| {
                let (test, _) = self.entries.get_index(position)?;
                Some((test.class(), test.name().split('[').next()?))
            };
            // Two cases whose parameters differ only in punctuation are not a whole test function.
            let is_one_function = !name.contains('[')
                && positions.iter().all(|&other| function_of(other) == function_of(positions[0]));
            if positions.len() > 1 && !is_one_function {
                return Err(format!(
                    "{:?} could be any of {} tests; name it with its class or module",
                    excerpt(name),
                    positions.len()
                ));
            }
            // If the cases of a function were measured together, their lines must not look safe because
            // some of the cases passed.
            let any_failed = positions.iter().any(|&case| self.entries[case].outcome.fails_build());
            for &position in positions {
                let entry = &mut self.entries[position];
                if any_failed && !entry.outcome.fails_build() {
                    entry.shares_coverage = true;
                } else {
                    *entry.covered.get_or_insert_default() |= &covered;
                }
            }
            return Ok(());
        }
        if self.unmatched.len() == MAX_UNMATCHED_NAMES {
            return Err("more of its tests than the limit of 2 million are in no report".into());
        }
        let name = names().next().unwrap_or_default();
        self.unmatched.insert(name[..name.floor_char_boundary(MAX_UNMATCHED_NAME_BYTES)].into());
        Ok(())
    }
}

/// Returns the test names that a coverage file's path suggests. For `dir/a.b.xml` these are `a.b`,
/// `a` and `dir`.
fn names_in_path(file: &str) -> Vec<&str> {
    let path = Path::new(file);
    let mut names = Vec::new();
    let mut name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    while let Some((stem, _)) = name.rsplit_once('.') {
        names.push(stem);
        name = stem;
    }
    if names.is_empty() {
        names.push(name);
    }
    names.extend(path.parent().and_then(Path::file_name).and_then(|name| name.to_str()));
    names
}
