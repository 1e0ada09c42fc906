//! Tests of `faultwise bayes`.

use std::fs;

use serde_json::{Value, json};

use crate::{Printed, expect_status, faultwise};

const ASIA: &str = "fixtures/bayesnet/data/asia-5k.csv.gz";
const CAMPAIGN: &str = "fixtures/bayesnet/campaign.bif";
const GARDEN: &str = "fixtures/bayesnet/network-1.json";
const OBSERVATIONS: &str = "fixtures/bayesnet/observations.csv";

/// Runs `faultwise bayes`, checks its exit status, and returns its standard output and error.
fn bayes(status: i32, arguments: &[&str]) -> Printed {
    expect_status(status, faultwise(&["bayes"]).args(arguments))
}

/// Runs `faultwise bayes` with `--format json`, and parses the output.
fn json_output(arguments: &[&str]) -> Value {
    serde_json::from_str(&bayes(0, &[arguments, &["--format", "json"]].concat()).stdout).unwrap()
}

fn is_near(value: &Value, expected: f64, tolerance: f64) -> bool {
    (value.as_f64().unwrap() - expected).abs() < tolerance
}

/// Returns a function that gives paths in a temporary folder. Dropping it deletes the folder.
fn temporary_paths() -> impl Fn(&str) -> String {
    let folder = tempfile::tempdir().unwrap();
    move |name| folder.path().join(name).display().to_string()
}

#[test]
fn every_method_learns_and_keeps_the_constraints() {
    for method in ["order", "mmhc", "hc", "tabu", "pc"] {
        let learned = json_output(&[
            "learn",
            ASIA,
            "--method",
            method,
            "--require",
            "asia->tub",
            "--forbid",
            "bronc,smoke",
        ]);
        let arcs = learned["arcs"].as_array().unwrap();
        assert!(
            arcs.contains(&json!(["asia", "tub"])) && arcs.contains(&json!(["smoke", "bronc"])),
            "{method}"
        );
        assert!(is_near(&learned["score"], -12_100.0, 700.0), "{method}");
    }
    assert_eq!(
        json_output(&["learn", ASIA, "--threads", "1"]),
        json_output(&["learn", ASIA, "--threads", "3"])
    );
    assert!(
        bayes(2, &["learn", ASIA, "--alpha", "0.1"]).stderr.contains("need --method mmhc or pc")
    );
}

#[test]
fn a_query_has_the_documented_fields() {
    let answer = json_output(&["query", GARDEN, "--given", "WET=yes", "--mpe"]);
    assert!(is_near(&answer["ln_p_evidence"], 0.27_f64.ln(), 1e-12));
    assert!(is_near(&answer["posteriors"]["rain"]["yes"], 0.19 / 0.27, 1e-12));
    assert_eq!(answer["mpe"]["assignment"], json!({"rain": "yes", "wet": "yes"}));
    let estimate = json_output(&["query", GARDEN, "--given", "wet=yes", "--samples", "20000"]);
    let error = estimate["standard_errors"]["rain"]["yes"].as_f64().unwrap();
    assert!(
        error < 0.01 && is_near(&estimate["posteriors"]["rain"]["yes"], 0.19 / 0.27, 4.0 * error)
    );
    let joint = bayes(
        0,
        &["query", GARDEN, "--target", "wet", "--target", "rain", "--joint", "--format", "csv"],
    )
    .stdout;
    assert!(joint.starts_with("wet,rain,probability\nno,no,0.72"), "{joint}");
}

#[test]
fn bad_input_gets_a_message_that_names_the_cause() {
    let file = temporary_paths();
    let rows: String =
        (0..50).map(|n| format!("u{n},{}.5,{}\n", n * n, ["NA", "None"][n % 2])).collect();
    fs::write(file("t.csv"), format!("id,ms,kind\n{rows}")).unwrap();
    for (arguments, message) in [
        (
            &["query", GARDEN, "--given", "snow=yes"][..],
            "network-1.json: no variable is called \"snow\"",
        ),
        (&["query", GARDEN, "--given", "wet=damp"], "\"wet\" has no state \"damp\""),
        (&["query", GARDEN, "--given", "wet"], "must be VARIABLE=STATE"),
        (
            &["query", CAMPAIGN, "--memory", "1KiB"],
            "KiB of memory, and the limit is 1.0 KiB; name fewer",
        ),
        (&["track", GARDEN, OBSERVATIONS], "\"rain\" ends in neither _0 nor _t"),
        (
            &["learn", &file("t.csv")],
            "\"ms\" holds raw measurements, not states; cut measurements into bins",
        ),
        (&["learn", ASIA, "-o", &file("t.csv")], "must end in .bif"),
        (&["convert", CAMPAIGN, CAMPAIGN], "is an input too"),
    ] {
        let Printed { stdout: output, stderr: error } = bayes(2, arguments);
        assert!(output.is_empty() && error.contains(message), "{error}");
    }
    bayes(0, &["learn", &file("t.csv"), "--drop", "id", "--bins", "2", "-o", &file("t.bif")]);
    let answer = json_output(&[
        "query",
        &file("t.bif"),
        "--given",
        "ms=>=600",
        "--target",
        "kind",
        "--target",
        "ms",
    ]);
    assert!(is_near(&answer["posteriors"]["kind"]["NA"], 0.5, 1e-9));
    assert_eq!(answer["posteriors"]["ms"], json!({"<600": 0.0, ">=600": 1.0}));
}

