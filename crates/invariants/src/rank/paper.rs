//! The SVMs of Yang, Liu and Sun (2010). The paper gives no settings, so they use LIBSVM's
//! defaults. Each feature, or *slot* in the paper's words, is scaled to the range from 0 to 1.

use faultwise_core::ndarray::{Array2, ArrayView2};
use faultwise_core::{
    Dataset, Learner, MinMax, Monitor, Predictor, Scaler, Transform, Transformer,
};
use faultwise_svm::{Classifier, Regressor, Scaling, Svc, Svr};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::error::RankError;
use super::labelled::{Labelled, to_dataset};

/// A buggy program weighs at most as much as this many invariants, so that large ones do not
/// dominate.
const MAX_WEIGHT: f64 = 40.0;

/// An SVM with the scaling of its inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scaled<Machine> {
    #[serde(alias = "scales", deserialize_with = "read_scaler")]
    pub(super) scaler: Scaler,
    machine: Machine,
}

/// Reads a scaler, or the divisor of each slot that a file of version 1 has in its place.
fn read_scaler<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Scaler, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "the scaling of the slots is invalid")]
    enum StoredScaler {
        Divisors(Vec<f64>),
        Scaler(Scaler),
    }
    match StoredScaler::deserialize(deserializer)? {
        StoredScaler::Scaler(scaler) => Ok(scaler),
        StoredScaler::Divisors(divisors) => {
            let factors = divisors.iter().map(|divisor| divisor.recip()).collect();
            Scaler::new(vec![0.0; divisors.len()], factors).map_err(de::Error::custom)
        }
    }
}

type Data = Dataset<Array2<f64>, Vec<bool>>;

/// Joins the training data and scales it.
fn scaled(pairs: &[Labelled]) -> Result<(Scaler, Data), RankError> {
    let data = to_dataset(pairs, |slots| slots.to_owned(), |rows| (MAX_WEIGHT / rows).min(1.0))?;
    let scaler = MinMax::new().fit_inputs(data.inputs.view(), None)?;
    let inputs = scaler.transform(data.inputs.view())?;
    Ok((scaler, Dataset { inputs, ..data }))
}

pub(super) fn fit_svr(
    pairs: &[Labelled],
    monitor: &dyn Monitor,
) -> Result<Scaled<Regressor>, RankError> {
    let (scaler, Dataset { inputs, targets, weights }) = scaled(pairs)?;
    let targets: Vec<f64> = targets.into_iter().map(|label| u8::from(label).into()).collect();
    let svr = Svr::new().scale_inputs(Scaling::None).scale_targets(Scaling::None);
    Ok(Scaled { scaler, machine: svr.fit_with(&Dataset { inputs, targets, weights }, monitor)? })
}

pub(super) fn fit_svc(
    pairs: &[Labelled],
    monitor: &dyn Monitor,
) -> Result<Scaled<Classifier<bool>>, RankError> {
    let (scaler, data) = scaled(pairs)?;
    let svc = Svc::new().scale_inputs(Scaling::None).balanced(true).first_class(true);
    Ok(Scaled { scaler, machine: svc.fit_with(&data, monitor)? })
}

impl Scaled<Regressor> {
    pub(super) fn scores(&self, slots: ArrayView2<'_, f64>) -> Result<Vec<f64>, RankError> {
        Ok(self.machine.predict(self.scaler.transform(slots)?)?.to_vec())
    }
}

impl Scaled<Classifier<bool>> {
    pub(super) fn scores(&self, slots: ArrayView2<'_, f64>) -> Result<Vec<f64>, RankError> {
        let values = self.machine.decision_values(self.scaler.transform(slots)?)?;
        Ok(values.into_iter().collect())
    }
}
