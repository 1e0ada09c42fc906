//! Learns from past test results which tests a change will break.
//!
//! The results are kept in a *history*, which is a SQLite file. A *build* is one run of the tests on one
//! state of the code.

mod change;
mod history;
mod order;
mod record;
mod replay;

pub use self::change::{ChangeSource, Checkout};
pub use self::history::{Added, import, merge, read_csv_history, read_history};
pub use self::order::{Ordered, order};
pub use self::record::{RecordTotals, record};
pub use self::replay::{DEFAULT_GOALS, HEADLINE_TIME_SHARE, Replayed, SavingRow, replay};
