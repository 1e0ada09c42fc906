//! Copies groups of training samples into *blocks*. A block is transposed: it has a row for each
//! input and a column for each sample, so that each sample occupies one SIMD lane.

use faultwise_math::{Float, Matrix, SparseRows, gather_columns, lanes};

use crate::Scaler;
use crate::data::{InputMatrix, Samples};

/// Sparse inputs with a higher fraction of nonzero cells are faster to process as dense ones.
const MAX_SPARSE_DENSITY: f64 = 0.2;
/// The maximum size of the blocks that are cached between passes over the same rows.
const MAX_CACHED_BYTES: usize = 64 << 20;

/// Returns the maximum number of rows in a block, chosen so that a small network's activations stay
/// in the L1 cache.
pub(super) const fn block_rows<F>() -> usize {
    1024 / size_of::<F>()
}

/// The inputs together with their scaler.
#[derive(Clone, Copy)]
pub(super) struct ScaledInputs<'a, F: Clone> {
    pub(super) source: &'a InputMatrix<'a, F>,
    pub(super) scaler: Option<&'a Scaler>,
    /// Set if the first layer reads the sparse rows directly, instead of a dense block.
    pub(super) sparse: Option<&'a SparseRows<F>>,
}

impl<'a, F: Float> ScaledInputs<'a, F> {
    pub(super) fn new(source: &'a InputMatrix<'a, F>, scaler: Option<&'a Scaler>) -> Self {
        let is_sparse_enough = |rows: &SparseRows<F>| {
            rows.stored() as f64 <= MAX_SPARSE_DENSITY * rows.rows() as f64 * rows.columns() as f64
        };
        let sparse = match source {
            InputMatrix::Sparse(rows) if scaler.is_none() && is_sparse_enough(rows) => Some(*rows),
            _ => None,
        };
        Self { source, scaler, sparse }
    }

    /// Allocates a dense block for the inputs of `capacity` rows.
    pub(super) fn matrix(self, capacity: usize) -> Matrix<F> {
        let inputs = if self.sparse.is_some() { 0 } else { self.source.columns() };
        Matrix::zeros(inputs, lanes::padded::<F>(capacity))
    }

    /// Writes the scaled inputs of `rows` into the columns of `out`. It does nothing if the sparse
    /// rows are read directly.
    #[inline]
    pub(super) fn gather(self, rows: &[usize], out: &mut Matrix<F>) {
        if self.sparse.is_some() {
            return;
        }
        let mut out = out.view_mut().narrowed(rows.len());
        match self.source {
            InputMatrix::Dense { cells, columns } => {
                gather_columns(cells, *columns, Some(rows), out.reborrow());
            }
            InputMatrix::Sparse(table) => {
                for input in 0..table.columns() {
                    out.row(input).fill(F::zero());
                }
                for (lane, &row) in rows.iter().enumerate() {
                    for (input, value) in table.row(row).iter() {
                        out.row(input)[lane] = value;
                    }
                }
            }
        }
        if let Some(scaler) = self.scaler {
            for input in 0..self.source.columns() {
                let scale = scaler.scale(input);
                for cell in out.row(input).iter_mut() {
                    *cell = scale(*cell);
                }
            }
        }
    }
}

/// The training data, with its input scaler and its scaled targets.
pub(crate) struct TrainingData<'a, F: Clone> {
    pub(crate) samples: Samples<'a, F>,
    pub(super) scaler: Option<Scaler>,
    /// The scaled targets, in row-major order.
    targets: Vec<F>,
}

impl<'a, F: Float> TrainingData<'a, F> {
    pub(crate) fn new(
        samples: Samples<'a, F>,
        inputs: Option<Scaler>,
        targets: Option<&Scaler>,
    ) -> Self {
        let table = &samples.targets.table;
        let mut cells: Vec<f64> = table.iter().copied().collect();
        if let Some(scaler) = targets {
            for row in cells.chunks_exact_mut(table.ncols()) {
                scaler.scale_row(row);
            }
        }
        Self { targets: cells.into_iter().map(F::of).collect(), samples, scaler: inputs }
    }

