//! Tests of reading and writing logs as CSV.

#![cfg(feature = "formats")]

use faultwise_core::strategies::damaged;
use faultwise_fuzzplan::bayesnet::{Learn, Mmhc};
use faultwise_fuzzplan::strategies::{log, seeded};
use faultwise_fuzzplan::{Explain, Goal, Learner, Log, LogReader, Planning, ReadError};
use faultwise_io::Input;
use proptest::prelude::{prop_assert, prop_assert_eq, proptest};

fn read(text: impl AsRef<[u8]>) -> Result<Log, ReadError> {
    LogReader::new(["generator"]).read(Input::new("log.csv", text.as_ref())?)
}

fn run_lengths(log: &Log) -> Vec<usize> {
    log.run_ranges().map(|run| run.len()).collect()
}

#[test]
fn the_columns_of_a_goal_are_results_whatever_they_are_called() {
    let goal = "run=failed".parse::<Goal>().unwrap().distinct_by("step");
    let text = "generator,run,step\ng,failed,parse\nh,ok,NA\n";
    let reader = LogReader::new(["generator"]).goal(goal);
    let log = reader.read(Input::new("log.csv", text.as_bytes()).unwrap()).unwrap();
    assert_eq!(log.trial(1).collect::<Vec<_>>(), ["h", "ok", ""]);
}

#[test]
fn a_line_without_its_choices_is_refused() {
    let error = read("x,generator\n1,g\n2\n").unwrap_err();
    assert_eq!(error.to_string(), "log.csv: line 3 ends before its choices");
}

#[test]
fn runs_and_steps_order_the_trials() {
    let ordered = read("run,step,generator,x\na,1,g,p\na,2,g,q\nb,1,h,r\n").unwrap();
    assert_eq!(
        (run_lengths(&ordered), ordered.names().collect()),
        (vec![2, 1], vec!["generator", "x"])
    );
    assert_eq!(read("Run,Step,generator,x\na,2,g,q\nb,1,h,r\na,1,g,p\n").unwrap(), ordered);
    assert_eq!(read("trial,generator,x\n1,g,p\n2,g,q\n1,h,r\n").unwrap(), ordered);
    assert_eq!(run_lengths(&read("generator,x\ng,p\ng,q\nh,r\n").unwrap()), [3]);
}

/// Counts the hits in ten copies of these rows, under a title and a header as a spreadsheet writes them.
fn count_hits(rows: &str, goal: &str) -> usize {
    let log =
        read("\u{FEFF}Night run\r\n\r\nGenerator;x\r\n".to_owned() + &rows.repeat(10)).unwrap();
    Explain::new(goal.parse().unwrap())
        .learner(Learn::by(Mmhc::new()))
        .fit(&log)
        .unwrap()
        .hits
        .so_far
}

#[test]
fn numbers_count_by_their_value_but_keep_their_text() {
    assert_eq!(count_hits("g;0,5\r\nh ;12,25\r\nh;n/a\r\n", "x>0.7"), 10);
    assert_eq!(count_hits("g;139.0\nh;0\nh;139\n", "x=139,11"), 20);
    assert_eq!(count_hits("g;NA\nh;11\nh;6\n", "x!=NA"), 20);
    assert_eq!(count_hits("g;1.1\nh;1.10\nh;2\n", "x=1.10"), 10);
    assert_eq!(count_hits("g;07\nh;7\nh;2\n", "x=7"), 10);
    assert_eq!(count_hits("g;échec\nh;e\u{301}chec\nh;ok\n", "x=e\u{301}chec"), 20);
    let positions = read("generator;x\n1,1;3,1\n1,10;3,10\n").unwrap();
    assert!(positions.trial(1).eq(["1,10", "3,10"]));
    let goal: Goal = "x=11,typo".parse().unwrap();
    assert_eq!(goal.absent_values(&read("generator,x\ng,11\n").unwrap()), ["typo"]);
}

