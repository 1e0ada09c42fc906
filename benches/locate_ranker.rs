//! Trains the default ranker of `faultwise locate`, and scores it with each program left out of its
//! own training.
//!
//! usage: cargo bench --bench locate_ranker -- SET... [--write FILE]
//!
//! A SET is a folder or an archive of versions with known faults. A version with a folder `source`,
//! as `peers/seed_faults.py` makes them, is ranked with its project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use faultwise_benches::arguments;
use faultwise_core::{BoxError, model_file};
use faultwise_faultloc::{
    Cost, Formula, KnownFault, Learner, Project, Ranker, RankerTraining, Ranking, Version,
};
use rayon::prelude::*;

/// One faulty version of a program.
struct Case {
    /// The index of its set among the arguments.
    set: usize,
    version: Version,
    project: Option<Project>,
    /// Its training examples: one without its project, and one with it if there is one. There are
    /// none if the faulty line is not among the elements.
    examples: Vec<KnownFault>,
}

fn main() -> Result<(), BoxError> {
    let arguments = arguments();
    let (sets, output) = match &arguments[..] {
        [sets @ .., option, file] if option == "--write" => (sets, Some(file)),
        sets => (sets, None),
    };
    // Cargo starts a benchmark in its own package's folder.
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut cases = Vec::new();
    for (set, path) in sets.iter().enumerate() {
        cases.extend(read_set(set, &root.join(path))?);
    }

    let programs: BTreeSet<&str> = cases.iter().map(|case| case.version.program.as_str()).collect();
    let rankers: BTreeMap<&str, Ranker> = programs
        .into_par_iter()
        .map(|program| Ok((program, train(&cases, Some(program))?)))
        .collect::<Result<_, BoxError>>()?;

    println!("set,method,versions,unranked,exam,mean_rank,top1,top5,split_into_causes");
    for (set, name) in sets.iter().enumerate() {
        let cases: Vec<&Case> = cases.iter().filter(|case| case.set == set).collect();
        print_results(name, &cases, &rankers);
    }
    if let Some(file) = output {
        model_file::save(&train(&cases, None)?, root.join(file))?;
    }
    Ok(())
}

fn read_set(set: usize, path: &Path) -> Result<Vec<Case>, BoxError> {
    let mut cases = Vec::new();
    for version in Version::open_all(path)? {
        let source = path.join(&version.program).join(&version.name).join("source");
        let project = Project::open(&version.spectrum, &source);
        let mut examples = Vec::new();
        if version.is_usable() {
            examples.push(KnownFault::new(&version, None)?);
            if let Some(project) = &project {
                examples.push(KnownFault::new(&version, Some(project))?);
            }
        }
        // An injected fault that cannot be ranked still counts, as a miss.
        if !examples.is_empty() || source.is_dir() {
            cases.push(Case { set, version, project, examples });
        }
    }
    Ok(cases)
}

/// Trains a ranker on all cases but those of the `held_out` program.
fn train(cases: &[Case], held_out: Option<&str>) -> Result<Ranker, BoxError> {
    let examples: Vec<&KnownFault> = cases
        .iter()
        .filter(|case| Some(case.version.program.as_str()) != held_out)
        .flat_map(|case| &case.examples)
        .collect();
    Ok(RankerTraining::new().fit(&examples[..])?)
}

/// Prints a CSV row for each method. `rankers` has, for each program, the ranker trained without
/// it.
fn print_results(set: &str, cases: &[&Case], rankers: &BTreeMap<&str, Ranker>) {
    let ranker = |case: &Case| &rankers[case.version.program.as_str()];
    let has_several_causes = |case: &Case| {
        ranker(case).causes(&case.version.spectrum, None).is_ok_and(|causes| !causes.is_empty())
    };
    let split = cases.iter().filter(|case| has_several_causes(case)).count();
    let print_row = |method: &str, rank: &dyn Fn(&Case) -> Option<Ranking>| {
        let costs: Vec<Cost> =
            cases.iter().filter_map(|case| rank(case)?.cost(&case.version.faults)).collect();
        let sum = |metric: fn(&Cost) -> f64| costs.iter().map(metric).sum::<f64>();
        let versions = cases.len();
        let unranked = versions - costs.len();
        let exam = sum(Cost::exam) / costs.len() as f64;
        let mean_rank = sum(Cost::rank) / costs.len() as f64;
        let top1 = sum(|cost| cost.top(1));
        let top5 = sum(|cost| cost.top(5));
        println!(
            "{set},{method},{versions},{unranked},{exam:.2},{mean_rank:.2},{top1:.1},{top5:.1},{split}"
        );
    };
    print_row("ochiai", &|case| case.version.spectrum.rank(&Formula::Ochiai).ok());
    print_row("learned", &|case| ranker(case).rank(&case.version.spectrum, None).ok());
    if cases.iter().any(|case| case.project.is_some()) {
        print_row("learned with project", &|case| {
            ranker(case).rank(&case.version.spectrum, case.project.as_ref()).ok()
        });
    }
}
