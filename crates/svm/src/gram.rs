//! Computing and caching the kernel (Gram) matrix.
//!
//! Entry `(i, j)` of the matrix is the kernel value of a *query* row `i` and a *target* row `j`.
//! Values are computed a *tile* at a time, which is a *batch* of queries against a *block* of
//! targets. Batches and blocks are copies of the caller's rows, in the layout that suits the
//! kernel.
//!
//! - A [`KernelEngine`] makes batches and blocks, and computes tiles. [`DotProductEngine`] serves
//!   the built-in kernels with matrix products, and [`PairwiseEngine`] calls a function for each
//!   pair.
//! - [`AnyEngine::new`] chooses the engine and its precision.
//! - A [`Gram`] is an engine together with the training rows.
//! - A [`Segment`] is a set of columns of the matrix, with a cache of rows. The solver works on
//!   these.
//!
//! A value has the same bits in whatever tile it is computed. That is why neither the size of the
//! cache nor the number of threads can change a result.

mod blocks;
mod cache;
mod dot_product;
mod inverted_index;
mod layout;
mod pairwise;
mod segment;
mod simd;
mod tile;

use faultwise_math::{Float, MatrixViewMut};

pub(crate) use self::dot_product::DotProductEngine;
use self::layout::ColumnLayout;
pub(crate) use self::pairwise::PairwiseEngine;
pub(crate) use self::segment::{PADDING, RowScratch, Segment};
use self::simd::DotKernel;
use crate::rows::RowSource;
use crate::{Kernel, SvmError};

/// The usual number of target rows in a block.
const BLOCK_ROWS: usize = 256;

/// Copying a row into a batch or block costs about as much as this many kernel values.
const ROW_LOAD_COST: usize = 400;

/// Less work than this many nanoseconds is not worth waking a thread for.
pub(crate) const MIN_THREAD_NANOSECONDS: f64 = 40_000.0;

/// A change of one training row's dual coefficient.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CoefficientChange {
    pub(crate) row: u32,
    pub(crate) delta: f64,
    /// Whether the row's kernel values are likely to be needed again, and so are worth caching.
    pub(crate) likely_reused: bool,
}

/// A way to compute the values of one kernel.
pub(crate) trait KernelEngine: Send + Sync {
    type Float: Float;
    /// Target rows in the engine's layout.
    type Block: Send + Sync;
    /// Query rows in the engine's layout.
    type Batch: Default + Send + Sync;

    fn make_block(&self, source: &dyn RowSource, rows: &[u32]) -> Self::Block;

    /// Replaces the content of `batch` by these rows.
    fn load_batch(&self, source: &dyn RowSource, rows: &[u32], batch: &mut Self::Batch);

    /// For a linear kernel, returns the one query that is the sum of the changed rows times their
    /// deltas. For any other kernel there is no such query.
    fn combine_queries(
        &self,
        source: &dyn RowSource,
        changes: &[CoefficientChange],
    ) -> Option<Self::Batch>;

    /// Sets `out[query][target]` to the kernel value. The padding of `out` stays finite.
    fn compute_tile(
        &self,
        batch: &Self::Batch,
        block: &Self::Block,
        out: MatrixViewMut<'_, Self::Float>,
    );

    /// Returns the kernel value of each of these rows with itself. It may be rounded differently
    /// from the same value in a tile.
    fn diagonal(&self, queries: &dyn RowSource, targets: &dyn RowSource, rows: &[u32]) -> Vec<f32>;

    fn profile(&self) -> EngineProfile;
}

/// The preferred sizes and the estimated costs of an engine, by which its callers plan their work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EngineProfile {
    /// The maximum number of rows in a block.
    pub(crate) block_rows: usize,
    /// The most efficient number of rows in a batch.
    pub(crate) batch_rows: usize,
    /// A batch with fewer rows than this costs nearly as much as one with this many.
    pub(crate) min_batch_rows: usize,
    pub(crate) nanoseconds_per_value: f64,
    pub(crate) bytes_per_block_row: usize,
    /// Whether the kernel is linear, so that [`KernelEngine::combine_queries`] returns a query.
    pub(crate) is_linear: bool,
}

impl EngineProfile {
    /// Whether computing a value is as fast as fetching it from main memory.
    pub(crate) fn is_cheap(&self) -> bool {
        self.nanoseconds_per_value <= 1.0
    }

