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
