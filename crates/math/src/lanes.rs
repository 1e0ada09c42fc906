//! Functions on one SIMD vector of the CPU's native width. Call them inside
//! [`vectorized!`](crate::vectorized).
//!
//! `exp`, `logistic` and `tanh` reduce the argument by multiples of ln 2, and apply a Padé
//! approximant to the remainder. They are accurate to a few units in the last place, and cost one
//! division each.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

use crate::Float;

/// The SIMD vector of `F` that fills one register of the instruction set `S`.
pub type Lanes<F, S> = <F as SimdFloatElement>::Native<S>;

/// Compiles an expression once for each instruction set, and runs the best version that the CPU
/// supports. Functions that it calls must be `#[inline(always)]`, or they are compiled for the
/// baseline instruction set only.
#[cfg(not(target_arch = "x86_64"))]
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $work:expr) => {
        $crate::fearless_simd::dispatch!($crate::fearless_simd::Level::new(), $simd => $work)
    };
}

/// Compiles an expression once for each instruction set, and runs the best version that the CPU
/// supports. Functions that it calls must be `#[inline(always)]`, or they are compiled for the
/// baseline instruction set only.
// fearless_simd's own `dispatch!` also compiles for SSE4.2, which does not speed up floating-point
// code and takes a third more build time.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $work:expr) => {{
        let level = $crate::fearless_simd::Level::new();
        match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
            (Some(token), ..) => $crate::vectorized!(@ token, $simd => $work),
            (_, Some(token), _) => $crate::vectorized!(@ token, $simd => $work),
            (.., Some(token)) => $crate::vectorized!(@ token, $simd => $work),
            _ => unreachable!("every x86-64 CPU has SSE2"),
        }
    }};
    (@ $token:ident, $simd:pat => $work:expr) => {{
        let $simd = $token;
        $crate::fearless_simd::Simd::vectorize($token, #[inline(always)] || $work)
    }};
}

/// Returns the number of `F` in one SIMD register of this CPU, which is a power of two.
#[inline]
pub fn count<F: Float>() -> usize {
    #[inline(always)]
    fn lane_count<F: Float, S: Simd>(_: S) -> usize {
        Lanes::<F, S>::LEN
    }
    vectorized!(simd => lane_count::<F, _>(simd))
}

/// Rounds `length` up to a multiple of the SIMD width.
///
/// # Panics
/// Panics if the result overflows `usize`.
#[inline]
pub fn padded<F: Float>(length: usize) -> usize {
    let mask = count::<F>() - 1;
    length.checked_add(mask).expect("a length fits in memory") & !mask
}

/// Returns a vector with `value` in every lane.
#[inline(always)]
pub fn splat<F: Float, S: Simd>(simd: S, value: f64) -> Lanes<F, S> {
    Lanes::<F, S>::splat(simd, F::of(value))
}

/// Loads one vector from the start of `cells`.
#[inline(always)]
pub fn load<F: Float, S: Simd>(simd: S, cells: &[F]) -> Lanes<F, S> {
    Lanes::<F, S>::from_slice(simd, &cells[..Lanes::<F, S>::LEN])
}

/// Stores one vector at the start of `cells`.
#[inline(always)]
pub fn store<F: Float, S: Simd>(lanes: Lanes<F, S>, cells: &mut [F]) {
    lanes.store_slice(&mut cells[..Lanes::<F, S>::LEN]);
}

/// Sets the lanes whose magnitude is below [`Float::NEGLIGIBLE`] to zero.
#[inline(always)]
pub fn flush_to_zero<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    x.abs().simd_lt(F::NEGLIGIBLE).select(splat::<F, S>(simd, 0.0), x)
}

/// Computes `exp(x)`. The result is 0 below -87 for `f32` (-708 for `f64`), and infinite above 88
/// (709 for `f64`).
#[inline(always)]
pub fn exp<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    let limit = exp_limit::<F>();
    let PadeExp { power, even, odd } = PadeExp::<F, S>::new(simd, x, 1.0, 0.0, true);
    let in_range = power * ((even + odd) / (even - odd));
    let capped = x.simd_gt(F::of(limit + 1.0)).select(splat::<F, S>(simd, f64::INFINITY), in_range);
    x.simd_lt(F::of(-limit)).select(splat::<F, S>(simd, 0.0), capped)
}

/// Replaces each `x` with `exp(-x)`, treating negative `x` as 0. The result never falls below the
/// square root of the smallest normal number, so a product of two results is normal too.
///
/// It takes several vectors so that their computations overlap, which hides instruction latency.
#[inline(always)]
pub fn exp_neg<F: Float, S: Simd, const N: usize>(simd: S, vectors: &mut [Lanes<F, S>; N]) {
    for x in &mut *vectors {
        *x = x.min(F::of(exp_limit::<F>() / 2.0)).max(F::zero());
    }
    let mut denominator = *vectors;
    for (x, denominator) in vectors.iter_mut().zip(&mut denominator) {
        // The fast argument reduction loses digits for large x, but there the result is tiny next
        // to 1.
        let PadeExp { power, even, odd } = PadeExp::<F, S>::new(simd, *x, -1.0, 0.0, false);
        *x = power * (even + odd);
        *denominator = even - odd;
    }
    for (x, denominator) in vectors.iter_mut().zip(denominator) {
        *x /= denominator;
    }
}

