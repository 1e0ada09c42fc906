//! The five machines as problems for the solver, and what their solutions mean.

use faultwise_core::{Folds, Seed, Stop};

use super::Training;
use crate::SvmError;
use crate::gram::{Change, Engine, Gram, Segment};
use crate::report::{Equivalent, Solved};
use crate::solver::{Level, SMALL, Solver, Variable, threshold};

/// The folds whose held-out outputs calibrate probabilities.
const CALIBRATION_FOLDS: usize = 5;
/// A nu-SVC with a narrower margin is solved as if its margin were this.
const NARROWEST_MARGIN: f64 = 1e-4;
/// The share of the margin, or of the targets' range, by which rounding may move an output.
const BEARABLE_ROUNDING: f64 = 0.1;

/// How a classifier trades errors against its margin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Margin {
    C(f64),
    Nu(f64),
}

/// How a regressor's tube gets its width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tube {
    Epsilon(f64),
    Nu(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Formulation {
    Classes(Margin),
    OneClass { nu: f64 },
    Regression { c: f64, tube: Tube },
}

/// One row of a problem. The target of a class is 1 or -1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Case {
    pub(super) row: u32,
    pub(super) target: f64,
    pub(super) weight: f64,
}

/// The cases, in the order of the segments' members.
pub(super) struct Problem<'p, 'a, E: Engine> {
    pub(super) training: &'a Training<'a>,
    pub(super) gram: &'a Gram<'a, E>,
    pub(super) formulation: Formulation,
    pub(super) cases: Vec<Case>,
    pub(super) segments: &'p mut [Segment<'a, E>],
    pub(super) bytes: usize,
}

/// A coefficient and an output for each case, as the solver left them.
pub(super) struct Solution {
    coefficients: Vec<f64>,
    outputs: Vec<f64>,
    /// What divides them, so that the margin lies at 1.
    unit: f64,
    pub(super) solved: Solved,
}

impl Solution {
    pub(super) fn coefficient(&self, case: usize) -> f64 {
        self.coefficients[case] / self.unit
    }

    pub(super) fn decision(&self, case: usize) -> f64 {
        self.outputs[case] / self.unit - self.solved.rho
    }
}

impl Formulation {
    /// The bound on the coefficient of a case of weight 1.
    pub(super) fn bound(self) -> f64 {
        match self {
            Self::Classes(Margin::C(c)) | Self::Regression { c, .. } => c,
            Self::Classes(Margin::Nu(_)) | Self::OneClass { .. } => 1.0,
        }
    }

    /// The variables of the case at `place`, starting as near to `start` as they can.
    fn variables(self, place: u32, case: Case, start: f64) -> impl Iterator<Item = Variable> {
        let Case { row, target, weight } = case;
        let side = |sign: f64, linear: f64, split: bool| {
            let bound = sign * self.bound() * weight;
            let (low, high, group) =
                (bound.min(0.0), bound.max(0.0), u8::from(split && sign < 0.0));
            Some(Variable { value: start.clamp(low, high), low, high, linear, row, place, group })
        };
        let sides = match self {
            Self::Classes(Margin::C(_)) => [side(target, -target, false), None],
            Self::Classes(Margin::Nu(_)) => [side(target, 0.0, true), None],
            Self::OneClass { .. } => [side(1.0, 0.0, false), None],
            Self::Regression { tube: Tube::Epsilon(epsilon), .. } => {
                [side(1.0, epsilon - target, false), side(-1.0, -epsilon - target, false)]
            }
            Self::Regression { tube: Tube::Nu(_), .. } => {
                [side(1.0, -target, true), side(-1.0, -target, true)]
            }
        };
        sides.into_iter().flatten()
    }

    /// The `tolerance` in the units of the outputs, and the difference in them that matters.
    fn goal_and_scale<E: Engine>(self, level: &Level<'_, '_, E>, tolerance: f64) -> (f64, f64) {
        let [above, below] = [0, 1].map(|group| threshold(level.variables, level.outputs, group));
        match self {
            Self::Classes(Margin::C(_)) => (tolerance, 1.0),
            Self::Classes(Margin::Nu(_)) => {
                let half_width = ((above - below) / 2.0).max(NARROWEST_MARGIN);
                (tolerance * half_width, half_width)
            }
            Self::OneClass { .. } => (tolerance, above.abs()),
            Self::Regression { .. } => {
                let linear = level.variables.iter().map(|variable| variable.linear);
                let most = linear.clone().fold(f64::MIN, f64::max);
                (tolerance, most - linear.fold(most, f64::min))
            }
        }
    }

