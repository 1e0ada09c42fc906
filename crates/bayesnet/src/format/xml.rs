//! Reads XMLBIF and GeNIe's XDSL.

use faultwise_io::excerpt;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::draft::{Draft, Entry, ROW_LIMIT, Table};
use super::tokens::{Limit, ParseError, VALUE_LIMIT, push_within};
use crate::limits::{MAX_STATES, MAX_VARIABLES};

const MAX_DEPTH: usize = 256;
const STATE_LIMIT: Limit = Limit { max: MAX_STATES, what: "states" };
const PARENT_LIMIT: Limit = Limit { max: MAX_VARIABLES, what: "parents" };

/// The draft so far, and the parts of the variable or table that is being read.
#[derive(Default)]
struct XmlParser {
    draft: Draft,
    states: Vec<String>,
    table: Table,
    /// Whether aGrUM wrote this XDSL, according to the program that the file names or else its
    /// opening comment. In aGrUM's tables the first parent changes fastest, and in GeNIe's the
    /// last.
    by_agrum: bool,
    is_xdsl: bool,
    /// The `VERSION` of an XMLBIF file. Version 0.2 usually states none.
    version: Option<String>,
    has_network: bool,
}

pub(super) fn read(text: &str) -> Result<Draft, ParseError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut parser = XmlParser::default();
    let mut content = String::new();
    // This is the stack of open elements: each one's name in lower case, and its offset.
    let mut open: Vec<(String, usize)> = Vec::new();
    loop {
        let offset = reader.buffer_position() as usize;
        let parent = |open: &[(String, usize)]| {
            open.last().map(|(name, _)| name.clone()).unwrap_or_default()
        };
        match reader.read_event().map_err(|error| ParseError::new(offset, error))? {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(ParseError::new(
                    offset,
                    format!("elements nest more than {MAX_DEPTH} deep"),
                ));
            }
            Event::Start(element) => {
                let name = element.name().0.to_lowercase();
                parser.start(&parent(&open), &name, &element, offset)?;
                open.push((name, offset));
                content.clear();
            }
            Event::End(_) => {
                let (name, offset) = open.pop().unwrap_or_default();
                parser.end(&parent(&open), &name, &content, offset)?;
            }
            // Text stays escaped until it is trimmed, so that a name can keep its outer spaces.
            Event::Text(part) => content.push_str(&part),
            Event::GeneralRef(name) => content.extend(["&", &*name, ";"]),
            Event::CData(part) => content.push_str(&part.replace('&', "&amp;")),
            Event::Comment(text) if open.is_empty() && parser.draft.tables.is_empty() => {
                parser.by_agrum |= text.trim().starts_with("This network was created by pyAgrum");
            }
            Event::Eof if open.is_empty() => return Ok(parser.finish()),
            Event::Eof => {
                return Err(ParseError::new(offset, "the file ends in the middle of an element"));
            }
            _ => {}
        }
    }
}

fn attribute(
    element: &BytesStart<'_>,
    name: &str,
    offset: usize,
) -> Result<Option<String>, ParseError> {
    for attribute in element.attributes() {
        let attribute = attribute.map_err(|error| ParseError::new(offset, error))?;
        if attribute.key.0.eq_ignore_ascii_case(name) {
            return decode_text(&attribute.value, offset).map(Some);
        }
    }
    Ok(None)
}

fn decode_text(escaped: &str, offset: usize) -> Result<String, ParseError> {
    Ok(unescape(escaped.trim_ascii()).map_err(|error| ParseError::new(offset, error))?.into_owned())
}

fn unsupported_node(kind: &str, offset: usize) -> ParseError {
    let kind = excerpt(kind);
    ParseError::new(
        offset,
        format!("it has a {kind} node, and only discrete chance nodes are read"),
    )
}

fn check_variable_type(kind: &str, offset: usize) -> Result<(), ParseError> {
    match &*kind.to_lowercase() {
        "nature" | "chance" | "discrete" => Ok(()),
        _ => Err(unsupported_node(kind, offset)),
    }
}

/// Parses each word of `content` with `read`.
fn parse_words<T>(
    content: &str,
    read: impl Fn(&str) -> Result<T, ParseError>,
    limit: Limit,
    offset: usize,
) -> Result<Vec<T>, ParseError> {
    let mut items = Vec::new();
    for word in content.split_whitespace() {
        push_within(&mut items, read(word)?, limit, offset)?;
    }
    Ok(items)
}

impl XmlParser {
    fn finish(mut self) -> Draft {
        if self.is_xdsl && self.by_agrum {
            for table in &mut self.draft.tables {
                table.parents.reverse();
            }
        }
        self.draft
    }

