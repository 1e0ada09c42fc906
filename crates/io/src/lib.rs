#![doc = include_str!("../README.md")]

mod error;
mod input;
mod lines;
#[cfg(feature = "table")]
pub mod table;
#[cfg(feature = "time")]
pub mod time;

pub use error::{ReadError, excerpt};
pub use input::Input;
pub use lines::{Line, Lines};
