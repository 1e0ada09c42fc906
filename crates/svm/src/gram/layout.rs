//! Dividing the feature columns into common and rare ones.
//!
//! A *common* column is non-zero in many rows. The common columns are packed into dense vectors,
//! which are multiplied with SIMD. The other, *rare* columns go through an inverted index. Sparse
//! data such as text is therefore never made dense.

use faultwise_math::Float;
use faultwise_math::vector::dot;
use hashbrown::HashMap;

use crate::Row;
use crate::rows::RowSource;

/// With up to this many columns, all count as common, since such short vectors are cheap anyway.
const FEW_COLUMNS: usize = 192;
/// A column is common if it is non-zero in at least one of this many rows.
const COMMON_ONE_IN: usize = 24;
/// The number of rows that are sampled to estimate the medians and the density.
const SAMPLE_ROWS: usize = 31;
/// The dense position of a rare column.
const RARE: u32 = u32::MAX;

/// Which columns of the target rows are common, and how they are packed.
#[derive(Debug)]
pub(crate) struct ColumnLayout {
    positions: DensePositions,
    /// What is subtracted from each common column.
    centre: Vec<f64>,
    /// The mean number of a row's common columns that are non-zero after centring.
    pub(super) common_per_row: f64,
    /// The mean number of a row's rare columns that are non-zero.
    pub(super) rare_per_row: f64,
}

/// The position of each common column in the dense vectors.
#[derive(Debug)]
enum DensePositions {
    /// Every column is common, and keeps its number.
    Identity,
    /// The position of each column, or [`RARE`].
    Table(Vec<u32>),
    /// The positions of the common columns, where a table would be far larger than the data.
    Map(HashMap<u32, u32>),
}

impl ColumnLayout {
    /// Finds the layout of `targets`. With `centre_on_medians`, each common column has its median
    /// subtracted. That leaves distances unchanged, but they lose fewer digits, and a column that
    /// mostly holds one value becomes sparse.
    pub(super) fn new(targets: &dyn RowSource, centre_on_medians: bool) -> Self {
        let (positions, common_columns) = match targets.stored_values() {
            Some(stored) if targets.columns() > FEW_COLUMNS => find_common_columns(targets, stored),
            _ => (DensePositions::Identity, targets.columns()),
        };
        // There is always at least one common column, so that no matrix product is empty.
        let width = common_columns.max(1);
        let mut layout =
            Self { positions, centre: vec![0.0; width], common_per_row: 0.0, rare_per_row: 0.0 };

        let sample_rows = SAMPLE_ROWS.min(targets.rows());
        let mut sample = vec![0.0; sample_rows * width];
        let mut rare_values = 0;
        let evenly_spaced =
            (0..sample_rows).map(|index| (index * targets.rows() / sample_rows) as u32);
        targets.visit(evenly_spaced, |index, row| {
            layout.split(row, &mut sample[index * width..][..width], |_, _: f64| rare_values += 1);
        });

        let mut common_values = 0;
        let mut column = Vec::new();
        for (position, centre) in layout.centre.iter_mut().enumerate() {
            column.clear();
            column.extend(sample.iter().skip(position).step_by(width).copied());
            if centre_on_medians && sample_rows > 0 {
                let (_, median, _) = column.select_nth_unstable_by(sample_rows / 2, f64::total_cmp);
                *centre = *median;
            }
            common_values += column.iter().filter(|&value| value != centre).count();
        }
        layout.common_per_row = common_values as f64 / sample_rows.max(1) as f64;
        layout.rare_per_row = rare_values as f64 / sample_rows.max(1) as f64;
        layout
    }

    pub(super) fn common_columns(&self) -> usize {
        self.centre.len()
    }

    /// Writes the centred common values of `row` to `common`, and calls `on_rare` with the column
    /// and value of each rare one. Returns the sum of the squares of the rare values.
    #[inline]
    pub(super) fn split<F: Float>(
        &self,
        row: &Row,
        common: &mut [F],
        mut on_rare: impl FnMut(usize, F),
    ) -> f64 {
        if let (DensePositions::Identity, Some(values)) = (&self.positions, row.as_dense())
            && values.len() == common.len()
        {
            for ((out, value), centre) in common.iter_mut().zip(values).zip(&self.centre) {
                *out = F::of(value - centre);
            }
            return 0.0;
        }
        for (out, centre) in common.iter_mut().zip(&self.centre) {
            *out = F::of(0.0 - centre);
        }
        let mut rare_squares = 0.0;
        for (column, value) in row.cells() {
            let position = match &self.positions {
                DensePositions::Identity => column,
                DensePositions::Table(table) => *table.get(column).unwrap_or(&RARE) as usize,
                DensePositions::Map(map) => *map.get(&(column as u32)).unwrap_or(&RARE) as usize,
            };
            if position < common.len() {
                common[position] = F::of(value - self.centre[position]);
            } else {
                rare_squares += value * value;
                on_rare(column, F::of(value));
            }
        }
        rare_squares
    }

    /// Returns the largest squared norm of a centred row of `source`.
    pub(super) fn max_squared_norm(&self, source: &dyn RowSource) -> f64 {
        let mut common = vec![0.0; self.common_columns()];
        let mut max = 0.0_f64;
        source.visit(source.all_rows(), |_, row| {
            let rare_squares = self.split(row, &mut common, |_, _: f64| {});
            max = max.max(rare_squares + dot(&common, &common));
        });
        max
    }
}

/// Returns the positions of the common columns of sparse `targets`, and their number.
fn find_common_columns(targets: &dyn RowSource, stored_values: usize) -> (DensePositions, usize) {
    let table_is_small = targets.columns() <= 2 * stored_values + 4096;
    // Each column that is used, with the number of rows in which it is non-zero.
    let mut used: Vec<(u32, usize)> = if table_is_small {
        let mut counts = vec![0; targets.columns()];
        targets.visit(targets.all_rows(), |_, row| {
            for (column, _) in row.cells() {
                counts[column] += 1;
            }
        });
        (0..).zip(counts).filter(|&(_, count)| count > 0).collect()
    } else {
        let mut counts = HashMap::<u32, usize>::new();
        targets.visit(targets.all_rows(), |_, row| {
            for (column, _) in row.cells() {
                *counts.entry(column as u32).or_default() += 1;
            }
        });
        counts.into_iter().collect()
    };
    if used.len() > FEW_COLUMNS {
        used.retain(|&(_, count)| count * COMMON_ONE_IN >= targets.rows());
    }
    used.sort_unstable();
    let positions = used.iter().map(|&(column, _)| column).zip(0..);
    if !table_is_small {
        return (DensePositions::Map(positions.collect()), used.len());
    }
    let mut table = vec![RARE; targets.columns()];
    for (column, position) in positions {
        table[column as usize] = position;
    }
    (DensePositions::Table(table), used.len())
}
