//! Choosing by name, and naming the choices.

/// So many names are listed in a message, with so many letters of each.
const MAX_LISTED: usize = 12;
const MAX_LETTERS: usize = 60;

/// No method has this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no method is called {name:?}; the methods are {}", listed(choices))]
#[non_exhaustive]
pub struct UnknownMethod {
    /// The name that was given.
    pub name: String,
    /// The names that there are.
    pub choices: Vec<&'static str>,
}

/// The one of `methods` that is called `name`, in any letter case.
///
/// # Errors
/// There is none.
pub fn method_named<M: Copy>(
    name: &str,
    methods: &[M],
    name_of: fn(M) -> &'static str,
) -> Result<M, UnknownMethod> {
    let all = methods.iter().copied();
    let found = all.clone().find(|&method| name_of(method).eq_ignore_ascii_case(name));
    found.ok_or_else(|| UnknownMethod { name: name.into(), choices: all.map(name_of).collect() })
}

/// The first of `names` in quotes, for a message.
///
/// ```
/// assert_eq!(faultwise_core::listed(&["rain", "wet"]), r#""rain", "wet""#);
/// assert!(faultwise_core::listed(&["x"; 15]).ends_with(r#""x" and 3 more"#));
/// ```
pub fn listed(names: &[impl AsRef<str>]) -> String {
    let quoted = |name: &str| format!("{:?}", format!("{name:.MAX_LETTERS$}"));
    let shown: Vec<_> = names.iter().take(MAX_LISTED).map(|name| quoted(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
