//! Generates random text from a context-free grammar.

use std::collections::HashMap;

use anyhow::{Context, Result};
use faultwise_core::Generator;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::tokens::tokens;

/// Beyond this depth each rule takes its first alternative, which must therefore not be recursive.
const MAX_DEPTH: usize = 7;

/// A piece of an alternative: literal text, or the index of another rule.
#[derive(Debug)]
enum Part {
    Text(String),
    Rule(usize),
}

type Alternative = Vec<Part>;

/// A set of rules such as `list = ‹item› ¦ ‹item›, ‹list›`, one per line, with `↵` for a line break and `␣`
/// for a space at an edge. A rule whose name starts with `*` is a generator, which is a start symbol.
#[derive(Debug)]
pub struct Grammar {
    rules: Vec<Vec<Alternative>>,
    /// The name and the rule's index of each generator.
    generators: Vec<(&'static str, usize)>,
    /// The distinct tokens of all literal text.
    vocabulary: Vec<String>,
}

impl Grammar {
    /// Parses the rules. Lines without ` = ` are comments.
    ///
    /// # Errors
    /// A rule refers to a rule that does not exist.
    pub fn parse(text: &'static str) -> Result<Self> {
        let definitions: Vec<(&str, &str)> =
            text.lines().filter_map(|line| line.split_once(" = ")).collect();
        let mut rule_indices = HashMap::new();
        let mut generators = Vec::new();
        for (index, &(name, _)) in definitions.iter().enumerate() {
            rule_indices.insert(name.trim_start_matches('*'), index);
            if let Some(name) = name.strip_prefix('*') {
                generators.push((name, index));
            }
        }
        let mut rules = Vec::new();
        for (_, body) in definitions {
            let alternatives = body.split('¦').map(|text| parse_alternative(text, &rule_indices));
            rules.push(alternatives.collect::<Result<Vec<_>>>()?);
        }

        let mut vocabulary = Vec::new();
        for part in rules.iter().flatten().flatten() {
            if let Part::Text(text) = part {
                vocabulary.extend(tokens(text).map(|token| text[token].to_owned()));
            }
        }
        vocabulary.sort_unstable();
        vocabulary.dedup();
        Ok(Self { rules, generators, vocabulary })
    }

    /// Returns the generators' names.
    pub fn generators(&self) -> Vec<&'static str> {
        self.generators.iter().map(|&(name, _)| name).collect()
    }

    /// Generates a text with the generator that has this index.
    pub fn generate(&self, generator: usize, rng: &mut Generator) -> String {
        let mut text = String::new();
        let (_, rule) = self.generators[generator];
        self.expand(rule, 0, rng, &mut text);
        text
    }

    /// Generates a text with a random generator.
    pub(super) fn random_text(&self, rng: &mut Generator) -> String {
        self.generate(rng.random_range(0..self.generators.len()), rng)
    }

    /// Returns a random token of the rules.
    pub(super) fn random_token(&self, rng: &mut Generator) -> &str {
        self.vocabulary.choose(rng).map_or("", String::as_str)
    }

    /// Appends a random expansion of `rule` to `text`.
    fn expand(&self, rule: usize, depth: usize, rng: &mut Generator, text: &mut String) {
        let alternatives = &self.rules[rule];
        let chosen = if depth < MAX_DEPTH { rng.random_range(0..alternatives.len()) } else { 0 };
        for part in &alternatives[chosen] {
            match part {
                Part::Text(piece) => text.push_str(piece),
                Part::Rule(inner) => self.expand(*inner, depth + 1, rng, text),
            }
        }
    }
}

fn parse_alternative(text: &str, rule_indices: &HashMap<&str, usize>) -> Result<Alternative> {
    let mut parts = Vec::new();
    // The pieces alternate between literal text and the names of rules.
    for (index, piece) in text.trim().split(['‹', '›']).enumerate() {
        if index % 2 == 0 {
            parts.push(Part::Text(piece.replace('↵', "\n").replace('␣', " ")));
        } else {
            let rule = rule_indices.get(piece).with_context(|| format!("no such rule: {piece}"))?;
            parts.push(Part::Rule(*rule));
        }
    }
    Ok(parts)
}
