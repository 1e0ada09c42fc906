//! Training, cross-validation and tuning with the options of `svm-train`.

use faultwise_core::{
    CrossValidation, DataError, Folds, Learner, Monitor, Rows, Scaling, Search, Silent, Table,
    TuneError, Tuned, tune_with,
};
use faultwise_io::ReadError;
use faultwise_math::InputView;
use rayon::prelude::*;

use super::examples::value_at_index_zero;
use super::{Examples, ExamplesError, Fitted, Model, Options, PredictionMetrics, SvmType};
use crate::settings::Settings;
use crate::train::TrainingInput;
use crate::tuning::search_space;
use crate::{Kernel, OneClass, Svc, SvmError, Svr};

/// Returns the column of a precomputed kernel that belongs to each row, from the row's `0:N`.
fn kernel_columns(examples: &Examples) -> Result<Vec<usize>, ReadError> {
    let max_index = examples.max_index;
    let mut columns = Vec::with_capacity(examples.labels.len());
    for row in 0..examples.labels.len() {
        match value_at_index_zero(examples.inputs.row(row)) {
            Some(serial) if serial.fract() == 0.0 && (1.0..=max_index as f64).contains(&serial) => {
                columns.push(serial as usize - 1);
            }
            _ => {
                let cause = format!(
                    "a precomputed kernel needs `0:N` first, where N is the row's number from 1 to \
                     {max_index}"
                );
                return Err(examples.error_at(row, cause));
            }
        }
    }
    examples.check_kernel_rows_reach(columns.iter().max().map_or(0, |last| last + 1))?;
    Ok(columns)
}

/// The predictions for the held-out rows of one cross-validation fold.
struct FoldResult {
    predicted: Vec<f64>,
    actual: Vec<f64>,
    warning: Option<String>,
}

impl Options {
    fn train(&self, examples: &Examples, monitor: &dyn Monitor) -> Result<Model, ExamplesError> {
        self.check()?;
        let inputs = &InputView::Sparse(&examples.inputs);
        let kernel = self.kernel(examples.max_index);
        let columns =
            if kernel == Kernel::Precomputed { Some(kernel_columns(examples)?) } else { None };
        let settings =
            Settings { kernel: Some(kernel), follows_libsvm: true, ..self.settings.clone() };
        let input = TrainingInput {
            kernel_columns: columns.as_deref(),
            ..TrainingInput::new(inputs, None, &settings, monitor)
        };
        let regress = |svr: Svr| {
            let svr = svr.c(self.c).scale_targets(Scaling::None);
            svr.train(input, examples.labels.table()).map(Fitted::Regressor)
        };
        let fitted = match self.svm_type {
            SvmType::CSvc | SvmType::NuSvc => {
                let classes = examples.class_labels("-s 3")?;
                self.svc(&classes).train(input, classes.table()).map(Fitted::Classifier)
            }
            SvmType::OneClass => OneClass::new().nu(self.nu).train(input).map(Fitted::Region),
            SvmType::EpsilonSvr => regress(Svr::new().epsilon(self.epsilon)),
            SvmType::NuSvr => regress(Svr::new().nu(self.nu)),
        };
        let fitted = fitted.map_err(|cause| ExamplesError::new(examples, cause))?;
        let mut model = Model { svm_type: self.svm_type, fitted };
        // A data file does not state its width, so the model must accept inputs of any width.
        model.machine_mut().columns = None;
        Ok(model)
    }

    /// Returns the classifier that these options describe, for rows with these `classes`.
    fn svc(&self, classes: &[i32]) -> Svc<i32> {
        let mut svc = Svc::new();
        if self.svm_type == SvmType::CSvc {
            svc = svc.c(self.c);
            for &(class, weight) in &self.class_weights {
                // As in LIBSVM, the weight of an absent class may have any value.
                if classes.contains(&class) {
                    svc = svc.class_weight(class, weight);
                }
            }
        } else {
            svc = svc.nu(self.nu);
        }
        // With the labels +1 and -1, LIBSVM makes a positive decision value mean +1.
        if classes.iter().all(|class| class.unsigned_abs() == 1) {
            svc = svc.first_class(1);
        }
        svc
    }

    /// Returns the labels, except those of classes that a weight of 0 leaves out.
    fn included_labels(&self, examples: &Examples) -> impl Iterator<Item = f64> {
        examples.labels.iter().copied().filter(|&label| {
            self.svm_type != SvmType::CSvc || !self.class_weights.contains(&(label as i32, 0.0))
        })
    }

    /// Returns the classes whose weight has no effect, because no row has that class or the machine
    /// is not a C-SVC.
    pub fn unused_class_weights(&self, examples: &Examples) -> Vec<i32> {
        let is_unused = |&class: &i32| {
            self.svm_type != SvmType::CSvc || !examples.labels.contains(&class.into())
        };
        self.class_weights.iter().map(|&(class, _)| class).filter(is_unused).collect()
    }

