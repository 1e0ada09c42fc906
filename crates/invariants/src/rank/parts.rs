//! The part that each variable plays at its point.

use foldhash::{HashMap, HashSet};

use crate::point::{Point, Role, Variable};

#[derive(Clone, Copy)]
pub(super) struct Part {
    /// Whether it is a parameter, or the contents of one. Not every front end flags a list that is
    /// passed, so one counts that is there at entry and is named like neither a global nor a field.
    pub is_passed: bool,
    pub has_entry_value: bool,
    /// Its place among the point's own variables, up to 1.
    pub position: f64,
}

pub(super) fn parts(point: &Point) -> Vec<Part> {
    let names = |wanted: &dyn Fn(&Variable) -> bool| -> HashSet<&str> {
        point.variables.iter().filter(|it| wanted(it)).map(|it| &*it.name.name).collect()
    };
    let is_at_entry = |variable: &Variable| variable.name.orig || point.role == Role::Entry;
    let (at_entry, originals) = (names(&is_at_entry), names(&|it| it.name.orig));
    let parameters = names(&|it| is_at_entry(it) && it.parameter);
    let own: Vec<_> = point.variables.iter().filter(|it| !it.name.orig).collect();
    let places: HashMap<&str, usize> =
        own.iter().enumerate().rev().map(|(at, it)| (&*it.name.name, at + 1)).collect();
    let part = |variable: &Variable| {
        let name = &*variable.name.name;
        let owner = name.split(['[', '.']).next().unwrap_or(name);
        let plain_list = variable.list && !name.contains([':', '.']);
        Part {
            is_passed: variable.parameter
                || parameters.contains(owner)
                || (plain_list && at_entry.contains(name)),
            has_entry_value: originals.contains(name),
            position: places.get(name).map_or(0.0, |&place| place as f64 / own.len() as f64),
        }
    };
    point.variables.iter().map(part).collect()
}
