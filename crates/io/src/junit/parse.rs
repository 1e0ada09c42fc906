//! Turns the XML events of a JUnit report into cases.
//!
//! The parser keeps a stack of the elements that are open. A `testcase` takes its suite and its file
//! from the innermost suite, and its result from its attributes and its child elements.

use std::borrow::Cow;

use quick_xml::events::BytesStart;

use super::time::TimeParser;
use super::{Case, Report, SUITE_SEPARATOR, Status};
use crate::error::Cause;
use crate::excerpt;
use crate::input::NO_MEMORY;
use crate::xml::{Visitor, attributes};

const MAX_CASES: usize = 2_000_000;
/// The limit on the text that all cases hold together. Each case holds a copy of its suite's name
/// and file, so the cases may be larger than the report.
const MAX_TEXT_BYTES: usize = 512 << 20;
const MAX_SUITE_NAME_BYTES: usize = 4096;
/// At most this many unknown status words are kept to show to the user.
const MAX_UNKNOWN_STATUSES: usize = 5;

/// An element whose end tag has not been read yet.
enum Element {
    Suite,
    Case(OpenCase),
    /// A `failure` or `error` element of the case with this index.
    Failure(usize),
    Other,
}

/// A `testcase` element whose end tag has not been read yet.
struct OpenCase {
    /// The position of the case in the report's list.
    index: usize,
    /// Whether the case has the attributes that ctest gives to a test that did not run.
    is_ctest_not_run: bool,
    /// Whether the test is marked `todo`, which in Node's runner means that it may fail.
    is_todo: bool,
    /// The value of a `status` or `result` attribute, if it is not a known word.
    unknown_status: Option<String>,
}

/// An open `testsuite` or `testsuites` element, with what its cases inherit from it.
#[derive(Default)]
struct Suite {
    name: String,
    /// The names of this suite and of those around it, as in [`Case::suite_path`].
    path: String,
    file: String,
    /// The file for later child suites that have none. Cypress names the spec file only on an empty
    /// first suite, and lists the suites of that file after it.
    file_of_next_children: String,
    /// The number of cases that precede this suite.
    first_case: usize,
    /// The result according to the suite's `errors` and `failures` attributes.
    status_from_counts: Status,
    /// The index of the case that stands for the failure of the whole suite.
    failure: Option<usize>,
}

/// Builds a [`Report`] from the XML events.
#[derive(Default)]
pub(super) struct Parser {
    /// The open elements, outermost first.
    elements: Vec<Element>,
    /// The open suites, outermost first.
    suites: Vec<Suite>,
    times: TimeParser,
    /// The size of the text that has been stored so far.
    text_bytes: usize,
    report: Report,
}

impl Visitor for Parser {
    const KIND: &'static str = "JUnit report";

    fn start(&mut self, element: &BytesStart<'_>) -> Result<(), Cause> {
        let tag = element.local_name().into_inner();
        let opened = match (tag, self.elements.last()) {
            ("testsuites" | "testsuite", _) => self.start_suite(element)?,
            (_, None) => {
                let tag = excerpt(tag);
                let message =
                    format!("it is not a JUnit report: its root is <{tag}>, not <testsuites>");
                return Err(message.into());
            }
            ("testcase", _) => self.start_case(element)?,
            (_, Some(Element::Case(case))) => self.start_result(element, case.index)?,
            ("error" | "failure", Some(Element::Suite)) => {
                let index = self.suite_failure()?;
                self.start_result(element, index)?
            }
            _ => Element::Other,
        };
        self.elements.push(opened);
        Ok(())
    }

    fn end(&mut self) -> Result<(), Cause> {
        match self.elements.pop() {
            Some(Element::Suite) => self.end_suite()?,
            Some(Element::Case(case)) => self.end_case(case),
            _ => {}
        }
        Ok(())
    }

    fn text<'a>(&mut self, text: impl FnOnce() -> Cow<'a, str>) -> Result<(), Cause> {
        if let Some(&Element::Failure(index)) = self.elements.last() {
            let text = text();
            self.count_text(text.len())?;
            let details = &mut self.report.cases[index].details;
            details.try_reserve(text.len()).map_err(|_| NO_MEMORY)?;
            details.push_str(&text);
        }
        Ok(())
    }
}

