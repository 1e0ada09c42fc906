//! Classifies a changed file by its path.
//!
//! No list can name the build, lock and settings files of every ecosystem. So the lists here name the
//! opposite: the source code, assets and documents for which selecting tests makes sense. Any other
//! file counts as a build file, and a change to it runs every test.

use crate::paths::{extension, file_name, split_folder, without_extension};

/// What a changed file is, as far as selecting tests is concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// A build, lock or settings file, a submodule, or a file of an unknown type.
    Build,
    /// Source code that may define tests or help them.
    TestCode,
    /// Any other file in a folder of tests, such as a fixture or a snapshot.
    TestData,
    /// The source code or an asset of the product.
    Source,
    /// Documentation.
    Document,
}

/// The extensions of source code.
#[rustfmt::skip]
const CODE_EXTENSIONS: &[&str] = &[
    "rs", "py", "pyi", "pyx", "go", "java", "kt", "scala", "groovy", "clj", "cljs", "cljc",
    "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte",
    "c", "h", "cc", "hh", "cpp", "hpp", "cxx", "hxx", "cu", "cuh", "m", "mm", "f", "f90",
    "cs", "fs", "vb", "swift", "dart", "rb", "php", "pl", "pm", "lua", "r", "jl",
    "ex", "exs", "erl", "hs", "ml", "mli", "zig", "nim",
];
/// The extensions of files that only ever hold tests.
const TEST_EXTENSIONS: &[&str] = &["feature", "robot", "bats", "phpt"];
/// The extensions of files that belong to the product but are not programs, such as schemas and
/// images.
#[rustfmt::skip]
const ASSET_EXTENSIONS: &[&str] = &[
    "sql", "proto", "graphql", "g4", "html", "css", "scss", "less", "erb", "jsp", "j2", "hbs",
    "wgsl", "glsl", "hlsl", "vert", "frag", "gltf", "glb", "po",
    "png", "jpg", "jpeg", "gif", "svg", "webp", "ico", "ttf", "woff", "woff2", "ogg", "wav", "mp3",
];
#[rustfmt::skip]
const DOCUMENT_EXTENSIONS: &[&str] = &[
    "md", "mdx", "markdown", "rst", "adoc", "asciidoc", "org", "textile", "txt", "tex", "pdf", "docx", "odt",
];
/// The names of other files that cannot affect a test.
#[rustfmt::skip]
const DOCUMENT_NAMES: &[&str] = &[
    "readme", "license", "license-mit", "license-apache", "licence", "copying", "notice", "authors",
    "changelog", "changes", "news", "codeowners", "copyright", ".gitignore", ".mailmap",
    "dependabot.yml", "funding.yml",
];
const DOCUMENT_FOLDERS: &[&str] = &["doc", "docs", "documentation"];

/// Build files that have the extension of source code.
#[rustfmt::skip]
const BUILD_SCRIPTS: &[&str] = &[
    "build.rs", "build.zig", "build.clj", "build.py", "build.jl", "build.js", "build.mjs", "build.ts",
    "setup.py", "conftest.py", "noxfile.py", "conanfile.py", "hatch_build.py", "sitecustomize.py",
    "package.swift", "mix.exs", "config.exs", "runtime.exs", "project.clj", "setup.hs", "makefile.pl",
    "build.pl", "premake5.lua", "xmake.lua", "extconf.rb", "gems.rb", "magefile.go", "meson_options.txt",
];
/// A source file whose name starts with one of these is a build file too.
const BUILD_SCRIPT_PREFIXES: &[&str] = &[
    "gulpfile.",
    "gruntfile.",
    "package@swift",
    "jest.",
    "jest-",
    "vitest.",
    "karma.",
    "webpack.",
    "global-setup.",
    "globalsetup.",
    "global-teardown.",
    "globalteardown.",
];
/// A part of a name such as `vite.config.ts` that marks a tool's settings.
const SETTINGS_INFIXES: &[&str] = &["config", "conf", "setup", "workspace", "preset"];
const BUILD_FOLDERS: &[&str] = &["buildsrc", "build-logic"];
/// A `.txt` file is a build file if its path contains one of these.
const BUILD_TEXT_WORDS: &[&str] =
    &["require", "reqs", "constraints", "cmake", "conan", "deps", "depend", "lock", "runtime"];

