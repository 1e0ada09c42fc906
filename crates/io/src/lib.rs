#![doc = include_str!("../README.md")]

mod error;
mod input;
mod lines;

pub use error::{ReadError, excerpt};
pub use input::Input;
pub use lines::{Line, Lines};