impl Parser {
    /// Returns the report, after settling the times that were ambiguous.
    pub(super) fn finish(mut self) -> Report {
        for (index, seconds) in self.times.resolve() {
            self.report.cases[index].seconds = seconds;
        }
        self.report
    }

    fn start_suite(&mut self, element: &BytesStart<'_>) -> Result<Element, Cause> {
        let [name, file, filepath, timestamp, errors, failures] =
            attributes(element, ["name", "file", "filepath", "timestamp", "errors", "failures"])?;
        let file = first_non_empty(&[&file, &filepath]);
        if name.len().max(file.len()) > MAX_SUITE_NAME_BYTES {
            return Err("a suite's name or file is longer than the limit of 4 KiB".into());
        }
        if self.report.timestamp.is_empty() {
            self.report.timestamp = timestamp.into_owned();
        }
        let no_parent = Suite::default();
        let parent = self.suites.last().unwrap_or(&no_parent);
        let mut path = parent.path.clone();
        if element.local_name().into_inner() == "testsuite" && !name.is_empty() {
            if !path.is_empty() {
                path.push_str(SUITE_SEPARATOR);
            }
            path.push_str(&name);
        }
        let is_positive = |count: &str| count.parse::<u64>().is_ok_and(|count| count > 0);
        let status_from_counts = if is_positive(&errors) {
            Status::Error
        } else if is_positive(&failures) {
            Status::Failed
        } else {
            Status::Passed
        };
        let suite = Suite {
            name: first_non_empty(&[&name, &parent.name]),
            path,
            file: first_non_empty(&[&file, &parent.file, &parent.file_of_next_children]),
            first_case: self.report.cases.len(),
            status_from_counts,
            ..Suite::default()
        };
        self.count_text(suite.path.len())?;
        self.suites.push(suite);
        Ok(Element::Suite)
    }

    fn end_suite(&mut self) -> Result<(), Cause> {
        let Some(suite) = self.suites.last() else { return Ok(()) };
        let is_empty = suite.first_case == self.report.cases.len();
        // The counts of a suite are often wrong, so they matter only if it has no cases at all.
        let status = suite.status_from_counts;
        if is_empty && status >= Status::Failed {
            let index = self.suite_failure()?;
            self.add_status(index, status);
        }
        if let Some(suite) = self.suites.pop()
            && let Some(parent) = self.suites.last_mut()
            && (is_empty || suite.name == "Root Suite")
        {
            parent.file_of_next_children = suite.file;
        }
        Ok(())
    }

    /// Returns the index of the case that stands for the innermost suite, and adds it if necessary.
    fn suite_failure(&mut self) -> Result<usize, Cause> {
        let index = self.report.cases.len();
        let mut case = self.case_in_suite();
        if let Some(suite) = self.suites.last_mut() {
            if let Some(existing) = suite.failure {
                return Ok(existing);
            }
            suite.failure = Some(index);
        }
        case.class.clone_from(&case.suite);
        case.name.clone_from(&case.suite);
        case.is_suite = true;
        self.push_case(case)?;
        Ok(index)
    }

    fn start_case(&mut self, element: &BytesStart<'_>) -> Result<Element, Cause> {
        let [classname, class, name, file, time, status, result] = attributes(
            element,
            ["classname", "class", "name", "file", "time", "status", "result"],
        )?;
        let index = self.report.cases.len();
        let mut case = self.case_in_suite();
        case.class = first_non_empty(&[&classname, &class]);
        // Under pytest, the class `test` is a real module. Surefire and nextest repeat it as the suite.
        case.is_from_node =
            case.class == "test" && !matches!(case.suite_path.as_str(), "pytest" | "test");
        if case.is_from_node && !case.suite_path.is_empty() {
            case.class.clone_from(&case.suite_path);
        }
        case.name = name.into_owned();
        if !file.is_empty() {
            case.file = file.into_owned();
        }
        case.seconds = self.times.parse(index, &time)?;
        let is_ctest_not_run = status == "notrun" && case.class == case.name;
        self.push_case(case)?;

        let mut unknown_status = None;
        for word in [status, result] {
            match Status::from_attribute(&word) {
                Some(status) => self.add_status(index, status),
                None => unknown_status = Some(excerpt(&*word)),
            }
        }
        Ok(Element::Case(OpenCase { index, is_ctest_not_run, is_todo: false, unknown_status }))
    }

