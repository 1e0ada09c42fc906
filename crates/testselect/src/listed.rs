//! Converts the names that test runners list to the names that they write in reports.

use faultwise_suite::TestId;
use unicode_normalization::UnicodeNormalization;

use crate::catalog::Catalog;
use crate::test_name::stored_name;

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

fn convert(listed: &str, tests: &Catalog) -> String {
    if tests.find(listed).is_some() {
        return listed.into();
    }
    match TestId::resolve(listed, |test| tests.find(&stored_name(test)).is_some()) {
        Some(test) => stored_name(&test),
        None => listed.into(),
    }
}

/// Returns the name in a history of the test with this pytest node id.
pub(crate) fn from_node_id(id: &str) -> Option<String> {
    Some(stored_name(&TestId::from_node_id(id).in_pytest_report()?))
}
