//! Tests of reading memory use from logs and tables.

use std::path::Path;

use approx::assert_abs_diff_eq;
use faultwise_aging::read::{FormatError, Limit, Measured, Reader, Recording};
use faultwise_aging::{Sample, Series};

use crate::{fixture, json, public};

const MIB: f64 = 1_048_576.0;

/// Reads each of the `files` files in `folder`, and compares it with the folder's `expected.json`.
fn assert_folder_matches(folder: &Path, files: usize) {
    let expected = json(&folder.join("expected.json"));
    assert_eq!(expected.as_object().unwrap().len(), files);
    for (file, entry) in expected.as_object().unwrap() {
        let read = Reader::new().open(folder.join(file));
        let Some(series) = entry["series"].as_array() else {
            assert!(read.unwrap_err().to_string().contains(file));
            continue;
        };
        let read = read.unwrap();
        assert_eq!(read.len(), series.len(), "{file}");
        for expected in series {
            let name = expected["name"].as_str().unwrap();
            let named = |measured: &&Measured| {
                measured.name == name || measured.name.contains(&format!("app={name:?}"))
            };
            let series = &read.iter().find(named).unwrap_or_else(|| panic!("{file} {name}")).series;
            let values = series.values();
            let ours =
                [values.len() as f64, values[0], values[values.len() - 1], values.iter().sum()];
            let fields = ["samples", "first_bytes", "last_bytes", "sum_bytes"];
            assert_eq!(
                ours,
                fields.map(|field| expected[field].as_f64().unwrap()),
                "{file} {name}"
            );
            let span = expected["span_seconds"].as_f64().unwrap();
            assert_abs_diff_eq!(series.span(), span, epsilon = 6e-4);
        }
    }
}

#[test]
fn recorded_files_match_the_reference_readers() {
    assert_folder_matches(&fixture("raw"), 32);
}

#[test]
#[ignore = "needs FAULTWISE_DATA: other people's GC logs and host memory"]
fn public_files_match_the_reference_readers() {
    assert_folder_matches(&public(""), 10);
    let limit =
        |file| Reader::new().open(public(file)).unwrap().remove(0).limit.map(|limit| limit.bytes);
    assert_eq!(limit("gc_shenandoah.log.gz"), Some(8192.0 * MIB));
    assert_eq!(limit("gc_serial_debug.log.gz"), Some(2048.0 * MIB));
    assert_eq!(limit("llm_opt-125m_1s.csv.gz"), Some(16_698_884_096.0));
}

#[test]
fn a_limit_is_taken_only_where_it_bounds_the_metric() {
    let limit = |file| Reader::new().open(fixture("raw").join(file)).unwrap().remove(0).limit;
    assert_eq!(limit("gc_g1_cache.log.gz").unwrap().bytes, 48.0 * MIB);
    assert_eq!(limit("gc_zgc_late.log.gz").unwrap().bytes, 64.0 * MIB);
    for file in ["sar_r.txt", "sar_r_decimal_comma.txt", "sadf_d.csv", "sadf_j.json"] {
        assert_abs_diff_eq!(limit(file).unwrap().bytes / MIB, 24_102.0, epsilon = 20.0);
    }
    assert_eq!(limit("gc_parallel_late.log.gz").unwrap().bytes, 33.0 * MIB);
    for file in ["gc_parallel_warmup.log.gz", "jstat_gc_t_g1.txt", "pidstat_r.txt"] {
        assert_eq!(limit(file), None, "{file}");
    }
}

/// Checks that `text` holds exactly one series, with these `(seconds, bytes)` samples.
#[track_caller]
fn assert_reads(text: &str, samples: &[(f64, f64)]) {
    let read = Reader::new().parse(text).unwrap();
    assert_eq!(read.len(), 1);
    assert_eq!(read[0].series, Series::new(samples.iter().copied()).unwrap(), "{text}");
}