    /// Handles the start tag of the element `name` inside `parent`.
    fn start(
        &mut self,
        parent: &str,
        name: &str,
        element: &BytesStart<'_>,
        offset: usize,
    ) -> Result<(), ParseError> {
        let id = || {
            attribute(element, "id", offset)?
                .ok_or_else(|| ParseError::new(offset, "an id is missing"))
        };
        match (parent, name) {
            ("", "smile") => self.is_xdsl = true,
            ("", "bif") => self.version = attribute(element, "version", offset)?,
            ("" | "bif", "network") if self.has_network => {
                return Err(ParseError::new(
                    offset,
                    "it holds a second network; put each in its own file",
                ));
            }
            ("" | "bif", "network") => self.has_network = true,
            ("", _) => {
                return Err(ParseError::new(offset, "it is XML, but neither XMLBIF nor XDSL"));
            }
            ("network", "variable") => {
                if let Some(kind) = attribute(element, "type", offset)? {
                    check_variable_type(&kind, offset)?;
                }
            }
            ("definition" | "probability", "for") if !self.table.child.is_empty() => {
                return Err(ParseError::new(offset, "a table for several variables is not read"));
            }
            ("definition" | "probability", "entry" | "default") => {
                let cause = format!("<{name}> is not read; give all probabilities in the table");
                return Err(ParseError::new(offset, cause));
            }
            ("nodes", "cpt" | "deterministic") => self.table.child = id()?,
            ("nodes", "noisymax" | "noisyadder") => {
                let cause = format!("{name} nodes are not read; make them general in GeNIe");
                return Err(ParseError::new(offset, cause));
            }
            ("nodes", kind) => return Err(unsupported_node(kind, offset)),
            ("extensions", "genie") => {
                if let Some(program) = attribute(element, "app", offset)? {
                    self.by_agrum = program.to_lowercase().contains("agrum");
                }
            }
            ("cpt" | "deterministic", "state") => {
                push_within(&mut self.states, id()?, STATE_LIMIT, offset)?
            }
            ("smile", "dynamic") => {
                return Err(ParseError::new(
                    offset,
                    "GeNIe's temporal plates are not read; unroll the network",
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Handles the end tag of the element `name`, whose text is `content`.
    fn end(
        &mut self,
        parent: &str,
        name: &str,
        content: &str,
        offset: usize,
    ) -> Result<(), ParseError> {
        let name_of = |word: &str| decode_text(word, offset);
        let number = |word: &str| {
            word.trim_end_matches(',').parse().map_err(|_| {
                ParseError::new(offset, format!("{:?} is not a probability", excerpt(word)))
            })
        };
        // XMLBIF 0.3 renamed <PROBABILITY> to <DEFINITION>, and reversed the order of its table.
        let child_changes_slowest =
            parent == "probability" && self.version.as_deref() != Some("0.3");
        let Self { draft, states, table, .. } = self;
        match (parent, name) {
            ("variable", "name") | ("definition" | "probability", "for") => {
                table.child = decode_text(content, offset)?
            }
            ("variable", "outcome" | "value") => {
                push_within(states, decode_text(content, offset)?, STATE_LIMIT, offset)?
            }
            ("definition" | "probability", "given") => push_within(
                &mut table.parents,
                decode_text(content, offset)?,
                PARENT_LIMIT,
                offset,
            )?,
            ("cpt" | "deterministic", "parents") => {
                table.parents = parse_words(content, name_of, PARENT_LIMIT, offset)?
            }
            ("variable", "type") => check_variable_type(content.trim(), offset)?,
            (_, "table") if child_changes_slowest => {
                table.add(
                    offset,
                    Entry::Columns(parse_words(content, number, VALUE_LIMIT, offset)?),
                )?;
            }
            ("definition" | "probability", "table") | ("cpt", "probabilities") => {
                table
                    .add(offset, Entry::Rows(parse_words(content, number, VALUE_LIMIT, offset)?))?;
            }
            ("deterministic", "resultingstates") => table
                .add(offset, Entry::Certain(parse_words(content, name_of, ROW_LIMIT, offset)?))?,
            ("network", "variable") => {
                draft.declare(offset, std::mem::take(table).child, std::mem::take(states))?;
            }
            ("network", "definition" | "probability") => {
                draft.define(Table { offset, ..std::mem::take(table) })?
            }
            ("nodes", _) => {
                draft.declare(offset, table.child.clone(), std::mem::take(states))?;
                draft.define(Table { offset, ..std::mem::take(table) })?;
            }
            _ => {}
        }
        Ok(())
    }
}
