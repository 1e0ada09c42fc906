//! The Jacobian of the residuals with respect to the weights, for Levenberg-Marquardt. Each block
//! of rows takes one backward pass per output.

use faultwise_math::{Float, Matrix, NormalEquations, lanes, vectorized};

use super::block::{Block, RowSet, ScaledInputs, TrainingData, block_rows};
use super::layout::Layout;
use super::pass::{Pass, PassInput};

/// Adds to `equations` the residuals whose squares sum to the mean squared error over `row_set`.
/// The variables are the flat weights.
pub(crate) fn linearize<F: Float>(
    network: (&Layout, &[F]),
    data: &TrainingData<'_, F>,
    row_set: &RowSet<F>,
    equations: &mut NormalEquations,
) {
    let (layout, weights) = network;
    // The Jacobian is dense, whatever the inputs are.
    let scaled_inputs = ScaledInputs { sparse: None, ..data.scaled_inputs() };
    let capacity = lanes::padded::<F>(row_set.rows.len().min(block_rows::<F>()));
    let mut pass = Pass::new(layout, capacity);
    let mut block = Block::new(scaled_inputs, layout.outputs(), capacity);
    let mut jacobian = Matrix::zeros(layout.weight_count + 1, capacity);
    let mut unused_gradient = layout.zeros::<F>();
    let mut sqrt_weights = vec![F::zero(); capacity];
    let scale = F::of(row_set.scale / layout.outputs() as f64);

    for rows in row_set.rows.chunks(capacity) {
        block.fill(data, scaled_inputs, rows);
        let pass_input = PassInput { rows, dense: block.inputs.view(), sparse: None };
        let lanes = pass_input.lanes();
        pass.forward(layout, weights, pass_input);
        for (sqrt_weight, &weight) in sqrt_weights.iter_mut().zip(block.weights.cells()) {
            *sqrt_weight = (weight * scale).sqrt();
        }
        let mut jacobian = jacobian.view_mut().narrowed(lanes);

        for output in 0..layout.outputs() {
            let (outputs, mut deltas) = pass.outputs(lanes);
            for unit in 0..layout.outputs() {
                deltas.row(unit).fill(F::zero());
            }
            deltas.row(output).copy_from_slice(&sqrt_weights[..lanes]);
            let terms =
                outputs.row(output).iter().zip(block.targets.view().row(output)).zip(&sqrt_weights);
            for (residual, ((&value, &target), &sqrt_weight)) in
                jacobian.row(layout.weight_count).iter_mut().zip(terms)
            {
                *residual = (value - target) * sqrt_weight;
            }

            let mut end = layout.weight_count;
            pass.backpropagate(network, pass_input, false, unused_gradient.cells_mut(), |step, _| {
                let inputs = step.layer.inputs;
                let outputs = step.layer.outputs;
                end -= (inputs + 1) * outputs;
                vectorized!(_ => for unit in 0..outputs {
                    let deltas = step.deltas.row(unit);
                    for input in 0..inputs {
                        let factors = step.inputs.row(input).iter().zip(deltas);
                        for (cell, (&value, &error)) in jacobian.row(end + input * outputs + unit).iter_mut().zip(factors) {
                            *cell = value * error;
                        }
                    }
                    jacobian.row(end + inputs * outputs + unit).copy_from_slice(deltas);
                });
            });
            equations.add(jacobian.view());
        }
    }
}
