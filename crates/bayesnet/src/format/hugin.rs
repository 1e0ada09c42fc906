//! Reading Hugin's NET language.

use super::draft::{Draft, Entry, Table};
use super::tokens::{Fault, Tokens};

pub(super) fn read(text: &str) -> Result<Draft, Fault> {
    let (mut tokens, mut draft) = (Tokens::new(text, true), Draft::default());
    let in_class = tokens.skip("class");
    if in_class {
        tokens.pass("{")?;
    }
    while let Some(keyword) = if in_class { Some(tokens.take()?) } else { tokens.next() } {
        let at = keyword.at;
        if keyword.is("net") {
            attribute(&mut tokens, "", |_| Ok(()))?;
        } else if keyword.is("node") {
            let name = tokens.name()?.to_owned();
            let states = attribute(&mut tokens, "states", |tokens| {
                tokens.expect("(")?;
                let states = tokens.names(")", true)?;
                tokens.expect(";").map(|()| states)
            })?;
            draft.declare(at, name, states.unwrap_or_default())?;
        } else if keyword.is("potential") {
            let (child, parents) = tokens.family()?;
            let Some(values) = attribute(&mut tokens, "data", Tokens::numbers)? else {
                return Err(Fault::new(at, format!("the potential of {child:?} has no data")));
            };
            draft.define(Table { at, child, parents, entries: vec![(at, Entry::Rows(values))] })?;
        } else if ["decision", "utility", "continuous", "function", "instance"]
            .iter()
            .any(|k| keyword.is(k))
        {
            let cause =
                format!("it has a {} node, and only discrete chance nodes are read", keyword.text);
            return Err(Fault::new(at, cause));
        } else if in_class && tokens.skip("=") {
            tokens.pass(";")?;
        } else if in_class && keyword.is("}") && tokens.peek().is_none() {
            break;
        } else if !keyword.is("discrete") {
            return Err(keyword.unexpected("\"node\" or \"potential\""));
        }
    }
    Ok(draft)
}

/// Passes a block of `name = value;`, and gives what `read` makes of the value called `wanted`.
fn attribute<'a, T>(
    tokens: &mut Tokens<'a>,
    wanted: &str,
    read: impl Fn(&mut Tokens<'a>) -> Result<T, Fault>,
) -> Result<Option<T>, Fault> {
    let mut found = None;
    tokens.expect("{")?;
    while !tokens.skip("}") {
        let name = tokens.take()?;
        tokens.expect("=")?;
        if name.is(wanted) {
            found = Some(read(tokens)?);
        } else {
            tokens.pass(";")?;
        }
    }
    Ok(found)
}
