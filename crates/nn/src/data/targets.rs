//! What a network is to predict: numbers, labels or classes.

use faultwise_core::metrics::Number;
use faultwise_core::{DataError, InvalidSetting, check_finite};
use faultwise_math::Float;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::{Loss, NnError};

const MAX_CLASSES: f64 = 65_536.0;

/// A cell of the targets. Its type chooses the loss, unless one is set: floats are numbers to
/// predict, `bool`s are labels, and whole numbers are classes, counted from 0.
pub trait Target: Number {
    /// The loss that suits this type.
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

/// How much the rows of each class count, on top of their own weights.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ClassWeights {
    /// Every row the same.
    #[default]
    Equal,
    /// Every class the same, however rare it is.
    Balanced,
    /// By these factors, one for each class. For a label, `false` comes first.
    Given(Vec<f64>),
}

/// Targets that suit their loss.
pub(crate) struct Targets {
    /// A column for each output, or one of class numbers if `numbered`.
    pub(crate) table: Array2<f64>,
    pub(crate) numbered: bool,
    pub(crate) outputs: usize,
    loss: Loss,
}

impl Targets {
    /// `outputs` is given where a network exists already.
    pub(crate) fn new(
        table: Array2<f64>,
        loss: Loss,
        outputs: Option<usize>,
    ) -> Result<Self, NnError> {
        check_finite("targets", table.view())?;
        let numbered = loss == Loss::SoftmaxCrossEntropy && table.ncols() == 1;
        let mut found = table.ncols();
        if numbered {
            let (classes, expected) = match outputs {
                Some(outputs) => (outputs as f64, "one of the classes that the network has"),
                None => (MAX_CLASSES, "the number of a class, from 0 to 65535"),
            };
            let is_class = |class: f64| class.fract() == 0.0 && (0.0..classes).contains(&class);
            DataError::all_cells("targets", table.view(), expected, is_class)?;
            found = outputs.unwrap_or(table.fold(1.0, |most, &class| class.max(most)) as usize + 1);
        } else if loss != Loss::SquaredError {
            let is_probability = |cell: f64| (0.0..=1.0).contains(&cell);
            DataError::all_cells("targets", table.view(), "from 0 to 1", is_probability)?;
        }
        if loss == Loss::SoftmaxCrossEntropy && !numbered {
            let whole = table.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-3);
            let needs =
                "rows of targets that sum to 1; for several labels a row, use binary cross-entropy";
            NnError::unless(whole, "softmax", needs)?;
        }
        DataError::same_columns("targets", outputs.unwrap_or(found), found)?;
        Ok(Self { table, numbered, outputs: found, loss })
    }

    /// The number of classes, if every row is of just one.
    pub(crate) fn classes(&self) -> Option<usize> {
        match self.loss {
            Loss::SoftmaxCrossEntropy => Some(self.outputs),
            Loss::BinaryCrossEntropy if self.outputs == 1 => Some(2),
            _ => None,
        }
    }

    /// The class of each row, or 0 for all where there are no classes.
    pub(crate) fn strata(&self) -> Vec<usize> {
        match self.classes() {
            None => vec![0; self.table.nrows()],
            Some(_) if self.numbered => self.table.iter().map(|&class| class as usize).collect(),
            Some(_) => most_probable(self.table.view()).to_vec(),
        }
    }

    /// Calls `share` with each class of a row, and how much of the row belongs to it.
    fn shares(&self, row: ArrayView1<'_, f64>, mut share: impl FnMut(usize, f64)) {
        if self.numbered {
            share(row[0] as usize, 1.0);
        } else if self.outputs == 1 {
            share(0, 1.0 - row[0]);
            share(1, row[0]);
        } else {
            row.iter().enumerate().for_each(|(class, &cell)| share(class, cell));
        }
    }

    /// The rows' `weights`, times those of their classes.
    pub(crate) fn weigh(
        &self,
        weights: Option<&[f64]>,
        by_class: &ClassWeights,
    ) -> Result<Option<Vec<f64>>, NnError> {
        if *by_class == ClassWeights::Equal {
            return Ok(weights.map(<[f64]>::to_vec));
        }
        let needs = "targets with one class in each row";
        let classes = self.classes().ok_or(NnError::Unsuited { what: "class_weights", needs })?;
        let own = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let rows = || self.table.rows().into_iter().enumerate();
        let factors = if let ClassWeights::Given(factors) = by_class {
            NnError::same_count("class weights", classes, factors.len())?;
            factors
                .iter()
                .try_for_each(|&by| InvalidSetting::non_negative("a class weight", by))?;
            factors.clone()
        } else {
            let mut sizes = vec![0.0; classes];
            for (row, cells) in rows() {
                self.shares(cells, |class, share| sizes[class] += own(row) * share);
            }
            sizes.into_iter().map(|size| if size > 0.0 { 1.0 / size } else { 0.0 }).collect()
        };
        let weigh = |(row, cells)| {
            let mut factor = 0.0;
            self.shares(cells, |class, share| factor += factors[class] * share);
            own(row) * factor
        };
        Ok(Some(rows().map(weigh).collect()))
    }
}

/// The class with the highest value in each row, the lowest of a tie. A lone column is the
/// probability of class 1.
pub(crate) fn most_probable<F: Float>(table: ArrayView2<'_, F>) -> Array1<usize> {
    let best = |row: ArrayView1<'_, F>| match row.len() {
        1 => usize::from(row[0] > F::of(0.5)),
        _ => faultwise_core::argmax(row),
    };
    table.rows().into_iter().map(best).collect()
}
