//! Reading XMLBIF and GeNIe's XDSL.

use faultwise_io::excerpt;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::draft::{Draft, Entry, ROWS, Table};
use super::tokens::{Fault, VALUES, push_within};
use crate::limits::{MAX_STATES, MAX_VARIABLES};

const MAX_DEPTH: usize = 256;
const STATES: (usize, &str) = (MAX_STATES, "states");
const PARENTS: (usize, &str) = (MAX_VARIABLES, "parents");

/// What has been read of the variable or table that is open.
#[derive(Default)]
struct Reading {
    draft: Draft,
    states: Vec<String>,
    table: Table,
    /// Whether aGrUM wrote this XDSL, by the program that the file names or else by its opening
    /// comment. aGrUM has the first parent changing fastest, where GeNIe has the last.
    by_agrum: bool,
    is_xdsl: bool,
    /// The `VERSION` of an XMLBIF file. Version 0.2 usually states none.
    version: Option<String>,
    has_network: bool,
}

pub(super) fn read(text: &str) -> Result<Draft, Fault> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut reading, mut content) = (Reading::default(), String::new());
    // The open elements in lower case, each with its place.
    let mut open: Vec<(String, usize)> = Vec::new();
    loop {
        let at = reader.buffer_position() as usize;
        let parent =
            |open: &[(String, usize)]| open.last().map(|e| e.0.clone()).unwrap_or_default();
        match reader.read_event().map_err(|error| Fault::new(at, error))? {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(Fault::new(at, format!("elements nest more than {MAX_DEPTH} deep")));
            }
            Event::Start(element) => {
                let name = element.name().0.to_lowercase();
                reading.start(&parent(&open), &name, &element, at)?;
                open.push((name, at));
                content.clear();
            }
            Event::End(_) => {
                let (name, at) = open.pop().unwrap_or_default();
                reading.end(&parent(&open), &name, &content, at)?;
            }
            // Text stays escaped until it is trimmed, so that a name can keep its outer spaces.
            Event::Text(part) => content.push_str(&part),
            Event::GeneralRef(name) => content.extend(["&", &*name, ";"]),
            Event::CData(part) => content.push_str(&part.replace('&', "&amp;")),
            Event::Comment(text) if open.is_empty() && reading.draft.tables.is_empty() => {
                reading.by_agrum |= text.trim().starts_with("This network was created by pyAgrum");
            }
            Event::Eof if open.is_empty() => return Ok(reading.finish()),
            Event::Eof => return Err(Fault::new(at, "the file ends in the middle of an element")),
            _ => {}
        }
    }
}

fn attribute(element: &BytesStart<'_>, name: &str, at: usize) -> Result<Option<String>, Fault> {
    for attribute in element.attributes() {
        let attribute = attribute.map_err(|error| Fault::new(at, error))?;
        if attribute.key.0.eq_ignore_ascii_case(name) {
            return plain(&attribute.value, at).map(Some);
        }
    }
    Ok(None)
}

fn plain(escaped: &str, at: usize) -> Result<String, Fault> {
    Ok(unescape(escaped.trim_ascii()).map_err(|error| Fault::new(at, error))?.into_owned())
}

fn unsupported_node(kind: &str, at: usize) -> Fault {
    let kind = excerpt(kind);
    Fault::new(at, format!("it has a {kind} node, and only discrete chance nodes are read"))
}

fn check_variable_type(kind: &str, at: usize) -> Result<(), Fault> {
    match &*kind.to_lowercase() {
        "nature" | "chance" | "discrete" => Ok(()),
        _ => Err(unsupported_node(kind, at)),
    }
}

/// What `read` makes of each word of `content`.
fn words<T>(
    content: &str,
    read: impl Fn(&str) -> Result<T, Fault>,
    limit: (usize, &str),
    at: usize,
) -> Result<Vec<T>, Fault> {
    let mut items = Vec::new();
    content
        .split_whitespace()
        .try_for_each(|word| push_within(&mut items, read(word)?, limit, at))?;
    Ok(items)
}

