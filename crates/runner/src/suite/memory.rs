//! Tells when the machine, or our control group, is about to run out of memory. This needs Linux.

use std::fs;

use crate::cgroup::Cgroup;
use crate::process::field;

/// Memory is low when less than this share of it is left.
const MIN_FREE_SHARE: f64 = 0.05;

#[derive(Debug)]
pub(super) struct MemoryGuard {
    cgroup: Option<Cgroup>,
}

/// An amount of memory, in bytes.
#[derive(Clone, Copy, Debug)]
struct Supply {
    total: u64,
    free: u64,
}

impl Supply {
    fn is_low(&self) -> bool {
        (self.free as f64) < MIN_FREE_SHARE * self.total as f64
    }
}

impl MemoryGuard {
    pub(super) fn new() -> Self {
        Self { cgroup: Cgroup::limiting(std::process::id()) }
    }

    pub(super) fn is_low(&self) -> bool {
        self.low_total().is_some()
    }

    /// If memory is low, returns how much there is in all.
    pub(super) fn low_total(&self) -> Option<u64> {
        let supplies = [machine_supply(), self.cgroup.as_ref().and_then(cgroup_supply)];
        supplies.into_iter().flatten().find(Supply::is_low).map(|supply| supply.total)
    }
}

fn machine_supply() -> Option<Supply> {
    let text = fs::read_to_string("/proc/meminfo").ok()?;
    let bytes = |key| field(&text, key).map(|kib| 1024 * kib);
    Some(Supply { total: bytes("MemTotal:")?, free: bytes("MemAvailable:")? + bytes("SwapFree:")? })
}

fn cgroup_supply(cgroup: &Cgroup) -> Option<Supply> {
    Some(Supply {
        total: cgroup.limit,
        free: cgroup.limit.saturating_sub(cgroup.unreclaimable().ok()?),
    })
}
