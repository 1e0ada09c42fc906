//! Training needs no more memory than the cache and a few numbers for each row.

use faultwise_svm::Learner;

use crate::{layered_data, unscaled_svc};

#[test]
fn training_holds_the_cache_and_a_few_numbers_for_each_row() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (rows, columns, classes) in [(20_000, 40, 2), (3000, 100, 6)] {
        let data = layered_data(rows, columns, classes);
        let svc = unscaled_svc().c(10.0).cache_megabytes(2.0);
        let mut model = None;
        let used = pool.install(|| allocation_counter::measure(|| model = svc.fit(&data).ok()));
        let stored_values = model.unwrap().machine().support_vectors().stored();
        // The support vectors are copied after the cache is freed. As their buffer grows, it may
        // briefly take twice their size.
        let allowed = ((3 << 20) + 200 * rows).max(100 * rows + 24 * stored_values);
        assert!(used.bytes_max < allowed as u64, "{} of {allowed} bytes", used.bytes_max);
    }
}
