//! Ranking functions or files instead of lines.

use crate::ranker::split_name;
use crate::{LocateError, Method, Place, Project, Ranking, Spectrum, SpectrumError};

/// What is ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// Functions. With a project, each is named `PATH#NAME:FIRST_LINE`.
    Function,
    /// Files.
    File,
}

/// A spectrum of functions or files.
#[derive(Clone, Debug, PartialEq)]
pub struct Coarse {
    spectrum: Spectrum,
    /// The function or file of each line.
    owners: Vec<usize>,
}

impl Coarse {
    /// Gathers the elements of `lines`. Without a project, a name `FILE#FUNCTION:LINE` tells both.
    ///
    /// # Errors
    /// Never for a spectrum that is within its limits.
    pub fn new(
        lines: &Spectrum,
        project: Option<&Project>,
        grain: Grain,
    ) -> Result<Self, SpectrumError> {
        let mut spectrum = Spectrum::new();
        let owner = |(element, name)| {
            let owner = split_name(name).map_or(name, |(owner, _)| owner);
            let function = project
                .and_then(|project| project.place(element))
                .and_then(|Place { file, line }| file.function(line));
            match (grain, function) {
                (Grain::Function, Some((function, first))) => {
                    spectrum.add_element(format!("{owner}#{function}:{first}"))
                }
                (Grain::Function, None) => spectrum.add_element(owner),
                (Grain::File, _) => {
                    spectrum.add_element(owner.split_once('#').map_or(owner, |(file, _)| file))
                }
            }
        };
        let owners: Vec<usize> =
            lines.elements().enumerate().map(owner).collect::<Result<_, _>>()?;
        for test in lines.tests() {
            spectrum.add_test(
                test.name(),
                test.outcome(),
                test.covered().map(|line| owners[line]),
            )?;
        }
        Ok(Self { spectrum, owners })
    }

    /// The functions or files, and the tests that ran any line of each.
    pub fn spectrum(&self) -> &Spectrum {
        &self.spectrum
    }

    /// Ranks them from a ranking of their `lines` by `method`: by the sum of the learned chances, and
    /// for other methods by the best line.
    ///
    /// # Errors
    /// The ranking is of another number of lines.
    pub fn rank(&self, lines: &Ranking, method: Method) -> Result<Ranking, LocateError> {
        let (expected, found) = (self.owners.len(), lines.scores().len());
        if found != expected {
            return Err(LocateError::ScoreCount { expected, found });
        }
        let adds = method == Method::Learned;
        let mut scores =
            vec![if adds { 0.0 } else { f64::NEG_INFINITY }; self.spectrum.elements().len()];
        for (&owner, &score) in self.owners.iter().zip(lines.scores()) {
            scores[owner] = if adds { scores[owner] + score } else { scores[owner].max(score) };
        }
        Ranking::new(scores)
    }
}
