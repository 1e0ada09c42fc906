//! From XML events to cases.

use std::borrow::Cow;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Case, Report, Status};
use crate::excerpt;

const MOST_DEPTH: usize = 100;
/// Each case holds a copy of its suite's name and file.
const MOST_SUITE_BYTES: usize = 4096;
/// A year. It keeps any sum of times finite.
const MOST_SECONDS: f64 = 3.2e7;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// The report in `text`, or the byte and the cause of its first fault.
pub(super) fn report(text: &str) -> Result<Report, (usize, Cause)> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut walk = Walk::default();
    loop {
        let position = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| {
            let cause = format!("the XML is broken or cut off: {}", excerpt(error.to_string()));
            (reader.error_position() as usize, cause.into())
        })?;
        if event == Event::Eof {
            return walk.finish().map_err(|cause| (position, cause));
        }
        walk.take(event).map_err(|cause| (position, cause))?;
    }
}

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
struct Walk {
    open: Vec<Open>,
    has_root: bool,
    timestamp: String,
    cases: Vec<Case>,
    /// Cases whose time is like `1,234`, with its two readings: in thousands, and as a decimal.
    ambiguous: Vec<(usize, f64, f64)>,
    shows_decimal_point: bool,
}

impl Walk {
    fn take(&mut self, event: Event<'_>) -> Result<(), Cause> {
        match event {
            Event::Start(element) => {
                if self.open.len() == MOST_DEPTH {
                    return Err(format!("it nests deeper than {MOST_DEPTH} elements").into());
                }
                let open = self.start(&element)?;
                self.open.push(open);
            }
            Event::End(_) => drop(self.open.pop()),
            Event::Text(text) if self.open.is_empty() && !text.trim().is_empty() => {
                let text = excerpt(text.trim());
                return Err(
                    format!("it is no JUnit report: {text:?} is outside any element").into()
                );
            }
            Event::Text(text) => self.describe(|| text.xml10_content()),
            Event::CData(text) => self.describe(|| text.xml10_content()),
            Event::GeneralRef(reference) => {
                let text = decode(&reference)?;
                self.describe(|| text);
            }
            _ => {}
        }
        Ok(())
    }

    fn describe<'a>(&mut self, text: impl FnOnce() -> Cow<'a, str>) {
        if let Some(&Open::Problem(case)) = self.open.last() {
            self.cases[case].details.push_str(&text());
        }
    }

    fn start(&mut self, element: &BytesStart<'_>) -> Result<Open, Cause> {
        let tag = element.local_name().into_inner();
        match (tag, self.open.last()) {
            ("testsuites" | "testsuite", _) => {
                self.has_root = true;
                let [name, file, timestamp] = attributes(element, ["name", "file", "timestamp"])?;
                if self.timestamp.is_empty() {
                    self.timestamp = timestamp.into_owned();
                }
                if name.len().max(file.len()) > MOST_SUITE_BYTES {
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
        let (class, name) = (class.into_owned(), name.into_owned());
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
            let number = crate::number::parse(time, mark).filter(|number| *number <= MOST_SECONDS);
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

    fn finish(mut self) -> Result<Report, Cause> {
        if !self.has_root {
            return Err("it is no JUnit report: it holds no XML element".into());
        } else if !self.open.is_empty() {
            return Err("the report is cut off: it ends inside an element".into());
        }
        // Reporters write three decimals, so a time in whole thousands is the rarer reading by far.
        for (case, thousands, decimal) in self.ambiguous {
            self.cases[case].seconds = if self.shows_decimal_point { thousands } else { decimal };
        }
        Ok(Report { cases: self.cases, timestamp: self.timestamp })
    }
}

/// The values of the attributes with these `names`, empty where absent.
fn attributes<'a, const N: usize>(
    element: &'a BytesStart<'_>,
    names: [&str; N],
) -> Result<[Cow<'a, str>; N], Cause> {
    let broken =
        |error: &dyn ToString| format!("an attribute is broken: {}", excerpt(error.to_string()));
    let mut values = [const { Cow::Borrowed("") }; N];
    for attribute in element.attributes() {
        let attribute = attribute.map_err(|error| broken(&error))?;
        if let Some(at) = names.iter().position(|name| *name == attribute.key.into_inner()) {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            values[at] = value.map_err(|error| broken(&error))?;
        }
    }
    Ok(values)
}

fn decode(reference: &BytesRef<'_>) -> Result<Cow<'static, str>, Cause> {
    if reference.is_char_ref() {
        // Captured output often holds references to characters that XML forbids.
        let character = reference.resolve_char_ref().ok().flatten();
        return Ok(character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string().into());
    }
    let name = reference.xml10_content();
    let refusal =
        || format!("it uses the entity &{};, and entities are never resolved", excerpt(&*name));
    Ok(resolve_xml_entity(&name).ok_or_else(refusal)?.into())
}
