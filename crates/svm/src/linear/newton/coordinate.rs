//! A Newton direction for the L1 penalty, by coordinate descent on the quadratic, as in newGLMNET
//! (Yuan, Ho and Lin, 2012).
//!
//! A *sweep* optimizes each weight of the *working set* once, in random order. The working set holds
//! the weights that are not zero, and those whose gradient would move them away from zero.
//!
//! A rare feature may have no curvature at all, and would take a huge step. So each column gets that
//! of a fraction of one more row (*damping*).

use std::array::from_fn;

use faultwise_core::Generator;
use faultwise_math::vectorized;

use super::{Quadratic, l1_subgradient};
use crate::SvmError;
use crate::linear::columns::Entry;
use crate::linear::problem::soft_threshold;
use crate::linear::row::prefetch_items;
use crate::linear::shuffle::shuffle;

const MAX_SWEEPS: u64 = 100;

/// A member of the working set.
struct Coordinate<'a> {
    column: usize,
    entries: &'a [Entry],
    weight: f64,
    /// The gradient before any weight moved.
    gradient: f64,
    /// One over the Hessian's diagonal entry.
    step_size: f64,
    /// The curvature that damping adds.
    ridge: f64,
}

/// The two numbers of a row lie together, since an update needs both.
#[derive(Clone, Copy)]
struct RowState {
    curvature: f32,
    /// How much the direction changes the row's score.
    change: f32,
}

pub(super) struct Direction {
    /// The change of each weight.
    pub(super) weights: Vec<f64>,
    /// The change of each row's score, in single precision.
    pub(super) scores: Vec<f32>,
}

/// Sweeps until the L1 norm of the quadratic's subgradient is about `tolerance`.
pub(super) fn direction(
    quadratic: Quadratic<'_>,
    tolerance: f64,
    damping: f64,
    rng: &mut Generator,
) -> Result<Direction, SvmError> {
    let Quadratic { problem, weights, gradient, curvatures } = quadratic;
    let columns = problem.context.matrix.by_column();
    // Single precision has a narrow range, so the curvatures are taken relative to the largest.
    let unit = curvatures.iter().fold(1e-100, |largest, &curvature| curvature.max(largest));
    let state =
        |curvature: &f64| RowState { curvature: (curvature / unit).max(1e-10) as f32, change: 0.0 };
    let mut rows: Vec<RowState> = curvatures.iter().map(state).collect();
    let mut working_set = Vec::new();
    for (column, (&weight, &gradient)) in weights.iter().zip(gradient).enumerate() {
        if weight != 0.0 || gradient.abs() > 1.0 {
            let entries = columns.column(column);
            working_set.push(Coordinate {
                column,
                entries,
                weight,
                gradient,
                step_size: 0.0,
                ridge: damping * unit * columns.mean_squares[column],
            });
        }
    }

    for sweeps in 0..MAX_SWEEPS {
        problem.context.report(sweeps)?;
        shuffle(&mut working_set, rng);
        let mut violation = 0.0;
        vectorized!(_ => for position in 0..working_set.len() {
            if let Some(upcoming) = working_set.get(position + 3) {
                prefetch_items(upcoming.entries.as_ptr(), 32);
            }
            let coordinate = &mut working_set[position];
            let entries = coordinate.entries;
            let change = if sweeps == 0 {
                let [change, diagonal] = sums(entries, &rows, |row, value| {
                    let weighted = row.curvature * value;
                    [weighted * row.change, weighted * value]
                });
                coordinate.step_size = 1.0 / (unit * diagonal + coordinate.ridge + 1e-12);
                change
            } else {
                sums(entries, &rows, |row, value| [row.curvature * value * row.change])[0]
            };
            let slope = coordinate.gradient + unit * change + coordinate.ridge * (coordinate.weight - weights[coordinate.column]);
            let old = coordinate.weight;
            violation += l1_subgradient(old, slope).abs();
            coordinate.weight = soft_threshold(old - slope * coordinate.step_size, coordinate.step_size);
            if coordinate.weight != old {
                let step = (coordinate.weight - old) as f32;
                for &[row, value] in entries {
                    let row = &mut rows[row as usize];
                    row.change += step * f32::from_bits(value);
                }
            }
        });
        // Each violation was measured before its step, so those that remain are smaller.
        if !violation.is_finite() {
            return Err(SvmError::TooLarge);
        } else if violation <= tolerance * 2.0 {
            break;
        }
    }
    let mut direction = vec![0.0; weights.len()];
    for Coordinate { column, weight, .. } in working_set {
        direction[column] = weight - weights[column];
    }
    Ok(Direction { weights: direction, scores: rows.iter().map(|row| row.change).collect() })
}

/// Sums the `terms` of each entry's row and value.
#[inline(always)]
fn sums<const N: usize>(
    entries: &[Entry],
    rows: &[RowState],
    terms: impl Fn(RowState, f32) -> [f32; N],
) -> [f64; N] {
    let terms = |[row, value]: Entry| terms(rows[row as usize], f32::from_bits(value));
    let (quads, rest) = entries.as_chunks::<4>();
    let mut totals = [0.0; N];
    for quad in quads {
        let [a, b, c, d] = quad.map(terms);
        totals = from_fn(|n| totals[n] + f64::from((a[n] + b[n]) + (c[n] + d[n])));
    }
    for &entry in rest {
        let terms = terms(entry);
        totals = from_fn(|n| totals[n] + f64::from(terms[n]));
    }
    totals
}
