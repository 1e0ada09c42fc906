//! The words and marks of BIF and Hugin NET.

use faultwise_core::BoxError;
use faultwise_io::excerpt;

use crate::limits::{MAX_CELLS, MAX_STATES};

/// In one list of names: the most states, in several words each and with commas.
const MAX_WORDS: usize = 16 * MAX_STATES;

pub(super) const VALUES: (usize, &str) = (MAX_CELLS, "values in a table");

/// Something wrong at a byte of the text.
pub(super) struct Fault {
    pub at: usize,
    pub cause: BoxError,
}

/// Adds to a list, unless that has reached its `limit`: the most items, and what they are.
pub(super) fn push_within<T>(
    list: &mut Vec<T>,
    item: T,
    limit: (usize, &str),
    at: usize,
) -> Result<(), Fault> {
    if list.len() == limit.0 {
        return Err(Fault::past(limit, at));
    }
    list.push(item);
    Ok(())
}

impl Fault {
    pub(super) fn new(at: usize, cause: impl Into<BoxError>) -> Self {
        Self { at, cause: cause.into() }
    }

    pub(super) fn past((most, what): (usize, &str), at: usize) -> Self {
        Self::new(at, format!("there are more {what} than the limit of {most}"))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// Without its quotes.
    pub text: &'a str,
    pub at: usize,
    quoted: bool,
}

impl Token<'_> {
    pub(super) fn is(&self, word: &str) -> bool {
        !self.quoted && self.text.eq_ignore_ascii_case(word)
    }

    pub(super) fn unexpected(&self, expected: &str) -> Fault {
        Fault::new(self.at, format!("found {:?} where {expected} was expected", excerpt(self.text)))
    }

    pub(super) fn number(&self) -> Result<f64, Fault> {
        self.text.parse().map_err(|_| self.unexpected("a probability"))
    }
}

#[derive(Clone)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    pub at: usize,
    hugin: bool,
}

impl<'a> Tokens<'a> {
    /// In Hugin's dialect, `%` starts a comment and `=` is a mark. In BIF both may be in names.
    pub(super) fn new(text: &'a str, hugin: bool) -> Self {
        Self { text, at: 0, hugin }
    }

    fn is_mark(&self, c: char) -> bool {
        matches!(c, '{' | '}' | '(' | ')' | ';' | ',' | '|') || (self.hugin && c == '=')
    }

