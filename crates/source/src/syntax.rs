//! Turns tree-sitter's syntax tree into an [`Outline`].
//!
//! One walk serves all languages. It finds comments, strings and statements by the kinds of node that
//! a [`Grammar`] lists. For each other node it calls the grammar's `visit`, which reports functions,
//! test code and names to the [`Builder`]. An outer node comes before the nodes within it, so the
//! innermost function or statement is the last to claim a line.

mod builder;
#[cfg(feature = "c")]
mod c;
#[cfg(feature = "go")]
mod go;
#[cfg(feature = "java")]
mod java;
#[cfg(feature = "javascript")]
mod javascript;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "rust")]
mod rust;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use self::builder::{Builder, Grammar, Place};
use crate::outline::Outline;

/// A syntax tree takes some 30 times the memory of its text.
const MAX_PARSED_BYTES: usize = 16 << 20;
/// Recovering from syntax errors can take quadratic time.
const MAX_PARSE_TIME: Duration = Duration::from_secs(20);
/// Each level of nesting passes over its lines again.
const MAX_DEPTH: usize = 500;

fn grammar_of(path: &str) -> Option<Grammar> {
    match Path::new(path).extension()?.to_str()? {
        #[cfg(feature = "c")]
        "c" => Some(c::grammar(tree_sitter_c::LANGUAGE.into())),
        #[cfg(feature = "c")]
        "C" | "cc" | "cpp" | "cxx" | "c++" | "h" | "hh" | "hpp" | "hxx" | "inl" | "ipp" | "tcc" => {
            Some(c::grammar(tree_sitter_cpp::LANGUAGE.into()))
        }
        #[cfg(feature = "go")]
        "go" => Some(go::grammar()),
        #[cfg(feature = "java")]
        "java" => Some(java::grammar()),
        #[cfg(feature = "javascript")]
        "ts" | "cts" | "mts" => {
            Some(javascript::grammar(tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()))
        }
        #[cfg(feature = "javascript")]
        "js" | "cjs" | "mjs" | "jsx" | "tsx" => {
            Some(javascript::grammar(tree_sitter_typescript::LANGUAGE_TSX.into()))
        }
        #[cfg(feature = "python")]
        "py" | "pyi" | "pyw" => Some(python::grammar()),
        #[cfg(feature = "rust")]
        "rs" => Some(rust::grammar()),
        _ => None,
    }
}

/// Returns `None` if there is no parser for the file, or it exceeds a limit.
pub(crate) fn outline(path: &str, text: &str) -> Option<Outline> {
    let grammar = grammar_of(path)?;
    let tree = parse(&grammar, text)?;
    let mut builder = Builder::new(text);
    let mut cursor = tree.walk();
    let mut ancestors = Vec::new();
    loop {
        let place =
            Place { node: cursor.node(), field: cursor.field_name(), ancestors: &ancestors };
        let has_code_within = builder.visit(&grammar, &place);
        let step = (place.node, place.field);
        if has_code_within && ancestors.len() < MAX_DEPTH && cursor.goto_first_child() {
            ancestors.push(step);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(builder.finish());
            }
            ancestors.pop();
        }
    }
}

fn parse(grammar: &Grammar, text: &str) -> Option<Tree> {
    if text.len() > MAX_PARSED_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&grammar.language).ok()?;
    let deadline = Instant::now() + MAX_PARSE_TIME;
    let mut check_deadline = |_: &ParseState| {
        if Instant::now() > deadline { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut check_deadline);
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(options))
}
