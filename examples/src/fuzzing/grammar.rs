//! Random text from a grammar.

use std::collections::HashMap;

use anyhow::{Context, Result};
use faultwise_core::Generator;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::mutator::tokens;

/// Below this depth each rule takes its first alternative, which must therefore end.
const DEEPEST: usize = 7;

#[derive(Debug)]
enum Part {
    Text(String),
    Rule(usize),
}

/// Rules such as `list = ‹item› ¦ ‹item›, ‹list›`, one to a line, with `↵` for a line break and `␣`
/// for a space at an edge. A rule whose name starts with `*` is a generator.
#[derive(Debug)]
pub struct Grammar {
    rules: Vec<Vec<Vec<Part>>>,
    generators: Vec<(&'static str, usize)>,
    words: Vec<String>,
}

impl Grammar {
    /// Reads the rules.
    ///
    /// # Errors
    /// A rule uses another that is not there.
    pub fn parse(text: &'static str) -> Result<Self> {
        let lines: Vec<_> = text.lines().filter_map(|line| line.split_once(" = ")).collect();
        let numbers: HashMap<_, _> =
            lines.iter().map(|line| line.0.trim_start_matches('*')).zip(0..).collect();
        let part = |(at, piece): (usize, &str)| match at % 2 {
            0 => Ok(Part::Text(piece.replace('↵', "\n").replace('␣', " "))),
            _ => numbers.get(piece).map(|&rule| Part::Rule(rule)).context(piece.to_owned()),
        };
        let alternative =
            |text: &str| text.trim().split(['‹', '›']).enumerate().map(part).collect();
        let rules = lines.iter().map(|line| line.1.split('¦').map(alternative).collect());
        let rules: Vec<Vec<Vec<Part>>> = rules.collect::<Result<_>>().context("no such rule")?;

        let mut words = Vec::new();
        for part in rules.iter().flatten().flatten() {
            if let Part::Text(text) = part {
                words.extend(tokens(text).map(|token| text[token].to_owned()));
            }
        }
        words.sort_unstable();
        words.dedup();
        let starred =
            |(rule, line): (usize, &(&'static str, _))| Some((line.0.strip_prefix('*')?, rule));
        Ok(Self {
            rules,
            generators: lines.iter().enumerate().filter_map(starred).collect(),
            words,
        })
    }

    /// The generators' names.
    pub fn generators(&self) -> Vec<&'static str> {
        self.generators.iter().map(|generator| generator.0).collect()
    }

    /// One text from the generator with this number.
    pub fn generate(&self, generator: usize, rng: &mut Generator) -> String {
        let mut text = String::new();
        self.expand(self.generators[generator].1, 0, rng, &mut text);
        text
    }

    /// One text from any generator.
    pub(super) fn any_text(&self, rng: &mut Generator) -> String {
        self.generate(rng.random_range(0..self.generators.len()), rng)
    }

    /// One of the tokens that the rules hold.
    pub(super) fn any_word(&self, rng: &mut Generator) -> &str {
        self.words.choose(rng).map_or("", String::as_str)
    }

    fn expand(&self, rule: usize, depth: usize, rng: &mut Generator, text: &mut String) {
        let alternatives = &self.rules[rule];
        let taken = if depth < DEEPEST { rng.random_range(0..alternatives.len()) } else { 0 };
        for part in &alternatives[taken] {
            match part {
                Part::Text(piece) => text.push_str(piece),
                Part::Rule(inner) => self.expand(*inner, depth + 1, rng, text),
            }
        }
    }
}
