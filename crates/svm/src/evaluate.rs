//! Computing decision values for prediction.
//!
//! The support vectors are converted once to the kernel engine's blocks. Each batch of input rows
//! is then evaluated against one block after another, and each tile of kernel values is multiplied
//! with that block's coefficients. Batches run in parallel.

use std::ops::Range;

use faultwise_math::product::multiply_rows;
use faultwise_math::{Float, InputView, Matrix, SparseRows};
use rayon::prelude::*;

use crate::gram::{AnyEngine, KernelEngine, MIN_THREAD_NANOSECONDS, with_engine};
use crate::rows::RowSource;
use crate::{Kernel, SvmError};

/// Inputs in `f32` are evaluated in `f32`, if that changes a decision value by less than this.
const MAX_F32_ERROR: f64 = 1e-2;
/// The maximum number of decision values that a thread holds at a time.
const MAX_BUFFERED_DECISIONS: usize = 1 << 20;
/// The number of weight vectors in one block of a linear machine.
const LINEAR_BLOCK_ROWS: usize = 16;

/// A function that computes one row's results, such as probabilities, from its decision values.
pub(crate) type Postprocess<'a> = dyn Fn(&[f64], &mut [f64]) + Sync + 'a;

/// A model's support vectors, in the form that prediction needs.
pub(crate) trait Evaluator: Send + Sync {
    /// Fills `results`, which has `results_per_row` numbers for each row of `inputs`.
    fn run(
        &self,
        inputs: &dyn RowSource,
        results_per_row: usize,
        postprocess: &Postprocess<'_>,
        results: &mut [f64],
    ) -> Result<(), SvmError>;
}

/// Consecutive support vectors that contribute to the same decision values.
pub(crate) struct VectorGroup {
    pub(crate) vectors: Range<usize>,
    /// For each list of coefficients, the index of the decision value that it contributes to.
    pub(crate) decisions: Vec<usize>,
}

/// Returns the evaluator of a linear machine, which has one row of `weights` for each decision
/// value.
pub(crate) fn linear_evaluator(
    support_vectors: &SparseRows<f64>,
    weights: &SparseRows<f64>,
    rho: &[f64],
) -> Result<Box<dyn Evaluator>, SvmError> {
    // The support vectors choose the engine's layout, since they are as sparse as the inputs will
    // be.
    let engine = AnyEngine::new(&Kernel::Linear, &InputView::Sparse(support_vectors), 0.0)?;
    let all_rows: Vec<u32> = (0..rho.len() as u32).collect();
    with_engine!(engine, engine => {
        let mut blocks = Vec::new();
        for rows in all_rows.chunks(LINEAR_BLOCK_ROWS) {
            let identity = |row, column| (row == column).into();
            blocks.push(WeightedBlock {
                vectors: engine.make_block(&InputView::Sparse(weights), rows),
                coefficients: Matrix::from_fn(rows.len(), rows.len(), identity),
                decisions: rows.iter().map(|&row| row as usize).collect(),
            });
        }
        Ok(Box::new(BlockEvaluator { engine, blocks, rho: rho.to_vec() }))
    })
}

/// Returns the evaluator of any machine. With `allow_f32`, it may work in single precision.
pub(crate) fn kernel_evaluator(
    kernel: &Kernel,
    support_vectors: &SparseRows<f64>,
    coefficients: &[Vec<f64>],
    groups: &[VectorGroup],
    rho: &[f64],
    allow_f32: bool,
) -> Result<Box<dyn Evaluator>, SvmError> {
    let vectors = &InputView::Sparse(support_vectors);
    // The error of a decision value is about that of a kernel value times the norm of its
    // coefficients.
    let squares: f64 = coefficients.iter().flatten().map(|value| value * value).sum();
    let coefficient_norm = (squares / rho.len() as f64).sqrt().max(1.0);
    let max_error = if allow_f32 { MAX_F32_ERROR } else { 0.0 };
    with_engine!(AnyEngine::new(kernel, vectors, max_error / coefficient_norm)?, engine => {
        let block_rows = engine.profile().block_rows;
        let mut blocks = Vec::new();
        for group in groups {
            for first in group.vectors.clone().step_by(block_rows) {
                let end = group.vectors.end.min(first + block_rows);
                let rows: Vec<u32> = (first as u32..end as u32).collect();
                let coefficient = |list: usize, row: usize| Float::of(coefficients[list][first + row]);
                blocks.push(WeightedBlock {
                    vectors: engine.make_block(vectors, &rows),
                    coefficients: Matrix::from_fn(group.decisions.len(), rows.len(), coefficient),
                    decisions: group.decisions.clone(),
                });
            }
        }
        Ok(Box::new(BlockEvaluator { engine, blocks, rho: rho.to_vec() }))
    })
}

