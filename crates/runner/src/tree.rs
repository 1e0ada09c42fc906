//! A process and its descendants, as `/proc` shows them.

use std::collections::{HashMap, HashSet};
use std::{fs, io};

/// The fields of `/proc/PID/stat` that place a process.
struct Stat {
    pid: u32,
    parent: u32,
    group: u32,
    /// With the id, this names a process for good: ids are used again.
    started: u64,
}

impl Stat {
    /// `None` if the process has ended, even if nobody has waited for it yet.
    fn of(pid: u32) -> Option<Self> {
        Self::parse(pid, &String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/stat")).ok()?))
    }

    fn parse(pid: u32, text: &str) -> Option<Self> {
        // The program's name comes in brackets before the fields, and may hold anything.
        let fields: Vec<&str> = text.rsplit_once(')')?.1.split_whitespace().collect();
        let number = |field: usize| fields.get(field - 3)?.parse::<u64>().ok();
        let ended = matches!(*fields.first()?, "Z" | "X") && number(20)? <= 1;
        let (parent, group, started) = (number(4)? as u32, number(5)? as u32, number(22)?);
        (!ended).then_some(Self { pid, parent, group, started })
    }
}

#[derive(Debug)]
pub(crate) struct Tree {
    root: u32,
    /// The process group whose members all belong here.
    group: Option<u32>,
    /// When each member started. One that loses its parent stays a member.
    members: HashMap<u32, u64>,
}

impl Tree {
    /// The tree under `root`, which is empty if there is no such process.
    pub(crate) fn under(root: u32) -> Self {
        let members = Stat::of(root).map(|stat| (root, stat.started)).into_iter().collect();
        Self { root, group: None, members }
    }

    /// The tree under a process that we made the leader of a new group.
    pub(crate) fn of_group(leader: u32) -> Self {
        Self { group: Some(leader), ..Self::under(leader) }
    }

    pub(crate) fn root_runs(&self) -> bool {
        Stat::of(self.root).is_some_and(|stat| self.members.get(&self.root) == Some(&stat.started))
    }

    pub(crate) fn pids(&self) -> HashSet<u32> {
        self.members.keys().copied().collect()
    }

    /// Drops the members that have ended, and adds new descendants. The watcher is never one.
    pub(crate) fn refresh(&mut self) {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let (mut found, mut children) = (Vec::new(), HashMap::<u32, Vec<Stat>>::new());
        for stat in
            pids.filter(|&pid| pid != std::process::id() || pid == self.root).filter_map(Stat::of)
        {
            if self.members.get(&stat.pid) == Some(&stat.started) || self.group == Some(stat.group)
            {
                found.push(stat);
            } else {
                children.entry(stat.parent).or_default().push(stat);
            }
        }
        self.members.clear();
        while let Some(stat) = found.pop() {
            self.members.insert(stat.pid, stat.started);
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
