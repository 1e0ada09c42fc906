//! Yang, Liu and Sun (2010): can an SVM tell which of a program's invariants reveal its fault?
//!
//!     cargo run --release --example fault_revealing_invariants
//!
//! It traces the paper's array reversal and ranks its invariants, then cross-validates each ranker on
//! pairs of buggy and fixed programs. `--data` takes a folder of pairs, as `faultwise invariants train`
//! does. `docs/fault-revealing-invariants.md` discusses the results.

mod reversal;
mod study;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use faultwise_examples::{Options, finish, progress_bar};
use faultwise_invariants::rank::{Method, Pair};

#[derive(Debug, Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    finish(run(&Arguments::parse().options))
}

fn run(options: &Options) -> Result<String> {
    let folder = options.data_or("invariants/pairs");
    let out = options.out_folder("fault_revealing_invariants")?;
    let read = |method: Method| Pair::open_all(&folder, &method.detector(), &progress_bar());
    let default_pairs = read(Method::Svr)?;
    let pairs_with_sets = read(Method::default())?;
    let reversal = reversal::report(&default_pairs, &out)?;
    let study = study::report(
        &folder,
        &default_pairs,
        &pairs_with_sets,
        options.seeds.unwrap_or(5).into(),
        &out,
    )?;
    Ok(format!("{reversal}\n\n{study}\n\nThe traces and tables are in {}.", out.path().display()))
}

#[test]
fn the_reversal_is_ranked_and_the_rankers_meet_their_figures() -> Result<()> {
    let out = tempfile::tempdir()?;
    let words =
        ["example", "--seeds", "1", "--out", &out.path().to_string_lossy()].map(String::from);
    let report = run(&Arguments::parse_from(words).options)?;
    assert!(
        report.contains("orig[0] == out[num]") && report.contains("i == num/2 + 1"),
        "{report}"
    );
    let runs = std::fs::read_to_string(out.path().join("runs.csv"))?;
    let top_three = |start: &str| -> Result<f64> {
        let row = runs.lines().find(|row| row.starts_with(start)).unwrap_or_default();
        Ok(row.rsplit(',').next().unwrap_or_default().parse()?)
    };
    assert!((top_three("Daikon's,not printed,svr,")? - 0.379).abs() < 0.02);
    let default = top_three("ours with sets,broken,logistic,")?;
    assert!(default >= 0.42 && default >= 1.5 * top_three("ours with sets,broken,random,")?);
    Ok(())
}
