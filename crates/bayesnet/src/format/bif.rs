//! Reads the Bayesian Interchange Format (BIF), which declares each variable and then its table:
//!
//! ```text
//! variable wet { type discrete [ 2 ] { no, yes }; }
//! probability ( wet | rain ) { (no) 0.9, 0.1; (yes) 0.05, 0.95; }
//! ```

use super::bif_names;
use super::draft::{Draft, Entry, Table};
use super::tokens::{NameCount, ParseError, Tokens};

/// Parses a whole file. Its names and tables are validated later, by [`Draft::finish`].
pub(super) fn read(text: &str) -> Result<Draft, ParseError> {
    let mut tokens = Tokens::bif(text);
    let mut draft = Draft::default();
    while let Some(keyword) = tokens.next() {
        if keyword.is("network") {
            tokens.skip_past("{")?;
            while !tokens.skip_if("}") {
                tokens.skip_past(";")?;
            }
        } else if keyword.is("variable") {
            let name = tokens.name()?.to_owned();
            let states = read_states(&mut tokens, &name)?;
            // If our writer had to change the names, a comment after the block holds the originals.
            if let Some(original) = bif_names::restore(&text[tokens.offset..], &name, &states) {
                draft.originals.push((draft.variables.len(), original));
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

/// Reads the block of the variable called `name`, and returns its states.
fn read_states(tokens: &mut Tokens<'_>, name: &str) -> Result<Vec<String>, ParseError> {
    let mut states = Vec::new();
    tokens.expect("{")?;
    while !tokens.skip_if("}") {
        let keyword = tokens.take()?;
        if keyword.is("property") {
            tokens.skip_past(";")?;
            continue;
        } else if !keyword.is("type") {
            return Err(keyword.unexpected("\"type\" or \"property\""));
        }
        let kind: String = tokens.until("{")?.iter().map(|token| token.text).collect();
        let Some(count) = parse_state_count(&kind.to_lowercase()) else {
            return Err(ParseError::new(
                keyword.offset,
                format!("{name:?} is not of the type discrete [ N ]"),
            ));
        };
        states = tokens.names("}", NameCount::new(count))?;
        if states.len() != count {
            let cause = format!("{name:?} declares {count} states and lists {}", states.len());
            return Err(ParseError::new(keyword.offset, cause));
        }
        tokens.skip_if(";");
    }
    Ok(states)
}

/// Returns the `N` in the type `discrete[N]`.
fn parse_state_count(kind: &str) -> Option<usize> {
    kind.strip_prefix("discrete[")?.strip_suffix(']')?.parse().ok()
}

/// Reads what follows the keyword `probability`, which is at `offset`: the variables and their table.
fn read_table(tokens: &mut Tokens<'_>, offset: usize) -> Result<Table, ParseError> {
    let (child, parents) = tokens.family()?;
    let mut table = Table { offset, child, parents, entries: Vec::new() };
    tokens.expect("{")?;
    while !tokens.skip_if("}") {
        let first = tokens.take()?;
        let entry = if first.is("(") {
            let parent_states = tokens.names(")", NameCount::new(table.parents.len()))?;
            Entry::Row(parent_states, tokens.numbers()?)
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
