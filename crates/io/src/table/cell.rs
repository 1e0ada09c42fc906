//! Telling what kind of text a cell holds.

/// Whether a cell is empty, or one of the usual ways to write that there is no value.
pub fn is_missing(cell: &str) -> bool {
    const SPELLINGS: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "undefined"];
    !cell.starts_with(|first: char| first.is_ascii_digit())
        && SPELLINGS.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

pub(super) const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];

/// Whether a cell starts with a digit, perhaps after a sign, as numbers, sizes and dates do.
pub(super) fn is_numeric(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['-', '−', '+', '.']).trim_start_matches(CURRENCIES);
    digits.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether a cell holds text: it is neither numeric nor missing.
pub(super) fn is_word(cell: &str) -> bool {
    !is_numeric(cell) && !is_missing(cell)
}

/// Whether a cell is a unit, such as `MiB`, `°C` or `req/s`, or any text in brackets.
pub(super) fn is_unit(cell: &str) -> bool {
    // The leading space puts the empty prefix in the list.
    const PREFIXES: &str = " k ki m mi g gi t ti c h µ μ u n ° deg kilo mega giga milli micro";
    const UNITS: &str = "% ° a b bar bit bps byte c count d db f g h hz j k l m min n pa ppm rpm s \
                         sec second minute hour day v w wh $ € £ ¥ eur usd";
    let is_known = |part: &str| {
        let mut bases = PREFIXES.split(' ').filter_map(|prefix| part.strip_prefix(prefix));
        bases.any(|base| {
            let singular = base.strip_suffix('s').filter(|singular| singular.len() > 2);
            UNITS.split(' ').any(|unit| unit == singular.unwrap_or(base))
        })
    };
    is_word(cell) && (strip_brackets(cell) != cell || cell.to_lowercase().split('/').any(is_known))
}

/// Removes the round or square brackets around a unit, if it has any.
pub(super) fn strip_brackets(unit: &str) -> &str {
    let between = |open, close| unit.strip_prefix(open)?.strip_suffix(close);
    between('(', ')').or_else(|| between('[', ']')).unwrap_or(unit)
}

/// Removes the `#` that NumPy and sadf put before the first name of a header.
pub(super) fn strip_comment_mark(name: &str) -> &str {
    match name.strip_prefix('#').map(str::trim_start) {
        Some(word) if word.starts_with(char::is_alphabetic) && !word.contains(' ') => word,
        _ => name,
    }
}