/// Computes the logistic function `1 / (1 + exp(-x))`. For very negative `x` the result stays a
/// normal number, and never reaches 0.
#[inline(always)]
pub fn logistic<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    // This order of operands makes `min` and `max` propagate NaN.
    let limit = splat::<F, S>(simd, exp_limit::<F>());
    let x = (-limit).max(limit.min(x));
    let PadeExp { power, even, odd } = PadeExp::<F, S>::new(simd, x, -1.0, 0.0, true);
    let denominator = even - odd;
    denominator / power.mul_add(even + odd, denominator)
}

/// Computes the hyperbolic tangent. Its relative error is small near 0 too.
#[inline(always)]
pub fn tanh<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    let size = splat::<F, S>(simd, 20.0).min(x.abs());
    // The fast argument reduction is enough, because tanh is flat wherever it loses digits.
    let PadeExp { power: half_power, even, odd } =
        PadeExp::<F, S>::new(simd, size, 2.0, -1.0, false);
    // This is (e^2x - 1) / (e^2x + 1), rearranged to avoid cancellation near x = 0.
    let excess = half_power - F::of(0.5);
    let numerator = even + odd;
    (excess.mul_add(numerator, odd) / excess.mul_add(numerator, even)).copysign(x)
}

/// Computes `ln(1 + x)` for `x` from 0 to 1.
#[inline(always)]
pub fn ln_1p<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    // ln(1 + x) = 2 atanh(u), and the series of atanh converges quickly because u is at most 1/3.
    let u = x / (x + F::of(2.0));
    let square = u * u;
    let mut sum = splat::<F, S>(simd, 0.0);
    for term in (0..if F::SINGLE { 7 } else { 16 }).rev() {
        sum = sum.mul_add(square, F::of(2.0 / f64::from(2 * term + 1)));
    }
    sum * u
}

/// The largest `x` for which both `exp(x)` and `exp(-x)` are normal numbers, rounded down.
#[inline(always)]
fn exp_limit<F: Float>() -> f64 {
    if F::SINGLE { 87.0 } else { 708.0 }
}

/// An exponential in the form `power * (even + odd) / (even - odd)`. Here `power` is a power of
/// two, and `even` and `odd` are the even and odd terms of the remainder's Padé approximant. The
/// division is left to the caller, who can merge it with another one.
struct PadeExp<F: Float, S: Simd> {
    power: Lanes<F, S>,
    even: Lanes<F, S>,
    odd: Lanes<F, S>,
}

impl<F: Float, S: Simd> PadeExp<F, S> {
    /// Decomposes `2^shift * exp(rate * x)`. `rate` must be plus or minus a power of two, so that
    /// multiplying by it is exact. `precise` selects the slower, two-part argument reduction.
    #[inline(always)]
    fn new(simd: S, x: Lanes<F, S>, rate: f64, shift: f64, precise: bool) -> Self {
        let (mantissa_bits, bias) = if F::SINGLE { (23, 127.0) } else { (52, 1023.0) };
        // Adding this constant rounds to an integer, and leaves the biased exponent in the lowest
        // bits of the mantissa.
        let rounding_constant = F::of(1.5 * (1_u64 << mantissa_bits) as f64 + bias + shift);
        let rounded = x.mul_add(F::of(rate * LOG2_E), rounding_constant);
        let power = Lanes::<F, S>::from_bits(rounded.to_bits() << mantissa_bits);
        let exponent = rounded - rounding_constant;
        let remainder = if precise {
            // Cody-Waite reduction: ln 2 is split in two, and the high part has so few bits that
            // its product with `exponent` is exact.
            let (high, low) = if F::SINGLE {
                (0.693_359_375, -2.121_944_400_546_905_7e-4)
            } else {
                (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10)
            };
            exponent.mul_add(F::of(-low / rate), exponent.mul_add(F::of(-high / rate), x))
        } else {
            exponent.mul_add(F::of(-LN_2 / rate), x)
        };

        let rate_squared = rate * rate;
        let square = remainder * remainder;
        let (even, odd) = if F::SINGLE {
            let even = square.mul_add(F::of(rate_squared / 10.0), F::one());
            (even, square.mul_add(F::of(rate * rate_squared / 120.0), F::of(rate / 2.0)))
        } else {
            let even = splat::<F, S>(simd, rate_squared * rate_squared * rate_squared / 665_280.0)
                .mul_add(square, F::of(rate_squared * rate_squared / 792.0))
                .mul_add(square, F::of(rate_squared * 5.0 / 44.0))
                .mul_add(square, F::one());
            let odd = splat::<F, S>(simd, rate * rate_squared * rate_squared / 15_840.0)
                .mul_add(square, F::of(rate * rate_squared / 66.0))
                .mul_add(square, F::of(rate / 2.0));
            (even, odd)
        };
        Self { power, even, odd: odd * remainder }
    }
}