/// A folder holds tests if one of the words of its name is among these.
#[rustfmt::skip]
const TEST_FOLDER_WORDS: &[&str] = &[
    "test", "tests", "testing", "testdata", "testsuite", "unittest", "unittests", "spec", "specs",
    "e2e", "cypress", "playwright", "fixtures", "mocks", "snapshots", "it", "t", "steps",
    "fixture", "golden", "goldens", "expected",
];
/// A source file holds tests if its name ends with one of these words.
const TEST_FILE_SUFFIXES: &[&str] = &["spec", "specs", "cy", "e2e", "it", "cest", "t"];

/// The extensions of reports, logs and lists that a test run may leave behind.
const OUTPUT_EXTENSIONS: &[&str] =
    &["xml", "json", "txt", "csv", "log", "out", "err", "html", "info", "db"];
/// A folder holds the output of test runs if one of the words of its name is among these.
#[rustfmt::skip]
const OUTPUT_FOLDER_WORDS: &[&str] = &[
    "target", "build", "out", "output", "results", "report", "reports", "logs", "coverage", "htmlcov",
    "junit", "testresults", "artifacts",
];
/// Other files that a test run leaves behind, including the plan files that the commands in our
/// manual write.
const OUTPUT_NAMES: &[&str] = &[".coverage", "plan.toml", "faultwise_plan.py"];
/// An XML or JSON file is a build file, and not a report, if its name contains one of these.
#[rustfmt::skip]
const MANIFEST_WORDS: &[&str] = &[
    "pom", "build", "package", "lock", "shrinkwrap", "config", "settings", "composer", "deno", "vcpkg",
    "presets", "phpunit", "rc.",
];

impl FileKind {
    /// Classifies a path that is relative to the repository's root.
    pub(crate) fn from_path(path: &str) -> Self {
        let lowercase = path.to_ascii_lowercase();
        let (folder, name) = split_folder(&lowercase);
        let extension = extension(name);
        let in_folder = |names: &[&str]| folder.split('/').any(|part| names.contains(&part));
        let is_code = CODE_EXTENSIONS.contains(&extension);
        let is_asset = ASSET_EXTENSIONS.contains(&extension);
        // Maven and Gradle keep only product code under `src/main`, whatever its packages are
        // called.
        let is_product = lowercase.starts_with("src/main/") || lowercase.contains("/src/main/");
        let in_test_folder = !is_product && split_folder(path).0.split('/').any(is_test_folder);
        // Whatever its name, a file in a test folder may be input to the tests, unless that folder
        // lies within the documentation.
        let mut outside_docs = split_folder(path).0.split('/').take_while(|part| {
            !DOCUMENT_FOLDERS.iter().any(|docs| docs.eq_ignore_ascii_case(part))
        });
        let may_be_fixture = !is_product && outside_docs.any(is_test_folder);
        let is_named_as_document = DOCUMENT_NAMES.contains(&name)
            || (has_document_extension(name) && DOCUMENT_NAMES.contains(&without_extension(name)));

        if is_build_script(&lowercase) {
            Self::Build
        } else if may_be_fixture && !is_code && !TEST_EXTENSIONS.contains(&extension) {
            let is_readme_of_tests = without_extension(name) == "readme"
                && matches!(file_name(folder), "test" | "tests")
                && !split_folder(folder).0.split('/').any(is_test_folder);
            if is_readme_of_tests { Self::Document } else { Self::TestData }
        } else if is_named_as_document || folder == ".github/issue_template" {
            Self::Document
        } else if has_document_extension(name) {
            // Outside the docs, plain text is as likely to be data as prose.
            let may_be_data = extension == "txt" && !in_folder(DOCUMENT_FOLDERS);
            if may_be_data { Self::Build } else { Self::Document }
        } else if is_asset && in_folder(DOCUMENT_FOLDERS) {
            Self::Document
        } else if TEST_EXTENSIONS.contains(&extension) {
            Self::TestCode
        } else if in_test_folder {
            if is_code { Self::TestCode } else { Self::TestData }
        } else if is_code && !is_product && is_test_file_name(file_name(path)) {
            Self::TestCode
        } else if (is_code || is_asset) && !in_folder(BUILD_FOLDERS) && !is_hidden(path) {
            Self::Source
        } else {
            Self::Build
        }
    }
}

