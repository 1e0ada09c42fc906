//! Remarks on values of a column that are probably one value, typed in two ways.

use unicode_normalization::UnicodeNormalization;

use crate::Reporter;

const MAX_REMARKS: usize = 3;

/// Remarks on the first few `columns` that have such values. Each column is a name and its distinct values.
pub(crate) fn remark<'a>(
    columns: impl Iterator<Item = (&'a str, impl Iterator<Item = &'a str>)>,
    reporter: &dyn Reporter,
) {
    let found = columns.filter_map(|(name, values)| Some((name, similar_pair(values)?)));
    for (name, [first, second]) in found.take(MAX_REMARKS) {
        reporter
            .remark(&format!("{name:?} has both {first:?} and {second:?}, which count as two."));
    }
}

/// Finds two values such as `Yes` and `yes.`, or `3` and `3.0`. They are not merged, because values such
/// as the genotypes `Aa` and `AA` are meant to differ.
fn similar_pair<'a>(values: impl Iterator<Item = &'a str>) -> Option<[&'a str; 2]> {
    let simplified = |value: &str| {
        let value = value.strip_suffix(".0").unwrap_or(value).trim_end_matches('.');
        value.nfkc().collect::<String>().to_lowercase()
    };
    let mut values: Vec<_> = values.map(|value| (simplified(value), value)).collect();
    values.sort_unstable();
    let pair = values.windows(2).find(|pair| pair[0].0 == pair[1].0)?;
    Some([pair[0].1, pair[1].1])
}
