//! Converts the names that test runners list to the names that they write in reports.

use unicode_normalization::UnicodeNormalization;

use crate::catalog::Catalog;

/// Returns the name of a listed test in `tests`. For a new test, it returns the name that the test
/// is most likely to get.
pub(crate) fn reported_name(listed: &str, tests: &Catalog) -> String {
    let name = convert(listed, tests);
    if name.is_ascii() || tests.find(&name).is_some() {
        return name;
    }
    // The list may come from a system that writes accents in the other Unicode normal form.
    let other_forms: [String; 2] = [listed.nfc().collect(), listed.nfd().collect()];
    let mut other_names = other_forms.iter().map(|form| convert(form, tests));
    other_names.find(|name| tests.find(name).is_some()).unwrap_or(name)
}

/// Converts a listed name by the conventions of pytest, nextest and other runners, in that order.
fn convert(listed: &str, tests: &Catalog) -> String {
    if tests.find(listed).is_some() {
        return listed.into();
    }
    if let Some(name) = from_node_id(listed) {
        return name;
    }
    // nextest lists `BINARY TEST`.
    if let Some((binary, test)) = listed.split_once(' ') {
        let name = format!("{binary}#{test}");
        let is_rust_path = !listed.contains('#') && !test.contains([' ', '/']);
        if is_rust_path || tests.find(&name).is_some() {
            return name;
        }
    }
    // Other tools write `CLASS::CASE` or `CLASS.CASE`. Accept that if exactly one known test fits.
    let separators = listed.match_indices("::").take(4).chain(listed.rmatch_indices('.').take(1));
    let mut known_names = separators
        .map(|(index, separator)| {
            format!("{}#{}", &listed[..index], &listed[index + separator.len()..])
        })
        .filter(|name| tests.find(name).is_some());
    match (known_names.next(), known_names.next()) {
        (Some(name), None) => name,
        _ => listed.into(),
    }
}

/// Converts a pytest node id. pytest reports `a/b.py::C::d[e]` as the case `d[e]` of the class `a.b.C`.
pub(crate) fn from_node_id(id: &str) -> Option<String> {
    let (file, _) = id.split_once("::")?;
    let rest = &id[file.len()..];
    let (address, parameters) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
    let (classes, case) = address.rsplit_once("::")?;
    let is_doctest_file = [".txt", ".rst", ".md"].iter().any(|suffix| file.ends_with(suffix));
    let module = if is_doctest_file { file } else { file.strip_suffix(".py")? };
    Some(format!("{}{}#{case}{parameters}", module.replace('/', "."), classes.replace("::", ".")))
}
