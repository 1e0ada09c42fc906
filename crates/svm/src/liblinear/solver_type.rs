//! The values of `-s`.

use crate::linear::{Loss, Penalty, Stopping};

/// A value of LIBLINEAR's `-s`. It chooses the objective, and what `-e` means. The algorithm is
/// chosen from the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SolverType {
    /// Logistic regression.
    Logistic = 0,
    /// Classification with the squared hinge loss.
    SquaredHingeDual = 1,
    /// The same objective as [`SquaredHingeDual`](Self::SquaredHingeDual).
    SquaredHinge = 2,
    /// Classification with the hinge loss.
    HingeDual = 3,
    /// Classification with Crammer and Singer's multiclass hinge loss.
    CrammerSinger = 4,
    /// Classification with the squared hinge loss and the L1 penalty.
    L1SquaredHinge = 5,
    /// Logistic regression with the L1 penalty.
    L1Logistic = 6,
    /// The same objective as [`Logistic`](Self::Logistic).
    LogisticDual = 7,
    /// Regression with the squared epsilon-insensitive loss.
    SquaredSvr = 11,
    /// The same objective as [`SquaredSvr`](Self::SquaredSvr).
    SquaredSvrDual = 12,
    /// Regression with the epsilon-insensitive loss.
    SvrDual = 13,
}

impl SolverType {
    pub(super) const ALL: [Self; 11] = [
        Self::Logistic,
        Self::SquaredHingeDual,
        Self::SquaredHinge,
        Self::HingeDual,
        Self::CrammerSinger,
        Self::L1SquaredHinge,
        Self::L1Logistic,
        Self::LogisticDual,
        Self::SquaredSvr,
        Self::SquaredSvrDual,
        Self::SvrDual,
    ];

    /// Its name in model files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Logistic => "L2R_LR",
            Self::SquaredHingeDual => "L2R_L2LOSS_SVC_DUAL",
            Self::SquaredHinge => "L2R_L2LOSS_SVC",
            Self::HingeDual => "L2R_L1LOSS_SVC_DUAL",
            Self::CrammerSinger => "MCSVM_CS",
            Self::L1SquaredHinge => "L1R_L2LOSS_SVC",
            Self::L1Logistic => "L1R_LR",
            Self::LogisticDual => "L2R_LR_DUAL",
            Self::SquaredSvr => "L2R_L2LOSS_SVR",
            Self::SquaredSvrDual => "L2R_L2LOSS_SVR_DUAL",
            Self::SvrDual => "L2R_L1LOSS_SVR_DUAL",
        }
    }

    /// Whether it predicts quantities instead of classes.
    pub fn is_regression(self) -> bool {
        matches!(self, Self::SquaredSvr | Self::SquaredSvrDual | Self::SvrDual)
    }

    /// Whether its models give probabilities.
    pub fn is_logistic(self) -> bool {
        matches!(self, Self::Logistic | Self::L1Logistic | Self::LogisticDual)
    }

    /// Whether LIBLINEAR solves the dual problem, whose minimum is the negative of the primal's.
    pub fn is_dual(self) -> bool {
        self.name().ends_with("_DUAL") || self == Self::CrammerSinger
    }

    /// The penalty on the weights.
    pub fn penalty(self) -> Penalty {
        if matches!(self, Self::L1SquaredHinge | Self::L1Logistic) {
            Penalty::L1
        } else {
            Penalty::L2
        }
    }

    pub(super) fn loss(self, epsilon: f64) -> Loss {
        let squared = !matches!(self, Self::HingeDual | Self::CrammerSinger | Self::SvrDual);
        if self.is_logistic() {
            Loss::Logistic
        } else if self.is_regression() {
            Loss::Insensitive { epsilon, squared }
        } else {
            Loss::Hinge { squared }
        }
    }

    /// Translates `-e` into tolerances at which the objective is about as low as LIBLINEAR's, or lower.
    pub(super) fn stopping(self, tolerance: Option<f64>, max_iterations: u64) -> Stopping {
        let default_tolerance = match self {
            Self::SquaredSvr => 1e-4,
            _ if self.is_dual() => 0.1,
            _ => 0.01,
        };
        // These were measured against LIBLINEAR at its default tolerance.
        let (gap, gradient, violation) = match self {
            Self::Logistic | Self::SquaredHinge => (1e-4, 0.01, 0.05),
            Self::LogisticDual | Self::SquaredHingeDual => (1e-4, 0.0, 0.05),
            Self::HingeDual | Self::CrammerSinger => (5e-4, 0.0, 0.05),
            Self::L1SquaredHinge => (0.0, 0.001, 0.0),
            Self::L1Logistic => (0.0, 0.007, 0.0),
            Self::SquaredSvr => (1e-5, 1e-4, 0.0),
            Self::SquaredSvrDual => (1e-4, 0.0, 0.1),
            Self::SvrDual => (5e-4, 0.0, 0.04),
        };
        let scale = tolerance.map_or(1.0, |tolerance| tolerance / default_tolerance);
        // Near the minimum, the gap shrinks with the square of the gradient.
        let gap_scale = scale * scale.min(1.0);
        Stopping {
            gap: (gap * gap_scale).max(Stopping::MIN_GAP),
            gradient: gradient * scale,
            violation: violation * scale,
            max_iterations,
        }
    }
}
