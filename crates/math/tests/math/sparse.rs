//! Tests of the sparse matrix.

use faultwise_core::Rows;
use faultwise_math::ndarray::Axis;
use faultwise_math::strategies::{seeded, sparse_rows};
use faultwise_math::{SparseError, SparseRows};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn sparse_rows_behave_as_their_dense_table(table in sparse_rows::<f32>(6, 9)) {
        let dense = table.to_dense();
        prop_assert_eq!(&SparseRows::from_dense(dense.view())?, &table);
        prop_assert_eq!(&serde_json::from_str::<SparseRows<f32>>(&serde_json::to_string(&table)?)?, &table);
        prop_assert_eq!(table.select_rows(&[4, 0, 4]).to_dense(), dense.select(Axis(0), &[4, 0, 4]));
    }
}

#[test]
fn a_bad_row_is_named_and_changes_nothing() {
    let mut table = SparseRows::<f64>::from_ones(4, [[2, 0]]).unwrap();
    let before = table.clone();
    let beyond = SparseError::NoSuchColumn { row: 1, column: 4, columns: 4 };
    assert_eq!(table.push([(1, 1.0), (4, 1.0)]), Err(beyond));
    let twice = SparseError::Repeated { row: 1, column: 1 };
    assert_eq!(table.push([(1, 1.0), (0, 1.0), (1, 0.0)]), Err(twice));
    assert!(matches!(table.push([(3, f64::NAN)]), Err(SparseError::NotFinite { column: 3, .. })));
    assert_eq!(table, before);
}
