//! A model of any kind, and what `svm-predict` does with it.

use std::io::{self, Write};

use faultwise_core::Predictor;
use ndarray::{Array2, Axis, stack};

use super::examples::index_of;
use super::{Examples, ExamplesError, General};
use crate::{Classifier, Equivalent, Kernel, Machine, Region, Regressor, SvmError};

/// LIBSVM's five machines, in the order of `-s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Kind {
    CSvc,
    NuSvc,
    OneClass,
    EpsilonSvr,
    NuSvr,
}

impl Kind {
    pub(super) const ALL: [Self; 5] =
        [Self::CSvc, Self::NuSvc, Self::OneClass, Self::EpsilonSvr, Self::NuSvr];

    /// The `svm_type` of a model file.
    pub fn name(self) -> &'static str {
        ["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"][self as usize]
    }

    /// Whether it predicts amounts.
    pub fn is_regression(self) -> bool {
        matches!(self, Self::EpsilonSvr | Self::NuSvr)
    }

    /// Whether it tells classes apart.
    pub(super) fn has_classes(self) -> bool {
        matches!(self, Self::CSvc | Self::NuSvc)
    }
}

/// One of the three types of model.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the types say it")]
pub enum Fitted {
    Classifier(Classifier<i32>),
    Region(Region),
    Regressor(Regressor),
}

/// What a model file holds. Make one of your own model with `Model::from(Fitted::Classifier(model))`.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(super) kind: Kind,
    pub(super) fitted: Fitted,
}

impl From<Fitted> for Model {
    fn from(fitted: Fitted) -> Self {
        let mut model = Self { kind: Kind::OneClass, fitted };
        let problem = model.machine().report().and_then(|report| report.problems.first());
        model.kind = match (&model.fitted, problem.and_then(|problem| problem.equivalent)) {
            (Fitted::Classifier(_), Some(Equivalent::C(_))) => Kind::NuSvc,
            (Fitted::Classifier(_), _) => Kind::CSvc,
            (Fitted::Regressor(_), Some(Equivalent::Epsilon(_))) => Kind::NuSvr,
            (Fitted::Regressor(_), _) => Kind::EpsilonSvr,
            (Fitted::Region(_), _) => Kind::OneClass,
        };
        model
    }
}

impl Model {
    /// Which machine it is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The model itself, which also predicts for arrays.
    pub fn fitted(&self) -> &Fitted {
        &self.fitted
    }

    /// The support vectors, their coefficients, and how training went.
    pub fn machine(&self) -> &Machine {
        match &self.fitted {
            Fitted::Classifier(model) => &model.machine,
            Fitted::Region(model) => &model.machine,
            Fitted::Regressor(model) => &model.machine,
        }
    }

    pub(super) fn machine_mut(&mut self) -> &mut Machine {
        match &mut self.fitted {
            Fitted::Classifier(model) => &mut model.machine,
            Fitted::Region(model) => &mut model.machine,
            Fitted::Regressor(model) => &mut model.machine,
        }
    }

    /// Whether it was trained with `-b 1`.
    pub fn has_probabilities(&self) -> bool {
        match &self.fitted {
            Fitted::Classifier(model) => model.sigmoids.is_some(),
            Fitted::Region(model) => model.marks.is_some(),
            Fitted::Regressor(model) => model.error_scale.is_some(),
        }
    }

    /// [`Report::warning`](crate::Report::warning), with features numbered as in the files.
    pub fn warning(&self) -> Option<String> {
        self.machine().report()?.warning_with(|column| format!("feature {}", index_of(column)))
    }

