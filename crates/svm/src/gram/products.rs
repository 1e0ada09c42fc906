//! The engine for kernels of dot products: vectors for the common columns, an index for the rare.

use std::marker::PhantomData;

use faultwise_math::product::{Left, Start, multiply};
use faultwise_math::vector::{add_scaled, dot};
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, lanes, transpose};
use hashbrown::HashMap;

use super::layout::Layout;
use super::loops::{STRIP, SetCells, Shape};
use super::postings::{Postings, Rare};
use super::{BLOCK, Change, Engine, Profile};
use crate::Row;
use crate::source::Source;

/// With more of their common cells set than this, rows are multiplied densely.
const DENSE_SHARE: f64 = 0.55;

#[derive(Debug)]
pub(crate) struct Products<F> {
    shape: Shape,
    layout: Layout,
    float: PhantomData<F>,
}

/// Rows in the engine's layout.
struct Split<F> {
    common: Matrix<F>,
    rare: Vec<Rare<F>>,
    squares: Vec<F>,
    row: Row,
}

pub(crate) struct Block<F> {
    /// The targets side by side, with a row for each common column. For sparse queries they are cut
    /// into strips, each of which is then one piece of memory.
    panels: Vec<Matrix<F>>,
    rare: Option<Postings<F>>,
    /// Padded to whole vectors.
    squares: Vec<F>,
}

/// Its buffers serve one batch after another.
pub(crate) struct Batch<F> {
    rows: Split<F>,
    /// The common cells that are set, unless the rows are better multiplied densely.
    set: SetCells<F>,
}

impl<F: Float> Default for Split<F> {
    fn default() -> Self {
        Self {
            common: Matrix::zeros(0, 0),
            rare: Vec::new(),
            squares: Vec::new(),
            row: Row::default(),
        }
    }
}

impl<F: Float> Default for Batch<F> {
    fn default() -> Self {
        Self { rows: Split::default(), set: SetCells::default() }
    }
}

impl<F: Float> Split<F> {
    fn common(&self) -> MatrixView<'_, F> {
        self.common.view().row_range(0..self.squares.len())
    }
}

impl<F: Float> Products<F> {
    pub(super) fn new(shape: Shape, layout: Layout) -> Self {
        Self { shape, layout, float: PhantomData }
    }

    fn split(&self, source: &dyn Source, rows: &[u32], split: &mut Split<F>) {
        let Split { common, rare, squares, row } = split;
        if common.view().rows() < rows.len() {
            *common = Matrix::zeros(rows.len(), self.layout.common_columns());
        }
        rare.clear();
        squares.clear();
        let mut view = common.view_mut();
        for (place, &number) in rows.iter().enumerate() {
            source.read(number as usize, row);
            let rest = self.layout.split(row, view.row(place), |column, value| {
                rare.push(Rare { row: place as u32, column: column as u32, value });
            });
            let cells = &view.padded_row(place)[..lanes::padded::<F>(self.layout.common_columns())];
            squares.push(dot(cells, cells) + F::of(rest));
        }
    }

    fn is_dense(&self) -> bool {
        self.layout.common_cells > DENSE_SHARE * self.layout.common_columns() as f64
    }

    /// Lists the common cells that are set, unless the batch is better multiplied densely.
    fn list(&self, Batch { rows, set }: &mut Batch<F>) {
        let view = rows.common();
        set.starts.clear();
        if view.rows() < 4 || !self.is_dense() {
            set.starts.push(0);
            set.cells.resize(view.rows() * view.columns(), (0, F::zero()));
            let (cells, mut end) = (&mut set.cells[..], 0);
            for query in 0..view.rows() {
                // Without a branch, which could not be predicted.
                for (column, &value) in (0..).zip(view.row(query)) {
                    cells[end] = (column, value);
                    end += usize::from(!value.is_zero());
                }
                set.starts.push(end);
            }
        }
    }
}

impl<F: Float> Engine for Products<F> {
    type Float = F;
    type Block = Block<F>;
    type Batch = Batch<F>;

