//! What all fitted models have in common.

use std::sync::{Arc, OnceLock};

use faultwise_core::{DataError, approximately};
use faultwise_math::{Inputs, SparseRows};
use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use crate::evaluate::{Evaluator, Reduce, prepare};
use crate::source::Source;
use crate::{Kernel, Report, SvmError};

/// The most classes. Their pairs make two million machines.
pub(crate) const MAX_CLASSES: usize = 2000;

/// The pairs of `count` classes, in the order of a classifier's decision values.
pub(crate) fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second)))
}

/// The position among [`pairs`] of two classes, the first of which is the lower.
pub(crate) fn pair_number(count: usize, first: usize, second: usize) -> usize {
    first * (2 * count - first - 1) / 2 + second - first - 1
}

/// The support vectors of a model and their coefficients, laid out as in LIBSVM.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Machine {
    pub(crate) kernel: Kernel,
    /// The width of the inputs, which LIBSVM's files do not state.
    pub(crate) columns: Option<usize>,
    pub(crate) vectors: SparseRows<f64>,
    /// How many of the vectors belong to each class. Without classes there is one count.
    pub(crate) class_sizes: Vec<usize>,
    pub(crate) coefficients: Vec<Vec<f64>>,
    pub(crate) rho: Vec<f64>,
    pub(crate) report: Option<Report>,
    #[serde(skip)]
    pub(crate) prepared: Prepared,
}

/// The vectors as prediction needs them, in single and in double precision, made at first use.
#[derive(Clone, Default)]
pub(crate) struct Prepared(Arc<[OnceLock<Preparation>; 2]>);

type Preparation = Result<Box<dyn Evaluator>, SvmError>;

impl PartialEq for Prepared {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::fmt::Debug for Prepared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Prepared").finish_non_exhaustive()
    }
}

impl Machine {
    /// The kernel, with the gamma that was used.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The support vectors, class by class. With a precomputed kernel, each has a 1 in its column.
    pub fn support_vectors(&self) -> &SparseRows<f64> {
        &self.vectors
    }

    /// How many support vectors each class has. Without classes there is one count.
    pub fn class_sizes(&self) -> &[usize] {
        &self.class_sizes
    }

    /// The signed coefficient of each support vector. With more than two classes, list `r` has each
    /// vector's coefficient against the `r`-th of the other classes.
    pub fn coefficients(&self) -> &[Vec<f64>] {
        &self.coefficients
    }

    /// What is subtracted from each weighted sum of kernel values to give a decision value.
    pub fn rho(&self) -> &[f64] {
        &self.rho
    }

    /// How training went. A model read from LIBSVM's file has no report.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// For a linear kernel, the weight of each column in each decision value.
    pub fn linear_weights(&self) -> Option<SparseRows<f64>> {
        (self.kernel == Kernel::Linear).then(|| self.summed_vectors()).flatten()
    }

    /// For each decision value, the sum of its vectors times their coefficients, if that is finite.
    pub(crate) fn summed_vectors(&self) -> Option<SparseRows<f64>> {
        let mut sums = vec![hashbrown::HashMap::<usize, f64>::new(); self.rho.len()];
        for (vectors, outputs) in self.groups() {
            for (coefficients, output) in self.coefficients.iter().zip(outputs) {
                for vector in vectors.clone().filter(|&vector| coefficients[vector] != 0.0) {
                    for (column, value) in self.vectors.row(vector).iter() {
                        *sums[output].entry(column).or_default() += coefficients[vector] * value;
                    }
                }
            }
        }
        let mut summed = SparseRows::new(self.vectors.columns());
        sums.into_iter().try_for_each(|row| summed.push(row)).ok().map(|()| summed)
    }

