//! The options of `svm-train`.

use std::str::FromStr;

use faultwise_core::Seed;

use super::SvmType;
use super::number::exact_i32;
use crate::Kernel;
use crate::settings::Settings;

// The values of `-t`. The remaining one, 4, is a precomputed kernel.
const LINEAR: u8 = 0;
const POLYNOMIAL: u8 = 1;
const RBF: u8 = 2;
const SIGMOID: u8 = 3;

/// The values that an option may take.
#[derive(Clone, Copy)]
pub(crate) enum ValidValues {
    Finite,
    Positive,
    NonNegative,
    Fraction,
    Degree,
    ZeroOrOne,
    ZeroToFour,
}

impl ValidValues {
    /// Parses the `value` of an `option`.
    pub(crate) fn parse(self, option: &str, value: &str) -> Result<f64, OptionError> {
        value.parse().ok().filter(|&number| self.contains(number)).ok_or_else(|| {
            let expected = self.description();
            OptionError::Value { option: option.into(), value: value.into(), expected }
        })
    }

    fn contains(self, value: f64) -> bool {
        let is_whole_up_to = |max: f64| value.fract() == 0.0 && (0.0..=max).contains(&value);
        match self {
            Self::Finite => value.is_finite(),
            Self::Positive => value.is_finite() && value > 0.0,
            Self::NonNegative => value.is_finite() && value >= 0.0,
            Self::Fraction => value > 0.0 && value <= 1.0,
            Self::Degree => is_whole_up_to(1000.0),
            Self::ZeroOrOne => is_whole_up_to(1.0),
            Self::ZeroToFour => is_whole_up_to(4.0),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Finite => "a number",
            Self::Positive => "a positive number",
            Self::NonNegative => "zero or a positive number",
            Self::Fraction => "above 0 and at most 1",
            Self::Degree => "a whole number from 0 to 1000",
            Self::ZeroOrOne => "0 or 1",
            Self::ZeroToFour => "0, 1, 2, 3 or 4",
        }
    }
}

/// Returns the class that an option such as `-w1` gives a weight to.
pub(crate) fn weighted_class(option: &str) -> Option<i32> {
    exact_i32(option.strip_prefix("-w")?.parse().ok()?)
}

/// An option is unknown, or its value is not one that it takes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum OptionError {
    #[error("{option} is not an option of svm-train")]
    Unknown { option: String },
    #[error("{option} is not an option of linear training")]
    UnknownLinear { option: String },
    #[error("{option} is {value:?}, but must be {expected}")]
    Value { option: String, value: String, expected: &'static str },
}

/// The options of `svm-train` that affect the model, with its defaults. They parse from text such
/// as `-s 0 -c 10 -w-1 0.5`.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub(super) svm_type: SvmType,
    pub(super) kernel_type: u8,
    pub(super) degree: f64,
    /// Zero stands for the default, which is 1 over the number of features.
    pub(super) gamma: f64,
    pub(super) coef0: f64,
    pub(super) c: f64,
    pub(super) nu: f64,
    pub(super) epsilon: f64,
    pub(super) class_weights: Vec<(i32, f64)>,
    pub(super) settings: Settings,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            svm_type: SvmType::CSvc,
            kernel_type: RBF,
            degree: 3.0,
            gamma: 0.0,
            coef0: 0.0,
            c: 1.0,
            nu: 0.5,
            epsilon: 0.1,
            class_weights: Vec::new(),
            settings: Settings::default(),
        }
    }
}

