//! Numbers as LIBSVM reads and prints them.

use std::fmt;

use faultwise_io::excerpt;

/// Prints a number with so many significant digits, as C's `%g` does.
///
/// ```
/// use faultwise_svm::libsvm::General;
///
/// assert_eq!(General(86.666_666_7, 6).to_string(), "86.6667");
/// assert_eq!(General(-0.000_012_5, 6).to_string(), "-1.25e-05");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct General(pub f64, pub usize);

impl fmt::Display for General {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, digits) = (self.0, self.1.clamp(1, 17));
        if value.fract() == 0.0 && value.abs() < 10_f64.powi(digits.min(15) as i32) {
            return write!(f, "{}", value as i64);
        }
        if let Some((figures, decimals)) = short_decimal(value.abs(), digits) {
            let (sign, unit) = (if value < 0.0 { "-" } else { "" }, 10_u64.pow(decimals));
            return match decimals as usize {
                0 => write!(f, "{sign}{figures}"),
                decimals => write!(f, "{sign}{}.{:0decimals$}", figures / unit, figures % unit),
            };
        }
        let scientific = format!("{value:.*e}", digits - 1);
        let Some((mantissa, Ok(exponent))) =
            scientific.split_once('e').map(|(m, e)| (m, e.parse::<i32>()))
        else {
            return f.write_str(&scientific.to_lowercase());
        };
        let trimmed = |text: &str| {
            if text.contains('.') {
                text.trim_end_matches('0').trim_end_matches('.').len()
            } else {
                text.len()
            }
        };
        if (-4..digits as i32).contains(&exponent) {
            let plain = format!("{value:.*}", (digits as i32 - 1 - exponent) as usize);
            f.write_str(&plain[..trimmed(&plain)])
        } else {
            write!(f, "{}e{exponent:+03}", &mantissa[..trimmed(mantissa)])
        }
    }
}

/// The figures of `size` rounded to a few `digits`, and how many are decimals. `None` where it needs an
/// exponent, or lies so near a tie that only its exact expansion, which is slow, can round it.
fn short_decimal(size: f64, digits: usize) -> Option<(u64, u32)> {
    if digits > 8 || !(1e-4..1e8).contains(&size) {
        return None;
    }
    let least = 10_u64.pow(digits as u32 - 1);
    let scaled = |decimals: u32| size * 10_u64.pow(decimals) as f64;
    let mut decimals = (0..digits as u32 + 4).find(|&count| scaled(count) >= least as f64)?;
    let mut figures = (scaled(decimals) + 0.5) as u64;
    if figures >= 10 * least || (figures as f64 - scaled(decimals)).abs() > 0.499_999 {
        return None;
    }
    while decimals > 0 && figures.is_multiple_of(10) {
        (figures, decimals) = (figures / 10, decimals - 1);
    }
    Some((figures, decimals))
}

/// The finite number that `word` spells. Messages call it `what`.
pub(super) fn finite(word: &str, what: &str) -> Result<f64, String> {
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

/// `value` as a class, which LIBSVM keeps in a C `int`.
pub(super) fn class(value: f64) -> Option<i32> {
    Some(value as i32).filter(|&class| f64::from(class) == value)
}
