//! Tests of `faultwise aging`.

use serde_json::{Value, json};

use crate::{expect_status, faultwise};

const LEAK: &str = "fixtures/aging/runs/c_steady.csv";
const HEALTHY: &str = "fixtures/aging/runs/c_cache.csv";

/// Runs `faultwise aging` with `--format json`, checks its exit status, and parses the output.
fn aging_json(status: i32, arguments: &[&str]) -> Value {
    let mut command = faultwise(&["aging", "--format", "json"]);
    serde_json::from_str(&expect_status(status, command.args(arguments)).stdout).unwrap()
}

#[test]
fn json_has_the_series_in_order_with_nulls_where_nothing_is_known() {
    let series = &aging_json(0, &["check", LEAK, HEALTHY, "--limit", "64MiB"])["series"];
    let fields = |index: usize| {
        json!(["samples", "verdict", "restart_now"].map(|field| &series[index][field]))
    };
    assert_eq!(
        [fields(0), fields(1)],
        [json!([973, "leak", false]), json!([1485, "healthy", false])]
    );
    let [low, seconds, high] =
        ["low", "seconds", "high"].map(|field| series[0]["exhaustion"][field].as_f64().unwrap());
    assert!(low < seconds && seconds < high && (100.0..200.0).contains(&seconds));
    assert!(series[1]["exhaustion"].is_null());

    let unlimited = &aging_json(0, &["check", LEAK])["series"][0];
    assert!(unlimited["exhaustion"].is_null() && unlimited["restart_now"].is_null());
    assert!(unlimited["bytes_per_second"].as_f64().unwrap() > 1e5);
}

#[test]
fn the_gate_has_three_outcomes() {
    let gate = |files: &[&str]| {
        let mut command = faultwise(&["aging", "check", "--gate"]);
        command.args(files).write_stdin("seconds,bytes\n0,5\n1,6\n");
        command
    };
    assert!(expect_status(0, &mut gate(&[HEALTHY])).stdout.contains("or more would have shown"));
    assert!(expect_status(3, &mut gate(&[HEALTHY, "-"])).stdout.contains("too few samples: 2"));
    expect_status(1, &mut gate(&["-", LEAK, HEALTHY]));
}

#[test]
fn the_gate_does_not_pass_on_rows_or_columns_without_samples() {
    let gate = |status, columns: &[&str], last_size: usize| {
        let mut table = String::from("seconds,heap,native\n");
        for second in 0..200 {
            let size =
                if second <= last_size { (5000 + second % 3).to_string() } else { String::new() };
            table += &format!("{second},{size},\n");
        }
        let mut command = faultwise(&["aging", "check", "-", "--gate"]);
        expect_status(status, command.args(columns).write_stdin(table)).stderr
    };
    assert!(gate(0, &[], 197).contains("rows without a time or size for \"heap\": 2"));
    assert!(gate(3, &[], 100).contains("the gate is undecided"));
    gate(3, &["--column", "heap", "--column", "native"], 200);

    let gate = |header: &str, row_end: &str, last_rows: String| {
        let rows: String =
            (0..200).map(|second| format!("{second},{}{row_end}\n", 5000 + second % 3)).collect();
        let mut command = faultwise(&["aging", "check", "-", "--gate"]);
        expect_status(3, command.write_stdin(format!("{header}\n{rows}{last_rows}")))
    };
    gate("seconds,heap", "", ",9000000\n".into());
    let zeros = (200..300).map(|second| format!("{second},0\n")).collect();
    assert!(gate("seconds,heap", "", zeros).stderr.contains("zero or less for \"heap\": 100"));
    assert!(gate(r#""Time","api","worker""#, " MiB,", String::new()).stdout.contains("worker"));
}

#[test]
fn the_metric_and_the_source_of_the_limit_are_printed_and_plotted() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let mut command =
        faultwise(&["aging", "check", "fixtures/aging/raw/gc_parallel_bookshop.log.gz", "--html"]);
    let text = expect_status(0, command.arg(&page)).stdout;
    assert!(text.starts_with("leak: ") && text.contains("Metric: heap after collection"), "{text}");
    assert!(text.contains("Limit: 512 MiB, from the log's maximum heap."), "{text}");
    let html = std::fs::read_to_string(page).unwrap();
    for part in ["samples", "floor", "forecast", "90% interval", "limit"] {
        assert!(html.contains(&format!("\n{part}\n</text>")), "{part}");
    }
}

#[test]
fn bad_input_is_named() {
    let error = |arguments: &[&str]| expect_status(2, faultwise(&["aging"]).args(arguments)).stderr;
    assert!(error(&["check", "LICENSE"]).contains("LICENSE: its format is not one of these"));
    assert!(
        error(&["check", "fixtures/aging/raw/jstat_gcutil_t_serial.txt"]).contains("jstat -gc")
    );
    assert!(error(&["check", LEAK, "--limit", "5 cows"]).contains("such as 512MiB"));
    assert!(error(&["forecast", LEAK, "--horizon", "1d"]).contains("four times as long"));
    assert!(error(&["watch", "--pid", "1", "--", "true"]).contains("cannot be used with"));
}

#[test]
fn a_forecast_continues_the_series() {
    let series = &aging_json(0, &["forecast", LEAK, "--horizon", "20s"])["series"][0];
    let last = &series["forecast"][3];
    assert!((last["seconds"].as_f64().unwrap() - 20.0).abs() < 0.25);
    assert!((45e6..50e6).contains(&last["bytes"].as_f64().unwrap()), "{last}");
}

#[cfg(target_os = "linux")]
mod watch {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_crash_fails_the_gate_and_the_commands_output_stays_out_of_the_json() {
        let watch =
            |status, script| aging_json(status, &["watch", "--gate", "--", "sh", "-c", script]);
        assert_eq!(watch(3, "echo hello")["process"]["crashed"], false);
        assert_eq!(watch(1, "exit 4")["process"]["crashed"], true);
        assert!(
            watch(1, "kill -9 $$")["process"]["ending"].as_str().unwrap().contains("out of memory")
        );
        let csv = ["aging", "watch", "--gate", "--format", "csv", "--", "false"];
        assert!(expect_status(1, &mut faultwise(&csv)).stderr.contains("The process failed"));
    }

    #[test]
    fn an_interrupted_watch_answers_ends_its_command_and_leaves_a_recording() {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_faultwise"));
        command.args(
            "aging watch --format json --every 5ms --for 1m --limit 1GiB --out r.csv --".split(' '),
        );
        command.args(["sh", "-c", "echo $$ > pid; exec sleep 60"]).current_dir(&folder);
        let watcher = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap_or_default();
        // This waits up to a minute for 40 samples, and for the command to have started.
        for _ in 0..6000 {
            if read("r.csv").lines().count() >= 40 && !read("pid").is_empty() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Command::new("sh").args(["-c", &format!("kill -INT {}", watcher.id())]).status().unwrap();
        let output = watcher.wait_with_output().unwrap();
        assert!(output.status.success());
        assert!(!std::path::Path::new("/proc").join(read("pid").trim()).exists());

        let mut live: Value = serde_json::from_slice(&output.stdout).unwrap();
        let mut later = aging_json(0, &["check", folder.path().join("r.csv").to_str().unwrap()]);
        for document in [&mut live, &mut later] {
            document["series"][0]
                .as_object_mut()
                .unwrap()
                .retain(|key, _| key != "name" && key != "file");
        }
        assert_eq!(live["series"], later["series"]);
    }
}