    /// Predicts as `svm-predict` does, with `-b 1` if `probabilities`. An outlier is -1.
    ///
    /// # Errors
    /// The model has no probabilities, or a row's values are far too large.
    pub fn predict(
        &self,
        examples: &Examples,
        probabilities: bool,
    ) -> Result<Predictions, ExamplesError> {
        let (inputs, machine) = (examples.inputs(), self.machine());
        let needed = (0..machine.vectors.rows())
            .flat_map(|row| machine.vectors.row(row).iter())
            .map(|cell| cell.0 + 1);
        if machine.kernel == Kernel::Precomputed {
            examples.check_kernel_rows(needed.max().unwrap_or(0))?;
        }
        let predict = || match &self.fitted {
            _ if probabilities && !self.has_probabilities() => Err(SvmError::NoProbabilities),
            Fitted::Classifier(model) if probabilities => {
                let chances = model.probabilities(inputs)?;
                let labels =
                    model.most_probable(&chances).iter().map(|&class| class.into()).collect();
                let names: String = model.classes.iter().map(|class| format!(" {class}")).collect();
                Ok(Predictions {
                    labels,
                    probabilities: Some(chances),
                    header: format!("labels{names}"),
                })
            }
            Fitted::Classifier(model) => {
                Ok(Predictions::plain(model.vote(inputs)?.iter().map(|&class| class.into())))
            }
            Fitted::Regressor(model) => Ok(Predictions::plain(model.predict(inputs)?)),
            Fitted::Region(model) => {
                let decisions = model.decision_values(inputs)?;
                let normal = model
                    .marks
                    .filter(|_| probabilities)
                    .map(|marks| decisions.mapv(|it| marks.chance(it)));
                let both = normal.and_then(|normal| {
                    stack(Axis(1), &[normal.view(), (1.0 - &normal).view()]).ok()
                });
                let labels =
                    decisions.iter().map(|&it| if it > 0.0 { 1.0 } else { -1.0 }).collect();
                Ok(Predictions {
                    labels,
                    probabilities: both,
                    header: "label normal outlier".into(),
                })
            }
        };
        predict().map_err(|cause| examples.blame(cause))
    }
}

/// What `svm-predict` writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// A class or an amount for each row.
    pub labels: Vec<f64>,
    /// For each row, the probability of each class, or of being normal and of being an outlier.
    pub probabilities: Option<Array2<f64>>,
    header: String,
}

impl Predictions {
    fn plain(labels: impl IntoIterator<Item = f64>) -> Self {
        Self { labels: labels.into_iter().collect(), probabilities: None, header: String::new() }
    }

    /// Writes the output file.
    ///
    /// # Errors
    /// Whatever `out` reports.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(probabilities) = &self.probabilities else {
            return self
                .labels
                .iter()
                .try_for_each(|&label| writeln!(out, "{}", General(label, 17)));
        };
        writeln!(out, "{}", self.header)?;
        self.labels.iter().zip(probabilities.rows()).try_for_each(|(&label, chances)| {
            write!(out, "{}", General(label, 17))?;
            chances.iter().try_for_each(|&chance| write!(out, " {}", General(chance, 6)))?;
            writeln!(out)
        })
    }
}

/// The figures by which LIBSVM's programs judge predictions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agreement {
    /// The number of rows.
    pub rows: usize,
    /// How many were predicted exactly.
    pub correct: usize,
    /// The mean of the squared errors.
    pub mean_squared_error: f64,
    /// The square of Pearson's correlation, which is NaN if either side is constant.
    pub squared_correlation: f64,
}

impl Agreement {
    /// Compares as many rows as both have.
    pub fn of(predicted: &[f64], actual: &[f64]) -> Self {
        let pairs =
            || predicted.iter().zip(actual).map(|(&predicted, &actual)| (predicted, actual));
        let rows = pairs().len();
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            pairs().map(|(p, a)| term(p, a)).sum::<f64>() / rows as f64
        };
        let (ours, theirs) = (mean(&|p, _| p), mean(&|_, a| a));
        let variances = mean(&|p, _| (p - ours).powi(2)) * mean(&|_, a| (a - theirs).powi(2));
        Self {
            rows,
            correct: pairs().filter(|(predicted, actual)| predicted == actual).count(),
            mean_squared_error: mean(&|p, a| (p - a).powi(2)),
            squared_correlation: mean(&|p, a| (p - ours) * (a - theirs)).powi(2) / variances,
        }
    }

    /// The share of rows that were predicted exactly.
    pub fn accuracy(&self) -> f64 {
        self.correct as f64 / self.rows as f64
    }
}
