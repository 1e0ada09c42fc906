//! The five machines, each as bounds, linear terms and sum constraints for the solver.
//!
//! The variables are LIBSVM's `α` times the sign of their class, or of their side of the regression
//! tube, so the kernel matrix needs no signs. The nu formulations put the positive variables in
//! group 0 and the negative ones in group 1, because they constrain the two sums separately.

use crate::solver::Variable;

/// How a classifier trades errors against the width of its margin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Margin {
    C(f64),
    Nu(f64),
}

/// What sets the width of the tube within which a regressor's errors cost nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tube {
    Epsilon(f64),
    Nu(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Formulation {
    Classification(Margin),
    OneClass { nu: f64 },
    Regression { c: f64, tube: Tube },
}

/// One training row of a problem.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) row: u32,
    /// In classification this is 1 or -1.
    pub(super) target: f64,
    pub(super) weight: f64,
}

impl Formulation {
    /// The bound on the magnitude of the coefficient of a sample of weight 1.
    pub(super) fn bound(self) -> f64 {
        match self {
            Self::Classification(Margin::C(c)) | Self::Regression { c, .. } => c,
            Self::Classification(Margin::Nu(_)) | Self::OneClass { .. } => 1.0,
        }
    }

    /// Returns the one or two variables of the sample at `position`. Each starts at the value
    /// within its bounds that is nearest to `start`.
    pub(super) fn variables(
        self,
        position: u32,
        sample: Sample,
        start: f64,
    ) -> impl Iterator<Item = Variable> {
        let Sample { row, target, weight } = sample;
        let has_two_groups = matches!(
            self,
            Self::Classification(Margin::Nu(_)) | Self::Regression { tube: Tube::Nu(_), .. }
        );
        let variable = |sign: f64, linear: f64| {
            let bound = sign * self.bound() * weight;
            let lower = bound.min(0.0);
            let upper = bound.max(0.0);
            let group = u8::from(has_two_groups && sign < 0.0);
            Variable {
                value: start.clamp(lower, upper),
                lower,
                upper,
                linear,
                row,
                position,
                group,
            }
        };
        let (first, second) = match self {
            Self::Classification(Margin::C(_)) => (variable(target, -target), None),
            Self::Classification(Margin::Nu(_)) => (variable(target, 0.0), None),
            Self::OneClass { .. } => (variable(1.0, 0.0), None),
            Self::Regression { tube: Tube::Epsilon(epsilon), .. } => {
                (variable(1.0, epsilon - target), Some(variable(-1.0, -epsilon - target)))
            }
            Self::Regression { tube: Tube::Nu(_), .. } => {
                (variable(1.0, -target), Some(variable(-1.0, -target)))
            }
        };
        std::iter::once(first).chain(second)
    }

    /// Changes as few of the `variables` as possible so that they meet the sum constraints.
    pub(super) fn make_feasible(self, variables: &mut [Variable], total_weight: f64) {
        match self {
            Self::Classification(Margin::Nu(nu)) | Self::Regression { tube: Tube::Nu(nu), .. } => {
                let capacity = |group| {
                    let members = variables.iter().filter(|variable| variable.group == group);
                    members.map(|variable| variable.upper - variable.lower).sum()
                };
                // A cross-validation fold may have too few rows of a class for its nu.
                let sum =
                    (self.bound() * nu * total_weight / 2.0).min(capacity(0)).min(capacity(1));
                set_group_sum(variables, 0, sum);
                set_group_sum(variables, 1, -sum);
            }
            Self::OneClass { nu } => set_group_sum(variables, 0, nu * total_weight),
            _ => set_group_sum(variables, 0, 0.0),
        }
    }
}

fn set_group_sum(variables: &mut [Variable], group: u8, wanted_sum: f64) {
    let values =
        variables.iter().filter(|variable| variable.group == group).map(|variable| variable.value);
    let mut shortfall = wanted_sum - values.clone().sum::<f64>();
    let rounding_error = 1e-13 * (wanted_sum.abs() + values.map(f64::abs).sum::<f64>());
    // Non-zero variables are changed first, which keeps the number of support vectors small.
    for non_zero in [true, false] {
        for variable in variables.iter_mut() {
            let is_due = variable.group == group && (variable.value != 0.0) == non_zero;
            if is_due && shortfall.abs() > rounding_error {
                let value = (variable.value + shortfall).clamp(variable.lower, variable.upper);
                shortfall -= value - variable.value;
                variable.value = value;
            }
        }
    }
}
