//! Training with the options of LIBLINEAR's `train`.

use faultwise_core::{Learner, Monitor, Silent};
use hashbrown::HashMap;

use super::model::check_indices;
use super::{Examples, ExamplesError, Model, Options, SolverType};
use crate::SvmError;
use crate::linear::{Classes, Context, Fit, MAX_WEIGHTS, Matrix, Targets, Trainer};
use crate::machine::MAX_CLASSES;

/// A data file that is ready for any number of fits.
pub(super) struct Prepared<'a> {
    pub(super) examples: &'a Examples,
    pub(super) matrix: Matrix<'a>,
    /// The label of each class. Regression has none.
    pub(super) labels: Vec<i32>,
    pub(super) classes: Classes,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(options: &Options, examples: &'a Examples) -> Result<Self, ExamplesError> {
        check_indices(examples)?;
        let inputs = examples.inputs();
        if let Some(row) = examples.first_row_with_index_above(MAX_WEIGHTS) {
            let cause = format!(
                "an index is above the limit of {MAX_WEIGHTS}, as a linear model has a weight for \
                 each index; number the features from 1, or hash them to fewer bits"
            );
            return Err(examples.error_at(row, cause).into());
        }
        let matrix = Matrix::sparse(inputs, inputs.values().into(), options.bias.unwrap_or(0.0));
        let mut labels = Vec::new();
        let mut of_row = Vec::new();
        if !options.solver_type().is_regression() {
            (labels, of_row) = number_classes(examples)?;
        }
        let weight = |label: &i32| {
            let given = options.class_weights.iter().filter(|(class, _)| class == label);
            given.map(|(_, weight)| weight).product()
        };
        let classes = Classes { of_row, weights: labels.iter().map(weight).collect() };
        Ok(Self { examples, matrix, labels, classes })
    }

    pub(super) fn train(
        &self,
        options: &Options,
        row_weights: Option<&[f64]>,
        start: Option<&Fit>,
        monitor: &dyn Monitor,
    ) -> Result<Fit, ExamplesError> {
        let solver_type = options.solver_type();
        let stopping = options.stopping();
        let trainer = Trainer {
            context: Context { matrix: &self.matrix, stopping, seed: options.seed, monitor },
            penalty: solver_type.penalty(),
            loss: solver_type.loss(options.epsilon.unwrap_or(0.1)),
            c: options.c.unwrap_or(1.0),
            row_weights,
        };
        let targets = match solver_type {
            SolverType::CrammerSinger => Targets::CrammerSinger(&self.classes),
            _ if solver_type.is_regression() => Targets::Values(self.examples.labels()),
            _ => Targets::OneVsRest(&self.classes),
        };
        trainer.train(targets, start).map_err(|cause| ExamplesError::new(self.examples, cause))
    }
}

/// Returns the labels in LIBLINEAR's order, and the position of each row's label among them.
fn number_classes(examples: &Examples) -> Result<(Vec<i32>, Vec<u32>), ExamplesError> {
    let row_labels = examples.class_labels("-s 11")?;
    let mut labels = Vec::new();
    let mut positions = HashMap::new();
    // Labels come in the order in which they appear, except that +1 always comes before -1.
    if row_labels.iter().all(|label| label.unsigned_abs() == 1) && row_labels.contains(&1) {
        labels.push(1);
        positions.insert(1, 0);
    }
    let mut of_row = Vec::with_capacity(row_labels.len());
    for label in row_labels {
        of_row.push(*positions.entry(label).or_insert_with(|| {
            labels.push(label);
            labels.len() as u32 - 1
        }));
    }
    match labels.len() {
        1 => Err(ExamplesError::new(examples, SvmError::OneClass)),
        ..=MAX_CLASSES => Ok((labels, of_row)),
        _ => Err(ExamplesError::new(examples, SvmError::TooManyClasses { max: MAX_CLASSES })),
    }
}

impl Options {
    /// Returns the classes whose weight has no effect, because no row has that class or the model is
    /// a regressor.
    pub fn unused_class_weights(&self, examples: &Examples) -> Vec<i32> {
        let is_unused = |&class: &i32| {
            self.solver_type().is_regression() || !examples.labels().contains(&class.into())
        };
        self.class_weights.iter().map(|&(class, _)| class).filter(is_unused).collect()
    }
}

/// Trains as LIBLINEAR's `train` does.
impl Learner<Examples> for Options {
    type Model = Model;
    type Error = ExamplesError;

    fn fit(&self, examples: &Examples) -> Result<Model, ExamplesError> {
        self.fit_with(examples, &Silent)
    }

    fn fit_with(&self, examples: &Examples, monitor: &dyn Monitor) -> Result<Model, ExamplesError> {
        let prepared = Prepared::new(self, examples)?;
        let fit = prepared.train(self, None, None, monitor)?;
        Ok(Model {
            solver_type: self.solver_type(),
            has_bias: self.bias.is_some(),
            coefficients: fit.into_coefficients(&prepared.matrix),
            labels: prepared.labels,
        })
    }
}