    #[inline]
    pub(super) fn scaled_inputs(&self) -> ScaledInputs<'_, F> {
        ScaledInputs::new(&self.samples.inputs, self.scaler.as_ref())
    }

    /// Returns the sparse rows, if the first layer reads them directly.
    pub(crate) fn sparse(&self) -> Option<&SparseRows<F>> {
        self.scaled_inputs().sparse
    }

    /// Returns the square of the largest target, and at least 1. This is the order of magnitude of
    /// an untrained network's loss.
    pub(crate) fn loss_scale(&self) -> f64 {
        let targets = if self.samples.targets.are_class_indices { &[] } else { &self.targets[..] };
        targets.iter().fold(1.0, |max: f64, target| max.max(target.widen().abs())).powi(2)
    }
}

/// The data of up to [`block_rows`] rows, one per column.
pub(super) struct Block<F> {
    pub(super) inputs: Matrix<F>,
    pub(super) targets: Matrix<F>,
    /// The sample weights. They are zero in unused lanes, where the other matrices hold stale
    /// values.
    pub(super) weights: Matrix<F>,
}

impl<F: Float> Block<F> {
    pub(super) fn new(scaled_inputs: ScaledInputs<'_, F>, outputs: usize, capacity: usize) -> Self {
        let lanes = lanes::padded::<F>(capacity);
        let targets = Matrix::zeros(outputs, lanes);
        let weights = Matrix::zeros(1, lanes);
        Self { inputs: scaled_inputs.matrix(capacity), targets, weights }
    }

    /// Loads the inputs, targets and weights of `rows`.
    pub(super) fn fill(
        &mut self,
        data: &TrainingData<'_, F>,
        scaled_inputs: ScaledInputs<'_, F>,
        rows: &[usize],
    ) {
        scaled_inputs.gather(rows, &mut self.inputs);
        let target_table = &data.samples.targets;
        let cells = &data.targets[..];
        if target_table.are_class_indices {
            self.targets.cells_mut().fill(F::zero());
            let mut targets = self.targets.view_mut();
            for (lane, &row) in rows.iter().enumerate() {
                targets.row(cells[row].widen() as usize)[lane] = F::one();
            }
        } else {
            let targets = self.targets.view_mut().narrowed(rows.len());
            gather_columns(cells, target_table.outputs, Some(rows), targets);
        }
        let (used, unused) = self.weights.cells_mut().split_at_mut(rows.len());
        match &data.samples.weights {
            Some(weights) => {
                for (weight, &row) in used.iter_mut().zip(rows) {
                    *weight = F::of(weights[row]);
                }
            }
            None => used.fill(F::one()),
        }
        for weight in unused.iter_mut() {
            *weight = F::zero();
        }
    }
}

/// A set of rows that is evaluated repeatedly, such as the validation rows.
pub(crate) struct RowSet<F> {
    pub(crate) rows: Vec<usize>,
    /// The reciprocal of the rows' total weight, which turns a weighted sum into a mean.
    pub(super) scale: f64,
    /// The rows' blocks. It is empty if they would take too much memory.
    pub(super) cached_blocks: Vec<Block<F>>,
}

impl<F: Float> RowSet<F> {
    pub(crate) fn new(data: &TrainingData<'_, F>, rows: Vec<usize>) -> Self {
        let scaled_inputs = data.scaled_inputs();
        let outputs = data.samples.targets.outputs;
        let inputs =
            if scaled_inputs.sparse.is_some() { 0 } else { scaled_inputs.source.columns() };
        let bytes = rows.len().saturating_mul((inputs + outputs + 1) * size_of::<F>());
        let build_block = |rows: &[usize]| {
            let mut block = Block::new(scaled_inputs, outputs, rows.len());
            block.fill(data, scaled_inputs, rows);
            block
        };
        let blocks = rows.chunks(block_rows::<F>()).map(build_block);
        let cached_blocks = if bytes <= MAX_CACHED_BYTES { blocks.collect() } else { Vec::new() };
        Self { scale: data.samples.total_weight(&rows).recip(), rows, cached_blocks }
    }
}