/// A block of vectors. Row `r` of its coefficients contributes to the decision value
/// `decisions[r]`.
struct WeightedBlock<E: KernelEngine> {
    vectors: E::Block,
    coefficients: Matrix<E::Float>,
    decisions: Vec<usize>,
}

struct BlockEvaluator<E: KernelEngine> {
    engine: E,
    blocks: Vec<WeightedBlock<E>>,
    rho: Vec<f64>,
}

/// The buffers of one thread.
struct Scratch<E: KernelEngine> {
    batch: E::Batch,
    tile: Matrix<E::Float>,
    sums: Matrix<E::Float>,
    decisions: Vec<f64>,
}

impl<E: KernelEngine> BlockEvaluator<E> {
    fn new_scratch(&self, batch_rows: usize) -> Scratch<E> {
        let mut max_lists = 1;
        let mut max_vectors = 1;
        for block in &self.blocks {
            let coefficients = block.coefficients.view();
            max_lists = coefficients.rows().max(max_lists);
            max_vectors = coefficients.columns().max(max_vectors);
        }
        Scratch {
            batch: E::Batch::default(),
            tile: Matrix::zeros(batch_rows, max_vectors),
            sums: Matrix::zeros(batch_rows, max_lists),
            decisions: Vec::new(),
        }
    }

    /// Computes the decision values of `rows` into `scratch.decisions`, row after row.
    fn evaluate_batch(&self, inputs: &dyn RowSource, rows: &[u32], scratch: &mut Scratch<E>) {
        self.engine.load_batch(inputs, rows, &mut scratch.batch);
        scratch.decisions.clear();
        for _ in rows {
            scratch.decisions.extend(self.rho.iter().map(|rho| -rho));
        }
        for block in &self.blocks {
            let coefficients = block.coefficients.view();
            let mut tile =
                scratch.tile.view_mut().row_range(0..rows.len()).narrowed(coefficients.columns());
            let mut sums =
                scratch.sums.view_mut().row_range(0..rows.len()).narrowed(block.decisions.len());
            self.engine.compute_tile(&scratch.batch, &block.vectors, tile.reborrow());
            multiply_rows(tile.view(), coefficients, false, sums.reborrow());
            for (row, decisions) in scratch.decisions.chunks_exact_mut(self.rho.len()).enumerate() {
                for (&decision, sum) in block.decisions.iter().zip(sums.row(row)) {
                    decisions[decision] += sum.widen();
                }
            }
        }
    }
}

impl<E: KernelEngine> Evaluator for BlockEvaluator<E> {
    fn run(
        &self,
        inputs: &dyn RowSource,
        results_per_row: usize,
        postprocess: &Postprocess<'_>,
        results: &mut [f64],
    ) -> Result<(), SvmError> {
        let profile = self.engine.profile();
        let batch_rows = profile
            .batch_rows
            .min(inputs.rows())
            .min(MAX_BUFFERED_DECISIONS / self.rho.len())
            .max(1);
        let vectors: usize =
            self.blocks.iter().map(|block| block.coefficients.view().columns()).sum();
        let batch_nanoseconds =
            profile.nanoseconds_per_value * (batch_rows * (vectors + 64)) as f64;

        // This returns the first row of the batch whose decision values are not finite, if any.
        let run_batch = |scratch: &mut Scratch<E>, (batch, results): (usize, &mut [f64])| {
            let first = batch * batch_rows;
            let rows: Vec<u32> =
                (first..first + results.len() / results_per_row).map(|row| row as u32).collect();
            self.evaluate_batch(inputs, &rows, scratch);
            let decisions = scratch.decisions.chunks_exact(self.rho.len());
            let results = results.chunks_exact_mut(results_per_row);
            for (offset, (decisions, results)) in decisions.zip(results).enumerate() {
                // Unlike `all`, this fold has no early exit, so it is vectorized.
                if !decisions.iter().fold(true, |finite, value| finite & value.is_finite()) {
                    return Some(first + offset);
                }
                postprocess(decisions, results);
            }
            None
        };
        let first_overflow = results
            .par_chunks_mut(batch_rows * results_per_row)
            .enumerate()
            .with_min_len((MIN_THREAD_NANOSECONDS / batch_nanoseconds) as usize + 1)
            .map_init(|| self.new_scratch(batch_rows), run_batch)
            .flatten_iter()
            .min();
        match first_overflow {
            Some(row) => Err(SvmError::OutputOverflow { row }),
            None => Ok(()),
        }
    }
}
