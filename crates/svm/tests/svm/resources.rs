//! Memory stays within the cache and a few vectors.

use faultwise_svm::{Learner, Svc};

use crate::layers;

#[test]
fn training_holds_the_cache_and_a_few_numbers_for_each_row() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (rows, columns, classes) in [(20_000, 40, 2), (3000, 100, 6)] {
        let (data, svc) = (layers(rows, columns, classes), Svc::new().c(10.0).cache_megabytes(2.0));
        let mut model = None;
        let used = pool.install(|| allocation_counter::measure(|| model = svc.fit(&data).ok()));
        let vectors = model.unwrap().machine().support_vectors().stored();
        // The model's own vectors are copied after the rest is freed, and may briefly double.
        let allowed = ((3 << 20) + 200 * rows).max(100 * rows + 24 * vectors);
        assert!(used.bytes_max < allowed as u64, "{} of {allowed} bytes", used.bytes_max);
    }
}
