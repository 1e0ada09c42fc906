//! Discrete variables, and lookup by name.

use crate::BayesError;
use crate::bins;
use crate::limits::MAX_STATES;

/// The state code of a missing value.
pub(crate) const MISSING: u16 = u16::MAX;

/// A discrete variable: a name and a list of states, which may be any text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub(crate) name: String,
    pub(crate) states: Vec<String>,
}

impl Variable {
    /// Creates a variable with these states.
    ///
    /// # Errors
    /// Fails if there are no states or more than 4,096, or if a state is repeated.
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
            return Err(BayesError::TooManyStates { variable: name, max: MAX_STATES });
        }
        match repeated(&states) {
            Some(state) => Err(BayesError::RepeatedState { variable: name, state: state.clone() }),
            None => Ok(Self { name, states }),
        }
    }

    /// The variable's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The variable's states, in the order of its probabilities.
    pub fn states(&self) -> &[String] {
        &self.states
    }

    /// Returns the index of a state. An exact match comes first, and then a unique match in another
    /// letter case. A number also matches an equal number (`3.0` finds `3`), or its bin if the
    /// states are intervals such as `<5`, `5..7.5` and `>=7.5`.
    ///
    /// # Errors
    /// Fails if there is no such state.
    pub fn state(&self, state: &str) -> Result<usize, BayesError> {
        let exact = self.states.iter().position(|other| other == state);
        let by_value = || {
            let number: f64 = state.parse().ok().filter(|number: &f64| number.is_finite())?;
            // Longer numbers, such as hashes, would be rounded and could match wrongly.
            let equal = (0..self.states.len())
                .filter(|&index| number.abs() < 1e15 && self.states[index].parse() == Ok(number));
            only_item(equal)
                .or_else(|| Some(bins::bin(&bins::cuts_from_labels(&self.states)?, number)))
        };
        exact.or_else(|| find_ignoring_case(&self.states, state)).or_else(by_value).ok_or_else(
            || BayesError::UnknownState {
                variable: self.name.clone(),
                state: state.into(),
                choices: self.states.clone(),
            },
        )
    }

    /// Formats an observation as `name=state`.
    pub(crate) fn finding(&self, state: u16) -> String {
        format!("{}={}", self.name, self.states[usize::from(state)])
    }
}

/// Returns the state of each of `parents` in one row of their child's table.
pub(crate) fn row_states<'a>(parents: &[&'a Variable], mut row: usize) -> Vec<&'a str> {
    let mut states = vec![""; parents.len()];
    for (state, parent) in states.iter_mut().zip(parents).rev() {
        *state = &parent.states[row % parent.states.len()];
        row /= parent.states.len();
    }
    states
}

/// Returns an item that appears more than once, if there is one.
pub(crate) fn repeated<T: Ord>(items: &[T]) -> Option<&T> {
    let mut sorted: Vec<&T> = items.iter().collect();
    sorted.sort_unstable();
    sorted.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}

/// Returns the iterator's item if it has exactly one.
fn only_item<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    if items.next().is_some() { None } else { Some(first) }
}

/// Returns the index of the only name that equals `name` when letter case is ignored.
fn find_ignoring_case(names: &[String], name: &str) -> Option<usize> {
    let lower = name.to_lowercase();
    let same = |other: &str| {
        if other.is_ascii() {
            other.eq_ignore_ascii_case(&lower)
        } else {
            other.to_lowercase() == lower
        }
    };
    only_item((0..names.len()).filter(|&index| same(&names[index])))
}

/// A list of distinct names that supports lookup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Names {
    pub list: Vec<String>,
    /// The indices of `list`, sorted by name.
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

    pub(crate) fn from_variables(variables: &[Variable]) -> Result<Self, BayesError> {
        Self::new(variables.iter().map(|variable| variable.name.clone()).collect())
    }

    pub(crate) fn find_exact(&self, name: &str) -> Option<usize> {
        let found = self.sorted.binary_search_by(|&index| self.list[index].as_str().cmp(name));
        found.ok().map(|rank| self.sorted[rank])
    }

    /// Returns the index of `name`. Letter case is ignored, unless that makes the name ambiguous.
    pub(crate) fn find(&self, name: &str) -> Result<usize, BayesError> {
        self.find_exact(name).or_else(|| find_ignoring_case(&self.list, name)).ok_or_else(|| {
            BayesError::UnknownVariable { name: name.into(), choices: self.list.clone() }
        })
    }

    pub(crate) fn find_all(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>, BayesError> {
        names.iter().map(|name| self.find(name.as_ref())).collect()
    }
}
