//! What a line of code is like, once its comments and strings are gone.

/// The words of `text`, which are its runs of letters, digits and underscores.
pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split(|letter: char| !(letter.is_alphanumeric() || letter == '_'))
        .filter(|word| !word.is_empty())
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Traits {
    /// Nothing but brackets, or a word such as `else` that decides nothing.
    pub(super) is_filler: bool,
    pub(super) words: u8,
    /// Operators of arithmetic, comparison and logic.
    pub(super) operators: u8,
    /// Numbers and truth values.
    pub(super) constants: u8,
    pub(super) is_condition: bool,
    /// It raises an error on purpose, so it is where a fault shows rather than where it is.
    pub(super) raises: bool,
}

impl Traits {
    pub(super) fn of(code: &str) -> Self {
        const OPERATORS: [&str; 24] = [
            "+", "-", "*", "/", "//", "%", "<<", ">>", "&", "|", "^", "==", "!=", "<", "<=", ">",
            ">=", "&&", "||", "+=", "-=", "and", "or", "not",
        ];
        const RAISING: [&str; 9] = [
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
        let count = |found: usize| found.min(u8::MAX.into()) as u8;
        let mut traits = Self::default();
        for word in words(code) {
            let is_constant = word.starts_with(|first: char| first.is_ascii_digit())
                || ["true", "false", "True", "False"].contains(&word);
            traits.words = traits.words.saturating_add(1);
            traits.constants = traits.constants.saturating_add(is_constant.into());
            traits.is_condition |= ["if", "elif", "while"].contains(&word);
            traits.raises |= RAISING.contains(&word);
        }
        let bare = code
            .trim_matches(|letter: char| letter.is_whitespace() || "{}()[];,:?".contains(letter));
        Self {
            is_filler: ["", "else", "try", "finally", "loop", "do", "unsafe"].contains(&bare),
            // Between spaces, as formatters put them, they are not generics, pointers or references.
            operators: count(
                code.split_whitespace().filter(|part| OPERATORS.contains(part)).count(),
            ),
            ..traits
        }
    }
}
