#![doc = include_str!("../README.md")]

mod file;
mod outline;
#[cfg(feature = "parser")]
mod syntax;
mod test_path;
mod tree;

pub use file::SourceFile;
pub use outline::{Function, NameRole, NameUse, Statement};
pub use test_path::is_test_path;
pub use tree::SourceTree;
