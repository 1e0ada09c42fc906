//! Parsing a number that is written in the style of any locale.

/// The spaces and apostrophes that may separate the thousands.
const THOUSANDS_SPACES: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Parses `text` with `mark`, a point or a comma, as the decimal mark. The other of the two, or a
/// space, may separate the thousands.
pub(crate) fn parse(text: &str, mark: char) -> Option<f64> {
    if (mark == '.' || !text.contains('.'))
        && let Ok(number) = text.parse()
    {
        return Some(number);
    }
    let (sign, text) = text.strip_prefix(['-', '−']).map_or((1.0, text), |rest| (-1.0, rest));
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let thousands_mark = if mark == '.' { ',' } else { '.' };
    let groups: Vec<&str> =
        whole.split(|c| c == thousands_mark || THOUSANDS_SPACES.contains(&c)).collect();
    let is_grouped_in_threes = (1..=3).contains(&groups[0].len())
        && !whole.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let number: f64 = format!("{}.{fraction}", groups.concat()).parse().ok()?;
    (groups.len() == 1 || is_grouped_in_threes).then_some(sign * number)
}
