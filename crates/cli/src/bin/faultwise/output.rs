//! Which files a command may write.
//!
//! A forgotten or swapped argument easily turns an input, or any other file, into the output. So
//! every output goes through [`check_replaceable`]: once while the arguments are parsed, so that a
//! bad name is refused before the work, and once more just before the file is written.

mod kind;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use faultwise_bayesnet::Format;
use faultwise_core::model_file::Stored;

pub(crate) use self::kind::FileKind;

/// Checks that writing a file of this `kind` to `path` would lose nothing: there is no file yet, or
/// an empty one, or one of the same kind. A pipe or device loses nothing either.
pub(crate) fn check_replaceable(path: &Path, kind: FileKind<'_>) -> Result<()> {
    let has_content = fs::metadata(path).is_ok_and(|old| old.is_file() && old.len() > 0);
    ensure!(
        !has_content || kind.describes(path),
        "{} would be replaced, but it is not {}; name another file, or delete it first",
        path.display(),
        kind.name()
    );
    Ok(())
}

/// Writes a file of this `kind` atomically, unless that would replace another kind of file.
pub(crate) fn write(
    path: &Path,
    kind: FileKind<'_>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    check_replaceable(path, kind)?;
    faultwise_core::write_whole(path, fill)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Checks that `output` is none of `inputs`, by whatever path they are named.
pub(crate) fn check_not_an_input(output: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    let Ok(real_output) = output.canonicalize() else { return Ok(()) };
    for input in inputs.iter().map(AsRef::as_ref) {
        // The shell may have redirected standard input from the file.
        let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
        if real_output.is_file() && input.canonicalize().is_ok_and(|input| input == real_output) {
            bail!("{} would be replaced, but is an input too; name another file", output.display());
        }
    }
    Ok(())
}

/// Checks that `path` can name a file: it is not a folder, and its folder exists.
pub(crate) fn check_location(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "it is a folder; name a file");
    if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    }
    Ok(())
}

/// Parses any path but `-`, for output that only a file or folder can hold.
pub(crate) fn any_but_dash() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.to_str() {
        Some("-") => Err("this needs a name, and cannot use standard input or output"),
        _ => Ok(path),
    })
}

/// Parses the path of a file whose kind is known only once the inputs are read.
pub(crate) fn file() -> impl TypedValueParser<Value = PathBuf> {
    any_but_dash().try_map(|path| check_location(&path).map(|()| path))
}

/// Parses the path of a file of this `kind`.
pub(crate) fn file_of(kind: FileKind<'static>) -> impl TypedValueParser<Value = PathBuf> {
    file().try_map(move |path| check_replaceable(&path, kind).map(|()| path))
}

/// Parses the path of `--html`.
pub(crate) fn page() -> impl TypedValueParser<Value = PathBuf> {
    file_of(FileKind::Page)
}

/// Parses the path of a model file that holds an `M`.
pub(crate) fn model<M: Stored>() -> impl TypedValueParser<Value = PathBuf> {
    file_of(FileKind::Model(M::KIND))
}

/// Parses the path of a Bayesian network, whose extension selects the format.
pub(crate) fn network() -> impl TypedValueParser<Value = PathBuf> {
    file().try_map(|path| {
        ensure!(Format::from_path(&path).is_some(), "it must end in .bif, .xmlbif, .dot or .json");
        check_replaceable(&path, FileKind::Network).map(|()| path)
    })
}
