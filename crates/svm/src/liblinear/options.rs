//! The options of LIBLINEAR's `train`.

use std::str::FromStr;

use faultwise_core::Seed;

use super::{OptionError, SolverType};
use crate::libsvm::{ValidValues, weighted_class};
use crate::linear::Stopping;

/// The options of LIBLINEAR's `train` that affect the model, with its defaults. They parse from text
/// such as `-s 0 -c 10 -w-1 0.5`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    // The search of `-C` depends on which options were given.
    pub(super) solver_type: Option<SolverType>,
    pub(super) c: Option<f64>,
    pub(super) epsilon: Option<f64>,
    pub(super) tolerance: Option<f64>,
    pub(super) bias: Option<f64>,
    pub(super) class_weights: Vec<(i32, f64)>,
    pub(super) max_iterations: Option<u64>,
    pub(super) seed: Seed,
}

impl Options {
    /// Sets one of `-s`, `-c`, `-p`, `-e` and `-B`, or a class weight such as `-w1`.
    ///
    /// # Errors
    /// The option is unknown, or the value is not one that it takes.
    pub fn set(&mut self, option: &str, value: &str) -> Result<(), OptionError> {
        let within = |range: ValidValues| range.parse(option, value);
        match option {
            "-s" => {
                let is_named = |&kind: &SolverType| value.parse() == Ok(kind as u8);
                let invalid = || OptionError::Value {
                    option: option.into(),
                    value: value.into(),
                    expected: "a whole number from 0 to 7, or from 11 to 13",
                };
                self.solver_type =
                    Some(SolverType::ALL.into_iter().find(is_named).ok_or_else(invalid)?);
            }
            "-c" => self.c = Some(within(ValidValues::Positive)?),
            "-p" => self.epsilon = Some(within(ValidValues::NonNegative)?),
            "-e" => self.tolerance = Some(within(ValidValues::Positive)?),
            "-B" => self.bias = Some(within(ValidValues::Finite)?).filter(|&bias| bias >= 0.0),
            _ => match weighted_class(option) {
                Some(class) => self.class_weights.push((class, within(ValidValues::NonNegative)?)),
                None => return Err(OptionError::UnknownLinear { option: option.into() }),
            },
        }
        Ok(())
    }

    /// The seed of the order in which rows are visited, and of the folds.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// The maximum number of Newton steps, or of passes over all rows. The default is 1,000.
    #[must_use]
    pub fn max_iterations(self, max_iterations: u64) -> Self {
        Self { max_iterations: Some(max_iterations), ..self }
    }

    /// The type that `-s` chose.
    pub fn solver_type(&self) -> SolverType {
        self.solver_type.unwrap_or(SolverType::SquaredHingeDual)
    }

    pub(super) fn stopping(&self) -> Stopping {
        let max_iterations = self.max_iterations.unwrap_or(Stopping::DEFAULT_MAX_ITERATIONS);
        self.solver_type().stopping(self.tolerance, max_iterations)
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
        Ok(options)
    }
}
