//! The name of a test, and the ways in which other tools spell it.

use std::fmt;

/// The name of a test. It is displayed as `CLASS::NAME`.
///
/// | Source | Class | Name |
/// |---|---|---|
/// | a JUnit report | its `classname` | its `name` |
/// | pytest | the file and any classes, as in `tests/test_cart.py::TestCart` | the function, with its parameters |
/// | cargo and nextest | the package and the test program, as in `shop::checkout` | the path within that program |
/// | ctest | empty | the test |
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId {
    class: String,
    name: String,
}

impl TestId {
    /// The test `name` of `class`, which may be empty.
    pub fn new(class: impl Into<String>, name: impl Into<String>) -> Self {
        Self { class: class.into(), name: name.into() }
    }

    /// Splits a pytest node id, such as `tests/test_cart.py::TestCart::test_adds[a::b]`. Displaying
    /// the result gives the node id again.
    pub fn from_node_id(id: &str) -> Self {
        // The parameters in brackets may hold any character, and so may the file's path.
        let after_file = id.find("::").unwrap_or(0);
        let parameters = id[after_file..].find('[').map_or(id.len(), |start| after_file + start);
        match id[..parameters].rfind("::") {
            Some(separator) => Self::new(&id[..separator], &id[separator + 2..]),
            None => Self::new("", id),
        }
    }

    /// The class, module, file or test program that holds the test. It may be empty.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// The name of the test within its class.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// If this is a test of pytest, returns the name that it has in pytest's JUnit reports, where the
    /// class `a/b.py::C` is `a.b.C`.
    pub fn in_pytest_report(&self) -> Option<Self> {
        let (file, classes) =
            self.class.split_at(self.class.find("::").unwrap_or(self.class.len()));
        let is_doctest_file = [".txt", ".rst", ".md"].iter().any(|suffix| file.ends_with(suffix));
        let module = if is_doctest_file { file } else { file.strip_suffix(".py")? };
        Some(Self::new(module.replace('/', ".") + &classes.replace("::", "."), &self.name))
    }

    /// Returns the name in JUnit reports of the test that a runner lists as `text`.
    ///
    /// pytest's node ids and nextest's `PROGRAM TEST` are recognized by their form. `CLASS::NAME`,
    /// `CLASS#NAME` and `CLASS.NAME` can be split in several places, so they are accepted only if
    /// exactly one split `is_known`.
    pub fn resolve(text: &str, is_known: impl Fn(&Self) -> bool) -> Option<Self> {
        if let Some(test) = Self::from_node_id(text).in_pytest_report() {
            return Some(test);
        }
        if let Some((program, name)) = text.split_once(' ') {
            let test = Self::new(program, name);
            let is_rust_path = !text.contains('#') && !name.contains([' ', '/']);
            if is_rust_path || is_known(&test) {
                return Some(test);
            }
        }
        let separators = text
            .match_indices("::")
            .take(4)
            .chain(text.match_indices('#').take(1))
            .chain(text.rmatch_indices('.').take(1));
        let mut known = separators
            .map(|(start, separator)| Self::new(&text[..start], &text[start + separator.len()..]))
            .filter(is_known);
        match (known.next(), known.next()) {
            (Some(test), None) => Some(test),
            _ => None,
        }
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // ctest's reports repeat the name as the class.
        if self.class.is_empty() || self.class == self.name {
            f.write_str(&self.name)
        } else {
            write!(f, "{}::{}", self.class, self.name)
        }
    }
}
