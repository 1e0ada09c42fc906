//! Fitting a model for each fold, and predicting the rows that it was not trained on.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use ndarray::{Array, Array1, Array2, Axis, RemoveAxis, concatenate};
use rayon::prelude::*;

use crate::{
    BoxError, Cancel, ClassOutput, ClassPredictor, Classes, DataError, Dataset, Folds, Learner,
    Monitor, Predictor, Progress, Rows, Silent, Table, all_or_first_error, argmax, encode_labels,
};

/// Why cross-validation failed. Folds are numbered from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ValidationError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("fitting fold {fold} failed")]
    Fit {
        fold: usize,
        #[source]
        cause: BoxError,
    },
    #[error("scoring fold {fold} failed")]
    Score {
        fold: usize,
        #[source]
        cause: BoxError,
    },
    #[error("the predictions of the folds differ in shape, or from the number of their rows")]
    Shapes,
    #[error("cross-validation was cancelled")]
    Cancelled,
}

/// Out-of-fold predictions: each row is predicted by the model of the fold that tests it. They suit
/// a confusion matrix, a calibration or the choice of a threshold. The folds run in parallel.
///
/// The results have one row for each of [`rows`](Self::rows).
pub struct OutOfFold<'a, Data: ?Sized> {
    data: &'a Data,
    folds: &'a Folds,
    monitor: &'a dyn Monitor,
}

impl<'a, Data: Rows + Sync + ?Sized> OutOfFold<'a, Data> {
    /// Prepares predictions for `data`, split by `folds`.
    pub fn new(data: &'a Data, folds: &'a Folds) -> Self {
        Self { data, folds, monitor: &Silent }
    }

    /// Reports finished folds to `monitor`, which can also stop a fit that is under way.
    #[must_use]
    pub fn monitor(self, monitor: &'a dyn Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The rows that are predicted, in ascending order. With k-fold splits these are all rows.
    pub fn rows(&self) -> Vec<usize> {
        let mut rows = self.rows_in_fold_order();
        rows.sort_unstable();
        rows
    }

    fn rows_in_fold_order(&self) -> Vec<usize> {
        self.folds.iter().flat_map(|fold| fold.test).collect()
    }

    /// For each fold, fits `learner` on its training rows, and calls `evaluate` with the model and
    /// the test rows.
    ///
    /// # Errors
    /// Fails if the folds were made for another number of rows, the monitor cancels, or a fold
    /// fails. If several folds fail, the error names the first.
    pub fn map<L, T: Send, E: Into<BoxError>>(
        &self,
        learner: &L,
        evaluate: impl Fn(&L::Model, &Data::Owned) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, ValidationError>
    where
        L: Learner<Data::Owned, Error: Into<BoxError>> + Sync,
    {
        self.data.check_rows()?;
        DataError::same_rows("folds", self.data.row_count(), self.folds.rows())?;
        let done = AtomicU64::new(0);
        let cancel = Cancel::new();
        let total = Some(self.folds.count() as u64);
        // A learner's own progress reports become reports of finished folds. A request to stop is
        // remembered, so that it reaches the fits on all threads.
        let fold_monitor = |_: &Progress<'_>| {
            let progress = Progress::new("folds", done.load(Ordering::Relaxed), total);
            if self.monitor.report(&progress).is_break() {
                cancel.cancel();
            }
            cancel.report(&progress)
        };
        let check_cancelled = || match fold_monitor(&Progress::new("folds", 0, total)) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(ValidationError::Cancelled),
        };

        // Probabilities can cost extra training, so they are asked for only once `evaluate` has
        // missed them.
        let needs_probabilities = AtomicBool::new(false);
        let run_fold = |fold: usize| {
            let rows = self.folds.fold(fold);
            loop {
                check_cancelled()?;
                let train = self.data.select_rows(&rows.train);
                let with_probabilities = needs_probabilities.load(Ordering::Relaxed);
                let model = if with_probabilities {
                    learner.fit_for_probabilities(&train, &fold_monitor)
                } else {
                    learner.fit_with(&train, &fold_monitor)
                };
                check_cancelled()?;
                let model =
                    model.map_err(|error| ValidationError::Fit { fold, cause: error.into() })?;
                match evaluate(&model, &self.data.select_rows(&rows.test)).map_err(Into::into) {
                    Ok(result) => {
                        done.fetch_add(1, Ordering::Relaxed);
                        return check_cancelled().map(|()| result);
                    }
                    Err(cause) if !with_probabilities && lacks_probabilities(&cause) => {
                        needs_probabilities.store(true, Ordering::Relaxed);
                    }
                    Err(cause) => return Err(ValidationError::Score { fold, cause }),
                }
            }
        };
        all_or_first_error((0..self.folds.count()).into_par_iter().map(run_fold))
    }

