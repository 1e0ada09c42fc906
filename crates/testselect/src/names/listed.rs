//! From the names that runners list to the names that they report.

use crate::history::Tests;

/// The name under which `tests` knows a listed test, or else the one that it is likeliest to get.
pub(crate) fn reported_name(listed: &str, tests: &Tests) -> String {
    let marked = |at: usize, length| format!("{}#{}", &listed[..at], &listed[at + length..]);
    let is_known = |name: &String| tests.find(name).is_some();
    if tests.find(listed).is_some() {
        return listed.into();
    } else if let Some(name) = from_node_id(listed) {
        return name;
    } else if let Some((binary, test)) = listed.split_once(' ') {
        let name = marked(binary.len(), 1);
        if is_known(&name) || !(listed.contains('#') || test.contains([' ', '/'])) {
            return name;
        }
    }
    let marks = listed.match_indices("::").take(4).chain(listed.rmatch_indices('.').take(1));
    let mut known = marks.map(|(at, mark)| marked(at, mark.len())).filter(is_known);
    match (known.next(), known.next()) {
        (Some(only), None) => only,
        _ => listed.into(),
    }
}

/// pytest reports `a/b.py::C::d[e]` as the case `d[e]` of the class `a.b.C`.
pub(crate) fn from_node_id(id: &str) -> Option<String> {
    let (file, _) = id.split_once("::").filter(|(file, _)| file.contains('.'))?;
    let rest = &id[file.len()..];
    let (address, parameters) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
    let (classes, case) = address.rsplit_once("::")?;
    let module = match file.strip_suffix(".py") {
        Some(module) => module,
        // Doctests lie in other files.
        None if [".txt", ".rst", ".md"].iter().any(|ending| file.ends_with(ending)) => file,
        None => return None,
    };
    Some(format!("{}{}#{case}{parameters}", module.replace('/', "."), classes.replace("::", ".")))
}
