//! How cargo or nextest started a test program, as the shim wrote it down.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Debug)]
pub(super) struct Invocation {
    pub(super) folder: PathBuf,
    /// The program and its arguments. There is at least one word.
    pub(super) words: Vec<OsString>,
    pub(super) environment: Vec<(OsString, OsString)>,
}

impl Invocation {
    /// Reads and removes the invocations in `folder`. Returns each with its file's path, sorted by that.
    pub(super) fn take_all(folder: &Path) -> io::Result<Vec<(PathBuf, Self)>> {
        let mut invocations = Vec::new();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "start") {
                let content = fs::read(&path)?;
                fs::remove_file(&path)?;
                invocations.extend(Self::parse(&content).map(|invocation| (path, invocation)));
            }
        }
        invocations.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(invocations)
    }

    fn parse(content: &[u8]) -> Option<Self> {
        let mut fields =
            content.split(|&byte| byte == 0).map(|field| OsStr::from_bytes(field).to_owned());
        let folder = fields.next()?.into();
        let count = fields.next()?.to_str()?.parse().ok()?;
        let words: Vec<OsString> = fields.by_ref().take(count).collect();
        let mut environment = Vec::new();
        while let (Some(name), Some(value)) = (fields.next(), fields.next()) {
            environment.push((name, value));
        }
        (!words.is_empty()).then_some(Self { folder, words, environment })
    }

    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        let (_, value) = self.environment.iter().find(|(key, _)| key == name)?;
        value.to_str()
    }
}

#[cfg(test)]
mod tests {
    use faultwise_core::strategies::{damaged, seeded};

    use super::*;

    const CONTENT: &str = "/project\x002\0target/lib-12ab\0--nocapture\0HOME\0/home\0A\0b=c\0";

    proptest::proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn a_damaged_file_gives_no_more_than_it_holds(content in damaged([CONTENT])) {
            if let Some(invocation) = Invocation::parse(&content) {
                assert!(invocation.words.len() + invocation.environment.len() < content.len());
            }
        }
    }
}