    /// Joins the folds' results, and puts them in the order of the rows.
    fn join<A: Clone, D: RemoveAxis>(
        &self,
        parts: &[Array<A, D>],
    ) -> Result<Array<A, D>, ValidationError> {
        let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
        let joined = concatenate(Axis(0), &views).or(Err(ValidationError::Shapes))?;
        let rows = self.rows_in_fold_order();
        if joined.len_of(Axis(0)) != rows.len() {
            return Err(ValidationError::Shapes);
        }
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_unstable_by_key(|&position| rows[position]);
        Ok(joined.select(Axis(0), &order))
    }
}

fn lacks_probabilities(error: &BoxError) -> bool {
    error.downcast_ref() == Some(&DataError::NoProbabilities)
}

impl<X: Rows + Sync, Y: Rows + Sync> OutOfFold<'_, Dataset<X, Y>> {
    /// The output of [`Predictor::predict`] for each row.
    ///
    /// # Errors
    /// Fails in the same cases as [`map`](Self::map).
    pub fn predictions<L, A, D>(&self, learner: &L) -> Result<Array<A, D>, ValidationError>
    where
        L: Learner<Dataset<X::Owned, Y::Owned>, Error: Into<BoxError>> + Sync,
        L::Model: for<'a> Predictor<&'a X::Owned, Output = Array<A, D>, Error: Into<BoxError>>,
        A: Clone + Send,
        D: RemoveAxis,
    {
        let parts =
            self.map(learner, |model, test| model.predict(&test.inputs).map_err(Into::into))?;
        self.join(&parts)
    }
}

impl<X, Y> OutOfFold<'_, Dataset<X, Y>>
where
    X: Rows + Sync,
    Y: Rows + Table<Cell: Ord + Clone + Sync> + Sync,
{
    /// The classes of the whole data set, in ascending order.
    pub fn classes(&self) -> Vec<Y::Cell> {
        encode_labels(self.data.targets.table()).0
    }

    /// A classifier's `output` for each row, with a column for each of [`classes`](Self::classes).
    /// A class that a fold's training rows lack gets probability 0, or that fold's lowest score.
    ///
    /// # Errors
    /// Fails like [`map`](Self::map), and if the model cannot give that output.
    pub fn class_output<L>(
        &self,
        learner: &L,
        output: ClassOutput,
    ) -> Result<Array2<f64>, ValidationError>
    where
        L: Learner<Dataset<X::Owned, Y::Owned>, Error: Into<BoxError>> + Sync,
        L::Model: Classes<Y::Cell> + for<'a> ClassPredictor<&'a X::Owned, Error: Into<BoxError>>,
    {
        let classes = self.classes();
        let parts =
            self.map(learner, |model, test| output.compute(model, &test.inputs, &classes))?;
        self.join(&parts)
    }

    /// A classifier's predicted label for each row.
    ///
    /// # Errors
    /// Fails in the same cases as [`map`](Self::map).
    pub fn labels<L>(&self, learner: &L) -> Result<Array1<Y::Cell>, ValidationError>
    where
        L: Learner<Dataset<X::Owned, Y::Owned>, Error: Into<BoxError>> + Sync,
        L::Model: Classes<Y::Cell> + for<'a> ClassPredictor<&'a X::Owned, Error: Into<BoxError>>,
    {
        let classes = self.classes();
        let table = self.class_output(learner, ClassOutput::Labels)?;
        Ok(table.rows().into_iter().map(|row| classes[argmax(row)].clone()).collect())
    }
}

impl<Data: ?Sized> fmt::Debug for OutOfFold<'_, Data> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OutOfFold").field("folds", &self.folds.count()).finish_non_exhaustive()
    }
}
