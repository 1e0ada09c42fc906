//! Reproduces GL2-DNN (Peng, Liu and Peng 2023): a deep network, tuned by a genetic algorithm,
//! ranks the statements of the Siemens programs. `docs/gl2-dnn.md` has the results, and lists where
//! our method departs from the paper's.

mod claims;
mod figures;
mod tables;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use faultwise_examples::{Options, finish, progress_bar};
use faultwise_faultloc::{Method, Study, Version};
use faultwise_report::counted;

/// Ranks the statements of faulty programs with GL2-DNN and its baselines, and compares the results
/// with the paper's claims.
#[derive(Debug, Parser)]
#[command(name = "gl2_dnn", after_help = INPUT)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Run all 120 Siemens versions, not just the first of each program
    #[arg(long)]
    full: bool,
}

const INPUT: &str = "\
--data is a folder or a tar archive, perhaps compressed, or a folder of such archives. All its versions
are run. Each is a folder PROGRAM/VERSION with three files:
  matrix    a row for each test: 0 or 1 for each statement, then + (passed) or - (failed)
  spectra   the name of each statement, one on each line
  faults    the names of the faulty statements

Example:
  cargo run --release --example gl2_dnn -- --data fixtures/faultloc/siemens/tcas.tar.xz --seeds 3";

fn main() -> ExitCode {
    finish(run(&Arguments::parse()))
}

fn run(Arguments { options, full }: &Arguments) -> Result<String> {
    let mut versions = Version::open_all(options.data_or("faultloc/siemens"))?;
    let out = options.out_folder("gl2_dnn")?;
    let total = versions.len();
    versions.retain(Version::is_usable);
    let scope = if *full || options.data.is_some() {
        match total - versions.len() {
            0 => "None is left out.".into(),
            unusable => {
                format!("Left out: {unusable} without a failing test or a faulty statement.")
            }
        }
    } else {
        versions.dedup_by(|later, first| later.program == first.program);
        "This is the first version of each program, too few to judge by: --full runs all 120."
            .into()
    };

    let seeds = options.seeds.map_or(1, usize::from);
    // The learned ranker is left out, because it was trained on these versions.
    let mut study = Study::new().seeds(seeds);
    for &method in Method::ALL.iter().filter(|&&method| method != Method::Learned) {
        study = study.method(method);
    }
    let results = study.run_with(&versions, &progress_bar())?;

    let summary = tables::summary(&results);
    let imp = tables::imp(&results);
    let claims = claims::table(&results);
    out.csv("runs.csv", &tables::runs(&results))?;
    out.csv("summary.csv", &summary)?;
    out.csv("imp.csv", &imp)?;
    out.csv("claims.csv", &claims)?;
    out.svg("figure-5.svg", &figures::versions_located(&results)?)?;
    out.svg("figure-6.svg", &figures::imp(&results)?)?;

    Ok(format!(
        "{verdict}\n{versions}, {seeds}. {scope}\n\n\
         EXAM is the percentage of statements read to reach the fault; \"10%\" is the percentage of \
         versions\nwith an EXAM up to 10; Top-k counts versions. Ties are read in random order.\n\n\
         {summary}\n\nImp, the percentage of a program's statements read over all its versions:\n\n\
         {imp}\n\n{claims}\n\nThe tables, each run with its settings, and figures 5 and 6 are in {out}",
        verdict = claims::verdict(&results),
        versions = counted(versions.len(), "version"),
        seeds = counted(seeds, "seed"),
        out = out.path().display(),
    ))
}

#[test]
fn one_version_gives_every_table_and_figure() {
    let out = tempfile::tempdir().unwrap();
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/faultloc/tcas-v1");
    let arguments =
        ["gl2_dnn", "--data", data, "--seeds", "2", "--out", out.path().to_str().unwrap()];
    let report = run(&Arguments::parse_from(arguments)).unwrap();
    assert!(report.contains("1 version, 2 seeds") && !report.contains("NaN"), "{report}");

    let file = |name| std::fs::read_to_string(out.path().join(name)).unwrap();
    let runs = file("runs.csv");
    assert_eq!(runs.lines().count(), 1 + 6 + 3 * 2);
    assert!(runs.contains("tcas-v1,Ochiai,,65,2,2.5,3,") && runs.contains("held-out tests"));
    assert!(file("figure-5.svg").contains("Op2") && file("figure-6.svg").contains("GL2-DNN"));
}

#[test]
fn a_tie_is_no_loss_and_claims_fit_any_number_of_programs() {
    let folder = tempfile::tempdir().unwrap();
    for (version, matrix) in [("p/v1", "1 -\n1 +\n"), ("p/v2", "1 +\n")] {
        let version = folder.path().join(version);
        std::fs::create_dir_all(&version).unwrap();
        for (file, text) in [("matrix", matrix), ("spectra", "a"), ("faults", "a")] {
            std::fs::write(version.join(file), text).unwrap();
        }
    }
    let path = folder.path().to_str().unwrap();
    let report = run(&Arguments::parse_from(["gl2_dnn", "--data", path, "--out", path])).unwrap();
    for expected in ["no other method reads less", "Left out: 1 without", "85.7"] {
        assert!(report.contains(expected), "{report}");
    }
}