#[test]
fn a_dynamic_network_is_sampled_learned_and_tracked() {
    let file = temporary_paths();
    bayes(0, &["sample", CAMPAIGN, "--runs", "200", "--steps", "100", "-o", &file("runs.csv")]);
    let run_columns = ["--sequence", "sequence", "--step", "step"];
    let learned = json_output(
        &[&["learn", &file("runs.csv"), "-o", &file("net.xmlbif")], &run_columns[..]].concat(),
    );
    assert_eq!(learned["strengths"].as_array().unwrap().len(), 16);
    bayes(
        0,
        &[&["fit", CAMPAIGN, &file("runs.csv"), "-o", &file("refit.bif")], &run_columns[..]]
            .concat(),
    );
    let truth = json_output(&[
        "track",
        CAMPAIGN,
        OBSERVATIONS,
        "--ahead",
        "3",
        "--path",
        "--html",
        &file("p.html"),
    ]);
    let lengths =
        ["filtering", "smoothing", "prediction"].map(|kind| truth[kind].as_array().unwrap().len());
    assert_eq!(lengths, [8, 8, 3]);
    assert_eq!(truth["most_probable_path"]["steps"][5]["outcome"], "crash");
    assert!(
        fs::read_to_string(file("p.html")).unwrap().contains("availability_0 → availability_t")
    );
    for network in ["net.xmlbif", "refit.bif"] {
        let tracked = json_output(&["track", &file(network), OBSERVATIONS]);
        assert!(is_near(&tracked["ln_likelihood"], truth["ln_likelihood"].as_f64().unwrap(), 1.5));
    }
}

#[test]
fn odd_names_stay_text_and_survive_a_round_trip() {
    let file = temporary_paths();
    let rows = "-1,=cmd()\n-1,=cmd()\n-1,=cmd()\n2,\"a, b\"\n2,\"a, b\"\n".repeat(20);
    fs::write(file("t.csv"), format!("<b>x\x1B,@y\n{rows}")).unwrap();
    let text =
        bayes(0, &["learn", &file("t.csv"), "-o", &file("t.bif"), "--html", &file("t.html")])
            .stdout;
    let page = fs::read_to_string(file("t.html")).unwrap();
    assert!(!text.contains('\x1B') && page.contains("class=\"edge\"") && !page.contains("<b>"));

    fs::write(file("plain.csv"), format!("x,@y\n{rows}")).unwrap();
    bayes(0, &["learn", &file("plain.csv"), "-o", &file("t.bif")]);
    bayes(0, &["convert", &file("t.bif"), &file("t.xmlbif")]);
    bayes(0, &["sample", &file("t.xmlbif"), "-o", &file("s.csv")]);
    assert!(fs::read_to_string(file("s.csv")).unwrap().contains("'=cmd(),-1"));
    assert_eq!(
        json_output(&["fit", &file("t.bif"), &file("s.csv"), "-o", &file("u.json")])["rows"],
        1000
    );
    let shown =
        json_output(&["show", &file("u.json"), "--against", &file("t.bif"), "--blanket", "x"]);
    assert_eq!(
        json!([shown["shd"], shown["blanket"], shown["states"]["@y"]]),
        json!([0, ["@y"], ["=cmd()", "a, b"]])
    );
}

#[test]
fn a_joint_too_long_to_list_is_refused() {
    let mut arguments = vec!["query", CAMPAIGN, "--joint", "--memory", "100KiB"];
    for target in ["generator_0", "mutator_0", "outcome_0", "generator_t", "mutator_t"] {
        arguments.extend(["--target", target]);
    }
    assert!(bayes(2, &arguments).stderr.contains("name fewer targets"));
}

#[test]
fn steps_that_count_in_tens_get_a_warning_and_can_be_dropped() {
    let file = temporary_paths();
    let run = &file("run.csv");
    fs::write(run, "step,outcome\n0,ok\n10,ok\n20,crash\n").unwrap();
    assert!(bayes(0, &["track", CAMPAIGN, run]).stderr.contains("--drop step"));
    let tracked = json_output(&["track", CAMPAIGN, run, "--drop", "step"]);
    assert_eq!(tracked["filtering"].as_array().unwrap().len(), 3);
}
