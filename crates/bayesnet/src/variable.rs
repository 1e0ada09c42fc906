//! Variables, and finding names.

use crate::BayesError;
use crate::bins;
use crate::limits::MAX_STATES;

/// The code of a state that was not observed.
pub(crate) const MISSING: u16 = u16::MAX;

/// A name and its states, which may be any text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub(crate) name: String,
    pub(crate) states: Vec<String>,
}

impl Variable {
    /// A variable with these states.
    ///
    /// # Errors
    /// There are no states, more than 4,096, or one comes twice.
    pub fn new(
        name: impl Into<String>,
        states: impl IntoIterator<Item: Into<String>>,
    ) -> Result<Self, BayesError> {
        let name = name.into();
        let states: Vec<String> = states.into_iter().map(Into::into).collect();
        if states.is_empty() {
            return Err(BayesError::NoStates { variable: name });
        }
        if states.len() > MAX_STATES {
            return Err(BayesError::TooManyStates { variable: name, most: MAX_STATES });
        }
        match repeated(&states) {
            Some(state) => Err(BayesError::RepeatedState { variable: name, state: state.clone() }),
            None => Ok(Self { name, states }),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its states, in the order of its probabilities.
    pub fn states(&self) -> &[String] {
        &self.states
    }

    /// The position of a state: the one spelt so, or else the only one spelt so in another letter
    /// case. A number finds the same number, as `3.0` finds `3`, or its bin, if the states are such as
    /// `<5`, `5..7.5` and `>=7.5`.
    ///
    /// # Errors
    /// There is no such state.
    pub fn state(&self, state: &str) -> Result<usize, BayesError> {
        let exact = self.states.iter().position(|other| other == state);
        let by_value = || {
            let number: f64 = state.parse().ok().filter(|number: &f64| number.is_finite())?;
            // Longer numbers, such as hashes, would be rounded.
            let mut same = (0..self.states.len())
                .filter(|&at| number.abs() < 1e15 && self.states[at].parse() == Ok(number));
            let only = same.next().filter(|_| same.next().is_none());
            only.or_else(|| Some(bins::bin(&bins::cuts_of(&self.states)?, number)))
        };
        exact.or_else(|| only_caseless(&self.states, state)).or_else(by_value).ok_or_else(|| {
            BayesError::UnknownState {
                variable: self.name.clone(),
                state: state.into(),
                choices: self.states.clone(),
            }
        })
    }

    /// `name=state`.
    pub(crate) fn finding(&self, state: u16) -> String {
        format!("{}={}", self.name, self.states[usize::from(state)])
    }
}

/// The state of each of `parents` in a row of their child's table.
pub(crate) fn row_states<'a>(parents: &[&'a Variable], mut row: usize) -> Vec<&'a str> {
    let mut states = vec![""; parents.len()];
    for (state, parent) in states.iter_mut().zip(parents).rev() {
        *state = &parent.states[row % parent.states.len()];
        row /= parent.states.len();
    }
    states
}

/// An item that comes twice.
pub(crate) fn repeated<T: Ord>(items: &[T]) -> Option<&T> {
    let mut sorted: Vec<&T> = items.iter().collect();
    sorted.sort_unstable();
    sorted.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}

fn only_caseless(names: &[String], name: &str) -> Option<usize> {
    let lower = name.to_lowercase();
    let same = |other: &str| match other.is_ascii() {
        true => other.eq_ignore_ascii_case(&lower),
        false => other.to_lowercase() == lower,
    };
    let mut matching = (0..names.len()).filter(|&index| same(&names[index]));
    matching.next().filter(|_| matching.next().is_none())
}

/// Distinct names, which can be looked up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Names {
    pub list: Vec<String>,
    /// The positions in `list`, in the order of their names.
    pub sorted: Vec<usize>,
}

impl Names {
    pub(crate) fn new(list: Vec<String>) -> Result<Self, BayesError> {
        if let Some(name) = repeated(&list) {
            return Err(BayesError::RepeatedVariable { name: name.clone() });
        }
        let mut sorted: Vec<usize> = (0..list.len()).collect();
        sorted.sort_unstable_by_key(|&index| &list[index]);
        Ok(Self { list, sorted })
    }

    pub(crate) fn of(variables: &[Variable]) -> Result<Self, BayesError> {
        Self::new(variables.iter().map(|variable| variable.name.clone()).collect())
    }

    pub(crate) fn exactly(&self, name: &str) -> Option<usize> {
        let found = self.sorted.binary_search_by(|&index| self.list[index].as_str().cmp(name));
        found.ok().map(|rank| self.sorted[rank])
    }

    /// The position of `name`, in any letter case unless that leaves several.
    pub(crate) fn find(&self, name: &str) -> Result<usize, BayesError> {
        self.exactly(name).or_else(|| only_caseless(&self.list, name)).ok_or_else(|| {
            BayesError::UnknownVariable { name: name.into(), choices: self.list.clone() }
        })
    }

    pub(crate) fn find_all(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>, BayesError> {
        names.iter().map(|name| self.find(name.as_ref())).collect()
    }
}
