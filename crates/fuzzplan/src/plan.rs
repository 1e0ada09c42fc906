//! Choosing the next trial.

mod findings;
mod group;
mod opening;
mod settings;
mod stored;

use std::ops::Index;

use faultwise_core::Generator;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use self::findings::Findings;
use self::group::Group;
use self::opening::{Mark, Opening};
pub use self::settings::Planning;
use crate::FuzzError;

/// It learns again once the trials have grown by this fraction.
const GROWTH: u64 = 6;
/// The fewest trials between two rounds of learning.
const SHORTEST_INTERVAL: u64 = 16;
/// The most that growth alone leads to.
const LONGEST_INTERVAL: u64 = 4096;
/// The steps of arithmetic that learning may take for each trial.
const BUDGET: usize = 48;

/// Something that a fuzzer decides for each trial.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Choice {
    name: String,
    options: Vec<String>,
}

/// An option of each choice. Indexing it by a choice's position gives the option's position.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trial(Vec<usize>);

impl Trial {
    /// The position of each choice's option.
    pub fn options(&self) -> &[usize] {
        &self.0
    }
}

impl Index<usize> for Trial {
    type Output = usize;

    fn index(&self, choice: usize) -> &usize {
        &self.0[choice]
    }
}

/// Chooses trials, and learns from what they find. [`Planning`] starts one.
///
/// Several trials may be under way at once, and be told in any order. It is a
/// [`Stored`](faultwise_core::model_file::Stored) model, and a loaded one goes on exactly as the saved
/// one would have.
///
/// Each distinct finding is worth one point, which is shared among the trials that met it. So a
/// combination that keeps meeting the same failure earns less and less for each trial. The planner
/// fits these earnings as a product of factors, for each option, each pair of options and each
/// combination, and draws a combination by a power of its fitted rate, which grows with the evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Planner {
    choices: Vec<Choice>,
    exploration: f64,
    /// Each is drawn on its own.
    groups: Vec<Group>,
    findings: Findings,
    /// Only while the groups may still change.
    opening: Option<Opening>,
    told: u64,
    /// The number of trials at the last round of learning, and at the next.
    rounds: [u64; 2],
    rng: Generator,
}

impl Planner {
    /// The choices for one more trial.
    pub fn ask(&mut self) -> Trial {
        let mut options = vec![0; self.choices.len()];
        for group in &self.groups {
            group.spell(group.draw(self.rng.random()), &mut options);
        }
        Trial(options)
    }

    /// Hears what a trial found, and says whether that is new. A finding is any text or bytes, such as
    /// the kind of an error or the hash of a stack. An empty one means that there was none.
    ///
    /// # Errors
    /// The trial was made for other choices.
    pub fn tell(&mut self, trial: &Trial, finding: impl AsRef<[u8]>) -> Result<bool, FuzzError> {
        Ok(self.tell_all(trial, [finding])? > 0)
    }