#[test]
fn other_gc_log_settings_are_read() {
    let samples = [(1.5, 3.0 * MIB), (2.5, 4.0 * MIB)];
    for text in [
        "[1500ms]\u{a0}GC(0) Pause Young 6M->3M(40M) 1ms\nhello\n[2500ms] GC(1) Pause Young 6M->4M(40M) 1ms",
        "[1970-01-01T00:00:01.500+0000][gc] GC(0) Pause Full 6M->3M(9M) 1ms\r\
         [1970-01-01T00:00:02.500+0000][gc] GC(1) Major Collection (Warmup) 6M(9%)->4M(6%) 0.1s",
        "1.500: [GC 6144K->3072K(9000K), 0.1 secs]\n2.500: [Full GC (Ergonomics)  6144K->4096K(9000K)]",
        "1.500: [GC (Allocation Failure) 1.501: [ParNew\nDesired survivor size 8 bytes\n\
         : 9K->1K(9K), 0.1 secs] 6144K->3072K(9000K), 0.1 secs]\n\
         2.500: [GC pause (young), 0.1 secs]\n   [GC Worker Start (ms): Min: 2.5]\n   \
         [Eden: 2.0M(2.0M)->0.0B(2.0M) Survivors: 0.0B->1024.0K Heap: 6.0M(9.0M)->4096.0K(9.0M)]",
        // The JVM was restarted, and its uptime with it.
        "[1.5s][gc] GC(0) Pause Young 6M->3M(9M)\n[0.5s][gc] GC(0) Pause Young 6M->4M(9M)",
    ] {
        let restarted = [samples[0], (2.0, samples[1].1)];
        assert_reads(text, if text.contains("[0.5s]") { &restarted } else { &samples });
    }
    let undated = Reader::new().parse("[GC 6144K->3072K(9000K), 0.1 secs]").unwrap_err();
    assert!(undated.to_string().contains("-XX:+PrintGCTimeStamps"));
}

#[test]
fn rotated_gc_logs_may_be_joined_in_any_order() {
    let part = |start: u32| -> String {
        (start..start + 20)
            .map(|at| format!("[{at}s][gc] GC({at}) Pause Young 99M->{at}M(99M)\n"))
            .collect()
    };
    let read = |starts: [u32; 3]| Reader::new().parse(&starts.map(part).concat()).unwrap();
    assert_eq!(read([41, 1, 21]), read([1, 21, 41]));
    assert_eq!(read([1, 1, 1])[0].series.span(), 59.0);
}

#[test]
fn other_reports_of_sar_and_a_cut_off_row_are_skipped() {
    let text = "Linux 6.1 (vm) \t01/02/27 \t_x86_64_\t(2 CPU)\n\n\
                10:00:00 CPU %user %nice\n10:00:01 all 1.0 2.0\n\n\
                10:00:00 kbmemfree kbmemused %memused\n10:00:01 5 1 10.00\n\
                10:00:02 LINUX RESTART (2 CPU)\n10:00:03 5 2.0M 10.00\n10:00:04 5 1";
    assert_reads(text, &[(0.0, 1024.0), (2.0, 2.0 * MIB)]);
}

#[test]
fn columns_and_units_are_found_by_name() {
    for text in [
        "seconds,bytes\n60,2097152\n30,\n0,1048576\n",
        "0,1048576\n60,2097152\n",
        "host;RSS (MiB);cpu %;Elapsed [min]\na;1;5;0\na;2;6;1\n",
        "timestamp,heapUsedKiB,heapTotalKiB\n2024-01-31 10:00,1024,9\n2024-01-31 10:01,2048,9\n",
        "elapsed,RSS (K)\n0 min,1024\n0.5 min,-1\n1 min,2048\n",
        "time,HEAPMIB\n0,1\n60,2\n",
        "TIMEMS,HEAPUSEDMIB\n0,1\n60000,2\n",
        "time,memory_mebibytes\n0,1\n60,2\n",
        "timestamp,rss_mib\n20240131235930,1\n20240201000030,2\n",
        "when,size\n10:00:00,1 MiB\n10:01:00,2048K\n",
        "time,alloc_mib,gpu_usage\n0,1,7\n60,2,9\n",
        "time (m),rss_mib\n0,1\n1,2\n",
        "elapsed_msec,rss_mib\n0,1\n60000,2\n",
        "time,rss_mib\n202401312359,1\n202402010000,2\n",
        "created_at,response_time,rss_mib\n2024-01-31 10:00,0.2,1\n2024-01-31 10:01,0.9,2\n",
        "when,time,rss_mib\n10:00:00,0.2,1\n10:00:30,0.9,\n10:01:00,0.1,2\n",
    ] {
        assert_reads(text, &[(0.0, MIB), (60.0, 2.0 * MIB)]);
    }
    for times in [["1700000000000", "1700000060000"], ["45322.5", "45322.500694444"]] {
        let text = format!("time,bytes\n{},1\n{},2\n", times[0], times[1]);
        assert_abs_diff_eq!(
            Reader::new().parse(&text).unwrap()[0].series.span(),
            60.0,
            epsilon = 1e-3
        );
    }
}

