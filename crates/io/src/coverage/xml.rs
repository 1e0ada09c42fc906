//! JaCoCo's and Cobertura's reports, each of one test. No entity is resolved, nor JaCoCo's DTD.

use std::path::{Path, PathBuf};

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Found, LineNumbers, LineSet};
use crate::{Input, ReadError, excerpt};

#[derive(Default)]
struct Walk {
    depth: usize,
    has_root: bool,
    /// JaCoCo's name of the run.
    sessions: Vec<String>,
    /// JaCoCo's package.
    package: PathBuf,
    /// Cobertura's folders, to one of which each file is relative.
    sources: Vec<PathBuf>,
    file: Option<u32>,
    covered: LineSet,
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Result<Option<String>, String> {
    let Some(attribute) = element.try_get_attribute(name).map_err(|error| error.to_string())?
    else {
        return Ok(None);
    };
    Ok(Some(
        attribute
            .normalized_value(XmlVersion::Implicit1_0)
            .map_err(|error| error.to_string())?
            .into_owned(),
    ))
}

impl Walk {
    fn start(&mut self, element: &BytesStart<'_>, numbers: &mut LineNumbers) -> Result<(), String> {
        let text = |name| attribute(element, name);
        match (element.name().as_ref(), std::mem::replace(&mut self.has_root, true)) {
            ("report" | "coverage", false) => {}
            (other, false) => {
                return Err(format!(
                    "it starts with <{}>, so it is neither JaCoCo's nor Cobertura's",
                    excerpt(other)
                ));
            }
            ("sessioninfo", _) => self.sessions.extend(text("id")?),
            ("package", _) => self.package = text("name")?.unwrap_or_default().into(),
            ("sourcefile", _) => {
                self.file = text("name")?.map(|name| numbers.file(&self.package.join(name)))
            }
            ("class", _) => {
                self.file = text("filename")?.map(|name| {
                    let found = self
                        .sources
                        .iter()
                        .map(|source| source.join(&name))
                        .find(|path| path.is_file());
                    numbers.file(found.as_deref().unwrap_or(Path::new(&name)))
                });
            }
            ("line", _) => {
                let number = text("nr")?.or(text("number")?).and_then(|it| it.parse().ok());
                let count = text("ci")?.or(text("hits")?).and_then(|it| it.parse::<f64>().ok());
                let (Some(file), Some(number), Some(count)) = (self.file, number, count) else {
                    return Err("a <line> lacks its file, its number or its count".into());
                };
                if count > 0.0 {
                    self.covered.insert(numbers.line(file, number));
                }
            }
            _ => {}
        }
        self.depth += 1;
        Ok(())
    }
}

pub(super) fn read(
    input: Input<'_>,
    numbers: &mut LineNumbers,
    found: &mut Found<'_>,
) -> Result<(), ReadError> {
    let name = input.name().to_owned();
    let text = input.into_text()?;
    let (mut reader, mut walk, mut in_source) = (Reader::from_str(&text), Walk::default(), false);
    reader.config_mut().expand_empty_elements = true;
    loop {
        let position = reader.buffer_position() as usize;
        let error = |cause: String| {
            let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..position]).count();
            ReadError::new(&name, cause).at_line(line as u64 + 1)
        };
        let event = reader.read_event().map_err(|cause| {
            error(format!("the XML is broken or cut off: {}", excerpt(cause.to_string())))
        })?;
        match &event {
            Event::Start(element) => walk.start(element, numbers).map_err(error)?,
            Event::End(_) => walk.depth -= 1,
            Event::Text(folder) if in_source => walk.sources.push(folder.as_ref().trim().into()),
            Event::Eof if walk.depth > 0 || !walk.has_root => {
                return Err(error("the XML is cut off".into()));
            }
            Event::Eof => break,
            _ => {}
        }
        in_source = matches!(&event, Event::Start(element) if element.name().as_ref() == "source");
    }
    let session = if let [only] = &walk.sessions[..] { &only[..] } else { "" };
    found(&[session], walk.covered).map_err(|cause| ReadError::new(&name, cause))
}
