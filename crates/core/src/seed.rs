//! Seeds for reproducible random numbers, also in parallel code.

use rand::SeedableRng;
use serde::{Deserialize, Serialize};

/// The random generator behind every [`Seed`]. Unlike rand's `StdRng`, its output will never change.
pub type Generator = rand::rngs::Xoshiro256PlusPlus;

/// The seed for all random numbers in one computation. The default is 0.
///
/// Work that is split over threads gives each part its own [`derive`](Self::derive)d seed, so that
/// the result does not depend on which thread ran what.
///
/// ```
/// use faultwise_core::Seed;
///
/// let seed = Seed::from(7);
/// assert_eq!(seed.derive(1), seed.derive(1));
/// assert_ne!(seed.derive(1), seed.derive(2));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seed(pub u64);

impl Seed {
    /// Derives an independent seed for the subtask with the index `part`.
    #[must_use]
    pub fn derive(self, part: u64) -> Self {
        Self(split_mix64(split_mix64(self.0).wrapping_add(part)))
    }

    /// Creates a generator at the start of this seed's sequence.
    pub fn rng(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }
}

impl From<u64> for Seed {
    fn from(seed: u64) -> Self {
        Self(seed)
    }
}

/// One step of SplitMix64: a bijection that sends neighbouring numbers far apart.
fn split_mix64(number: u64) -> u64 {
    let z = number.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}
