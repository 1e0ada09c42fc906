//! The SVMs of Yang, Liu and Sun (2010). The paper gives no settings, so they use LIBSVM's
//! defaults. Each feature, or *slot* in the paper's words, is scaled to a range of 1.

use faultwise_core::ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use faultwise_core::{Dataset, Learner, Predictor};
use faultwise_svm::{Classifier, Regressor, Scaling, Svc, Svr};
use serde::{Deserialize, Serialize};

use super::error::RankError;
use super::labelled::{Labelled, to_dataset};

/// A buggy program weighs at most as much as this many invariants, so that large ones do not
/// dominate.
const MAX_WEIGHT: f64 = 40.0;

/// An SVM with the scaling of its inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scaled<Machine> {
    /// What each slot is divided by.
    pub(super) scales: Vec<f64>,
    machine: Machine,
}

type Data = Dataset<Array2<f64>, Vec<bool>>;

/// Joins the training data and scales it. Returns the divisor of each slot, and the scaled data.
fn scaled(pairs: &[Labelled]) -> Result<(Vec<f64>, Data), RankError> {
    let mut data =
        to_dataset(pairs, |slots| slots.to_owned(), |rows| (MAX_WEIGHT / rows).min(1.0))?;
    let min = data.inputs.fold_axis(Axis(0), f64::INFINITY, |min, &slot| slot.min(*min));
    let max = data.inputs.fold_axis(Axis(0), 0.0, |max, &slot| slot.max(*max));
    // The kernel depends only on differences, so the slots need not be shifted.
    let scales = (max - min).mapv(|range| range.max(1.0));
    data.inputs /= &scales;
    Ok((scales.to_vec(), data))
}

pub(super) fn fit_svr(pairs: &[Labelled]) -> Result<Scaled<Regressor>, RankError> {
    let (scales, Dataset { inputs, targets, weights }) = scaled(pairs)?;
    let targets: Vec<f64> = targets.into_iter().map(|label| u8::from(label).into()).collect();
    Ok(Scaled {
        scales,
        machine: Svr::new()
            .scale_inputs(Scaling::None)
            .scale_targets(Scaling::None)
            .fit(&Dataset { inputs, targets, weights })?,
    })
}

pub(super) fn fit_svc(pairs: &[Labelled]) -> Result<Scaled<Classifier<bool>>, RankError> {
    let (scales, data) = scaled(pairs)?;
    Ok(Scaled {
        scales,
        machine: Svc::new()
            .scale_inputs(Scaling::None)
            .balanced(true)
            .first_class(true)
            .fit(&data)?,
    })
}

impl Scaled<Regressor> {
    pub(super) fn scores(&self, slots: ArrayView2<'_, f64>) -> Result<Vec<f64>, RankError> {
        Ok(self.machine.predict(&slots / &ArrayView1::from(&self.scales))?.to_vec())
    }
}

impl Scaled<Classifier<bool>> {
    pub(super) fn scores(&self, slots: ArrayView2<'_, f64>) -> Result<Vec<f64>, RankError> {
        let values = self.machine.decision_values(&slots / &ArrayView1::from(&self.scales))?;
        Ok(values.into_iter().collect())
    }
}
