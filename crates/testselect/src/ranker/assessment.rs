//! The tests of one build, in order, with what must run whatever the goal.

use super::Memory;
use super::features::{Described, describe};
use super::model::normalize;
use crate::Change;
use crate::names::{NameIndex, is_build_file};

/// A test is overdue after this many builds without a run, and up to twice as many.
const PATIENCE: u32 = 25;

/// Why a test always runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Must {
    New,
    Edited,
    JustFailed,
    Overdue,
}

/// Each list has an entry for each of `tests`.
#[derive(Debug)]
pub(crate) struct Assessment {
    pub tests: Vec<u32>,
    pub described: Described,
    pub musts: Vec<Option<Must>>,
    /// The position of a changed lock or build file.
    pub build_file: Option<usize>,
    /// Each test's share of the risk.
    pub shares: Vec<f32>,
    /// Its share of the risk over its share of the time.
    pub lifts: Vec<f32>,
}

impl Memory {
    /// Tests differ in their patience, so that they do not all fall due in one build.
    pub(crate) fn is_overdue(&self, names: &NameIndex, test: u32) -> bool {
        let patience = PATIENCE + (names.hash(test) % u64::from(PATIENCE)) as u32;
        self.builds.saturating_sub(self.record(test).last_listed) >= patience
    }

    /// The tests that are not overdue, in rising order.
    pub(super) fn current_tests(&mut self, names: &NameIndex) -> Vec<u32> {
        let all = || (0..self.records.len() as u32).collect();
        let mut current = self.current.take().unwrap_or_else(all);
        current.retain(|&test| !self.is_overdue(names, test));
        current.sort_unstable();
        current.dedup();
        self.current.insert(current).clone()
    }

    /// Call this before the records of `tests` are brought up to date.
    pub(super) fn note_as_current(&mut self, tests: &[u32]) {
        let may_be_missing = |&&test: &&u32| match self.records[test as usize].last_listed {
            0 => true,
            last => self.builds.saturating_sub(last) >= PATIENCE,
        };
        if let Some(current) = &mut self.current {
            current.extend(tests.iter().filter(may_be_missing));
        }
    }

    pub(crate) fn assess(&self, names: &NameIndex, change: &Change, tests: Vec<u32>) -> Assessment {
        let described = describe(self, names, &change.paths, &tests);
        let red_here = self.branches.red_on(&change.branch);
        let must = |(&test, edited): (&u32, &Option<u32>)| {
            let record = self.record(test);
            if record.last_listed == 0 {
                Some(Must::New)
            } else if record.red || red_here.binary_search(&test).is_ok() {
                Some(Must::JustFailed)
            } else if edited.is_some() {
                Some(Must::Edited)
            } else if record.last_run < record.last_listed || self.is_overdue(names, test) {
                // A test that was skipped last time may have been switched on since.
                Some(Must::Overdue)
            } else {
                None
            }
        };
        let musts = tests.iter().zip(&described.edited).map(must).collect();
        let mut shares = self.model.shares(&described.rows);
        for (share, &test) in shares.iter_mut().zip(&tests) {
            *share *= 1.0 - self.record(test).flakiness();
        }
        let build_file = change.paths.iter().position(|path| is_build_file(path));
        let mut assessment = Assessment {
            tests,
            described,
            musts,
            build_file,
            shares: Vec::new(),
            lifts: Vec::new(),
        };
        assessment.set_risks(shares);
        assessment
    }
}

impl Assessment {
    /// Takes positive `risks` of any scale.
    pub(crate) fn set_risks(&mut self, mut risks: Vec<f32>) {
        normalize(&mut risks);
        let (total, seconds) = (self.total_seconds() as f32, &self.described.seconds);
        self.lifts =
            risks.iter().zip(seconds).map(|(share, seconds)| share * total / seconds).collect();
        self.shares = risks;
    }

    pub(crate) fn total_seconds(&self) -> f64 {
        self.described.seconds.iter().copied().map(f64::from).sum()
    }

    /// Positions in `tests`, by falling risk per second.
    pub(crate) fn order(&self, names: &NameIndex) -> Vec<u32> {
        // Positive floats sort as their bits do.
        let key = |(row, (lift, &test)): (usize, (&f32, &u32))| {
            (u64::from(!lift.to_bits()) << 32 | names.hash(test) >> 32, row as u32)
        };
        let mut keyed: Vec<(u64, u32)> =
            self.lifts.iter().zip(&self.tests).enumerate().map(key).collect();
        keyed.sort_unstable_by_key(|&(key, _)| key);
        keyed.into_iter().map(|(_, row)| row).collect()
    }
}
