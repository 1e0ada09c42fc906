//! Taking names apart.

use xxhash_rust::xxh3::xxh3_64;

use super::{class_and_case, folder_and_file};

/// Files that take their meaning from their folder.
const PLAIN_STEMS: [&str; 7] = ["mod", "lib", "main", "index", "__init__", "tests", "test"];

/// The same on every machine and in every release.
pub(crate) fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// A hash of the letters and digits of `parts`, whatever their case. So `FooBar` is `foo_bar`.
pub(super) fn key(parts: &[&str]) -> u64 {
    let mix = |hash: u64, byte: u8| {
        (hash.rotate_left(5) ^ u64::from(byte)).wrapping_mul(0x517C_C1B7_2722_0A95)
    };
    parts.iter().fold(1, |hash, part| {
        let letters = part.bytes().filter(|&byte| is_letter(byte));
        letters.fold(mix(hash, b'/'), |hash, byte| mix(hash, byte.to_ascii_lowercase()))
    })
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// Calls `visit` with the key of each word of `text`, in the singular: `HTTPServers2` has three.
pub(super) fn each_word(text: &str, mut visit: impl FnMut(u64)) {
    let bytes = text.as_bytes();
    let mut start = 0;
    for end in 1..=bytes.len() {
        let last = bytes[end - 1];
        if !is_letter(last) {
            start = end;
            continue;
        }
        let ends = bytes.get(end).is_none_or(|&next| {
            let opens_word = || bytes.get(end + 1).is_some_and(u8::is_ascii_lowercase);
            !is_letter(next)
                || last.is_ascii_digit() != next.is_ascii_digit()
                || (next.is_ascii_uppercase() && (!last.is_ascii_uppercase() || opens_word()))
        });
        if ends {
            let word = &text[start..end];
            visit(key(&[word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word)]));
            start = end;
        }
    }
}

/// `name` less a file's ending, if it is a path.
pub(super) fn without_extension(name: &str) -> &str {
    if name.contains('/') && !name.contains('#') { stem(name) } else { name }
}

pub(super) fn stem(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((stem, ending)) if !ending.contains('/') && !stem.is_empty() => stem,
        _ => path,
    }
}

/// The word or words that say what a file is about: its stem, or else its folder.
pub(super) fn title(path: &str) -> &str {
    let mut parts = stem(path).rsplit('/');
    let own = parts.next().unwrap_or("");
    if PLAIN_STEMS.contains(&own) { parts.next().unwrap_or("") } else { own }
}

pub(super) fn subject_of_path(path: &str) -> u64 {
    subject(title(path))
}

/// Calls `visit` with the key of each thing that the test may be named after.
pub(super) fn each_subject(name: &str, mut visit: impl FnMut(u64)) {
    let (class, case) = class_and_case(name);
    let unit = if class.is_empty() { case } else { class };
    if unit.contains('/') {
        visit(subject_of_path(unit));
    } else {
        let mut parts = unit.rsplit(['.', ':', '$']).filter(|part| !part.is_empty());
        let own = parts.next();
        // Python's classes lie in a module, and Java's in a package.
        let module = parts.next().filter(|part| *part != without_test_words(part));
        own.into_iter().chain(module).for_each(|part| visit(subject(part)));
    }
    if !class.is_empty() {
        case.split("::")
            .filter(|part| !PLAIN_STEMS.contains(part))
            .for_each(|it| visit(subject(it)));
    }
}

fn subject(part: &str) -> u64 {
    key(&["subject", without_test_words(part)])
}

fn without_test_words(part: &str) -> &str {
    let strip_end = |ending: &str| {
        let (rest, end) = part.split_at_checked(part.len().checked_sub(ending.len())?)?;
        end.eq_ignore_ascii_case(ending).then_some(rest)
    };
    let start = part.split_at_checked(4).filter(|(start, _)| start.eq_ignore_ascii_case("test"));
    let rest = ["tests", "test", "suite", "spec"].into_iter().find_map(strip_end);
    rest.or(start.map(|(_, rest)| rest)).filter(|rest| rest.len() > 1).unwrap_or(part)
}

/// The part of its name that a test shares with its neighbours.
pub(super) fn group(name: &str) -> &str {
    let (class, case) = class_and_case(name);
    let end = match case.rfind("::") {
        Some(at) => name.len() - case.len() + at,
        None if !class.is_empty() => class.len(),
        None if name.contains('/') => folder_and_file(name).0.len(),
        None => name.rfind('.').unwrap_or(0),
    };
    &name[..end]
}