    /// Ranges of vectors, each with the decision value that each list of coefficients adds to.
    pub(crate) fn groups(&self) -> Vec<(std::ops::Range<usize>, Vec<usize>)> {
        let (count, mut end) = (self.class_sizes.len(), 0);
        if count <= 2 {
            return vec![(0..self.vectors.rows(), vec![0])];
        }
        let group = |(class, size): (usize, &usize)| {
            end += size;
            let rivals = (0..count).filter(|&rival| rival != class);
            (
                end - size..end,
                rivals
                    .map(|rival| pair_number(count, class.min(rival), class.max(rival)))
                    .collect(),
            )
        };
        self.class_sizes.iter().enumerate().map(group).collect()
    }

    /// Checks a machine that was read from a file.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.kernel.check().map_err(|error| error.to_string())?;
        let (classes, vectors) = (self.class_sizes.len(), self.vectors.rows());
        let counted = self.class_sizes.iter().try_fold(0_usize, |sum, &size| sum.checked_add(size));
        let sides = classes.max(2);
        let fits = (1..=MAX_CLASSES).contains(&classes)
            && counted == Some(vectors)
            && self.rho.len() == sides * (sides - 1) / 2
            && self.coefficients.len() == sides - 1
            && self.coefficients.iter().all(|list| list.len() == vectors)
            && self.columns.is_none_or(|columns| columns == self.vectors.columns());
        if fits {
            Ok(())
        } else {
            Err("its numbers of classes, vectors and coefficients disagree".into())
        }
    }

    /// For each row of `inputs`, the `width` numbers that `reduce` makes of its decision values.
    pub(crate) fn evaluate(
        &self,
        inputs: &dyn Source,
        width: usize,
        reduce: &Reduce<'_>,
    ) -> Result<Array2<f64>, SvmError> {
        inputs.check()?;
        // Sparse rows may end early, or have columns that training never saw.
        if let Some(columns) = self.columns
            && (inputs.sparse_cells().is_none() || self.kernel == Kernel::Precomputed)
        {
            DataError::same_columns("inputs", columns, inputs.columns())?;
        }
        let single = inputs.is_single_precision();
        let evaluator = self.prepared.0[usize::from(single)].get_or_init(|| prepare(self, single));
        let mut results = vec![0.0; inputs.rows() * width];
        evaluator.as_ref().map_err(SvmError::clone)?.run(inputs, width, reduce, &mut results)?;
        Ok(Array2::from_shape_vec((inputs.rows(), width), results)
            .expect("the shape was just made"))
    }

    pub(crate) fn decisions(&self, inputs: &dyn Source) -> Result<Array2<f64>, SvmError> {
        self.evaluate(inputs, self.rho.len(), &|decisions, out| out.copy_from_slice(decisions))
    }

    /// The decision values of a machine that has one for each row.
    pub(crate) fn decision(&self, inputs: impl Inputs) -> Result<Array1<f64>, SvmError> {
        Ok(self.decisions(&inputs.input_view())?.remove_axis(ndarray::Axis(1)))
    }
}

impl Serialize for Machine {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Kernel::Custom(_) = self.kernel {
            return Err(serde::ser::Error::custom("a model with a custom kernel cannot be stored"));
        }
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Machine {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let machine = Self::deserialize(deserializer)?;
        machine.check().map(|()| machine).map_err(serde::de::Error::custom)
    }
}

approximately!(
    /// Machines are close if they have the same kernel and vectors, and close coefficients.
    Machine,
    |a, b, epsilon, relative| {
        let close = |(a, b): (&Vec<f64>, &Vec<f64>)| a[..].relative_eq(b, epsilon, relative);
        (&a.kernel, &a.vectors, &a.class_sizes) == (&b.kernel, &b.vectors, &b.class_sizes)
            && a.coefficients.iter().zip(&b.coefficients).chain([(&a.rho, &b.rho)]).all(close)
    }
);

/// Deserializes the machine of a model without classes.
pub(crate) fn without_classes<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Machine, D::Error> {
    let machine = <Machine as Deserialize>::deserialize(deserializer)?;
    match machine.class_sizes.len() {
        1 => Ok(machine),
        _ => Err(serde::de::Error::custom("it holds the vectors of a classifier")),
    }
}