    fn block(&self, source: &dyn Source, rows: &[u32]) -> Block<F> {
        let mut split = Split::default();
        self.split(source, rows, &mut split);
        let Split { common, rare, mut squares, .. } = split;
        let width = if self.is_dense() { rows.len().max(1) } else { STRIP * lanes::count::<F>() };
        let panel = |first: usize| {
            let targets = common.view().row_range(first..rows.len().min(first + width));
            let mut panel = Matrix::zeros(targets.columns(), targets.rows());
            transpose(targets, panel.view_mut());
            panel
        };
        let panels = (0..rows.len()).step_by(width).map(panel).collect();
        squares.resize(lanes::padded::<F>(rows.len()), F::zero());
        Block { panels, rare: (!rare.is_empty()).then(|| Postings::of(&rare)), squares }
    }

    fn load(&self, source: &dyn Source, rows: &[u32], batch: &mut Batch<F>) {
        self.split(source, rows, &mut batch.rows);
        self.list(batch);
    }

    fn combined(&self, source: &dyn Source, changes: &[Change]) -> Option<Batch<F>> {
        if self.shape != Shape::Linear {
            return None;
        }
        let width = self.layout.common_columns();
        let (mut cells, mut sums, mut rare) =
            (vec![0.0; width], vec![0.0; width], HashMap::<u32, f64>::new());
        source.visit(changes.iter().map(|change| change.row), |place, row| {
            let weight = changes[place].weight;
            self.layout.split(row, &mut cells, |column, value: f64| {
                *rare.entry(column as u32).or_default() += weight * value
            });
            add_scaled(&mut sums, weight, &cells);
        });
        let mut rare: Vec<_> = rare
            .into_iter()
            .map(|(column, sum)| Rare { row: 0, column, value: F::of(sum) })
            .collect();
        rare.sort_unstable_by_key(|cell| cell.column);
        let rows = Split {
            common: Matrix::from_fn(1, width, |_, column| F::of(sums[column])),
            rare,
            squares: vec![F::zero()],
            row: Row::default(),
        };
        let mut batch = Batch { rows, ..Batch::default() };
        self.list(&mut batch);
        Some(batch)
    }

    fn fill(&self, batch: &Batch<F>, block: &Block<F>, mut out: MatrixViewMut<'_, F>) {
        if batch.set.starts.is_empty() {
            multiply(
                Left::Plain(batch.rows.common()),
                block.panels[0].view(),
                Start::Zero,
                out.reborrow(),
            );
        } else {
            batch.set.multiply(&block.panels, out.reborrow());
        }
        if let Some(postings) = &block.rare {
            for cells in batch.rows.rare.chunk_by(|a, b| a.row == b.row) {
                postings.add_products(cells, out.row(cells[0].row as usize));
            }
        }
        self.shape.apply_to_tile(&batch.rows.squares, &block.squares, out);
    }

    fn diagonal(&self, _: &dyn Source, targets: &dyn Source, rows: &[u32]) -> Vec<f32> {
        let (mut values, shape, mut split) = (vec![1.0; rows.len()], self.shape, Split::default());
        if !matches!(shape, Shape::Rbf { .. }) {
            for (values, rows) in values.chunks_mut(BLOCK).zip(rows.chunks(BLOCK)) {
                self.split(targets, rows, &mut split);
                let mut tile = Matrix::from_fn(1, rows.len(), |_, row| split.squares[row]);
                shape.apply_to_tile(&[F::zero()], &vec![F::zero(); tile.stride()], tile.view_mut());
                values
                    .iter_mut()
                    .zip(tile.cells())
                    .for_each(|(value, cell)| *value = cell.widen() as f32);
            }
        }
        values
    }

    fn profile(&self) -> Profile {
        let Layout { common_cells, rare_cells, .. } = self.layout;
        let width = self.layout.common_columns();
        Profile {
            // A block's index is looked into for each rare cell of each query.
            block_rows: if rare_cells > 2.0 { 4 * BLOCK } else { BLOCK },
            batch_rows: if common_cells > 64.0 { 96 } else { 48 },
            least_batch_rows: if common_cells > 64.0 || rare_cells > 2.0 { 12 } else { 1 },
            nanoseconds: (0.1 + 0.006 * common_cells) * size_of::<F>() as f64 + 0.02 * rare_cells,
            row_bytes: (width + 1) * size_of::<F>() + (rare_cells * 24.0) as usize,
            linear: self.shape == Shape::Linear,
        }
    }
}
