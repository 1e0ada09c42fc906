//! Reproduces Danilov and Mugatina (2018): a perceptron predicts which modules of a shop to test in full
//! after a change to its cart. See `docs/change-risk.md`.

mod data;
mod policies;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use faultwise_core::ndarray::Array1;
use faultwise_examples::{Options, finish};
use faultwise_report::{Cell, Table, counted};
use faultwise_testselect::{ChangeRisk, Learner, Observations, Predictor, RiskModel, Seed};

use self::data::{Change, ChangeData, Simulator};
use self::policies::{Policy, THRESHOLD};

/// The first quarter of the changes is used for training, and the rest for evaluation.
const CHANGES_PER_SEED: usize = 400;
const MEASURES: [&str; 3] = ["effort saved %", "defects missed %", "faulty changes missed %"];

/// Starts a shop on loopback, tests it after random changes, and trains the paper's 5-5-7 perceptron.
///
/// --data takes a CSV with a row for each change, oldest first, and columns of 0 and 1 called
/// changed:METHOD, defect:MODULE and, optionally, smoke:MODULE for whether the smoke test failed.
#[derive(Debug, Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    finish(run(&Arguments::parse().options))
}

/// The measures of one policy on one set of changes, for one seed.
struct Evaluation {
    seed: u64,
    policy: &'static str,
    /// `later` for all changes after training, or `novel` for those to a set of methods that is not in
    /// the training data.
    subset: &'static str,
    change_count: usize,
    measures: [f64; 3],
}

fn run(options: &Options) -> Result<String> {
    let user_data = options.data.as_deref().map(ChangeData::read).transpose()?;
    let out = options.out_folder("change_risk")?;
    let seeds = u64::from(options.seeds.unwrap_or(10));
    let mut simulator: Option<Simulator> = None;
    let mut evaluations = Vec::new();
    let mut report = String::new();
    for seed in 0..seeds {
        let data = match (&user_data, &mut simulator) {
            (Some(data), _) => data.clone(),
            (None, Some(simulator)) => simulator.simulate(CHANGES_PER_SEED, Seed(seed))?,
            (None, None) => {
                simulator.insert(Simulator::start()?).simulate(CHANGES_PER_SEED, Seed(seed))?
            }
        };
        let (training, later) = data.changes.split_at(data.changes.len() / 4);
        let mut table = Observations::new(data.method_names.len(), data.module_names.len());
        for Change { methods, modules } in training {
            let defects: Vec<bool> = modules.iter().map(|module| module.has_defect).collect();
            table.add(methods, &defects)?;
        }
        let model = ChangeRisk::new().threshold(THRESHOLD).seed(seed).fit(&table)?;

        let is_novel =
            |change: &&Change| training.iter().all(|seen| seen.methods != change.methods);
        let novel: Vec<Change> = later.iter().filter(is_novel).cloned().collect();
        for (subset, changes) in [("later", later), ("novel", &novel)] {
            if changes.is_empty() {
                continue;
            }
            for (policy, name) in Policy::ALL {
                let measures = policy.evaluate(&table, &model, changes)?.percentages();
                evaluations.push(Evaluation {
                    seed,
                    policy: name,
                    subset,
                    change_count: changes.len(),
                    measures,
                });
            }
        }
        if seed == 0 {
            let risks = risks_table(&data, &model)?;
            out.csv("changes.csv", &data.to_table())?;
            out.csv("risks.csv", &risks)?;
            report = format!(
                "Trained {:?} on {}, and evaluated on {} more.\n\n\
                 The chance of a defect after a change to one method (seed 0):\n\n{risks}\n",
                model.network().architecture().widths,
                counted(training.len(), "change"),
                later.len(),
            );
        }
    }
    let later = summary_table(&evaluations, "later");
    let novel = summary_table(&evaluations, "novel");
    out.csv("runs.csv", &runs_table(&evaluations))?;
    out.csv("summary.csv", &later)?;
    Ok(format!(
        "{report}\nFull tests above {THRESHOLD}, on all later changes (mean and deviation of {}):\n\n{later}\n\n\
         On those that change a set of methods which training never saw:\n\n{novel}\n\n\
         The paper gives no figures to compare with. Wrote {}",
        counted(seeds as usize, "seed"),
        out.path().display(),
    ))
}

/// Lists each module's risk after a change to a single method.
fn risks_table(data: &ChangeData, model: &RiskModel) -> Result<Table<'static>> {
    let mut table = Table::new(["method".to_owned()].into_iter().chain(data.module_names.clone()));
    for (method, name) in data.method_names.iter().enumerate() {
        let changed: Vec<bool> =
            (0..data.method_names.len()).map(|other| other == method).collect();
        let risks =
            model.predict(changed.as_slice())?.into_iter().map(|risk| Cell::Rounded(risk, 2));
        table.push([name.clone().into()].into_iter().chain(risks));
    }
    Ok(table)
}

fn runs_table(evaluations: &[Evaluation]) -> Table<'static> {
    let mut table = Table::new(["seed", "policy", "changes", "count"].into_iter().chain(MEASURES));
    for &Evaluation { seed, policy, subset, change_count, measures } in evaluations {
        let labels = [seed.into(), policy.into(), subset.into(), change_count.into()];
        table.push(labels.into_iter().chain(measures.map(Cell::from)));
    }
    table
}

/// Lists each policy's means and standard deviations over the seeds, on one subset of the changes.
fn summary_table(evaluations: &[Evaluation], subset: &str) -> Table<'static> {
    let measure_columns = MEASURES.into_iter().flat_map(|name| [name, "±"]);
    let mut table = Table::new(["policy"].into_iter().chain(measure_columns));
    for (_, policy) in Policy::ALL {
        let runs: Vec<&Evaluation> =
            evaluations.iter().filter(|run| run.policy == policy && run.subset == subset).collect();
        if runs.is_empty() {
            continue;
        }
        let mut row = vec![policy.into()];
        for measure in 0..MEASURES.len() {
            let values = Array1::from_iter(runs.iter().map(|run| run.measures[measure]));
            row.push(Cell::Rounded(values.mean().unwrap_or(0.0), 1));
            row.push(Cell::Rounded(values.std(0.0), 1));
        }
        table.push(row);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_perceptron_saves_effort_and_its_table_reads_back() {
        let folder = tempfile::tempdir().unwrap();
        let options = |data| Options { data, seeds: Some(1), out: Some(folder.path().into()) };
        let figures = |policy: &str| -> Vec<f64> {
            let summary = std::fs::read_to_string(folder.path().join("summary.csv")).unwrap();
            let row = summary.lines().find_map(|line| line.strip_prefix(policy)).unwrap();
            row.split(',').step_by(2).map(|cell| cell.parse().unwrap()).collect()
        };
        assert!(run(&options(None)).unwrap().contains("[5, 5, 7]"));
        let perceptron = figures("perceptron,");
        let smoke = figures("smoke tests only,");
        assert_eq!(figures("everything,"), [0.0; 3]);
        assert!(perceptron[0] > 20.0 && perceptron[1] < smoke[1] / 2.0, "{perceptron:?}");

        run(&options(Some(folder.path().join("changes.csv")))).unwrap();
        assert_eq!(figures("perceptron,")[1..], perceptron[1..]);
    }
}
