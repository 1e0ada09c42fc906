//! The part that all fitted models share: support vectors, coefficients and biases.

use std::sync::{Arc, OnceLock};

use faultwise_core::{DataError, Scaler, approximately};
use faultwise_math::{Inputs, SparseRows};
use hashbrown::HashMap;
use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use crate::evaluate::{Evaluator, Postprocess, VectorGroup, kernel_evaluator, linear_evaluator};
use crate::rows::RowSource;
use crate::scaling::with_scaled_rows;
use crate::{Kernel, Report, SvmError};

/// The maximum number of classes. So many need two million binary machines.
pub(crate) const MAX_CLASSES: usize = 2000;

/// The pairs of `count` classes, in the order of a classifier's decision values.
pub(crate) fn class_pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second)))
}

/// The index in [`class_pairs`] of the classes `first` and `second`, where `first < second`.
pub(crate) fn pair_index(count: usize, first: usize, second: usize) -> usize {
    first * (2 * count - first - 1) / 2 + second - first - 1
}

/// The support vectors of a model and their coefficients, laid out as in LIBSVM.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Machine {
    pub(crate) kernel: Kernel,
    /// The number of input columns. LIBSVM's files do not state it.
    pub(crate) columns: Option<usize>,
    #[serde(default)]
    pub(crate) input_scaler: Option<Scaler>,
    pub(crate) vectors: SparseRows<f64>,
    /// How many of the vectors belong to each class. Without classes there is one count.
    pub(crate) class_sizes: Vec<usize>,
    pub(crate) coefficients: Vec<Vec<f64>>,
    pub(crate) rho: Vec<f64>,
    pub(crate) report: Option<Report>,
    #[serde(skip)]
    pub(crate) evaluators: EvaluatorCache,
}

/// The evaluators for `f64` and for `f32` inputs, each built on first use.
#[derive(Clone, Default)]
pub(crate) struct EvaluatorCache(Arc<[OnceLock<EvaluatorResult>; 2]>);

type EvaluatorResult = Result<Box<dyn Evaluator>, SvmError>;

/// The cache is derived from the rest of the machine, so it does not affect equality.
impl PartialEq for EvaluatorCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::fmt::Debug for EvaluatorCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EvaluatorCache").finish_non_exhaustive()
    }
}

impl Machine {
    /// The kernel, with the gamma that was used.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The scaler of the inputs, if they are scaled.
    pub fn input_scaler(&self) -> Option<&Scaler> {
        self.input_scaler.as_ref()
    }

    /// The support vectors, class by class, in scaled units. With a precomputed kernel, each has a
    /// 1 in its column.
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

    /// The negated biases: each decision value is a weighted sum of kernel values minus its `rho`.
    pub fn rho(&self) -> &[f64] {
        &self.rho
    }

    /// How training went. A model read from LIBSVM's file has no report.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// For a linear kernel, the weight of each scaled column in each decision value. This is `None`
    /// for any other kernel, or if a weight is not finite.
    pub fn linear_weights(&self) -> Option<SparseRows<f64>> {
        if self.kernel != Kernel::Linear {
            return None;
        }
        let mut sums = vec![HashMap::<usize, f64>::new(); self.rho.len()];
        for group in self.vector_groups() {
            for (coefficients, decision) in self.coefficients.iter().zip(group.decisions) {
                for vector in group.vectors.clone().filter(|&vector| coefficients[vector] != 0.0) {
                    for (column, value) in self.vectors.row(vector).iter() {
                        *sums[decision].entry(column).or_default() += coefficients[vector] * value;
                    }
                }
            }
        }
        let mut weights = SparseRows::new(self.vectors.columns());
        for row in sums {
            weights.push(row).ok()?;
        }
        Some(weights)
    }

    /// With more than two classes, each class's vectors are a group. Otherwise all vectors are one.
    fn vector_groups(&self) -> Vec<VectorGroup> {
        let classes = self.class_sizes.len();
        if classes <= 2 {
            return vec![VectorGroup { vectors: 0..self.vectors.rows(), decisions: vec![0] }];
        }
        let mut groups = Vec::new();
        let mut start = 0;
        for (class, size) in self.class_sizes.iter().enumerate() {
            let decisions = (0..classes)
                .filter(|&other| other != class)
                .map(|other| pair_index(classes, class.min(other), class.max(other)))
                .collect();
            groups.push(VectorGroup { vectors: start..start + size, decisions });
            start += size;
        }
        groups
    }

