//! Kernel values, computed a tile at a time: a batch of query rows against a block of target rows.
//!
//! A value has the same bits in whatever tile it is computed. That is why neither the size of the
//! cache nor the number of threads can change a result.

mod blocks;
mod cache;
mod layout;
mod loops;
mod pairwise;
mod postings;
mod products;
mod segment;
mod tile;

use faultwise_math::{Float, MatrixViewMut};

use self::layout::Layout;
use self::loops::Shape;
pub(crate) use self::pairwise::Pairwise;
pub(crate) use self::products::Products;
pub(crate) use self::segment::{Change, PADDING, Scratch, Segment};
use crate::source::Source;
use crate::{Kernel, SvmError};

/// The usual number of target rows in a block.
const BLOCK: usize = 256;

/// The nanoseconds of work that are worth waking a thread for.
pub(crate) const WORK_PER_THREAD: f64 = 40_000.0;

/// A way to compute one kernel.
pub(crate) trait Engine: Send + Sync {
    type Float: Float;
    /// Target rows, made ready.
    type Block: Send + Sync;
    /// Query rows, made ready.
    type Batch: Default + Send + Sync;

    fn block(&self, source: &dyn Source, rows: &[u32]) -> Self::Block;

    /// Makes `batch` hold these rows.
    fn load(&self, source: &dyn Source, rows: &[u32], batch: &mut Self::Batch);

    /// One query whose values are the weighted sum of those of the `changes`, if there is one.
    fn combined(&self, source: &dyn Source, changes: &[Change]) -> Option<Self::Batch>;

    /// Sets `out[query][target]`. The padding stays finite.
    fn fill(&self, batch: &Self::Batch, block: &Self::Block, out: MatrixViewMut<'_, Self::Float>);

    /// The value of each of these rows against itself, give or take rounding.
    fn diagonal(&self, queries: &dyn Source, targets: &dyn Source, rows: &[u32]) -> Vec<f32>;

    fn profile(&self) -> Profile;
}

/// What the users of an engine plan by.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    /// The most rows in a block.
    pub(crate) block_rows: usize,
    /// The best number of rows for a batch.
    pub(crate) batch_rows: usize,
    /// Fewer rows than this cost nearly as much.
    pub(crate) least_batch_rows: usize,
    /// Roughly what one value costs.
    pub(crate) nanoseconds: f64,
    /// Roughly what one row of a block takes.
    pub(crate) row_bytes: usize,
    /// Whether [`Engine::combined`] gives a query.
    pub(crate) linear: bool,
}

impl Profile {
    /// Whether a value is computed as fast as it is fetched from main memory.
    pub(crate) fn is_cheap(&self) -> bool {
        self.nanoseconds <= 1.0
    }

    /// Whether a value is worth keeping on the off chance that it is needed again.
    pub(crate) fn is_costly(&self) -> bool {
        self.nanoseconds > 2.0
    }
}

/// An engine with the rows that it trains on. Queries and targets differ for a precomputed kernel.
pub(crate) struct Gram<'a, E> {
    engine: &'a E,
    queries: &'a dyn Source,
    targets: &'a dyn Source,
    pub(crate) profile: Profile,
}

impl<'a, E: Engine> Gram<'a, E> {
    pub(crate) fn new(engine: &'a E, queries: &'a dyn Source, targets: &'a dyn Source) -> Self {
        Self { engine, queries, targets, profile: engine.profile() }
    }

    /// A bound on the rank of the kernel matrix.
    pub(crate) fn greatest_rank(&self) -> usize {
        if self.profile.linear { self.targets.columns() } else { self.targets.rows() }
    }

    /// The fewest of several tasks, each of this many values, that are worth a thread.
    fn least_tasks(&self, values: usize) -> usize {
        (WORK_PER_THREAD / (self.profile.nanoseconds * values.max(1) as f64)) as usize + 1
    }
}

/// The relative error of arithmetic in `F`.
pub(crate) fn rounding<F: Float>() -> f64 {
    F::epsilon().widen()
}

/// Making a row ready costs about as much as this many kernel values.
const ROW_READING: usize = 400;

/// The engine that suits a kernel and its targets.
pub(crate) enum AnyEngine {
    Single(Products<f32>),
    Double(Products<f64>),
    Pairwise(Pairwise),
}

/// Evaluates `$work` with `$engine` bound to the engine inside an [`AnyEngine`].
macro_rules! with_engine {
    ($any:expr, $engine:ident => $work:expr) => {
        match $any {
            $crate::gram::AnyEngine::Single($engine) => $work,
            $crate::gram::AnyEngine::Double($engine) => $work,
            $crate::gram::AnyEngine::Pairwise($engine) => $work,
        }
    };
}
pub(crate) use with_engine;

impl AnyEngine {
    /// The fastest engine for `targets`. It works in `f32` only if that errs by no more than
    /// `allowed_error` in a value.
    pub(crate) fn new(
        kernel: &Kernel,
        targets: &dyn Source,
        allowed_error: f64,
    ) -> Result<Self, SvmError> {
        let shape = match *kernel {
            Kernel::Linear => Shape::Linear,
            Kernel::Polynomial { degree, gamma, coef0 } => {
                Shape::Polynomial { degree, gamma, coef0 }
            }
            Kernel::Rbf { gamma } => Shape::Rbf { gamma },
            Kernel::Sigmoid { gamma, coef0 } => Shape::Sigmoid { gamma, coef0 },
            Kernel::Precomputed => return Ok(Self::Pairwise(Pairwise::precomputed())),
            Kernel::Custom(ref kernel) => {
                return Ok(Self::Pairwise(Pairwise::new(kernel.0.clone(), targets)));
            }
        };
        let layout = Layout::of(targets, matches!(shape, Shape::Rbf { .. }));
        let reach = layout.greatest_square(targets);
        let sensitivity = shape.sensitivity(reach);
        let fits_single = |size: f64| size == 0.0 || (1e-15..1e15).contains(&size);
        match shape {
            // Distances found from dot products would have lost their digits.
            Shape::Rbf { gamma } if sensitivity.is_nan() || sensitivity * f64::EPSILON > 1e-9 => {
                Ok(Self::Pairwise(Pairwise::rbf(gamma, targets)))
            }
            _ if !sensitivity.is_finite() => Err(SvmError::Overflow),
            _ if sensitivity * f64::from(f32::EPSILON) / 2.0 <= allowed_error
                && fits_single(reach)
                && fits_single(sensitivity) =>
            {
                Ok(Self::Single(Products::new(shape, layout)))
            }
            _ => Ok(Self::Double(Products::new(shape, layout))),
        }
    }
}
