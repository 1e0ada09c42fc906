//! Tests of the crate through its public interface.

mod laws;
#[cfg(feature = "neural")]
mod networks;
mod project;
mod ranker;
mod reading;
mod reference;

use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/faultloc").join(name)
}
