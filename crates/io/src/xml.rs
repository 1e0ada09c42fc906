//! Streams the elements of an XML file to a [`Visitor`].
//!
//! No entity is ever resolved, and no DTD is fetched. Test reports embed whatever a test printed, so
//! invalid bytes and forbidden characters become U+FFFD and are not errors.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::error::Cause;
use crate::text::count_line_endings;
use crate::{Input, ReadError, excerpt};

const MAX_DEPTH: usize = 100;
/// The XML declaration must lie within this many bytes at the start of the file.
const MAX_DECLARATION_BYTES: usize = 200;

/// Receives the contents of an XML file. Each call of `start` is matched by a call of `end`.
pub(crate) trait Visitor {
    /// The expected kind of file, for error messages.
    const KIND: &'static str;

    fn start(&mut self, element: &BytesStart<'_>) -> Result<(), Cause>;

    fn end(&mut self) -> Result<(), Cause>;

    /// Receives a piece of an element's text. It is decoded only if the visitor calls `text`.
    fn text<'a>(&mut self, text: impl FnOnce() -> Cow<'a, str>) -> Result<(), Cause>;
}

/// Passes all elements and text of `input` to `visitor`.
pub(crate) fn walk<V: Visitor>(input: Input<'_>, visitor: &mut V) -> Result<(), ReadError> {
    let name = input.name().to_owned();
    let text = decode(input)?;
    let error_at = |position: u64, cause: Cause| {
        let before = &text.as_bytes()[..text.len().min(position as usize)];
        ReadError::new(&name, cause).at_line(count_line_endings(before) + 1)
    };
    let mut reader = new_reader(&text);
    let mut depth = 0;
    let mut has_root = false;
    loop {
        let position = reader.buffer_position();
        let event = reader.read_event().map_err(|cause| {
            let cause = format!("the XML is broken or cut off: {}", excerpt(cause.to_string()));
            error_at(reader.error_position(), cause.into())
        })?;
        let result = match event {
            Event::Start(_) if depth == MAX_DEPTH => {
                Err(format!("it nests deeper than the limit of {MAX_DEPTH} elements").into())
            }
            Event::Start(element) => {
                depth += 1;
                has_root = true;
                visitor.start(&element)
            }
            Event::End(_) => {
                depth -= 1;
                visitor.end()
            }
            Event::Text(text) if depth == 0 && !text.trim().is_empty() => {
                let text = excerpt(text.trim());
                Err(format!("it is not a {}: {text:?} is outside any element", V::KIND).into())
            }
            Event::Text(text) => visitor.text(|| text.xml10_content()),
            Event::CData(text) => visitor.text(|| text.xml10_content()),
            Event::GeneralRef(reference) => {
                resolve_reference(&reference).and_then(|text| visitor.text(|| text))
            }
            Event::Eof if !has_root => {
                Err(format!("it is not a {}: it contains no XML element", V::KIND).into())
            }
            Event::Eof if depth > 0 => Err("it is cut off: it ends inside an element".into()),
            Event::Eof => return Ok(()),
            _ => Ok(()),
        };
        result.map_err(|cause| error_at(position, cause))?;
    }
}

fn new_reader(text: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    reader
}

/// Decodes a file in the encoding that it declares, which by default is UTF-8.
fn decode(mut input: Input<'_>) -> Result<String, ReadError> {
    // Valid UTF-8 wins over the declaration, which an editor does not update when it saves the file.
    let mut bytes = match String::from_utf8(input.read_bytes()?) {
        Ok(text) => return Ok(text),
        Err(error) => error.into_bytes(),
    };
    let encoding = declared_encoding(&bytes).unwrap_or(UTF_8);
    let text = encoding.decode_without_bom_handling(&bytes).0.into_owned();
    // Invalid bytes in a test's captured output say nothing about the file's encoding. But if a
    // name has invalid bytes, the file is not UTF-8 after all, and its encoding is detected.
    if encoding != UTF_8 || !has_invalid_name(&text) {
        return Ok(text);
    }
    bytes.retain(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    Input::new(input.name(), bytes.as_slice())?.into_text()
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_DECLARATION_BYTES)]);
    let Ok(Event::Decl(declaration)) = Reader::from_str(&start).read_event() else { return None };
    let label = declaration.encoding()?.ok()?;
    // `Input` has already converted UTF-16, and `output_encoding` maps it to UTF-8.
    Some(Encoding::for_label(label.as_bytes())?.output_encoding())
}

/// Returns whether an attribute that names something contains U+FFFD.
fn has_invalid_name(text: &str) -> bool {
    let mut reader = new_reader(text);
    loop {
        match reader.read_event() {
            Ok(Event::Start(element)) => {
                let names = attributes(&element, ["name", "classname", "file", "filename"]);
                if names.iter().flatten().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
                    return true;
                }
            }
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
}

/// Returns the values of the attributes with these `names`. A missing attribute is empty.
pub(crate) fn attributes<'a, const N: usize>(
    element: &'a BytesStart<'_>,
    names: [&str; N],
) -> Result<[Cow<'a, str>; N], Cause> {
    let mut values = [const { Cow::Borrowed("") }; N];
    let mut seen = [false; N];
    // The library's own check for duplicates stores every attribute name, without a limit.
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(attribute_error)?;
        if let Some(index) = names.iter().position(|name| *name == attribute.key.into_inner()) {
            if seen[index] {
                return Err(format!("the attribute {:?} occurs twice", names[index]).into());
            }
            seen[index] = true;
            values[index] = attribute_value(&attribute)?;
        }
    }
    Ok(values)
}

/// Decodes the value of an attribute.
fn attribute_value<'a>(attribute: &Attribute<'a>) -> Result<Cow<'a, str>, Cause> {
    if let Ok(value) = attribute.normalized_value(XmlVersion::Implicit1_0) {
        return Ok(value);
    }
    // A failure message may refer to a character that XML forbids, as `&#0;` does.
    let mut pieces = attribute.value.split('&');
    let mut value = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match (unescape(&format!("&{piece}")), piece.split_once(';')) {
            (Ok(text), _) => value.push_str(&text),
            (Err(_), Some((reference, rest))) if reference.starts_with('#') => {
                value.push(char::REPLACEMENT_CHARACTER);
                value.push_str(rest);
            }
            (Err(error), _) => return Err(attribute_error(error)),
        }
    }
    Ok(value.into())
}

fn attribute_error(error: impl ToString) -> Cause {
    format!("an attribute is broken: {}", excerpt(error.to_string())).into()
}

/// Returns the text of a reference such as `&lt;` or `&#60;`. Any entity that XML does not
/// predefine is an error.
fn resolve_reference(reference: &BytesRef<'_>) -> Result<Cow<'static, str>, Cause> {
    if reference.is_char_ref() {
        let character = reference.resolve_char_ref().ok().flatten();
        return Ok(character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string().into());
    }
    let name = reference.xml10_content();
    if let Some(text) = resolve_xml_entity(&name) {
        return Ok(text.into());
    }
    Err(format!("it uses the entity &{};, and entities are never resolved", excerpt(&*name)).into())
}
