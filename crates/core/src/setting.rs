//! The error for a setting that is out of range, and the checks that raise it.

/// A setting is out of range. Every check here also rejects NaN and infinity.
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
    /// The name of the setting's builder method.
    pub name: &'static str,
    /// The value that it had.
    pub value: f64,
    /// A description of the valid values.
    pub expected: String,
}

#[expect(clippy::missing_errors_doc, reason = "each check's summary says when it fails")]
impl InvalidSetting {
    /// Requires that `value` is finite and `is_valid` is true. `expected` describes a valid value.
    pub fn require(
        name: &'static str,
        value: f64,
        is_valid: bool,
        expected: impl ToString,
    ) -> Result<(), Self> {
        if is_valid && value.is_finite() {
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

    /// Requires a fraction in the interval (0, 1].
    pub fn share(name: &'static str, value: f64) -> Result<(), Self> {
        Self::require(name, value, value > 0.0 && value <= 1.0, "above 0 and at most 1")
    }

    /// Requires a fraction in the open interval (0, 1).
    pub fn proper_share(name: &'static str, value: f64) -> Result<(), Self> {
        Self::require(name, value, value > 0.0 && value < 1.0, "above 0 and below 1")
    }

    /// Requires a count of `min` or more.
    pub fn at_least(name: &'static str, count: usize, min: usize) -> Result<(), Self> {
        Self::require(name, count as f64, count >= min, format_args!("at least {min}"))
    }

    /// Requires a count of `max` or fewer.
    pub fn at_most(name: &'static str, count: usize, max: usize) -> Result<(), Self> {
        Self::require(name, count as f64, count <= max, format_args!("at most {max}"))
    }
}
