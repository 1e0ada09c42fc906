//! The options of `svm-train`.

use std::str::FromStr;

use faultwise_core::Seed;

use super::Kind;
use super::number::class;
use crate::Kernel;
use crate::settings::Settings;

/// An option is unknown, or its value is not one that it takes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum OptionError {
    #[error("{option} is not an option of svm-train")]
    Unknown { option: String },
    #[error("{option} is {value:?}, but must be {expected}")]
    Value { option: String, value: String, expected: &'static str },
}

/// The options of `svm-train` that shape a model, with its defaults. They parse from text such as
/// `-s 0 -c 10 -w-1 0.5`.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub(super) kind: Kind,
    pub(super) kernel_type: u8,
    pub(super) degree: u32,
    /// 0 stands for the default.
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
            kind: Kind::CSvc,
            kernel_type: 2,
            degree: 3,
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
    /// Sets one option, such as `-c` or `-w1`.
    ///
    /// # Errors
    /// The option is unknown, or the value is not one that it takes.
    pub fn set(&mut self, option: &str, value: &str) -> Result<(), OptionError> {
        let number = |expected, allowed: fn(f64) -> bool| {
            let number =
                value.parse().ok().filter(|&number: &f64| number.is_finite() && allowed(number));
            number.ok_or_else(|| OptionError::Value {
                option: option.into(),
                value: value.into(),
                expected,
            })
        };
        let positive = || number("a positive number", |it| it > 0.0);
        let not_negative = || number("zero or a positive number", |it| it >= 0.0);
        let choice = || number("0, 1, 2, 3 or 4", |it| [0.0, 1.0, 2.0, 3.0, 4.0].contains(&it));
        let switch = || number("0 or 1", |it| it == 0.0 || it == 1.0).map(|it| it == 1.0);
        let whole = |it: f64| it.fract() == 0.0 && (0.0..=1000.0).contains(&it);
        match option {
            "-s" => self.kind = Kind::ALL[choice()? as usize],
            "-t" => self.kernel_type = choice()? as u8,
            "-d" => self.degree = number("a whole number from 0 to 1000", whole)? as u32,
            "-g" => self.gamma = not_negative()?,
            "-r" => self.coef0 = number("a number", |_| true)?,
            "-c" => self.c = positive()?,
            "-n" => self.nu = number("above 0 and at most 1", |it| it > 0.0 && it <= 1.0)?,
            "-p" => self.epsilon = not_negative()?,
            "-m" => self.settings.cache_megabytes = positive()?,
            "-e" => self.settings.tolerance = positive()?,
            "-h" => self.settings.shrinking = switch()?,
            "-b" => self.settings.probabilities = switch()?,
            _ => match option.strip_prefix("-w").and_then(|label| class(label.parse().ok()?)) {
                Some(label) => self.class_weights.push((label, not_negative()?)),
                None => return Err(OptionError::Unknown { option: option.into() }),
            },
        }
        Ok(())
    }

    /// The seed of the folds, both of cross-validation and of probabilities.
    #[must_use]
    pub fn seed(mut self, seed: impl Into<Seed>) -> Self {
        self.settings.seed = seed.into();
        self
    }

    /// The most steps for one problem, as in [`Svc::iterations`](crate::Svc::iterations).
    #[must_use]
    pub fn iterations(mut self, iterations: u64) -> Self {
        self.settings.iterations = Some(iterations);
        self
    }

    /// The machine that `-s` chose.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether the kernel that `-t` chose has a gamma.
    pub fn has_gamma(&self) -> bool {
        (1..=3).contains(&self.kernel_type)
    }

    pub(super) fn kernel(&self, greatest_index: usize) -> Kernel {
        let Self { degree, coef0, .. } = *self;
        let gamma = if self.gamma > 0.0 { self.gamma } else { 1.0 / greatest_index.max(1) as f64 };
        match self.kernel_type {
            0 => Kernel::Linear,
            1 => Kernel::Polynomial { degree, gamma, coef0 },
            2 => Kernel::Rbf { gamma },
            3 => Kernel::Sigmoid { gamma, coef0 },
            _ => Kernel::Precomputed,
        }
    }
}

impl FromStr for Options {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let (mut options, mut words) =
            (Self::default(), text.split_whitespace().filter(|&word| word != "-q"));
        while let Some(option) = words.next() {
            options.set(option, words.next().unwrap_or_default())?;
        }
        Ok(options)
    }
}
