//! The five types of machine that LIBSVM trains.

/// LIBSVM's `svm_type`, in the order of its option `-s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SvmType {
    /// Classification with the parameter C.
    CSvc,
    /// Classification with the parameter nu.
    NuSvc,
    /// Outlier detection.
    OneClass,
    /// Regression with the parameter epsilon.
    EpsilonSvr,
    /// Regression with the parameter nu.
    NuSvr,
}

impl SvmType {
    pub(super) const ALL: [Self; 5] =
        [Self::CSvc, Self::NuSvc, Self::OneClass, Self::EpsilonSvr, Self::NuSvr];

    /// Its name in a model file.
    pub fn name(self) -> &'static str {
        match self {
            Self::CSvc => "c_svc",
            Self::NuSvc => "nu_svc",
            Self::OneClass => "one_class",
            Self::EpsilonSvr => "epsilon_svr",
            Self::NuSvr => "nu_svr",
        }
    }

    /// Whether it is a regressor.
    pub fn is_regression(self) -> bool {
        matches!(self, Self::EpsilonSvr | Self::NuSvr)
    }

    pub(super) fn is_classification(self) -> bool {
        matches!(self, Self::CSvc | Self::NuSvc)
    }
}
