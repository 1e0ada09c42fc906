//! Looking up a method by name, and listing names in error messages.

/// The maximum number of names listed in a message.
const MAX_LISTED: usize = 12;
/// Longer names are truncated in a message.
const MAX_NAME_CHARS: usize = 60;

/// No method has this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no method is called {name:?}; the methods are {}", quoted_list(choices))]
#[non_exhaustive]
pub struct UnknownMethod {
    /// The name that was given.
    pub name: String,
    /// The valid names.
    pub choices: Vec<&'static str>,
}

/// Finds the method called `name` among `methods`, ignoring letter case.
///
/// # Errors
/// Fails if no method has that name.
pub fn method_named<M: Copy>(
    name: &str,
    methods: &[M],
    name_of: fn(M) -> &'static str,
) -> Result<M, UnknownMethod> {
    let all = methods.iter().copied();
    let found = all.clone().find(|&method| name_of(method).eq_ignore_ascii_case(name));
    found.ok_or_else(|| UnknownMethod { name: name.into(), choices: all.map(name_of).collect() })
}

/// Formats `names` as a quoted, comma-separated list for a message. A long list is truncated.
///
/// ```
/// assert_eq!(faultwise_core::quoted_list(&["rain", "wet"]), r#""rain", "wet""#);
/// assert!(faultwise_core::quoted_list(&["x"; 15]).ends_with(r#""x" and 3 more"#));
/// ```
pub fn quoted_list(names: &[impl AsRef<str>]) -> String {
    let quoted = |name: &str| format!("{:?}", format!("{name:.MAX_NAME_CHARS$}"));
    let shown: Vec<_> = names.iter().take(MAX_LISTED).map(|name| quoted(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
