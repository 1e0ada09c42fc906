//! The role of each variable at its point, which the features of both rankers use.

use foldhash::{HashMap, HashSet};

use crate::point::{Point, Role, Variable};

/// How a variable relates to the function that it belongs to.
#[derive(Clone, Copy)]
pub(super) struct VariableRole {
    /// Whether it is a parameter, or part of one. Some front ends do not flag lists as parameters, so a
    /// list also counts if it exists at entry and is not named like a global or a field.
    pub is_passed: bool,
    /// Whether the point also has `orig(x)`, the variable's value when the call began.
    pub has_entry_value: bool,
    /// Its relative position among the point's own variables, from 0 to 1.
    pub position: f64,
}

/// The role of each variable of `point`, in their order.
pub(super) fn variable_roles(point: &Point) -> Vec<VariableRole> {
    let names = |wanted: &dyn Fn(&Variable) -> bool| -> HashSet<&str> {
        point
            .variables
            .iter()
            .filter(|variable| wanted(variable))
            .map(|variable| &*variable.name.name)
            .collect()
    };
    let is_at_entry = |variable: &Variable| variable.name.orig || point.role == Role::Entry;
    let at_entry = names(&is_at_entry);
    let originals = names(&|variable| variable.name.orig);
    let parameters = names(&|variable| is_at_entry(variable) && variable.parameter);
    let own: Vec<_> = point.variables.iter().filter(|variable| !variable.name.orig).collect();
    let ranks: HashMap<&str, usize> = own
        .iter()
        .enumerate()
        .rev()
        .map(|(index, variable)| (&*variable.name.name, index + 1))
        .collect();
    let role = |variable: &Variable| {
        let name = &*variable.name.name;
        let owner = name.split(['[', '.']).next().unwrap_or(name);
        let plain_list = variable.list && !name.contains([':', '.']);
        VariableRole {
            is_passed: variable.parameter
                || parameters.contains(owner)
                || (plain_list && at_entry.contains(name)),
            has_entry_value: originals.contains(name),
            position: ranks.get(name).map_or(0.0, |&rank| rank as f64 / own.len() as f64),
        }
    };
    point.variables.iter().map(role).collect()
}
