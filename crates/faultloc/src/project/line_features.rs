//! Simple features of one line of code, after its comments and strings are removed.

/// The operators of arithmetic, comparison and logic.
const OPERATORS: [&str; 24] = [
    "+", "-", "*", "/", "//", "%", "<<", ">>", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=",
    "&&", "||", "+=", "-=", "and", "or", "not",
];
/// The words that raise an error on purpose.
const RAISING_WORDS: [&str; 9] = [
    "raise",
    "throw",
    "panic",
    "unreachable",
    "abort",
    "assert",
    "assert_eq",
    "debug_assert",
    "Err",
];

/// Returns the words of `text`, which are its runs of letters, digits and underscores.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !(character.is_alphanumeric() || character == '_'))
        .filter(|word| !word.is_empty())
}

/// What the ranker knows about the code in one line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct LineFeatures {
    /// The number of identifiers, keywords and numbers.
    pub(super) words: u8,
    pub(super) operators: u8,
    /// The number of numeric and boolean literals.
    pub(super) constants: u8,
    /// Whether it has an `if`, `elif` or `while`.
    pub(super) is_condition: bool,
    /// The line raises an error on purpose, so it is likely to reveal a fault rather than contain
    /// it.
    pub(super) raises: bool,
}

impl LineFeatures {
    pub(super) fn new(code: &str) -> Self {
        let mut features = Self::default();
        for word in words(code) {
            let is_constant = word.starts_with(|first: char| first.is_ascii_digit())
                || ["true", "false", "True", "False"].contains(&word);
            features.words = features.words.saturating_add(1);
            features.constants = features.constants.saturating_add(is_constant.into());
            features.is_condition |= ["if", "elif", "while"].contains(&word);
            features.raises |= RAISING_WORDS.contains(&word);
        }
        // Formatters put spaces around operators, but not around generics, pointers or references.
        let operators = code.split_whitespace().filter(|token| OPERATORS.contains(token)).count();
        features.operators = operators.try_into().unwrap_or(u8::MAX);
        features
    }
}

/// Whether a line has only brackets and punctuation, or a keyword that opens a block without computing
/// or deciding anything.
#[cfg(feature = "coverage")]
pub(super) fn is_trivial(code: &str) -> bool {
    let content = code.trim_matches(|character: char| {
        character.is_whitespace() || "{}()[];,:?".contains(character)
    });
    matches!(content, "" | "else" | "try" | "finally" | "loop" | "do" | "unsafe")
}
