//! A process and its descendants, as `/proc` shows them.

use std::collections::HashMap;
use std::{fs, io};

/// Some fields of `/proc/PID/stat`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(all(feature = "suite", unix)), allow(dead_code))]
pub(super) struct Stat {
    pub(super) pid: u32,
    parent: u32,
    group: u32,
    pub(super) session: u32,
    /// The start time. Ids are reused, so only the two together identify a process.
    pub(super) started: u64,
    resident_pages: u64,
}

impl Stat {
    /// Returns `None` if the process has ended, even if nobody has waited for it yet.
    pub(super) fn of(pid: u32) -> Option<Self> {
        Self::parse(pid, &String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/stat")).ok()?))
    }

    /// Lists the running processes of the system.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        numbered_entries("/proc").filter_map(Self::of)
    }

    fn parse(pid: u32, text: &str) -> Option<Self> {
        // The program's name comes in brackets before the fields, and may hold anything.
        let fields: Vec<&str> = text.rsplit_once(')')?.1.split_whitespace().collect();
        // The fields are numbered as in the manual page proc_pid_stat(5).
        let number = |field: usize| fields.get(field - 3)?.parse::<u64>().ok();
        let threads = number(20)?;
        if matches!(fields[0], "Z" | "X") && threads <= 1 {
            return None;
        }
        Some(Self {
            pid,
            parent: number(4)? as u32,
            group: number(5)? as u32,
            session: number(6)? as u32,
            started: number(22)?,
            resident_pages: number(24)?,
        })
    }
}

fn numbered_entries(folder: &str) -> impl Iterator<Item = u32> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// A process and its descendants. Without `/proc` it is always empty.
#[derive(Debug)]
pub(crate) struct Tree {
    root: u32,
    /// The process group whose members all belong here.
    group: Option<u32>,
    /// If this is set, a process in any other session does not belong here.
    session: Option<u32>,
    /// A member that loses its parent stays a member.
    members: HashMap<u32, Stat>,
}

impl Tree {
    /// The tree under `root`, which is empty if there is no such process.
    pub(crate) fn under(root: u32) -> Self {
        let members = Stat::of(root).map(|stat| (root, stat)).into_iter().collect();
        Self { root, group: None, session: None, members }
    }

    /// The tree under a process that we made the leader of a new group.
    pub(super) fn of_group(leader: u32) -> Self {
        Self { group: Some(leader), ..Self::under(leader) }
    }

    pub(crate) fn root_runs(&self) -> bool {
        Stat::of(self.root).is_some_and(|stat| self.contains(&stat))
    }

