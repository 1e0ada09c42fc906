//! What is fuzzed, and which choices a trial has.

use anyhow::Result;
use faultwise_core::{Generator, Seed};
use faultwise_examples::fuzzing::{Grammar, Mutator, PLACES, ShopFuzzer};

use crate::parsers::{self, Parser};

/// Each choice with its options.
pub(crate) type Choices = Vec<(&'static str, Vec<&'static str>)>;

/// A campaign against one program.
pub(crate) trait Target {
    fn choices(&self) -> Choices;

    /// Runs one trial with these options, and names its outcome.
    fn outcome(&mut self, options: &[usize]) -> Result<String>;
}

pub(crate) type Start = fn(Seed) -> Result<Box<dyn Target>>;

/// The planner's constants were chosen on the first five. The rest only check them.
pub(crate) const TARGETS: [(&str, Start); 9] = [
    ("shop", |seed| Ok(Box::new(Shop { fuzzer: ShopFuzzer::start(seed)?, trials: 0 }))),
    ("toml", |seed| Text::start(parsers::TOML, false, seed)),
    ("toml-stacked", |seed| Text::start(parsers::TOML, true, seed)),
    ("regex-syntax", |seed| Text::start(parsers::REGEX, false, seed)),
    ("serde_json", |seed| Text::start(parsers::JSON, false, seed)),
    ("syn", |seed| Text::start(parsers::RUST, false, seed)),
    ("syn-stacked", |seed| Text::start(parsers::RUST, true, seed)),
    ("jiff", |seed| Text::start(parsers::TIME, false, seed)),
    ("quick-xml", |seed| Text::start(parsers::XML, false, seed)),
];

struct Shop {
    fuzzer: ShopFuzzer,
    trials: usize,
}

impl Target for Shop {
    fn choices(&self) -> Choices {
        self.fuzzer.choices().into()
    }

    fn outcome(&mut self, options: &[usize]) -> Result<String> {
        if self.trials.is_multiple_of(ShopFuzzer::RUN) {
            self.fuzzer.start_run();
        }
        self.trials += 1;
        Ok(self.fuzzer.try_options(options.try_into()?)?.signature)
    }
}

/// A parser in this process. A trial applies one mutator up to four times, or a stack of three.
struct Text {
    parser: Parser,
    grammar: Grammar,
    stacked: bool,
    rng: Generator,
}

impl Text {
    fn start(parser: Parser, stacked: bool, seed: Seed) -> Result<Box<dyn Target>> {
        let grammar = Grammar::parse(parser.grammar)?;
        Ok(Box::new(Self { parser, grammar, stacked, rng: seed.rng() }))
    }

    /// On its own, `none` would be useless: most grammars give only valid texts.
    fn mutators(&self) -> &'static [(Mutator, &'static str)] {
        if self.stacked { &Mutator::ALL } else { &Mutator::ALL[1..] }
    }
}

impl Target for Text {
    fn choices(&self) -> Choices {
        let step = |mutator, place| {
            [
                (mutator, self.mutators().iter().map(|mutator| mutator.1).collect()),
                (place, PLACES.into()),
            ]
        };
        let mut choices = vec![("generator", self.grammar.generators())];
        choices.extend(step("mutator", "place"));
        if self.stacked {
            choices.extend([step("mutator 2", "place 2"), step("mutator 3", "place 3")].concat());
        } else {
            choices.push(("rounds", vec!["1", "2", "4"]));
        }
        choices
    }

    fn outcome(&mut self, options: &[usize]) -> Result<String> {
        let mut text = self.grammar.generate(options[0], &mut self.rng);
        let rounds = if self.stacked { 1 } else { 1 << options[3] };
        for &[mutator, place] in options[1..].as_chunks().0 {
            for _ in 0..rounds {
                self.mutators()[mutator].0.apply(&mut text, place, &self.grammar, &mut self.rng);
            }
        }
        Ok((self.parser.parse)(&text).err().unwrap_or_else(|| "ok".into()))
    }
}
