//! From XML events to cases.

use std::borrow::Cow;

use quick_xml::events::BytesStart;

use super::{Case, Report, Status};
use crate::error::Cause;
use crate::excerpt;
use crate::input::NO_MEMORY;
use crate::xml::{Visitor, attributes};

const MAX_CASES: usize = 2_000_000;
/// Each case holds a copy of its suite's name and file, so this may be more than the file has.
const MAX_KEPT_BYTES: usize = 512 << 20;
const MAX_SUITE_BYTES: usize = 4096;
/// A year. It keeps any sum of times finite.
const MAX_SECONDS: f64 = 3.2e7;

/// An element that has not ended yet.
enum Open {
    Suite {
        name: String,
        file: String,
    },
    Case(usize),
    /// A failure or an error of this case.
    Problem(usize),
    Other,
}

#[derive(Default)]
pub(super) struct Walk {
    open: Vec<Open>,
    kept_bytes: usize,
    timestamp: String,
    cases: Vec<Case>,
    /// Cases whose time is like `1,234`, with its two readings: in thousands, and as a decimal.
    ambiguous: Vec<(usize, f64, f64)>,
    shows_decimal_point: bool,
}

impl Visitor for Walk {
    const KIND: &'static str = "JUnit report";

    fn start(&mut self, element: &BytesStart<'_>) -> Result<(), Cause> {
        let open = self.opened(element)?;
        self.open.push(open);
        Ok(())
    }

    fn end(&mut self) {
        self.open.pop();
    }

    fn text<'a>(&mut self, text: impl FnOnce() -> Cow<'a, str>) -> Result<(), Cause> {
        if let Some(&Open::Problem(case)) = self.open.last() {
            let text = text();
            self.keep(text.len())?;
            let details = &mut self.cases[case].details;
            details.try_reserve(text.len()).map_err(|_| NO_MEMORY)?;
            details.push_str(&text);
        }
        Ok(())
    }
}

impl Walk {
    fn keep(&mut self, bytes: usize) -> Result<(), Cause> {
        self.kept_bytes += bytes;
        if self.kept_bytes > MAX_KEPT_BYTES {
            return Err("its names, messages and traces take more than the limit of 512 MiB".into());
        }
        Ok(())
    }

    fn opened(&mut self, element: &BytesStart<'_>) -> Result<Open, Cause> {
        let tag = element.local_name().into_inner();
        match (tag, self.open.last()) {
            ("testsuites" | "testsuite", _) => {
                let [name, file, timestamp] = attributes(element, ["name", "file", "timestamp"])?;
                if self.timestamp.is_empty() {
                    self.timestamp = timestamp.into_owned();
                }
                if name.len().max(file.len()) > MAX_SUITE_BYTES {
                    return Err("a suite's name or file is longer than the limit of 4 KiB".into());
                }
                let (name, file) = self.inherit(name, file);
                Ok(Open::Suite { name, file })
            }
            (_, None) => {
                let tag = excerpt(tag);
                Err(format!("it is no JUnit report: its root is <{tag}>, not <testsuites>").into())
            }
            ("testcase", _) => self.start_case(element),
            (_, Some(&Open::Case(index))) => {
                let status = match tag {
                    "error" => Status::Error,
                    "failure" => Status::Failed,
                    "skipped" => Status::Skipped,
                    "flakyFailure" | "flakyError" => Status::Flaky,
                    _ => return Ok(Open::Other),
                };
                let case = &mut self.cases[index];
                case.status = case.status.max(status);
                if status < Status::Failed {
                    return Ok(Open::Other);
                }
                let [message] = attributes(element, ["message"])?;
                self.keep(message.len())?;
                let case = &mut self.cases[index];
                for text in [&mut case.message, &mut case.details] {
                    text.extend((!text.is_empty()).then_some('\n'));
                }
                case.message.push_str(&message);
                Ok(Open::Problem(index))
            }
            _ => Ok(Open::Other),
        }
    }

    fn start_case(&mut self, element: &BytesStart<'_>) -> Result<Open, Cause> {
        let [class, name, file, time, status, result] =
            attributes(element, ["classname", "name", "file", "time", "status", "result"])?;
        if self.cases.len() == MAX_CASES {
            return Err("it has more cases than the limit of 2 million".into());
        }
        // ctest and GoogleTest mark some results by an attribute alone.
        let status = match (&*status.to_ascii_lowercase(), &*result) {
            ("disabled" | "notrun" | "skipped", _) | (_, "skipped" | "suppressed") => {
                Status::Skipped
            }
            ("fail" | "failed", _) => Status::Failed,
            _ => Status::Passed,
        };
        let seconds = self.seconds(time.trim())?;
        let (suite, file) = self.inherit("".into(), file);
        self.keep(suite.len() + class.len() + name.len() + file.len())?;
        let (class, name) = (class.into_owned(), name.into_owned());
        self.cases.try_reserve(1).map_err(|_| NO_MEMORY)?;
        self.cases.push(Case { suite, class, name, file, status, seconds, ..Case::default() });
        Ok(Open::Case(self.cases.len() - 1))
    }

    /// A name and a file, each from the innermost suite if it is empty.
    fn inherit(&self, name: Cow<'_, str>, file: Cow<'_, str>) -> (String, String) {
        let suite = self.open.iter().rev().find_map(|open| match open {
            Open::Suite { name, file } => Some((&**name, &**file)),
            _ => None,
        });
        let or =
            |own: Cow<'_, str>, outer: &str| if own.is_empty() { outer.into() } else { own.into() };
        let (outer_name, outer_file) = suite.unwrap_or_default();
        (or(name, outer_name), or(file, outer_file))
    }

    /// The time of the case that is about to be added.
    fn seconds(&mut self, time: &str) -> Result<f64, Cause> {
        if time.is_empty() {
            return Ok(0.0);
        }
        let read = |mark| {
            let number = crate::number::parse(time, mark).filter(|number| *number <= MAX_SECONDS);
            number.map(|seconds| if seconds > 0.0 { seconds } else { 0.0 })
        };
        if !time.contains(',')
            && let Some(seconds) = read('.')
        {
            self.shows_decimal_point |= time.contains('.');
            return Ok(seconds);
        }
        match (read('.'), read(',')) {
            (Some(thousands), Some(decimal)) => {
                self.ambiguous.push((self.cases.len(), thousands, decimal));
                Ok(0.0)
            }
            (Some(seconds), None) => {
                self.shows_decimal_point = true;
                Ok(seconds)
            }
            (None, Some(seconds)) => Ok(seconds),
            // What JavaScript's reporters write for a test that did not run.
            _ if matches!(time, "NaN" | "undefined" | "null") => Ok(0.0),
            _ => Err(format!("the time {:?} is not a number of seconds", excerpt(time)).into()),
        }
    }

    pub(super) fn finish(mut self) -> Report {
        // Reporters write three decimals, so a time in whole thousands is the rarer reading by far.
        for (case, thousands, decimal) in self.ambiguous {
            self.cases[case].seconds = if self.shows_decimal_point { thousands } else { decimal };
        }
        Report { cases: self.cases, timestamp: self.timestamp }
    }
}
