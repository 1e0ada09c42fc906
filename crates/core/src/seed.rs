//! Explicit, splittable randomness.

use rand::SeedableRng;
use serde::{Deserialize, Serialize};

/// The random generator behind every [`Seed`]. Unlike rand's `StdRng`, its output is fixed for good.
pub type Generator = rand::rngs::Xoshiro256PlusPlus;

/// The source of all randomness in one piece of work. The default is 0.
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
    /// An unrelated seed for the part of the work numbered `part`.
    #[must_use]
    pub fn derive(self, part: u64) -> Self {
        Self(mix(mix(self.0).wrapping_add(part)))
    }

    /// A new generator, at the start of this seed's sequence.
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
fn mix(number: u64) -> u64 {
    let z = number.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}
