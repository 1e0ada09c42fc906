//! Values of a column that are probably one value, typed in two ways, or that may be its name.

use unicode_normalization::UnicodeNormalization;

use crate::console::Console;

const MAX_REMARKS: usize = 3;

/// Remarks on the first `columns`, each a name and its distinct values, that have such twins, and on
/// names that may be the first row.
pub(crate) fn remark<'a>(
    columns: impl Iterator<Item = (&'a str, impl Iterator<Item = &'a str>)>,
    console: &Console,
) {
    let columns: Vec<(&str, Vec<&str>)> =
        columns.map(|(name, all)| (name, all.collect())).collect();
    let is_numbered = |name: &str| name.parse::<usize>().is_ok();
    if columns.iter().all(|(name, values)| values.contains(name) && !is_numbered(name)) {
        console
            .remark("Each name is also a value of its column. If the file has no header, add one.");
    }
    let found = columns.into_iter().filter_map(|(name, all)| Some((name, twins(all.into_iter())?)));
    for (name, [one, other]) in found.take(MAX_REMARKS) {
        console
            .remark(format_args!("{name:?} has both {one:?} and {other:?}, which count as two."));
    }
}

/// Values such as `Aa` and `AA` can be meant, but `Yes`, `yes` and `yes.` seldom are, nor an accent as one
/// character and as two.
fn twins<'a>(values: impl Iterator<Item = &'a str>) -> Option<[&'a str; 2]> {
    let mut values: Vec<_> = values
        .map(|value| (value.trim_end_matches('.').nfkc().collect::<String>().to_lowercase(), value))
        .collect();
    values.sort_unstable();
    values.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| [pair[0].1, pair[1].1])
}
