//! The control group that limits a process's memory, in version 1 or 2.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::process::field;

/// Version 1 writes "no limit" as a number near 2^63.
const UNLIMITED: u64 = 1 << 60;

/// What a version calls things.
#[derive(Debug)]
struct Names {
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    inactive_file: &'static str,
    #[cfg_attr(not(all(feature = "suite", unix)), expect(dead_code))]
    active_file: &'static str,
}

const V1: Names = Names {
    mount: "memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    inactive_file: "total_inactive_file",
    active_file: "total_active_file",
};
const V2: Names = Names {
    mount: "",
    limit: "memory.max",
    usage: "memory.current",
    inactive_file: "inactive_file",
    active_file: "active_file",
};

#[derive(Debug)]
pub(crate) struct Cgroup {
    folder: PathBuf,
    names: &'static Names,
    pub limit: u64,
}

impl Cgroup {
    /// Of the groups around `pid`, the one with the lowest limit, if any has one.
    pub(crate) fn limiting(pid: u32) -> Option<Self> {
        let memberships = fs::read_to_string(format!("/proc/{pid}/cgroup")).ok()?;
        Self::find(Path::new("/sys/fs/cgroup"), &memberships)
    }

    fn find(root: &Path, memberships: &str) -> Option<Self> {
        let path_for = |controller: &str| {
            memberships.lines().find_map(|line| {
                let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
                controllers.split(',').any(|name| name == controller).then_some(path)
            })
        };
        let (names, path) = [&V1, &V2].into_iter().find_map(|v| Some((v, path_for(v.mount)?)))?;
        // A container sees its own group at the root, under whatever path it is told.
        let limited = Path::new(path).ancestors().filter_map(|path| {
            let folder = root.join(names.mount).join(path);
            let limit =
                number(&folder.join(names.limit)).ok().filter(|&limit| limit < UNLIMITED)?;
            Some(Self { folder, names, limit })
        });
        limited.min_by_key(|group| group.limit)
    }

    pub(crate) fn limit_file(&self) -> PathBuf {
        self.folder.join(self.names.limit)
    }

    /// Memory in use, less the file cache that the kernel would drop first.
    pub(crate) fn working_set(&self) -> io::Result<u64> {
        let stat = fs::read_to_string(self.folder.join("memory.stat"))?;
        let inactive = field(&stat, self.names.inactive_file).unwrap_or(0);
        Ok(number(&self.folder.join(self.names.usage))?.saturating_sub(inactive))
    }

    /// Memory in use, less all file cache. The kernel kills a process when this reaches the limit.
    #[cfg(all(feature = "suite", unix))]
    pub(crate) fn unreclaimable(&self) -> io::Result<u64> {
        let stat = fs::read_to_string(self.folder.join("memory.stat"))?;
        let cache = [self.names.inactive_file, self.names.active_file]
            .map(|key| field(&stat, key).unwrap_or(0));
        Ok(number(&self.folder.join(self.names.usage))?.saturating_sub(cache.iter().sum()))
    }

    /// Whether the group and those under it have no processes but `pids`.
    pub(crate) fn holds_only(&self, pids: &HashSet<u32>) -> bool {
        holds_only(&self.folder, pids).unwrap_or(false)
    }
}

fn holds_only(folder: &Path, pids: &HashSet<u32>) -> io::Result<bool> {
    let members = fs::read_to_string(folder.join("cgroup.procs"))?;
    let mut only = members.lines().all(|pid| pid.parse().is_ok_and(|pid| pids.contains(&pid)));
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        only = only && (!entry.file_type()?.is_dir() || holds_only(&entry.path(), pids)?);
    }
    Ok(only)
}

fn number(file: &Path) -> io::Result<u64> {
    fs::read_to_string(file)?.trim().parse().map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hierarchy(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        root
    }

    #[test]
    fn version_2_compares_the_limiting_group_with_its_own_working_set() {
        let root = hierarchy(&[
            ("pod/memory.max", "1000\n"),
            ("pod/memory.current", "700\n"),
            ("pod/memory.stat", "active_file 50\ninactive_file 200\n"),
            ("pod/cgroup.procs", ""),
            ("pod/app/memory.max", "max\n"),
            ("pod/app/cgroup.procs", "7\n8\n"),
        ]);
        let group = Cgroup::find(root.path(), "0::/pod/app\n").unwrap();
        assert_eq!((group.limit, group.working_set().unwrap()), (1000, 500));
        #[cfg(unix)]
        assert_eq!(group.unreclaimable().unwrap(), 450);
        assert!(group.holds_only(&[7, 8].into()) && !group.holds_only(&[7].into()));
        assert!(Cgroup::find(root.path(), "0::/other\n").is_none());
    }

    #[test]
    fn version_1_is_found_at_the_root_of_a_container() {
        let root = hierarchy(&[
            ("memory/memory.limit_in_bytes", "1000\n"),
            ("memory/memory.usage_in_bytes", "700\n"),
            ("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 100\n"),
        ]);
        let memberships = "4:cpu,memory:/docker/abc\n0::/\n";
        assert_eq!(Cgroup::find(root.path(), memberships).unwrap().working_set().unwrap(), 600);
        let unlimited = hierarchy(&[("memory/memory.limit_in_bytes", "9223372036854771712\n")]);
        assert!(Cgroup::find(unlimited.path(), memberships).is_none());
    }
}
