#![doc = include_str!("../README.md")]

#[cfg(feature = "coverage")]
pub mod coverage;
mod csv_injection;
mod error;
mod folder;
mod git_path;
mod input;
#[cfg(feature = "junit")]
pub mod junit;
mod lines;
#[cfg(any(feature = "junit", feature = "table"))]
mod number;
#[cfg(feature = "table")]
pub mod table;
mod text;
#[cfg(feature = "time")]
pub mod time;
#[cfg(feature = "junit")]
mod xml;

pub use csv_injection::{guarded, unguarded};
pub use error::{ReadError, excerpt};
pub use folder::{entries, plain_name};
pub use git_path::unquote_git_path;
pub use input::Input;
pub use lines::{Line, Lines};
pub use text::normalize;
