use faultwise_math::{SparseRows, strategies};

proptest::proptest! {
    #[test]
    fn sparse_rows_survive_being_written_out(rows in strategies::sparse_rows::<f64>(4, 6)) {
        assert_eq!(SparseRows::from_dense(rows.to_dense().view())?, rows);
    }
}
