//! Joining coverage files with the outcomes in JUnit reports.

use std::io::{BufRead, BufReader};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::names::Names;
use super::{
    Ending, LineNumbers, LineSet, Omission, Recording, TestRun, lcov, python, read_gcov, xml,
};
use crate::junit::{Case, Report, Status};
use crate::{Input, ReadError, excerpt};

const MAX_STRANGERS: usize = 2_000_000;
/// So much of the name of a test that no report has is kept.
const STRANGER_BYTES: usize = 256;

/// Gathers the coverage of the tests of some JUnit reports.
///
/// A test is named by lcov's `TN`, coverage.py's context, JaCoCo's session or a folder of gcov's data
/// file, and failing that by the file's own name or folder. The name may lack the start of the
/// test's, and differ in punctuation.
#[derive(Debug)]
pub struct Joiner {
    cases: Vec<(Case, Option<LineSet>)>,
    names: Names,
    numbers: LineNumbers,
    /// Names that no report has, and the first file with one.
    strangers: IndexSet<String>,
    first_stranger_file: String,
    /// coverage.py leaves out a test that ran no measured line.
    absent_ran_nothing: bool,
}

impl Joiner {
    /// Takes the tests of `reports`. One that comes several times has its worst result.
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
            strangers: IndexSet::new(),
            first_stranger_file: String::new(),
            absent_ran_nothing: false,
        }
    }

    /// Reads one file of lcov, gcov (JSON), coverage.py, JaCoCo or Cobertura, told apart by content.
    ///
    /// # Errors
    /// It is none of those or is cut off, or a name in it fits several tests.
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

        let Self { cases, names, numbers, strangers, first_stranger_file, .. } = self;
        let own_names = path_names(&file);
        let mut found = |labels: &[&str], covered: LineSet| {
            let (given, own) = (
                labels.iter().copied().filter(|label| !label.is_empty()),
                own_names.iter().copied(),
            );
            // A file of many tests does not lend its name to one that is unknown.
            let lends = given.clone().next().is_none() || matches!(start, Some(b'<' | b'{'));
            let mut labels = given.chain(own.filter(|_| lends));
            let first = labels.clone().next().unwrap_or_default();
            match labels.find_map(|label| names.find(label).transpose()).transpose()? {
                Some(test) => *cases[test].1.get_or_insert_default() |= covered,
                None if strangers.len() == MAX_STRANGERS => {
                    return Err(
                        "more of its tests than the limit of 2 million are in no report".into()
                    );
                }
                None => {
                    if strangers.is_empty() {
                        first_stranger_file.clone_from(&file);
                    }
                    strangers.insert(first[..first.floor_char_boundary(STRANGER_BYTES)].into());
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
                // The data file itself is named after a source file, so its folders come first.
                let by_folder = |path: &str, covered| {
                    found(&path.rsplit(['/', '\\']).skip(1).collect::<Vec<_>>(), covered)
                };
                read_gcov(input, numbers, by_folder)
            }
            _ => lcov::read(input, numbers, &mut found),
        }
    }

    /// The tests that have both an outcome and coverage, and the names of the rest.
    ///
    /// # Errors
    /// No name in the coverage is that of a test.
    pub fn finish(self) -> Result<Recording, ReadError> {
        if let Some(stranger) =
            self.strangers.first().filter(|_| self.cases.iter().all(|case| case.1.is_none()))
        {
            let example = self
                .cases
                .first()
                .map_or("no test".into(), |case| format!("tests like {:?}", excerpt(&case.0.name)));
            let cause = format!(
                "its coverage goes by the name {:?}, but the reports have {example}; each test needs coverage of its own",
                excerpt(stranger)
            );
            return Err(ReadError::new(self.first_stranger_file, cause));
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
            .extend(self.strangers.into_iter().map(|name| (name, Omission::NoOutcome)));
        Ok(recording)
    }
}

/// What a file of one test may be named by: its name with ever fewer endings, then its folder.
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