    /// As [`tell`](Self::tell), for a trial with several findings, such as the branches that it covered.
    /// It counts those that are new.
    ///
    /// # Errors
    /// The trial was made for other choices.
    pub fn tell_all(
        &mut self,
        trial: &Trial,
        findings: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<usize, FuzzError> {
        self.check(trial)?;
        let (mut new, mut rarest) = (0, (u64::MAX, Mark::Miss));
        for finding in findings.into_iter().filter(|finding| !finding.as_ref().is_empty()) {
            let (number, count) = self.findings.add(finding.as_ref(), &trial.0);
            new += usize::from(count == 1);
            rarest = rarest.min((count, Mark::Finding(number)));
        }
        self.count(trial, rarest.1)?;
        Ok(new)
    }

    /// In place of [`tell`](Self::tell), where every hit is as welcome as the first. The planner then
    /// seeks the highest chance of a hit, and trusts recent trials more than old ones.
    ///
    /// # Errors
    /// The trial was made for other choices.
    pub fn tell_hit(&mut self, trial: &Trial, hit: bool) -> Result<(), FuzzError> {
        self.check(trial)?;
        self.count(trial, if hit { Mark::Hit } else { Mark::Miss })
    }

    /// The trial with these options, to tell of one that was chosen elsewhere.
    ///
    /// # Errors
    /// There is not one known option for each choice.
    pub fn trial(&self, options: &[&str]) -> Result<Trial, FuzzError> {
        let (expected, found) = (self.choices.len(), options.len());
        if found != expected {
            return Err(FuzzError::Width { what: "choices", expected, found });
        }
        let position = |(choice, &option): (&Choice, &&str)| {
            let position = choice.options.iter().position(|known| known == option);
            position.ok_or_else(|| FuzzError::UnknownOption {
                choice: choice.name.clone(),
                option: option.into(),
                options: choice.options.clone(),
            })
        };
        self.choices.iter().zip(options).map(position).collect::<Result<_, _>>().map(Trial)
    }

    /// The names of a trial's options.
    ///
    /// # Panics
    /// The trial was made for other choices.
    pub fn names(&self, trial: &Trial) -> Vec<&str> {
        self.choices.iter().zip(&trial.0).map(|(choice, &at)| &*choice.options[at]).collect()
    }

    /// Each choice's name and options.
    pub fn choices(&self) -> impl ExactSizeIterator<Item = (&str, &[String])> {
        self.choices.iter().map(|choice| (&*choice.name, &*choice.options))
    }

    /// The number of trials that it was told of.
    pub fn trials(&self) -> u64 {
        self.told
    }

    /// The number of distinct findings.
    pub fn findings(&self) -> usize {
        self.findings.len()
    }

    /// For each choice, the share of the next trials that each of its options will get.
    pub fn shares(&self) -> Vec<Vec<f64>> {
        let mut shares: Vec<_> =
            self.choices.iter().map(|it| vec![0.0; it.options.len()]).collect();
        let mut options = vec![0; self.choices.len()];
        for group in &self.groups {
            for (cell, share) in group.shares().enumerate() {
                group.spell(cell, &mut options);
                group.choices.iter().for_each(|&choice| shares[choice][options[choice]] += share);
            }
        }
        shares
    }

    /// Up to `most` combinations with the largest shares of the next trials, the largest first.
    pub fn favourites(&self, most: usize) -> Vec<(Trial, f64)> {
        fn keep_largest<T>(items: &mut Vec<(T, f64)>, most: usize) {
            items.sort_by(|a, b| b.1.total_cmp(&a.1));
            items.truncate(most);
        }
        let mut best = vec![(Trial(vec![0; self.choices.len()]), 1.0)];
        for group in &self.groups {
            let mut cells: Vec<_> = group.shares().enumerate().collect();
            keep_largest(&mut cells, most);
            let mut extended = Vec::new();
            for (rank, (trial, share)) in best.iter().enumerate() {
                // Any other pair is beaten by `most` pairs that are no worse in either part.
                for &(cell, own) in cells.iter().take(most / (rank + 1)) {
                    let mut trial = trial.clone();
                    group.spell(cell, &mut trial.0);
                    extended.push((trial, share * own));
                }
            }
            best = extended;
            keep_largest(&mut best, most);
        }
        best
    }

    fn check(&self, trial: &Trial) -> Result<(), FuzzError> {
        let known = |(choice, &option): (&Choice, &usize)| option < choice.options.len();
        let fits =
            trial.0.len() == self.choices.len() && self.choices.iter().zip(&trial.0).all(known);
        if fits { Ok(()) } else { Err(FuzzError::ForeignTrial) }
    }

    fn count(&mut self, trial: &Trial, mark: Mark) -> Result<(), FuzzError> {
        self.groups.iter_mut().for_each(|group| group.count(&trial.0, mark == Mark::Hit));
        self.told = self.told.saturating_add(1);
        if let Some(opening) = &mut self.opening
            && opening.push(&trial.0, mark)
        {
            self.groups = opening.groups(&self.choices, &self.findings)?;
            self.opening.take_if(|opening| opening.is_over());
            self.learn();
        } else if self.told >= self.rounds[1] {
            self.learn();
        }
        Ok(())
    }

    fn learn(&mut self) {
        // A trial weighs as much as its number. Findings need no such fading: they wear out.
        let fading =
            if self.findings.len() == 0 { self.rounds[0] as f64 / self.told as f64 } else { 1.0 };
        let mut work = 0;
        for group in &mut self.groups {
            let mut earnings = vec![0.0; group.cells()];
            for (options, worth) in self.findings.sightings(self.choices.len()) {
                earnings[group.cell(options)] += worth;
            }
            group.learn(earnings, self.exploration);
            group.fade(fading.clamp(0.5, 1.0));
            work += group.work() + self.findings.work(self.choices.len()) * group.choices.len();
        }
        let interval = (self.told / GROWTH)
            .clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL)
            .max((work / BUDGET) as u64);
        self.rounds = [self.told, self.told.saturating_add(interval)];
    }
}
