//! Reading and printing numbers as LIBSVM does.

use std::fmt;

use faultwise_io::excerpt;

/// Displays a number as C's `printf` does with the format `%.{digits}g`.
///
/// ```
/// use faultwise_svm::libsvm::PrintfG;
///
/// assert_eq!(PrintfG::new(86.666_666_7, 6).to_string(), "86.6667");
/// assert_eq!(PrintfG::new(-0.000_012_5, 6).to_string(), "-1.25e-05");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PrintfG {
    value: f64,
    digits: usize,
}

impl PrintfG {
    /// Displays `value` with this many significant `digits`, from 1 to 17.
    pub fn new(value: f64, digits: usize) -> Self {
        Self { value, digits: digits.clamp(1, 17) }
    }
}

impl fmt::Display for PrintfG {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, digits } = *self;
        if value.fract() == 0.0 && value.abs() < 10_f64.powi(digits.min(15) as i32) {
            return write!(f, "{}", value as i64);
        }
        if let Some(Decimal { significand, decimals }) = round_quickly(value.abs(), digits) {
            let sign = if value < 0.0 { "-" } else { "" };
            let one = 10_u64.pow(decimals);
            return match decimals as usize {
                0 => write!(f, "{sign}{significand}"),
                width => write!(f, "{sign}{}.{:0width$}", significand / one, significand % one),
            };
        }
        let scientific = format!("{value:.*e}", digits - 1);
        let Some((mantissa, exponent)) = scientific.split_once('e') else {
            // Only NaN and the infinities have no exponent.
            return f.write_str(&scientific.to_lowercase());
        };
        let exponent: i32 = exponent.parse().map_err(|_| fmt::Error)?;
        if (-4..digits as i32).contains(&exponent) {
            let fixed = format!("{value:.*}", (digits as i32 - 1 - exponent) as usize);
            f.write_str(trim_trailing_zeros(&fixed))
        } else {
            write!(f, "{}e{exponent:+03}", trim_trailing_zeros(mantissa))
        }
    }
}

fn trim_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// The number `significand / 10^decimals`.
struct Decimal {
    significand: u64,
    decimals: u32,
}

/// The fast path of formatting, which rounds a positive `value` to a few `digits` in floating
/// point.
///
/// Returns `None` if the number needs an exponent, or lies so near a tie that only its exact
/// decimal expansion can round it.
fn round_quickly(value: f64, digits: usize) -> Option<Decimal> {
    if digits > 8 || !(1e-4..1e8).contains(&value) {
        return None;
    }
    let min_significand = 10_u64.pow(digits as u32 - 1);
    let shifted = |decimals: u32| value * 10_u64.pow(decimals) as f64;
    let mut decimals =
        (0..digits as u32 + 4).find(|&decimals| shifted(decimals) >= min_significand as f64)?;
    let mut significand = (shifted(decimals) + 0.5) as u64;
    let is_near_tie = (significand as f64 - shifted(decimals)).abs() > 0.499_999;
    if significand >= 10 * min_significand || is_near_tie {
        return None;
    }
    while decimals > 0 && significand.is_multiple_of(10) {
        significand /= 10;
        decimals -= 1;
    }
    Some(Decimal { significand, decimals })
}

/// Parses a finite number. Error messages refer to it as `what`.
pub(crate) fn parse_finite(word: &str, what: &str) -> Result<f64, String> {
    match word.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(format!("{what} is {:?}, but must be finite", excerpt(word))),
        Err(_) if word.contains([',', ';']) => Err(format!(
            "{what} is {:?}, which is not a number; a line is `label index:value ...`, with spaces \
             between its parts and a point in its numbers",
            excerpt(word)
        )),
        Err(_) => Err(format!("{what} is {:?}, which is not a number", excerpt(word))),
    }
}

/// Converts `value` if it is a whole number that fits a C `int`, as LIBSVM's class labels must.
pub(super) fn exact_i32(value: f64) -> Option<i32> {
    let integer = value as i32;
    (f64::from(integer) == value).then_some(integer)
}
