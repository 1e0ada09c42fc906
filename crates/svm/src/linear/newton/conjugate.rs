//! A Newton direction for the L2 penalty, by preconditioned conjugate gradients.
//!
//! The preconditioner and the rule for stopping follow Hsia, Chiang and Lin (2018) and Galli and Lin
//! (2021). Each step multiplies by the Hessian in one pass over the rows that have curvature.

use faultwise_math::vector::{add_scaled, dot};
use faultwise_math::vectorized;

use super::Quadratic;
use crate::SvmError;

const MAX_STEPS: u64 = 1000;
/// The steps end when one gains less than this share of their mean gain.
const FORCING: f64 = 0.3;
/// The preconditioner is the identity plus this share of the Hessian's diagonal.
const DIAGONAL_SHARE: f64 = 0.01;

pub(super) fn direction(quadratic: Quadratic<'_>) -> Result<Vec<f64>, SvmError> {
    let Quadratic { problem, gradient, curvatures, .. } = quadratic;
    let matrix = problem.context.matrix;
    let curved_rows: Vec<usize> = (0..matrix.rows()).filter(|&row| curvatures[row] > 0.0).collect();
    let mut scales = matrix.column_squares(|row| curvatures[row]);
    for scale in &mut scales {
        *scale = 1.0 / (1.0 + DIAGONAL_SHARE * *scale);
    }

    let mut direction = vec![0.0; gradient.len()];
    let mut residual: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut search = direction.clone();
    let mut product = direction.clone();
    let mut last_size = f64::INFINITY;
    let mut total_decrease = 0.0;
    for steps in 1..=MAX_STEPS {
        problem.context.report(steps)?;
        let size: f64 = residual.iter().zip(&scales).map(|(cell, scale)| cell * cell * scale).sum();
        if size == 0.0 {
            break;
        }
        let momentum = size / last_size;
        last_size = size;
        for ((search, residual), scale) in search.iter_mut().zip(&residual).zip(&scales) {
            *search = residual * scale + momentum * *search;
        }
        product.copy_from_slice(&search);
        vectorized!(_ => for (position, &index) in curved_rows.iter().enumerate() {
            if let Some(&upcoming) = curved_rows.get(position + 4) {
                matrix.prefetch_row(upcoming);
            }
            let row = matrix.row(index);
            row.add_to(&mut product, curvatures[index] * row.dot(&search));
        });
        let length = size / dot(&search, &product);
        if !length.is_finite() {
            return Err(SvmError::TooLarge);
        }
        add_scaled(&mut direction, length, &search);
        add_scaled(&mut residual, -length, &product);
        let decrease = length * size / 2.0;
        total_decrease += decrease;
        if steps as f64 * decrease <= FORCING * total_decrease {
            break;
        }
    }
    Ok(direction)
}
