//! `faultwise locate`

mod findings;
mod json;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use faultwise_core::Seed;
use faultwise_faultloc::{LocateError, Method, Spectrum};

use self::findings::Findings;
use crate::Status;
use crate::console::Console;

/// Rank lines by how likely they are to cause the failing tests
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A folder with `matrix` and `spectra`, or as GZoltar writes it; a tar archive of one; or - for
    /// such an archive on standard input. Several are merged by element name
    #[arg(required = true, value_name = "SPECTRUM")]
    spectra: Vec<PathBuf>,
    /// How to rank
    #[arg(long, value_name = "NAME", default_value = Method::default().name(), ignore_case = true,
          value_parser = PossibleValuesParser::new(Method::ALL.iter().map(|method| method.name()))
              .try_map(|name| name.parse::<Method>()))]
    method: Method,
    /// Show the first N elements [default: 10 as text, 1000 as HTML, all as CSV]. JSON always has all
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Also write the ranking as a page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise locate build/gzoltar
  faultwise locate shard-1 shard-2.tar.xz --method op2 --format json";

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    let (method, top) = (arguments.method, arguments.top.map(NonZeroUsize::get));
    let spectrum = Spectrum::read_all(&arguments.spectra, &console.progress())?;
    let located = match method.locate(&spectrum, seed, &console.progress()) {
        Err(LocateError::NoFailingTest) => None,
        result => Some(result?),
    };
    let findings = Findings { spectrum: &spectrum, method, located: located.as_ref(), top };
    console.answer(&findings)?;
    if located.is_none() && !console.is_for_a_person() {
        console.remark(findings.headline());
    }
    if let Some(path) = &arguments.html {
        console.save_page(path, &findings.page()?)?;
    }
    Ok(Status::Done)
}