    /// Checks that a machine which was read from a file is consistent.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.kernel.check().map_err(|error| error.to_string())?;
        let vectors = self.vectors.rows();
        let total_size =
            self.class_sizes.iter().try_fold(0_usize, |sum, &size| sum.checked_add(size));
        // A machine without classes has the layout of one with two.
        let classes = self.class_sizes.len().max(2);
        let is_consistent = (1..=MAX_CLASSES).contains(&self.class_sizes.len())
            && total_size == Some(vectors)
            && self.rho.len() == classes * (classes - 1) / 2
            && self.coefficients.len() == classes - 1
            && self.coefficients.iter().all(|list| list.len() == vectors)
            && self.columns.is_none_or(|columns| columns == self.vectors.columns())
            && self
                .input_scaler
                .as_ref()
                .is_none_or(|scaler| scaler.columns() == self.vectors.columns());
        if is_consistent {
            Ok(())
        } else {
            Err("its numbers of classes, vectors and coefficients disagree".into())
        }
    }

    fn build_evaluator(&self, allow_f32: bool) -> EvaluatorResult {
        // A linear machine can use one weight vector for each decision value, if those are fewer.
        if self.rho.len() < self.vectors.rows()
            && let Some(weights) = self.linear_weights()
        {
            return linear_evaluator(&self.vectors, &weights, &self.rho);
        }
        let groups = self.vector_groups();
        kernel_evaluator(
            &self.kernel,
            &self.vectors,
            &self.coefficients,
            &groups,
            &self.rho,
            allow_f32,
        )
    }

    /// For each row of `inputs`, returns what `postprocess` computes from its decision values.
    pub(crate) fn evaluate(
        &self,
        inputs: &dyn RowSource,
        results_per_row: usize,
        postprocess: &Postprocess<'_>,
    ) -> Result<Array2<f64>, SvmError> {
        inputs.check()?;
        // Sparse inputs may have any width, since a column that they lack is simply zero.
        if let Some(columns) = self.columns
            && (inputs.stored_values().is_none() || self.kernel == Kernel::Precomputed)
        {
            DataError::same_columns("inputs", columns, inputs.columns())?;
        }
        if let Some(scaler) = &self.input_scaler
            && inputs.columns() > scaler.columns()
        {
            DataError::same_columns("inputs", scaler.columns(), inputs.columns())?;
        }
        let is_f32 = inputs.is_single_precision();
        let cached =
            self.evaluators.0[usize::from(is_f32)].get_or_init(|| self.build_evaluator(is_f32));
        let evaluator = cached.as_ref().map_err(SvmError::clone)?;
        let mut results = vec![0.0; inputs.rows() * results_per_row];
        with_scaled_rows(inputs, self.input_scaler.as_ref(), |inputs| {
            evaluator.run(inputs, results_per_row, postprocess, &mut results)
        })?;
        let shape = (inputs.rows(), results_per_row);
        Ok(Array2::from_shape_vec(shape, results).expect("the results fill the shape"))
    }

    pub(crate) fn decision_values(&self, inputs: &dyn RowSource) -> Result<Array2<f64>, SvmError> {
        self.evaluate(inputs, self.rho.len(), &|decisions, out| out.copy_from_slice(decisions))
    }

    /// The decision values of a machine that has only one for each row.
    pub(crate) fn single_decision_values(
        &self,
        inputs: impl Inputs,
    ) -> Result<Array1<f64>, SvmError> {
        Ok(self.decision_values(&inputs.input_view())?.remove_axis(ndarray::Axis(1)))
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
        machine.check().map_err(serde::de::Error::custom)?;
        Ok(machine)
    }
}

approximately!(
    /// Machines are close if they have the same kernel and vectors, and close coefficients.
    Machine,
    |a, b, epsilon, relative| {
        let close = |(a, b): (&Vec<f64>, &Vec<f64>)| a[..].relative_eq(b, epsilon, relative);
        (&a.kernel, &a.input_scaler, &a.vectors, &a.class_sizes)
            == (&b.kernel, &b.input_scaler, &b.vectors, &b.class_sizes)
            && a.coefficients.iter().zip(&b.coefficients).chain([(&a.rho, &b.rho)]).all(close)
    }
);

/// Deserializes the machine of a model without classes.
pub(crate) fn deserialize_without_classes<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Machine, D::Error> {
    let machine = <Machine as Deserialize>::deserialize(deserializer)?;
    match machine.class_sizes.len() {
        1 => Ok(machine),
        _ => Err(serde::de::Error::custom("it holds the vectors of a classifier")),
    }
}
