//! A whole problem: the turns of SMO and Newton's method, and the check of the solution against rounding.

use faultwise_core::Stop;
use faultwise_math::vector::add_scaled;

use super::newton::Newton;
use super::select::Extremes;
use super::{BEYOND_GOAL, LONGEST_BURST, Level, SMALL, Solver, Variable, changes};
use crate::SvmError;
use crate::gram::{Engine, rounding};

/// SMO's first turn: so many steps, or so many for each variable. Most problems need fewer.
const FIRST_TURN: u64 = 2_000;
const FIRST_TURN_FOR_EACH: u64 = 5;
/// The multiplications that Newton's method may spend for each step of SMO's last turn, beside one for
/// each variable. They take a few times as long as that step.
const MULTIPLICATIONS_FOR_A_STEP: usize = 6000;
/// How often it may start again from renewed outputs, to undo rounding in a finished solution.
const REFINEMENTS: u32 = 3;

impl<'a, E: Engine> Solver<'a, E> {
    /// Improves the variables until no two of a group violate optimality by more than `goal`, and
    /// says why it stopped.
    pub(crate) fn solve(
        &mut self,
        level: &mut Level<'_, 'a, E>,
        goal: f64,
    ) -> Result<Stop, SvmError> {
        let count = level.variables.len();
        let (most, mut turn) =
            (self.most_iterations, FIRST_TURN.max(FIRST_TURN_FOR_EACH * count as u64));
        loop {
            self.most_iterations = most.min(self.iterations.saturating_add(turn));
            let stop = self.descend(level, goal, true);
            self.most_iterations = most;
            if !matches!(stop, Ok(Stop::Iterations)) || self.iterations >= most {
                return stop;
            }
            let budget = newton_budget(level, turn);
            if Newton::is_worth_it(level, self.gram, budget) {
                self.renew_outputs(level)?;
                self.take_newton_steps(level, goal, budget)?;
            }
            turn = turn.saturating_mul(2);
        }
    }

    /// Says whether a solution that seemed to reach `goal` is within `bearable` of optimal, once the
    /// rounding of the kernel is counted. Where that is in doubt, it refines the solution.
    pub(crate) fn confirm(
        &mut self,
        level: &mut Level<'_, 'a, E>,
        goal: f64,
        bearable: f64,
    ) -> Result<Stop, SvmError> {
        let terms = level.size_of_terms();
        if terms * rounding::<E::Float>() > bearable {
            return Ok(Stop::Stalled);
        } else if terms * rounding::<f32>() <= bearable {
            return Ok(Stop::Converged);
        }
        let (budget, mut rounds) = (newton_budget(level, self.iterations.max(LONGEST_BURST)), 0);
        loop {
            self.renew_outputs(level)?;
            let gap = Extremes::of(level.variables, level.outputs).ok_or(SvmError::Overflow)?.gap();
            if gap <= goal
                || rounds == REFINEMENTS
                || !Newton::is_worth_it(level, self.gram, budget)
            {
                return Ok(if gap <= bearable { Stop::Converged } else { Stop::Stalled });
            }
            self.take_newton_steps(level, goal, budget)?;
            rounds += 1;
        }
    }

    /// Outputs are sums of many rounded changes, which on a hard problem make a different one.
    fn renew_outputs(&self, level: &mut Level<'_, 'a, E>) -> Result<(), SvmError> {
        level.outputs.fill(0.0);
        if self.gram.profile.linear {
            let changes = changes(level.variables, &vec![0.0; level.variables.len()], false);
            return self.apply(level, changes);
        }
        for at in 0..level.variables.len() {
            let Variable { row, value, .. } = level.variables[at];
            if value != 0.0 {
                self.watch.report()?;
                let values = level.unrounded_row(row);
                add_scaled(level.outputs, value, &values);
            }
        }
        Ok(())
    }

    fn take_newton_steps(
        &mut self,
        level: &mut Level<'_, 'a, E>,
        goal: f64,
        budget: f64,
    ) -> Result<(), SvmError> {
        let mut newton = Newton::new(level, self.gram, budget);
        while self.iterations < self.most_iterations && newton.advance(BEYOND_GOAL * goal).is_some()
        {
            self.count(1);
            self.watch.report()?;
        }
        Ok(())
    }
}

impl<E: Engine> Level<'_, '_, E> {
    /// The kernel values of `row` against all members, in the engine's own precision.
    pub(super) fn unrounded_row(&mut self, row: u32) -> Vec<f64> {
        let mut values = vec![0.0; self.outputs.len()];
        let mut rest = &mut values[..];
        for segment in self.segments.iter_mut() {
            let part = rest.split_off_mut(..segment.members().len());
            segment.add_unrounded(row, part.expect("each member has an output"));
        }
        values
    }

    /// A bound on the root of the summed squares of an output's terms, which its rounding grows with.
    fn size_of_terms(&mut self) -> f64 {
        let diagonal = self.segments.iter_mut().flat_map(|segment| segment.diagonal());
        let diagonal: Vec<f64> = diagonal.map(|value| value.abs().into()).collect();
        let squares =
            self.variables.iter().map(|it| it.value.powi(2) * diagonal[it.place as usize]);
        (squares.sum::<f64>() * diagonal.iter().copied().fold(0.0, f64::max)).sqrt()
    }
}

/// The multiplications that Newton's method may spend after so many `steps` of SMO.
fn newton_budget<E: Engine>(level: &Level<'_, '_, E>, steps: u64) -> f64 {
    steps as f64 * (MULTIPLICATIONS_FOR_A_STEP + level.variables.len().min(SMALL)) as f64
}
