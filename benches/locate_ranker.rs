//! Trains the default ranker of `faultwise locate`, and scores it with each program left out of its
//! own training.
//!
//! usage: cargo bench --bench locate_ranker -- SET... [--write FILE]
//!
//! A SET is a folder or an archive of versions with known faults. A version with a folder `source`,
//! as `peers/seed_faults.py` makes them, is ranked with its project.

use std::collections::BTreeMap;
use std::path::Path;

use faultwise_benches::arguments;
use faultwise_core::{BoxError, model_file};
use faultwise_faultloc::{
    Cost, Formula, KnownFault, Learner, Project, Ranker, RankerTraining, Ranking, Version,
};
use rayon::prelude::*;

struct Case {
    set: usize,
    version: Version,
    project: Option<Project>,
    /// Without its project, and with it. Empty if the faulty line is not among the elements.
    known: Vec<KnownFault>,
}

fn main() -> Result<(), BoxError> {
    let arguments = arguments();
    let (sets, target) = match &arguments[..] {
        [sets @ .., option, file] if option == "--write" => (sets, Some(file)),
        sets => (sets, None),
    };
    // Cargo starts a benchmark in its own package's folder.
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut cases = Vec::new();
    for (set, path) in sets.iter().map(|path| root.join(path)).enumerate() {
        for version in Version::open_all(&path)? {
            let source = path.join(&version.program).join(&version.name).join("source");
            let project = Project::open(&version.spectrum, &source);
            let views = [Some(None), project.as_ref().map(Some)]
                .into_iter()
                .flatten()
                .filter(|_| version.is_usable());
            let known: Vec<_> = views
                .map(|project| KnownFault::new(&version, project))
                .collect::<Result<_, _>>()?;
            if !known.is_empty() || source.is_dir() {
                cases.push(Case { set, version, project, known });
            }
        }
    }

    let train = |left_out: &str| {
        let others = cases.iter().filter(|case| case.version.program != left_out);
        RankerTraining::new().fit(&others.flat_map(|case| &case.known).collect::<Vec<_>>()[..])
    };
    let programs: BTreeMap<&str, ()> =
        cases.iter().map(|case| (&case.version.program[..], ())).collect();
    let rankers = programs.into_par_iter().map(|(program, ())| Ok((program, train(program)?)));
    let rankers: BTreeMap<&str, Ranker> = rankers.collect::<Result<_, BoxError>>()?;

    println!("set,method,versions,unranked,exam,mean_rank,top1,top5,split_into_causes");
    for (set, name) in sets.iter().enumerate() {
        let all: Vec<&Case> = cases.iter().filter(|case| case.set == set).collect();
        let ranker = |case: &Case| &rankers[&case.version.program[..]];
        let split = all
            .iter()
            .filter(|case| {
                ranker(case).causes(&case.version.spectrum, None).is_ok_and(|it| !it.is_empty())
            })
            .count();
        let score = |method: &str, rank: &dyn Fn(&Case) -> Option<Ranking>| {
            let costs: Vec<Cost> =
                all.iter().filter_map(|case| rank(case)?.cost(&case.version.faults)).collect();
            let sum = |figure: fn(&Cost) -> f64| costs.iter().map(figure).sum::<f64>();
            let (versions, unranked, count) =
                (all.len(), all.len() - costs.len(), costs.len() as f64);
            let (exam, rank, first, five) = (
                sum(Cost::exam) / count,
                sum(Cost::rank) / count,
                sum(|it| it.top(1)),
                sum(|it| it.top(5)),
            );
            println!(
                "{name},{method},{versions},{unranked},{exam:.2},{rank:.2},{first:.1},{five:.1},{split}"
            );
        };
        score("ochiai", &|case| case.version.spectrum.rank(&Formula::Ochiai).ok());
        score("learned", &|case| ranker(case).rank(&case.version.spectrum, None).ok());
        if all.iter().any(|case| case.project.is_some()) {
            score("learned with project", &|case| {
                ranker(case).rank(&case.version.spectrum, case.project.as_ref()).ok()
            });
        }
    }
    if let Some(file) = target {
        model_file::save(&train("")?, root.join(file))?;
    }
    Ok(())
}
