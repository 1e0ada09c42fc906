//! The interface between an optimization method and the loop in [`Run`](crate::Run).
//!
//! In each generation, the loop calls [`Algorithm::propose`], evaluates the candidates, and calls
//! [`Algorithm::update`]. The algorithm holds only settings. Everything that changes is in its
//! [`MethodState`], which is saved with the run.

use std::fmt::Debug;

use faultwise_core::{Generator, Stop};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::EvoError;
use crate::domain::Domain;
use crate::population::Offspring;
use crate::settings::Settings;

/// One of this crate's optimizers. It is sealed, and serves as a bound in code that takes any
/// [`Run`](crate::Run) or [`State`](crate::State).
pub trait Method: Algorithm {}

impl<M: Algorithm> Method for M {}

/// The operations that a method provides to the loop. The trait is not exported, which seals
/// [`Method`].
pub trait Algorithm: Clone + Debug + Send + Sync {
    /// What the method carries from one generation to the next.
    type MethodState: MethodState;
    /// The `kind` field of the method's saved runs.
    const KIND: &'static str;

    /// The settings that all methods share.
    fn settings(&self) -> &Settings;

    /// Checks the method's own settings.
    fn check(&self, domain: &Domain) -> Result<(), EvoError>;

    /// The size of the first generation.
    fn size(&self, domain: &Domain) -> usize;

    /// Returns the state of a run that has not started.
    fn initial_state(&self, domain: &Domain) -> Self::MethodState;

    /// Fills `offspring` with the candidates of the next generation.
    fn propose(
        &self,
        state: &mut Self::MethodState,
        domain: &Domain,
        finished_generations: u64,
        offspring: &mut Offspring,
        rng: &mut Generator,
    );

    /// Updates `state` from the evaluated `offspring`. Returns a reason if the method cannot
    /// continue.
    fn update(
        &self,
        state: &mut Self::MethodState,
        domain: &Domain,
        offspring: &Offspring,
    ) -> Option<Stop>;
}

/// The state that a method keeps between generations.
pub trait MethodState: Clone + Debug + Send + Sync + Serialize + DeserializeOwned {
    /// The [`Algorithm::size`] of the method that created this state.
    fn size(&self) -> usize;

    /// Whether a loaded state is consistent. `pending` is the size of the generation that is being
    /// evaluated, if any.
    fn is_valid(&self, domain: &Domain, pending: Option<usize>) -> bool;
}
