//! The ways to train a ranker.

use std::collections::BTreeSet;
use std::str::FromStr;

use faultwise_core::ndarray::{Array2, ArrayView2, Axis, concatenate};
use faultwise_core::{
    DataError, Dataset, InvalidSetting, Learner, Predictor, Seed, UnknownMethod,
    all_or_first_error, check_finite, method_named,
};
use foldhash::HashMap;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::features::FEATURES;
use super::ranker::Model;
use super::slots::SLOTS;
use super::{Label, Pair, RankError, Ranker, Suspects, logistic, paper};
use crate::Detector;
use crate::detect::MAX_DISTINCT;

/// How to train a [`Ranker`]. [`fit`](Learner::fit) takes a [`Labelled`] for each pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// A logistic model of how an invariant differs from the others of its program, in its form, its
    /// evidence and its variables.
    #[default]
    Logistic,
    /// The paper's ranker: an epsilon-SVR on the 44 slots, with LIBSVM's defaults.
    Svr,
    /// The paper's classifier: a C-SVC on the 44 slots. A positive score flags an invariant. The classes
    /// are balanced, because with LIBSVM's equal weights it flags none.
    Svc,
}

/// The invariants of one pair, in numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Labelled {
    /// Versions of one program stay in one fold.
    pub program: String,
    /// A row for each invariant: for the paper's methods, its 44 slots.
    pub inputs: Array2<f64>,
    /// Whether each reveals the fault.
    pub labels: Vec<bool>,
}

impl Method {
    /// All methods.
    pub const ALL: &[Self] = &[Self::Logistic, Self::Svr, Self::Svc];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Logistic => "logistic",
            Self::Svr => "svr",
            Self::Svc => "svc",
        }
    }

    /// The detector whose invariants it is meant to rank.
    ///
    /// That of the default method also reports sets of up to eight values. Such a set says little of
    /// other inputs, but a fix runs on the same ones, and breaks it as soon as it changes a value.
    pub fn detector(self) -> Detector {
        match self {
            Self::Logistic => Detector::new().largest_set(MAX_DISTINCT - 1),
            Self::Svr | Self::Svc => Detector::new(),
        }
    }

    /// The label that it learns.
    fn label(self) -> Label {
        if self == Self::Logistic { Label::BrokenByFixed } else { Label::FaultRevealing }
    }

    /// What it learns from a pair.
    pub fn labelled(self, pair: &Pair) -> Labelled {
        Labelled {
            program: pair.program().to_owned(),
            inputs: self.inputs(pair.suspects()).to_owned(),
            labels: pair.labels(self.label()).to_vec(),
        }
    }

    pub(super) fn inputs(self, suspects: &Suspects) -> ArrayView2<'_, f64> {
        if self == Self::Logistic { suspects.features.view() } else { suspects.slots.view() }
    }

    pub(super) fn width(self) -> usize {
        if self == Self::Logistic { FEATURES } else { SLOTS }
    }

    /// Each pair's scores, from a ranker that saw no version of its program. Seed 0 deals the programs
    /// into folds in the order of their names, and any other at random.
    ///
    /// # Errors
    /// There are fewer than two folds or more than programs, or a fold cannot be trained.
    pub fn held_out_scores(
        self,
        pairs: &[Labelled],
        folds: usize,
        seed: impl Into<Seed>,
    ) -> Result<Vec<Vec<f64>>, RankError> {
        held_out(pairs, folds, seed.into(), |train| {
            let ranker = self.fit(train)?;
            Ok(move |pair: &Labelled| ranker.predict(pair.inputs.view()))
        })
    }
}

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        method_named(name, Self::ALL, Self::name)
    }
}

pub(super) fn program_names(pairs: &[Labelled]) -> Vec<&str> {
    BTreeSet::from_iter(pairs.iter().map(|pair| &*pair.program)).into_iter().collect()
}

pub(super) fn held_out<Score: Fn(&Labelled) -> Result<Vec<f64>, RankError> + Send>(
    pairs: &[Labelled],
    folds: usize,
    seed: Seed,
    fit: impl Fn(&[Labelled]) -> Result<Score, RankError> + Sync,
) -> Result<Vec<Vec<f64>>, RankError> {
    let mut programs = program_names(pairs);
    InvalidSetting::at_least("folds", folds, 2)?;
    InvalidSetting::at_least("the number of programs", programs.len(), folds)?;
    if seed != Seed::default() {
        programs.shuffle(&mut seed.rng());
    }
    let fold_of: HashMap<&str, usize> = programs.into_iter().zip((0..folds).cycle()).collect();
    let without = |fold| {
        let others = pairs.iter().filter(|pair| fold_of[&*pair.program] != fold);
        fit(&Vec::from_iter(others.cloned()))
    };
    let fitted = all_or_first_error((0..folds).into_par_iter().map(without))?;
    let score = |pair: &Labelled| match pair.labels.is_empty() {
        true => Ok(Vec::new()),
        false => fitted[fold_of[&*pair.program]](pair),
    };
    pairs.iter().map(score).collect()
}

/// All pairs' rows, as `prepare` makes them, each with the `weight` for its pair's size.
pub(super) fn stacked(
    pairs: &[Labelled],
    prepare: impl Fn(ArrayView2<'_, f64>) -> Array2<f64>,
    weight: impl Fn(f64) -> f64,
) -> Result<Dataset<Array2<f64>, Vec<bool>>, RankError> {
    let labels: Vec<bool> = pairs.iter().flat_map(|pair| pair.labels.iter().copied()).collect();
    let revealing = labels.iter().filter(|&&label| label).count();
    if revealing == 0 || revealing == labels.len() {
        return Err(RankError::OneSided { revealing, invariants: labels.len() });
    }
    let inputs: Vec<_> = pairs.iter().map(|pair| prepare(pair.inputs.view())).collect();
    let inputs = concatenate(Axis(0), &Vec::from_iter(inputs.iter().map(|rows| rows.view())));
    let weights =
        pairs.iter().flat_map(|pair| vec![weight(pair.labels.len() as f64); pair.labels.len()]);
    Ok(Dataset::new(inputs.map_err(|_| DataError::NoRows)?, labels)
        .weighted(Vec::from_iter(weights)))
}

impl Learner<[Labelled]> for Method {
    type Model = Ranker;
    type Error = RankError;

    fn fit(&self, pairs: &[Labelled]) -> Result<Ranker, RankError> {
        for Labelled { inputs, labels, .. } in pairs {
            DataError::same_rows("labels", inputs.nrows(), labels.len())?;
            DataError::same_columns("inputs", self.width(), inputs.ncols())?;
            if !labels.is_empty() {
                check_finite("inputs", inputs.view())?;
            }
        }
        let model = match self {
            Self::Logistic => Model::Logistic(logistic::fit(pairs)?),
            Self::Svr => Model::Svr(paper::fit_svr(pairs)?),
            Self::Svc => Model::Svc(paper::fit_svc(pairs)?),
        };
        let counts = (pairs.len(), program_names(pairs).len());
        Ok(Ranker::new(
            model,
            format!("{} buggy and fixed pairs of {} programs", counts.0, counts.1),
        ))
    }
}
