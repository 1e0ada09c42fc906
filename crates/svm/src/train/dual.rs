//! Solving one dual problem, and turning the solver's variables into a model's coefficients and
//! bias.
//!
//! A sample's *output* is its decision value without the bias. `rho` is the negated bias, as in
//! LIBSVM.

use faultwise_core::{Folds, Seed, Stop};

use super::Training;
use super::formulation::{Formulation, Margin, Sample, Tube};
use crate::SvmError;
use crate::gram::{CoefficientChange, Gram, KernelEngine, Segment};
use crate::report::{EquivalentParameter, SolutionSummary};
use crate::solver::{MAX_SMO_ROWS, Solver, Subproblem, Variable, group_multiplier};

/// The number of cross-validation folds whose held-out decision values calibrate probabilities.
const CALIBRATION_FOLDS: usize = 5;
/// A nu-SVC with a narrower margin is solved to the tolerance that this margin would need.
const MIN_MARGIN: f64 = 1e-4;
/// Rounding may move an output by this fraction of the margin, or of the targets' range.
const MAX_ROUNDING_FRACTION: f64 = 0.1;

/// The dual problem of one SVM, such as that for one pair of classes.
pub(super) struct DualProblem<'p, 'a, E: KernelEngine> {
    pub(super) training: &'a Training<'a>,
    pub(super) gram: &'a Gram<'a, E>,
    pub(super) formulation: Formulation,
    /// The samples, in the order of the segments' members.
    pub(super) samples: Vec<Sample>,
    pub(super) segments: &'p mut [Segment<'a, E>],
    /// The memory that kernel values may take.
    pub(super) max_bytes: usize,
}

/// A coefficient and an output for each sample, as the solver left them.
pub(super) struct Solution {
    coefficients: Vec<f64>,
    outputs: Vec<f64>,
    /// Dividing both by this puts a nu-SVC's margin at 1. It is 1 for the other machines.
    scale: f64,
    pub(super) summary: SolutionSummary,
}

impl Solution {
    pub(super) fn coefficient(&self, sample: usize) -> f64 {
        self.coefficients[sample] / self.scale
    }

    pub(super) fn decision_value(&self, sample: usize) -> f64 {
        self.outputs[sample] / self.scale - self.summary.rho
    }
}

