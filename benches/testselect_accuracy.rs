//! Measures the ranker on CI histories, each starting from weights that were learned on the others.
//!
//!     cargo bench --bench testselect_accuracy -- HISTORY...
//!
//! The last line has the mean of the weights learned on all of them, which is what the crate ships.

use std::error::Error;
use std::path::Path;

use faultwise_testselect::{
    Goal, History, Learner, Method, Ranker, RankerTraining, Replay, ReplayResult,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// The name and the value of each row of the output.
type Figures = Vec<(&'static str, Option<f64>)>;

const GOALS: [Goal; 2] = [Goal::Confidence(0.95), Goal::Share(0.2)];
/// A cold start is scored on this many builds, starting at each of ten points of a history.
const FIRST_BUILDS: usize = 20;

fn main() -> Result<()> {
    let folders = faultwise_benches::arguments();
    if folders.len() < 2 {
        return Err("name at least two folders that hold a history".into());
    }
    let histories =
        folders.iter().map(History::open).collect::<std::result::Result<Vec<_>, _>>()?;
    let from_zero = RankerTraining::new().start_weights(vec![0.0; Ranker::new().weights().len()]);
    let learned = histories.iter().map(|history| Ok(from_zero.fit(history)?.weights().to_vec()));
    let learned: Vec<Vec<f64>> = learned.collect::<Result<_>>()?;

    let mut columns = Vec::new();
    for (held_out, history) in histories.iter().enumerate() {
        let mut others = learned.clone();
        others.remove(held_out);
        columns.push(figures(
            history,
            RankerTraining::new().start_weights(mean(&others)),
            &from_zero,
        )?);
    }
    let names = folders.iter().filter_map(|folder| Path::new(folder).file_name()?.to_str());
    println!("figure,{},mean", names.collect::<Vec<_>>().join(","));
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let mut values: Vec<f64> =
            columns.iter().map(|figures| figures[row].1.unwrap_or(f64::NAN)).collect();
        values.push(values.iter().sum::<f64>() / values.len() as f64);
        let cells: Vec<String> = values.iter().map(|value| format!("{value:.3}")).collect();
        println!("{name},{}", cells.join(","));
    }
    println!("\nweights: {:.2?}", mean(&learned));
    Ok(())
}

fn mean(lists: &[Vec<f64>]) -> Vec<f64> {
    let mean_at =
        |index: usize| lists.iter().map(|list| list[index]).sum::<f64>() / lists.len() as f64;
    (0..lists[0].len()).map(mean_at).collect()
}

fn figures(
    history: &History,
    training: RankerTraining,
    from_zero: &RankerTraining,
) -> Result<Figures> {
    let replay = Replay::new().training(training);
    let full = replay.clone().goals(GOALS).run(history)?;
    let selected_only = replay.clone().goals(GOALS).selected_only(true).run(history)?;
    let goal_figures = |replayed: &ReplayResult<'_>, goal: usize, names: [&'static str; 3]| {
        let saving = &replayed.savings[goal];
        names.into_iter().zip([
            saving.builds.share(),
            saving.new_builds.share(),
            saving.time_share(),
        ])
    };
    let mut figures = vec![
        ("apfdc", full.failures.apfdc()),
        ("apfdc_new", full.new_failures.apfdc()),
        ("caught20", full.failures.caught_within(0.2)),
        ("caught20_new", full.new_failures.caught_within(0.2)),
    ];
    figures.extend(goal_figures(
        &full,
        0,
        ["confidence_caught", "confidence_new", "confidence_time"],
    ));
    figures.extend(goal_figures(
        &selected_only,
        0,
        ["selected_only_caught", "selected_only_new", "selected_only_time"],
    ));
    figures.extend(goal_figures(&full, 1, ["budget_caught", "budget_new", "budget_time"]));
    figures.push(("cold", cold_start(history, replay)?));
    figures
        .push(("cold_from_zero", cold_start(history, Replay::new().training(from_zero.clone()))?));
    figures.push((
        "cold_failure_rate",
        cold_start(history, Replay::new().method(Method::FailureRate))?,
    ));
    Ok(figures)
}

/// Returns the APFDc over the second to twentieth builds that a ranker sees.
fn cold_start(history: &History, replay: Replay) -> Result<Option<f64>> {
    let replay = replay.warm_up(1.0 / FIRST_BUILDS as f64);
    let spacing = (history.builds().len() / 10).max(FIRST_BUILDS);
    let mut part = History::new();
    let mut sum = 0.0;
    let mut builds = 0;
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
