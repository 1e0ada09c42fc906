//! The program that the user has cargo start tests through, which stable cargo does not tell.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

pub(super) fn runner_variable(target: &str) -> String {
    format!("CARGO_TARGET_{}_RUNNER", target.to_uppercase().replace(['-', '.'], "_"))
}

/// The runner for `target` as seen from `folder`, with its arguments. Of the `cfg` keys, only those that
/// plainly hold here are followed.
pub(super) fn own_runner(folder: &Path, target: &str) -> Vec<OsString> {
    if let Ok(words) = env::var(runner_variable(target)) {
        return words.split_whitespace().map(Into::into).collect();
    }
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or(env::home_dir().map(|home| home.join(".cargo")));
    let this_system = format!("cfg(target_os = \"{}\")", env::consts::OS);
    let in_folder = |folder: PathBuf| {
        let text = fs::read_to_string(folder.join("config"))
            .or(fs::read_to_string(folder.join("config.toml")));
        let settings: toml::Table = text.ok()?.parse().ok()?;
        let keys = [target, "cfg(all())", "cfg(unix)", &this_system];
        let runner =
            keys.into_iter().find_map(|key| settings.get("target")?.get(key)?.get("runner"))?;
        let words: Vec<&str> = match runner.as_str() {
            Some(words) => words.split_whitespace().collect(),
            None => runner.as_array()?.iter().filter_map(toml::Value::as_str).collect(),
        };
        let (&program, arguments) = words.split_first()?;
        let program =
            if program.contains('/') { folder.parent()?.join(program) } else { program.into() };
        Some([program.into()].into_iter().chain(arguments.iter().map(Into::into)).collect())
    };
    folder
        .ancestors()
        .map(|folder| folder.join(".cargo"))
        .chain(home)
        .find_map(in_folder)
        .unwrap_or_default()
}
