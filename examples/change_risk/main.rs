//! Reproduces Danilov and Mugatina (2018): a perceptron tells which modules of a shop to test in full
//! after a change to its cart. See `docs/change-risk.md`.

mod changes;
mod policies;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use faultwise_examples::{Options, finish};
use faultwise_report::{Cell, Table, counted};
use faultwise_testselect::{ChangeRisk, Learner, Observations, Predictor, RiskModel, Seed};

use self::changes::{Bench, Change, Changes};
use self::policies::{Policy, THRESHOLD};

/// For each seed. The first quarter trains.
const CHANGES: usize = 400;
const FIGURES: [&str; 3] = ["effort saved %", "defects missed %", "faulty changes missed %"];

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

fn run(options: &Options) -> Result<String> {
    let own = options.data.as_deref().map(Changes::read).transpose()?;
    let out = options.out_folder("change_risk")?;
    let seeds = u64::from(options.seeds.unwrap_or(10));
    let mut runs = Table::new(["seed", "policy", "changes", "count"].into_iter().chain(FIGURES));
    // For all later changes, and for those to a set of methods that training never saw.
    let mut figures = [(); 2].map(|()| Policy::ALL.map(|_| Vec::new()));
    let (mut bench, mut report) = (None, String::new());
    for seed in 0..seeds {
        let data = match (&own, &mut bench) {
            (Some(own), _) => own.clone(),
            (None, Some(bench)) => Bench::changes(bench, CHANGES, Seed(seed))?,
            (None, None) => bench.insert(Bench::start()?).changes(CHANGES, Seed(seed))?,
        };
        let (training, later) = data.changes.split_at(data.changes.len() / 4);
        let mut table = Observations::new(data.methods.len(), data.modules.len());
        for Change { methods, modules } in training {
            table.add(methods, &modules.iter().map(|module| module.broken).collect::<Vec<_>>())?;
        }
        let model = ChangeRisk::new().threshold(THRESHOLD).seed(seed).fit(&table)?;
        let is_novel =
            |change: &&Change| training.iter().all(|seen| seen.methods != change.methods);
        let novel: Vec<Change> = later.iter().filter(is_novel).cloned().collect();
        for ((kind, changes), figures) in
            [("later", later), ("novel", &novel)].into_iter().zip(&mut figures)
        {
            for ((policy, name), figures) in
                Policy::ALL.into_iter().zip(figures).filter(|_| !changes.is_empty())
            {
                let percentages = policy.follow(&table, &model, changes)?.percentages();
                let labels = [seed.into(), name.into(), kind.into(), changes.len().into()];
                runs.push(labels.into_iter().chain(percentages.map(Cell::from)));
                figures.push(percentages);
            }
        }
        if seed == 0 {
            let risks = risks(&data, &model)?;
            out.csv("changes.csv", &data.table())?;
            out.csv("risks.csv", &risks)?;
            report = format!(
                "Trained {:?} on {}, and judged on {} more.\n\n\
                 The chance of a defect after a change to one method (seed 0):\n\n{risks}\n",
                model.network().architecture().widths,
                counted(training.len(), "change"),
                later.len(),
            );
        }
    }
    let [later, novel] = figures.map(|figures| summary(&figures));
    out.csv("runs.csv", &runs)?;
    out.csv("summary.csv", &later)?;
    Ok(format!(
        "{report}\nFull tests above {THRESHOLD}, on all later changes (mean and deviation of {}):\n\n{later}\n\n\
         On those that change a set of methods which training never saw:\n\n{novel}\n\n\
         The paper gives no figures to compare with. Wrote {}",
        counted(seeds as usize, "seed"),
        out.path().display(),
    ))
}

fn risks(data: &Changes, model: &RiskModel) -> Result<Table<'static>> {
    let mut table = Table::new(["method".to_owned()].into_iter().chain(data.modules.clone()));
    for (method, name) in data.methods.iter().enumerate() {
        let alone: Vec<bool> = (0..data.methods.len()).map(|other| other == method).collect();
        let risks = model.predict(&alone[..])?.into_iter().map(|risk| Cell::Rounded(risk, 2));
        table.push([name.clone().into()].into_iter().chain(risks));
    }
    Ok(table)
}

fn summary(figures: &[Vec<[f64; 3]>]) -> Table<'static> {
    let mut table =
        Table::new(["policy"].into_iter().chain(FIGURES.into_iter().flat_map(|name| [name, "±"])));
    for ((_, name), runs) in
        Policy::ALL.into_iter().zip(figures).filter(|(_, runs)| !runs.is_empty())
    {
        let cells = (0..FIGURES.len()).flat_map(|figure| {
            let values =
                faultwise_core::ndarray::Array1::from_iter(runs.iter().map(|run| run[figure]));
            [values.mean().unwrap_or(0.0), values.std(0.0)].map(|value| Cell::Rounded(value, 1))
        });
        table.push([name.into()].into_iter().chain(cells));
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
        let (perceptron, smoke) = (figures("perceptron,"), figures("smoke tests only,"));
        assert_eq!(figures("everything,"), [0.0; 3]);
        assert!(perceptron[0] > 20.0 && perceptron[1] < smoke[1] / 2.0, "{perceptron:?}");

        run(&options(Some(folder.path().join("changes.csv")))).unwrap();
        assert_eq!(figures("perceptron,")[1..], perceptron[1..]);
    }
}
