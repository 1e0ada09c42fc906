//! The ways to train a ranker.
//!
//! "The paper" is Yang, Liu and Sun (2010), and "slots" is its word for features.

use std::str::FromStr;

use faultwise_core::ndarray::ArrayView2;
use faultwise_core::{UnknownMethod, method_named};

use super::features::FEATURES;
use super::labelled::Labelled;
use super::pairs::{Label, Pair};
use super::slots::SLOTS;
use super::suspects::Suspects;
use crate::detect::{Detector, MAX_DISTINCT};

/// How to train a [`Ranker`](super::Ranker). [`fit`](crate::Learner::fit) takes a [`Labelled`] for each pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// A logistic regression on how an invariant differs from the others of its program, in its form,
    /// its evidence and its variables.
    #[default]
    Logistic,
    /// The paper's ranker: an epsilon-SVR on the 44 slots, with LIBSVM's defaults.
    Svr,
    /// The paper's classifier: a C-SVC on the 44 slots. A positive score flags an invariant. The classes
    /// are balanced, because with LIBSVM's equal weights it flags none.
    Svc,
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
    /// For the default method it also reports sets of up to eight values. Such a set rarely holds for
    /// other inputs, but a fixed program runs on the same ones, and breaks it if it changes any value.
    pub fn detector(self) -> Detector {
        match self {
            Self::Logistic => Detector::new().max_set_size(MAX_DISTINCT - 1),
            Self::Svr | Self::Svc => Detector::new(),
        }
    }

    /// The label that it learns.
    fn label(self) -> Label {
        if self == Self::Logistic { Label::BrokenByFixed } else { Label::FaultRevealing }
    }

    /// Extracts the features and labels that this method trains on.
    pub fn labelled(self, pair: &Pair) -> Labelled {
        Labelled {
            program: pair.program().to_owned(),
            inputs: self.inputs(pair.suspects()).to_owned(),
            labels: pair.labels(self.label()).to_vec(),
        }
    }

    /// The features that this method uses, with a row for each invariant.
    pub(super) fn inputs(self, suspects: &Suspects) -> ArrayView2<'_, f64> {
        if self == Self::Logistic { suspects.features.view() } else { suspects.slots.view() }
    }

    /// The number of features that this method uses.
    pub(super) fn width(self) -> usize {
        if self == Self::Logistic { FEATURES } else { SLOTS }
    }
}

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        method_named(name, Self::ALL, Self::name)
    }
}
