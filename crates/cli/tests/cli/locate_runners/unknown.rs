//! The plain run of a command that is no known runner.

use std::process::Stdio;

use super::{Project, wait_until};

fn project_with_script(script: &str) -> Project {
    let project = Project::new("python");
    project.append("check.sh", script);
    project
}

#[test]
fn any_command_gets_its_verdict_and_advice_on_a_ranking() {
    let project = project_with_script("printf '\\033[31mchecking\\033[0m'; exit $1");
    let green = project.agrees_with_plain_run(0, "sh check.sh 0");
    assert_eq!(green.stderr, "checking\n");
    let red = project.agrees_with_plain_run(1, "sh check.sh 7").stdout;
    assert!(red.contains("--runner") && red.contains("--coverage"), "{red}");
    assert_eq!(project.locate(1, "--quiet -- sh check.sh 1").stderr, "");
    assert!(project.locate(2, "-- ./missing").stderr.contains("cannot start"));
}

#[test]
fn a_budget_leaves_the_verdict_open_and_a_timeout_fails() {
    let project = project_with_script("echo $$ > \"$NOTES/shell\"; exec sleep 600");
    assert_eq!(project.json(3, "--budget 200ms -- sh check.sh")["verdict"], "undecided");
    project.assert_process_ends("shell");
    assert_eq!(project.json(1, "--timeout 200ms -- sh check.sh")["verdict"], "failed");
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_survives_ctrl_c_or_a_kill() {
    let script = "setsid sh -c 'sleep 600 & echo $! > \"$NOTES/daemon\"'\necho $$ > \"$NOTES/shell\"\nexec sleep 600";
    for (signal, status) in [("INT", Some(130)), ("KILL", None)] {
        let project = project_with_script(script);
        let mut run = project.command("-- sh check.sh").stdout(Stdio::null()).spawn().unwrap();
        wait_until(|| project.0.path().join("shell").metadata().is_ok_and(|note| note.len() > 0));
        project.run_tool(&["sh", "-c", &format!("kill -{signal} {}", run.id())]);
        assert_eq!(run.wait().unwrap().code(), status);
        project.assert_process_ends("shell");
        project.assert_process_ends("daemon");
    }
}

#[test]
fn a_process_that_keeps_the_output_open_does_not_hold_up_the_verdict() {
    let project = project_with_script("sleep 600 &\necho $! > \"$NOTES/left\"");
    project.locate(0, "-- sh check.sh");
    project.assert_process_ends("left");
}
