//! Reads the XML reports of JaCoCo and Cobertura. Each report holds the coverage of one test.

use std::borrow::Cow;
use std::path::Path;

use quick_xml::events::BytesStart;

use super::limits::{MAX_PATH_BYTES, PATH_TOO_LONG, number_file, number_line};
use super::{LineNumbers, LineSet, OnTest};
use crate::error::Cause;
use crate::xml::{self, Visitor, attributes};
use crate::{Input, ReadError, excerpt};

/// The maximum number of Cobertura's source folders. It is limited because each file is looked for
/// in each folder.
const MAX_SOURCES: usize = 1000;

/// The state of reading one report.
struct Walk<'a> {
    numbers: &'a mut LineNumbers,
    has_root: bool,
    /// JaCoCo's session id, which names the test. It is empty if the report has several sessions.
    session: Option<String>,
    /// The current package of a JaCoCo report, which is the folder of its files.
    package: String,
    /// Cobertura's source folders. Each file's path is relative to one of them.
    sources: Vec<String>,
    in_source: bool,
    file: Option<u32>,
    covered: LineSet,
}

impl Walk<'_> {
    /// Sets the file that the following `line` elements belong to.
    fn enter(&mut self, folder: &str, name: &str) -> Result<(), Cause> {
        let path = Path::new(folder).join(name);
        self.file = (!name.is_empty()).then(|| number_file(self.numbers, &path)).transpose()?;
        Ok(())
    }
}

impl Visitor for Walk<'_> {
    const KIND: &'static str = "report of JaCoCo or Cobertura";

    fn start(&mut self, element: &BytesStart<'_>) -> Result<(), Cause> {
        let text = |name| attributes(element, [name]).map(|[value]| value);
        match (element.name().as_ref(), std::mem::replace(&mut self.has_root, true)) {
            ("report" | "coverage", false) => {}
            (other, false) => {
                let other = excerpt(other);
                let cause =
                    format!("it starts with <{other}>, so it is neither JaCoCo's nor Cobertura's");
                return Err(cause.into());
            }
            ("sessioninfo", _) if self.session.is_some() => self.session = Some(String::new()),
            ("sessioninfo", _) => self.session = Some(text("id")?.into()),
            ("package", _) => self.package = text("name")?.into(),
            ("sourcefile", _) => self.enter(&self.package.clone(), &text("name")?)?,
            ("source", _) if self.sources.len() == MAX_SOURCES => {
                return Err(format!("it has more sources than the limit of {MAX_SOURCES}").into());
            }
            ("source", _) => {
                self.sources.push(String::new());
                self.in_source = true;
            }
            ("class", _) => {
                let name = text("filename")?;
                let mut sources = self.sources.iter().map(|source| source.trim());
                let source = sources.find(|source| Path::new(source).join(&*name).is_file());
                self.enter(&source.map(String::from).unwrap_or_default(), &name)?;
            }
            ("line", _) => {
                // JaCoCo writes `nr` and `ci` (covered instructions), and Cobertura `number` and
                // `hits`.
                let [nr, number, ci, hits] = attributes(element, ["nr", "number", "ci", "hits"])?;
                let (number, count) = if nr.is_empty() { (number, hits) } else { (nr, ci) };
                let (Some(file), Ok(number), Ok(count)) =
                    (self.file, number.parse(), count.parse::<f64>())
                else {
                    return Err("a <line> lacks its file, its number or its count".into());
                };
                if count > 0.0 {
                    self.covered.insert(number_line(self.numbers, file, number)?);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self) -> Result<(), Cause> {
        self.in_source = false;
        Ok(())
    }

    fn text<'a>(&mut self, text: impl FnOnce() -> Cow<'a, str>) -> Result<(), Cause> {
        if let Some(source) = self.sources.last_mut().filter(|_| self.in_source) {
            let text = text();
            if source.len() + text.len() > MAX_PATH_BYTES {
                return Err(PATH_TOO_LONG.into());
            }
            source.push_str(&text);
        }
        Ok(())
    }
}

pub(super) fn read(
    input: Input<'_>,
    numbers: &mut LineNumbers,
    on_test: &mut OnTest<'_>,
) -> Result<(), ReadError> {
    let name = input.name().to_owned();
    let mut walk = Walk {
        numbers,
        has_root: false,
        session: None,
        package: String::new(),
        sources: Vec::new(),
        in_source: false,
        file: None,
        covered: LineSet::new(),
    };
    xml::walk(input, &mut walk)?;
    on_test(&walk.session.unwrap_or_default(), walk.covered)
        .map_err(|cause| ReadError::new(&name, cause))
}
