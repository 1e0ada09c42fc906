//! A trained ranker, and its file.

use std::path::Path;

use faultwise_core::model_file::{self, Stored};
use faultwise_core::ndarray::ArrayView2;
use faultwise_core::{DataError, Predictor, check_finite};
use faultwise_svm::{Classifier, Regressor};
use serde::{Deserialize, Serialize};

use super::logistic::Weights;
use super::paper::Scaled;
use super::{Method, RankError, Suspects, features};
use crate::{Invariant, ReadError};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Model {
    Logistic(Weights),
    Svr(Scaled<Regressor>),
    Svc(Scaled<Classifier<bool>>),
}

/// Scores invariants: the higher, the likelier to reveal a fault. [`predict`](Predictor::predict) takes
/// the rows of one program, as in [`Labelled`](super::Labelled). It is saved with [`model_file::save`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Ranker {
    trained_on: String,
    model: Model,
}

#[derive(Deserialize)]
struct Unchecked {
    trained_on: String,
    model: Model,
}

impl TryFrom<Unchecked> for Ranker {
    type Error = DataError;

    fn try_from(Unchecked { trained_on, model }: Unchecked) -> Result<Self, DataError> {
        let ranker = Self { trained_on, model };
        let (Model::Logistic(Weights { weights: numbers, .. })
        | Model::Svr(Scaled { scales: numbers, .. })
        | Model::Svc(Scaled { scales: numbers, .. })) = &ranker.model;
        DataError::same_columns("model's inputs", ranker.method().width(), numbers.len())?;
        Ok(ranker)
    }
}

impl Stored for Ranker {
    const KIND: &'static str = "invariants/ranker";
    const VERSION: u32 = 1;
}

/// An invariant with its score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranked<'a> {
    /// The invariant.
    pub invariant: &'a Invariant,
    /// Higher is more suspicious. Scores order the invariants of one program, and no more.
    pub score: f64,
    /// What raises the score most, in a few words. Only the default method has reasons.
    pub reasons: Vec<&'static str>,
}

impl Ranker {
    pub(super) fn new(model: Model, trained_on: String) -> Self {
        Self { trained_on, model }
    }

    /// The default method, trained on small C and Python exercises: students' programs from ITSP (Yi,
    /// Ahmed, Karkare, Tan and Roychoudhury) and programs from QuixBugs (Koppel and others).
    pub fn pretrained() -> Self {
        model_file::from_bytes(include_bytes!("pretrained.json")).expect("a test loads this file")
    }

    /// Reads a file that [`model_file::save`] wrote. It may be compressed, and `-` is standard input.
    ///
    /// # Errors
    /// It cannot be read, holds something else, or comes from a newer release.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        crate::invariants::load(path.as_ref())
    }

    /// Adds to [`trained_on`](Self::trained_on) what sort of programs they were.
    #[must_use]
    pub fn about(self, programs: &str) -> Self {
        Self { trained_on: format!("{programs} ({})", self.trained_on), ..self }
    }

    /// What it learned from, in words. It may do no better than chance on other sorts of program.
    pub fn trained_on(&self) -> &str {
        &self.trained_on
    }

    /// How it was trained.
    pub fn method(&self) -> Method {
        match self.model {
            Model::Logistic(_) => Method::Logistic,
            Model::Svr(_) => Method::Svr,
            Model::Svc(_) => Method::Svc,
        }
    }

    /// The invariants, the most suspicious first. Ties keep their order.
    ///
    /// # Errors
    /// The model was edited, and does not fit its method.
    pub fn rank<'a>(&self, suspects: &'a Suspects) -> Result<Vec<Ranked<'a>>, RankError> {
        let (inputs, invariants) = (self.method().inputs(suspects), suspects.invariants().all());
        if invariants.is_empty() {
            return Ok(Vec::new());
        }
        let strongest = match &self.model {
            Model::Logistic(weights) => weights.strongest(inputs),
            _ => vec![Vec::new(); invariants.len()],
        };
        let mut ranked: Vec<_> = (invariants.iter().zip(self.predict(inputs)?).zip(strongest))
            .map(|((invariant, score), strongest)| Ranked {
                invariant,
                score,
                reasons: strongest.into_iter().map(features::reason).collect(),
            })
            .collect();
        ranked.sort_by(|one, other| other.score.total_cmp(&one.score));
        Ok(ranked)
    }
}

impl Predictor<ArrayView2<'_, f64>> for Ranker {
    type Output = Vec<f64>;
    type Error = RankError;

    fn predict(&self, inputs: ArrayView2<'_, f64>) -> Result<Vec<f64>, RankError> {
        check_finite("inputs", inputs)?;
        DataError::same_columns("inputs", self.method().width(), inputs.ncols())?;
        match &self.model {
            Model::Logistic(weights) => Ok(weights.scores(inputs)),
            Model::Svr(svr) => svr.scores(inputs),
            Model::Svc(svc) => svc.scores(inputs),
        }
    }
}
