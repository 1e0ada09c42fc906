//! Which output of a classifier belongs to which class.
//!
//! Here a class is a whole number. If the classes count from 0 with at most a few gaps, each is
//! the index of its output, and a gap has an output that no row trains. Any other classes, such as
//! -1 and +1, get one output each in ascending order.

use std::collections::BTreeMap;

use faultwise_core::{DataError, argmax};
use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};

use super::WholeNumber;
use crate::NnError;

const MAX_CLASSES: usize = 65_536;
/// Larger whole numbers cannot all be told apart as `f64`s.
const MAX_CLASS_MAGNITUDE: f64 = (1_u64 << 53) as f64;
/// This many classes are plausible for any number of rows.
const FEW_CLASSES: usize = 20;

/// The classes of a classifier.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OutputClasses {
    /// The classes of the training rows, in ascending order.
    numbers: Vec<i64>,
    /// The number of outputs. A binary classifier's single output counts as two.
    width: usize,
}

impl OutputClasses {
    /// The classes 0, 1 and so on, for a network with this many outputs.
    pub(crate) fn counting(outputs: usize) -> Self {
        let width = outputs.max(2);
        Self { numbers: (0..width as i64).collect(), width }
    }

    /// The classes in a column of `targets`. A warm start passes its model's classes as `existing`,
    /// and keeps their outputs.
    pub(crate) fn from_targets(
        targets: ArrayView2<'_, f64>,
        existing: Option<&Self>,
    ) -> Result<Self, DataError> {
        DataError::all_cells("targets", targets, "a whole number below 2^53", |class| {
            class.fract() == 0.0 && class.abs() < MAX_CLASS_MAGNITUDE
        })?;
        let mut sizes = class_sizes(targets);
        if let Some(existing) = existing {
            let expected = "one of the classes that the network has";
            DataError::all_cells("targets", targets, expected, |class| {
                existing.output_of(class as i64).is_some()
            })?;
            sizes.extend(existing.numbers.iter().map(|&class| (class, 0)));
            return Ok(Self { numbers: sizes.into_keys().collect(), width: existing.width });
        }

        let numbers: Vec<i64> = sizes.into_keys().collect();
        let count = numbers.len();
        let greatest = numbers[count - 1];
        let counts_from_zero = numbers[0] >= 0 && greatest < 2 * count as i64 + 8;
        let width = if counts_from_zero { greatest.max(1) as usize + 1 } else { count };
        if width > MAX_CLASSES {
            return Err(DataError::TooManyClasses { found: width, max: MAX_CLASSES });
        } else if width == 1 {
            return Err(DataError::OneTarget { needs: "a classifier" });
        }
        Ok(Self { numbers, width })
    }

    /// Checks the classes in a model file, of a network with this many outputs.
    pub(crate) fn from_stored(numbers: Option<Vec<i64>>, outputs: usize) -> Result<Self, NnError> {
        // Version 1 of the files had no list of classes.
        let Some(numbers) = numbers else { return Ok(Self::counting(outputs)) };
        let classes = Self { numbers, width: outputs.max(2) };
        let is_valid = !classes.numbers.is_empty()
            && classes.numbers.is_sorted_by(|a, b| a < b)
            && (classes.are_indices() || classes.numbers.len() == classes.width);
        NnError::require(is_valid, "a classifier", "sorted classes that each have an output")?;
        Ok(classes)
    }

    pub(crate) fn numbers(&self) -> &[i64] {
        &self.numbers
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// The classes as `N`s, or none if that type cannot hold them all.
    pub(crate) fn as_type<N: WholeNumber>(&self) -> Vec<N> {
        let converted = self.numbers.iter().map(|&class| N::from_class(class));
        converted.collect::<Option<_>>().unwrap_or_default()
    }

    /// Whether each class is the index of its output.
    fn are_indices(&self) -> bool {
        self.numbers[0] >= 0 && self.numbers[self.numbers.len() - 1] < self.width as i64
    }

    pub(crate) fn output_of(&self, class: i64) -> Option<usize> {
        if self.are_indices() {
            usize::try_from(class).ok().filter(|&output| output < self.width)
        } else {
            self.numbers.binary_search(&class).ok()
        }
    }

    /// Returns a column of `outputs` for each class. A single column belongs to class 1, and
    /// `complement` turns it into that of class 0.
    pub(crate) fn columns(&self, outputs: Array2<f64>, complement: fn(f64) -> f64) -> Array2<f64> {
        if outputs.ncols() == 1 {
            return concatenate![Axis(1), outputs.mapv(complement), outputs];
        }
        let columns = self.numbers.iter().filter_map(|&class| self.output_of(class));
        outputs.select(Axis(1), &Vec::from_iter(columns))
    }

    /// For each row of `scores`, which has a column for each class, the class that scores highest.
    pub(crate) fn best(&self, scores: &Array2<f64>) -> Result<Array1<usize>, NnError> {
        NnError::require(
            self.numbers[0] >= 0,
            "predict_classes",
            "no negative class: use `labels`",
        )?;
        Ok(scores.rows().into_iter().map(|row| self.numbers[argmax(row)] as usize).collect())
    }
}

/// The number of rows of each class.
fn class_sizes(targets: ArrayView2<'_, f64>) -> BTreeMap<i64, usize> {
    let mut sizes = BTreeMap::new();
    for &class in targets {
        *sizes.entry(class as i64).or_default() += 1;
    }
    sizes
}

/// Refuses whole numbers that look like quantities. They have many distinct values, and either few
/// rows for each, or tails in which a value occurs only once.
pub(crate) fn check_plausible(targets: ArrayView2<'_, f64>) -> Result<(), NnError> {
    let sizes = class_sizes(targets);
    let classes = sizes.len();
    let rows = targets.nrows();
    let singletons = sizes.values().filter(|&&size| size == 1).count();
    let has_thin_tails = classes > rows.isqrt() && 20 * singletons >= classes;
    if classes > FEW_CLASSES && (rows < 4 * classes || has_thin_tails) {
        return Err(NnError::ImplausibleClasses { classes, rows });
    }
    Ok(())
}
