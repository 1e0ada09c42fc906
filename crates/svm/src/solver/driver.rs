//! Solving a whole problem, and verifying the solution.
//!
//! Decomposition with SMO runs first, and solves most problems within its first round. If it does
//! not, the active-set method gets a budget in proportion to that round, and the two alternate with
//! rounds that double in length. Neither method can therefore cost much more than the better one
//! would alone.

use faultwise_core::Stop;
use faultwise_math::vector::add_scaled;

use super::newton::Newton;
use super::selection::GradientRange;
use super::{
    MAX_BURST_STEPS, MAX_SMO_ROWS, Solver, Subproblem, TOLERANCE_FRACTION, Variable, changes_since,
};
use crate::SvmError;
use crate::gram::{KernelEngine, machine_epsilon};

/// The minimum number of steps in the first round of sequential minimal optimization (SMO).
const MIN_FIRST_ROUND_STEPS: u64 = 2_000;
/// For a large problem, the first round has this many steps for each variable.
const FIRST_ROUND_STEPS_PER_VARIABLE: u64 = 5;
/// For each step of SMO's last round, Newton's method may spend this many multiplications, plus one
/// for each variable. They take a few times as long as that step.
const MULTIPLICATIONS_PER_SMO_STEP: usize = 6000;
/// How often a finished solution may be refined from recomputed outputs.
const MAX_REFINEMENTS: u32 = 3;

impl<'a, E: KernelEngine> Solver<'a, E> {
    /// Optimizes the variables until the gap is at most `tolerance`, and returns why it stopped.
    pub(crate) fn solve(
        &mut self,
        problem: &mut Subproblem<'_, 'a, E>,
        tolerance: f64,
    ) -> Result<Stop, SvmError> {
        let max_iterations = self.max_iterations;
        let mut round_steps = MIN_FIRST_ROUND_STEPS
            .max(FIRST_ROUND_STEPS_PER_VARIABLE * problem.variables.len() as u64);
        loop {
            self.max_iterations = max_iterations.min(self.iterations.saturating_add(round_steps));
            let stop = self.decompose(problem, tolerance, true);
            self.max_iterations = max_iterations;
            if !matches!(stop, Ok(Stop::Iterations)) || self.iterations >= max_iterations {
                return stop;
            }
            let budget = newton_budget(problem, round_steps);
            if Newton::is_affordable(problem, self.gram, budget) {
                self.recompute_outputs(problem)?;
                self.run_newton(problem, tolerance, budget)?;
            }
            round_steps = round_steps.saturating_mul(2);
        }
    }

    /// Checks a solution that seemed to reach `tolerance`. Its true gap, with the rounding of the
    /// kernel values taken into account, must be at most `max_kkt_violation`. If that is in doubt,
    /// the solution is refined. The result is `Converged` or `Stalled`.
    pub(crate) fn verify(
        &mut self,
        problem: &mut Subproblem<'_, 'a, E>,
        tolerance: f64,
        max_kkt_violation: f64,
    ) -> Result<Stop, SvmError> {
        let term_norm = output_term_norm(problem);
        if term_norm * machine_epsilon::<E::Float>() > max_kkt_violation {
            return Ok(Stop::Stalled);
        }
        if term_norm * machine_epsilon::<f32>() <= max_kkt_violation {
            return Ok(Stop::Converged);
        }
        let budget = newton_budget(problem, self.iterations.max(MAX_BURST_STEPS));
        let mut refinements = 0;
        loop {
            self.recompute_outputs(problem)?;
            let range =
                GradientRange::new(problem.variables, problem.outputs).ok_or(SvmError::Overflow)?;
            if range.gap() <= tolerance
                || refinements == MAX_REFINEMENTS
                || !Newton::is_affordable(problem, self.gram, budget)
            {
                let is_accurate = range.gap() <= max_kkt_violation;
                return Ok(if is_accurate { Stop::Converged } else { Stop::Stalled });
            }
            self.run_newton(problem, tolerance, budget)?;
            refinements += 1;
        }
    }

    /// Recomputes `Kβ` from scratch, because incremental updates accumulate rounding error.
    fn recompute_outputs(&self, problem: &mut Subproblem<'_, 'a, E>) -> Result<(), SvmError> {
        problem.outputs.fill(0.0);
        if self.gram.profile.is_linear {
            let zeros = vec![0.0; problem.variables.len()];
            let changes = changes_since(problem.variables, &zeros, false);
            return self.update_outputs(problem, changes);
        }
        for index in 0..problem.variables.len() {
            let Variable { row, value, .. } = problem.variables[index];
            if value != 0.0 {
                self.reporter.report()?;
                let kernel_row = problem.unrounded_kernel_row(row);
                add_scaled(problem.outputs, value, &kernel_row);
            }
        }
        Ok(())
    }

    /// Runs the active-set method until it converges, or has spent `budget` multiplications.
    fn run_newton(
        &mut self,
        problem: &mut Subproblem<'_, 'a, E>,
        tolerance: f64,
        budget: f64,
    ) -> Result<(), SvmError> {
        let mut newton = Newton::new(problem, self.gram, budget);
        while self.iterations < self.max_iterations
            && newton.try_step(TOLERANCE_FRACTION * tolerance)
        {
            self.count_iterations(1);
            self.reporter.report()?;
        }
        Ok(())
    }
}

/// Bounds the Euclidean norm of the terms that sum to an output. The output's rounding error is
/// about this times the machine epsilon.
fn output_term_norm<E: KernelEngine>(problem: &mut Subproblem<'_, '_, E>) -> f64 {
    let diagonal: Vec<f64> = problem
        .segments
        .iter_mut()
        .flat_map(|segment| segment.diagonal())
        .map(|value| value.abs().into())
        .collect();
    let max_diagonal = diagonal.iter().copied().fold(0.0, f64::max);
    let weighted_squares: f64 = problem
        .variables
        .iter()
        .map(|variable| variable.value.powi(2) * diagonal[variable.position as usize])
        .sum();
    (weighted_squares * max_diagonal).sqrt()
}

/// The number of multiplications that Newton's method may spend after `smo_steps` steps of SMO.
fn newton_budget<E: KernelEngine>(problem: &Subproblem<'_, '_, E>, smo_steps: u64) -> f64 {
    let per_step = MULTIPLICATIONS_PER_SMO_STEP + problem.variables.len().min(MAX_SMO_ROWS);
    smo_steps as f64 * per_step as f64
}
