//! Matrix products for the small and narrow shapes of a training step. They neither pack nor
//! allocate. Large products use several threads, and the result does not depend on their number.
//!
//! [`multiply`] is the general product. [`multiply_rows`] suits a result with few columns, and
//! [`multiply_skipping_zeros`] and [`combine_rows`] suit a left factor that is mostly zero.

mod dense;
mod rows;
mod skipping;
mod strips;

pub use self::dense::{Left, Start, multiply};
pub use self::rows::{add_lower_gram, multiply_rows};
pub use self::skipping::{Factors, combine_rows, multiply_skipping_zeros};
#[doc(hidden)]
pub use self::strips::WORK_PER_THREAD;
