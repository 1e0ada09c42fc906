//! Fuzzing the shop, over loopback.

use anyhow::Result;
use faultwise_core::{Generator, Seed};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::grammar::Grammar;
use super::mutator::{Mutator, PLACES};
use crate::shop::{CartMethod, Health, Shop};

/// The characters that must be percent-encoded in a URL.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`');

/// Sends mutated requests to a shop that has all its defects. The carts and the stock keep their
/// state from one trial to the next, until the run ends.
#[derive(Debug)]
pub struct ShopFuzzer {
    shop: Shop,
    grammar: Grammar,
    rng: Generator,
}

/// The result of one request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShopTrial {
    /// `ok`, `malformed`, `refused` or `crash`.
    pub outcome: &'static str,
    /// The shop's state afterwards.
    pub health: Health,
    /// The finding: the trial's generator, the shop's answer, and any damage to the shop's state.
    pub signature: String,
}

impl ShopFuzzer {
    /// The number of trials after which a new run should start.
    pub const TRIALS_PER_RUN: usize = 50;

    /// Starts a new shop to fuzz.
    ///
    /// # Errors
    /// As for [`Shop::start`].
    pub fn start(seed: Seed) -> Result<Self> {
        let grammar = Grammar::parse(include_str!("shop.grammar"))?;
        let fuzzer = Self { shop: Shop::start()?, grammar, rng: seed.rng() };
        fuzzer.start_run();
        Ok(fuzzer)
    }

    /// Returns each choice with its options.
    pub fn choices(&self) -> [(&'static str, Vec<&'static str>); 3] {
        let mutators = Mutator::ALL.map(|(_, name)| name).into();
        [("generator", self.grammar.generators()), ("mutator", mutators), ("place", PLACES.into())]
    }

    /// Empties the carts and restocks the shelves.
    pub fn start_run(&self) {
        self.shop.reset(CartMethod::ALL.map(|(method, _)| method.defects()).as_flattened());
    }

    /// Sends one request, made with the options that have these indices.
    ///
    /// # Errors
    /// The shop did not answer.
    pub fn run_trial(&mut self, [generator, mutator, place]: [usize; 3]) -> Result<ShopTrial> {
        let request = self.grammar.generate(generator, &mut self.rng);
        let (method, rest) = request.split_once(' ').unwrap_or_default();
        let mut rest = rest.to_owned();
        let (mutator, _) = Mutator::ALL[mutator];
        mutator.apply(&mut rest, place, &self.grammar, &mut self.rng);
        let (address, body) = match rest.split_once(' ') {
            Some(parts) if matches!(method, "POST" | "PUT") => parts,
            _ => (rest.as_str(), ""),
        };

        let before = self.shop.health();
        let reply =
            self.shop.send(method, &utf8_percent_encode(address, ESCAPED).to_string(), body)?;
        let health = self.shop.health();
        let outcome = match reply.status {
            200 => "ok",
            409 | 422 => "refused",
            500.. => "crash",
            _ => "malformed",
        };
        let mut signature = format!("{}: ", self.grammar.generators()[generator]);
        signature += reply.body["error"].as_str().unwrap_or(outcome);
        if health.sold_out > before.sold_out {
            signature += ", sells out";
        }
        if health.bad_lines > before.bad_lines {
            signature += ", corrupts a cart";
        }
        Ok(ShopTrial { outcome, health, signature })
    }
}
