//! Limits of size.

use crate::FuzzError;

/// Choices in one trial.
pub(crate) const MAX_CHOICES: usize = 64;
/// Options of one choice.
pub(crate) const MAX_OPTIONS: usize = 1024;
/// Results of one trial.
pub(crate) const MAX_RESULTS: usize = 200;

pub(crate) fn at_most(what: &'static str, found: usize, most: usize) -> Result<(), FuzzError> {
    if found <= most { Ok(()) } else { Err(FuzzError::TooMany { what, found, most }) }
}

pub(crate) fn check_choices(count: usize) -> Result<(), FuzzError> {
    if count == 0 { Err(FuzzError::NoChoices) } else { at_most("choices", count, MAX_CHOICES) }
}

pub(crate) fn check_options(choice: &str, found: usize) -> Result<(), FuzzError> {
    match found {
        0 => Err(FuzzError::NoOptions { choice: choice.into() }),
        1..=MAX_OPTIONS => Ok(()),
        _ => Err(FuzzError::TooManyOptions { choice: choice.into(), found, most: MAX_OPTIONS }),
    }
}

pub(crate) fn check_distinct<'a>(
    names: impl IntoIterator<Item = &'a str>,
) -> Result<(), FuzzError> {
    let mut seen = foldhash::HashSet::default();
    match names.into_iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(FuzzError::Repeated { name: name.into() }),
        None => Ok(()),
    }
}