    /// Whether a value costs so much that it is worth caching even if it is unlikely to be reused.
    pub(crate) fn is_expensive(&self) -> bool {
        self.nanoseconds_per_value > 2.0
    }
}

/// The kernel matrix of a training set. Queries and targets are the same rows, except for a
/// precomputed kernel.
pub(crate) struct Gram<'a, E> {
    engine: &'a E,
    queries: &'a dyn RowSource,
    targets: &'a dyn RowSource,
    pub(crate) profile: EngineProfile,
}

impl<'a, E: KernelEngine> Gram<'a, E> {
    pub(crate) fn new(
        engine: &'a E,
        queries: &'a dyn RowSource,
        targets: &'a dyn RowSource,
    ) -> Self {
        Self { engine, queries, targets, profile: engine.profile() }
    }

    /// An upper bound on the rank of the matrix.
    pub(crate) fn max_rank(&self) -> usize {
        if self.profile.is_linear { self.targets.columns() } else { self.targets.rows() }
    }

    /// How many tasks, each of `values_per_task` kernel values, are worth one thread.
    fn min_tasks_per_thread(&self, values_per_task: usize) -> usize {
        let task_nanoseconds = self.profile.nanoseconds_per_value * values_per_task.max(1) as f64;
        (MIN_THREAD_NANOSECONDS / task_nanoseconds) as usize + 1
    }
}

/// The relative rounding error of arithmetic in `F`.
pub(crate) fn machine_epsilon<F: Float>() -> f64 {
    F::epsilon().widen()
}

/// The engine that suits a kernel and its targets.
pub(crate) enum AnyEngine {
    F32(DotProductEngine<f32>),
    F64(DotProductEngine<f64>),
    Pairwise(PairwiseEngine),
}

/// Evaluates `$work` with `$engine` bound to the engine inside an [`AnyEngine`].
macro_rules! with_engine {
    ($any:expr, $engine:ident => $work:expr) => {
        match $any {
            $crate::gram::AnyEngine::F32($engine) => $work,
            $crate::gram::AnyEngine::F64($engine) => $work,
            $crate::gram::AnyEngine::Pairwise($engine) => $work,
        }
    };
}
pub(crate) use with_engine;

impl AnyEngine {
    /// Returns the fastest engine for `targets`. It works in `f32` only if the rounding error of a
    /// kernel value is then at most `max_error`.
    pub(crate) fn new(
        kernel: &Kernel,
        targets: &dyn RowSource,
        max_error: f64,
    ) -> Result<Self, SvmError> {
        let kernel = match *kernel {
            Kernel::Linear => DotKernel::Linear,
            Kernel::Polynomial { degree, gamma, coef0 } => {
                DotKernel::Polynomial { degree, gamma, coef0 }
            }
            Kernel::Rbf { gamma } => DotKernel::Rbf { gamma },
            Kernel::Sigmoid { gamma, coef0 } => DotKernel::Sigmoid { gamma, coef0 },
            Kernel::Precomputed => return Ok(Self::Pairwise(PairwiseEngine::precomputed())),
            Kernel::Custom(ref custom) => {
                return Ok(Self::Pairwise(PairwiseEngine::new(custom.0.clone(), targets)));
            }
        };
        let layout = ColumnLayout::new(targets, matches!(kernel, DotKernel::Rbf { .. }));
        let max_squared_norm = layout.max_squared_norm(targets);
        let amplification = kernel.error_amplification(max_squared_norm);

        // Where distances computed from dot products would lose their digits, subtract the rows.
        if let DotKernel::Rbf { gamma } = kernel
            && (amplification.is_nan() || amplification * f64::EPSILON > 1e-9)
        {
            return Ok(Self::Pairwise(PairwiseEngine::rbf(gamma, targets)));
        }
        if !amplification.is_finite() {
            return Err(SvmError::Overflow);
        }
        let is_in_f32_range = |value: f64| value == 0.0 || (1e-15..1e15).contains(&value);
        if amplification * f64::from(f32::EPSILON) / 2.0 <= max_error
            && is_in_f32_range(max_squared_norm)
            && is_in_f32_range(amplification)
        {
            Ok(Self::F32(DotProductEngine::new(kernel, layout)))
        } else {
            Ok(Self::F64(DotProductEngine::new(kernel, layout)))
        }
    }
}
