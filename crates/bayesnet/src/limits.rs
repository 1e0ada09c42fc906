//! Size and memory limits.

use crate::BayesError;

/// The maximum number of states of one variable.
pub(crate) const MAX_STATES: usize = 4096;
/// The maximum number of variables in a network.
pub(crate) const MAX_VARIABLES: usize = 20_000;
/// The maximum number of columns for structure learning, which keeps a number for each pair of
/// them.
pub(crate) const MAX_COLUMNS: usize = 5_000;
/// The maximum number of values in one variable's table.
pub(crate) const MAX_CELLS: usize = 1 << 24;
/// The maximum number of steps that one call predicts.
pub(crate) const MAX_AHEAD: usize = 100_000;
/// The default memory limit for one computation, in bytes.
pub(crate) const DEFAULT_MEMORY_LIMIT: u64 = 2 << 30;

pub(crate) fn check_memory(bytes: f64, limit: u64) -> Result<(), BayesError> {
    let limit = limit as f64;
    if bytes <= limit { Ok(()) } else { Err(BayesError::TooLarge { bytes, limit }) }
}

/// Like [`check_memory`], but also checks that the system can provide the memory, because a failed
/// allocation would abort the process. Call it just before allocating.
pub(crate) fn check_allocation(bytes: f64, limit: u64) -> Result<(), BayesError> {
    check_memory(bytes, limit)?;
    let mut trial = Vec::<u8>::new();
    let refused =
        bytes > 1e7 && std::hint::black_box(&mut trial).try_reserve_exact(bytes as usize).is_err();
    if refused { Err(BayesError::OutOfMemory { bytes }) } else { Ok(()) }
}

/// Returns the size of the table of `variable`, whose family has these numbers of states. Fails if
/// it is too large.
pub(crate) fn table_size(
    variable: &str,
    states: impl IntoIterator<Item = usize>,
) -> Result<usize, BayesError> {
    let cells: f64 = states.into_iter().map(|count| count as f64).product();
    if cells > MAX_CELLS as f64 {
        return Err(BayesError::TableTooLarge { variable: variable.into(), cells, max: MAX_CELLS });
    }
    Ok(cells as usize)
}
