//! Real processes, watched and ended.

use std::fs;
use std::process::Command;
use std::time::Duration;

use faultwise_runner::{Cancel, Fate, Metric, Silent, Target, Watch, WatchError, Watching};

const MB: u64 = 1_000_000;

fn settings() -> Watch {
    Watch::new().every(Duration::from_millis(10)).metric(Metric::Process)
}

fn shell(script: &str, folder: &tempfile::TempDir) -> Watching {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(folder);
    settings().duration(Duration::from_secs(60)).start(Target::Command(command)).unwrap()
}

/// The first reading made after the script has created the file `ready`.
fn when_ready(watching: &mut Watching, folder: &tempfile::TempDir) -> u64 {
    loop {
        let ready = folder.path().join("ready").exists();
        let reading = watching.next_reading(&Silent).unwrap().expect("the script ended");
        if ready {
            return reading.bytes;
        }
    }
}

fn runs(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn children_count_and_the_pages_they_share_count_once() {
    let folder = tempfile::tempdir().unwrap();
    // A grandchild holds 30 MB, and shares it with the three subshells that it forks.
    let script = "(x=$(head -c 30000000 /dev/zero | tr '\\0' a)
                   for i in 1 2 3; do (sleep 60; :) & done; : > ready; wait) & wait";
    let bytes = when_ready(&mut shell(script, &folder), &folder);
    assert!((30 * MB..100 * MB).contains(&bytes), "{bytes}");
}

#[test]
fn a_process_whose_first_thread_has_ended_still_has_its_memory() {
    let folder = tempfile::tempdir().unwrap();
    let program = r#"
        #include <pthread.h>
        #include <stdio.h>
        #include <unistd.h>
        void *outlive(void *first) {
            pthread_join((pthread_t)first, 0); usleep(50000); fopen("ready", "w"); sleep(60); return 0;
        }
        int main() { pthread_t t; pthread_create(&t, 0, outlive, (void *)pthread_self()); pthread_exit(0); }
    "#;
    fs::write(folder.path().join("main.c"), program).unwrap();
    assert!(when_ready(&mut shell("cc -pthread main.c && exec ./a.out", &folder), &folder) > 0);
}

#[test]
fn a_cancelled_watch_leaves_no_descendant_even_outside_the_group() {
    let folder = tempfile::tempdir().unwrap();
    let script =
        "(sleep 60 & echo $! > pids); setsid sleep 60 & echo $! $$ >> pids; : > ready; wait";
    let mut watching = shell(script, &folder);
    when_ready(&mut watching, &folder);
    let pids = fs::read_to_string(folder.path().join("pids")).unwrap();
    assert_eq!(pids.split_whitespace().filter(|pid| runs(pid)).count(), 3);

    let cancel = Cancel::new();
    cancel.cancel();
    assert_eq!(watching.next_reading(&cancel).unwrap(), None);
    assert_eq!(watching.finish().unwrap(), Fate::StillRunning);
    assert!(!pids.split_whitespace().any(runs));
}

#[test]
fn a_child_that_ignores_the_request_to_end_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let mut watching = shell("trap '' TERM; sleep 600 & echo $! > pid; : > ready; wait", &folder);
    when_ready(&mut watching, &folder);
    drop(watching);
    assert!(!runs(fs::read_to_string(folder.path().join("pid")).unwrap().trim()));
}

#[test]
fn a_command_that_ends_gives_its_status() {
    let folder = tempfile::tempdir().unwrap();
    let mut watching = shell("exit 7", &folder);
    while watching.next_reading(&Silent).unwrap().is_some() {}
    assert!(matches!(watching.finish(), Ok(Fate::Exited(status)) if status.code() == Some(7)));
}

#[test]
fn a_process_given_by_id_outlives_its_watch() {
    let mut process = Command::new("sleep").arg("60").spawn().unwrap();
    let brief = settings().duration(Duration::from_millis(30));
    let mut watching = brief.start(Target::Pid(process.id())).unwrap();
    let readings = std::iter::from_fn(|| watching.next_reading(&Silent).unwrap()).count();
    assert!((1..=4).contains(&readings));
    assert_eq!(watching.finish().unwrap(), Fate::StillRunning);
    assert_eq!(process.try_wait().unwrap(), None);

    let mut watching = settings().start(Target::Pid(process.id())).unwrap();
    process.kill().unwrap();
    process.wait().unwrap();
    assert_eq!(watching.next_reading(&Silent).unwrap(), None);
    assert_eq!(watching.finish().unwrap(), Fate::Gone);
}

#[test]
fn what_cannot_be_watched_is_an_error() {
    let missing = || Target::Command(Command::new("no-such-program"));
    assert!(matches!(settings().start(missing()), Err(WatchError::Start { .. })));
    assert!(matches!(settings().start(Target::Pid(u32::MAX)), Err(WatchError::NoProcess { .. })));
    let hasty = settings().every(Duration::ZERO);
    assert!(matches!(hasty.start(missing()), Err(WatchError::Setting(_))));
}
