//! What a method supplies to the one loop in [`Run`](crate::Run).

use std::fmt::Debug;

use faultwise_core::{Generator, Stop};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::EvoError;
use crate::domain::Domain;
use crate::population::Brood;
use crate::settings::Settings;

/// One of this crate's optimizers. It is sealed, and serves as a bound in code that takes any
/// [`Run`](crate::Run) or [`State`](crate::State).
pub trait Method: Steps {}

impl<M: Steps> Method for M {}

/// The steps of a method.
pub trait Steps: Clone + Debug + Send + Sync {
    /// What the method carries from one generation to the next.
    type Memory: Memory;
    /// The kind of its saved states.
    const KIND: &'static str;

    /// The settings that all methods share.
    fn settings(&self) -> &Settings;

    /// Checks the method's own settings.
    fn check(&self, domain: &Domain) -> Result<(), EvoError>;

    /// The size of the first generation.
    fn size(&self, domain: &Domain) -> usize;

    /// The memory of a run that has not begun.
    fn begin(&self, domain: &Domain) -> Self::Memory;

    /// Fills `brood` with the candidates that follow `finished` generations.
    fn propose(
        &self,
        memory: &mut Self::Memory,
        domain: &Domain,
        finished: u64,
        brood: &mut Brood,
        rng: &mut Generator,
    );

    /// Learns from the evaluated `brood`. Returns a reason if the method cannot go on.
    fn absorb(&self, memory: &mut Self::Memory, domain: &Domain, brood: &Brood) -> Option<Stop>;
}

/// The saved part of a method.
pub trait Memory: Clone + Debug + Send + Sync + Serialize + DeserializeOwned {
    /// The [`Steps::size`] of the method that began it.
    fn size(&self) -> usize;

    /// Whether the method can go on from here, with `pending` candidates still to absorb.
    fn is_sound(&self, domain: &Domain, pending: Option<usize>) -> bool;
}
