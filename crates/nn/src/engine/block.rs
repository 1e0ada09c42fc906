//! Rows, gathered and turned so that each lies in a vector lane.

use faultwise_math::{Float, Matrix, SparseRows, gather_columns, lanes};

use crate::Scaler;
use crate::data::{Samples, Source};

/// Sparse rows fuller than this are faster with their zeros written out.
const DENSE_SHARE: f64 = 0.2;
/// The most bytes of blocks that are kept between passes over the same rows.
const MAX_KEPT_BYTES: usize = 64 << 20;

/// The most rows in a block: few enough that a small net's values stay in the L1 cache.
pub(super) const fn block_rows<F>() -> usize {
    1024 / size_of::<F>()
}

/// Inputs with their scaling.
#[derive(Clone, Copy)]
pub(super) struct Feed<'a, F: Clone> {
    pub(super) source: &'a Source<'a, F>,
    pub(super) scaler: Option<&'a Scaler>,
    /// Set where the first layer is to read these rows as they are stored.
    pub(super) sparse: Option<&'a SparseRows<F>>,
}

impl<'a, F: Float> Feed<'a, F> {
    pub(super) fn new(source: &'a Source<'a, F>, scaler: Option<&'a Scaler>) -> Self {
        let thin = |rows: &SparseRows<F>| {
            rows.stored() as f64 <= DENSE_SHARE * rows.rows() as f64 * rows.columns() as f64
        };
        let sparse = match source {
            Source::Sparse(rows) if scaler.is_none() && thin(rows) => Some(*rows),
            _ => None,
        };
        Self { source, scaler, sparse }
    }

    /// Room for the inputs of `capacity` rows.
    pub(super) fn matrix(self, capacity: usize) -> Matrix<F> {
        let inputs = if self.sparse.is_some() { 0 } else { self.source.columns() };
        Matrix::zeros(inputs, lanes::padded::<F>(capacity))
    }

    /// Writes the scaled inputs of `rows` into the columns of `out`, unless they are read as stored.
    #[inline]
    pub(super) fn gather(self, rows: &[usize], out: &mut Matrix<F>) {
        if self.sparse.is_some() {
            return;
        }
        let mut out = out.view_mut().narrowed(rows.len());
        match self.source {
            Source::Dense { cells, columns } => {
                gather_columns(cells, *columns, Some(rows), out.reborrow());
            }
            Source::Sparse(table) => {
                (0..table.columns()).for_each(|input| out.row(input).fill(F::zero()));
                for (lane, &row) in rows.iter().enumerate() {
                    table.row(row).iter().for_each(|(input, value)| out.row(input)[lane] = value);
                }
            }
        }
        if let Some(scaler) = self.scaler {
            for input in 0..self.source.columns() {
                let scale = scaler.scale(input);
                out.row(input).iter_mut().for_each(|cell| *cell = scale(*cell));
            }
        }
    }
}

/// The rows to learn from, as the network sees them.
pub(crate) struct Examples<'a, F: Clone> {
    pub(crate) samples: Samples<'a, F>,
    pub(super) scaler: Option<Scaler>,
    /// Scaled, row by row.
    targets: Vec<F>,
}

impl<'a, F: Float> Examples<'a, F> {
    pub(crate) fn new(
        samples: Samples<'a, F>,
        inputs: Option<Scaler>,
        targets: Option<&Scaler>,
    ) -> Self {
        let table = &samples.targets.table;
        let mut cells: Vec<f64> = table.iter().copied().collect();
        if let Some(scaler) = targets {
            cells.chunks_exact_mut(table.ncols()).for_each(|row| scaler.scale_row(row));
        }
        Self { targets: cells.into_iter().map(F::of).collect(), samples, scaler: inputs }
    }

    #[inline]
    pub(super) fn feed(&self) -> Feed<'_, F> {
        Feed::new(&self.samples.inputs, self.scaler.as_ref())
    }

    /// The sparse rows, if the first layer reads them as they are stored.
    pub(crate) fn sparse(&self) -> Option<&SparseRows<F>> {
        self.feed().sparse
    }

    /// The square of the largest target, or 1: the size of loss that knowing nothing explains.
    pub(crate) fn loss_scale(&self) -> f64 {
        let targets = if self.samples.targets.numbered { &[] } else { &self.targets[..] };
        targets.iter().fold(1.0, |most: f64, target| most.max(target.widen().abs())).powi(2)
    }
}

/// Up to [`block_rows`] rows, each in a column.
pub(super) struct Block<F> {
    pub(super) inputs: Matrix<F>,
    pub(super) targets: Matrix<F>,
    /// Zero in the lanes that hold no row. The others hold what an earlier row left there.
    pub(super) weights: Matrix<F>,
}

impl<F: Float> Block<F> {
    pub(super) fn new(feed: Feed<'_, F>, outputs: usize, capacity: usize) -> Self {
        let lanes = lanes::padded::<F>(capacity);
        let (targets, weights) = (Matrix::zeros(outputs, lanes), Matrix::zeros(1, lanes));
        Self { inputs: feed.matrix(capacity), targets, weights }
    }

    pub(super) fn fill(&mut self, examples: &Examples<'_, F>, feed: Feed<'_, F>, rows: &[usize]) {
        feed.gather(rows, &mut self.inputs);
        let (wanted, cells) = (&examples.samples.targets, &examples.targets[..]);
        if wanted.numbered {
            self.targets.cells_mut().fill(F::zero());
            let mut targets = self.targets.view_mut();
            for (lane, &row) in rows.iter().enumerate() {
                targets.row(cells[row].widen() as usize)[lane] = F::one();
            }
        } else {
            let targets = self.targets.view_mut().narrowed(rows.len());
            gather_columns(cells, wanted.outputs, Some(rows), targets);
        }
        let (used, unused) = self.weights.cells_mut().split_at_mut(rows.len());
        match &examples.samples.weights {
            Some(weights) => {
                used.iter_mut().zip(rows).for_each(|(to, &row)| *to = F::of(weights[row]))
            }
            None => used.fill(F::one()),
        }
        unused.iter_mut().for_each(|weight| *weight = F::zero());
    }
}

/// Rows that are evaluated together again and again, such as the validation rows.
pub(crate) struct Selection<F> {
    pub(crate) rows: Vec<usize>,
    /// Turns their weighted sum into a mean.
    pub(super) scale: f64,
    /// Their blocks, or none if they would take too much memory.
    pub(super) kept: Vec<Block<F>>,
}

impl<F: Float> Selection<F> {
    pub(crate) fn new(examples: &Examples<'_, F>, rows: Vec<usize>) -> Self {
        let (feed, outputs) = (examples.feed(), examples.samples.targets.outputs);
        let inputs = if feed.sparse.is_some() { 0 } else { feed.source.columns() };
        let bytes = rows.len().saturating_mul((inputs + outputs + 1) * size_of::<F>());
        let keep = |rows: &[usize]| {
            let mut block = Block::new(feed, outputs, rows.len());
            block.fill(examples, feed, rows);
            block
        };
        let blocks = rows.chunks(block_rows::<F>()).map(keep);
        let kept = if bytes <= MAX_KEPT_BYTES { blocks.collect() } else { Vec::new() };
        Self { scale: examples.samples.total_weight(&rows).recip(), rows, kept }
    }
}
