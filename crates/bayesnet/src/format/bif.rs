//! Reading the Bayesian Interchange Format.

use super::bif_names;
use super::draft::{Draft, Entry, Table};
use super::tokens::{Fault, Tokens};

pub(super) fn read(text: &str) -> Result<Draft, Fault> {
    let (mut tokens, mut draft) = (Tokens::new(text, false), Draft::default());
    while let Some(keyword) = tokens.next() {
        if keyword.is("network") {
            tokens.pass("{")?;
            while !tokens.skip("}") {
                tokens.pass(";")?;
            }
        } else if keyword.is("variable") {
            let name = tokens.name()?.to_owned();
            let states = states(&mut tokens, &name)?;
            let exact = bif_names::restore(&text[tokens.at..], &name, &states);
            draft.exact.extend(exact.map(|exact| (draft.variables.len(), exact)));
            draft.declare(keyword.at, name, states)?;
        } else if keyword.is("probability") {
            draft.define(table(&mut tokens, keyword.at)?)?;
        } else {
            return Err(keyword.unexpected("\"variable\" or \"probability\""));
        }
    }
    Ok(draft)
}

fn states(tokens: &mut Tokens<'_>, name: &str) -> Result<Vec<String>, Fault> {
    let mut states = Vec::new();
    tokens.expect("{")?;
    while !tokens.skip("}") {
        let keyword = tokens.take()?;
        if keyword.is("property") {
            tokens.pass(";")?;
            continue;
        } else if !keyword.is("type") {
            return Err(keyword.unexpected("\"type\" or \"property\""));
        }
        let kind: String = tokens.until("{")?.iter().map(|token| token.text).collect();
        let count = |kind: &str| kind.strip_prefix("discrete[")?.strip_suffix(']')?.parse().ok();
        let Some::<usize>(count) = count(&kind.to_lowercase()) else {
            return Err(Fault::new(
                keyword.at,
                format!("{name:?} is not of the type discrete [ N ]"),
            ));
        };
        states = tokens.names("}", count > 1)?;
        if states.len() != count {
            let cause = format!("{name:?} declares {count} states and lists {}", states.len());
            return Err(Fault::new(keyword.at, cause));
        }
        tokens.skip(";");
    }
    Ok(states)
}

fn table(tokens: &mut Tokens<'_>, at: usize) -> Result<Table, Fault> {
    let (child, parents) = tokens.family()?;
    let mut table = Table { at, child, parents, entries: Vec::new() };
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
            tokens.pass(";")?;
            continue;
        } else {
            return Err(first.unexpected("a row, \"table\" or \"default\""));
        };
        table.add(first.at, entry)?;
    }
    Ok(table)
}
