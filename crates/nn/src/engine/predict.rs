//! Predicting for a table of rows.

use faultwise_core::DataError;
use faultwise_math::product::WORK_PER_THREAD;
use faultwise_math::vector::all_finite;
use faultwise_math::{Float, Matrix};
use ndarray::Array2;
use rayon::prelude::*;

use super::block::{Feed, block_rows};
use super::losses::softmax;
use super::pass::{Entry, Pass};
use super::units::activate;
use crate::data::Source;
use crate::{Activation, InputView, Loss, NnError, Perceptron};

/// What to predict.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outputs {
    /// Numbers in the targets' units, or probabilities.
    Final,
    /// The same, but logits in place of probabilities.
    Logits,
}

pub(crate) fn predict<F: Float>(
    model: &Perceptron<F>,
    inputs: InputView<'_, F>,
    wanted: Outputs,
) -> Result<Array2<F>, NnError> {
    let source = Source::shaped(inputs)?;
    let (layout, feed) = (&model.layout, Feed::new(&source, model.input_scaler.as_ref()));
    DataError::same_columns("inputs", layout.inputs(), source.columns())?;
    let (rows, width) = (source.rows(), layout.outputs());
    // Wide rows come in smaller blocks, which stay in the L2 cache.
    let capacity = rows.min(block_rows::<F>() / if source.columns() < 256 { 1 } else { 2 });

    let mut outputs = Array2::zeros((rows, width));
    let cells = outputs.as_slice_mut().unwrap_or_default();
    let scratch = || (Pass::new(layout, capacity), feed.matrix(capacity), Vec::new());
    let predict_block = |(pass, dense, rows): &mut (Pass<F>, Matrix<F>, Vec<usize>),
                         (block, out): (usize, &mut [F])| {
        // Checked here, the rows are read from memory once, and in order.
        source.check_finite(block * capacity..block * capacity + out.len() / width)?;
        rows.clear();
        rows.extend((block * capacity..).take(out.len() / width));
        feed.gather(rows, dense);
        let entry = Entry { rows, dense: dense.view(), sparse: feed.sparse };
        pass.forward(layout, model.packed.cells(), entry);
        let (sums, mut spare) = pass.outputs(entry.lanes());
        let values = match (wanted, layout.loss) {
            (Outputs::Logits, _) | (_, Loss::SquaredError) => sums,
            (Outputs::Final, Loss::SoftmaxCrossEntropy) => {
                softmax(sums, spare.reborrow());
                spare.view()
            }
            (Outputs::Final, Loss::BinaryCrossEntropy) => {
                (0..width).for_each(|unit| spare.row(unit).copy_from_slice(sums.row(unit)));
                activate(Activation::Logistic, spare.reborrow());
                spare.view()
            }
        };
        for unit in 0..width {
            out[unit..]
                .iter_mut()
                .step_by(width)
                .zip(values.row(unit))
                .for_each(|(to, &from)| *to = from);
        }
        if let Some(scaler) = &model.target_scaler {
            out.chunks_exact_mut(width).for_each(|row| scaler.restore_row(row));
        }
        Ok::<(), DataError>(())
    };

    let least_blocks = WORK_PER_THREAD.div_ceil(capacity * layout.weight_count);
    if rows / capacity >= 2 * least_blocks && rayon::current_num_threads() > 1 {
        let blocks = cells.par_chunks_mut(capacity * width).enumerate();
        blocks.with_min_len(least_blocks).try_for_each_init(scratch, predict_block)?;
    } else {
        let mut scratch = scratch();
        cells
            .chunks_mut(capacity * width)
            .enumerate()
            .try_for_each(|block| predict_block(&mut scratch, block))?;
    }
    if !all_finite(cells) {
        let cell = cells.iter().position(|cell| !cell.is_finite()).unwrap_or(0);
        return Err(NnError::Overflow { row: cell / width });
    }
    Ok(outputs)
}
