//! Equal-frequency binning of measurements into states such as `<5`, `5..7.5` and `>=7.5`.

/// Returns up to `count - 1` round cut points that split the sorted `values` into bins of nearly
/// equal size.
pub(crate) fn cuts(values: &[f64], count: usize) -> Vec<f64> {
    let mut cuts: Vec<f64> = Vec::new();
    let mut start = 0;
    for remaining_bins in (2..=count).rev() {
        // Equal values stay in one bin, and the later bins share the remaining values evenly.
        let Some(&last) = values.get(start + ((values.len() - start) / remaining_bins).max(1) - 1)
        else {
            break;
        };
        let first = values.partition_point(|&value| value < last);
        let end = values.partition_point(|&value| value <= last);
        start = if end < values.len() { end } else { first };
        if start == 0 || cuts.last().is_some_and(|&cut| cut > values[start - 1]) {
            break;
        }
        cuts.push(round_between(values[start - 1], values[start]));
    }
    cuts
}

/// Returns a number with as few digits as possible that is above `low` and at most `high`.
fn round_between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let rounded = (0..17).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
    rounded.into_iter().find(|&cut| low < cut && cut <= high).unwrap_or(high)
}

/// The name of each bin between these cut points.
pub(crate) fn labels(cuts: &[f64]) -> Vec<String> {
    let (Some(first), Some(last)) = (cuts.first(), cuts.last()) else { return vec!["any".into()] };
    let mut labels = vec![format!("<{first}")];
    labels.extend(cuts.windows(2).map(|pair| format!("{}..{}", pair[0], pair[1])));
    labels.push(format!(">={last}"));
    labels
}

/// Recovers the cut points from bin labels. Returns `None` if `states` are not such labels.
pub(crate) fn cuts_from_labels(states: &[String]) -> Option<Vec<f64>> {
    let lower_end = |state: &String| {
        state.strip_prefix(">=").or_else(|| Some(state.split_once("..")?.0))?.parse().ok()
    };
    let cuts: Vec<f64> = states.iter().skip(1).map(lower_end).collect::<Option<_>>()?;
    (cuts.is_sorted() && labels(&cuts) == states).then_some(cuts)
}

/// The index of the bin that holds `value`.
pub(crate) fn bin(cuts: &[f64], value: f64) -> usize {
    cuts.partition_point(|&cut| cut <= value)
}
