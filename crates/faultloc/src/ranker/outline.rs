//! Which elements follow each other in one function.

use indexmap::IndexSet;

use crate::{Project, Spectrum};

/// The part of a name before its line, and the line.
pub(crate) fn split_name(name: &str) -> Option<(&str, u32)> {
    let (owner, line) = name.rsplit_once(':')?;
    Some((owner, line.parse().ok()?))
}

/// For each element, its place. A unit is a function where that is known, and otherwise a file.
pub(super) struct Outline {
    pub(super) unit: Vec<usize>,
    pub(super) units: usize,
    pub(super) line: Vec<u32>,
    /// The neighbours within the unit. At its ends, an element is its own.
    pub(super) previous: Vec<usize>,
    pub(super) next: Vec<usize>,
}

impl Outline {
    pub(super) fn of(spectrum: &Spectrum, project: Option<&Project>) -> Self {
        let mut owners = IndexSet::<_, foldhash::fast::RandomState>::default();
        let place = |(element, name)| {
            // A name without a line stands alone.
            let (owner, line) = split_name(name).unwrap_or((name, 0));
            let function = project.and_then(|project| project.function_number(element));
            (owners.insert_full((owner, function)).0, line)
        };
        let (unit, line): (Vec<_>, Vec<_>) = spectrum.elements().enumerate().map(place).unzip();
        let mut order: Vec<usize> = (0..unit.len()).collect();
        let (mut previous, mut next) = (order.clone(), order.clone());
        order.sort_by_key(|&element| (unit[element], line[element]));
        for &[first, second] in order.array_windows().filter(|[a, b]| unit[*a] == unit[*b]) {
            (next[first], previous[second]) = (second, first);
        }
        Self { unit, units: owners.len(), line, previous, next }
    }
}
