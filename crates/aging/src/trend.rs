//! The Mann-Kendall test and Sen's slope: exact, on uneven times, in O(n log n) time and O(n) memory.
//!
//! ```
//! use faultwise_aging::Series;
//! use faultwise_aging::trend::{MannKendall, Sen};
//!
//! let series = Series::new([(0.0, 5.0), (1.0, 7.0), (2.0, 90.0), (6.0, 17.0), (9.0, 23.0)])?;
//! assert_eq!(Sen::new().line(&series)?.slope, 2.0);
//! assert_eq!(MannKendall::new().test(&series)?.s, 6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Both describe a series; neither tells whether it leaks. Memory samples are so strongly
//! autocorrelated that warm-up alone is a significant trend.

mod error;
mod inversions;
mod kendall;
mod seasons;
mod sen;
mod slopes;
mod ties;

pub use error::TrendError;
pub use kendall::{MannKendall, Trend};
pub use sen::{Line, Sen};
