//! Ends our process groups if this process is killed.
//!
//! No code of ours runs after SIGKILL, so a shell does it. The shell reads the current list of groups
//! from a pipe, which the system closes when we end. If the last list was not empty, the shell ends
//! those groups, and on Linux each process that has our [`marker`] in its environment.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

/// The environment variable that marks our descendants. Its value starts with the [`marker`].
pub(super) const MARKER_VARIABLE: &str = "FAULTWISE_RUN";

const SCRIPT: &str = r#"
groups=
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for signal in TERM KILL; do
    kill -s $signal -- $groups
    for file in $(grep -lF "$1" /proc/[0-9]*/environ); do
        pid=${file#/proc/}
        kill -s $signal "${pid%/environ}"
    done
    [ $signal = KILL ] || sleep 1
done
"#;

struct Watchdog {
    /// This is `None` if the system has no shell.
    shell: Option<Child>,
    groups: BTreeSet<u32>,
}

static WATCHDOG: LazyLock<Mutex<Watchdog>> = LazyLock::new(|| {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT, "watchdog", &format!("{MARKER_VARIABLE}={}", marker())]);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, it survives a signal to ours.
    shell.process_group(0).current_dir("/").env_remove(MARKER_VARIABLE);
    Mutex::new(Watchdog { shell: shell.spawn().ok(), groups: BTreeSet::new() })
});

/// Returns a text that no other process on this system has.
pub(super) fn marker() -> &'static str {
    static MARKER: LazyLock<String> = LazyLock::new(|| {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        format!("{}-{}-", std::process::id(), time.as_nanos())
    });
    &MARKER
}

/// Starts the shell, unless it runs.
pub(super) fn start() {
    LazyLock::force(&WATCHDOG);
}

pub(super) fn add_group(id: u32) {
    update(|groups| groups.insert(id));
}

pub(super) fn remove_group(id: u32) {
    update(|groups| groups.remove(&id));
}

fn update(change: impl FnOnce(&mut BTreeSet<u32>) -> bool) {
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    change(&mut watchdog.groups);
    let list: String = watchdog.groups.iter().map(|id| format!("-{id} ")).collect();
    if let Some(Child { stdin: Some(pipe), .. }) = &mut watchdog.shell {
        // If someone has killed the shell, the groups still end when they are dropped.
        _ = pipe.write_all(format!("{list}\n").as_bytes());
    }
}
