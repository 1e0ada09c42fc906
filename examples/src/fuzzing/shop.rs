//! Fuzzing the shop, over loopback.

use anyhow::Result;
use faultwise_core::{Generator, Seed};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Grammar, Mutator, PLACES};
use crate::shop::{CartMethod, Health, Shop};

/// What an address cannot hold as it is.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`');

/// Sends mutated requests to a shop that has all its defects. What one trial does to the carts and
/// shelves stays for the next, until the run ends.
#[derive(Debug)]
pub struct ShopFuzzer {
    shop: Shop,
    grammar: Grammar,
    rng: Generator,
}

/// What one request did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShopTrial {
    /// `ok`, `malformed`, `refused` or `crash`.
    pub outcome: &'static str,
    /// The shop's state afterwards.
    pub health: Health,
    /// What tells this trial from others: its generator, the shop's answer, and the harm done.
    pub signature: String,
}

impl ShopFuzzer {
    /// The trials after which the shop should start a new run.
    pub const RUN: usize = 50;

    /// Starts a shop of its own.
    ///
    /// # Errors
    /// As for [`Shop::start`].
    pub fn start(seed: Seed) -> Result<Self> {
        let grammar = Grammar::parse(include_str!("shop.grammar"))?;
        let fuzzer = Self { shop: Shop::start()?, grammar, rng: seed.rng() };
        fuzzer.start_run();
        Ok(fuzzer)
    }

    /// Each choice with its options.
    pub fn choices(&self) -> [(&'static str, Vec<&'static str>); 3] {
        let mutators = Mutator::ALL.map(|mutator| mutator.1).into();
        [("generator", self.grammar.generators()), ("mutator", mutators), ("place", PLACES.into())]
    }

    /// Empties the carts and restocks the shelves.
    pub fn start_run(&self) {
        self.shop.reset(CartMethod::ALL.map(|method| method.0.defects()).as_flattened());
    }

    /// Sends one request, made with the option of each choice that has this number.
    ///
    /// # Errors
    /// The shop did not answer.
    pub fn try_options(&mut self, [generator, mutator, place]: [usize; 3]) -> Result<ShopTrial> {
        let request = self.grammar.generate(generator, &mut self.rng);
        let (method, rest) = request.split_once(' ').unwrap_or_default();
        let mut rest = rest.to_owned();
        Mutator::ALL[mutator].0.apply(&mut rest, place, &self.grammar, &mut self.rng);
        let parts = rest.split_once(' ').filter(|_| matches!(method, "POST" | "PUT"));
        let (address, body) = parts.unwrap_or((&rest, ""));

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
        signature += if health.sold_out > before.sold_out { ", sells out" } else { "" };
        signature += if health.bad_lines > before.bad_lines { ", corrupts a cart" } else { "" };
        Ok(ShopTrial { outcome, health, signature })
    }
}