impl Reading {
    fn finish(mut self) -> Draft {
        if self.is_xdsl && self.by_agrum {
            self.draft.tables.iter_mut().for_each(|table| table.parents.reverse());
        }
        self.draft
    }

    fn start(
        &mut self,
        parent: &str,
        name: &str,
        element: &BytesStart<'_>,
        at: usize,
    ) -> Result<(), Fault> {
        let id = || attribute(element, "id", at)?.ok_or_else(|| Fault::new(at, "an id is missing"));
        match (parent, name) {
            ("", "smile") => self.is_xdsl = true,
            ("", "bif") => self.version = attribute(element, "version", at)?,
            ("" | "bif", "network") if self.has_network => {
                return Err(Fault::new(at, "it holds a second network; put each in its own file"));
            }
            ("" | "bif", "network") => self.has_network = true,
            ("", _) => return Err(Fault::new(at, "it is XML, but neither XMLBIF nor XDSL")),
            ("network", "variable") => {
                if let Some(kind) = attribute(element, "type", at)? {
                    check_variable_type(&kind, at)?;
                }
            }
            ("definition" | "probability", "for") if !self.table.child.is_empty() => {
                return Err(Fault::new(at, "a table for several variables is not read"));
            }
            ("definition" | "probability", "entry" | "default") => {
                let cause = format!("<{name}> is not read; give all probabilities in the table");
                return Err(Fault::new(at, cause));
            }
            ("nodes", "cpt" | "deterministic") => self.table.child = id()?,
            ("nodes", "noisymax" | "noisyadder") => {
                let cause = format!("{name} nodes are not read; make them general in GeNIe");
                return Err(Fault::new(at, cause));
            }
            ("nodes", kind) => return Err(unsupported_node(kind, at)),
            ("extensions", "genie") => {
                if let Some(program) = attribute(element, "app", at)? {
                    self.by_agrum = program.to_lowercase().contains("agrum");
                }
            }
            ("cpt" | "deterministic", "state") => push_within(&mut self.states, id()?, STATES, at)?,
            ("smile", "dynamic") => {
                return Err(Fault::new(
                    at,
                    "GeNIe's temporal plates are not read; unroll the network",
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, parent: &str, name: &str, content: &str, at: usize) -> Result<(), Fault> {
        let name_of = |word: &str| plain(word, at);
        let number = |word: &str| {
            word.trim_end_matches(',')
                .parse()
                .map_err(|_| Fault::new(at, format!("{:?} is no probability", excerpt(word))))
        };
        // XMLBIF 0.3 renamed <PROBABILITY> to <DEFINITION>, and reversed the order of its table.
        let child_changes_slowest =
            parent == "probability" && self.version.as_deref() != Some("0.3");
        let Self { draft, states, table, .. } = self;
        match (parent, name) {
            ("variable", "name") | ("definition" | "probability", "for") => {
                table.child = plain(content, at)?
            }
            ("variable", "outcome" | "value") => {
                push_within(states, plain(content, at)?, STATES, at)?
            }
            ("definition" | "probability", "given") => {
                push_within(&mut table.parents, plain(content, at)?, PARENTS, at)?
            }
            ("cpt" | "deterministic", "parents") => {
                table.parents = words(content, name_of, PARENTS, at)?
            }
            ("variable", "type") => check_variable_type(content.trim(), at)?,
            (_, "table") if child_changes_slowest => {
                table.add(at, Entry::Columns(words(content, number, VALUES, at)?))?;
            }
            ("definition" | "probability", "table") | ("cpt", "probabilities") => {
                table.add(at, Entry::Rows(words(content, number, VALUES, at)?))?;
            }
            ("deterministic", "resultingstates") => {
                table.add(at, Entry::Certain(words(content, name_of, ROWS, at)?))?
            }
            ("network", "variable") => {
                draft.declare(at, std::mem::take(table).child, std::mem::take(states))?;
            }
            ("network", "definition" | "probability") => {
                draft.define(Table { at, ..std::mem::take(table) })?
            }
            ("nodes", _) => {
                draft.declare(at, table.child.clone(), std::mem::take(states))?;
                draft.define(Table { at, ..std::mem::take(table) })?;
            }
            _ => {}
        }
        Ok(())
    }
}
