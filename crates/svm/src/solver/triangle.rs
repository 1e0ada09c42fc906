//! A Cholesky factor that gains and loses a row at a time.

use faultwise_math::vector::{add_scaled, dot};

/// The lower triangle `L` of a matrix `L Lᵀ`, row by row.
#[derive(Default)]
pub(super) struct Triangle(Vec<Vec<f64>>);

impl Triangle {
    /// Gives the matrix a last row, which ends in its diagonal. If that would make it singular, the
    /// diagonal is raised until `least` of it is left.
    pub(super) fn push(&mut self, mut row: Vec<f64>, least: f64) {
        let (known, own) = row.split_at_mut(self.0.len());
        self.divide(known);
        own[0] = (own[0] - dot(known, known)).max(least).sqrt();
        self.0.push(row);
    }

    /// Takes a row and its column out of the matrix.
    pub(super) fn remove(&mut self, at: usize) {
        self.0.remove(at);
        // Each later row is now one too long. Turning pairs of columns clears their last cells.
        let mut turns = Vec::new();
        for row in &mut self.0[at..] {
            for (column, &(cosine, sine)) in (at..).zip(&turns) {
                let (left, right) = (row[column], row[column + 1]);
                (row[column], row[column + 1]) =
                    (cosine * left + sine * right, cosine * right - sine * left);
            }
            let (left, right) = (row[row.len() - 2], row[row.len() - 1]);
            let length = (left * left + right * right).sqrt();
            turns.push((left / length, right / length));
            row.splice(row.len() - 2.., [length]);
        }
    }

    /// Replaces `vector` by `L⁻¹` times it.
    pub(super) fn divide(&self, vector: &mut [f64]) {
        for (at, row) in self.0.iter().enumerate() {
            vector[at] = (vector[at] - dot(&row[..at], &vector[..at])) / row[at];
        }
    }

    /// Replaces `vector` by `L⁻ᵀ` times it.
    pub(super) fn divide_transposed(&self, vector: &mut [f64]) {
        for (at, row) in self.0.iter().enumerate().rev() {
            vector[at] /= row[at];
            let solved = vector[at];
            add_scaled(&mut vector[..at], -solved, &row[..at]);
        }
    }
}
