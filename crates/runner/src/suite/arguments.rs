//! Reads and edits the words of a test command.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// Programs that only set up an environment, and then run the command in their arguments.
const LAUNCHERS: [&str; 17] = [
    "conda",
    "coverage",
    "dotenv",
    "env",
    "hatch",
    "micromamba",
    "mise",
    "nice",
    "pdm",
    "pipenv",
    "pixi",
    "poetry",
    "rustup",
    "time",
    "timeout",
    "uv",
    "xvfb-run",
];

/// Returns the last part of a program's path.
pub fn program_name(word: &OsStr) -> &str {
    Path::new(word).file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// Returns the position of the program whose name `matches`. That is the first word, or any word after
/// a launcher such as `env` or `uv run`.
pub fn find_program(command: &[OsString], matches: impl Fn(&str) -> bool) -> Option<usize> {
    let first = program_name(command.first()?);
    let candidates = if LAUNCHERS.contains(&first) { command } else { &command[..1] };
    candidates.iter().position(|word| matches(program_name(word)))
}

/// If `word` is one of the options `names`, returns what follows the name in that word. It is `None`
/// within `Some` if the value is in the next word.
fn attached_value<'a>(word: &'a OsStr, names: &[&str]) -> Option<Option<&'a str>> {
    let word = word.to_str()?;
    names.iter().find_map(|name| match word.strip_prefix(name)? {
        "" => Some(None),
        rest if rest.starts_with('=') => Some(Some(&rest[1..])),
        rest if name.len() == 2 => Some(Some(rest)),
        _ => None,
    })
}

/// Returns the value of each use of an option, which may be spelled `-j 4`, `-j4`, `--jobs 4` or
/// `--jobs=4`.
pub fn option_values<'a>(arguments: &'a [OsString], names: &[&str]) -> Vec<&'a str> {
    let mut values = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if let Some(attached) = attached_value(word, names) {
            values.extend(attached.or_else(|| words.next()?.to_str()));
        }
    }
    values
}

/// Returns the value of the last use of an option.
pub fn option_value<'a>(arguments: &'a [OsString], names: &[&str]) -> Option<&'a str> {
    option_values(arguments, names).pop()
}

/// Returns `arguments` without the `switches`, and without the `options` and their values.
pub fn without(arguments: &[OsString], switches: &[&str], options: &[&str]) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        match attached_value(word, options) {
            Some(None) => {
                words.next();
            }
            Some(Some(_)) => {}
            None if switches.iter().any(|switch| word == switch) => {}
            None => kept.push(word.clone()),
        }
    }
    kept
}

/// Splits `arguments` before the first `--`.
pub fn split_at_dashes(arguments: &[OsString]) -> (&[OsString], &[OsString]) {
    arguments.split_at(arguments.iter().position(|word| word == "--").unwrap_or(arguments.len()))
}
