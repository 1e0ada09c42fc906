//! The loss and its gradient over many rows, on several threads where that pays.

use faultwise_math::product::WORK_PER_THREAD;
use faultwise_math::vector::add_scaled;
use faultwise_math::{Float, Matrix};
use rayon::prelude::*;

use super::block::{Block, Examples, Feed, Selection, block_rows};
use super::layout::Layout;
use super::losses::Judged;
use super::pass::{Entry, Pass};

const MAX_SHARDS: usize = 16;
/// The most weights that the shards' gradients hold together.
const MAX_SHARD_WEIGHTS: usize = 1 << 24;

/// The memory for evaluating batches of up to a given number of rows.
///
/// Rows are dealt to shards by the size of the job alone, and the shards summed in order, so the
/// result has the same bits on any number of threads.
pub(crate) struct Evaluator<F> {
    shards: Vec<Shard<F>>,
}

struct Shard<F> {
    pass: Pass<F>,
    block: Block<F>,
    gradient: Matrix<F>,
    loss: f64,
}

/// What all shards of one evaluation share.
#[derive(Clone, Copy)]
struct Job<'a, F: Clone> {
    network: (&'a Layout, &'a [F]),
    examples: &'a Examples<'a, F>,
    feed: Feed<'a, F>,
    scale: f64,
    with_gradient: bool,
}

impl<F: Float> Evaluator<F> {
    pub(crate) fn new(layout: &Layout, examples: &Examples<'_, F>, most_rows: usize) -> Self {
        let capacity = most_rows.min(block_rows::<F>());
        let shard = |_| Shard {
            pass: Pass::new(layout, capacity),
            block: Block::new(examples.feed(), layout.outputs(), capacity),
            gradient: layout.zeros(),
            loss: 0.0,
        };
        Self { shards: (0..shard_count::<F>(layout, most_rows)).map(shard).collect() }
    }

    /// For sparse batches whose caller zeroes the first matrix of each gradient after use. It has one
    /// shard, since adding up several would visit every weight.
    pub(crate) fn adding(layout: &Layout, examples: &Examples<'_, F>, most_rows: usize) -> Self {
        let mut evaluator = Self::new(layout, examples, most_rows.min(block_rows::<F>()));
        evaluator.shards[0].pass.finds_zeros = true;
        evaluator
    }

    /// Whether evaluating this many rows would keep more than one thread busy.
    pub(crate) fn uses_threads(layout: &Layout, rows: usize) -> bool {
        layout.weight_count.saturating_mul(rows) >= 2 * WORK_PER_THREAD
    }

    /// The weighted mean loss over `selection`, without any penalty.
    pub(crate) fn mean(
        &mut self,
        network: (&Layout, &[F]),
        examples: &Examples<'_, F>,
        selection: &Selection<F>,
        with_gradient: bool,
    ) -> f64 {
        let job =
            Job { network, examples, feed: examples.feed(), scale: selection.scale, with_gradient };
        self.run(job, &selection.rows, &selection.kept)
    }

    /// `scale` times the weighted sum of the losses of `rows`.
    #[inline]
    pub(crate) fn sum(
        &mut self,
        network: (&Layout, &[F]),
        examples: &Examples<'_, F>,
        rows: &[usize],
        scale: f64,
        with_gradient: bool,
    ) -> f64 {
        self.run(Job { network, examples, feed: examples.feed(), scale, with_gradient }, rows, &[])
    }

    /// The gradient from the last evaluation that asked for one.
    #[inline]
    pub(crate) fn gradient(&mut self) -> &mut [F] {
        self.shards[0].gradient.cells_mut()
    }

    fn run(&mut self, job: Job<'_, F>, rows: &[usize], kept: &[Block<F>]) -> f64 {
        if rows.len() <= block_rows::<F>() || self.shards.len() == 1 {
            return self.shards[0].run(job, rows, kept);
        }
        let blocks = rows.len().div_ceil(block_rows::<F>());
        let count = shard_count::<F>(job.network.0, rows.len()).min(self.shards.len());
        let shards = &mut self.shards[..count];
        let work = |(index, shard): (usize, &mut Shard<F>)| {
            let (first, end) = (index * blocks / count, (index + 1) * blocks / count);
            let rows = &rows[first * block_rows::<F>()..rows.len().min(end * block_rows::<F>())];
            shard.loss = shard.run(job, rows, kept.get(first..end).unwrap_or_default());
        };
        if rayon::current_num_threads() > 1 {
            shards.par_iter_mut().enumerate().for_each(work);
        } else {
            shards.iter_mut().enumerate().for_each(work);
        }
        if let ([first, others @ ..], true) = (&mut *shards, job.with_gradient) {
            for other in others {
                add_scaled(first.gradient.cells_mut(), F::one(), other.gradient.cells());
            }
        }
        shards.iter().map(|shard| shard.loss).sum()
    }
}

impl<F: Float> Shard<F> {
    fn run(&mut self, job: Job<'_, F>, rows: &[usize], kept: &[Block<F>]) -> f64 {
        let ((layout, weights), mut loss) = (job.network, 0.0);
        for (index, rows) in rows.chunks(block_rows::<F>()).enumerate() {
            if kept.is_empty() {
                self.block.fill(job.examples, job.feed, rows);
            }
            let block = kept.get(index).unwrap_or(&self.block);
            let entry = Entry { rows, dense: block.inputs.view(), sparse: job.feed.sparse };
            self.pass.forward(layout, weights, entry);
            let lanes = entry.lanes();
            let (outputs, errors) = self.pass.outputs(lanes);
            let (targets, weights) =
                (block.targets.view().narrowed(lanes), &block.weights.cells()[..lanes]);
            loss +=
                Judged { outputs, targets, weights, scale: job.scale }.loss(layout.loss, errors);
            if job.with_gradient {
                self.pass.backward(job.network, entry, index > 0, self.gradient.cells_mut());
            }
        }
        loss
    }
}

fn shard_count<F>(layout: &Layout, rows: usize) -> usize {
    // A unit's activation costs about as much as a dozen weights.
    let units: usize = layout.layers.iter().map(|layer| layer.outputs).sum();
    let work = (3 * layout.weight_count + 12 * units).saturating_mul(rows);
    let most =
        MAX_SHARDS.min(rows.div_ceil(block_rows::<F>())).min(MAX_SHARD_WEIGHTS / layout.length);
    // A power of two divides evenly among the usual numbers of threads.
    1 << (work / WORK_PER_THREAD).min(most).max(1).ilog2()
}
