//! The usual names of files that hold tests.

const FOLDERS: [&str; 5] = ["test", "tests", "unittests", "benches", "__tests__"];
const STEMS: [&str; 3] = ["test", "tests", "conftest"];
const STEM_SUFFIXES: [&str; 5] = ["_test", "_tests", "_unittest", "Test", "Tests"];
/// What stands between the stem and the extension, as in `cart.test.js`.
const INNER_EXTENSIONS: [&str; 5] = ["test", "tests", "spec", "e2e-spec", "cy"];

/// Whether a file holds only test code, according to the usual naming conventions. `path` is relative
/// to the project, with `/` between its parts.
pub fn is_test_path(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let without_extension = name.rsplit_once('.').map_or(name, |(start, _)| start);
    let mut parts = without_extension.split('.');
    let stem = parts.next().unwrap_or_default();
    folders.split('/').any(|folder| FOLDERS.contains(&folder))
        || STEMS.contains(&stem)
        || stem.starts_with("test_")
        || STEM_SUFFIXES.iter().any(|suffix| stem.ends_with(suffix))
        || parts.any(|part| INNER_EXTENSIONS.contains(&part))
}
