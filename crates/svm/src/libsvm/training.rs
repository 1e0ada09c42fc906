//! What `svm-train` does with its options.

use faultwise_core::{
    CrossValidation, Folds, Learner, Monitor, Rows, Search, Silent, Table, TuneError, Tuned,
    tune_with,
};
use faultwise_io::ReadError;
use faultwise_math::InputView;
use rayon::prelude::*;

use super::number::class;
use super::{Agreement, Examples, Fitted, General, INDEX_ZERO, Kind, Model, OptionError, Options};
use crate::settings::Settings;
use crate::train::Job;
use crate::{Kernel, OneClass, Svc, SvmError, Svr};

/// Why a data file could not be trained on or predicted for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ExamplesError {
    #[error(transparent)]
    Line(#[from] ReadError),
    #[error("{file}: {cause}")]
    Whole { file: String, cause: SvmError },
    #[error(transparent)]
    Option(#[from] OptionError),
}

impl Examples {
    pub(super) fn blame(&self, cause: SvmError) -> ExamplesError {
        match cause {
            SvmError::OutputOverflow { row } => self
                .error(row, "its values are so large that the result is not finite".into())
                .into(),
            cause => ExamplesError::Whole { file: self.file.clone(), cause },
        }
    }

    fn classes(&self) -> Result<Vec<i32>, ReadError> {
        let class = |(row, &label): (usize, &f64)| {
            class(label).ok_or_else(|| {
                let label = General(label, 15);
                self.error(
                    row,
                    format!(
                        "the label {label} is no class, which is a whole number; -s 3 is regression"
                    ),
                )
            })
        };
        self.labels.iter().enumerate().map(class).collect()
    }

    /// The column of a precomputed kernel that each row has as its own.
    fn serials(&self) -> Result<Vec<usize>, ReadError> {
        let serial = |row: usize| {
            let cell = self.inputs.row(row).iter().last().filter(|cell| cell.0 == INDEX_ZERO);
            let serial = cell
                .map(|cell| cell.1)
                .filter(|it| it.fract() == 0.0 && (1.0..=self.greatest_index as f64).contains(it));
            serial.map(|serial| serial as usize - 1).ok_or_else(|| {
                let most = self.greatest_index;
                self.error(row, format!("a precomputed kernel needs `0:N` first, where N is the row's number from 1 to {most}"))
            })
        };
        let serials: Vec<usize> = (0..self.labels.len()).map(serial).collect::<Result<_, _>>()?;
        self.check_kernel_rows(serials.iter().max().map_or(0, |last| last + 1)).map(|()| serials)
    }
}

impl Options {
    fn train(&self, examples: &Examples, monitor: &dyn Monitor) -> Result<Model, ExamplesError> {
        self.check()?;
        let inputs = &InputView::Sparse(&examples.inputs);
        let kernel = self.kernel(examples.greatest_index);
        let serials = (kernel == Kernel::Precomputed).then(|| examples.serials()).transpose()?;
        let settings = Settings { kernel: Some(kernel), ..self.settings.clone() };
        let job = Job { serials: serials.as_deref(), ..Job::new(inputs, None, &settings, monitor) };
        let regress =
            |svr: Svr| svr.c(self.c).train(job, examples.labels.table()).map(Fitted::Regressor);
        let fitted = match self.kind {
            Kind::CSvc | Kind::NuSvc => {
                let classes = examples.classes()?;
                let mut svc = Svc::new().nu(self.nu);
                if self.kind == Kind::CSvc {
                    svc = svc.c(self.c);
                    for &(class, weight) in &self.class_weights {
                        // As in LIBSVM, the weight of an absent class may have any value.
                        if classes.contains(&class) {
                            svc = svc.class_weight(class, weight);
                        }
                    }
                }
                if classes.iter().all(|class| class.unsigned_abs() == 1) {
                    svc = svc.first_class(1);
                }
                svc.train(job, classes.table()).map(Fitted::Classifier)
            }
            Kind::OneClass => OneClass::new().nu(self.nu).train(job).map(Fitted::Region),
            Kind::EpsilonSvr => regress(Svr::new().epsilon(self.epsilon)),
            Kind::NuSvr => regress(Svr::new().nu(self.nu)),
        };
        let mut model =
            Model { kind: self.kind, fitted: fitted.map_err(|cause| examples.blame(cause))? };
        // A data file is only as wide as its last index happens to be.
        model.machine_mut().columns = None;
        Ok(model)
    }

    /// The labels, less those of classes that a weight of 0 leaves out.
    fn weighed(&self, examples: &Examples) -> impl Iterator<Item = f64> {
        examples.labels.iter().copied().filter(|&label| {
            self.kind != Kind::CSvc || !self.class_weights.contains(&(label as i32, 0.0))
        })
    }

    /// The classes that have a weight which does nothing: no row has them, or this is no C-SVC.
    pub fn idle_weights(&self, examples: &Examples) -> Vec<i32> {
        let idle =
            |&class: &i32| self.kind != Kind::CSvc || !examples.labels.contains(&class.into());
        self.class_weights.iter().map(|weight| weight.0).filter(idle).collect()
    }

    /// `count` random folds, which keep the shares of the classes. There are no more than rows.
    ///
    /// # Errors
    /// There are fewer than two folds or rows, or a class label is not whole.
    pub fn folds(&self, examples: &Examples, count: usize) -> Result<Folds, ExamplesError> {
        let rows = examples.labels.len();
        let classes = if self.kind.has_classes() { examples.classes()? } else { vec![0; rows] };
        let first = self.weighed(examples).next();
        if self.kind.has_classes() && self.weighed(examples).all(|label| Some(label) == first) {
            return Err(examples.blame(SvmError::OneClass));
        }
        let folds = Folds::stratified(&classes, count.min(rows.max(2)), self.settings.seed);
        folds.map_err(|cause| examples.blame(cause.into()))
    }

    /// Predicts each fold from the others, as `-v` does. The text is the first fit's warning, if any.
    ///
    /// # Errors
    /// The folds are for another number of rows, or a fold cannot be trained.
    pub fn cross_validate(
        &self,
        examples: &Examples,
        folds: &Folds,
        monitor: &dyn Monitor,
    ) -> Result<(Agreement, Option<String>), ExamplesError> {
        faultwise_core::DataError::same_rows("folds", examples.labels.len(), folds.rows())
            .map_err(|cause| examples.blame(cause.into()))?;
        let predict = |index: usize| {
            let fold = folds.fold(index);
            let (train, test) =
                (examples.select_rows(&fold.train), examples.select_rows(&fold.test));
            match self.train(&train, monitor) {
                Err(ExamplesError::Whole { cause: SvmError::OneClass, .. }) => {
                    let only = self.weighed(&train).next().unwrap_or(train.labels[0]);
                    Ok((vec![only; fold.test.len()], test.labels, None))
                }
                model => {
                    let model = model?;
                    Ok((
                        model.predict(&test, self.settings.probabilities)?.labels,
                        test.labels,
                        model.warning(),
                    ))
                }
            }
        };
        let results: Vec<Result<_, ExamplesError>> =
            (0..folds.count()).into_par_iter().map(predict).collect();
        let (mut predicted, mut actual, mut first_warning) = (Vec::new(), Vec::new(), None);
        for result in results {
            let (ours, theirs, warning) = result?;
            predicted.extend(ours);
            actual.extend(theirs);
            first_warning = first_warning.or(warning);
        }
        Ok((Agreement::of(&predicted, &actual), first_warning))
    }

    /// Searches for the `-c` and `-g` with the best cross-validated accuracy, or in regression the
    /// least squared error, over the ranges of [`Svc::tune`]. The point found is `[c, gamma]`.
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
        let judge = |model: &Model, test: &Examples| {
            let agreement = Agreement::of(&model.predict(test, false)?.labels, &test.labels);
            Ok::<_, ExamplesError>(if self.kind.is_regression() {
                -agreement.mean_squared_error
            } else {
                agreement.accuracy()
            })
        };
        let mut plain = self.clone();
        plain.settings.probabilities = false;
        let build = |point: &[f64]| Self { c: point[0], gamma: point[1], ..plain.clone() };
        let validation = CrossValidation::new(examples, folds, judge).monitor(monitor);
        tune_with(optimizer, &crate::tuning::space(self.has_gamma()), build, &validation, &Silent)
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
