//! Histories and results from users' files.

mod folder;
mod junit;
mod list;

pub use self::list::{read_change, read_test_list};
