//! Which file defines a test, and which files govern the whole build.
//!
//! A test and a path each give a few keys, and the path may define the test if they share one. In
//! doubt they do, since that only makes the test run.

use super::words::{key, stem};
use super::{class_and_case, folder_and_file};

#[rustfmt::skip]
const BUILD_FILES: &[&str] = &[
    "Cargo.toml", "build.rs", "rust-toolchain", "rust-toolchain.toml", "nextest.toml",
    "pom.xml", "gradle.properties", "gradle-wrapper.properties", "libs.versions.toml", "build.xml",
    "pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", "conftest.py",
    "Pipfile", "environment.yml", ".python-version",
    "package.json", "npm-shrinkwrap.json", "tsconfig.json", "go.mod", "go.sum", "Gemfile", "composer.json",
    "CMakeLists.txt", "Makefile", "configure.ac", "meson.build", "vcpkg.json", "conanfile.txt",
    "BUILD", "WORKSPACE", "Dockerfile", "Package.swift", "Package.resolved", "mix.exs", "Rakefile",
    "GNUmakefile", "makefile", "Makefile.am", "CMakePresets.json", "conanfile.py", "go.work", ".gitmodules",
    "environment.yaml", "requirements.in", ".pytest.ini", "pnpm-workspace.yaml",
];
#[rustfmt::skip]
const BUILD_ENDINGS: &[&str] = &[
    ".lock", ".lockb", ".lockfile", "-lock.json", ".lock.json", "-lock.yaml", "pylock.toml", ".gradle",
    ".gradle.kts", ".sbt", ".cmake", ".bazel", ".bzl", ".csproj", ".props", ".gemspec",
    ".mk", ".sln", ".targets", ".fsproj", ".vcxproj", ".cabal",
    ".cargo/config.toml", ".cargo/config", ".mvn/maven.config", ".mvn/jvm.config", ".mvn/extensions.xml",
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
        // Each of these names may be a module or a binary, or may stand for the folder that holds it.
        for module in stem(path).rsplit('/').chain(folder.is_empty().then_some("src")) {
            add(key(&["rust", if module == "src" { "" } else { module }]));
            if !matches!(module, "mod" | "lib" | "main" | "tests" | "test") {
                break;
            }
        }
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
        let mut add_module = |module, folder: Option<&str>| match folder {
            Some(folder) => add(key(&["file", folder, module])),
            None => add(key(&["python", module])),
        };
        let folder = parts.next();
        add_module(parent, folder);
        // What looks like a module may be a class in lower case.
        if let Some(module) = folder.filter(|_| unit.ends_with(parent)) {
            add_module(module, parts.next());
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
