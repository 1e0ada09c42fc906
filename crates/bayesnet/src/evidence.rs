//! What was observed.

use crate::variable::{MISSING, Names};
use crate::{BayesError, Variable};

/// The states that some variables were observed in. Names are checked when it is used.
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
    /// Nothing was observed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds that `variable` is in `state`.
    #[must_use]
    pub fn given(mut self, variable: impl Into<String>, state: impl Into<String>) -> Self {
        self.0.push((variable.into(), state.into()));
        self
    }

    /// Each variable and its state.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.0.iter().map(|(variable, state)| (variable.as_str(), state.as_str()))
    }

    /// The state of `variable`, if it has one.
    pub fn state(&self, variable: &str) -> Option<&str> {
        self.iter().find(|finding| finding.0 == variable).map(|finding| finding.1)
    }

    /// The findings for which `codes` has a state.
    pub(crate) fn decode(variables: &[Variable], codes: &[u16]) -> Self {
        let finding = |(variable, &code): (&Variable, &u16)| {
            Some((variable.name.clone(), variable.states.get(usize::from(code))?.clone()))
        };
        Self(variables.iter().zip(codes).filter_map(finding).collect())
    }
}

impl<S: Into<String>> FromIterator<(S, S)> for Evidence {
    fn from_iter<I: IntoIterator<Item = (S, S)>>(findings: I) -> Self {
        findings.into_iter().fold(Self::new(), |all, (variable, state)| all.given(variable, state))
    }
}

impl<S: Into<String>, const N: usize> From<[(S, S); N]> for Evidence {
    fn from(findings: [(S, S); N]) -> Self {
        findings.into_iter().collect()
    }
}

/// As a map from variables to states.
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

/// A state's code for each variable, and `MISSING` for those without a finding.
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
