//! Serializes a matrix as a list of rows. The padding is left out, because it depends on the CPU.

use faultwise_math::Matrix;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub(super) fn serialize<S: Serializer>(
    matrix: &Matrix<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let view = matrix.view();
    serializer.collect_seq((0..view.rows()).map(|row| view.row(row)))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Matrix<f64>, D::Error> {
    let rows = Vec::<Vec<f64>>::deserialize(deserializer)?;
    let columns = rows.first().map_or(0, Vec::len);
    if rows.iter().any(|row| row.len() != columns) {
        return Err(D::Error::custom("the rows of a matrix differ in length"));
    }
    Ok(Matrix::from_fn(rows.len(), columns, |row, column| rows[row][column]))
}
