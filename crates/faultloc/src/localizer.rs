//! The trait that all fault localization methods share.

use faultwise_core::Monitor;

#[cfg(feature = "neural")]
use crate::{Bpn, Gl2Dnn, Learner, Rbfn};
use crate::{Cause, Formula, Localization, LocateError, Project, Ranker, Spectrum};

/// All that is known about some failing tests. A `&Spectrum` converts to it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Evidence<'a> {
    /// Which tests failed, and which elements each ran.
    pub spectrum: &'a Spectrum,
    /// The source code of the elements, if it is available.
    pub project: Option<&'a Project>,
}

impl<'a> Evidence<'a> {
    /// Combines a spectrum with the project that was opened for it.
    pub fn new(spectrum: &'a Spectrum, project: Option<&'a Project>) -> Self {
        Self { spectrum, project }
    }
}

impl<'a> From<&'a Spectrum> for Evidence<'a> {
    fn from(spectrum: &'a Spectrum) -> Self {
        Self::new(spectrum, None)
    }
}

/// A fault localization method. The formulas, the networks and the learned ranker implement it, and
/// each uses the evidence that it can.
///
/// ```
/// use faultwise_faultloc::{Formula, Localizer, Outcome, Ranker, Silent, Spectrum};
///
/// let mut spectrum = Spectrum::new();
/// let correct = spectrum.add_element("mid.c:3")?;
/// let faulty = spectrum.add_element("mid.c:7")?;
/// spectrum.add_test(None, Outcome::Passed, [correct])?;
/// spectrum.add_test(None, Outcome::Failed, [correct, faulty])?;
///
/// let methods: [&dyn Localizer; 2] = [&Formula::Ochiai, Ranker::pretrained()];
/// for method in methods {
///     let ranking = method.localize((&spectrum).into(), &Silent)?.ranking;
///     assert!(ranking.scores()[faulty] > ranking.scores()[correct]);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Localizer {
    /// Ranks the elements of the spectrum.
    ///
    /// # Errors
    /// No test failed, there are no elements, or `monitor` cancelled the work.
    fn localize(
        &self,
        evidence: Evidence<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Localization, LocateError>;

    /// Groups the failing tests by the cause that they seem to share. The list is empty if one cause
    /// explains them all, or if the method cannot tell.
    ///
    /// # Errors
    /// As for [`localize`](Self::localize).
    fn find_causes(&self, _evidence: Evidence<'_>) -> Result<Vec<Cause>, LocateError> {
        Ok(Vec::new())
    }
}

impl Localizer for Formula {
    fn localize(
        &self,
        evidence: Evidence<'_>,
        _: &dyn Monitor,
    ) -> Result<Localization, LocateError> {
        Ok(evidence.spectrum.rank(self)?.into())
    }
}

impl Localizer for Ranker {
    fn localize(
        &self,
        evidence: Evidence<'_>,
        _: &dyn Monitor,
    ) -> Result<Localization, LocateError> {
        Ok(self.rank(evidence.spectrum, evidence.project)?.into())
    }

    fn find_causes(&self, evidence: Evidence<'_>) -> Result<Vec<Cause>, LocateError> {
        self.causes(evidence.spectrum, evidence.project)
    }
}

/// A network is trained on the spectrum that it ranks, so fitting it is all that there is to do.
#[cfg(feature = "neural")]
macro_rules! localize_by_fitting {
    ($($network:ty),*) => {$(
        impl Localizer for $network {
            fn localize(
                &self,
                evidence: Evidence<'_>,
                monitor: &dyn Monitor,
            ) -> Result<Localization, LocateError> {
                self.fit_with(evidence.spectrum, monitor)
            }
        }
    )*};
}

#[cfg(feature = "neural")]
localize_by_fitting!(Bpn, Rbfn, Gl2Dnn);
