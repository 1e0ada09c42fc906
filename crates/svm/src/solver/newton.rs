//! An active-set method, for problems on which SMO is very slow, such as those with unscaled
//! features or a high C.
//!
//! It keeps a small *basis* of variables, and holds the others fixed. Each step is a Newton step
//! towards the joint optimum of the basis. If a variable reaches its bound on the way, the step
//! ends there and that variable leaves the basis. Once the basis is optimal, the worst violator
//! enters it.
//!
//! The number of steps does not depend on the condition number of the kernel matrix, but each step
//! costs the size of the basis times the number of rows.

use faultwise_math::vector::{add_scaled, dot};

use super::cholesky::Cholesky;
use super::selection::GradientRange;
use super::{Subproblem, Variable};
use crate::gram::{Gram, KernelEngine, machine_epsilon};

/// The maximum number of kernel values that the basis holds, which take 32 MiB.
const MAX_BASIS_VALUES: usize = 4 << 20;
/// The cost of checking one variable for a violation, in multiplications.
const VARIABLE_CHECK_COST: usize = 24;
/// A Cholesky pivot is at least this many times the rounding error of its diagonal entry.
const MIN_PIVOT_ROUNDINGS: f64 = 16.0;

/// A variable in the basis, with its row of the kernel matrix.
struct BasisVariable {
    /// Its index among the problem's variables.
    index: usize,
    kernel_row: Vec<f64>,
}

/// The state of the active-set method on one problem.
pub(super) struct Newton<'n, 'p, 'a, E: KernelEngine> {
    problem: &'n mut Subproblem<'p, 'a, E>,
    gram: &'n Gram<'a, E>,
    basis: Vec<BasisVariable>,
    /// The factor of the basis's kernel matrix, after `shift` is added to each entry within a
    /// group.
    factor: Cholesky,
    /// Adding this makes the matrix non-singular, and has no effect on moves that keep the groups'
    /// sums.
    shift: f64,
    basis_is_optimal: bool,
    /// The number of multiplications that it may still spend.
    budget: f64,
}

impl<'n, 'p, 'a, E: KernelEngine> Newton<'n, 'p, 'a, E> {
    /// Whether the basis would fit in memory, and `budget` multiplications would pay for
    /// recomputing the outputs and building that basis.
    pub(super) fn is_affordable(
        problem: &Subproblem<'_, 'a, E>,
        gram: &Gram<'a, E>,
        budget: f64,
    ) -> bool {
        let variables = &*problem.variables;
        let free = variables.iter().filter(|variable| variable.is_free()).count();
        let basis_size = free.min(gram.max_rank() + 2);
        let recomputed_rows = if gram.profile.is_linear {
            0
        } else {
            variables.iter().filter(|variable| variable.value != 0.0).count()
        };
        let startup_cost = (basis_size + recomputed_rows) as f64 * kernel_row_cost(problem, gram)
            + basis_size as f64 * step_cost(problem, basis_size);
        basis_size * problem.outputs.len() <= MAX_BASIS_VALUES && startup_cost <= budget
    }

    /// Starts on a whole problem, whose outputs must have been computed from unrounded kernel
    /// values.
    pub(super) fn new(
        problem: &'n mut Subproblem<'p, 'a, E>,
        gram: &'n Gram<'a, E>,
        budget: f64,
    ) -> Self {
        Self {
            problem,
            gram,
            basis: Vec::new(),
            factor: Cholesky::default(),
            shift: 0.0,
            basis_is_optimal: true,
            budget,
        }
    }

    /// Takes one step. Returns false instead if the gap is within `tolerance`, the budget or memory
    /// is used up, or no progress is possible.
    pub(super) fn try_step(&mut self, tolerance: f64) -> bool {
        self.budget -= step_cost(self.problem, self.basis.len());
        if self.basis_is_optimal {
            let Some(range) = GradientRange::new(self.problem.variables, self.problem.outputs)
            else {
                return false;
            };
            let is_violated = range.gap() > tolerance.max(range.rounding_error());
            if !is_violated || !self.try_add_violator(range.max_violating_pair()) {
                return false;
            }
        }
        self.budget > 0.0 && self.try_move_basis()
    }

    fn variable(&self, member: &BasisVariable) -> &Variable {
        &self.problem.variables[member.index]
    }

    fn gradient(&self, index: usize) -> f64 {
        self.problem.variables[index].gradient(self.problem.outputs)
    }

    /// Adds one or both variables of a violating pair to the basis. Returns false if it is full.
    ///
    /// It adds the one whose gradient is farther from the gradient that the basis shares, because
    /// only that one is sure to move away from its bound. If the basis has none of their group, it
    /// adds both.
    fn try_add_violator(&mut self, [up, down]: [usize; 2]) -> bool {
        let group = self.problem.variables[up].group;
        let same_group = self.basis.iter().find(|member| self.variable(member).group == group);
        let middle = self.gradient(up).midpoint(self.gradient(down));
        let entering = match same_group.map(|member| self.gradient(member.index)) {
            Some(shared_gradient) if shared_gradient > middle => &[up][..],
            Some(_) => &[down],
            None => &[up, down],
        };
        for &index in entering {
            if self.basis.iter().all(|member| member.index != index) {
                if self.basis.len() * self.problem.outputs.len() >= MAX_BASIS_VALUES {
                    return false;
                }
                self.add_to_basis(index);
            }
        }
        true
    }

