//! The engine for the built-in kernels, which are all functions of dot products.
//!
//! A tile is computed in three steps. The common columns of the queries and targets are multiplied
//! as matrices, densely or by skipping the queries' zeros. The rare columns are added through the
//! block's inverted index. The kernel function then turns each dot product into a kernel value.
//!
//! The parent module defines *tile*, *query*, *target*, *batch* and *block*. A *common* column is a
//! feature that is non-zero in many rows, and all others are *rare* (see `layout`).

use std::marker::PhantomData;

use faultwise_math::product::{Left, Start, multiply};
use faultwise_math::vector::{add_scaled, dot};
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, lanes, transpose};
use hashbrown::HashMap;

use super::inverted_index::{InvertedIndex, RareValue};
use super::layout::ColumnLayout;
use super::simd::{DotKernel, STRIP_VECTORS, SparseQueries};
use super::{BLOCK_ROWS, CoefficientChange, EngineProfile, KernelEngine};
use crate::Row;
use crate::rows::RowSource;

/// If more than this fraction of the common values are non-zero, a dense product is faster.
const MAX_SPARSE_DENSITY: f64 = 0.55;
/// With fewer queries than this, the sparse product is faster whatever the density.
const MIN_DENSE_QUERIES: usize = 4;

/// Computes a built-in kernel in the precision `F`.
#[derive(Debug)]
pub(crate) struct DotProductEngine<F> {
    kernel: DotKernel,
    layout: ColumnLayout,
    float: PhantomData<F>,
}

/// Rows split into their common and rare columns.
struct SplitRows<F> {
    /// The values in the common columns. It may have more rows than are in use, left from an
    /// earlier batch.
    common: Matrix<F>,
    rare: Vec<RareValue<F>>,
    /// The squared Euclidean norm of each row.
    squared_norms: Vec<F>,
    read_buffer: Row,
}

/// Target rows, laid out for multiplication with a batch of queries.
pub(crate) struct Block<F> {
    /// The transposed targets, with a row for each common column. For sparse queries they are cut
    /// into narrow panels, each of which is contiguous in memory.
    panels: Vec<Matrix<F>>,
    rare: Option<InvertedIndex<F>>,
    /// The squared norm of each target, padded to whole SIMD vectors.
    squared_norms: Vec<F>,
}

/// Query rows. The buffers are reused from one batch to the next.
pub(crate) struct Batch<F> {
    rows: SplitRows<F>,
    /// The non-zero common values. This is empty if the batch is to be multiplied densely.
    sparse: SparseQueries<F>,
}

impl<F: Float> Default for SplitRows<F> {
    fn default() -> Self {
        Self {
            common: Matrix::zeros(0, 0),
            rare: Vec::new(),
            squared_norms: Vec::new(),
            read_buffer: Row::default(),
        }
    }
}

impl<F: Float> Default for Batch<F> {
    fn default() -> Self {
        Self { rows: SplitRows::default(), sparse: SparseQueries::default() }
    }
}

impl<F: Float> SplitRows<F> {
    fn common(&self) -> MatrixView<'_, F> {
        self.common.view().row_range(0..self.squared_norms.len())
    }
}

impl<F: Float> DotProductEngine<F> {
    pub(super) fn new(kernel: DotKernel, layout: ColumnLayout) -> Self {
        Self { kernel, layout, float: PhantomData }
    }

    /// Replaces the content of `split` by these rows of `source`.
    fn split_rows(&self, source: &dyn RowSource, rows: &[u32], split: &mut SplitRows<F>) {
        let SplitRows { common, rare, squared_norms, read_buffer } = split;
        let width = self.layout.common_columns();
        if common.view().rows() < rows.len() {
            *common = Matrix::zeros(rows.len(), width);
        }
        rare.clear();
        squared_norms.clear();
        let mut common = common.view_mut();
        for (index, &row) in rows.iter().enumerate() {
            source.read(row as usize, read_buffer);
            let rare_squares =
                self.layout.split(read_buffer, common.row(index), |column, value| {
                    rare.push(RareValue { row: index as u32, column: column as u32, value });
                });
            let values = &common.padded_row(index)[..lanes::padded::<F>(width)];
            squared_norms.push(dot(values, values) + F::of(rare_squares));
        }
    }

    /// Whether so many values in the common columns are non-zero that a dense product is faster.
    fn is_dense(&self) -> bool {
        self.layout.common_per_row > MAX_SPARSE_DENSITY * self.layout.common_columns() as f64
    }

    /// Fills in the sparse form of a batch, unless the dense product would be faster.
    fn compress(&self, Batch { rows, sparse }: &mut Batch<F>) {
        let common = rows.common();
        sparse.starts.clear();
        if common.rows() >= MIN_DENSE_QUERIES && self.is_dense() {
            return;
        }
        sparse.starts.push(0);
        sparse.entries.resize(common.rows() * common.columns(), (0, F::zero()));
        let entries = &mut sparse.entries[..];
        let mut end = 0;
        for query in 0..common.rows() {
            // Every value is written and a zero is then overwritten, since a branch would be
            // mispredicted.
            for (column, &value) in (0..).zip(common.row(query)) {
                entries[end] = (column, value);
                end += usize::from(!value.is_zero());
            }
            sparse.starts.push(end);
        }
    }
}

