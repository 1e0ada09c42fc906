//! Testing whether a linear equation follows from others, by incremental Gaussian elimination. All the
//! equations are true of the samples, so only their coefficients matter and not their constants.

/// A row counts as zero if it is this small, relative to its size before elimination.
const TOLERANCE: f64 = 1e-8;

/// An equation after elimination.
#[derive(Debug)]
struct Row {
    /// The index of the coefficient that this row eliminates from later equations.
    pivot: usize,
    /// The coefficient is 1 at the pivot, and 0 at the pivots of all earlier rows.
    coefficients: Vec<f64>,
}

/// The span of the equations added so far.
#[derive(Debug, Default)]
pub(super) struct LinearSpan {
    rows: Vec<Row>,
}

impl LinearSpan {
    /// Adds an equation, given as one coefficient for each unknown. Returns false if it is already
    /// in the span.
    pub(super) fn add(&mut self, mut coefficients: Vec<f64>) -> bool {
        let scale = coefficients.iter().map(|value| value.abs()).fold(0.0, f64::max);
        for row in &self.rows {
            let multiple = coefficients[row.pivot];
            if multiple != 0.0 {
                for (value, other) in coefficients.iter_mut().zip(&row.coefficients) {
                    *value -= multiple * other;
                }
            }
        }
        let largest =
            coefficients.iter().copied().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        match largest {
            Some((pivot, size)) if size.abs() > TOLERANCE * scale => {
                for value in &mut coefficients {
                    *value /= size;
                }
                self.rows.push(Row { pivot, coefficients });
                true
            }
            _ => false,
        }
    }

    /// The number of independent equations.
    pub(super) fn rank(&self) -> usize {
        self.rows.len()
    }

    /// Removes the equations that were added since the span had this `rank`.
    pub(super) fn truncate(&mut self, rank: usize) {
        self.rows.truncate(rank);
    }
}
