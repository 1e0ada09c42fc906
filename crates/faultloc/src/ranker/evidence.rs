//! What is counted once for a spectrum, whichever of its failures are being explained.

use rayon::prelude::*;

use super::outline::Outline;
use crate::{LocateError, Outcome, Project, Spectrum, Test};

/// How much is known of the code. The same signal means something else in each case: the first line
/// of a unit may be that of a function or of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    FunctionsNamed,
    FilesNamed,
    WithProject,
}

pub(super) struct Evidence<'a> {
    pub(super) spectrum: &'a Spectrum,
    pub(super) project: Option<&'a Project>,
    pub(super) view: View,
    pub(super) outline: Outline,
    pub(super) passing: Tally,
}

/// How some tests divide over the elements.
pub(super) struct Tally {
    pub(super) tests: usize,
    /// For each element, the tests that ran it, and those that ran the next one too.
    counts: Vec<[u32; 2]>,
}

impl Tally {
    pub(super) fn of(tests: &[&Test], outline: &Outline) -> Self {
        let elements = outline.next.len();
        let count = |tests: &[&Test]| {
            let (mut counts, mut last_seen, mut covered) =
                (vec![[0_u32; 2]; elements], vec![0; elements], Vec::new());
            for (stamp, test) in (1_u32..).zip(tests) {
                covered.clear();
                test.covered().for_each(|element| covered.push(element));
                covered.iter().for_each(|&element| last_seen[element] = stamp);
                for &element in &covered {
                    counts[element][0] += 1;
                    counts[element][1] += u32::from(last_seen[outline.next[element]] == stamp);
                }
            }
            counts
        };
        let add = |mut sums: Vec<[u32; 2]>, more: Vec<[u32; 2]>| {
            sums.as_flattened_mut()
                .iter_mut()
                .zip(more.as_flattened())
                .for_each(|(sum, more)| *sum += more);
            sums
        };
        let share = tests.len().div_ceil(rayon::current_num_threads().min(8)).max(2000);
        let counts = tests.par_chunks(share).map(count).reduce_with(add);
        Self { tests: tests.len(), counts: counts.unwrap_or_else(|| vec![[0; 2]; elements]) }
    }

    pub(super) fn ran(&self, element: usize) -> f64 {
        self.counts[element][0].into()
    }

    pub(super) fn went_on(&self, element: usize) -> f64 {
        self.counts[element][1].into()
    }
}

impl<'a> Evidence<'a> {
    pub(super) fn gather(
        spectrum: &'a Spectrum,
        project: Option<&'a Project>,
    ) -> Result<Self, LocateError> {
        spectrum.check_rankable()?;
        if project.is_some_and(|project| !project.fits(spectrum)) {
            return Err(LocateError::OtherProject);
        }
        let outline = Outline::of(spectrum, project);
        let passing: Vec<_> =
            spectrum.tests().iter().filter(|test| test.outcome() == Outcome::Passed).collect();
        let view = match project {
            Some(_) => View::WithProject,
            None if spectrum.elements().any(|name| name.contains(['#', '('])) => {
                View::FunctionsNamed
            }
            None => View::FilesNamed,
        };
        Ok(Self { spectrum, project, view, passing: Tally::of(&passing, &outline), outline })
    }
}