pub(crate) fn has_code_extension(path: &str) -> bool {
    let extension = extension(path);
    CODE_EXTENSIONS.contains(&extension) || TEST_EXTENSIONS.contains(&extension)
}

pub(crate) fn has_document_extension(path: &str) -> bool {
    let extension = extension(path);
    DOCUMENT_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// Returns whether an untracked file looks like something that a test run left behind.
pub(crate) fn is_output(path: &str) -> bool {
    let is_in_output_location = is_output_location(path);
    let path = path.to_ascii_lowercase();
    let name = file_name(&path);
    let is_manifest = matches!(extension(name), "xml" | "json")
        && MANIFEST_WORDS.iter().any(|word| name.contains(word));
    path.contains(".faultwise/")
        || OUTPUT_NAMES.contains(&name)
        || matches!(extension(name), "pyc" | "profraw")
        || (OUTPUT_EXTENSIONS.contains(&extension(name))
            && is_in_output_location
            && !is_manifest
            && !is_build_script(&path))
}

/// Returns whether a test run is likely to write to `path`. The outermost folder of tests or of
/// output decides, so `test-results/a.xml` is output, and `tests/reports/a.xml` may be a fixture.
fn is_output_location(path: &str) -> bool {
    let (folder, name) = split_folder(path);
    for part in folder.split('/') {
        let lowercase = part.to_ascii_lowercase();
        if lowercase.split(['_', '-', '.']).any(|word| OUTPUT_FOLDER_WORDS.contains(&word)) {
            return true;
        }
        if is_test_folder(part) || part == "src" {
            return false;
        }
    }
    folder.is_empty() || name.starts_with("junit") || extension(name) == "log"
}

/// Returns whether a path in lower case is a build file that looks like source code or text.
fn is_build_script(path: &str) -> bool {
    let (folder, name) = split_folder(path);
    if BUILD_SCRIPTS.contains(&name) {
        return true;
    }
    match extension(name) {
        "txt" => BUILD_TEXT_WORDS.iter().any(|word| path.contains(word)),
        // sbt's build definition.
        "scala" => file_name(folder) == "project",
        _ if has_code_extension(name) => {
            let last_part = without_extension(name).rsplit('.').next().unwrap_or_default();
            let is_settings = name.split('.').skip(1).any(|part| SETTINGS_INFIXES.contains(&part))
                || BUILD_SCRIPT_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            is_settings && !matches!(last_part, "test" | "spec")
        }
        _ => false,
    }
}

/// Returns whether the file or one of its folders starts with a dot, as tools' settings do.
fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.') && part != "..")
}

/// Recognizes names such as `tests`, `__tests__`, `androidTest` and `Shop.Tests`.
fn is_test_folder(name: &str) -> bool {
    let is_test_word =
        |word: &str| TEST_FOLDER_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word));
    name.ends_with("Test")
        || name.ends_with("Tests")
        || name == "step_definitions"
        || name.split(['_', '-', '.', ' ']).any(is_test_word)
}

/// Recognizes names such as `test_cart.py`, `CartTest.java`, `cart.spec.ts` and `cart_SUITE.erl`.
fn is_test_file_name(name: &str) -> bool {
    let stem = without_extension(name);
    let lowercase = stem.to_ascii_lowercase();
    let mut words = lowercase.split(['_', '-', '.', ' ']);
    let ends_in_test_word =
        words.clone().skip(1).last().is_some_and(|word| TEST_FILE_SUFFIXES.contains(&word));
    ends_in_test_word
        || ["Test", "Tests", "TestCase", "Spec", "Cest", "IT", "SUITE"]
            .iter()
            .any(|suffix| stem.ends_with(suffix))
        || words
            .any(|word| word.starts_with("test") || word.starts_with("unittest") || word == "tst")
}