    fn contains(&self, process: &Stat) -> bool {
        self.members.get(&process.pid).is_some_and(|member| member.started == process.started)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub(crate) fn pids(&self) -> impl Iterator<Item = u32> {
        self.members.keys().copied()
    }

    #[cfg(unix)]
    pub(super) fn pids_outside_group(&self) -> impl Iterator<Item = u32> {
        self.members.values().filter(|stat| Some(stat.group) != self.group).map(|stat| stat.pid)
    }

    /// Drops the members that have ended, and adds new descendants. This process is never one.
    pub(crate) fn refresh(&mut self) {
        let mut found = Vec::new();
        let mut children = HashMap::<u32, Vec<Stat>>::new();
        for stat in Stat::all() {
            let is_this_process = stat.pid == std::process::id() && stat.pid != self.root;
            if is_this_process || self.session.is_some_and(|session| session != stat.session) {
                continue;
            }
            if self.contains(&stat) || self.group == Some(stat.group) {
                found.push(stat);
            } else {
                children.entry(stat.parent).or_default().push(stat);
            }
        }
        self.members.clear();
        while let Some(stat) = found.pop() {
            self.members.insert(stat.pid, stat);
            found.extend(children.remove(&stat.pid).into_iter().flatten());
        }
    }

    /// The members' proportional set sizes, in memory or swapped out. Each page is divided among the
    /// processes that share it, so the sum counts it once.
    pub(crate) fn memory(&self) -> io::Result<u64> {
        let mut kib = 0;
        for &pid in self.members.keys() {
            match rollup(pid) {
                Ok(text) => {
                    kib +=
                        ["Pss:", "SwapPss:"].iter().filter_map(|key| field(&text, key)).sum::<u64>()
                }
                // A descendant may be a set-user-ID helper, and any member may have just ended.
                Err(error)
                    if pid == self.root && error.kind() == io::ErrorKind::PermissionDenied =>
                {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        Ok(1024 * kib)
    }
}

#[cfg(all(feature = "suite", unix))]
pub(crate) struct Child {
    pub(crate) pid: u32,
    /// The file name of the parent's program.
    pub(crate) parent_program: String,
    /// Its own command line.
    pub(crate) words: Vec<String>,
}

#[cfg(all(feature = "suite", unix))]
impl Tree {
    /// From now on, leaves out the daemons: the descendants that have started a session of their own.
    pub(crate) fn exclude_daemons(&mut self) {
        self.session = Stat::of(std::process::id()).map(|this| this.session);
    }

    /// The sum of the members' resident sizes at the last refresh. It counts shared pages repeatedly,
    /// but is far cheaper than [`memory`](Self::memory).
    pub(crate) fn resident_bytes(&self) -> u64 {
        let pages: u64 = self.members.values().map(|stat| stat.resident_pages).sum();
        pages * rustix::param::page_size() as u64
    }

    /// The members whose parent is a member too.
    pub(crate) fn children(&self) -> Vec<Child> {
        let mut command_lines = HashMap::<u32, Vec<String>>::new();
        for pid in self.pids() {
            if let Ok(bytes) = fs::read(format!("/proc/{pid}/cmdline")) {
                let words = String::from_utf8_lossy(&bytes).split('\0').map(Into::into).collect();
                command_lines.insert(pid, words);
            }
        }
        let describe = |stat: &Stat| {
            let parent_path = command_lines.get(&stat.parent)?.first()?;
            Some(Child {
                pid: stat.pid,
                parent_program: parent_path.rsplit('/').next()?.into(),
                words: command_lines.get(&stat.pid)?.clone(),
            })
        };
        self.members.values().filter_map(describe).collect()
    }

    /// The ids of the members' threads, from the oldest process on.
    pub(crate) fn threads(&self) -> Vec<u32> {
        let mut members: Vec<&Stat> = self.members.values().collect();
        members.sort_by_key(|stat| (stat.started, stat.pid));
        members
            .iter()
            .flat_map(|stat| numbered_entries(&format!("/proc/{}/task", stat.pid)))
            .collect()
    }
}

/// The sums over a process's mappings. Once its first thread has ended, only the others show them.
fn rollup(pid: u32) -> io::Result<String> {
    fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).or_else(|error| {
        let mut threads = fs::read_dir(format!("/proc/{pid}/task"))?.flatten();
        let read = |thread: fs::DirEntry| fs::read_to_string(thread.path().join("smaps_rollup"));
        threads.find_map(|thread| read(thread).ok()).ok_or(error)
    })
}

/// The number after `key` in the kernel's lines of keys and values.
pub(crate) fn field(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|word| *word == key).and_then(|_| words.next()?.parse().ok())
    })
}

#[cfg(test)]
mod tests {
    use faultwise_core::strategies::{damaged, seeded};

    use super::*;

    const FIELDS: &str = ") S 5 6 6 0 -1 4194304 80 0 0 0 0 0 0 0 20 0 1 0 777 5681152 224\n";

    proptest::proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn a_program_may_have_any_name(name in damaged(["sleep", FIELDS])) {
            let name = String::from_utf8_lossy(&name);
            _ = (Stat::parse(7, &name), field(&name, "S"));
            let stat = Stat::parse(7, &format!("7 ({name}{FIELDS}")).unwrap();
            assert_eq!((stat.parent, stat.group, stat.started), (5, 6, 777));
        }
    }
}
