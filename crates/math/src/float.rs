//! The floating-point types that the kernels are generic over.

use fearless_simd::SimdFloatElement;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// `f32` or `f64`.
pub trait Float:
    SimdFloatElement + num_traits::Float + Send + Sync + Serialize + DeserializeOwned + 'static
{
    /// Whether this is `f32`.
    const SINGLE: bool;

    /// A magnitude that is negligible next to 1, but whose square is still a normal number.
    /// Flushing smaller values to zero keeps slow subnormal numbers out of long computations.
    const NEGLIGIBLE: Self;

    /// Converts from `f64`, rounding to the nearest value.
    fn of(value: f64) -> Self;

    /// Converts to `f64` without loss.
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
