//! Functions on one vector of the CPU's own width, to be called inside [`vectorized!`](crate::vectorized).
//!
//! The exponential and its kin are good to a few units in the last place, and cost one division each.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

use crate::Float;

/// As many `F` as one register holds with the instructions `S`.
pub type Lanes<F, S> = <F as SimdFloatElement>::Native<S>;

/// Compiles an expression once for each instruction set, and runs the best one that the CPU has.
/// Whatever it calls must be `#[inline(always)]`, or that part is compiled for the oldest CPU.
#[cfg(not(target_arch = "x86_64"))]
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $work:expr) => {
        $crate::fearless_simd::dispatch!($crate::fearless_simd::Level::new(), $simd => $work)
    };
}

/// Compiles an expression once for each instruction set, and runs the best one that the CPU has.
/// Whatever it calls must be `#[inline(always)]`, or that part is compiled for the oldest CPU.
// fearless_simd's own `dispatch!` adds SSE4.2, which gains floats nothing and costs a third more
// build time.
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

/// How many `F` one register of this CPU holds: a power of two.
#[inline]
pub fn count<F: Float>() -> usize {
    #[inline(always)]
    fn of<F: Float, S: Simd>(_: S) -> usize {
        Lanes::<F, S>::LEN
    }
    vectorized!(simd => of::<F, _>(simd))
}

/// `length`, rounded up to whole registers.
///
/// # Panics
/// That is beyond `usize::MAX`.
#[inline]
pub fn padded<F: Float>(length: usize) -> usize {
    let spare = count::<F>() - 1;
    length.checked_add(spare).expect("a length fits in memory") & !spare
}

/// `value` in every lane.
#[inline(always)]
pub fn splat<F: Float, S: Simd>(simd: S, value: f64) -> Lanes<F, S> {
    Lanes::<F, S>::splat(simd, F::of(value))
}

/// The first register's worth of `cells`.
#[inline(always)]
pub fn load<F: Float, S: Simd>(simd: S, cells: &[F]) -> Lanes<F, S> {
    Lanes::<F, S>::from_slice(simd, &cells[..Lanes::<F, S>::LEN])
}

/// Overwrites the first register's worth of `cells`.
#[inline(always)]
pub fn store<F: Float, S: Simd>(lanes: Lanes<F, S>, cells: &mut [F]) {
    lanes.store_slice(&mut cells[..Lanes::<F, S>::LEN]);
}

/// `x`, with zero for whatever is smaller than [`Float::NEGLIGIBLE`].
#[inline(always)]
pub fn flush<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    x.abs().simd_lt(F::NEGLIGIBLE).select(splat::<F, S>(simd, 0.0), x)
}

/// e to the `x`. It is 0 below -87 in `f32` and -708 in `f64`, and infinite above 88 and 709.
#[inline(always)]
pub fn exp<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    let limit = exp_limit::<F>();
    let Split { power, even, odd } = Split::<F, S>::of(simd, x, 1.0, 0.0, true);
    let inside = power * ((even + odd) / (even - odd));
    let above = x.simd_gt(F::of(limit + 1.0)).select(splat::<F, S>(simd, f64::INFINITY), inside);
    x.simd_lt(F::of(-limit)).select(splat::<F, S>(simd, 0.0), above)
}

/// e to the -`x`, for each `x`, which is taken to be at least 0. It stays above the square root of the
/// least normal number, so that products of it are normal too.
///
/// The vectors go through the steps side by side, since one alone mostly waits for its last step.
#[inline(always)]
pub fn decay<F: Float, S: Simd, const N: usize>(simd: S, vectors: &mut [Lanes<F, S>; N]) {
    for x in &mut *vectors {
        *x = x.min(F::of(exp_limit::<F>() / 2.0)).max(F::zero());
    }
    let mut below = *vectors;
    for (x, below) in vectors.iter_mut().zip(&mut below) {
        // As the result falls, the digits that the quick reduction loses fall below those of 1.
        let Split { power, even, odd } = Split::<F, S>::of(simd, *x, -1.0, 0.0, false);
        (*x, *below) = (power * (even + odd), even - odd);
    }
    for (x, below) in vectors.iter_mut().zip(below) {
        *x /= below;
    }
}

