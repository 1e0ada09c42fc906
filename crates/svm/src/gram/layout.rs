//! Which columns are multiplied as vectors, and which are so rarely set that they are looked up.

use faultwise_math::Float;
use hashbrown::HashMap;

use crate::Row;
use crate::source::Source;

/// Up to this many columns, vectors are cheap however empty they are.
const FEW_COLUMNS: usize = 192;
/// A column is common if one in so many rows sets it.
const COMMON_ONE_IN: usize = 24;
/// The rows whose medians make the centre.
const CENTRE_SAMPLE: usize = 31;

/// The targets' common columns, numbered anew.
#[derive(Debug)]
pub(crate) struct Layout {
    places: Places,
    /// What is subtracted from each common column.
    centre: Vec<f64>,
    /// How many cells of a row are not zero after centring, on average.
    pub(super) common_cells: f64,
    pub(super) rare_cells: f64,
}

#[derive(Debug)]
enum Places {
    /// Every column is common, and keeps its number.
    Same,
    /// The place of each column, or `u32::MAX`.
    Listed(Vec<u32>),
    /// For columns far more numerous than the cells that are set.
    Hashed(HashMap<u32, u32>),
}

impl Layout {
    /// With `centred`, the common columns are moved to their medians. A kernel of distances does not
    /// notice, but loses fewer digits, and a column that mostly holds one value becomes sparse.
    pub(super) fn of(targets: &dyn Source, centred: bool) -> Self {
        let (places, common) = match targets.sparse_cells() {
            Some(cells) if targets.columns() > FEW_COLUMNS => Self::find_common(targets, cells),
            _ => (Places::Same, targets.columns()),
        };
        // One common column at least, so that no product is empty.
        let centre = vec![0.0; common.max(1)];
        let mut layout = Self { places, centre, common_cells: 0.0, rare_cells: 0.0 };

        let (count, width) = (CENTRE_SAMPLE.min(targets.rows()), layout.common_columns());
        let (mut sample, mut rare) = (vec![0.0; count * width], 0);
        let spread = (0..count).map(|index| (index * targets.rows() / count) as u32);
        targets.visit(spread, |index, row| {
            layout.split(row, &mut sample[index * width..][..width], |_, _: f64| rare += 1);
        });
        let (mut set, mut column) = (0, Vec::new());
        for (place, centre) in layout.centre.iter_mut().enumerate() {
            column.clear();
            column.extend(sample.iter().skip(place).step_by(width).copied());
            if centred && count > 0 {
                *centre = *column.select_nth_unstable_by(count / 2, f64::total_cmp).1;
            }
            set += column.iter().filter(|&value| value != centre).count();
        }
        let mean = |cells: usize| cells as f64 / count.max(1) as f64;
        Self { common_cells: mean(set), rare_cells: mean(rare), ..layout }
    }

    /// The place of each common column, and their number.
    fn find_common(targets: &dyn Source, cells: usize) -> (Places, usize) {
        let listed = targets.columns() <= 2 * cells + 4096;
        let mut used: Vec<(u32, usize)> = if listed {
            let mut counts = vec![0; targets.columns()];
            targets.visit(targets.all_rows(), |_, row| {
                row.cells().for_each(|(column, _)| counts[column] += 1)
            });
            (0..).zip(counts).filter(|&(_, count)| count > 0).collect()
        } else {
            let mut counts = HashMap::<u32, usize>::new();
            targets.visit(targets.all_rows(), |_, row| {
                row.cells().for_each(|(column, _)| *counts.entry(column as u32).or_default() += 1);
            });
            counts.into_iter().collect()
        };
        if used.len() > FEW_COLUMNS {
            used.retain(|&(_, count)| count * COMMON_ONE_IN >= targets.rows());
        }
        used.sort_unstable();
        let places = used.iter().map(|&(column, _)| column).zip(0..);
        if !listed {
            return (Places::Hashed(places.collect()), used.len());
        }
        let mut list = vec![u32::MAX; targets.columns()];
        places.for_each(|(column, place)| list[column as usize] = place);
        (Places::Listed(list), used.len())
    }

    pub(super) fn common_columns(&self) -> usize {
        self.centre.len()
    }

    /// Writes the centred `common` cells of a row, and hands over each other one with its column.
    /// Returns the sum of the squares of all cells but the common ones.
    #[inline]
    pub(super) fn split<F: Float>(
        &self,
        row: &Row,
        common: &mut [F],
        mut rare: impl FnMut(usize, F),
    ) -> f64 {
        if let (Places::Same, Some(values)) = (&self.places, row.dense())
            && values.len() == common.len()
        {
            for ((cell, value), centre) in common.iter_mut().zip(values).zip(&self.centre) {
                *cell = F::of(value - centre);
            }
            return 0.0;
        }
        for (cell, centre) in common.iter_mut().zip(&self.centre) {
            *cell = F::of(0.0 - centre);
        }
        let mut squares = 0.0;
        for (column, value) in row.cells() {
            let place = match &self.places {
                Places::Same => column,
                Places::Listed(list) => *list.get(column).unwrap_or(&u32::MAX) as usize,
                Places::Hashed(map) => *map.get(&(column as u32)).unwrap_or(&u32::MAX) as usize,
            };
            if place < common.len() {
                common[place] = F::of(value - self.centre[place]);
            } else {
                squares += value * value;
                rare(column, F::of(value));
            }
        }
        squares
    }

    /// The greatest squared length of a centred row.
    pub(super) fn greatest_square(&self, source: &dyn Source) -> f64 {
        let (mut common, mut greatest) = (vec![0.0; self.common_columns()], 0.0_f64);
        source.visit(source.all_rows(), |_, row| {
            let rest = self.split(row, &mut common, |_, _: f64| {});
            greatest = greatest.max(rest + faultwise_math::vector::dot(&common, &common));
        });
        greatest
    }
}
