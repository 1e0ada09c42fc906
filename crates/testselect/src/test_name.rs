//! The syntax of test names in a history.
//!
//! | Name | Meaning |
//! |---|---|
//! | `CLASS#CASE` | a test case of a class, a module or a test binary |
//! | `CASE` | a test without a class, as ctest and Jest report them |
//! | `CLASS#CASE <in PLACE>` | one of several tests that have the same name in different suites or files |
//! | `CLASS#<suite>` | the failure of a whole class or suite |

use faultwise_suite::TestId;

/// The end of the name that stands for the failure of a whole class or suite.
pub(crate) const SUITE_SUFFIX: &str = "#<suite>";
/// The start of the suffix that tells tests with the same name apart.
pub(crate) const PLACE_PREFIX: &str = " <in ";

/// Returns the name of a test with a class.
pub(crate) fn stored_name(test: &TestId) -> String {
    format!("{}#{}", test.class(), test.name())
}

/// Splits a name into its class, which may be empty, and its case.
pub(crate) fn split_class(name: &str) -> (&str, &str) {
    name.split_once('#').unwrap_or(("", name))
}

/// Removes the `<in PLACE>` suffix from a name. Returns `None` if there is none.
pub(crate) fn without_place(name: &str) -> Option<&str> {
    let (base, _) = name.strip_suffix('>')?.rsplit_once(PLACE_PREFIX)?;
    Some(base)
}

/// Returns the class of a test, and the classes, module and suites that the class is nested in.
pub(crate) fn enclosing_classes(name: &str) -> impl Iterator<Item = &str> {
    let (class, _) = split_class(name);
    let outer = class.match_indices(['$', '.', ' ']).filter_map(|(index, separator)| {
        let inner = &class[index + 1..];
        let is_nested = match separator {
            "$" => true,
            "." => inner.starts_with(char::is_uppercase),
            _ => inner.starts_with("> "),
        };
        is_nested.then_some(&class[..index])
    });
    outer.chain((!class.is_empty()).then_some(class))
}
