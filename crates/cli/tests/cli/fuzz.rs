//! Tests of `faultwise fuzz explain` and `faultwise fuzz plan`.

use serde_json::Value;

use crate::{Printed, expect_status, faultwise};

const LOG: &str = "fixtures/bayesnet/campaign.csv.gz";
const SHOP: &str = "fixtures/fuzzplan/shop.csv.gz";

fn fuzz(status: i32, line: &str) -> Printed {
    expect_status(status, faultwise(&["fuzz"]).args(line.split(' ')))
}

fn fuzz_json(line: &str) -> Value {
    serde_json::from_str(&fuzz(0, &format!("{line} --format json")).stdout).unwrap()
}

#[test]
fn explain_tells_the_choice_that_matters_from_one_that_is_only_correlated() {
    let line = format!(
        "explain {LOG} --choices generator,mutator --goal outcome=crash,timeout --method mmhc"
    );
    let explained = fuzz_json(&line);
    assert_eq!(explained["adaptive"], true);
    assert_eq!(
        [0, 1].map(|index| &explained["choices"][index]["verdict"]),
        ["irrelevant", "matters"]
    );
    assert!(explained["arcs"].as_array().unwrap().contains(&["mutator_t", "outcome_t"].into()));
    let text = fuzz(0, &line).stdout;
    assert!(text.starts_with("mutator=") && text.contains("The choices were adaptive"), "{text}");
    assert_eq!(fuzz(0, &format!("{line} --format csv")).stdout.lines().count(), 1 + 4 + 4);
}

#[test]
fn plan_draws_trials_by_its_shares_and_can_be_saved() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("planner.json");
    let line =
        format!("plan {SHOP} --choices generator,mutator --goal outcome=crash --try mutator=new");
    let plan = fuzz_json(&format!("{line} --trials 4000 -o {}", saved.display()));
    let best = &plan["plan"][0];
    let drawn = plan["trials"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|&trial| *trial == best["options"])
        .count();
    assert!((drawn as f64 / 4000.0 - best["share"].as_f64().unwrap()).abs() < 0.03);
    assert!(plan["shares"]["mutator"]["new"].as_f64().unwrap() > 0.005);
    let planner: faultwise_fuzzplan::Planner = faultwise_core::model_file::load(saved).unwrap();
    assert_eq!(planner.trials(), plan["learned_from"]);
    assert!(fuzz(0, &format!("{line} --format csv")).stdout.starts_with("generator,mutator\n"));
}

#[test]
fn bad_input_names_the_log_and_the_cause() {
    for command in ["explain", "plan"] {
        for (options, cause) in [
            ("--choices mutator --goal severity=fatal", "never occurs"),
            ("--choices mutatr --goal severity=high", "no column is called \"mutatr\""),
            ("--choices mutator --goal sevrity=high", "no choice or result is called \"sevrity\""),
        ] {
            let error = fuzz(2, &format!("{command} {LOG} {options}")).stderr;
            assert!(error.contains(LOG) && error.contains(cause), "{error}");
        }
        let few = ["fuzz", command, "-", "--choices", "a", "--goal", "b=1"];
        let error = expect_status(2, faultwise(&few).write_stdin("a,b\nx,1\ny,0\n")).stderr;
        assert!(error.contains("too few trials"), "{error}");
    }
}

#[test]
fn names_stay_text_on_the_terminal_in_csv_and_in_the_page() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html").display().to_string();
    let row = |trial: usize| ["=<i>\x1B[2J,crash\n", "plain,ok\n", "plain,ok\n"][trial % 3];
    let log = "<b>,outcome\n".to_owned() + &(0..90).map(row).collect::<String>();
    for command in ["explain", "plan"] {
        let run = |extra: &[&str]| {
            let mut command =
                faultwise(&["fuzz", command, "-", "--choices", "<b>", "--goal", "outcome=crash"]);
            expect_status(0, command.args(extra).env("CLICOLOR_FORCE", "1").write_stdin(&*log))
                .stdout
        };
        assert!(run(&["--html", &page]).contains(r"=<i>\u{1b}[2J"));
        assert!(run(&["--format", "csv"]).contains("'=<i>"));
        let html = std::fs::read_to_string(&page).unwrap();
        assert!(html.contains("<svg") && !html.contains("<i>") && !html.contains("<b>"));
    }
}

#[test]
fn a_header_that_may_be_a_row_is_kept_and_remarked_on() {
    let log = format!("deep,crash,x\n{}", "deep,crash,y\nflat,ok,x\n".repeat(20));
    let mut plan = faultwise(&["fuzz", "plan", "-", "--choices", "deep", "--goal", "crash=crash"]);
    assert!(expect_status(0, plan.write_stdin(log)).stderr.contains("resembles the rows"));
}

#[test]
fn an_option_that_is_typed_in_two_ways_is_remarked_on() {
    for variant in ["Café", "café."] {
        let log = format!("g,o\n{}{variant},ok\n", "café,ok\ntea,crash\n".repeat(20));
        let mut plan = faultwise(&["fuzz", "plan", "-", "--choices", "g", "--goal", "o=crash"]);
        assert!(
            expect_status(0, plan.write_stdin(log)).stderr.contains("which count as two"),
            "{variant}"
        );
    }
}
