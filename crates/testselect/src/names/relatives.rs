//! Finds the tests that an edited test file may affect although their names do not show that file.
//!
//! Starting from the tests whose names do show the file, each [`Relation`] adds more.

use foldhash::HashMap;

use super::words::stable_hash;
use crate::file_kind::FileKind;
use crate::paths::extension;
use crate::test_name::{split_class, without_place};

/// In these languages, a test's name shows its package and class, and a file may hold several classes.
const PACKAGE_LANGUAGES: &[&str] = &["java", "kt", "scala", "groovy", "cs", "php", "swift"];

/// The hashes of the parts of a test's name.
#[derive(Clone, Copy, Debug)]
pub(super) struct NameParts {
    package: u64,
    /// The class, or for Rust the test binary.
    class: u64,
    /// The method without its parameters, if the test has a class.
    method: Option<u64>,
}

impl NameParts {
    pub(super) fn parse(name: &str) -> Self {
        let (class, case) = split_class(without_place(name).unwrap_or(name));
        let container = if class.is_empty() { case } else { class };
        let outer_class = container.split(['$', '+']).next().unwrap_or_default();
        let (package, _) = outer_class.rsplit_once(['.', '\\']).unwrap_or_default();
        let method = case.split(['[', '(']).next().unwrap_or_default();
        Self {
            package: stable_hash(package),
            class: stable_hash(class),
            method: (!class.is_empty()).then(|| stable_hash(method)),
        }
    }
}

/// A way in which a test can depend on the file of another.
#[derive(Clone, Copy, Debug)]
pub(super) enum Relation {
    /// The test's class has a method with the same name as a test of the edited file, so it may
    /// inherit from a class of that file.
    Subclass,
    /// The test is in the same package as a test of the edited file, so its class may be in that
    /// file too.
    SamePackage,
    /// The test is in the same Rust test binary, whose modules share their helpers.
    SameBinary,
}

impl Relation {
    pub(super) const ALL: [Self; 3] = [Self::Subclass, Self::SamePackage, Self::SameBinary];

    /// Returns whether tests can depend on the file at `path` in this way.
    pub(super) fn applies_to(self, path: &str) -> bool {
        let language = extension(path);
        let fits_language = match self {
            Self::Subclass => {
                matches!(language, "py" | "rb") || PACKAGE_LANGUAGES.contains(&language)
            }
            Self::SamePackage => PACKAGE_LANGUAGES.contains(&language),
            Self::SameBinary => language == "rs",
        };
        fits_language && FileKind::from_path(path) == FileKind::TestCode
    }

    /// For each test, returns the index of an edited file that defines a related test, if there is
    /// one. `paths` gives the index of the edited file that defines each test, if any.
    pub(super) fn spread(self, tests: &[NameParts], paths: &[Option<u32>]) -> Vec<Option<u32>> {
        match self {
            Self::Subclass => {
                let inherited = spread_by(tests, paths, |test| test.method);
                spread_by(tests, &inherited, |test| Some(test.class))
            }
            Self::SamePackage => spread_by(tests, paths, |test| Some(test.package)),
            Self::SameBinary => spread_by(tests, paths, |test| Some(test.class)),
        }
    }
}

/// Gives each test the path of the first test that has a path and the same key.
fn spread_by(
    tests: &[NameParts],
    paths: &[Option<u32>],
    key: impl Fn(&NameParts) -> Option<u64>,
) -> Vec<Option<u32>> {
    let mut path_of_key = HashMap::default();
    for (test, &path) in tests.iter().zip(paths) {
        if let (Some(key), Some(path)) = (key(test), path) {
            path_of_key.entry(key).or_insert(path);
        }
    }
    tests.iter().map(|test| path_of_key.get(&key(test)?).copied()).collect()
}
