//! Which elements follow each other within a function.

use indexmap::IndexSet;

use crate::Location;
use crate::{Project, Spectrum};

/// The order of the elements in the source. Each vector has an entry for each element.
pub(super) struct Neighbours {
    /// The index of the element's function. Where functions are unknown, a whole file counts as
    /// one.
    pub(super) function: Vec<usize>,
    pub(super) function_count: usize,
    pub(super) line: Vec<u32>,
    /// The previous element of the same function. The first element is its own predecessor.
    pub(super) previous: Vec<usize>,
    /// The next element of the same function. The last element is its own successor.
    pub(super) next: Vec<usize>,
}

impl Neighbours {
    pub(super) fn new(spectrum: &Spectrum, project: Option<&Project>) -> Self {
        let count = spectrum.elements().len();
        let mut functions = IndexSet::<_, foldhash::fast::RandomState>::default();
        let mut function = Vec::with_capacity(count);
        let mut line = Vec::with_capacity(count);
        for (element, name) in spectrum.elements().enumerate() {
            // An element whose name has no line counts as a function of its own.
            let Location { path: prefix, line: line_number } =
                Location::parse(name).unwrap_or(Location { path: name, line: 0 });
            let index_in_file = project.and_then(|project| project.function_index(element));
            let (index, _) = functions.insert_full((prefix, index_in_file));
            function.push(index);
            line.push(line_number);
        }

        let mut source_order: Vec<usize> = (0..count).collect();
        let mut previous = source_order.clone();
        let mut next = source_order.clone();
        source_order.sort_by_key(|&element| (function[element], line[element]));
        for &[first, second] in source_order.array_windows() {
            if function[first] == function[second] {
                next[first] = second;
                previous[second] = first;
            }
        }
        Self { function, function_count: functions.len(), line, previous, next }
    }
}
