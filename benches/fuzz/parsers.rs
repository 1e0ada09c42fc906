//! Published parsers as targets. An outcome is `ok`, or the kind of an error: its message without the
//! parts that come from the input.

use std::error::Error;
use std::fmt::Debug;

use quick_xml::XmlVersion;
use quick_xml::events::Event;
use quick_xml::name::ResolveResult;

/// A parser, and the grammar of its inputs.
pub(crate) struct Parser {
    pub grammar: &'static str,
    pub parse: fn(&str) -> Result<(), String>,
}

pub(crate) const TOML: Parser = Parser {
    grammar: include_str!("grammars/toml.grammar"),
    parse: |text| {
        // Only the messages about numbers that are out of range quote the input.
        let error_kind = |message: &str| {
            if message.contains("as i") || message.contains("as u") {
                without_input(message, &['`'])
            } else {
                message.to_owned()
            }
        };
        toml::from_str::<toml::Table>(text).map(drop).map_err(|error| error_kind(error.message()))
    },
};

pub(crate) const JSON: Parser = Parser {
    grammar: include_str!("grammars/json.grammar"),
    parse: |text| {
        let value = serde_json::from_str::<serde_json::Value>(text);
        value.map(drop).map_err(|error| without_input(&error.to_string(), &[]))
    },
};

pub(crate) const REGEX: Parser = Parser {
    grammar: include_str!("grammars/regex.grammar"),
    parse: |text| match regex_syntax::parse(text) {
        Ok(_) => Ok(()),
        Err(regex_syntax::Error::Parse(error)) => Err(variant_names(error.kind())),
        Err(regex_syntax::Error::Translate(error)) => Err(variant_names(error.kind())),
        Err(error) => Err(variant_names(error)),
    },
};

pub(crate) const XML: Parser = Parser {
    grammar: include_str!("grammars/xml.grammar"),
    parse: |text| read_xml(text).map_err(variant_names),
};

pub(crate) const TIME: Parser = Parser {
    grammar: include_str!("grammars/time.grammar"),
    parse: |text| {
        let (type_letter, rest) = text.split_at(text.ceil_char_boundary(1));
        let result = match type_letter {
            "d" => rest.parse::<jiff::civil::Date>().map(drop),
            "t" => rest.parse::<jiff::civil::Time>().map(drop),
            "c" => rest.parse::<jiff::civil::DateTime>().map(drop),
            "s" => rest.parse::<jiff::Span>().map(drop),
            "m" => jiff::fmt::rfc2822::parse(rest).map(drop),
            _ => rest.parse::<jiff::Timestamp>().map(drop),
        };
        let error_kind = |message: String| {
            without_input(message.split(" but ").next().unwrap_or_default(), &['`', '"', '\''])
        };
        result.map_err(|error| error_kind(error.to_string()))
    },
};

pub(crate) const RUST: Parser = Parser {
    grammar: include_str!("grammars/rust.grammar"),
    parse: |text| {
        let error_kind = |message: String| match message.split_once("found keyword") {
            Some((start, _)) => start.to_owned(),
            None => message,
        };
        syn::parse_file(text).map(drop).map_err(|error| error_kind(error.to_string()))
    },
};

fn read_xml(text: &str) -> Result<(), Box<dyn Error>> {
    let mut reader = quick_xml::NsReader::from_str(text);
    reader.config_mut().check_comments = true;
    loop {
        match reader.read_resolved_event()? {
            (ResolveResult::Unknown(_), _) => return Err(Box::new(std::fmt::Error)),
            (_, Event::Start(tag) | Event::Empty(tag)) => {
                for attribute in tag.attributes() {
                    attribute?.normalized_value(XmlVersion::Implicit1_0)?;
                }
            }
            (_, Event::Decl(declaration)) => {
                declaration.xml_version()?;
                declaration.encoding().transpose()?;
                declaration.standalone().transpose()?;
            }
            (_, Event::GeneralRef(reference)) => _ = reference.resolve_char_ref()?,
            (_, Event::Eof) => return Ok(()),
            _ => {}
        }
    }
}

/// Returns the names of the nested variants of an error, up to its first value.
fn variant_names(error: impl Debug) -> String {
    let text = format!("{error:?}");
    text.chars().take_while(|c| c.is_ascii_alphabetic() || *c == '(').collect()
}

/// Removes the numbers from a message, and everything from its first quote to its last.
fn without_input(message: &str, quotes: &[char]) -> String {
    let (start, end) = match message.find(quotes).zip(message.rfind(quotes)) {
        Some((first, last)) => (&message[..first], &message[last..]),
        None => (message, ""),
    };
    start.chars().chain(end.chars()).filter(|c| c.is_ascii_alphabetic() || *c == ' ').collect()
}
