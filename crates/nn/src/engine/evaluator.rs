//! Computes the loss and its gradient over many rows, on several threads if that is faster.

use faultwise_math::product::WORK_PER_THREAD;
use faultwise_math::vector::add_scaled;
use faultwise_math::{Float, Matrix};
use rayon::prelude::*;

use super::block::{Block, RowSet, ScaledInputs, TrainingData, block_rows};
use super::layout::Layout;
use super::losses::BlockOutputs;
use super::pass::{Pass, PassInput};

/// The maximum number of shards: parts of the rows that can be evaluated on different threads.
const MAX_SHARDS: usize = 16;
/// The maximum total length of the shards' gradients.
const MAX_SHARD_WEIGHTS: usize = 1 << 24;

/// The buffers for evaluating batches of up to a given number of rows.
///
/// The rows are split into shards according to the size of the job alone, and the shards are summed
/// in order. The result is therefore identical on any number of threads.
pub(crate) struct Evaluator<F> {
    shards: Vec<Shard<F>>,
}

/// The buffers and the result for one contiguous part of the rows.
struct Shard<F> {
    pass: Pass<F>,
    block: Block<F>,
    gradient: Matrix<F>,
    loss: f64,
}

/// The inputs that all shards of one evaluation share.
#[derive(Clone, Copy)]
struct Job<'a, F: Clone> {
    /// The layout and the packed weights.
    network: (&'a Layout, &'a [F]),
    data: &'a TrainingData<'a, F>,
    scaled_inputs: ScaledInputs<'a, F>,
    scale: f64,
    with_gradient: bool,
}

impl<F: Float> Evaluator<F> {
    pub(crate) fn new(layout: &Layout, data: &TrainingData<'_, F>, max_rows: usize) -> Self {
        let capacity = max_rows.min(block_rows::<F>());
        let shard = |_| Shard {
            pass: Pass::new(layout, capacity),
            block: Block::new(data.scaled_inputs(), layout.outputs(), capacity),
            gradient: layout.zeros(),
            loss: 0.0,
        };
        Self { shards: (0..shard_count::<F>(layout, max_rows)).map(shard).collect() }
    }

    /// Creates an evaluator for sparse batches, whose caller zeroes the first layer's gradient
    /// after each use. It has one shard, because summing several would touch every weight.
    pub(crate) fn for_lazy_updates(
        layout: &Layout,
        data: &TrainingData<'_, F>,
        max_rows: usize,
    ) -> Self {
        let mut evaluator = Self::new(layout, data, max_rows.min(block_rows::<F>()));
        evaluator.shards[0].pass.caller_zeroes_gradient = true;
        evaluator
    }

    /// Whether evaluating this many rows would keep more than one thread busy.
    pub(crate) fn uses_threads(layout: &Layout, rows: usize) -> bool {
        layout.weight_count.saturating_mul(rows) >= 2 * WORK_PER_THREAD
    }

    /// Returns the weighted mean loss over `row_set`, without the penalty.
    pub(crate) fn mean(
        &mut self,
        network: (&Layout, &[F]),
        data: &TrainingData<'_, F>,
        row_set: &RowSet<F>,
        with_gradient: bool,
    ) -> f64 {
        let job = Job {
            network,
            data,
            scaled_inputs: data.scaled_inputs(),
            scale: row_set.scale,
            with_gradient,
        };
        self.run(job, &row_set.rows, &row_set.cached_blocks)
    }

    /// Returns `scale` times the weighted sum of the losses of `rows`.
    #[inline]
    pub(crate) fn sum(
        &mut self,
        network: (&Layout, &[F]),
        data: &TrainingData<'_, F>,
        rows: &[usize],
        scale: f64,
        with_gradient: bool,
    ) -> f64 {
        self.run(
            Job { network, data, scaled_inputs: data.scaled_inputs(), scale, with_gradient },
            rows,
            &[],
        )
    }

    /// The gradient from the last evaluation that asked for one.
    #[inline]
    pub(crate) fn gradient(&mut self) -> &mut [F] {
        self.shards[0].gradient.cells_mut()
    }

    /// Evaluates `rows` in shards, and sums their gradients into the first shard's.
    fn run(&mut self, job: Job<'_, F>, rows: &[usize], cached_blocks: &[Block<F>]) -> f64 {
        if rows.len() <= block_rows::<F>() || self.shards.len() == 1 {
            return self.shards[0].run(job, rows, cached_blocks);
        }
        let blocks = rows.len().div_ceil(block_rows::<F>());
        let count = shard_count::<F>(job.network.0, rows.len()).min(self.shards.len());
        let shards = &mut self.shards[..count];
        let work = |(index, shard): (usize, &mut Shard<F>)| {
            let first = index * blocks / count;
            let end = (index + 1) * blocks / count;
            let rows = &rows[first * block_rows::<F>()..rows.len().min(end * block_rows::<F>())];
            shard.loss = shard.run(job, rows, cached_blocks.get(first..end).unwrap_or_default());
        };
        if rayon::current_num_threads() > 1 {
            shards.par_iter_mut().enumerate().for_each(work);
        } else {
            shards.iter_mut().enumerate().for_each(work);
        }
        if job.with_gradient
            && let [first, others @ ..] = &mut *shards
        {
            for other in others {
                add_scaled(first.gradient.cells_mut(), F::one(), other.gradient.cells());
            }
        }
        shards.iter().map(|shard| shard.loss).sum()
    }
}

impl<F: Float> Shard<F> {
    /// Returns the loss of `rows`, and computes their gradient if the job asks for it.
    fn run(&mut self, job: Job<'_, F>, rows: &[usize], cached_blocks: &[Block<F>]) -> f64 {
        let (layout, weights) = job.network;
        let mut loss = 0.0;
        for (index, rows) in rows.chunks(block_rows::<F>()).enumerate() {
            if cached_blocks.is_empty() {
                self.block.fill(job.data, job.scaled_inputs, rows);
            }
            let block = cached_blocks.get(index).unwrap_or(&self.block);
            let pass_input =
                PassInput { rows, dense: block.inputs.view(), sparse: job.scaled_inputs.sparse };
            self.pass.forward(layout, weights, pass_input);
            let lanes = pass_input.lanes();
            let (outputs, deltas) = self.pass.outputs(lanes);
            let targets = block.targets.view().narrowed(lanes);
            let weights = &block.weights.cells()[..lanes];
            loss += BlockOutputs { outputs, targets, weights, scale: job.scale }
                .loss(layout.loss, deltas);
            if job.with_gradient {
                self.pass.backward(job.network, pass_input, index > 0, self.gradient.cells_mut());
            }
        }
        loss
    }
}

/// The number of shards for this many rows. It does not depend on the number of threads.
fn shard_count<F>(layout: &Layout, rows: usize) -> usize {
    // An activation function costs about as much as a dozen weights.
    let units: usize = layout.layers.iter().map(|layer| layer.outputs).sum();
    let work = (3 * layout.weight_count + 12 * units).saturating_mul(rows);
    let max_shards =
        MAX_SHARDS.min(rows.div_ceil(block_rows::<F>())).min(MAX_SHARD_WEIGHTS / layout.length);
    // A power of two divides evenly among the usual numbers of threads.
    1 << (work / WORK_PER_THREAD).min(max_shards).max(1).ilog2()
}