impl<F: Float> KernelEngine for DotProductEngine<F> {
    type Float = F;
    type Block = Block<F>;
    type Batch = Batch<F>;

    fn make_block(&self, source: &dyn RowSource, rows: &[u32]) -> Block<F> {
        let mut split = SplitRows::default();
        self.split_rows(source, rows, &mut split);
        let SplitRows { common, rare, mut squared_norms, .. } = split;
        let panel_width =
            if self.is_dense() { rows.len().max(1) } else { STRIP_VECTORS * lanes::count::<F>() };
        let panel_from = |first: usize| {
            let targets = common.view().row_range(first..rows.len().min(first + panel_width));
            let mut panel = Matrix::zeros(targets.columns(), targets.rows());
            transpose(targets, panel.view_mut());
            panel
        };
        let panels = (0..rows.len()).step_by(panel_width).map(panel_from).collect();
        squared_norms.resize(lanes::padded::<F>(rows.len()), F::zero());
        let rare = (!rare.is_empty()).then(|| InvertedIndex::new(&rare));
        Block { panels, rare, squared_norms }
    }

    fn load_batch(&self, source: &dyn RowSource, rows: &[u32], batch: &mut Batch<F>) {
        self.split_rows(source, rows, &mut batch.rows);
        self.compress(batch);
    }

    fn combine_queries(
        &self,
        source: &dyn RowSource,
        changes: &[CoefficientChange],
    ) -> Option<Batch<F>> {
        if self.kernel != DotKernel::Linear {
            return None;
        }
        let width = self.layout.common_columns();
        let mut common = vec![0.0; width];
        let mut common_sums = vec![0.0; width];
        let mut rare_sums = HashMap::<u32, f64>::new();
        source.visit(changes.iter().map(|change| change.row), |index, row| {
            let delta = changes[index].delta;
            self.layout.split(row, &mut common, |column, value: f64| {
                *rare_sums.entry(column as u32).or_default() += delta * value;
            });
            add_scaled(&mut common_sums, delta, &common);
        });
        let mut rare: Vec<_> = rare_sums
            .into_iter()
            .map(|(column, sum)| RareValue { row: 0, column, value: F::of(sum) })
            .collect();
        rare.sort_unstable_by_key(|rare| rare.column);
        let rows = SplitRows {
            common: Matrix::from_fn(1, width, |_, column| F::of(common_sums[column])),
            rare,
            // The linear kernel does not use the norm.
            squared_norms: vec![F::zero()],
            read_buffer: Row::default(),
        };
        let mut batch = Batch { rows, ..Batch::default() };
        self.compress(&mut batch);
        Some(batch)
    }

    fn compute_tile(&self, batch: &Batch<F>, block: &Block<F>, mut out: MatrixViewMut<'_, F>) {
        if batch.sparse.starts.is_empty() {
            let queries = Left::Plain(batch.rows.common());
            multiply(queries, block.panels[0].view(), Start::Zero, out.reborrow());
        } else {
            batch.sparse.multiply(&block.panels, out.reborrow());
        }
        if let Some(index) = &block.rare {
            for query in batch.rows.rare.chunk_by(|a, b| a.row == b.row) {
                index.add_dot_products(query, out.row(query[0].row as usize));
            }
        }
        self.kernel.apply_to_tile(&batch.rows.squared_norms, &block.squared_norms, out);
    }

    fn diagonal(&self, _: &dyn RowSource, targets: &dyn RowSource, rows: &[u32]) -> Vec<f32> {
        let mut diagonal = vec![1.0; rows.len()];
        if matches!(self.kernel, DotKernel::Rbf { .. }) {
            return diagonal;
        }
        let mut split = SplitRows::default();
        for (diagonal, rows) in diagonal.chunks_mut(BLOCK_ROWS).zip(rows.chunks(BLOCK_ROWS)) {
            self.split_rows(targets, rows, &mut split);
            // A row's dot product with itself is its squared norm. Only RBF needs the norms as
            // well.
            let mut tile = Matrix::from_fn(1, rows.len(), |_, row| split.squared_norms[row]);
            let unused_norms = vec![F::zero(); tile.stride()];
            self.kernel.apply_to_tile(&[F::zero()], &unused_norms, tile.view_mut());
            for (out, value) in diagonal.iter_mut().zip(tile.cells()) {
                *out = value.widen() as f32;
            }
        }
        diagonal
    }

    fn profile(&self) -> EngineProfile {
        let ColumnLayout { common_per_row, rare_per_row, .. } = self.layout;
        let has_many_common = common_per_row > 64.0;
        let has_many_rare = rare_per_row > 2.0;
        let float_bytes = size_of::<F>();
        EngineProfile {
            // Each rare value of a query is looked up once per block, so larger blocks save
            // lookups.
            block_rows: if has_many_rare { 4 * BLOCK_ROWS } else { BLOCK_ROWS },
            batch_rows: if has_many_common { 96 } else { 48 },
            min_batch_rows: if has_many_common || has_many_rare { 12 } else { 1 },
            nanoseconds_per_value: (0.1 + 0.006 * common_per_row) * float_bytes as f64
                + 0.02 * rare_per_row,
            bytes_per_block_row: (self.layout.common_columns() + 1) * float_bytes
                + (rare_per_row * 24.0) as usize,
            is_linear: self.kernel == DotKernel::Linear,
        }
    }
}
