//! The error for a setting that is out of range, and the checks that raise it.

/// A setting is out of range. Every check here also refuses NaN and infinity.
///
/// ```
/// use faultwise_core::InvalidSetting;
///
/// let error = InvalidSetting::positive("learning_rate", -0.1).unwrap_err();
/// assert_eq!(error.to_string(), "learning_rate is -0.1, but must be a positive number");
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{name} is {value}, but must be {expected}")]
#[non_exhaustive]
pub struct InvalidSetting {
    /// The setting, as its builder method is called.
    pub name: &'static str,
    /// The value that it had.
    pub value: f64,
    /// What it has to be, in words.
    pub expected: String,
}

#[expect(clippy::missing_errors_doc, reason = "each check fails as its one line says")]
impl InvalidSetting {
    /// Requires that `value` is finite and that `holds`, which `expected` puts in words.
    pub fn require(
        name: &'static str,
        value: f64,
        holds: bool,
        expected: impl ToString,
    ) -> Result<(), Self> {
        if holds && value.is_finite() {
            Ok(())
        } else {
            Err(Self { name, value, expected: expected.to_string() })
        }
    }

    /// Requires a value above zero.
    pub fn positive(name: &'static str, value: f64) -> Result<(), Self> {
        Self::require(name, value, value > 0.0, "a positive number")
    }

    /// Requires a value of zero or more.
    pub fn non_negative(name: &'static str, value: f64) -> Result<(), Self> {
        Self::require(name, value, value >= 0.0, "zero or a positive number")
    }

    /// Requires a value from 0 to 1, both included.
    pub fn probability(name: &'static str, value: f64) -> Result<(), Self> {
        Self::require(name, value, (0.0..=1.0).contains(&value), "from 0 to 1")
    }

    /// Requires a value above 0, and up to 1.
    pub fn share(name: &'static str, value: f64) -> Result<(), Self> {
        Self::require(name, value, value > 0.0 && value <= 1.0, "above 0 and at most 1")
    }

    /// Requires a value between 0 and 1, and neither of them.
    pub fn proper_share(name: &'static str, value: f64) -> Result<(), Self> {
        Self::require(name, value, value > 0.0 && value < 1.0, "above 0 and below 1")
    }

    /// Requires a count of `least` or more.
    pub fn at_least(name: &'static str, count: usize, least: usize) -> Result<(), Self> {
        Self::require(name, count as f64, count >= least, format_args!("at least {least}"))
    }

    /// Requires a count of `most` or fewer.
    pub fn at_most(name: &'static str, count: usize, most: usize) -> Result<(), Self> {
        Self::require(name, count as f64, count <= most, format_args!("at most {most}"))
    }
}