#[test]
fn days_count_however_they_are_written() {
    for text in [
        "date,time,rss\n2024-01-31,09:00:00,1\n2024-02-02,09:00:00,2\n",
        "Day,Time,rss\n2024-01-31,09:00:00,1\n2024-02-02,09:00:00,2\n",
        "date,rss\n20240131,1\n20240202,2\n",
    ] {
        assert_eq!(Reader::new().parse(text).unwrap()[0].series.span(), 172_800.0, "{text}");
    }
}

#[test]
fn processes_that_share_a_table_are_series_of_their_own() {
    let read = |text| -> Vec<_> {
        Reader::new()
            .parse(text)
            .unwrap()
            .into_iter()
            .map(|measured| (measured.name, measured.series.values()))
            .collect()
    };
    for text in [
        "time,pod,rss\n0,a,1\n1,b,5\n2,a,1\n3,b,6\n",
        "time,area,rss\n0,a,1\n2,a,1\n0,b,5\n2,b,6\n",
    ] {
        assert_eq!(
            read(text),
            [("rss of a".into(), vec![1.0, 1.0]), ("rss of b".into(), vec![5.0, 6.0])]
        );
    }
    for restarted_or_idle in [
        "time,pid,rss\n0,7,1\n1,7,5\n2,8,1\n3,8,6\n",
        "time,state,rss\n0,idle,1\n1,busy,5\n2,idle,1\n3,busy,6\n",
    ] {
        assert_eq!(read(restarted_or_idle), [("rss".into(), vec![1.0, 5.0, 1.0, 6.0])]);
    }
}

#[test]
fn numbered_processes_and_appended_runs_are_series_of_their_own() {
    let rows = |label: &str, size: usize| -> String {
        (0..20).map(|time| format!("{time},{label},{}\n", size + time)).collect()
    };
    let names = |rows: String| -> Vec<_> {
        let read = Reader::new().column("rss").parse(&format!("time,gpu,rss\n{rows}")).unwrap();
        read.into_iter().map(|measured| measured.name).collect()
    };
    assert_eq!(names(rows("0", 10) + &rows("1", 500)), ["rss of 0", "rss of 1"]);
    assert_eq!(names(rows("0", 10) + &rows("0", 500)), ["rss of run 1", "rss of run 2"]);
    assert_eq!(names(rows("0", 10).repeat(2)), ["rss"]);
    let coarse = (0..40).map(|row| format!("{},{},{row}\n", row / 2, row * 7 % 13));
    assert_eq!(names(coarse.collect()), ["rss"]);
}

#[test]
fn amounts_hours_and_dates_do_not_split_a_series() {
    let lengths = |header: &str, row: &dyn Fn(usize) -> String| -> Vec<_> {
        let rows: String = (0..48).map(|at| format!("{},{}\n", row(at), 900 + at)).collect();
        let read = Reader::new().parse(&format!("{header},rss_mb\n{rows}")).unwrap();
        read.iter().map(|measured| measured.series.samples().len()).collect()
    };
    for name in ["tests_run", "rps_target", "target"] {
        assert_eq!(lengths(&format!("time,{name}"), &|at| format!("{at},{}", at * 7 % 5)), [48]);
    }
    assert_eq!(lengths("time,worker_id", &|at| format!("{at},{}", at % 2)), [24, 24]);
    let two_days = |at| format!("2024-03-0{},{}", 1 + at / 24, at % 24);
    assert_eq!(lengths("date,hour", &two_days), [48]);
    assert_eq!(lengths("date,elapsed_s", &two_days), [24, 24]);
}

#[test]
fn a_limit_column_gets_the_unit_that_fits_and_a_peak_is_not_a_limit() {
    let limit = |text| Reader::new().parse(text).unwrap().remove(0).limit.map(|limit| limit.bytes);
    assert_eq!(limit("time,used_mib,limit\n0,1,8\n1,2,8\n"), Some(8.0 * MIB));
    assert_eq!(limit("time,used_mib,limit\n0,1,8388608\n1,2,8388608\n"), Some(8.0 * MIB));
    assert_eq!(limit("time,rss,max_rss\n0,1,2\n1,2,2\n"), None);
}

#[test]
fn a_column_that_would_be_misread_is_refused() {
    let free = "time,mem_free\n0,9\n1,8\n";
    for text in [
        free,
        "time,kbavail\n0,9\n1,8\n",
        "time,cpu %\n0,1\n1,2\n",
        "elapsed,rss\n00:59,1\n01:00,2\n",
        "time,RES\n0,990000\n1,1.1g\n",
    ] {
        assert!(matches!(Reader::new().parse(text), Err(FormatError::Column { .. })), "{text}");
    }
    let reply = r#"{"status": "success", "data": {"result": [
        {"metric": {"__name__": "node_memory_MemAvailable_bytes"}, "values": [[0, "9"]]}]}}"#;
    assert!(Reader::new().parse(reply).unwrap_err().to_string().contains("free memory"));
    let named = Reader::new().column("mem_free").parse(free).unwrap();
    assert_eq!(named[0].metric, "column mem_free, taken as bytes");
}