    /// Appends a variable to the basis, and extends the Cholesky factor by its row.
    fn add_to_basis(&mut self, index: usize) {
        let Variable { row, position, group, .. } = self.problem.variables[index];
        let kernel_row = self.problem.unrounded_kernel_row(row);
        self.budget -= kernel_row_cost(self.problem, self.gram);
        if self.basis.is_empty() {
            self.shift =
                kernel_row.iter().fold(f64::MIN_POSITIVE, |max, value| value.abs().max(max));
        }
        let shifted_entry = |other: &Variable| {
            kernel_row[other.position as usize]
                + if other.group == group { self.shift } else { 0.0 }
        };
        let off_diagonal = self.basis.iter().map(|member| shifted_entry(self.variable(member)));
        let diagonal = kernel_row[position as usize] + self.shift;
        let min_pivot =
            MIN_PIVOT_ROUNDINGS * machine_epsilon::<E::Float>() * diagonal.abs().max(self.shift);
        self.factor.push(off_diagonal.chain([diagonal]).collect(), min_pivot);
        self.basis.push(BasisVariable { index, kernel_row });
    }

    /// Returns the projected gradient of the basis, and the Newton direction that keeps the groups'
    /// sums.
    fn gradient_and_direction(&self) -> (Vec<f64>, Vec<f64>) {
        // A group's constraint is that the direction is orthogonal to the group's indicator vector.
        let indicator = |group| -> Vec<f64> {
            self.basis
                .iter()
                .map(|member| f64::from(self.variable(member).group == group))
                .collect()
        };
        let constraints: Vec<Vec<f64>> =
            [0, 1].map(indicator).into_iter().filter(|vector| vector.contains(&1.0)).collect();

        let mut gradient: Vec<f64> =
            self.basis.iter().map(|member| self.gradient(member.index)).collect();
        for constraint in &constraints {
            project_out(&mut gradient, constraint);
        }

        // After the change of variables by `L`, the Newton step is an orthogonal projection.
        let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
        self.factor.solve_lower(&mut direction);
        let mut orthogonal_constraints: Vec<Vec<f64>> = Vec::new();
        for mut constraint in constraints.iter().cloned() {
            self.factor.solve_lower(&mut constraint);
            for earlier in &orthogonal_constraints {
                project_out(&mut constraint, earlier);
            }
            project_out(&mut direction, &constraint);
            orthogonal_constraints.push(constraint);
        }
        self.factor.solve_upper(&mut direction);

        // Project once more, so that rounding does not change the sums.
        for constraint in &constraints {
            project_out(&mut direction, constraint);
        }
        (gradient, direction)
    }

    /// Moves the basis to its optimum or to the first bound on the way, and removes the variables
    /// that end on a bound. Returns false if no progress is possible.
    fn try_move_basis(&mut self) -> bool {
        let (gradient, direction) = self.gradient_and_direction();
        let descent = -dot(&gradient, &direction);
        if !(descent > 0.0 && descent.is_finite()) {
            // If a violator has just entered, only rounding can have left nothing to gain.
            let violator_just_entered = self.basis_is_optimal;
            self.basis_is_optimal = true;
            return !violator_just_entered;
        }

        let moving = || self.basis.iter().zip(direction.iter().copied());
        let mut output_changes = vec![0.0; self.problem.outputs.len()];
        for (member, rate) in moving() {
            add_scaled(&mut output_changes, rate, &member.kernel_row);
        }
        let curvature: f64 = moving()
            .map(|(member, rate)| rate * output_changes[self.variable(member).position as usize])
            .sum();
        let lengths_to_bound: Vec<f64> =
            moving().map(|(member, rate)| length_to_bound(self.variable(member), rate)).collect();
        let optimal_length = if curvature > 0.0 { descent / curvature } else { f64::INFINITY };
        let length = lengths_to_bound.iter().copied().fold(optimal_length, f64::min);
        if !(length.is_finite() && curvature.is_finite()) {
            return false;
        }

        add_scaled(self.problem.outputs, length, &output_changes);
        self.basis_is_optimal = true;
        for member in (0..self.basis.len()).rev() {
            let variable = &mut self.problem.variables[self.basis[member].index];
            let rate = direction[member];
            if lengths_to_bound[member] > length * (1.0 + 1e-12) {
                variable.value =
                    (variable.value + length * rate).clamp(variable.lower, variable.upper);
            } else {
                variable.value = if rate > 0.0 { variable.upper } else { variable.lower };
                self.basis.remove(member);
                self.factor.remove(member);
                self.basis_is_optimal = false;
            }
        }
        true
    }
}

/// Removes from `vector` its component along `direction`.
fn project_out(vector: &mut [f64], direction: &[f64]) {
    add_scaled(vector, -dot(vector, direction) / dot(direction, direction), direction);
}

/// The step length at which `variable`, changing at `rate`, reaches a bound.
fn length_to_bound(variable: &Variable, rate: f64) -> f64 {
    if rate == 0.0 {
        return f64::INFINITY;
    }
    let bound = if rate > 0.0 { variable.upper } else { variable.lower };
    (bound - variable.value) / rate
}

/// The cost of computing one row of the kernel matrix, in multiplications.
fn kernel_row_cost<E: KernelEngine>(problem: &Subproblem<'_, '_, E>, gram: &Gram<'_, E>) -> f64 {
    10.0 * gram.profile.nanoseconds_per_value * problem.outputs.len() as f64
}

/// The cost of one step, in multiplications.
fn step_cost<E: KernelEngine>(problem: &Subproblem<'_, '_, E>, basis_size: usize) -> f64 {
    let update_outputs = problem.outputs.len() * basis_size;
    let find_violator = VARIABLE_CHECK_COST * problem.variables.len();
    let solve_triangles = 4 * basis_size * basis_size;
    (update_outputs + find_violator + solve_triangles) as f64
}
