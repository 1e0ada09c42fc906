//! Reads Hugin's NET language.
//!
//! A file has a `node` block with the states of each variable, and a `potential` block with each
//! variable's table. aGrUM, the library behind pyAgrum, writes a dialect that is read too.

use super::draft::{Draft, Entry, Table};
use super::tokens::{Limit, NameCount, ParseError, Token, Tokens, push_within};
use crate::limits::MAX_STATES;

/// Parses a whole file. Its names and tables are validated later, by [`Draft::finish`].
pub(super) fn read(text: &str) -> Result<Draft, ParseError> {
    let mut tokens = Tokens::hugin(text);
    let mut draft = Draft::default();
    let mut names_have_spaces = false;
    let in_class = tokens.skip_if("class");
    if in_class {
        tokens.skip_past("{")?;
    }
    while let Some(keyword) = next_keyword(&mut tokens, in_class)? {
        let offset = keyword.offset;
        if keyword.is("net") {
            read_block(&mut tokens, |_, tokens| tokens.skip_past(";"))?;
        } else if keyword.is("node") {
            let name = read_node_name(&mut tokens)?;
            names_have_spaces |= name.contains(' ');
            draft.declare(offset, name, read_states(&mut tokens)?)?;
        } else if keyword.is("potential") {
            let (child, parents) = if names_have_spaces {
                read_spaced_family(&mut tokens)?
            } else {
                tokens.family()?
            };
            let mut data = None;
            read_block(&mut tokens, |name, tokens| {
                if !name.is("data") {
                    return tokens.skip_past(";");
                }
                data = Some(tokens.numbers()?);
                Ok(())
            })?;
            let Some(values) = data else {
                return Err(ParseError::new(
                    offset,
                    format!("the potential of {child:?} has no data"),
                ));
            };
            draft.define(Table {
                offset,
                child,
                parents,
                entries: vec![(offset, Entry::Rows(values))],
            })?;
        } else if ["decision", "utility", "continuous", "function", "instance"]
            .iter()
            .any(|kind| keyword.is(kind))
        {
            let cause =
                format!("it has a {} node, and only discrete chance nodes are read", keyword.text);
            return Err(ParseError::new(offset, cause));
        } else if in_class && tokens.skip_if("=") {
            tokens.skip_past(";")?;
        } else if in_class && keyword.is("}") && tokens.peek().is_none() {
            break;
        } else if keyword.is("discrete") {
            // This is an optional prefix of `node`.
        } else {
            return Err(keyword.unexpected("\"node\" or \"potential\""));
        }
    }
    Ok(draft)
}

/// Inside a class, the end of the file is an error, because its `}` must come first.
fn next_keyword<'a>(
    tokens: &mut Tokens<'a>,
    in_class: bool,
) -> Result<Option<Token<'a>>, ParseError> {
    if in_class { Ok(Some(tokens.take()?)) } else { Ok(tokens.next()) }
}

/// Reads the name of a node. aGrUM writes it without quotes even if it has spaces.
fn read_node_name(tokens: &mut Tokens<'_>) -> Result<String, ParseError> {
    let mut name = tokens.name()?.to_owned();
    while tokens.peek().is_some_and(|token| !token.is("{")) {
        name.push(' ');
        name.push_str(tokens.name()?);
    }
    Ok(name)
}

/// Reads `( child | parent   parent )` where names have spaces. aGrUM separates two such names with
/// several spaces.
fn read_spaced_family(tokens: &mut Tokens<'_>) -> Result<(String, Vec<String>), ParseError> {
    tokens.expect("(")?;
    let text = tokens.rest();
    let start = tokens.offset;
    tokens.until(")")?;
    let family = text[..tokens.offset - start].trim_end();
    let family = family.rsplit_once(')').map_or(family, |(inside, _)| inside);
    let (child, parents) = family.split_once('|').unwrap_or((family, ""));
    let parents = parents.split("  ").map(str::trim).filter(|name| !name.is_empty());
    Ok((child.trim().into(), parents.map(Into::into).collect()))
}

/// Reads a block of `name = value;` attributes. `read_value` must consume the value and its
/// semicolon.
fn read_block<'a>(
    tokens: &mut Tokens<'a>,
    mut read_value: impl FnMut(Token<'a>, &mut Tokens<'a>) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    tokens.expect("{")?;
    while !tokens.skip_if("}") {
        let name = tokens.take()?;
        tokens.expect("=")?;
        read_value(name, tokens)?;
    }
    Ok(())
}

/// Reads the block of a node, and returns the names of its states.
///
/// Hugin leaves the labels of numbered and interval nodes empty, so those states are named by their
/// `state_values`. Other states without a label are named by their position.
fn read_states(tokens: &mut Tokens<'_>) -> Result<Vec<String>, ParseError> {
    let mut labels = Vec::new();
    let mut values = Vec::new();
    let mut is_boolean = false;
    read_block(tokens, |name, tokens| {
        if name.is("states") {
            labels = read_list(tokens)?;
        } else if name.is("state_values") {
            values = read_list(tokens)?;
        } else {
            if name.is("subtype") && tokens.skip_if("boolean") {
                is_boolean = true;
            }
            tokens.skip_past(";")?;
        }
        Ok(())
    })?;
    let count = labels.len();
    for (index, label) in labels.iter_mut().enumerate().filter(|(_, label)| label.is_empty()) {
        *label = if values.len() == count {
            values[index].clone()
        } else if values.len() == count + 1 {
            format!("{} - {}", values[index], values[index + 1])
        } else if is_boolean && count == 2 {
            (index == 1).to_string()
        } else {
            index.to_string()
        };
    }
    Ok(labels)
}

/// Reads `( item item );`.
///
/// aGrUM writes states without quotes, whatever they contain. Such a list cannot be split into
/// tokens, because `[0;1.5[` and `<=5` hold punctuation, so it is split at white space.
fn read_list(tokens: &mut Tokens<'_>) -> Result<Vec<String>, ParseError> {
    tokens.expect("(")?;
    let items = match unquoted_list(tokens.rest()) {
        Some(list) => {
            let mut items = Vec::new();
            // An interval node lists one more boundary than it has states.
            for item in split_unquoted(list) {
                push_within(
                    &mut items,
                    item.to_owned(),
                    Limit { max: MAX_STATES + 1, what: "states" },
                    tokens.offset,
                )?;
            }
            tokens.offset += list.len() + ")".len();
            items
        }
        None => tokens.names(")", NameCount::Several)?,
    };
    tokens.expect(";")?;
    Ok(items)
}

/// Returns `text` up to the bracket that closes the list, unless the list has quotes or comments.
fn unquoted_list(text: &str) -> Option<&str> {
    let (end, delimiter) = text.match_indices(['"', ')']).find(|&(index, delimiter)| {
        delimiter == "\"" || text[index + 1..].trim_start().starts_with(';')
    })?;
    let list = &text[..end];
    // A comment runs from `%` to the end of its line.
    let has_comment = list.contains(['\n', '\r']) && list.contains('%');
    if delimiter == "\"" || has_comment {
        return None;
    }
    Some(list)
}

/// Splits at commas if they separate the items, and otherwise at white space.
fn split_unquoted(list: &str) -> Box<dyn Iterator<Item = &str> + '_> {
    let has_commas_between = list.split_whitespace().any(|word| word.ends_with(','))
        || !list.contains(char::is_whitespace);
    if has_commas_between {
        Box::new(list.split(',').map(str::trim).filter(|item| !item.is_empty()))
    } else {
        Box::new(list.split_whitespace())
    }
}
