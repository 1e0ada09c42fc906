//! Cutting measurements into states called `<5`, `5..7.5` and `>=7.5`.

/// Up to `count - 1` round numbers that cut the sorted `values` into bins of nearly equal size.
pub(crate) fn cuts(values: &[f64], count: usize) -> Vec<f64> {
    let mut cuts: Vec<f64> = Vec::new();
    let mut start = 0;
    for left in (2..=count).rev() {
        // Equal values stay together, and the bins after them share what remains.
        let Some(&last) = values.get(start + ((values.len() - start) / left).max(1) - 1) else {
            break;
        };
        let (first, end) =
            (values.partition_point(|&v| v < last), values.partition_point(|&v| v <= last));
        start = if end < values.len() { end } else { first };
        if start == 0 || cuts.last().is_some_and(|&cut| cut > values[start - 1]) {
            break;
        }
        cuts.push(round_between(values[start - 1], values[start]));
    }
    cuts
}

/// A number with few digits that is above `low` and at most `high`.
fn round_between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let rounded = (0..17).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
    rounded.into_iter().find(|&cut| low < cut && cut <= high).unwrap_or(high)
}

pub(crate) fn labels(cuts: &[f64]) -> Vec<String> {
    let (Some(first), Some(last)) = (cuts.first(), cuts.last()) else { return vec!["any".into()] };
    let inner = cuts.windows(2).map(|pair| format!("{}..{}", pair[0], pair[1]));
    [format!("<{first}")].into_iter().chain(inner).chain([format!(">={last}")]).collect()
}

/// The cuts that have these labels.
pub(crate) fn cuts_of(states: &[String]) -> Option<Vec<f64>> {
    let lower_end = |state: &String| {
        state.strip_prefix(">=").or_else(|| Some(state.split_once("..")?.0))?.parse().ok()
    };
    let cuts: Vec<f64> = states.iter().skip(1).map(lower_end).collect::<Option<_>>()?;
    (cuts.is_sorted() && labels(&cuts) == states).then_some(cuts)
}

pub(crate) fn bin(cuts: &[f64], value: f64) -> usize {
    cuts.partition_point(|&cut| cut <= value)
}
