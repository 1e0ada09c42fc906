//! Splits paths whose separator is `/`.

use unicode_normalization::UnicodeNormalization;

/// Splits a path into its folder, which may be empty, and its file name.
pub(crate) fn split_folder(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Returns the last component of a path.
pub(crate) fn file_name(path: &str) -> &str {
    split_folder(path).1
}

/// Returns a path without the extension of its file.
pub(crate) fn without_extension(path: &str) -> &str {
    // The dot that starts the name of a hidden file does not start an extension.
    match file_name(path).rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() => &path[..path.len() - extension.len() - 1],
        _ => path,
    }
}

/// Returns the extension of a path without its dot. It is empty if there is none.
pub(crate) fn extension(path: &str) -> &str {
    path[without_extension(path).len()..].trim_start_matches('.')
}

/// Returns a path with `/` as its separator, without a leading `./`, and in Unicode normal form C.
pub(crate) fn normalize(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = path.trim_start_matches("./");
    if path.is_ascii() { path.into() } else { path.nfc().collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_file_name_has_an_extension() {
        assert_eq!(without_extension("src/a.test.js"), "src/a.test");
        for path in [".gitignore", "src/.gitignore", "v1.2/Makefile"] {
            assert_eq!(without_extension(path), path);
        }
    }
}
