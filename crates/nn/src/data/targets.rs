//! Regression and classification targets, and class weights.

use faultwise_core::metrics::Number;
use faultwise_core::{DataError, InvalidSetting, check_finite};
use faultwise_math::Float;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::{Loss, NnError};

const MAX_CLASSES: f64 = 65_536.0;

/// A type that targets can have. It chooses the default loss: floats are regression targets,
/// `bool`s are binary labels, and integers are class indices counted from 0.
pub trait Target: Number {
    /// The default loss for this type.
    const LOSS: Loss;
}

macro_rules! targets {
    ($loss:ident: $($cell:ty),*) => {$(
        impl Target for $cell {
            const LOSS: Loss = Loss::$loss;
        }
    )*};
}
targets!(SquaredError: f32, f64);
targets!(BinaryCrossEntropy: bool);
targets!(SoftmaxCrossEntropy: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// A weight for each class, which multiplies the sample weights of its rows.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ClassWeights {
    /// All classes have weight 1.
    #[default]
    Equal,
    /// Every class has the same total weight, however rare it is.
    Balanced,
    /// One weight per class. For a binary label, `false` comes first.
    Given(Vec<f64>),
}

/// Targets that have been validated for a loss.
pub(crate) struct Targets {
    /// One column per output, or a single column if `are_class_indices`.
    pub(crate) table: Array2<f64>,
    pub(crate) are_class_indices: bool,
    pub(crate) outputs: usize,
    loss: Loss,
}

impl Targets {
    /// Validates the targets. `outputs` is given if the network already exists, as in a warm start.
    pub(crate) fn new(
        table: Array2<f64>,
        loss: Loss,
        outputs: Option<usize>,
    ) -> Result<Self, NnError> {
        check_finite("targets", table.view())?;
        let are_class_indices = loss == Loss::SoftmaxCrossEntropy && table.ncols() == 1;
        let mut found = table.ncols();
        if are_class_indices {
            let (classes, expected) = match outputs {
                Some(outputs) => (outputs as f64, "one of the classes that the network has"),
                None => (MAX_CLASSES, "a class index from 0 to 65535"),
            };
            let is_class = |class: f64| class.fract() == 0.0 && (0.0..classes).contains(&class);
            DataError::all_cells("targets", table.view(), expected, is_class)?;
            found = outputs.unwrap_or(table.fold(1.0, |max, &class| class.max(max)) as usize + 1);
        } else if loss != Loss::SquaredError {
            let is_probability = |cell: f64| (0.0..=1.0).contains(&cell);
            DataError::all_cells("targets", table.view(), "from 0 to 1", is_probability)?;
        }
        if loss == Loss::SoftmaxCrossEntropy && !are_class_indices {
            let sums_to_one = table.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-3);
            let needs =
                "rows of targets that sum to 1; for multi-label data, use binary cross-entropy";
            NnError::require(sums_to_one, "softmax", needs)?;
        }
        DataError::same_columns("targets", outputs.unwrap_or(found), found)?;
        Ok(Self { table, are_class_indices, outputs: found, loss })
    }

    /// Returns the number of classes, or `None` for regression and multi-label targets.
    pub(crate) fn classes(&self) -> Option<usize> {
        match self.loss {
            Loss::SoftmaxCrossEntropy => Some(self.outputs),
            Loss::BinaryCrossEntropy if self.outputs == 1 => Some(2),
            _ => None,
        }
    }

    /// Returns each row's class for a stratified split, or all zeros if there are no classes.
    pub(crate) fn strata(&self) -> Vec<usize> {
        match self.classes() {
            None => vec![0; self.table.nrows()],
            Some(_) if self.are_class_indices => {
                self.table.iter().map(|&class| class as usize).collect()
            }
            Some(_) => most_probable(self.table.view()).to_vec(),
        }
    }

    /// Calls `visit` with each class of a row and the row's probability of that class.
    fn for_each_class(&self, row: ArrayView1<'_, f64>, mut visit: impl FnMut(usize, f64)) {
        if self.are_class_indices {
            visit(row[0] as usize, 1.0);
        } else if self.outputs == 1 {
            visit(0, 1.0 - row[0]);
            visit(1, row[0]);
        } else {
            for (class, &cell) in row.iter().enumerate() {
                visit(class, cell);
            }
        }
    }

    /// Multiplies the sample `weights` by the class weights.
    pub(crate) fn combined_weights(
        &self,
        weights: Option<&[f64]>,
        class_weights: &ClassWeights,
    ) -> Result<Option<Vec<f64>>, NnError> {
        if *class_weights == ClassWeights::Equal {
            return Ok(weights.map(<[f64]>::to_vec));
        }
        let needs = "targets with one class in each row";
        let classes = self.classes().ok_or(NnError::Unsuited { what: "class_weights", needs })?;
        let sample_weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let rows = || self.table.rows().into_iter().enumerate();
        let factors = if let ClassWeights::Given(factors) = class_weights {
            NnError::same_count("class weights", classes, factors.len())?;
            for &factor in factors {
                InvalidSetting::non_negative("a class weight", factor)?;
            }
            factors.clone()
        } else {
            let mut class_totals = vec![0.0; classes];
            for (row, cells) in rows() {
                self.for_each_class(cells, |class, membership| {
                    class_totals[class] += sample_weight(row) * membership
                });
            }
            class_totals.into_iter().map(|size| if size > 0.0 { 1.0 / size } else { 0.0 }).collect()
        };
        let combined_weights = |(row, cells)| {
            let mut factor = 0.0;
            self.for_each_class(cells, |class, membership| factor += factors[class] * membership);
            sample_weight(row) * factor
        };
        Ok(Some(rows().map(combined_weights).collect()))
    }
}

/// Returns the class with the highest value in each row, and the lowest such class in a tie. A
/// single column is the probability of class 1.
pub(crate) fn most_probable<F: Float>(table: ArrayView2<'_, F>) -> Array1<usize> {
    let best = |row: ArrayView1<'_, F>| match row.len() {
        1 => usize::from(row[0] > F::of(0.5)),
        _ => faultwise_core::argmax(row),
    };
    table.rows().into_iter().map(best).collect()
}
