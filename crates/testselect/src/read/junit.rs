//! Converts the cases of JUnit reports to one result for each test.
//!
//! A test is named `CLASS#NAME`. Cases with the same name are retries or parameters of one test if
//! they are in the same suite and file. Otherwise they are different tests, and each gets its
//! *place* (its suite, its file or both) appended to its name.

use faultwise_io::junit::{Case, Report, SUITE_SEPARATOR, Status};
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::file_kind::has_code_extension;
use crate::paths::file_name;
use crate::test_name::{PLACE_PREFIX, SUITE_SUFFIX};
use crate::{Outcome, TestResult};

/// The case names that Surefire, JUnit, Gradle, go-junit-report and gotestsum give to the failure
/// of a whole class or package.
const CLASS_FAILURE_NAMES: [&str; 7] = [
    "",
    "initializationError",
    "classMethod",
    "executionError",
    "[build failed]",
    "[setup failed]",
    "TestMain",
];
/// Under sbt and TestNG, the name of such a case starts with one of these.
const CLASS_FAILURE_PREFIXES: [&str; 3] = ["(It is not a test", "@Before", "@After"];
/// The name of a case contains one of these if a hook of Mocha or Cypress failed.
const MOCHA_HOOKS: [&str; 4] = [
    r#""before all" hook"#,
    r#""before each" hook"#,
    r#""after all" hook"#,
    r#""after each" hook"#,
];
/// The name of a case starts with one of these if a fixture of Python's unittest failed.
const UNITTEST_HOOKS: [&str; 4] = ["setUpClass", "setUpModule", "tearDownClass", "tearDownModule"];
/// The classes under which Jest, unittest and nextest report that they could not get to the tests.
const SUITE_FAILURE_CLASSES: [&str; 3] =
    ["Test suite failed to run", "unittest.loader._FailedTest", SETUP_SCRIPT_PREFIX];
/// The class that nextest gives to a setup script, which is not a test.
const SETUP_SCRIPT_PREFIX: &str = "@setup-script:";

impl TestResult {
    /// Returns one result for each test of `report`, named `CLASS#NAME`.
    ///
    /// Repeated cases of one test are merged, and their times added. Tests with the same name in
    /// different suites or files are named `CLASS#NAME <in PLACE>`. The failure of a whole class or
    /// suite is named `CLASS#<suite>`. Any other case without a name is dropped: pytest writes one
    /// when it is interrupted.
    pub fn from_junit(report: &Report) -> Vec<Self> {
        Self::from_junit_reports(std::slice::from_ref(report)).pop().unwrap_or_default()
    }

    /// Returns the results of each report, as [`from_junit`](Self::from_junit) does. It also tells
    /// tests apart that have the same name in different reports.
    pub fn from_junit_reports(reports: &[Report]) -> Vec<Vec<Self>> {
        let mut named: Vec<Vec<NamedCase<'_>>> = reports.iter().map(name_cases).collect();
        append_places(&mut named);
        named.into_iter().map(merge_repeats).collect()
    }
}

/// A case of a report, with the name of its test in the history.
struct NamedCase<'a> {
    name: String,
    case: &'a Case,
}

/// Names each case of a report, and turns the failures of suites into failures of their classes.
fn name_cases(report: &Report) -> Vec<NamedCase<'_>> {
    let failed_suites: HashMap<&str, &Case> = report
        .cases
        .iter()
        .filter(|case| case.is_suite && !case.suite_path.is_empty())
        .map(|case| (case.suite_path.as_str(), case))
        .collect();
    let mut suites_with_cases = HashSet::default();
    let mut occurrences = HashMap::<(&str, &str, String), u32>::default();
    let mut named = Vec::with_capacity(report.cases.len());

    for case in report.cases.iter().filter(|case| !case.is_suite) {
        if let Some(class) = failed_class(case) {
            named.push(NamedCase { name: format!("{class}{SUITE_SUFFIX}"), case });
            continue;
        }
        if case.name.is_empty() || case.class.starts_with(SETUP_SCRIPT_PREFIX) {
            continue;
        }
        let class = class_in_name(case);
        let mut name = match class {
            Some(class) => format!("{class}#{}", case.name),
            None => case.name.clone(),
        };
        if never_repeats(case) {
            let count =
                occurrences.entry((&case.suite_path, &case.file, name.clone())).or_default();
            *count += 1;
            if *count > 1 {
                name = format!("{name} ({count})");
            }
        }
        // The failure of a suite counts for the class of each case in it, whatever the suite's name.
        for path in enclosing_suites(case) {
            if let Some(&failure) = failed_suites.get(path) {
                suites_with_cases.insert(path);
                let name = format!("{}{SUITE_SUFFIX}", class.unwrap_or(&name));
                named.push(NamedCase { name, case: failure });
            }
        }
        named.push(NamedCase { name, case });
    }
    for case in report.cases.iter().filter(|case| case.is_suite) {
        if !suites_with_cases.contains(case.suite_path.as_str()) {
            named.push(NamedCase { name: format!("{}{SUITE_SUFFIX}", case.suite), case });
        }
    }
    named
}

/// Returns the paths of all suites around a case.
fn enclosing_suites(case: &Case) -> impl Iterator<Item = &str> {
    let path = case.suite_path.as_str();
    path.match_indices(SUITE_SEPARATOR).map(|(index, _)| &path[..index]).chain([path])
}

