//! A trained ranker, and its file.

use std::path::Path;

use faultwise_core::model_file::{self, Stored};
use faultwise_core::ndarray::ArrayView2;
use faultwise_core::{
    DataError, Learner, Monitor, OutOfFold, Predictor, Seed, Silent, check_finite,
};
use faultwise_svm::{Classifier, Regressor};
use serde::{Deserialize, Serialize};

use super::error::RankError;
use super::features;
use super::labelled::{Labelled, program_folds, program_names};
use super::logistic::{self, LogisticModel};
use super::method::Method;
use super::paper::{self, Scaled};
use super::suspects::Suspects;
use crate::{Invariant, ReadError};

/// The fitted model of each [`Method`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Model {
    Logistic(LogisticModel),
    Svr(Scaled<Regressor>),
    Svc(Scaled<Classifier<bool>>),
}

/// Scores invariants: the higher, the likelier to reveal a fault. [`predict`](Predictor::predict) takes
/// the rows of one program, as in [`Labelled`]. It is saved with [`model_file::save`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unvalidated")]
pub struct Ranker {
    trained_on: String,
    model: Model,
}

/// A [`Ranker`] as it is read from a file, before its number of inputs is checked.
#[derive(Deserialize)]
struct Unvalidated {
    trained_on: String,
    model: Model,
}

impl TryFrom<Unvalidated> for Ranker {
    type Error = DataError;

    fn try_from(Unvalidated { trained_on, model }: Unvalidated) -> Result<Self, DataError> {
        let ranker = Self { trained_on, model };
        let width = match &ranker.model {
            Model::Logistic(logistic) => logistic.weights.len(),
            Model::Svr(Scaled { scaler, .. }) | Model::Svc(Scaled { scaler, .. }) => {
                scaler.columns()
            }
        };
        DataError::same_columns("model's inputs", ranker.method().width(), width)?;
        Ok(ranker)
    }
}

impl Stored for Ranker {
    const KIND: &'static str = "invariants/ranker";
    const VERSION: u32 = 2;
}

/// An invariant with its score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranked<'a> {
    /// The invariant.
    pub invariant: &'a Invariant,
    /// Higher is more suspicious. Scores are comparable only within one program.
    pub score: f64,
    /// What raises the score most, in a few words. Only the default method has reasons.
    pub reasons: Vec<&'static str>,
}

impl Ranker {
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

    /// Adds a description of the training programs to [`trained_on`](Self::trained_on).
    #[must_use]
    pub fn about(self, programs: &str) -> Self {
        Self { trained_on: format!("{programs} ({})", self.trained_on), ..self }
    }

    /// A description of its training data. It may do no better than chance on other sorts of program.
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
        let inputs = self.method().inputs(suspects);
        let invariants = suspects.invariants().all();
        if invariants.is_empty() {
            return Ok(Vec::new());
        }
        let top_features = match &self.model {
            Model::Logistic(logistic) => logistic.top_features(inputs),
            _ => vec![Vec::new(); invariants.len()],
        };
        let mut ranked: Vec<_> = (invariants.iter().zip(self.predict(inputs)?).zip(top_features))
            .map(|((invariant, score), top_features)| Ranked {
                invariant,
                score,
                reasons: top_features.into_iter().map(features::reason).collect(),
            })
            .collect();
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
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
            Model::Logistic(logistic) => Ok(logistic.scores(inputs)),
            Model::Svr(svr) => svr.scores(inputs),
            Model::Svc(svc) => svc.scores(inputs),
        }
    }
}

impl Method {
    /// Scores each pair with a ranker that was trained without any version of its program. The programs
    /// are assigned to folds at random.
    ///
    /// # Errors
    /// There are fewer than two folds or more folds than programs, or a fold cannot be trained.
    pub fn held_out_scores(
        self,
        pairs: &[Labelled],
        folds: usize,
        seed: impl Into<Seed>,
    ) -> Result<Vec<Vec<f64>>, RankError> {
        let folds = program_folds(pairs, folds, seed.into())?;
        let score = |ranker: &Ranker, pair: &Labelled| {
            if pair.labels.is_empty() { Ok(Vec::new()) } else { ranker.predict(pair.inputs.view()) }
        };
        let by_fold = OutOfFold::new(pairs, &folds).map(&OnFold(self), |ranker, test| {
            test.iter().map(|pair| score(ranker, pair)).collect::<Result<Vec<_>, _>>()
        })?;
        let mut scores = vec![Vec::new(); pairs.len()];
        let tested = folds.iter().flat_map(|fold| fold.test);
        for (pair, pair_scores) in tested.zip(by_fold.into_iter().flatten()) {
            scores[pair] = pair_scores;
        }
        Ok(scores)
    }
}

/// A method as a learner of the `Vec` that a fold holds. If `Method` itself had that second
/// implementation, its callers' arguments would no longer coerce to slices.
struct OnFold(Method);

impl Learner<Vec<Labelled>> for OnFold {
    type Model = Ranker;
    type Error = RankError;

    fn fit(&self, pairs: &Vec<Labelled>) -> Result<Ranker, RankError> {
        self.0.fit(pairs)
    }
}

impl Learner<[Labelled]> for Method {
    type Model = Ranker;
    type Error = RankError;

    fn fit(&self, pairs: &[Labelled]) -> Result<Ranker, RankError> {
        self.fit_with(pairs, &Silent)
    }

    fn fit_with(&self, pairs: &[Labelled], monitor: &dyn Monitor) -> Result<Ranker, RankError> {
        for Labelled { inputs, labels, .. } in pairs {
            DataError::same_rows("labels", inputs.nrows(), labels.len())?;
            DataError::same_columns("inputs", self.width(), inputs.ncols())?;
            if !labels.is_empty() {
                check_finite("inputs", inputs.view())?;
            }
        }
        let model = match self {
            Self::Logistic => Model::Logistic(logistic::fit(pairs, monitor)?),
            Self::Svr => Model::Svr(paper::fit_svr(pairs, monitor)?),
            Self::Svc => Model::Svc(paper::fit_svc(pairs, monitor)?),
        };
        let programs = program_names(pairs).len();
        let trained_on = format!("{} buggy and fixed pairs of {programs} programs", pairs.len());
        Ok(Ranker { trained_on, model })
    }
}