#[test]
fn batches_and_numbered_trials_are_not_runs() {
    assert_eq!(run_lengths(&read("step,generator\n1,g\n1,g\n2,h\n2,h\n").unwrap()), [4]);
    assert_eq!(run_lengths(&read("run,generator\n1,g\n2,g\n3,h\n").unwrap()), [3]);
}

#[test]
fn interleaved_runs_are_forecast_in_order_of_time() {
    let row =
        |trial: usize| format!("{},g{},{}\n", trial % 8, trial % 3, trial < 300 && trial % 5 < 2);
    let log =
        read("run,generator,x\n".to_owned() + &(0..1600).map(row).collect::<String>()).unwrap();
    let hits = Explain::new("x=true".parse().unwrap())
        .learner(Learn::by(Mmhc::new()))
        .fit(&log)
        .unwrap()
        .hits;
    assert!(
        hits.trend == faultwise_fuzzplan::Trend::Falling && hits.expected.high < 20.0,
        "{hits:?}"
    );
}

#[test]
fn an_unknown_column_is_named_with_the_file() {
    let message = read("mutator,x\ng,p\n").unwrap_err().to_string();
    assert!(message.starts_with(r#"log.csv: no column is called "generator""#), "{message}");
}

#[test]
fn formulas_are_saved_as_text_and_read_back() {
    let mut log = Log::new(["generator"], ["input"]).unwrap();
    log.push(["g"], ["=1+1"]).unwrap();
    assert!(log.push(["g"], ["one", "too many"]).is_err());
    let folder = tempfile::tempdir().unwrap();
    log.save(folder.path().join("log.csv")).unwrap();
    let text = std::fs::read_to_string(folder.path().join("log.csv")).unwrap();
    assert_eq!(text, "generator,input\ng,'=1+1\n");
    assert_eq!(read(text).unwrap(), log);
}

#[test]
fn ids_and_times_stay_out_of_the_network_and_measurements_are_binned() {
    let mut log = Log::new(["generator"], ["input", "second", "millis"]).unwrap();
    for trial in 0..300 {
        let results = [
            format!("x{}", trial * 7 % 299),
            (trial / 3).to_string(),
            (trial * 37 % 307).to_string(),
        ];
        log.push([["g", "h"][trial % 2]], results).unwrap();
    }
    let network = Learn::by(Mmhc::new()).fit(&log).unwrap();
    let variables: Vec<_> = network
        .variables()
        .iter()
        .map(|variable| (variable.name(), variable.states().len()))
        .collect();
    assert_eq!(variables, [("generator", 2), ("millis", 4)]);
}

fn sample_log() -> String {
    let row = |trial: usize| {
        format!(
            "{},{trial},g{},{},{}.5\n",
            trial / 20,
            trial % 3,
            ["ok", "crash"][trial % 7 / 5],
            trial * 13 % 41
        )
    };
    "run,step,generator,outcome,millis\n".to_owned() + &(0..40).map(row).collect::<String>()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_saved_log_reads_back(log in log(1..=60)) {
        let folder = tempfile::tempdir().unwrap();
        log.save(folder.path().join("log.csv")).unwrap();
        prop_assert_eq!(LogReader::new(["generator", "mutator"]).open(folder.path().join("log.csv")).unwrap(), log);
    }

    #[test]
    fn a_damaged_log_is_refused_or_explained(file in damaged([sample_log()])) {
        let (Ok(log), Ok(goal)) = (read(&file), "outcome=crash".parse::<Goal>()) else { return Ok(()) };
        let explanation = Explain::new(goal.clone()).learner(Learn::by(Mmhc::new())).fit(&log);
        prop_assert_eq!(Planning::new().resume(&log, &goal).is_ok(), explanation.is_ok());
        prop_assert!(explanation.iter().all(|explanation| explanation.hits.expected.value.is_finite()));
    }
}