impl Options {
    /// Sets one option, such as `-c` or `-w1`. Where the valid range depends on the other options,
    /// it is left to [`check`](Self::check).
    ///
    /// # Errors
    /// The option is unknown, or the value is not one that it takes.
    pub fn set(&mut self, option: &str, value: &str) -> Result<(), OptionError> {
        let invalid =
            |expected| OptionError::Value { option: option.into(), value: value.into(), expected };
        let number = || value.parse::<f64>().map_err(|_| invalid("a number"));
        let within = |range: ValidValues| range.parse(option, value);
        match option {
            "-s" => self.svm_type = SvmType::ALL[within(ValidValues::ZeroToFour)? as usize],
            "-t" => self.kernel_type = within(ValidValues::ZeroToFour)? as u8,
            "-d" => self.degree = number()?,
            "-g" => self.gamma = number()?,
            "-r" => self.coef0 = number()?,
            "-c" => self.c = number()?,
            "-n" => self.nu = number()?,
            "-p" => self.epsilon = number()?,
            "-m" => self.settings.cache_megabytes = within(ValidValues::Positive)?,
            "-e" => self.settings.tolerance = within(ValidValues::Positive)?,
            "-h" => self.settings.shrinking = within(ValidValues::ZeroOrOne)? == 1.0,
            "-b" => self.settings.probabilities = within(ValidValues::ZeroOrOne)? == 1.0,
            _ => match weighted_class(option) {
                Some(label) => self.class_weights.push((label, number()?)),
                None => return Err(OptionError::Unknown { option: option.into() }),
            },
        }
        Ok(())
    }

    /// Checks the options that the chosen machine and kernel use. As in LIBSVM, the others may have
    /// any value. Class weights are checked in training, where the classes are known.
    ///
    /// # Errors
    /// An option that is used is out of its range.
    pub fn check(&self) -> Result<(), OptionError> {
        let require = |option: &str, value: f64, range: ValidValues| {
            if range.contains(value) {
                return Ok(());
            }
            let value = value.to_string();
            Err(OptionError::Value { option: option.into(), value, expected: range.description() })
        };
        if matches!(self.svm_type, SvmType::CSvc | SvmType::EpsilonSvr | SvmType::NuSvr) {
            require("-c", self.c, ValidValues::Positive)?;
        }
        if matches!(self.svm_type, SvmType::NuSvc | SvmType::OneClass | SvmType::NuSvr) {
            require("-n", self.nu, ValidValues::Fraction)?;
        }
        if self.svm_type == SvmType::EpsilonSvr {
            require("-p", self.epsilon, ValidValues::NonNegative)?;
        }
        if self.has_gamma() {
            require("-g", self.gamma, ValidValues::NonNegative)?;
        }
        if matches!(self.kernel_type, POLYNOMIAL | SIGMOID) {
            require("-r", self.coef0, ValidValues::Finite)?;
        }
        if self.kernel_type == POLYNOMIAL {
            require("-d", self.degree, ValidValues::Degree)?;
        }
        Ok(())
    }

    /// The seed of the folds, both of cross-validation and of probabilities.
    #[must_use]
    pub fn seed(mut self, seed: impl Into<Seed>) -> Self {
        self.settings.seed = seed.into();
        self
    }

    /// The maximum number of solver steps, as in [`Svc::iterations`](crate::Svc::iterations).
    #[must_use]
    pub fn iterations(mut self, iterations: u64) -> Self {
        self.settings.iterations = Some(iterations);
        self
    }

    /// The type of machine that `-s` chose.
    pub fn svm_type(&self) -> SvmType {
        self.svm_type
    }

    /// Whether the kernel that `-t` chose has a gamma.
    pub fn has_gamma(&self) -> bool {
        matches!(self.kernel_type, POLYNOMIAL | RBF | SIGMOID)
    }

    /// Returns the kernel for data whose largest feature index is `max_index`.
    pub(super) fn kernel(&self, max_index: usize) -> Kernel {
        let Self { degree, coef0, .. } = *self;
        let gamma = if self.gamma > 0.0 { self.gamma } else { 1.0 / max_index.max(1) as f64 };
        match self.kernel_type {
            LINEAR => Kernel::Linear,
            POLYNOMIAL => Kernel::Polynomial { degree: degree as u32, gamma, coef0 },
            RBF => Kernel::Rbf { gamma },
            SIGMOID => Kernel::Sigmoid { gamma, coef0 },
            _ => Kernel::Precomputed,
        }
    }
}

impl FromStr for Options {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let mut options = Self::default();
        // `-q` takes no value, and does not affect the model.
        let mut words = text.split_whitespace().filter(|&word| word != "-q");
        while let Some(option) = words.next() {
            options.set(option, words.next().unwrap_or_default())?;
        }
        options.check()?;
        Ok(options)
    }
}