    fn end_case(&mut self, open: OpenCase) {
        let case = &mut self.report.cases[open.index];
        // Node's runner runs a `todo` test, but its failure does not fail the run.
        if open.is_todo && case.status == Status::Failed {
            case.status = Status::Skipped;
        }
        if let Some(word) = open.unknown_status
            && case.status == Status::Passed
        {
            case.status = Status::Skipped;
            let words = &mut self.report.unknown_statuses;
            if words.len() < MAX_UNKNOWN_STATUSES && !words.contains(&word) {
                words.push(word);
            }
        }
    }

    /// Handles a child element of the case with this index.
    fn start_result(&mut self, element: &BytesStart<'_>, index: usize) -> Result<Element, Cause> {
        let tag = element.local_name().into_inner();
        let Some(status) = Status::from_element(tag) else { return Ok(Element::Other) };
        self.add_status(index, status);
        match tag {
            "skipped" => {
                self.read_skip_reason(element)?;
                Ok(Element::Other)
            }
            "failure" | "error" => {
                let [message] = attributes(element, ["message"])?;
                self.count_text(message.len())?;
                let case = &mut self.report.cases[index];
                for text in [&mut case.message, &mut case.details] {
                    if !text.is_empty() {
                        text.push('\n');
                    }
                }
                case.message.push_str(&message);
                Ok(Element::Failure(index))
            }
            _ => Ok(Element::Other),
        }
    }

    /// Reads a `skipped` element, which may mark a `todo` test or one that ctest could not start.
    fn read_skip_reason(&mut self, element: &BytesStart<'_>) -> Result<(), Cause> {
        let [kind, message] = attributes(element, ["type", "message"])?;
        let Some(Element::Case(open)) = self.elements.last_mut() else { return Ok(()) };
        open.is_todo |= kind.eq_ignore_ascii_case("todo");
        // ctest fails the run for a test that did not run, unless the test asked to be skipped.
        let is_deliberate =
            message.is_empty() || message.starts_with("SKIP_") || message == "Disabled";
        if open.is_ctest_not_run && !is_deliberate {
            let case = &mut self.report.cases[open.index];
            case.status = Status::Error;
            case.message = message.into_owned();
        }
        Ok(())
    }

    /// Gives the case at `index` this `status`, unless it already has a more severe one.
    fn add_status(&mut self, index: usize, status: Status) {
        let case = &mut self.report.cases[index];
        case.status = case.status.max(status);
        case.marked_status = case.marked_status.max(status);
    }

    /// Returns a case with only the fields that it inherits from the innermost suite.
    fn case_in_suite(&self) -> Case {
        let Some(suite) = self.suites.last() else { return Case::default() };
        Case {
            suite: suite.name.clone(),
            suite_path: suite.path.clone(),
            file: suite.file.clone(),
            ..Case::default()
        }
    }

    fn push_case(&mut self, case: Case) -> Result<(), Cause> {
        if self.report.cases.len() == MAX_CASES {
            return Err("it has more cases than the limit of 2 million".into());
        }
        let texts = [&case.suite, &case.suite_path, &case.class, &case.name, &case.file];
        self.count_text(texts.iter().map(|text| text.len()).sum())?;
        self.report.cases.try_reserve(1).map_err(|_| NO_MEMORY)?;
        self.report.cases.push(case);
        Ok(())
    }

    /// Counts `bytes` of stored text, and fails above [`MAX_TEXT_BYTES`].
    fn count_text(&mut self, bytes: usize) -> Result<(), Cause> {
        self.text_bytes += bytes;
        if self.text_bytes > MAX_TEXT_BYTES {
            return Err("its names, messages and traces take more than the limit of 512 MiB".into());
        }
        Ok(())
    }
}

fn first_non_empty(texts: &[&str]) -> String {
    texts.iter().copied().find(|text| !text.is_empty()).unwrap_or_default().to_owned()
}
