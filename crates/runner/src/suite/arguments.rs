//! Reading and trimming the arguments of a test command.

use std::ffi::OsString;

/// The value of an option that is spelled `-j 4`, `-j4`, `--jobs 4` or `--jobs=4`, by its last use.
pub(super) fn option_value<'a>(arguments: &'a [OsString], names: &[&str]) -> Option<&'a str> {
    let words = || arguments.iter().map(|word| word.to_str().unwrap_or_default());
    let value = |(word, next): (&'a str, &'a str)| {
        names.iter().find_map(|name| match word.strip_prefix(name)? {
            "" => Some(next),
            rest => rest.strip_prefix('=').or((name.len() == 2).then_some(rest)),
        })
    };
    words().zip(words().skip(1).chain([""])).filter_map(value).last()
}

/// `arguments` without the `switches`, and without the `options` and their values.
pub(super) fn without(
    arguments: &[OsString],
    switches: &[&str],
    options: &[&str],
) -> Vec<OsString> {
    let (mut kept, mut rest) = (Vec::new(), arguments.iter());
    while let Some(argument) = rest.next() {
        if options.iter().any(|option| argument == option) {
            rest.next();
        } else if option_value(std::slice::from_ref(argument), options).is_none()
            && !switches.iter().any(|switch| argument == switch)
        {
            kept.push(argument.clone());
        }
    }
    kept
}
