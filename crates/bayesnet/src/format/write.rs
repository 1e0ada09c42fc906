//! Writes BIF, XMLBIF and DOT.

use std::io::{self, Write};

use super::bif_names;
use crate::variable::row_states;
use crate::{Network, Variable};

fn format_row(row: &[f64], separator: &str) -> String {
    row.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(separator)
}

pub(super) fn bif(network: &Network, out: &mut dyn Write) -> io::Result<()> {
    let names = bif_names::variable_names(network.dag.nodes());
    let to_written = |(name, original): (String, &Variable)| Variable {
        name,
        states: bif_names::states(&original.states),
    };
    let written: Vec<Variable> =
        names.into_iter().zip(&network.variables).map(to_written).collect();
    writeln!(out, "network unknown {{\n}}")?;
    for (variable, original) in written.iter().zip(&network.variables) {
        let Variable { name, states } = variable;
        writeln!(out, "variable {name} {{")?;
        writeln!(out, "  type discrete [ {} ] {{ {} }};", states.len(), states.join(", "))?;
        writeln!(out, "}}{}", bif_names::comment(original, variable))?;
    }
    for (node, Variable { name, states }) in written.iter().enumerate() {
        let parents: Vec<&Variable> =
            network.dag.parents[node].iter().map(|&parent| &written[parent]).collect();
        let sizes = |variables: &[Variable]| -> Vec<usize> {
            network.dag.family(node).map(|member| variables[member].states.len()).collect()
        };
        crate::limits::table_size(name, sizes(&written)).map_err(io::Error::other)?;
        let table =
            bif_names::resized(&network.tables[node], &sizes(&network.variables), &sizes(&written));
        if parents.is_empty() {
            let row = format_row(&table, ", ");
            writeln!(out, "probability ( {name} ) {{\n  table {row};\n}}")?;
            continue;
        }
        let given: Vec<&str> = parents.iter().map(|parent| parent.name()).collect();
        writeln!(out, "probability ( {name} | {} ) {{", given.join(", "))?;
        for (index, row) in table.chunks_exact(states.len()).enumerate() {
            writeln!(
                out,
                "  ({}) {};",
                row_states(&parents, index).join(", "),
                format_row(row, ", ")
            )?;
        }
        writeln!(out, "}}")?;
    }
    Ok(())
}

#[cfg(feature = "xml")]
fn is_forbidden_in_xml(c: char) -> bool {
    matches!(c, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}')
}

#[cfg(feature = "xml")]
pub(super) fn xml_bif(network: &Network, out: &mut dyn Write) -> io::Result<()> {
    let element = |out: &mut dyn Write, tag: &str, text: &str| {
        if text.contains(is_forbidden_in_xml) {
            return Err(io::Error::other(format!("XML cannot hold the name {text:?}")));
        }
        let mut escaped = quick_xml::escape::partial_escape(text).into_owned();
        // XML readers trim white space and normalize line ends, so such characters are escaped.
        if text.trim_ascii() != text || text.contains('\r') {
            for space in [' ', '\t', '\n', '\r'] {
                escaped = escaped.replace(space, &format!("&#{};", u32::from(space)));
            }
        }
        writeln!(out, "  <{tag}>{escaped}</{tag}>")
    };
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>")?;
    writeln!(out, "<BIF VERSION=\"0.3\">\n<NETWORK>\n<NAME>unknown</NAME>")?;
    for Variable { name, states } in &network.variables {
        writeln!(out, "<VARIABLE TYPE=\"nature\">")?;
        element(out, "NAME", name)?;
        for state in states {
            element(out, "OUTCOME", state)?;
        }
        writeln!(out, "</VARIABLE>")?;
    }
    for (node, parents) in network.dag.parents.iter().enumerate() {
        writeln!(out, "<DEFINITION>")?;
        element(out, "FOR", network.dag.name(node))?;
        for &parent in parents {
            element(out, "GIVEN", network.dag.name(parent))?;
        }
        writeln!(
            out,
            "  <TABLE>{}</TABLE>\n</DEFINITION>",
            format_row(&network.tables[node], " ")
        )?;
    }
    writeln!(out, "</NETWORK>\n</BIF>")
}

pub(super) fn dot(network: &Network, out: &mut dyn Write) -> io::Result<()> {
    // Graphviz interprets backslashes and entities in labels, so both are escaped. So are
    // characters that would control a terminal or reorder a line.
    let quoted = |name: &str| {
        let mut quoted = String::from('"');
        for c in name.chars() {
            match c {
                '"' | '\\' => quoted.extend(['\\', c]),
                '&' => quoted.push_str("&amp;"),
                _ if c.is_control()
                    || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}') =>
                {
                    quoted.extend(['\\'].into_iter().chain(c.escape_unicode()))
                }
                _ => quoted.push(c),
            }
        }
        quoted + "\""
    };
    writeln!(out, "digraph {{")?;
    for node in network.dag.nodes() {
        writeln!(out, "  {};", quoted(node))?;
    }
    for (from, to) in network.dag.arcs() {
        writeln!(out, "  {} -> {};", quoted(from), quoted(to))?;
    }
    writeln!(out, "}}")
}
