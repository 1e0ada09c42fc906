//! Prediction for a matrix of inputs, one block of rows at a time.

use faultwise_core::DataError;
use faultwise_math::product::WORK_PER_THREAD;
use faultwise_math::vector::all_finite;
use faultwise_math::{Float, Matrix};
use ndarray::Array2;
use rayon::prelude::*;

use super::activations::activate;
use super::block::{ScaledInputs, block_rows};
use super::losses::softmax;
use super::pass::{Pass, PassInput};
use crate::data::InputMatrix;
use crate::network::Network;
use crate::{Activation, InputView, Loss, NnError};

/// Which form of the outputs to return.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outputs {
    /// Numbers in the targets' units, or probabilities.
    Final,
    /// Numbers in the targets' units, or logits.
    Logits,
}

/// Returns a row of outputs for each row of `inputs`. It is an error if one is not finite.
pub(crate) fn predict<F: Float>(
    model: &Network<F>,
    inputs: InputView<'_, F>,
    kind: Outputs,
) -> Result<Array2<F>, NnError> {
    let source = InputMatrix::unchecked(inputs)?;
    let layout = &model.layout;
    let scaled_inputs = ScaledInputs::new(&source, model.input_scaler.as_ref());
    DataError::same_columns("inputs", layout.inputs(), source.columns())?;
    let rows = source.rows();
    let width = layout.outputs();
    // Wide rows use smaller blocks, so that a block stays in the L2 cache.
    let capacity = rows.min(block_rows::<F>() / if source.columns() < 256 { 1 } else { 2 });

    let mut outputs = Array2::zeros((rows, width));
    let cells = outputs.as_slice_mut().unwrap_or_default();
    let scratch = || (Pass::new(layout, capacity), scaled_inputs.matrix(capacity), Vec::new());
    let predict_block = |(pass, dense, rows): &mut (Pass<F>, Matrix<F>, Vec<usize>),
                         (block, out): (usize, &mut [F])| {
        // Checking here rather than up front means that the rows are read from memory only once.
        source.check_finite(block * capacity..block * capacity + out.len() / width)?;
        rows.clear();
        rows.extend((block * capacity..).take(out.len() / width));
        scaled_inputs.gather(rows, dense);
        let pass_input = PassInput { rows, dense: dense.view(), sparse: scaled_inputs.sparse };
        pass.forward(layout, model.packed.cells(), pass_input);
        let (sums, mut buffer) = pass.outputs(pass_input.lanes());
        let values = match (kind, layout.loss) {
            (Outputs::Logits, _) | (_, Loss::SquaredError) => sums,
            (Outputs::Final, Loss::SoftmaxCrossEntropy) => {
                softmax(sums, buffer.reborrow());
                buffer.view()
            }
            (Outputs::Final, Loss::BinaryCrossEntropy) => {
                for unit in 0..width {
                    buffer.row(unit).copy_from_slice(sums.row(unit));
                }
                activate(Activation::Logistic, buffer.reborrow());
                buffer.view()
            }
        };
        for unit in 0..width {
            for (to, &from) in out[unit..].iter_mut().step_by(width).zip(values.row(unit)) {
                *to = from;
            }
        }
        if let Some(scaler) = &model.target_scaler {
            for row in out.chunks_exact_mut(width) {
                scaler.restore_row(row);
            }
        }
        Ok::<(), DataError>(())
    };

    let min_blocks_per_thread = WORK_PER_THREAD.div_ceil(capacity * layout.weight_count);
    if rows / capacity >= 2 * min_blocks_per_thread && rayon::current_num_threads() > 1 {
        let blocks = cells.par_chunks_mut(capacity * width).enumerate();
        blocks.with_min_len(min_blocks_per_thread).try_for_each_init(scratch, predict_block)?;
    } else {
        let mut scratch = scratch();
        for block in cells.chunks_mut(capacity * width).enumerate() {
            predict_block(&mut scratch, block)?;
        }
    }
    if !all_finite(cells) {
        let cell = cells.iter().position(|cell| !cell.is_finite()).unwrap_or(0);
        return Err(NnError::Overflow { row: cell / width });
    }
    Ok(outputs)
}
