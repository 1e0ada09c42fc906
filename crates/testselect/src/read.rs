//! Reads histories, results, changes and lists of tests from users' files.

mod change_list;
mod csv;
mod junit;
mod list;
mod test_list;

pub use self::csv::CsvHistory;
pub use self::test_list::open_test_list;