#[test]
fn an_ambiguous_column_or_format_is_an_error_that_names_the_choices() {
    let text = "time,rss,heap\n0,1,2\n1,3,4\n";
    let message = Reader::new().parse(text).unwrap_err().to_string();
    assert!(message.contains(r#"["rss", "heap"] with --column"#), "{message}");
    assert_eq!(Reader::new().column("HEAP").parse(text).unwrap()[0].series.values(), [2.0, 4.0]);

    let text = "a,b,rss\n0,1,2\n1,3,4\n";
    assert!(matches!(
        Reader::new().parse(text),
        Err(FormatError::WhichColumn { what: "times", .. })
    ));
    assert_eq!(Reader::new().time_column("b").parse(text).unwrap()[0].series.span(), 2.0);

    for text in [
        "Dear all,\nwell, it leaks\nso, there\n",
        "{\"a\": 1,\n\"b\": 2}",
        "a\nb, c\nd, e\nf, g, i\n",
    ] {
        let message = Reader::new().parse(text).unwrap_err().to_string();
        assert!(message.contains("CSV") && message.contains("jstat -gc"), "{message}");
    }
}

#[test]
fn a_recording_is_readable_at_every_length_and_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("watch.csv");
    let limit = Limit { bytes: 512.0 * MIB, source: "--limit".into() };
    let mut recording = Recording::create(&path, "PSS of the process", Some(&limit)).unwrap();
    for (seconds, bytes) in [(0.0, 1000.0), (1.001, 2000.0), (2.002, 3000.0)] {
        recording.push(Sample { seconds, bytes }).unwrap();
    }
    let path = Recording::create(&path, "", None).unwrap().older().unwrap().to_owned();
    assert!(path.ends_with("watch.csv.1"));

    let text = std::fs::read_to_string(&path).unwrap();
    for read in [Reader::new().open(&path), Reader::new().open(fixture("recording-v1.csv"))] {
        let read = read.unwrap().remove(0);
        assert_eq!((&*read.metric, read.limit.as_ref()), ("PSS of the process", Some(&limit)));
        assert_eq!(
            (read.series.values(), read.series.span()),
            (vec![1000.0, 2000.0, 3000.0], 2.002)
        );
    }
    assert_reads(&text[..text.len() - 2], &[(0.0, 1000.0), (1.001, 2000.0)]);
    let newer = Reader::new().parse(&text.replace("version 1", "version 2"));
    assert_eq!(newer, Err(FormatError::Newer { found: "2".into() }));
}

#[test]
fn the_table_of_sadf_may_be_saved_again() {
    let text = std::fs::read_to_string(fixture("raw/sadf_d.csv")).unwrap();
    let read = |text: &str| Reader::new().parse(text).map(|mut all| all.remove(0)).unwrap();
    let clean = read(&text);
    assert!(clean.limit.is_some());
    let with_units = text.replacen('\n', "\n;s;;-;-;-;%\n", 1);
    for saved in [text.replace(';', "\t"), text.to_uppercase(), with_units].map(|text| read(&text))
    {
        assert_eq!((&saved.series, &saved.limit), (&clean.series, &clean.limit));
    }
}

#[test]
fn sadf_restarts_and_comments_are_not_rows() {
    let text = std::fs::read_to_string(fixture("raw/sadf_d.csv")).unwrap();
    let mut lines: Vec<&str> = text.lines().collect();
    let events = ["vm;-1;2027-01-02 08:38:07 UTC;LINUX-RESTART\t(2 CPU)", lines[0]];
    lines.splice(3..3, events);
    assert_eq!(Reader::new().parse(&lines.join("\n")), Reader::new().parse(&text));
}

#[test]
fn a_bad_cell_in_the_column_of_the_limit_is_named() {
    for names in ["kbmemused,%memused", "used,limit"] {
        let error = Reader::new().parse(&format!("t,{names}\n0,5,50\n1,6,#REF!\n")).unwrap_err();
        assert!(error.to_string().starts_with("line 3"), "{error}");
    }
    assert_eq!(Reader::new().parse("t,used,limit\n0,5,max\n1,6,max\n").unwrap()[0].limit, None);
}
