//! Numerical helpers: log-gamma, the chi-square tail, and the smallest positive value.

const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;
/// From this argument on, Stirling's series is accurate to rounding error.
const STIRLING_FROM: u32 = 12;

/// Computes `ln Γ(x)` for a large `x` by Stirling's series, given its logarithm and its reciprocal.
#[inline]
pub(crate) fn stirling(x: f64, ln: f64, inverse: f64) -> f64 {
    const TERMS: [f64; 6] =
        [-691.0 / 360_360.0, 1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0];
    let square = inverse * inverse;
    let series = TERMS[1..].iter().fold(TERMS[0], |sum, term| sum * square + term);
    (x - 0.5) * ln - x + HALF_LN_TAU + series * inverse
}

/// Computes logarithms of the rising factorials of one positive number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LnRisingFactorial {
    base: f64,
    ln_gamma: f64,
}

impl LnRisingFactorial {
    pub(crate) fn new(base: f64) -> Self {
        Self { base, ln_gamma: libm::lgamma(base) }
    }

    /// `ln Γ(base + count) - ln Γ(base)`.
    #[inline]
    pub(crate) fn ln(self, count: u32) -> f64 {
        match count {
            0 => 0.0,
            1..STIRLING_FROM => {
                (1..count).fold(self.base, |product, k| product * (self.base + f64::from(k))).ln()
            }
            _ => {
                let x = self.base + f64::from(count);
                stirling(x, x.ln(), x.recip()) - self.ln_gamma
            }
        }
    }
}

/// Returns the logarithm of the probability that a chi-square variable exceeds `statistic`.
pub(crate) fn ln_chi_square_tail(statistic: f64, degrees: f64) -> f64 {
    let a = degrees / 2.0;
    let x = statistic / 2.0;
    if a <= 0.0 || x <= 0.0 {
        return 0.0;
    }
    let ln_prefactor = a * x.ln() - x - libm::lgamma(a);
    if x < a + 1.0 {
        // The lower tail converges quickly here as a power series.
        let mut divisor = a;
        let mut term = a.recip();
        let mut sum = a.recip();
        while term > sum * 1e-17 {
            divisor += 1.0;
            term *= x / divisor;
            sum += term;
        }
        return (-sum * ln_prefactor.exp()).ln_1p();
    }
    // The upper tail is a continued fraction, evaluated by Lentz's method.
    let mut offset = x + 1.0 - a;
    let mut upper = f64::MAX;
    let mut lower = offset.recip();
    let mut fraction = lower;
    for step in (1..100_000).map(f64::from) {
        let numerator = step * (a - step);
        offset += 2.0;
        lower = (numerator * lower + offset).recip();
        upper = offset + numerator / upper;
        fraction *= lower * upper;
        if (lower * upper - 1.0).abs() < 1e-15 {
            break;
        }
    }
    ln_prefactor + fraction.ln()
}

/// Returns the smallest positive value of `probabilities`, or 1 if there is none.
#[inline(always)]
pub(crate) fn min_positive(probabilities: &[f64]) -> f64 {
    // Positive floats are ordered like their bits, and subtracting 1 wraps zero around to the
    // maximum.
    let key = |value: &f64| value.to_bits().wrapping_sub(1);
    f64::from_bits(probabilities.iter().map(key).fold(key(&1.0), u64::min) + 1)
}
