//! The programs that are fuzzed, and the choices of their trials.

use anyhow::Result;
use faultwise_core::{Generator, Seed};
use faultwise_examples::fuzzing::{Grammar, Mutator, PLACES, ShopFuzzer};

use crate::parsers::{self, Parser};

/// Each choice with its options.
pub(crate) type Choices = Vec<(&'static str, Vec<&'static str>)>;

/// A campaign against one program.
pub(crate) trait Target {
    fn choices(&self) -> Choices;

    /// Runs one trial with these options, and returns its outcome.
    fn outcome(&mut self, options: &[usize]) -> Result<String>;
}

/// Starts a campaign against a target.
pub(crate) type StartTarget = fn(Seed) -> Result<Box<dyn Target>>;

/// The planner's constants were chosen on the first five. The others are held out.
pub(crate) const TARGETS: [(&str, StartTarget); 9] = [
    ("shop", |seed| Ok(Box::new(ShopTarget { fuzzer: ShopFuzzer::start(seed)?, trials: 0 }))),
    ("toml", |seed| ParserTarget::start(parsers::TOML, Mutation::Repeated, seed)),
    ("toml-stacked", |seed| ParserTarget::start(parsers::TOML, Mutation::Stacked, seed)),
    ("regex-syntax", |seed| ParserTarget::start(parsers::REGEX, Mutation::Repeated, seed)),
    ("serde_json", |seed| ParserTarget::start(parsers::JSON, Mutation::Repeated, seed)),
    ("syn", |seed| ParserTarget::start(parsers::RUST, Mutation::Repeated, seed)),
    ("syn-stacked", |seed| ParserTarget::start(parsers::RUST, Mutation::Stacked, seed)),
    ("jiff", |seed| ParserTarget::start(parsers::TIME, Mutation::Repeated, seed)),
    ("quick-xml", |seed| ParserTarget::start(parsers::XML, Mutation::Repeated, seed)),
];

struct ShopTarget {
    fuzzer: ShopFuzzer,
    trials: usize,
}

impl Target for ShopTarget {
    fn choices(&self) -> Choices {
        self.fuzzer.choices().into()
    }

    fn outcome(&mut self, options: &[usize]) -> Result<String> {
        if self.trials.is_multiple_of(ShopFuzzer::TRIALS_PER_RUN) {
            self.fuzzer.start_run();
        }
        self.trials += 1;
        Ok(self.fuzzer.run_trial(options.try_into()?)?.signature)
    }
}

/// How a trial changes the text that was generated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mutation {
    /// One mutator is applied once, twice or four times.
    Repeated,
    /// Three mutators are applied one after another.
    Stacked,
}

/// A parser that runs in this process.
struct ParserTarget {
    parser: Parser,
    grammar: Grammar,
    mutation: Mutation,
    rng: Generator,
}

impl ParserTarget {
    fn start(parser: Parser, mutation: Mutation, seed: Seed) -> Result<Box<dyn Target>> {
        let grammar = Grammar::parse(parser.grammar)?;
        Ok(Box::new(Self { parser, grammar, mutation, rng: seed.rng() }))
    }

    /// Returns the mutators on offer. `none` is offered only in a stack, because most grammars
    /// generate only valid texts.
    fn mutators(&self) -> &'static [(Mutator, &'static str)] {
        if self.mutation == Mutation::Stacked { &Mutator::ALL } else { &Mutator::ALL[1..] }
    }
}

impl Target for ParserTarget {
    fn choices(&self) -> Choices {
        let mutator_and_place = |mutator, place| {
            [
                (mutator, self.mutators().iter().map(|&(_, name)| name).collect()),
                (place, PLACES.into()),
            ]
        };
        let mut choices = vec![("generator", self.grammar.generators())];
        choices.extend(mutator_and_place("mutator", "place"));
        if self.mutation == Mutation::Stacked {
            choices.extend(
                [
                    mutator_and_place("mutator 2", "place 2"),
                    mutator_and_place("mutator 3", "place 3"),
                ]
                .concat(),
            );
        } else {
            choices.push(("rounds", vec!["1", "2", "4"]));
        }
        choices
    }

    fn outcome(&mut self, options: &[usize]) -> Result<String> {
        let mut text = self.grammar.generate(options[0], &mut self.rng);
        let rounds = if self.mutation == Mutation::Stacked { 1 } else { 1 << options[3] };
        for &[mutator, place] in options[1..].as_chunks().0 {
            let (mutator, _) = self.mutators()[mutator];
            for _ in 0..rounds {
                mutator.apply(&mut text, place, &self.grammar, &mut self.rng);
            }
        }
        Ok((self.parser.parse)(&text).err().unwrap_or_else(|| "ok".into()))
    }
}