/// If the case stands for the failure of a whole class, file or suite, returns the name of that.
fn failed_class(case: &Case) -> Option<&str> {
    if case.status < Status::Failed {
        return None;
    }
    let class = if case.class.is_empty() { &case.suite } else { &case.class };
    let is_suite_failure = MOCHA_HOOKS.iter().any(|hook| case.name.contains(hook))
        || UNITTEST_HOOKS.iter().any(|hook| case.name.starts_with(hook))
        || SUITE_FAILURE_CLASSES.iter().any(|prefix| case.class.starts_with(prefix));
    // Node's runner reports a file that it cannot load as a case outside any suite.
    let is_node_file =
        case.is_from_node && case.suite_path.is_empty() && is_source_path(&case.name);
    if case.message == "collection failure" || is_node_file {
        // pytest gives the module that it could not import as the case's name.
        Some(&case.name)
    } else if CLASS_FAILURE_NAMES.contains(&case.name.as_str())
        || CLASS_FAILURE_PREFIXES.iter().any(|prefix| case.name.starts_with(prefix))
    {
        Some(class)
    } else if is_suite_failure {
        Some(&case.suite)
    } else {
        None
    }
}

/// Returns the class for the test's name. There is none if it would only repeat the case's name, as
/// it does in the reports of ctest and Jest.
fn class_in_name(case: &Case) -> Option<&str> {
    let class = if case.class.is_empty() { &case.suite } else { &case.class };
    let is_repeated = *class == case.name && case.suite != "pytest";
    (!class.is_empty() && !is_repeated).then_some(class)
}

/// Recognizes the cases of Node's runner and of Jest. These write each test once, but allow two
/// tests to have the same title.
fn never_repeats(case: &Case) -> bool {
    let is_jest = case.class == case.name && case.name.contains(' ');
    is_jest || case.is_from_node
}

/// Appends the suite, the file or both to each name that occurs in several places.
fn append_places(reports: &mut [Vec<NamedCase<'_>>]) {
    // A name that identifies code is the same test in every report, whatever a shard or a platform
    // calls its suite. Only within one report can its suite make it two tests.
    let suites_differ = find_differences(reports, |report, case| {
        Some((identifies_code(case).then_some(report), &case.suite_path))
    });
    let files_differ =
        find_differences(reports, |_, case| (!case.file.is_empty()).then_some((None, &case.file)));
    let differences = suites_differ.into_iter().zip(files_differ);

    for (named, difference) in reports.iter_mut().flatten().zip(differences) {
        let Case { suite_path, file, .. } = named.case;
        let place = match difference {
            (false, false) => continue,
            (true, false) => suite_path.clone(),
            (false, true) => file.clone(),
            (true, true) => format!("{file}, {suite_path}"),
        };
        named.name = format!("{}{PLACE_PREFIX}{place}>", named.name);
    }
}

/// For each case, returns whether the cases with its name are in several places. `locate` takes a
/// report's index and a case. It returns a scope and the case's place, or `None` to ignore the
/// case. The scope is the report's index to compare only within that report, or `None` to compare
/// across all reports.
fn find_differences<'a>(
    reports: &[Vec<NamedCase<'a>>],
    locate: impl Fn(usize, &'a Case) -> Option<(Option<usize>, &'a String)>,
) -> Vec<bool> {
    let mut seen = IndexMap::<(Option<usize>, &str), (&String, bool), RandomState>::default();
    let mut indices = Vec::new();
    for (report, cases) in reports.iter().enumerate() {
        for NamedCase { name, case } in cases {
            let location = if name.ends_with(SUITE_SUFFIX) { None } else { locate(report, case) };
            indices.push(location.map(|(scope, place)| {
                let entry = seen.entry((scope, name));
                let index = entry.index();
                let (first_place, differs) = entry.or_insert((place, false));
                *differs |= place != *first_place;
                index
            }));
        }
    }
    indices.into_iter().map(|index| index.is_some_and(|index| seen[index].1)).collect()
}

/// Returns whether the case has a qualified class such as `shop.CartTest`, or is a ctest program.
fn identifies_code(case: &Case) -> bool {
    let is_qualified =
        case.class.contains(['.', ':', '/', '\\']) || case.class.starts_with("test_");
    (is_qualified || case.class == case.name) && !case.class.contains(' ')
}

/// Merges the cases with one name into one result.
fn merge_repeats(cases: Vec<NamedCase<'_>>) -> Vec<TestResult> {
    let mut results = IndexMap::<String, TestResult, RandomState>::default();
    for NamedCase { name, case } in cases {
        let result = results.entry(name).or_insert_with(|| TestResult {
            file: file_of(case).into(),
            ..TestResult::new("", Outcome::Skipped, 0.0)
        });
        result.seconds += case.seconds;
        result.outcome = match (result.outcome, case.status) {
            (_, Status::Failed | Status::Error) => Outcome::Failed,
            (Outcome::Failed | Outcome::Mixed, Status::Passed | Status::Flaky) => Outcome::Mixed,
            (_, Status::Flaky) => Outcome::Flaky,
            // pytest-rerunfailures writes a failed attempt as an empty case.
            (Outcome::Passed, Status::Passed) if case.suite == "pytest" => Outcome::Flaky,
            (Outcome::Skipped, Status::Passed) => Outcome::Passed,
            (earlier, Status::Passed | Status::Skipped) => earlier,
        };
    }
    results.into_iter().map(|(name, result)| TestResult { name, ..result }).collect()
}

/// Returns the case's file. Some reporters give it only as the name of the suite.
fn file_of(case: &Case) -> &str {
    if case.file.is_empty() && is_source_path(&case.suite) { &case.suite } else { &case.file }
}

fn is_source_path(text: &str) -> bool {
    let name = file_name(text);
    let is_path = text.contains(['/', '\\']) || name.contains(".test.") || name.contains(".spec.");
    is_path && !name.contains(' ') && has_code_extension(name)
}
