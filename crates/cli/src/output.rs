//! Value parsers for the files that commands write, so that a bad name is refused before the work.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use faultwise_bayesnet::{Format, Network};
use faultwise_core::model_file::{self, FormatError, ModelFileError, Stored};

const HOLDS_SOMETHING_ELSE: &str =
    "it would replace a file that holds something else; name another, or delete it";

/// Any path but `-`, for what only a file or folder can hold.
pub(crate) fn not_standard() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.to_str() {
        Some("-") => Err("this needs a name, and cannot use standard input or output"),
        _ => Ok(path),
    })
}

/// A file in a folder that exists.
pub(crate) fn file() -> impl TypedValueParser<Value = PathBuf> {
    not_standard().try_map(|path| {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        if path.is_dir() {
            Err("it is a folder; name a file".to_owned())
        } else if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
            Err(format!("there is no folder {}", folder.display()))
        } else {
            Ok(path)
        }
    })
}

/// The file of `--html`.
pub(crate) fn page() -> impl TypedValueParser<Value = PathBuf> {
    file_of("a page", &["html", "htm"], "<!DOCTYPE html")
}

/// The file of `--sarif`.
pub(crate) fn sarif() -> impl TypedValueParser<Value = PathBuf> {
    file_of("SARIF", &["sarif"], "{\n  \"$schema\": \"https://json.schemastore.org/sarif")
}

/// A file that replaces nothing but an earlier one of its `kind`, known by one of its `endings` or
/// by its `start`. An option whose FILE was forgotten takes the first input for it.
pub(crate) fn file_of(
    kind: &'static str,
    endings: &'static [&'static str],
    start: &'static str,
) -> impl TypedValueParser<Value = PathBuf> {
    file().try_map(move |path| {
        let ending = path.extension().unwrap_or_default();
        let named_so = endings.iter().any(|known| ending.eq_ignore_ascii_case(known));
        if named_so || !path.is_file() || is_empty_or_starts_with(&path, start) {
            Ok(path)
        } else {
            Err(format!("it would replace a file that is not {kind}; name another"))
        }
    })
}

/// The file of a model, which replaces nothing but an earlier `M`.
pub(crate) fn model<M: Stored>() -> impl TypedValueParser<Value = PathBuf> {
    use FormatError::{Malformed, NotText, TooLarge, WrongKind};

    file().try_map(|path| match holds_data(&path).then(|| model_file::load::<M>(&path)) {
        Some(Err(ModelFileError::Format {
            cause: Malformed(_) | NotText | TooLarge | WrongKind { .. },
            ..
        })) => Err(HOLDS_SOMETHING_ELSE),
        _ => Ok(path),
    })
}

/// The file of a Bayesian network, whose ending tells the format.
pub(crate) fn network() -> impl TypedValueParser<Value = PathBuf> {
    file().try_map(|path| {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let may_be_other = (ending == "json" || ending == "xml") && holds_data(&path);
        if Format::of(&path).is_none() {
            Err("it must end in .bif, .xmlbif, .dot or .json")
        } else if may_be_other && Network::open(&path).is_err() {
            Err(HOLDS_SOMETHING_ELSE)
        } else {
            Ok(path)
        }
    })
}

fn holds_data(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// Checks that writing `output` loses none of `inputs`.
pub(crate) fn spare_inputs(output: &Path, inputs: &[impl AsRef<Path>]) -> anyhow::Result<()> {
    if let Ok(real) = output.canonicalize()
        && inputs.iter().any(|input| input.as_ref().canonicalize().is_ok_and(|input| input == real))
    {
        anyhow::bail!(
            "{} would be replaced, but is an input too; name another file",
            output.display()
        );
    }
    Ok(())
}

fn is_empty_or_starts_with(path: &Path, start: &str) -> bool {
    let mut found = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(start.len() as u64).read_to_end(&mut found));
    read.is_ok() && (found.is_empty() || found.eq_ignore_ascii_case(start.as_bytes()))
}
