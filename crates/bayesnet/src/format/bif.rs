//! Reads the Bayesian Interchange Format (BIF).

use super::bif_names;
use super::draft::{Draft, Entry, Table};
use super::tokens::{ParseError, Tokens};

pub(super) fn read(text: &str) -> Result<Draft, ParseError> {
    let mut tokens = Tokens::new(text, false);
    let mut draft = Draft::default();
    while let Some(keyword) = tokens.next() {
        if keyword.is("network") {
            tokens.skip_past("{")?;
            while !tokens.skip("}") {
                tokens.skip_past(";")?;
            }
        } else if keyword.is("variable") {
            let name = tokens.name()?.to_owned();
            let states = read_states(&mut tokens, &name)?;
            let exact = bif_names::restore(&text[tokens.offset..], &name, &states);
            if let Some(exact) = exact {
                draft.exact.push((draft.variables.len(), exact));
            }
            draft.declare(keyword.offset, name, states)?;
        } else if keyword.is("probability") {
            draft.define(read_table(&mut tokens, keyword.offset)?)?;
        } else {
            return Err(keyword.unexpected("\"variable\" or \"probability\""));
        }
    }
    Ok(draft)
}

fn read_states(tokens: &mut Tokens<'_>, name: &str) -> Result<Vec<String>, ParseError> {
    let mut states = Vec::new();
    tokens.expect("{")?;
    while !tokens.skip("}") {
        let keyword = tokens.take()?;
        if keyword.is("property") {
            tokens.skip_past(";")?;
            continue;
        } else if !keyword.is("type") {
            return Err(keyword.unexpected("\"type\" or \"property\""));
        }
        let kind: String = tokens.until("{")?.iter().map(|token| token.text).collect();
        let count = |kind: &str| kind.strip_prefix("discrete[")?.strip_suffix(']')?.parse().ok();
        let Some::<usize>(count) = count(&kind.to_lowercase()) else {
            return Err(ParseError::new(
                keyword.offset,
                format!("{name:?} is not of the type discrete [ N ]"),
            ));
        };
        states = tokens.names("}", count > 1)?;
        if states.len() != count {
            let cause = format!("{name:?} declares {count} states and lists {}", states.len());
            return Err(ParseError::new(keyword.offset, cause));
        }
        tokens.skip(";");
    }
    Ok(states)
}

fn read_table(tokens: &mut Tokens<'_>, offset: usize) -> Result<Table, ParseError> {
    let (child, parents) = tokens.family()?;
    let mut table = Table { offset, child, parents, entries: Vec::new() };
    tokens.expect("{")?;
    while !tokens.skip("}") {
        let first = tokens.take()?;
        let entry = if first.is("(") {
            Entry::Row(tokens.names(")", table.parents.len() > 1)?, tokens.numbers()?)
        } else if first.is("table") {
            Entry::Columns(tokens.numbers()?)
        } else if first.is("default") {
            Entry::Default(tokens.numbers()?)
        } else if first.is("property") {
            tokens.skip_past(";")?;
            continue;
        } else {
            return Err(first.unexpected("a row, \"table\" or \"default\""));
        };
        table.add(first.offset, entry)?;
    }
    Ok(table)
}