    /// A warning if the features of `examples` are unscaled. A precomputed kernel has no features.
    pub fn unscaled_warning(&self, examples: &Examples) -> Option<String> {
        match self.kernel(examples.max_index) {
            Kernel::Precomputed => None,
            _ => examples.unscaled_warning(),
        }
    }

    /// Returns `count` random folds, stratified by class. There are never more folds than rows.
    ///
    /// # Errors
    /// There are fewer than two folds, rows or classes, or a class label is not a whole number.
    pub fn folds(&self, examples: &Examples, count: usize) -> Result<Folds, ExamplesError> {
        let rows = examples.labels.len();
        let mut strata = vec![0; rows];
        if self.svm_type.is_classification() {
            strata = examples.class_labels("-s 3")?;
            let first = self.included_labels(examples).next();
            if self.included_labels(examples).all(|label| Some(label) == first) {
                return Err(ExamplesError::new(examples, SvmError::OneClass));
            }
        }
        Folds::stratified(&strata, count.min(rows.max(2)), self.settings.seed)
            .map_err(|cause| ExamplesError::new(examples, cause.into()))
    }

    /// Predicts each fold from the others, as `-v` does. Returns the metrics, and the warning of
    /// the first fit that has one.
    ///
    /// # Errors
    /// The folds are for another number of rows, or a fold cannot be trained.
    pub fn cross_validate(
        &self,
        examples: &Examples,
        folds: &Folds,
        monitor: &dyn Monitor,
    ) -> Result<(PredictionMetrics, Option<String>), ExamplesError> {
        DataError::same_rows("folds", examples.labels.len(), folds.rows())
            .map_err(|cause| ExamplesError::new(examples, cause.into()))?;
        let results: Vec<_> = (0..folds.count())
            .into_par_iter()
            .map(|index| {
                let fold = folds.fold(index);
                let train = examples.select_rows(&fold.train);
                self.predict_fold(&train, examples.select_rows(&fold.test), monitor)
            })
            .collect();
        let mut predicted = Vec::new();
        let mut actual = Vec::new();
        let mut first_warning = None;
        for result in results {
            let fold = result?;
            predicted.extend(fold.predicted);
            actual.extend(fold.actual);
            first_warning = first_warning.or(fold.warning);
        }
        Ok((PredictionMetrics::new(&predicted, &actual), first_warning))
    }

    fn predict_fold(
        &self,
        train: &Examples,
        test: Examples,
        monitor: &dyn Monitor,
    ) -> Result<FoldResult, ExamplesError> {
        match self.train(train, monitor) {
            Ok(model) => {
                let predicted = model.predict(&test, self.settings.probabilities)?.labels;
                Ok(FoldResult { predicted, actual: test.labels, warning: model.warning() })
            }
            // With one class to train on, that class is the prediction.
            Err(ExamplesError::Whole { cause: SvmError::OneClass, .. }) => {
                let class = self.included_labels(train).next().unwrap_or(train.labels[0]);
                let predicted = vec![class; test.labels.len()];
                Ok(FoldResult { predicted, actual: test.labels, warning: None })
            }
            Err(error) => Err(error),
        }
    }

    /// Searches for the `-c` and `-g` with the best cross-validated accuracy, or in regression the
    /// lowest squared error, over the ranges of [`Svc::tune`]. The point found is `[c, gamma]`.
    ///
    /// # Errors
    /// No candidate could be trained.
    pub fn tune(
        &self,
        examples: &Examples,
        folds: &Folds,
        optimizer: &(impl Search + ?Sized),
        monitor: &dyn Monitor,
    ) -> Result<Tuned<Self>, TuneError> {
        let score = |model: &Model, test: &Examples| -> Result<f64, ExamplesError> {
            let metrics = PredictionMetrics::new(&model.predict(test, false)?.labels, &test.labels);
            let is_regression = self.svm_type.is_regression();
            Ok(if is_regression { -metrics.mean_squared_error } else { metrics.accuracy() })
        };
        let mut base = self.clone();
        base.settings.probabilities = false;
        let candidate = |point: &[f64]| Self { c: point[0], gamma: point[1], ..base.clone() };
        let validation = CrossValidation::new(examples, folds, score).monitor(monitor);
        tune_with(optimizer, &search_space(self.has_gamma()), candidate, &validation, &Silent)
    }
}

/// Trains as `svm-train` does.
impl Learner<Examples> for Options {
    type Model = Model;
    type Error = ExamplesError;

    fn fit(&self, examples: &Examples) -> Result<Model, ExamplesError> {
        self.train(examples, &Silent)
    }

    fn fit_with(&self, examples: &Examples, monitor: &dyn Monitor) -> Result<Model, ExamplesError> {
        self.train(examples, monitor)
    }
}
