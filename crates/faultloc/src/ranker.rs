//! The default method: a linear model over each line's signals, trained on known faults.
//!
//! [`Context`] holds what is computed once for a spectrum. From it and a set of failing tests,
//! [`Signals`] computes the features, or *signals*, of each line that one of those tests ran. The
//! [`Ranker`] sums the weighted signals, and a softmax turns the sums into probabilities.
//! [`causes`] splits the failing tests into groups that can be ranked separately.

mod causes;
mod context;
mod neighbours;
mod signals;
#[cfg(feature = "training")]
mod training;

use std::sync::LazyLock;

use faultwise_core::model_file::{self, Stored};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::causes::Cause;
use self::context::{Context, SourceKnowledge};
use self::signals::Signals;
#[cfg(feature = "training")]
pub use self::training::{KnownFault, RankerTraining};
use crate::{LocateError, Outcome, Project, Ranking, Spectrum};

/// The weight of each signal, by name. A signal that is absent has the weight 0.
type Weights = IndexMap<String, f64>;

/// Scores each line with the probability that it is the faulty one.
///
/// Besides the counts that the formulas use, it compares a line with its neighbours, to see whether
/// it is a branch and which way the failing tests took. With a [`Project`] it also uses the line's
/// code, the failing tests' stack traces and names, and which lines have changed.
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
/// let probabilities = Ranker::pretrained().rank(&spectrum, None)?;
/// assert!((probabilities.scores()[0] + probabilities.scores()[1] - 1.0).abs() < 1e-12);
/// assert_eq!(probabilities.scores()[2], 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranker {
    #[serde(rename = "functions_named")]
    with_function_names: Weights,
    #[serde(rename = "files_named")]
    with_file_names: Weights,
    with_project: Weights,
}

impl Stored for Ranker {
    const KIND: &'static str = "faultloc/ranker";
    const VERSION: u32 = 1;
}

impl Ranker {
    /// The ranker that was trained on the Siemens suite, on Defects4J, and on faults that we
    /// injected into published Rust and Python packages.
    pub fn pretrained() -> &'static Self {
        static PRETRAINED: LazyLock<Ranker> = LazyLock::new(|| {
            model_file::from_bytes(include_bytes!("ranker/pretrained.json"))
                .expect("a test opens the pretrained ranker")
        });
        &PRETRAINED
    }

    /// Ranks the elements of `spectrum`, whose names should have the form `FILE:LINE` or
    /// `FILE#FUNCTION:LINE`. An element that no failing test ran scores 0.
    ///
    /// # Errors
    /// No test failed, there are no elements, or the project was opened for another spectrum.
    pub fn rank(
        &self,
        spectrum: &Spectrum,
        project: Option<&Project>,
    ) -> Result<Ranking, LocateError> {
        let context = Context::new(spectrum, project)?;
        self.rank_for(&context, &failing_tests(spectrum))
    }

    /// Groups the failing tests by the cause that they seem to share, and ranks the elements for
    /// each group. The list is empty where one cause explains them all.
    ///
    /// # Errors
    /// As for [`rank`](Self::rank).
    pub fn causes(
        &self,
        spectrum: &Spectrum,
        project: Option<&Project>,
    ) -> Result<Vec<Cause>, LocateError> {
        spectrum.check_rankable()?;
        let groups = causes::group_by_cause(spectrum, failing_tests(spectrum));
        if groups.len() < 2 {
            return Ok(Vec::new());
        }
        let context = Context::new(spectrum, project)?;
        let mut causes = Vec::new();
        for tests in groups {
            causes.push(Cause { ranking: self.rank_for(&context, &tests)?, tests });
        }
        Ok(causes)
    }

    /// Ranks the elements as if only the tests in `failing` had failed.
    fn rank_for(&self, context: &Context<'_>, failing: &[usize]) -> Result<Ranking, LocateError> {
        let weights = match context.knowledge {
            SourceKnowledge::FunctionNames => &self.with_function_names,
            SourceKnowledge::FileNames => &self.with_file_names,
            SourceKnowledge::Project => &self.with_project,
        };
        let signals = Signals::new(context, failing);
        let mut logits = match context.project {
            Some(project) => project.prior_logits(&signals.suspects),
            None => vec![0.0; signals.suspects.len()],
        };
        signals.emit_all(&mut |name, values| {
            let weight = weights.get(name).copied().unwrap_or(0.0);
            for (logit, value) in logits.iter_mut().zip(values) {
                *logit += weight * value;
            }
        });

        let max_logit = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = logits.iter().map(|logit| (logit - max_logit).exp()).sum();
        let mut probabilities = vec![0.0; context.spectrum.elements().len()];
        for (&element, logit) in signals.suspects.iter().zip(logits) {
            probabilities[element] = (logit - max_logit).exp() / total;
        }
        Ranking::new(probabilities)
    }
}

/// Returns the indices of the failing tests.
fn failing_tests(spectrum: &Spectrum) -> Vec<usize> {
    let tests = spectrum.tests().iter().enumerate();
    tests.filter(|(_, test)| test.outcome() == Outcome::Failed).map(|(test, _)| test).collect()
}
