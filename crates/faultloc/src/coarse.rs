//! Ranking functions or files instead of lines.
//!
//! A *spectrum* records which tests ran which lines, and which tests failed. Merging the lines of
//! each function or file gives a *coarse* spectrum, which can be ranked in the same way.

use crate::{LocateError, Location, Method, Project, Ranking, Spectrum, SpectrumError};

/// What the elements of a [`Coarse`] spectrum are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Granularity {
    /// Functions. With a project, each is named `PATH#NAME:FIRST_LINE`.
    Function,
    /// Files.
    File,
}

/// A spectrum of functions or files, made by grouping the lines of another spectrum.
#[derive(Clone, Debug, PartialEq)]
pub struct Coarse {
    spectrum: Spectrum,
    /// For each line, the element of its function or file.
    group_of_line: Vec<usize>,
}

impl Coarse {
    /// Groups the elements of `lines`. Without a project, the function and the file are taken from
    /// names of the form `FILE#FUNCTION:LINE`.
    ///
    /// # Errors
    /// The result would exceed the limits of a spectrum, which cannot happen if `lines` is within
    /// them.
    pub fn new(
        lines: &Spectrum,
        project: Option<&Project>,
        granularity: Granularity,
    ) -> Result<Self, SpectrumError> {
        let mut spectrum = Spectrum::new();
        let mut group_of_line = Vec::with_capacity(lines.elements().len());
        for (element, name) in lines.elements().enumerate() {
            let prefix = Location::parse(name).map_or(name, |location| location.path);
            let location = project.and_then(|project| project.location(element));
            let function = location.and_then(|location| location.file.function(location.line));
            group_of_line.push(match (granularity, function) {
                (Granularity::Function, Some((function, first_line))) => {
                    spectrum.add_element(format!("{prefix}#{function}:{first_line}"))?
                }
                (Granularity::Function, None) => spectrum.add_element(prefix)?,
                (Granularity::File, _) => {
                    spectrum.add_element(prefix.split_once('#').map_or(prefix, |(file, _)| file))?
                }
            });
        }
        for test in lines.tests() {
            let covered = test.covered().map(|line| group_of_line[line]);
            spectrum.add_test(test.name(), test.outcome(), covered)?;
        }
        Ok(Self { spectrum, group_of_line })
    }

    /// The spectrum of the functions or files. A test covers one if it ran any of its lines.
    pub fn spectrum(&self) -> &Spectrum {
        &self.spectrum
    }

    /// Ranks the functions or files, given a ranking of their `lines` by `method`.
    ///
    /// The learned ranker's scores are probabilities, so they are summed. With any other method, a
    /// function or file gets the score of its best line.
    ///
    /// # Errors
    /// The ranking has a different number of lines.
    pub fn rank(&self, lines: &Ranking, method: Method) -> Result<Ranking, LocateError> {
        let expected = self.group_of_line.len();
        let found = lines.scores().len();
        if found != expected {
            return Err(LocateError::ScoreCount { expected, found });
        }
        let are_probabilities = method == Method::Learned;
        let initial = if are_probabilities { 0.0 } else { f64::NEG_INFINITY };
        let mut scores = vec![initial; self.spectrum.elements().len()];
        for (&group, &score) in self.group_of_line.iter().zip(lines.scores()) {
            if are_probabilities {
                scores[group] += score;
            } else {
                scores[group] = scores[group].max(score);
            }
        }
        Ranking::new(scores)
    }
}
