//! Limits of size.

use crate::BayesError;

/// States of one variable.
pub(crate) const MAX_STATES: usize = 4096;
/// Variables of a network.
pub(crate) const MAX_VARIABLES: usize = 20_000;
/// Columns that a structure is learned over: the searches keep a number for each pair.
pub(crate) const MAX_COLUMNS: usize = 5_000;
/// Values in one variable's table.
pub(crate) const MAX_CELLS: usize = 1 << 24;
/// Steps that one call predicts.
pub(crate) const MAX_AHEAD: usize = 100_000;
/// Bytes for one piece of work, unless its settings say otherwise.
pub(crate) const MEMORY: u64 = 2 << 30;

pub(crate) fn check_memory(bytes: f64, limit: u64) -> Result<(), BayesError> {
    let limit = limit as f64;
    if bytes <= limit { Ok(()) } else { Err(BayesError::TooLarge { bytes, limit }) }
}

/// As [`check_memory`], just before allocating. It also asks the system, whose own cap may be lower:
/// an allocation that fails would abort the process.
pub(crate) fn check_room(bytes: f64, limit: u64) -> Result<(), BayesError> {
    check_memory(bytes, limit)?;
    let mut trial = Vec::<u8>::new();
    let refused =
        bytes > 1e7 && std::hint::black_box(&mut trial).try_reserve_exact(bytes as usize).is_err();
    if refused { Err(BayesError::OutOfMemory { bytes }) } else { Ok(()) }
}

/// The size of the table of `variable`, whose family has these numbers of states.
pub(crate) fn table_size(
    variable: &str,
    states: impl IntoIterator<Item = usize>,
) -> Result<usize, BayesError> {
    let cells: f64 = states.into_iter().map(|count| count as f64).product();
    if cells > MAX_CELLS as f64 {
        return Err(BayesError::TableTooLarge {
            variable: variable.into(),
            cells,
            most: MAX_CELLS,
        });
    }
    Ok(cells as usize)
}
