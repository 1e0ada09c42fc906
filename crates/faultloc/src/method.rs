//! Choosing a fault localization method by name.

use std::fmt;
use std::str::FromStr;

use faultwise_core::{Monitor, Seed, UnknownMethod, method_named};

#[cfg(feature = "neural")]
use crate::{Bpn, Gl2Dnn, Rbfn};
use crate::{Evidence, Formula, Localization, Localizer, LocateError, Ranker};

/// A method with its default settings, for choosing one by name. The default is the learned ranker.
///
/// ```
/// use faultwise_faultloc::{Formula, Method};
///
/// let method: Method = "DStar".parse()?;
/// assert_eq!((method, method.name()), (Method::Formula(Formula::DStar), "dstar"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// The [pretrained](Ranker::pretrained) ranker.
    #[default]
    Learned,
    /// One of the formulas.
    Formula(Formula),
    /// [`Bpn`].
    #[cfg(feature = "neural")]
    Bpn,
    /// [`Rbfn`].
    #[cfg(feature = "neural")]
    Rbfn,
    /// [`Gl2Dnn`].
    #[cfg(feature = "neural")]
    Gl2Dnn,
}

impl Method {
    /// All methods.
    pub const ALL: &[Self] = &[
        Self::Learned,
        Self::Formula(Formula::Ochiai),
        Self::Formula(Formula::Tarantula),
        Self::Formula(Formula::Jaccard),
        Self::Formula(Formula::DStar),
        Self::Formula(Formula::Op2),
        Self::Formula(Formula::Barinel),
        #[cfg(feature = "neural")]
        Self::Bpn,
        #[cfg(feature = "neural")]
        Self::Rbfn,
        #[cfg(feature = "neural")]
        Self::Gl2Dnn,
    ];

    /// The name for command lines and files. Displaying a method spells it as papers do.
    pub fn name(self) -> &'static str {
        let (name, _) = self.name_and_title();
        name
    }

    fn name_and_title(self) -> (&'static str, &'static str) {
        match self {
            Self::Learned => ("learned", "The learned ranker"),
            Self::Formula(Formula::Ochiai) => ("ochiai", "Ochiai"),
            Self::Formula(Formula::Tarantula) => ("tarantula", "Tarantula"),
            Self::Formula(Formula::Jaccard) => ("jaccard", "Jaccard"),
            Self::Formula(Formula::DStar) => ("dstar", "DStar"),
            Self::Formula(Formula::Op2) => ("op2", "Op2"),
            Self::Formula(Formula::Barinel) => ("barinel", "Barinel"),
            #[cfg(feature = "neural")]
            Self::Bpn => ("bpn", "BPN"),
            #[cfg(feature = "neural")]
            Self::Rbfn => ("rbfn", "RBFN"),
            #[cfg(feature = "neural")]
            Self::Gl2Dnn => ("gl2-dnn", "GL2-DNN"),
        }
    }

    /// Returns the method's implementation. Only the networks use `seed`.
    #[cfg_attr(not(feature = "neural"), expect(unused_variables))]
    pub fn localizer(self, seed: impl Into<Seed>) -> Box<dyn Localizer> {
        match self {
            Self::Learned => Box::new(Ranker::pretrained().clone()),
            Self::Formula(formula) => Box::new(formula),
            #[cfg(feature = "neural")]
            Self::Bpn => Box::new(Bpn::new().seed(seed)),
            #[cfg(feature = "neural")]
            Self::Rbfn => Box::new(Rbfn::new().seed(seed)),
            #[cfg(feature = "neural")]
            Self::Gl2Dnn => Box::new(Gl2Dnn::new().seed(seed)),
        }
    }

    /// Ranks the elements of a spectrum, which may be given alone or with its project.
    ///
    /// # Errors
    /// No test failed, or a network could not be trained.
    pub fn locate<'a>(
        self,
        evidence: impl Into<Evidence<'a>>,
        seed: impl Into<Seed>,
        monitor: &dyn Monitor,
    ) -> Result<Localization, LocateError> {
        self.localizer(seed).localize(evidence.into(), monitor)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, title) = self.name_and_title();
        f.pad(title)
    }
}

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        method_named(name, Self::ALL, Self::name)
    }
}
