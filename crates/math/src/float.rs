//! The numbers that the kernels work on.

use fearless_simd::SimdFloatElement;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// `f32` or `f64`.
pub trait Float:
    SimdFloatElement + num_traits::Float + Send + Sync + Serialize + DeserializeOwned + 'static
{
    /// Whether this is `f32`.
    const SINGLE: bool;

    /// A size so small that it means nothing beside 1, yet has a normal square. Treating what lies
    /// below it as zero keeps subnormal numbers, which are slow, out of long computations.
    const NEGLIGIBLE: Self;

    /// The nearest value to `value`.
    fn of(value: f64) -> Self;

    /// The same value as an `f64`.
    fn widen(self) -> f64;
}

impl Float for f32 {
    const SINGLE: bool = true;
    const NEGLIGIBLE: Self = 1e-18;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        self.into()
    }
}

impl Float for f64 {
    const SINGLE: bool = false;
    const NEGLIGIBLE: Self = 1e-150;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }
}
