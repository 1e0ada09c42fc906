//! A Cholesky factorization that is updated as its matrix gains or loses a row and column.

use faultwise_math::vector::{add_scaled, dot};

/// The lower triangular factor `L` of a matrix `L Lᵀ`.
#[derive(Default)]
pub(crate) struct Cholesky {
    /// Row `i` has `i + 1` entries.
    rows: Vec<Vec<f64>>,
}

impl Cholesky {
    /// Appends `row`, which ends in its diagonal entry, to the matrix. The pivot is raised to
    /// `min_pivot` if necessary, which keeps the matrix positive definite.
    pub(crate) fn push(&mut self, mut row: Vec<f64>, min_pivot: f64) {
        let (off_diagonal, diagonal) = row.split_at_mut(self.rows.len());
        self.solve_lower(off_diagonal);
        diagonal[0] = (diagonal[0] - dot(off_diagonal, off_diagonal)).max(min_pivot).sqrt();
        self.rows.push(row);
    }

    /// Removes row and column `index` from the matrix.
    pub(crate) fn remove(&mut self, index: usize) {
        self.rows.remove(index);
        // Each later row is now one entry too long. Givens rotations of adjacent columns zero that
        // entry.
        let mut rotations = Vec::new();
        for row in &mut self.rows[index..] {
            for (column, &(cosine, sine)) in (index..).zip(&rotations) {
                let left = row[column];
                let right = row[column + 1];
                row[column] = cosine * left + sine * right;
                row[column + 1] = cosine * right - sine * left;
            }
            let left = row[row.len() - 2];
            let right = row[row.len() - 1];
            let length = (left * left + right * right).sqrt();
            rotations.push((left / length, right / length));
            row.splice(row.len() - 2.., [length]);
        }
    }

    /// Replaces `vector` by `L⁻¹ vector`, using forward substitution.
    pub(crate) fn solve_lower(&self, vector: &mut [f64]) {
        for (index, row) in self.rows.iter().enumerate() {
            vector[index] = (vector[index] - dot(&row[..index], &vector[..index])) / row[index];
        }
    }

    /// Replaces `vector` by `L⁻ᵀ vector`, using back substitution.
    pub(crate) fn solve_upper(&self, vector: &mut [f64]) {
        for (index, row) in self.rows.iter().enumerate().rev() {
            vector[index] /= row[index];
            let solved = vector[index];
            add_scaled(&mut vector[..index], -solved, &row[..index]);
        }
    }
}
