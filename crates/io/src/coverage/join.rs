//! Joins coverage files with the outcomes in JUnit reports.
//!
//! The reports give the list of tests. Each format's reader then yields sets of lines, each with
//! the names that its test may have, and [`Names`] finds the test that is meant. A name that
//! matches no test is *unmatched*, and is listed in the result as left out.

use std::io::{BufRead, BufReader};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::names::Names;
use super::{
    Ending, LineNumbers, LineSet, Omission, Recording, TestRun, lcov, python, read_gcov, xml,
};
use crate::junit::{Case, Report, Status};
use crate::{Input, ReadError, excerpt};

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
    cases: Vec<(Case, Option<LineSet>)>,
    names: Names,
    numbers: LineNumbers,
    /// The test names in the coverage that no report has.
    unmatched: IndexSet<String>,
    /// The file with the first such name, for the error message.
    first_unmatched_file: String,
    /// Whether a test that is absent from the coverage counts as having run no line. That is so for
    /// coverage.py, which omits a test that ran no measured line.
    absent_ran_nothing: bool,
}

impl Joiner {
    /// Creates a joiner for the tests of `reports`. A test that occurs several times gets its most
    /// severe result.
    pub fn new(reports: impl IntoIterator<Item = Report>) -> Self {
        let mut cases = IndexMap::<(String, String), Case>::new();
        let worst = |case: &Case| (case.status != Status::Skipped, case.status);
        for case in reports.into_iter().flat_map(|report| report.cases) {
            let known = cases
                .entry((case.class.clone(), case.name.clone()))
                .or_insert_with(|| case.clone());
            if worst(&case) > worst(known) {
                *known = case;
            }
        }
        let mut names = Names::default();
        cases.keys().enumerate().for_each(|(test, (class, name))| names.add(test, class, name));
        Self {
            cases: cases.into_values().map(|case| (case, None)).collect(),
            names,
            numbers: LineNumbers::default(),
            unmatched: IndexSet::new(),
            first_unmatched_file: String::new(),
            absent_ran_nothing: false,
        }
    }

    /// Reads one file of lcov, gcov (JSON), coverage.py, JaCoCo or Cobertura, told apart by content.
    ///
    /// # Errors
    /// The file has none of those formats or is cut off, or a name in it matches several tests.
    pub fn read(&mut self, input: Input<'_>) -> Result<(), ReadError> {
        let file = input.name().to_owned();
        let mut content = BufReader::new(input);
        let start = content
            .fill_buf()
            .map_err(|cause| ReadError::new(&file, cause))?
            .trim_ascii_start()
            .first()
            .copied();
        let database = content.buffer().starts_with(b"SQL");
        let input = Input::new(&file, content)?;

        let Self { cases, names, numbers, unmatched, first_unmatched_file, .. } = self;
        let file_names = path_names(&file);
        let mut found = |labels: &[&str], covered: LineSet| {
            let (given, own) = (
                labels.iter().copied().filter(|label| !label.is_empty()),
                file_names.iter().copied(),
            );
            // An lcov or coverage.py file may hold many tests. If it names a test that no report
            // has, the file's own name must not be tried instead.
            let may_use_file_name =
                given.clone().next().is_none() || matches!(start, Some(b'<' | b'{'));
            let mut labels = given.chain(own.filter(|_| may_use_file_name));
            let first = labels.clone().next().unwrap_or_default();
            match labels.find_map(|label| names.find(label).transpose()).transpose()? {
                Some(test) => *cases[test].1.get_or_insert_default() |= covered,
                None if unmatched.len() == MAX_UNMATCHED_NAMES => {
                    return Err(
                        "more of its tests than the limit of 2 million are in no report".into()
                    );
                }
                None => {
                    if unmatched.is_empty() {
                        first_unmatched_file.clone_from(&file);
                    }
                    unmatched.insert(
                        first[..first.floor_char_boundary(MAX_UNMATCHED_NAME_BYTES)].into(),
                    );
                }
            }
            Ok(())
        };
        match start {
            _ if database => {
                python::read(input, numbers, &mut found).map(|()| self.absent_ran_nothing = true)
            }
            Some(b'<') => xml::read(input, numbers, &mut found),
            Some(b'{') => {
                // A data file is named after a source file, so only its folders can name the test.
                // The innermost is tried first.
                let by_folder = |path: &str, covered| {
                    found(&path.rsplit(['/', '\\']).skip(1).collect::<Vec<_>>(), covered)
                };
                read_gcov(input, numbers, by_folder)
            }
            _ => lcov::read(input, numbers, &mut found),
        }
    }

    /// Returns the tests that have both an outcome and coverage, and the names of the other tests.
    ///
    /// # Errors
    /// None of the names in the coverage matches a test of the reports.
    pub fn finish(self) -> Result<Recording, ReadError> {
        if let Some(unmatched_name) =
            self.unmatched.first().filter(|_| self.cases.iter().all(|case| case.1.is_none()))
        {
            let example = self
                .cases
                .first()
                .map_or("no test".into(), |case| format!("tests like {:?}", excerpt(&case.0.name)));
            let cause = format!(
                "its coverage goes by the name {:?}, but the reports have {example}; each test needs coverage of its own",
                excerpt(unmatched_name)
            );
            return Err(ReadError::new(self.first_unmatched_file, cause));
        }
        let mut recording = Recording { lines: self.numbers, ..Recording::default() };
        for (case, covered) in self.cases {
            let plain = case.class.is_empty() || case.class == case.name;
            let name = if plain { case.name } else { format!("{}::{}", case.class, case.name) };
            let failed = case.status >= Status::Failed;
            let omission =
                match (case.status, covered.or_else(|| self.absent_ran_nothing.then(LineSet::new)))
                {
                    (Status::Skipped, _) => Omission::Skipped,
                    (Status::Flaky, _) => Omission::Flaky,
                    (_, None) if failed => Omission::FailedUnseen,
                    (_, None) => Omission::NoCoverage,
                    (_, Some(mut covered)) => {
                        covered.optimize();
                        let ending = if failed { Ending::Failed } else { Ending::Passed };
                        let details = [case.message, case.details].join("\n").trim().to_owned();
                        recording.tests.push(TestRun { name, ending, details, covered });
                        continue;
                    }
                };
            recording.left_out.push((name, omission));
        }
        recording
            .left_out
            .extend(self.unmatched.into_iter().map(|name| (name, Omission::NoOutcome)));
        Ok(recording)
    }
}

/// Returns the test names that a coverage file's path suggests. For `dir/a.b.xml` these are `a.b`,
/// `a` and `dir`.
fn path_names(file: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut name = Path::new(file).file_name().and_then(|name| name.to_str()).unwrap_or_default();
    while let Some((stem, _)) = name.rsplit_once('.') {
        names.push(stem);
        name = stem;
    }
    names.extend(names.is_empty().then_some(name));
    names.extend(Path::new(file).parent().and_then(Path::file_name).and_then(|name| name.to_str()));
    names
}