impl<'a, E: KernelEngine> DualProblem<'_, 'a, E> {
    /// Solves the problem on all samples.
    pub(super) fn solve(&mut self) -> Result<Solution, SvmError> {
        if self.samples.len() <= MAX_SMO_ROWS {
            return self.solve_without(&[], None);
        }
        // Running inside the thread pool saves waking this thread after each parallel step.
        rayon::scope(|_| self.solve_without(&[], None))
    }

    /// Returns the decision value of each sample from a machine that was trained without it.
    ///
    /// Each fold starts from the `full` solution, which saves time and does not change its optimum.
    pub(super) fn held_out_decision_values(
        &mut self,
        full: &Solution,
        seed: Seed,
    ) -> Result<Vec<f64>, SvmError> {
        let count = self.samples.len();
        let is_classification = matches!(self.formulation, Formulation::Classification(_));
        let is_positive: Vec<bool> =
            self.samples.iter().map(|sample| is_classification && sample.target > 0.0).collect();
        let folds = Folds::stratified(&is_positive, count.clamp(2, CALIBRATION_FOLDS), seed)?;
        let mut decisions = vec![0.0; count];
        for fold in folds.iter() {
            let positives = fold.train.iter().filter(|&&sample| is_positive[sample]).count();
            if is_classification && (positives == 0 || positives == fold.train.len()) {
                // With one class to train on, that class is the prediction.
                for &sample in &fold.test {
                    decisions[sample] = if positives == 0 { -1.0 } else { 1.0 };
                }
                continue;
            }
            match self.solve_without(&fold.test, Some(full)) {
                Ok(solution) => {
                    for &sample in &fold.test {
                        decisions[sample] = solution.decision_value(sample);
                    }
                }
                // A fold without a margin favours neither class, so its decision values stay 0.
                Err(SvmError::NoMargin { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(decisions)
    }

    /// Solves the problem without the `held_out` samples, though it computes their outputs too.
    fn solve_without(
        &mut self,
        held_out: &[usize],
        warm_start: Option<&Solution>,
    ) -> Result<Solution, SvmError> {
        let formulation = self.formulation;
        let settings = self.training.input.settings;
        let count = self.samples.len();
        let (start_coefficients, mut outputs) = match warm_start {
            Some(solution) => (solution.coefficients.clone(), solution.outputs.clone()),
            None => (vec![0.0; count], vec![0.0; count]),
        };

        let mut is_used = vec![true; count];
        for &sample in held_out {
            is_used[sample] = false;
        }
        let mut total_weight = 0.0;
        let mut variables = Vec::with_capacity(count);
        for (position, &sample) in self.samples.iter().enumerate() {
            if is_used[position] {
                total_weight += sample.weight;
                let start = start_coefficients[position];
                variables.extend(formulation.variables(position as u32, sample, start));
            }
        }
        if !(total_weight * formulation.bound()).is_finite() {
            return Err(SvmError::Overflow);
        }
        formulation.make_feasible(&mut variables, total_weight);

        // The outputs still belong to the starting coefficients, so bring them up to date first.
        let changes: Vec<CoefficientChange> = self
            .samples
            .iter()
            .zip(net_coefficients(&variables, count))
            .zip(start_coefficients)
            .filter(|((_, feasible), start)| feasible != start)
            .map(|((sample, feasible), start)| CoefficientChange {
                row: sample.row,
                delta: feasible - start,
                likely_reused: false,
            })
            .collect();
        let mut problem = Subproblem {
            variables: &mut variables,
            outputs: &mut outputs,
            segments: &mut *self.segments,
            max_bytes: self.max_bytes,
        };
        let reporter = &self.training.reporter;
        let mut solver =
            Solver::new(self.gram, reporter, settings.shrinking, settings.max_iterations(count));
        solver.update_outputs(&mut problem, changes)?;

        let mut stop = solver.solve(&mut problem, settings.tolerance)?;
        if let Formulation::Classification(Margin::Nu(nu)) = formulation
            && stop == Stop::Converged
        {
            refine_nu_svc(&mut solver, &mut problem, nu, settings.tolerance)?;
        }
        if stop.converged() {
            stop = verify(&mut solver, &mut problem, formulation, settings.tolerance)?;
        }
        self.solution(&variables, outputs, total_weight, solver.iterations, stop)
    }

    /// Derives the coefficients, the bias and the summary from the solved variables.
    fn solution(
        &self,
        variables: &[Variable],
        outputs: Vec<f64>,
        total_weight: f64,
        iterations: u64,
        stop: Stop,
    ) -> Result<Solution, SvmError> {
        let coefficients = net_coefficients(variables, self.samples.len());
        let bound = self.formulation.bound();
        let [first, second] = [0, 1].map(|group| group_multiplier(variables, &outputs, group));
        let half_margin = (first - second) / 2.0;
        let mut rho = first;
        let mut scale = 1.0;
        let equivalent = match self.formulation {
            Formulation::Classification(Margin::Nu(nu)) => {
                if half_margin <= 0.0 {
                    return Err(SvmError::NoMargin { nu });
                }
                rho = first.midpoint(second);
                scale = half_margin;
                Some(EquivalentParameter::C(1.0 / half_margin))
            }
            Formulation::Regression { tube: Tube::Nu(_), .. } => {
                rho = first.midpoint(second);
                Some(EquivalentParameter::Epsilon(-half_margin))
            }
            Formulation::OneClass { .. } => None,
            _ => {
                let total: f64 = coefficients.iter().map(|coefficient| coefficient.abs()).sum();
                Some(EquivalentParameter::Nu(total / (bound * total_weight)))
            }
        };
        let objective: f64 = variables
            .iter()
            .map(|variable| {
                variable.value * (outputs[variable.position as usize] / 2.0 + variable.linear)
            })
            .sum();
        let bounded_vectors = self
            .samples
            .iter()
            .zip(&coefficients)
            .filter(|(sample, coefficient)| coefficient.abs() >= bound * sample.weight)
            .count();
        let summary = SolutionSummary {
            objective: objective / (scale * scale),
            rho: rho / scale,
            equivalent,
            support_vectors: coefficients.iter().filter(|&&coefficient| coefficient != 0.0).count(),
            bounded_vectors,
            iterations,
            stop,
        };
        if !(summary.objective.is_finite() && summary.rho.is_finite()) {
            return Err(SvmError::Overflow);
        }
        Ok(Solution { coefficients, outputs, scale, summary })
    }
}

/// Half the width of a nu-SVC's margin, in the units of the outputs.
fn half_margin<E: KernelEngine>(problem: &Subproblem<'_, '_, E>) -> f64 {
    let multiplier = |group| group_multiplier(problem.variables, problem.outputs, group);
    (multiplier(0) - multiplier(1)) / 2.0
}

/// Continues solving a nu-SVC until `tolerance` holds in the units of its decision values.
///
/// Those are the outputs divided by the margin, which is known only from the solution.
fn refine_nu_svc<'a, E: KernelEngine>(
    solver: &mut Solver<'a, E>,
    problem: &mut Subproblem<'_, 'a, E>,
    nu: f64,
    tolerance: f64,
) -> Result<(), SvmError> {
    // If there is no margin, no number of iterations would be enough.
    solver.limit_iterations(200_000 + 20 * solver.iterations);
    let mut reached_gap = tolerance;
    loop {
        let half_margin = half_margin(problem);
        let needed_gap = tolerance * half_margin.max(MIN_MARGIN);
        let next_gap = (0.9 * needed_gap).max(reached_gap / 100.0);
        if reached_gap <= needed_gap || !solver.solve(problem, next_gap)?.converged() {
            return if half_margin > reached_gap { Ok(()) } else { Err(SvmError::NoMargin { nu }) };
        }
        reached_gap = next_gap;
    }
}

/// Checks that rounding has not moved the outputs of a converged problem by a noticeable amount.
fn verify<'a, E: KernelEngine>(
    solver: &mut Solver<'a, E>,
    problem: &mut Subproblem<'_, 'a, E>,
    formulation: Formulation,
    mut tolerance: f64,
) -> Result<Stop, SvmError> {
    // This is the difference in the outputs that separates one prediction from another.
    let output_scale = match formulation {
        Formulation::Classification(Margin::C(_)) => 1.0,
        Formulation::Classification(Margin::Nu(_)) => {
            let half_margin = half_margin(problem).max(MIN_MARGIN);
            tolerance *= half_margin;
            half_margin
        }
        Formulation::OneClass { .. } => {
            group_multiplier(problem.variables, problem.outputs, 0).abs()
        }
        Formulation::Regression { .. } => {
            let linear_terms = problem.variables.iter().map(|variable| variable.linear);
            let max = linear_terms.clone().fold(f64::MIN, f64::max);
            max - linear_terms.fold(max, f64::min)
        }
    };
    let max_kkt_violation = (MAX_ROUNDING_FRACTION * output_scale).max(2.0 * tolerance);
    solver.verify(problem, tolerance, max_kkt_violation)
}

/// Returns the coefficient of each of `count` samples, which is the sum of its variables.
fn net_coefficients(variables: &[Variable], count: usize) -> Vec<f64> {
    let mut coefficients = vec![0.0; count];
    for variable in variables {
        coefficients[variable.position as usize] += variable.value;
    }
    coefficients
}
