//! Decides which files may define a test.
//!
//! A few *keys* (hashes of parts of a name) are computed from each test and from each path. The
//! file may define the test if they share a key. Keys use only the last two parts of a path,
//! because a report's paths may start anywhere. A false match only makes an extra test run.
//! Concluding that the tests of a file are known needs stronger evidence, because a false match
//! there would leave tests out: see [`visit_conclusive_keys`].
//!
//! | Key | From a test | From a path |
//! |---|---|---|
//! | `path` | the report's `file`, or a name that is a path | any file but a document |
//! | `name` | its class or module | any file but a document |
//! | `python`, `rust`, `go` | its module, binary or package | a file of that language |
//! | `document` | the name of a doctest | a document |

use super::words::key;
use crate::file_kind::{FileKind, has_code_extension, has_document_extension};
use crate::paths::{extension, file_name, split_folder, without_extension};
use crate::test_name::{split_class, without_place};

/// In these languages, a test's name shows its file. In others, such as JavaScript or C++, a file can
/// hold tests of any name, so a similar name does not prove that all its tests were found.
const NAMED_AFTER_FILE: &[&str] =
    &["py", "rs", "go", "java", "kt", "scala", "groovy", "cs", "php", "swift"];

/// A callback that receives each key.
type Visit<'a> = &'a mut dyn FnMut(u64);

/// Visits the keys of all tests that the file at `path` may define.
pub(super) fn visit_path_keys(path: &str, visit: Visit<'_>) {
    if has_document_extension(path) {
        visit(document_key(path));
    }
    if FileKind::from_path(path) != FileKind::Document {
        visit_location_keys("path", path, visit);
        visit_name_keys(path, visit);
    }
}

/// Visits the keys whose match shows that the tests of the file at `path` are known.
///
/// A reported path must be this path, or one of the two must end with the other. A file's name without
/// a folder is not enough, because many folders may have an `index.test.js`.
pub(super) fn visit_conclusive_keys(path: &str, visit: Visit<'_>) {
    // A test's data may lie beside it, as `casts.stderr` lies beside `casts.rs`.
    let is_data = !has_code_extension(path);
    for end in path_ends(path).chain([path]) {
        visit(key(&["file", end]));
        if is_data {
            visit(key(&["stem", without_extension(end)]));
        }
    }
    visit(key(&["end", path]));
    if NAMED_AFTER_FILE.contains(&extension(path)) {
        visit_name_keys(path, visit);
    }
}

/// Returns each proper suffix of a path that still has a folder. For `a/b/c/d.rs` these are
/// `c/d.rs` and `b/c/d.rs`.
fn path_ends(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices(['/', '\\']).skip(1).map(|(index, _)| &path[index + 1..])
}

/// Visits two keys of this `kind` for a file: one with its folder's name, and one without.
fn visit_location_keys(kind: &str, path: &str, visit: Visit<'_>) {
    let (folder, stem) = split_folder(without_extension(path));
    visit(key(&[kind, file_name(folder), stem]));
    visit(key(&[kind, "", stem]));
}

/// Visits the keys of the classes, modules and packages that the file at `path` may define.
fn visit_name_keys(path: &str, visit: Visit<'_>) {
    visit_location_keys("name", path, visit);
    let (folder, file) = split_folder(path);
    if file.ends_with(".rs") {
        // A file such as `mod.rs` or `tests.rs` belongs to the module or binary of its folder.
        let root = folder.is_empty().then_some("src");
        for module in without_extension(path).rsplit('/').chain(root) {
            visit(key(&["rust", if module == "src" { "" } else { module }]));
            if !matches!(module, "mod" | "lib" | "main" | "tests" | "test") {
                break;
            }
        }
    } else if file.ends_with("_test.go") {
        visit(key(&["go", file_name(folder)]));
    } else if file.ends_with(".py") {
        // pytest's root may be any folder, even the file's own.
        visit(key(&["python", without_extension(file)]));
        // pytest turns slashes into dots, so a dot within a name looks like a slash too.
        let mut parts = without_extension(path).rsplit(['/', '.']);
        if let (Some(module), Some(package)) = (parts.next(), parts.next()) {
            visit(key(&["name", package, module]));
        }
    }
}

