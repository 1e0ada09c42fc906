//! Scaling the inputs as they are read, so that they are never copied as a whole.

use faultwise_core::{ColumnStatistics, DataError, InvalidSetting, Scaler, Scaling};

use crate::rows::{Row, RowSource};

/// Scaled rows are dense, so sparse inputs with more columns than this are not scaled on request.
const MAX_SCALED_SPARSE_COLUMNS: usize = 1 << 20;

/// Fits a scaler to the checked `inputs`. Returns `None` if it would change nothing.
pub(crate) fn fit_scaler(
    scaling: Scaling,
    inputs: &dyn RowSource,
    weights: Option<&[f64]>,
) -> Result<Option<Scaler>, InvalidSetting> {
    let is_sparse = inputs.stored_values().is_some();
    if !scaling.applies_to(is_sparse) {
        return Ok(None);
    }
    let columns = inputs.columns();
    if is_sparse {
        InvalidSetting::at_most(
            "the number of scaled columns",
            columns,
            MAX_SCALED_SPARSE_COLUMNS,
        )?;
    }
    // The statistics have the precision of the inputs, which decides what counts as rounding noise.
    let mut statistics = if inputs.is_single_precision() {
        column_statistics::<f32>(inputs, weights)
    } else {
        column_statistics::<f64>(inputs, weights)
    };
    if scaling != Scaling::Auto {
        return Ok(scaling.scaler(&statistics));
    }
    // A flag is scaled as if half of the rows had it. Standardizing a rare flag would let it
    // dominate all distances, and leaving flags alone would give them too little weight.
    for flag in statistics.iter_mut().filter(|column| column.is_binary) {
        flag.mean = 0.0;
        flag.deviation = 0.5;
        flag.is_constant = false;
    }
    Ok(Scaling::Standard.scaler(&statistics))
}

fn column_statistics<F: faultwise_math::Float>(
    inputs: &dyn RowSource,
    weights: Option<&[f64]>,
) -> Vec<ColumnStatistics> {
    ColumnStatistics::from_rows(inputs.columns(), |visit| {
        let mut row = Row::default();
        let mut cells = Vec::new();
        for index in 0..inputs.rows() {
            inputs.read(index, &mut row);
            cells.clear();
            cells.extend(row.make_dense(inputs.columns()).iter().map(|&cell| F::of(cell)));
            visit(&cells, weights.map_or(1.0, |weights| weights[index]));
        }
    })
}

/// Calls `work` with `inputs`, scaled if there is a `scaler`. They must not be wider than it.
pub(crate) fn with_scaled_rows<T>(
    inputs: &dyn RowSource,
    scaler: Option<&Scaler>,
    work: impl FnOnce(&dyn RowSource) -> T,
) -> T {
    match scaler {
        Some(scaler) => work(&ScaledRows { inputs, scaler }),
        None => work(inputs),
    }
}

struct ScaledRows<'a> {
    inputs: &'a dyn RowSource,
    scaler: &'a Scaler,
}

impl RowSource for ScaledRows<'_> {
    fn rows(&self) -> usize {
        self.inputs.rows()
    }

    fn columns(&self) -> usize {
        self.scaler.columns()
    }

    fn stored_values(&self) -> Option<usize> {
        None
    }

    fn is_single_precision(&self) -> bool {
        self.inputs.is_single_precision()
    }

    fn read(&self, row: usize, into: &mut Row) {
        self.inputs.read(row, into);
        self.scaler.scale_row(into.make_dense(self.scaler.columns()));
    }

    fn check(&self) -> Result<(), DataError> {
        self.inputs.check()
    }
}
