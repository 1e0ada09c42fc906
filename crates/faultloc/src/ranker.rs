//! The default ranking: a linear model of each line's signals, trained on known faults.

mod causes;
mod evidence;
mod outline;
mod signals;
#[cfg(feature = "training")]
mod training;

use std::sync::LazyLock;

use faultwise_core::model_file::{self, Stored};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::causes::Cause;
use self::evidence::{Evidence, View};
pub(crate) use self::outline::split_name;
pub(crate) use self::signals::Sink;
#[cfg(feature = "training")]
pub use self::training::{KnownFault, RankerTraining};
use crate::{LocateError, Outcome, Project, Ranking, Spectrum};

/// The weight of each signal, by name. One that is absent counts for nothing.
type Weights = IndexMap<String, f64>;

/// Ranks lines by the chance that each is at fault, which it gives as their scores.
///
/// Beside what the formulas see, it weighs where a line stands among its neighbours: whether it
/// decides a branch, and how that branch goes in the failing tests. With a [`Project`] it also weighs
/// the line's code, where the tests failed, what they are called, and what has changed.
///
/// ```
/// use faultwise_faultloc::{Outcome, Ranker, Spectrum};
///
/// let mut spectrum = Spectrum::new();
/// for line in ["mid.c:3", "mid.c:4", "mid.c:5"] {
///     spectrum.add_element(line)?;
/// }
/// spectrum.add_test(None, Outcome::Passed, [0, 2])?;
/// spectrum.add_test(None, Outcome::Failed, [0, 1])?;
/// let chances = Ranker::pretrained().rank(&spectrum, None)?;
/// assert!((chances.scores()[0] + chances.scores()[1] - 1.0).abs() < 1e-12);
/// assert_eq!(chances.scores()[2], 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranker {
    functions_named: Weights,
    files_named: Weights,
    with_project: Weights,
}

impl Stored for Ranker {
    const KIND: &'static str = "faultloc/ranker";
    const VERSION: u32 = 1;
}

impl Ranker {
    /// The ranker that was trained on the Siemens suite, on Defects4J, and on faults that we seeded
    /// in published Rust and Python packages.
    pub fn pretrained() -> &'static Self {
        static PRETRAINED: LazyLock<Ranker> = LazyLock::new(|| {
            model_file::from_bytes(include_bytes!("ranker/pretrained.json"))
                .expect("a test opens the pretrained ranker")
        });
        &PRETRAINED
    }

    /// Ranks the elements of `spectrum`, whose names are best of the form `FILE:LINE` or
    /// `FUNCTION:LINE`. One that no failing test ran scores 0.
    ///
    /// # Errors
    /// No test failed, there are no elements, or the project was opened for another spectrum.
    pub fn rank(
        &self,
        spectrum: &Spectrum,
        project: Option<&Project>,
    ) -> Result<Ranking, LocateError> {
        let evidence = Evidence::gather(spectrum, project)?;
        self.rank_for(&evidence, &failing_tests(spectrum))
    }

    /// Groups the failing tests by the cause that they seem to share, and ranks the elements for each
    /// group. The list is empty where one cause explains them all.
    ///
    /// # Errors
    /// As for [`rank`](Self::rank).
    pub fn causes(
        &self,
        spectrum: &Spectrum,
        project: Option<&Project>,
    ) -> Result<Vec<Cause>, LocateError> {
        spectrum.check_rankable()?;
        let groups = causes::groups(spectrum, failing_tests(spectrum));
        if groups.len() < 2 {
            return Ok(Vec::new());
        }
        let evidence = Evidence::gather(spectrum, project)?;
        groups
            .into_iter()
            .map(|tests| Ok(Cause { ranking: self.rank_for(&evidence, &tests)?, tests }))
            .collect()
    }

    fn rank_for(&self, evidence: &Evidence<'_>, failing: &[usize]) -> Result<Ranking, LocateError> {
        let weights = match evidence.view {
            View::FunctionsNamed => &self.functions_named,
            View::FilesNamed => &self.files_named,
            View::WithProject => &self.with_project,
        };
        let signals = signals::Signals::of(evidence, failing);
        let mut logits = evidence
            .project
            .map_or(vec![0.0; signals.suspects.len()], |it| it.change_bonus(&signals.suspects));
        signals.each(&mut |name, values| {
            let weight = weights.get(name).copied().unwrap_or(0.0);
            logits.iter_mut().zip(values).for_each(|(logit, value)| *logit += weight * value);
        });
        let top = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = logits.iter().map(|logit| (logit - top).exp()).sum();
        let mut chances = vec![0.0; evidence.spectrum.elements().len()];
        signals
            .suspects
            .iter()
            .zip(logits)
            .for_each(|(&element, logit)| chances[element] = (logit - top).exp() / total);
        Ranking::new(chances)
    }
}

fn failing_tests(spectrum: &Spectrum) -> Vec<usize> {
    let tests = spectrum.tests().iter().enumerate();
    tests.filter(|(_, test)| test.outcome() == Outcome::Failed).map(|(test, _)| test).collect()
}
