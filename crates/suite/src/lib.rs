#![doc = include_str!("../README.md")]

mod id;
mod index;
#[cfg(feature = "recording")]
mod line_numbers;
mod location;
mod outcome;
#[cfg(feature = "recording")]
mod recording;

pub use id::TestId;
pub use index::TestIndex;
#[cfg(feature = "recording")]
pub use line_numbers::LineNumbers;
pub use location::Location;
pub use outcome::Outcome;
#[cfg(feature = "recording")]
pub use recording::{Omission, Recording, TestRun};
#[cfg(feature = "recording")]
pub use roaring::RoaringBitmap as LineSet;
