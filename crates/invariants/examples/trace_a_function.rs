//! Traces a Rust function, and prints the invariants of its calls.
//!
//!     cargo run -p faultwise-invariants --example trace_a_function

use faultwise_invariants::record::{self, trace};
use faultwise_invariants::{Detector, Learner, Traces};

#[trace]
fn maximum(values: &[i32]) -> i32 {
    values.iter().copied().max().unwrap_or(0)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("maximum.dtrace");

    record::start(&path)?;
    for call in 0..50 {
        let values: Vec<i32> = (0..=call % 6).map(|index| (call * 37 + index * 61) % 101).collect();
        maximum(&values);
    }
    record::stop()?;

    print!("{}", Detector::new().fit(&Traces::new().file(path))?);
    Ok(())
}