    /// The text from the next token on.
    pub(super) fn rest(&mut self) -> &'a str {
        loop {
            let rest = self.text[self.at..].trim_start();
            self.at = self.text.len() - rest.len();
            let end = if rest.starts_with("//") || (self.hugin && rest.starts_with('%')) {
                rest.find(['\n', '\r'])
            } else if let Some(comment) = rest.strip_prefix("/*") {
                comment.find("*/").map(|end| end + 4)
            } else {
                return rest;
            };
            self.at += end.unwrap_or(rest.len());
        }
    }

    pub(super) fn next(&mut self) -> Option<Token<'a>> {
        let (rest, at) = (self.rest(), self.at);
        let first = rest.chars().next()?;
        let mut escaped = false;
        let mut closes = |c: char| {
            !std::mem::replace(&mut escaped, false) && {
                escaped = c == '\\';
                c == '"'
            }
        };
        if first == '"'
            && let Some(end) = rest[1..].find(&mut closes)
        {
            self.at += end + 2;
            return Some(Token { text: &rest[1..=end], at, quoted: true });
        }
        let ends = |c: char| c.is_whitespace() || self.is_mark(c) || (self.hugin && c == '%');
        let mut length =
            if self.is_mark(first) { 1 } else { rest.find(ends).unwrap_or(rest.len()) };
        // A comment may follow a number without a space. In a name, a slash is an ordinary character.
        if let Some((number, after)) = rest[..length].split_once('/')
            && after.starts_with(['/', '*'])
            && number.parse::<f64>().is_ok()
        {
            length = number.len();
        }
        self.at += length;
        Some(Token { text: &rest[..length], at, quoted: false })
    }

    pub(super) fn peek(&mut self) -> Option<Token<'a>> {
        self.rest();
        self.clone().next()
    }

    /// The next token, which must be there.
    pub(super) fn take(&mut self) -> Result<Token<'a>, Fault> {
        self.next().ok_or_else(|| {
            Fault::new(self.text.trim_end().len(), "the file ends in the middle of a block")
        })
    }

    /// Takes `word` if it comes next.
    pub(super) fn skip(&mut self, word: &str) -> bool {
        self.peek().is_some_and(|token| token.is(word)) && self.next().is_some()
    }

    pub(super) fn expect(&mut self, word: &str) -> Result<(), Fault> {
        let token = self.take()?;
        if token.is(word) { Ok(()) } else { Err(token.unexpected(&format!("{word:?}"))) }
    }

    pub(super) fn name(&mut self) -> Result<&'a str, Fault> {
        match self.take()? {
            mark if !mark.quoted && mark.text.starts_with(|c| self.is_mark(c)) => {
                Err(mark.unexpected("a name"))
            }
            token => Ok(token.text),
        }
    }

    /// Passes over the tokens up to `end`, and that too.
    pub(super) fn pass(&mut self, end: &str) -> Result<(), Fault> {
        while !self.take()?.is(end) {}
        Ok(())
    }

    /// The tokens up to `end`, which is taken too.
    pub(super) fn until(&mut self, end: &str) -> Result<Vec<Token<'a>>, Fault> {
        let mut tokens = Vec::new();
        loop {
            match self.take()? {
                token if token.is(end) && !self.is_inside_list() => return Ok(tokens),
                token => push_within(&mut tokens, token, (MAX_WORDS, "words in a list"), token.at)?,
            }
        }
    }

    /// Whether a list goes on after a closing bracket, which then belongs to a name such as `high (2)`.
    fn is_inside_list(&mut self) -> bool {
        self.text[..self.at].ends_with(')') && self.rest().starts_with([',', ')'])
    }

    /// `( child | parent parent )`, in BIF with or without the bar and commas: the child, then its parents.
    pub(super) fn family(&mut self) -> Result<(String, Vec<String>), Fault> {
        self.expect("(")?;
        let (child, mut parents) = (self.name()?.into(), Vec::new());
        // Hugin's names before the bar form a joint distribution, so there the bar is required.
        if !self.skip("|") && self.hugin {
            self.expect(")")?;
            return Ok((child, parents));
        }
        self.skip(",");
        while !self.skip(")") {
            push_within(
                &mut parents,
                self.name()?.into(),
                (MAX_WORDS, "words in a list"),
                self.at,
            )?;
            self.skip(",");
        }
        Ok((child, parents))
    }

    /// Names up to `end`. With commas between them, a name may have spaces.
    pub(super) fn names(&mut self, end: &str, several: bool) -> Result<Vec<String>, Fault> {
        let tokens = self.until(end)?;
        if several && !tokens.iter().any(|token| token.is(",")) {
            return Ok(tokens.iter().map(|token| token.text.replace("\\\"", "\"")).collect());
        }
        let name = |words: &[Token<'_>]| match words {
            [] => None,
            [only] => Some(only.text.to_owned()),
            [first, .., last] => Some(
                self.text[first.at..last.at + last.text.len() + 2 * usize::from(last.quoted)]
                    .into(),
            ),
        };
        Ok(tokens.split(|token| token.is(",")).filter_map(name).collect())
    }

    /// The numbers up to the next semicolon. Commas and brackets between them mean nothing.
    pub(super) fn numbers(&mut self) -> Result<Vec<f64>, Fault> {
        let mut numbers = Vec::new();
        loop {
            match self.take()? {
                token if token.is(";") => return Ok(numbers),
                token if token.is(",") || (self.hugin && (token.is("(") || token.is(")"))) => {}
                token => push_within(&mut numbers, token.number()?, VALUES, token.at)?,
            }
        }
    }
}
