//! The derivatives of each single error by each weight, a block at a time.

use faultwise_math::{Float, Matrix, NormalEquations, lanes, vectorized};

use super::block::{Block, Examples, Feed, Selection, block_rows};
use super::layout::Layout;
use super::pass::{Entry, Pass};

/// Adds to `equations` the residuals whose squares sum to the mean squared error over `selection`.
/// The variables are the flat weights.
pub(crate) fn linearize<F: Float>(
    network: (&Layout, &[F]),
    examples: &Examples<'_, F>,
    selection: &Selection<F>,
    equations: &mut NormalEquations,
) {
    let (layout, weights) = network;
    // The Jacobian is dense, whatever the inputs are.
    let feed = Feed { sparse: None, ..examples.feed() };
    let capacity = lanes::padded::<F>(selection.rows.len().min(block_rows::<F>()));
    let (mut pass, mut block) =
        (Pass::new(layout, capacity), Block::new(feed, layout.outputs(), capacity));
    let mut jacobian = Matrix::zeros(layout.weight_count + 1, capacity);
    let (mut unused_gradient, mut roots) = (layout.zeros::<F>(), vec![F::zero(); capacity]);
    let scale = F::of(selection.scale / layout.outputs() as f64);

    for rows in selection.rows.chunks(capacity) {
        block.fill(examples, feed, rows);
        let entry = Entry { rows, dense: block.inputs.view(), sparse: None };
        let lanes = entry.lanes();
        pass.forward(layout, weights, entry);
        roots
            .iter_mut()
            .zip(block.weights.cells())
            .for_each(|(root, &weight)| *root = (weight * scale).sqrt());
        let mut jacobian = jacobian.view_mut().narrowed(lanes);

        for output in 0..layout.outputs() {
            let (outputs, mut errors) = pass.outputs(lanes);
            (0..layout.outputs()).for_each(|unit| errors.row(unit).fill(F::zero()));
            errors.row(output).copy_from_slice(&roots[..lanes]);
            let misses =
                outputs.row(output).iter().zip(block.targets.view().row(output)).zip(&roots);
            for (residual, ((&value, &target), &root)) in
                jacobian.row(layout.weight_count).iter_mut().zip(misses)
            {
                *residual = (value - target) * root;
            }

            let mut end = layout.weight_count;
            pass.walk_back(network, entry, false, unused_gradient.cells_mut(), |reached, _| {
                let (inputs, outputs) = (reached.layer.inputs, reached.layer.outputs);
                end -= (inputs + 1) * outputs;
                vectorized!(_ => for unit in 0..outputs {
                    let errors = reached.errors.row(unit);
                    for input in 0..inputs {
                        let factors = reached.inputs.row(input).iter().zip(errors);
                        for (cell, (&value, &error)) in jacobian.row(end + input * outputs + unit).iter_mut().zip(factors) {
                            *cell = value * error;
                        }
                    }
                    jacobian.row(end + inputs * outputs + unit).copy_from_slice(errors);
                });
            });
            equations.add(jacobian.view());
        }
    }
}
