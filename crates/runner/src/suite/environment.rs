//! The variables that the user's command sets through `env`.
//!
//! The measured run sets variables of its own, which `env` would overwrite. So its assignments are
//! taken out of the command, and applied before ours.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use super::arguments::find_program;

/// The environment of this process, as the user's command changes it.
#[derive(Debug, Default)]
pub(super) struct Environment {
    is_cleared: bool,
    /// A variable without a value is removed.
    changes: BTreeMap<OsString, Option<OsString>>,
}

impl Environment {
    /// Returns what a call of `env` in `command` changes, and the command without those changes.
    pub(super) fn split_off(command: &[OsString]) -> (Self, Vec<OsString>) {
        let mut environment = Self::default();
        let Some(position) = find_program(command, |name| name == "env") else {
            return (environment, command.into());
        };
        let mut kept = command[..=position].to_vec();
        let mut words = command[position + 1..].iter();
        while let Some(word) = words.next() {
            let bytes = word.as_bytes();
            let unset = bytes.strip_prefix(b"--unset=").or_else(|| bytes.strip_prefix(b"-u"));
            if matches!(bytes, b"-" | b"-i" | b"--ignore-environment") {
                environment.is_cleared = true;
            } else if matches!(bytes, b"-u" | b"--unset") {
                environment.changes.extend(words.next().map(|name| (name.clone(), None)));
            } else if let Some(name) = unset {
                environment.changes.insert(OsStr::from_bytes(name).into(), None);
            } else if bytes.starts_with(b"-") {
                kept.push(word.clone());
                if matches!(bytes, b"-C" | b"--chdir") {
                    kept.extend(words.next().cloned());
                }
            } else if let Some(equals) = bytes.iter().position(|&byte| byte == b'=') {
                let name = OsStr::from_bytes(&bytes[..equals]);
                let value = OsStr::from_bytes(&bytes[equals + 1..]);
                environment.changes.insert(name.into(), Some(value.into()));
            } else {
                kept.push(word.clone());
                break;
            }
        }
        kept.extend(words.cloned());
        (environment, kept)
    }

    pub(super) fn variables(&self) -> BTreeMap<OsString, OsString> {
        let mut variables = BTreeMap::new();
        if !self.is_cleared {
            variables.extend(env::vars_os());
        }
        for (name, value) in &self.changes {
            match value {
                Some(value) => variables.insert(name.clone(), value.clone()),
                None => variables.remove(name),
            };
        }
        variables
    }

    pub(super) fn variable(&self, name: &str) -> Option<OsString> {
        match self.changes.get(OsStr::new(name)) {
            Some(value) => value.clone(),
            None if self.is_cleared => None,
            None => env::var_os(name),
        }
    }

    pub(super) fn apply_to(&self, command: &mut Command) {
        if self.is_cleared {
            command.env_clear();
        }
        for (name, value) in &self.changes {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}
