//! Checks the numbers and the names of choices, options and results.

use crate::FuzzError;

const MAX_CHOICES: usize = 64;
const MAX_OPTIONS_PER_CHOICE: usize = 1024;
const MAX_RESULTS: usize = 200;

pub(crate) fn check_choice_count(found: usize) -> Result<(), FuzzError> {
    match found {
        0 => Err(FuzzError::NoChoices),
        1..=MAX_CHOICES => Ok(()),
        _ => Err(FuzzError::TooMany { what: "choices", found, max: MAX_CHOICES }),
    }
}

pub(crate) fn check_option_count(choice: &str, found: usize) -> Result<(), FuzzError> {
    match found {
        0 => Err(FuzzError::NoOptions { choice: choice.into() }),
        1..=MAX_OPTIONS_PER_CHOICE => Ok(()),
        _ => Err(FuzzError::TooManyOptions {
            choice: choice.into(),
            found,
            max: MAX_OPTIONS_PER_CHOICE,
        }),
    }
}

pub(crate) fn check_result_count(found: usize) -> Result<(), FuzzError> {
    if found > MAX_RESULTS {
        return Err(FuzzError::TooMany { what: "results", found, max: MAX_RESULTS });
    }
    Ok(())
}

pub(crate) fn check_distinct<'a>(
    names: impl IntoIterator<Item = &'a str>,
) -> Result<(), FuzzError> {
    let mut seen = foldhash::HashSet::default();
    for name in names {
        if !seen.insert(name) {
            return Err(FuzzError::DuplicateName { name: name.into() });
        }
    }
    Ok(())
}
