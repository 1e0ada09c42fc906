//! Histories and results from users' files.

mod folder;
mod junit;
mod list;

pub use self::list::open_test_list;
