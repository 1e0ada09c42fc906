//! Evidence: the observed states of some variables.

use crate::variable::{MISSING, Names};
use crate::{BayesError, Variable};

/// The observed states of some variables. The names are checked when the evidence is used.
///
/// ```
/// use faultwise_bayesnet::Evidence;
///
/// let evidence = Evidence::new().given("outcome", "crash");
/// assert_eq!(evidence, Evidence::from([("outcome", "crash")]));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evidence(Vec<(String, String)>);

impl Evidence {
    /// Creates empty evidence.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the observation that `variable` is in `state`.
    #[must_use]
    pub fn given(mut self, variable: impl Into<String>, state: impl Into<String>) -> Self {
        self.0.push((variable.into(), state.into()));
        self
    }

    /// Iterates over the pairs of a variable and its state.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.0.iter().map(|(variable, state)| (variable.as_str(), state.as_str()))
    }

    /// Returns the state of `variable`, if it was observed.
    pub fn state(&self, variable: &str) -> Option<&str> {
        self.iter().find(|&(name, _)| name == variable).map(|(_, state)| state)
    }

    /// Converts state codes to evidence, skipping those that are `MISSING`.
    pub(crate) fn decode(variables: &[Variable], codes: &[u16]) -> Self {
        let finding = |(variable, &code): (&Variable, &u16)| {
            Some((variable.name.clone(), variable.states.get(usize::from(code))?.clone()))
        };
        Self(variables.iter().zip(codes).filter_map(finding).collect())
    }
}

impl<S: Into<String>> FromIterator<(S, S)> for Evidence {
    fn from_iter<I: IntoIterator<Item = (S, S)>>(findings: I) -> Self {
        Self(
            findings.into_iter().map(|(variable, state)| (variable.into(), state.into())).collect(),
        )
    }
}

impl<S: Into<String>, const N: usize> From<[(S, S); N]> for Evidence {
    fn from(findings: [(S, S); N]) -> Self {
        findings.into_iter().collect()
    }
}

/// Serializes as a map from variables to states.
impl serde::Serialize for Evidence {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl From<&Self> for Evidence {
    fn from(evidence: &Self) -> Self {
        evidence.clone()
    }
}

/// Converts observations to one state code per variable, with `MISSING` for unobserved variables.
pub(crate) fn encode<S: AsRef<str>>(
    names: &Names,
    variables: &[Variable],
    findings: impl IntoIterator<Item = (S, S)>,
) -> Result<Vec<u16>, BayesError> {
    let mut codes = vec![MISSING; variables.len()];
    for (name, state) in findings {
        let node = names.find(name.as_ref())?;
        let Variable { name, states } = &variables[node];
        let code = variables[node].state(state.as_ref())? as u16;
        let old = std::mem::replace(&mut codes[node], code);
        if old != MISSING && old != code {
            let [first, second] = [old, code].map(|code| states[usize::from(code)].clone());
            return Err(BayesError::Contradiction { variable: name.clone(), first, second });
        }
    }
    Ok(codes)
}
