//! Reads which lines each test ran from other tools' files.
//!
//! ```
//! use faultwise_io::coverage::{Joiner, Outcome};
//! use faultwise_io::{Input, junit::Report};
//!
//! let junit = r#"<testsuite><testcase name="tests::adds"><failure/></testcase></testsuite>"#;
//! let lcov = "TN:adds\nSF:src/cart.rs\nDA:7,2\nDA:8,0\nend_of_record\n";
//! let mut joiner = Joiner::new([Report::read(Input::new("junit.xml", junit.as_bytes())?)?]);
//! joiner.read(Input::new("lcov.info", lcov.as_bytes())?)?;
//!
//! let recording = joiner.finish()?;
//! assert_eq!((recording.tests[0].outcome, recording.tests[0].covered.len()), (Outcome::Failed, 1));
//! assert_eq!(recording.lines.get(0), ("src/cart.rs".as_ref(), 7));
//! # Ok::<(), faultwise_io::ReadError>(())
//! ```

mod gcov;
mod join;
mod json;
mod lcov;
mod limits;
mod python;
mod xml;

pub use faultwise_suite::{LineNumbers, LineSet, Omission, Outcome, Recording, TestId, TestRun};

pub use self::gcov::read_gcov;
pub use self::join::Joiner;

/// The callback that a format's reader calls for each test. It receives the name that the file gives
/// the test, which may be empty, and the lines that the test ran.
type OnTest<'a> = dyn FnMut(&str, LineSet) -> Result<(), String> + 'a;