    /// What each group has to sum to, given the cases' total weight.
    fn sums(self, weight: f64) -> Vec<f64> {
        match self {
            Self::Classes(Margin::Nu(nu)) | Self::Regression { tube: Tube::Nu(nu), .. } => {
                let half = self.bound() * nu * weight / 2.0;
                vec![half, -half]
            }
            Self::OneClass { nu } => vec![nu * weight],
            _ => vec![0.0],
        }
    }
}

impl<'a, E: Engine> Problem<'_, 'a, E> {
    pub(super) fn solve(&mut self) -> Result<Solution, SvmError> {
        if self.cases.len() <= SMALL {
            return self.solve_without(&[], None);
        }
        // Inside the pool, no parallel step has to wake this thread again.
        rayon::scope(|_| self.solve_without(&[], None))
    }

    /// The decision value of each case from a machine that did not see it. Each fold starts from the
    /// `whole` solution, which saves time and does not move the fold's own optimum.
    pub(super) fn held_out_decisions(
        &mut self,
        whole: &Solution,
        seed: Seed,
    ) -> Result<Vec<f64>, SvmError> {
        let count = self.cases.len();
        let classes = matches!(self.formulation, Formulation::Classes(_));
        let sides: Vec<bool> = self.cases.iter().map(|case| classes && case.target > 0.0).collect();
        let mut decisions = vec![0.0; count];
        for fold in Folds::stratified(&sides, count.clamp(2, CALIBRATION_FOLDS), seed)?.iter() {
            let positive = fold.train.iter().filter(|&&case| sides[case]).count();
            if classes && (positive == 0 || positive == fold.train.len()) {
                let only = if positive == 0 { -1.0 } else { 1.0 };
                fold.test.iter().for_each(|&case| decisions[case] = only);
                continue;
            }
            match self.solve_without(&fold.test, Some(whole)) {
                Ok(part) => {
                    fold.test.iter().for_each(|&case| decisions[case] = part.decision(case))
                }
                Err(SvmError::NoMargin { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(decisions)
    }

    fn solve_without(
        &mut self,
        held_out: &[usize],
        start: Option<&Solution>,
    ) -> Result<Solution, SvmError> {
        let (formulation, settings, count) =
            (self.formulation, self.training.job.settings, self.cases.len());
        let (before, mut outputs) = match start {
            Some(start) => (start.coefficients.clone(), start.outputs.clone()),
            None => (vec![0.0; count], vec![0.0; count]),
        };
        let mut used = vec![true; count];
        held_out.iter().for_each(|&case| used[case] = false);
        let cases = || (0..).zip(&self.cases).filter(|&(place, _)| used[place as usize]);
        let weight: f64 = cases().map(|(_, case)| case.weight).sum();
        if !(weight * formulation.bound()).is_finite() {
            return Err(SvmError::Overflow);
        }
        let mut variables = Vec::with_capacity(count);
        variables.extend(
            cases().flat_map(|(place, &case)| {
                formulation.variables(place, case, before[place as usize])
            }),
        );
        balance(&mut variables, formulation.sums(weight));

        let most = settings.most_iterations(count);
        let mut solver = Solver::new(self.gram, &self.training.watch, settings.shrinking, most);
        let moved = self.cases.iter().zip(net(&variables, count)).zip(before);
        let changes: Vec<_> = moved
            .filter(|((_, now), before)| now != before)
            .map(|((case, now), before)| Change {
                row: case.row,
                weight: now - before,
                recurring: false,
            })
            .collect();
        let (segments, bytes) = (&mut *self.segments, self.bytes);
        let mut level = Level { variables: &mut variables, outputs: &mut outputs, segments, bytes };
        solver.apply(&mut level, changes)?;
        let mut stop = Self::converge(&mut solver, &mut level, formulation, settings.tolerance)?;
        if stop.converged() {
            let (goal, scale) = formulation.goal_and_scale(&level, settings.tolerance);
            stop = solver.confirm(&mut level, goal, (BEARABLE_ROUNDING * scale).max(2.0 * goal))?;
        }
        self.read_off(&variables, outputs, weight, (solver.iterations, stop))
    }

    fn converge(
        solver: &mut Solver<'a, E>,
        level: &mut Level<'_, 'a, E>,
        formulation: Formulation,
        tolerance: f64,
    ) -> Result<Stop, SvmError> {
        let stop = solver.solve(level, tolerance)?;
        let (Formulation::Classes(Margin::Nu(nu)), Stop::Converged) = (formulation, stop) else {
            return Ok(stop);
        };
        // Only its solution tells how wide a nu-SVC's margin is, and so what the tolerance means.
        // Where there is no margin, no number of steps would be enough.
        solver.allow_only(200_000 + 20 * solver.iterations);
        let mut reached = tolerance;
        loop {
            let [above, below] =
                [0, 1].map(|group| threshold(level.variables, level.outputs, group));
            let half_width = (above - below) / 2.0;
            let needed = tolerance * half_width.max(NARROWEST_MARGIN);
            let goal = (0.9 * needed).max(reached / 100.0);
            if reached <= needed || !solver.solve(level, goal)?.converged() {
                return if half_width > reached {
                    Ok(stop)
                } else {
                    Err(SvmError::NoMargin { nu })
                };
            }
            reached = goal;
        }
    }

    fn read_off(
        &self,
        variables: &[Variable],
        outputs: Vec<f64>,
        weight: f64,
        (iterations, stop): (u64, Stop),
    ) -> Result<Solution, SvmError> {
        let (coefficients, bound) = (net(variables, self.cases.len()), self.formulation.bound());
        let size: f64 = coefficients.iter().map(|coefficient| coefficient.abs()).sum();
        let [above, below] = [0, 1].map(|group| threshold(variables, &outputs, group));
        let (middle, half_width) = (above.midpoint(below), (above - below) / 2.0);
        let (rho, unit, equivalent) = match self.formulation {
            Formulation::Classes(Margin::Nu(nu)) if half_width <= 0.0 => {
                return Err(SvmError::NoMargin { nu });
            }
            Formulation::Classes(Margin::Nu(_)) => {
                (middle, half_width, Some(Equivalent::C(1.0 / half_width)))
            }
            Formulation::Regression { tube: Tube::Nu(_), .. } => {
                (middle, 1.0, Some(Equivalent::Epsilon(-half_width)))
            }
            Formulation::OneClass { .. } => (above, 1.0, None),
            _ => (above, 1.0, Some(Equivalent::Nu(size / (bound * weight)))),
        };
        let terms =
            variables.iter().map(|it| it.value * (outputs[it.place as usize] / 2.0 + it.linear));
        let bounded = self
            .cases
            .iter()
            .zip(&coefficients)
            .filter(|(case, it)| it.abs() >= bound * case.weight);
        let solved = Solved {
            objective: terms.sum::<f64>() / (unit * unit),
            rho: rho / unit,
            equivalent,
            support_vectors: coefficients.iter().filter(|&&coefficient| coefficient != 0.0).count(),
            bounded_vectors: bounded.count(),
            iterations,
            stop,
        };
        if !(solved.objective.is_finite() && solved.rho.is_finite()) {
            return Err(SvmError::Overflow);
        }
        Ok(Solution { coefficients, outputs, unit, solved })
    }
}

/// The coefficient of each of `count` cases.
fn net(variables: &[Variable], count: usize) -> Vec<f64> {
    let mut coefficients = vec![0.0; count];
    variables.iter().for_each(|variable| coefficients[variable.place as usize] += variable.value);
    coefficients
}

/// Moves few variables, so that each group has its sum.
fn balance(variables: &mut [Variable], mut sums: Vec<f64>) {
    if let [above, below] = &mut sums[..] {
        // A fold may have too few rows of a class for its nu.
        let room = |group| {
            variables.iter().filter(|it| it.group == group).map(|it| it.high - it.low).sum()
        };
        *above = above.min(room(0)).min(room(1));
        *below = -*above;
    }
    for (group, sum) in (0..).zip(sums) {
        let members = variables.iter().filter(|variable| variable.group == group);
        let present: f64 = members.clone().map(|variable| variable.value).sum();
        let rounding =
            1e-13 * (sum.abs() + members.map(|variable| variable.value.abs()).sum::<f64>());
        let mut lacking = sum - present;
        // Those that are set already go first.
        for set in [true, false] {
            for variable in
                variables.iter_mut().filter(|it| it.group == group && (it.value != 0.0) == set)
            {
                if lacking.abs() > rounding {
                    let value = (variable.value + lacking).clamp(variable.low, variable.high);
                    lacking -= value - std::mem::replace(&mut variable.value, value);
                }
            }
        }
    }
}