/// 1 / (1 + e to the -`x`). Far out it stays a normal number, and never quite reaches 0.
#[inline(always)]
pub fn logistic<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    // In this order of operands, NaN stays NaN.
    let limit = splat::<F, S>(simd, exp_limit::<F>());
    let x = (-limit).max(limit.min(x));
    let Split { power, even, odd } = Split::<F, S>::of(simd, x, -1.0, 0.0, true);
    let below = even - odd;
    below / power.mul_add(even + odd, below)
}

/// The hyperbolic tangent, with a small relative error near 0 too.
#[inline(always)]
pub fn tanh<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    let size = splat::<F, S>(simd, 20.0).min(x.abs());
    // The result is flat wherever the reduction loses digits, so the quick one will do.
    let Split { power: half_power, even, odd } = Split::<F, S>::of(simd, size, 2.0, -1.0, false);
    // (e^2x - 1) / (e^2x + 1), arranged so that nothing cancels when the power is 1.
    let (excess, above) = (half_power - F::of(0.5), even + odd);
    (excess.mul_add(above, odd) / excess.mul_add(above, even)).copysign(x)
}

/// The natural logarithm of 1 + `x`, for `x` from 0 to 1.
#[inline(always)]
pub fn ln_1p<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    // Twice the series of atanh(u), where u is at most a third.
    let u = x / (x + F::of(2.0));
    let square = u * u;
    let mut sum = splat::<F, S>(simd, 0.0);
    for term in (0..if F::SINGLE { 7 } else { 16 }).rev() {
        sum = sum.mul_add(square, F::of(2.0 / f64::from(2 * term + 1)));
    }
    sum * u
}

#[inline(always)]
fn exp_limit<F: Float>() -> f64 {
    if F::SINGLE { 87.0 } else { 708.0 }
}

/// An exponential as `power * (even + odd) / (even - odd)`: a power of two, and the Padé approximant
/// of the rest. Left undivided, it can share its one division with the formula around it.
struct Split<F: Float, S: Simd> {
    power: Lanes<F, S>,
    even: Lanes<F, S>,
    odd: Lanes<F, S>,
}

impl<F: Float, S: Simd> Split<F, S> {
    /// Splits `2^shift * e^(rate * x)`. The rate is a power of two, so folding it in is exact.
    #[inline(always)]
    fn of(simd: S, x: Lanes<F, S>, rate: f64, shift: f64, precise: bool) -> Self {
        let (mantissa_bits, bias) = if F::SINGLE { (23, 127.0) } else { (52, 1023.0) };
        // Adding this rounds to a whole number, and leaves its exponent field in the lowest bits.
        let rounder = F::of(1.5 * (1_u64 << mantissa_bits) as f64 + bias + shift);
        let rounded = x.mul_add(F::of(rate * LOG2_E), rounder);
        let power = Lanes::<F, S>::from_bits(rounded.to_bits() << mantissa_bits);
        let whole = rounded - rounder;
        let rest = if precise {
            // ln 2 in two parts, the first so short that its product with `whole` is exact.
            let (high, low) = match F::SINGLE {
                true => (0.693_359_375, -2.121_944_400_546_905_7e-4),
                false => (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10),
            };
            whole.mul_add(F::of(-low / rate), whole.mul_add(F::of(-high / rate), x))
        } else {
            whole.mul_add(F::of(-LN_2 / rate), x)
        };

        let (r2, square) = (rate * rate, rest * rest);
        let (even, odd) = if F::SINGLE {
            let even = square.mul_add(F::of(r2 / 10.0), F::one());
            (even, square.mul_add(F::of(rate * r2 / 120.0), F::of(rate / 2.0)))
        } else {
            let even = splat::<F, S>(simd, r2 * r2 * r2 / 665_280.0)
                .mul_add(square, F::of(r2 * r2 / 792.0))
                .mul_add(square, F::of(r2 * 5.0 / 44.0))
                .mul_add(square, F::one());
            let odd = splat::<F, S>(simd, rate * r2 * r2 / 15_840.0)
                .mul_add(square, F::of(rate * r2 / 66.0))
                .mul_add(square, F::of(rate / 2.0));
            (even, odd)
        };
        Self { power, even, odd: odd * rest }
    }
}
