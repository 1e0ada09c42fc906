//! The ranker on CI histories, each started from weights that the other histories taught.
//!
//!     cargo bench --bench testselect_accuracy -- HISTORY...
//!
//! It ends with the weights that all of them teach, which are the ones that the crate ships.

use std::error::Error;
use std::path::Path;

use faultwise_testselect::{
    Goal, History, Learner, Method, Ranker, RankerTraining, Replay, ReplayResult,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Figures = Vec<(&'static str, Option<f64>)>;

const GOALS: [Goal; 2] = [Goal::Confidence(0.95), Goal::Share(0.2)];
/// A cold start is scored on this many builds, from each of ten places in a history.
const FIRST_BUILDS: usize = 20;

fn main() -> Result<()> {
    let folders = faultwise_benches::arguments();
    if folders.len() < 2 {
        return Err("name at least two folders that hold a history".into());
    }
    let histories =
        folders.iter().map(History::open).collect::<std::result::Result<Vec<_>, _>>()?;
    let blank = RankerTraining::new().start_weights(vec![0.0; Ranker::new().weights().len()]);
    let taught = histories.iter().map(|history| Ok(blank.fit(history)?.weights().to_vec()));
    let taught: Vec<Vec<f64>> = taught.collect::<Result<_>>()?;

    let mut columns = Vec::new();
    for (held_out, history) in histories.iter().enumerate() {
        let mut others = taught.clone();
        others.remove(held_out);
        columns.push(figures(history, RankerTraining::new().start_weights(mean(&others)), &blank)?);
    }
    let names = folders.iter().filter_map(|folder| Path::new(folder).file_name()?.to_str());
    println!("figure,{},mean", names.collect::<Vec<_>>().join(","));
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let mut values: Vec<f64> = columns.iter().map(|it| it[row].1.unwrap_or(f64::NAN)).collect();
        values.push(values.iter().sum::<f64>() / values.len() as f64);
        let cells: Vec<String> = values.iter().map(|value| format!("{value:.3}")).collect();
        println!("{name},{}", cells.join(","));
    }
    println!("\nweights: {:.2?}", mean(&taught));
    Ok(())
}

fn mean(lists: &[Vec<f64>]) -> Vec<f64> {
    let of = |at: usize| lists.iter().map(|list| list[at]).sum::<f64>() / lists.len() as f64;
    (0..lists[0].len()).map(of).collect()
}

fn figures(history: &History, ranking: RankerTraining, blank: &RankerTraining) -> Result<Figures> {
    let replay = Replay::new().training(ranking);
    let full = replay.clone().goals(GOALS).run(history)?;
    let alone = replay.clone().goals(GOALS).selected_only(true).run(history)?;
    let saved = |replayed: &ReplayResult<'_>, goal: usize, names: [&'static str; 3]| {
        let it = &replayed.savings[goal];
        names.into_iter().zip([it.builds.share(), it.new_builds.share(), it.time_share()])
    };
    let mut figures = vec![
        ("apfdc", full.failures.apfdc()),
        ("apfdc_new", full.new_failures.apfdc()),
        ("caught20", full.failures.caught_within(0.2)),
        ("caught20_new", full.new_failures.caught_within(0.2)),
    ];
    figures.extend(saved(&full, 0, ["confidence_caught", "confidence_new", "confidence_time"]));
    figures.extend(saved(&alone, 0, ["alone_caught", "alone_new", "alone_time"]));
    figures.extend(saved(&full, 1, ["budget_caught", "budget_new", "budget_time"]));
    figures.push(("cold", cold_start(history, replay)?));
    figures.push(("cold_from_zero", cold_start(history, Replay::new().training(blank.clone()))?));
    figures.push((
        "cold_failure_rate",
        cold_start(history, Replay::new().method(Method::FailureRate))?,
    ));
    Ok(figures)
}

/// The APFDc over the second to twentieth builds that a ranker sees.
fn cold_start(history: &History, replay: Replay) -> Result<Option<f64>> {
    let replay = replay.warm_up(1.0 / FIRST_BUILDS as f64);
    let spacing = (history.builds().len() / 10).max(FIRST_BUILDS);
    let (mut part, mut sum, mut builds) = (History::new(), 0.0, 0);
    for (number, (id, change, results)) in history.builds().enumerate() {
        if number % spacing < FIRST_BUILDS {
            part.push(id, change.clone(), &results);
        }
        if number % spacing == FIRST_BUILDS - 1 {
            let scores = replay.run(&std::mem::take(&mut part))?.failures;
            sum += scores.apfdc().unwrap_or(0.0) * scores.builds() as f64;
            builds += scores.builds();
        }
    }
    Ok((builds > 0).then(|| sum / builds as f64))
}
