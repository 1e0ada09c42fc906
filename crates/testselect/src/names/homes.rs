//! Which file defines a test, and which files govern the whole build.
//!
//! A test and a path each give a few keys, and the path may define the test if they share one. In
//! doubt they do, since that only makes the test run.

use super::words::{key, stem, title};
use super::{class_and_case, folder_and_file};

#[rustfmt::skip]
const BUILD_FILES: [&str; 38] = [
    "Cargo.toml", "build.rs", "rust-toolchain", "rust-toolchain.toml", "nextest.toml",
    "pom.xml", "gradle.properties", "gradle-wrapper.properties", "libs.versions.toml", "build.xml",
    "pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", "conftest.py",
    "Pipfile", "environment.yml", ".python-version",
    "package.json", "npm-shrinkwrap.json", "tsconfig.json", "go.mod", "go.sum", "Gemfile", "composer.json",
    "CMakeLists.txt", "Makefile", "configure.ac", "meson.build", "vcpkg.json", "conanfile.txt",
    "BUILD", "WORKSPACE", "Dockerfile", "Package.swift", "mix.exs",
];
#[rustfmt::skip]
const BUILD_ENDINGS: [&str; 18] = [
    ".lock", ".lockb", ".lockfile", "-lock.json", ".lock.json", "-lock.yaml", "pylock.toml", ".gradle",
    ".gradle.kts", ".sbt", ".cmake", ".bazel", ".bzl", ".csproj", ".props", ".gemspec",
    ".cargo/config.toml", ".mvn/maven.config",
];

/// Whether a change to `path` can affect any test: a lock file, a manifest or a build script.
pub(crate) fn is_build_file(path: &str) -> bool {
    BUILD_FILES.contains(&folder_and_file(path).1)
        || BUILD_ENDINGS.iter().any(|ending| path.ends_with(ending))
        || (path.ends_with(".txt")
            && (path.contains("requirements") || path.contains("constraints")))
}

pub(super) fn of_path(path: &str, add: &mut dyn FnMut(u64)) {
    let (folder, file) = folder_and_file(path);
    let parent = folder_and_file(folder).1;
    add(key(&["file", parent, stem(file)]));
    add(key(&["file", "", stem(file)]));
    if file.ends_with(".rs") {
        let module = title(path);
        add(key(&["rust", if module == "src" { "" } else { module }]));
    } else if file.ends_with("_test.go") {
        add(key(&["go", parent]));
    } else if file.ends_with(".py") {
        // pytest's root may be any folder.
        add(key(&["python", stem(file)]));
    }
}

pub(super) fn of_test(name: &str, file: &str, mut add: impl FnMut(u64)) {
    let of_file = |path: &str| {
        let mut parts = path.rsplit(['/', '\\']);
        let (file, parent) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
        key(&["file", parent, stem(file)])
    };
    if !file.is_empty() {
        add(of_file(file));
    }
    let (class, case) = class_and_case(name);
    let unit = if class.is_empty() { case } else { class };
    let (unit, binary) = unit.split_once("::").unwrap_or((unit, ""));
    let is_dotted = unit.contains('.');

    // A crate's name says nothing of its files.
    if is_dotted || (binary.is_empty() && !case.contains("::")) {
        add(of_file(unit));
    }
    if !unit.contains('/') {
        // Classes, then the module or package that holds them.
        let mut parts = unit.rsplit('.').map(|part| part.split('$').next().unwrap_or(part));
        let mut parent = "";
        for part in parts.by_ref() {
            parent = part;
            if !part.starts_with(char::is_uppercase) {
                break;
            }
            add(key(&["file", "", part]));
        }
        match parts.next() {
            Some(folder) => add(key(&["file", folder, parent])),
            None => add(key(&["python", parent])),
        }
    }
    if ["Test", "Example", "Fuzz"].iter().any(|start| case.starts_with(start)) {
        add(key(&["go", folder_and_file(class).1]));
    }
    if !is_dotted && (!class.is_empty() || case.contains("::")) {
        let modules =
            case.rsplit("::").skip(1).filter(|module| !matches!(*module, "tests" | "test"));
        let mut at_root = true;
        for module in modules {
            add(key(&["rust", module]));
            at_root = false;
        }
        // A library's binary has no name of its own; others are `name`, `bin/name` or `bench/name`.
        if !class.is_empty() && !binary.is_empty() {
            add(key(&["rust", folder_and_file(binary).1]));
        }
        // A module that is named for tests may well be written inside `lib.rs`.
        let inline = case.split("::").next().is_some_and(|first| first.contains("test"));
        if (at_root || inline) && (binary.is_empty() || binary.starts_with("bin/")) {
            add(key(&["rust", ""]));
        }
    }
}
