//! Training the ranker.

use faultwise_core::{FromStart, InvalidSetting, Learner, Optimizer};
use faultwise_math::Lbfgs;
use faultwise_math::vector::{add_scaled, dot};

use super::evidence::{Evidence, View};
use super::signals::Signals;
use super::{Ranker, Weights, failing_tests};
use crate::{LocateError, Project, Version};

/// The signals of one version whose faults are known, ready to be trained on.
#[derive(Clone, Debug)]
pub struct KnownFault {
    signals: Vec<(&'static str, Vec<f64>)>,
    faulty: Vec<bool>,
    view: View,
}

impl KnownFault {
    /// Takes the signals of `version`, with those of its `project` if there is one.
    ///
    /// # Errors
    /// As for [`Ranker::rank`].
    pub fn new(version: &Version, project: Option<&Project>) -> Result<Self, LocateError> {
        let (evidence, failing) =
            (Evidence::gather(&version.spectrum, project)?, failing_tests(&version.spectrum));
        let (all, mut signals) = (Signals::of(&evidence, &failing), Vec::new());
        all.each(&mut |name, values| signals.push((name, values.to_vec())));
        let faulty = all.suspects.iter().map(|element| version.faults.contains(element)).collect();
        Ok(Self { signals, faulty, view: evidence.view })
    }

    /// Minus the logarithm of the chance that these weights give the faults. Adds to its `gradient`.
    fn loss(&self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        let mut odds = vec![0.0; self.faulty.len()];
        self.signals
            .iter()
            .zip(weights)
            .for_each(|((_, values), &weight)| add_scaled(&mut odds, weight, values));
        let top = odds.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        odds.iter_mut().for_each(|odds| *odds = (*odds - top).max(-600.0).exp());
        let all: f64 = odds.iter().sum();
        let faults: f64 = odds
            .iter()
            .zip(&self.faulty)
            .filter(|(_, faulty)| **faulty)
            .map(|(odds, _)| odds)
            .sum();
        odds.iter_mut()
            .zip(&self.faulty)
            .for_each(|(odds, &faulty)| *odds *= 1.0 / all - f64::from(faulty) / faults);
        gradient
            .iter_mut()
            .zip(&self.signals)
            .for_each(|(slope, (_, values))| *slope += dot(&odds, values));
        (all / faults).ln()
    }
}

/// Fits a [`Ranker`] that gives the known faults the highest chance.
///
/// It has three sets of weights: for versions whose names tell functions (`FILE#FUNCTION:LINE`), for those
/// that tell only files, and for those with a project. Each is drawn towards the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankerTraining {
    l2: f64,
}

impl Default for RankerTraining {
    fn default() -> Self {
        Self { l2: 0.02 }
    }
}

impl RankerTraining {
    /// The settings of the pretrained ranker.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `l2` / 2 times the sum of the squared weights to the mean loss. The default is 0.02.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2 }
    }

    fn fit_weights(
        &self,
        cases: &[&KnownFault],
        view: View,
        prior: &Weights,
    ) -> Result<Weights, LocateError> {
        let cases: Vec<_> =
            cases.iter().filter(|case| case.view == view && case.faulty.contains(&true)).collect();
        let Some(first) = cases.first() else { return Ok(prior.clone()) };
        let names = || first.signals.iter().map(|signal| signal.0);
        let start: Vec<f64> = names().map(|name| prior.get(name).copied().unwrap_or(0.0)).collect();
        let loss = |weights: &[f64], gradient: &mut [f64]| {
            let pull = self.l2 * cases.len() as f64;
            gradient
                .iter_mut()
                .zip(weights)
                .zip(&start)
                .for_each(|((slope, weight), start)| *slope = pull * (weight - start));
            let penalty = dot(gradient, gradient) / pull / 2.0;
            penalty + cases.iter().map(|case| case.loss(weights, gradient)).sum::<f64>()
        };
        let best = Lbfgs::new().minimize(&FromStart::new(start.clone(), loss));
        let best = best.map_err(|cause| LocateError::Training { cause: cause.into() })?;
        // Further digits would differ from one processor to the next.
        Ok(names()
            .map(Into::into)
            .zip(best.point.iter().map(|weight| (weight * 1e4).round() / 1e4))
            .collect())
    }
}

impl<'a> Learner<[&'a KnownFault]> for RankerTraining {
    type Model = Ranker;
    type Error = LocateError;

    fn fit(&self, cases: &[&'a KnownFault]) -> Result<Ranker, LocateError> {
        InvalidSetting::positive("l2", self.l2)?;
        let functions_named = self.fit_weights(cases, View::FunctionsNamed, &Weights::new())?;
        let files_named = self.fit_weights(cases, View::FilesNamed, &functions_named)?;
        let with_project = self.fit_weights(cases, View::WithProject, &files_named)?;
        if with_project.is_empty() {
            return Err(LocateError::NoUsableVersion);
        }
        // Without versions of their own, the first two are better served by the last than by nothing.
        let or_last =
            |weights: Weights| if weights.is_empty() { with_project.clone() } else { weights };
        Ok(Ranker {
            functions_named: or_last(functions_named),
            files_named: or_last(files_named),
            with_project,
        })
    }
}
