//! Walking through an XML file. No entity is ever resolved, and no DTD is fetched.

use std::borrow::Cow;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::error::Cause;
use crate::text::{count_line_endings, decode};
use crate::{Input, ReadError, excerpt};

const MAX_DEPTH: usize = 100;

/// What makes something of the parts of a file. Each start has its end.
pub(crate) trait Visitor {
    /// What the file should be, for the message that it is not.
    const KIND: &'static str;

    fn start(&mut self, element: &BytesStart<'_>) -> Result<(), Cause>;

    fn end(&mut self);

    /// Takes a piece of an element's text, which is decoded only if it is wanted.
    fn text<'a>(&mut self, text: impl FnOnce() -> Cow<'a, str>) -> Result<(), Cause>;
}

pub(crate) fn walk<V: Visitor>(input: Input<'_>, visitor: &mut V) -> Result<(), ReadError> {
    let name = input.name().to_owned();
    let text = decoded(input)?;
    let error = |position: u64, cause: Cause| {
        let before = &text.as_bytes()[..text.len().min(position as usize)];
        ReadError::new(&name, cause).at_line(count_line_endings(before) + 1)
    };
    let (mut reader, mut depth, mut has_root) = (Reader::from_str(&text), 0, false);
    reader.config_mut().expand_empty_elements = true;
    loop {
        let position = reader.buffer_position();
        let event = reader.read_event().map_err(|cause| {
            let cause = format!("the XML is broken or cut off: {}", excerpt(cause.to_string()));
            error(reader.error_position(), cause.into())
        })?;
        let taken = match event {
            Event::Start(_) if depth == MAX_DEPTH => {
                Err(format!("it nests deeper than the limit of {MAX_DEPTH} elements").into())
            }
            Event::Start(element) => {
                (depth, has_root) = (depth + 1, true);
                visitor.start(&element)
            }
            Event::End(_) => {
                depth -= 1;
                visitor.end();
                Ok(())
            }
            Event::Text(text) if depth == 0 && !text.trim().is_empty() => {
                let text = excerpt(text.trim());
                Err(format!("it is no {}: {text:?} is outside any element", V::KIND).into())
            }
            Event::Text(text) => visitor.text(|| text.xml10_content()),
            Event::CData(text) => visitor.text(|| text.xml10_content()),
            Event::GeneralRef(reference) => referred(&reference).and_then(|it| visitor.text(|| it)),
            Event::Eof if !has_root => {
                Err(format!("it is no {}: it holds no XML element", V::KIND).into())
            }
            Event::Eof if depth > 0 => Err("it is cut off: it ends inside an element".into()),
            Event::Eof => return Ok(()),
            _ => Ok(()),
        };
        taken.map_err(|cause| error(position, cause))?;
    }
}

/// The text of a file in Unicode, or in the encoding that it declares.
fn decoded(mut input: Input<'_>) -> Result<String, ReadError> {
    let bytes = input.read_bytes()?;
    let declared = || {
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
        let Ok(Event::Decl(declaration)) = Reader::from_str(&start).read_event() else {
            return None;
        };
        let encoding = encoding_rs::Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())?;
        // A file that was saved again as Unicode may still declare its old encoding.
        let is_old =
            encoding.output_encoding() != encoding_rs::UTF_8 && str::from_utf8(&bytes).is_err();
        is_old.then(|| encoding.decode_without_bom_handling_and_without_replacement(&bytes))?
    };
    match declared() {
        Some(text) => Ok(text.into_owned()),
        None => Ok(decode(bytes, input.name(), 1)?.0),
    }
}

/// The values of the attributes with these `names`, empty where absent.
pub(crate) fn attributes<'a, const N: usize>(
    element: &'a BytesStart<'_>,
    names: [&str; N],
) -> Result<[Cow<'a, str>; N], Cause> {
    let broken =
        |error: &dyn ToString| format!("an attribute is broken: {}", excerpt(error.to_string()));
    let (mut values, mut seen) = ([const { Cow::Borrowed("") }; N], [false; N]);
    // The library's own check for repeats keeps every name of a tag, however many there are.
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| broken(&error))?;
        if let Some(at) = names.iter().position(|name| *name == attribute.key.into_inner()) {
            if std::mem::replace(&mut seen[at], true) {
                return Err(format!("the attribute {:?} comes twice", names[at]).into());
            }
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            values[at] = value.map_err(|error| broken(&error))?;
        }
    }
    Ok(values)
}

fn referred(reference: &BytesRef<'_>) -> Result<Cow<'static, str>, Cause> {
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
