//! Splits the names of tests and files into words, and hashes them.
//!
//! A *subject* is the name of the code under test, such as `cart` for `CartTest`.

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use crate::paths::{split_folder, without_extension};
use crate::test_name::split_class;

/// File names that say nothing by themselves, so that the folder's name stands for the file.
const GENERIC_STEMS: [&str; 7] = ["mod", "lib", "main", "index", "__init__", "tests", "test"];

/// Returns a hash that is the same on every machine and in every release.
pub(crate) fn stable_hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// Hashes the letters and digits of `parts`, ignoring ASCII case and Unicode normal form. So `FooBar`
/// and `foo_bar` have the same key.
pub(super) fn key(parts: &[&str]) -> u64 {
    // This is the mixing step of FxHash, with its multiplier.
    let mix = |hash: u64, byte: u8| {
        (hash.rotate_left(5) ^ u64::from(byte)).wrapping_mul(0x517C_C1B7_2722_0A95)
    };
    let mut hash = 1;
    for part in parts {
        hash = mix(hash, b'/');
        let normalized: Option<String> = (!part.is_ascii()).then(|| part.nfc().collect());
        for byte in normalized.as_deref().unwrap_or(part).bytes() {
            if is_word_byte(byte) {
                hash = mix(hash, byte.to_ascii_lowercase());
            }
        }
    }
    hash
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// Visits the key of each word of `text`, without a plural `s`. `HTTPServers2` has the words `http`,
/// `server` and `2`.
pub(super) fn visit_words(text: &str, mut visit: impl FnMut(u64)) {
    let bytes = text.as_bytes();
    let mut start = 0;
    for end in 1..=bytes.len() {
        let last = bytes[end - 1];
        if !is_word_byte(last) {
            start = end;
            continue;
        }
        let is_word_end = bytes.get(end).is_none_or(|&next| {
            let next_is_capitalized = || bytes.get(end + 1).is_some_and(u8::is_ascii_lowercase);
            !is_word_byte(next)
                || last.is_ascii_digit() != next.is_ascii_digit()
                || (next.is_ascii_uppercase()
                    && (!last.is_ascii_uppercase() || next_is_capitalized()))
        });
        if is_word_end {
            let word = &text[start..end];
            let singular = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
            visit(key(&[singular]));
            start = end;
        }
    }
}

/// Visits the words of a test's name. If the name is a path, its extension is not a word.
pub(super) fn visit_words_of_test(name: &str, visit: impl FnMut(u64)) {
    let is_path = name.contains('/') && !name.contains('#');
    visit_words(if is_path { without_extension(name) } else { name }, visit);
}

/// Returns the part of a path that says what the file is about: its stem, or else its folder.
pub(super) fn topic(path: &str) -> &str {
    let mut parts = without_extension(path).rsplit('/');
    let stem = parts.next().unwrap_or_default();
    if GENERIC_STEMS.contains(&stem) { parts.next().unwrap_or_default() } else { stem }
}

/// Returns the key that a file shares with the tests that are named after it.
pub(super) fn subject_of_path(path: &str) -> u64 {
    subject_key(topic(path))
}

/// Visits the key of each file that the test may be named after.
pub(super) fn visit_subjects(name: &str, mut visit: impl FnMut(u64)) {
    let (class, case) = split_class(name);
    let container = if class.is_empty() { case } else { class };
    if container.contains('/') {
        visit(subject_of_path(container));
    } else {
        let mut parts = container.rsplit(['.', ':', '$']).filter(|part| !part.is_empty());
        if let Some(innermost) = parts.next() {
            visit(subject_key(innermost));
        }
        // A Python module such as `test_cart` names a subject too, but a Java package does not.
        if let Some(module) = parts.next()
            && module != strip_test_affix(module)
        {
            visit(subject_key(module));
        }
    }
    if !class.is_empty() {
        for part in case.split("::").filter(|part| !GENERIC_STEMS.contains(part)) {
            visit(subject_key(part));
        }
    }
}

/// The key of a name without its `Test` or `test_`.
fn subject_key(part: &str) -> u64 {
    key(&["subject", strip_test_affix(part)])
}

/// Removes a suffix such as `Test` or `Spec`, or else the prefix `test`.
fn strip_test_affix(part: &str) -> &str {
    let strip_suffix = |suffix: &str| {
        let (rest, end) = part.split_at_checked(part.len().checked_sub(suffix.len())?)?;
        end.eq_ignore_ascii_case(suffix).then_some(rest)
    };
    let strip_prefix = || {
        let (start, rest) = part.split_at_checked("test".len())?;
        start.eq_ignore_ascii_case("test").then_some(rest)
    };
    match ["tests", "test", "suite", "spec"]
        .into_iter()
        .find_map(strip_suffix)
        .or_else(strip_prefix)
    {
        Some(rest) if rest.len() > 1 => rest,
        _ => part,
    }
}

/// Returns the prefix of a test's name that names its module, class or folder.
pub(super) fn group(name: &str) -> &str {
    let (class, case) = split_class(name);
    let end = match case.rfind("::") {
        Some(index) => name.len() - case.len() + index,
        None if !class.is_empty() => class.len(),
        None if name.contains('/') => split_folder(name).0.len(),
        None => name.rfind('.').unwrap_or(0),
    };
    &name[..end]
}
