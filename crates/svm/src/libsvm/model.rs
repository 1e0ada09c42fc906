//! A model of any of LIBSVM's types, and prediction as `svm-predict` does it.

use faultwise_core::{Predictor, argmax};
use faultwise_math::SparseRows;
use ndarray::{Axis, stack};

use super::examples::index_of_column;
use super::{Examples, ExamplesError, Predictions, SvmType};
use crate::{Classifier, EquivalentParameter, Kernel, Machine, Region, Regressor, SvmError};

/// The library's model inside a [`Model`].
#[derive(Clone, Debug, PartialEq)]
pub enum Fitted {
    /// A C-SVC or nu-SVC.
    Classifier(Classifier<i32>),
    /// A one-class SVM.
    Region(Region),
    /// An epsilon-SVR or nu-SVR.
    Regressor(Regressor),
}

/// The content of a LIBSVM model file. To save a model that you fitted yourself in that format,
/// convert it with `Model::from(Fitted::Classifier(model))`.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(super) svm_type: SvmType,
    pub(super) fitted: Fitted,
}

impl From<Fitted> for Model {
    fn from(fitted: Fitted) -> Self {
        // Only the nu formulations report an equivalent C or epsilon.
        let equivalent = |machine: &Machine| machine.report()?.problems.first()?.equivalent;
        let svm_type = match &fitted {
            Fitted::Classifier(model) => match equivalent(&model.machine) {
                Some(EquivalentParameter::C(_)) => SvmType::NuSvc,
                _ => SvmType::CSvc,
            },
            Fitted::Regressor(model) => match equivalent(&model.machine) {
                Some(EquivalentParameter::Epsilon(_)) => SvmType::NuSvr,
                _ => SvmType::EpsilonSvr,
            },
            Fitted::Region(_) => SvmType::OneClass,
        };
        Self { svm_type, fitted }
    }
}

impl Model {
    /// The type of machine.
    pub fn svm_type(&self) -> SvmType {
        self.svm_type
    }

    /// The library's model, which also predicts for arrays.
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

    /// Like [`Report::warning`](crate::Report::warning), with features numbered as in data files.
    pub fn warning(&self) -> Option<String> {
        let report = self.machine().report()?;
        report.warning_with(|column| format!("feature {}", index_of_column(column)))
    }

    /// Predicts as `svm-predict` does, with `-b 1` if `probabilities` is true. An outlier gets the
    /// label -1.
    ///
    /// # Errors
    /// The model has no probabilities, or a row's values are far too large.
    pub fn predict(
        &self,
        examples: &Examples,
        probabilities: bool,
    ) -> Result<Predictions, ExamplesError> {
        let Machine { kernel, vectors, .. } = self.machine();
        if *kernel == Kernel::Precomputed {
            let columns = (0..vectors.rows()).flat_map(|row| vectors.row(row).iter());
            let max_index = columns.map(|(column, _)| column + 1).max().unwrap_or(0);
            examples.check_kernel_rows_reach(max_index)?;
        }
        self.predict_rows(examples.inputs(), probabilities)
            .map_err(|cause| ExamplesError::new(examples, cause))
    }

    fn predict_rows(
        &self,
        inputs: &SparseRows<f64>,
        with_probabilities: bool,
    ) -> Result<Predictions, SvmError> {
        if with_probabilities && !self.has_probabilities() {
            return Err(SvmError::NoProbabilities);
        }
        match &self.fitted {
            Fitted::Classifier(model) if with_probabilities => {
                let probabilities = model.probabilities(inputs)?;
                let most_probable = |row| f64::from(model.classes[argmax(row)]);
                let labels = probabilities.rows().into_iter().map(most_probable).collect();
                let classes: String =
                    model.classes.iter().map(|class| format!(" {class}")).collect();
                let header = format!("labels{classes}");
                Ok(Predictions { labels, probabilities: Some(probabilities), header })
            }
            Fitted::Classifier(model) => Ok(Predictions::without_probabilities(
                model.vote(inputs)?.into_iter().map(f64::from),
            )),
            Fitted::Regressor(model) => {
                Ok(Predictions::without_probabilities(model.predict(inputs)?))
            }
            Fitted::Region(model) => {
                let decisions = model.decision_values(inputs)?;
                let labels = decisions
                    .iter()
                    .map(|&decision| if decision > 0.0 { 1.0 } else { -1.0 })
                    .collect();
                let mut probabilities = None;
                if with_probabilities && let Some(marks) = model.marks {
                    let normal = decisions.mapv(|decision| marks.probability(decision));
                    let outlier = 1.0 - &normal;
                    probabilities = stack(Axis(1), &[normal.view(), outlier.view()]).ok();
                }
                Ok(Predictions { labels, probabilities, header: "label normal outlier".into() })
            }
        }
    }
}