/// Visits the keys of all files that may define the test with this name and reported file.
pub(super) fn visit_test_keys(name: &str, file: &str, visit: Visit<'_>) {
    if !file.is_empty() {
        visit_reported_path(file, visit);
    }
    let (class, case) = split_class(without_place(name).unwrap_or(name));
    let container = if class.is_empty() { case } else { class };
    // nextest's class is `CRATE::BINARY`.
    let (container, binary) = container.split_once("::").unwrap_or((container, ""));
    let is_dotted = container.contains('.');
    let is_rust_name = !is_dotted && (!binary.is_empty() || case.contains("::"));

    if !is_rust_name {
        if container.contains(['/', '\\'])
            || has_code_extension(container)
            || has_document_extension(container)
        {
            visit_reported_path(container, visit);
        } else if !is_dotted {
            visit(key(&["name", "", container]));
        }
    }
    if !container.contains('/') {
        visit_class_keys(container, visit);
    }
    if ["Test", "Example", "Fuzz"].iter().any(|prefix| case.starts_with(prefix)) {
        visit(key(&["go", file_name(class)]));
    }
    if !is_dotted && (!class.is_empty() || case.contains("::")) {
        visit_rust_keys(class, binary, case, visit);
    }
}

/// Visits the keys of a path that a report gives as a test's file or name.
fn visit_reported_path(path: &str, visit: Visit<'_>) {
    let mut parts = path.rsplit(['/', '\\']);
    let file = parts.next().unwrap_or_default();
    let folder = parts.next().unwrap_or_default();
    visit(key(&["path", folder, without_extension(file)]));
    if has_document_extension(file) {
        visit(document_key(file));
    }
    visit(key(&["file", path]));
    visit(key(&["stem", without_extension(path)]));
    let is_absolute = path.starts_with(['/', '\\']) || path.contains(':');
    if is_absolute {
        for end in path_ends(path) {
            visit(key(&["end", end]));
        }
    }
}

/// Returns the same key for `docs/guide.rst` and for pytest's name of it, `docs.guide.rst`.
fn document_key(path: &str) -> u64 {
    let stem = without_extension(path).rsplit(['/', '.']).next().unwrap_or_default();
    key(&["document", stem, extension(path)])
}

/// Visits the keys of a class name such as `package.module.Class.Inner` or `package.Class$Inner`.
fn visit_class_keys(class: &str, visit: Visit<'_>) {
    let mut parts =
        class.rsplit(['.', '\\']).map(|part| part.split(['$', '+']).next().unwrap_or(part));
    // Going from the right, capitalized parts are classes, each of which may name the file. The
    // first part that is not capitalized is the module.
    let mut module = "";
    for part in parts.by_ref() {
        module = part;
        if !part.starts_with(char::is_uppercase) {
            break;
        }
        visit(key(&["name", "", part]));
    }
    let module_key = |module, package: Option<&str>| match package {
        Some(package) => key(&["name", package, module]),
        None => key(&["python", module]),
    };
    let package = parts.next();
    visit(module_key(module, package));
    // A last part in lower case may still be a class, which makes the part before it the module.
    if let Some(package) = package
        && class.ends_with(module)
    {
        visit(module_key(package, parts.next()));
    }
}

/// Visits the keys of the modules and the binary that a Rust test may be defined in.
fn visit_rust_keys(class: &str, binary: &str, case: &str, visit: Visit<'_>) {
    let mut is_at_root = true;
    for module in case.rsplit("::").skip(1) {
        if !matches!(module, "tests" | "test") {
            visit(key(&["rust", module]));
            is_at_root = false;
        }
    }
    // A library has no binary name. Other binaries are called `NAME`, `bin/NAME` or `bench/NAME`.
    if !class.is_empty() && !binary.is_empty() {
        visit(key(&["rust", file_name(binary)]));
    }
    // A module such as `parser_tests` may be written inline in `lib.rs` or `main.rs`.
    let may_be_inline = case.split("::").next().is_some_and(|module| module.contains("test"));
    if (is_at_root || may_be_inline) && (binary.is_empty() || binary.starts_with("bin/")) {
        visit(key(&["rust", ""]));
    }
}
