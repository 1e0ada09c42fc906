//! The tokenizer for BIF and Hugin NET.

use faultwise_core::BoxError;
use faultwise_io::excerpt;

use crate::limits::{MAX_CELLS, MAX_STATES};

/// The limit on tokens in one list of names. It allows the maximum number of states, each of
/// several words and with commas.
const WORD_LIMIT: Limit = Limit { max: 16 * MAX_STATES, what: "words in a list" };

pub(super) const VALUE_LIMIT: Limit = Limit { max: MAX_CELLS, what: "values in a table" };

/// The maximum length of a list, and what its items are called in the error message.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub max: usize,
    pub what: &'static str,
}

/// How many names a list should hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NameCount {
    AtMostOne,
    Several,
}

impl NameCount {
    pub(super) fn new(count: usize) -> Self {
        if count > 1 { Self::Several } else { Self::AtMostOne }
    }
}

/// An error at a byte offset of the text.
pub(super) struct ParseError {
    pub offset: usize,
    pub cause: BoxError,
}

/// Appends to a list, or fails if it has reached its `limit`.
pub(super) fn push_within<T>(
    list: &mut Vec<T>,
    item: T,
    limit: Limit,
    offset: usize,
) -> Result<(), ParseError> {
    if list.len() == limit.max {
        return Err(ParseError::over_limit(limit, offset));
    }
    list.push(item);
    Ok(())
}

impl ParseError {
    pub(super) fn new(offset: usize, cause: impl Into<BoxError>) -> Self {
        Self { offset, cause: cause.into() }
    }

    pub(super) fn over_limit(Limit { max, what }: Limit, offset: usize) -> Self {
        Self::new(offset, format!("there are more {what} than the limit of {max}"))
    }
}

/// A word, a quoted string or a punctuation mark, with its byte offset in the text.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// The text, without any quotes around it.
    pub text: &'a str,
    pub offset: usize,
    quoted: bool,
}

impl Token<'_> {
    /// Whether this is the keyword or punctuation `word`, in any letter case and without quotes.
    pub(super) fn is(&self, word: &str) -> bool {
        !self.quoted && self.text.eq_ignore_ascii_case(word)
    }

    /// The error for finding this token in place of what was `expected`.
    pub(super) fn unexpected(&self, expected: &str) -> ParseError {
        ParseError::new(
            self.offset,
            format!("found {:?} where {expected} was expected", excerpt(self.text)),
        )
    }

    pub(super) fn number(&self) -> Result<f64, ParseError> {
        self.text.parse().map_err(|_| self.unexpected("a probability"))
    }
}

/// A cursor in the text, which reads one token at a time.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    pub offset: usize,
    is_hugin: bool,
}

impl<'a> Tokens<'a> {
    /// Tokenizes BIF, in which names may contain `%` and `=`.
    pub(super) fn bif(text: &'a str) -> Self {
        Self { text, offset: 0, is_hugin: false }
    }

    /// Tokenizes Hugin NET, in which `%` starts a comment and `=` is punctuation.
    pub(super) fn hugin(text: &'a str) -> Self {
        Self { text, offset: 0, is_hugin: true }
    }

    fn is_punctuation(&self, c: char) -> bool {
        matches!(c, '{' | '}' | '(' | ')' | ';' | ',' | '|') || (self.is_hugin && c == '=')
    }

    /// Skips white space and comments, and returns the remaining text.
    pub(super) fn rest(&mut self) -> &'a str {
        loop {
            let rest = self.text[self.offset..].trim_start();
            self.offset = self.text.len() - rest.len();
            let end = if rest.starts_with("//") || (self.is_hugin && rest.starts_with('%')) {
                rest.find(['\n', '\r'])
            } else if let Some(comment) = rest.strip_prefix("/*") {
                comment.find("*/").map(|end| end + 4)
            } else {
                return rest;
            };
            self.offset += end.unwrap_or(rest.len());
        }
    }

    pub(super) fn next(&mut self) -> Option<Token<'a>> {
        let rest = self.rest();
        let offset = self.offset;
        let first = rest.chars().next()?;
        let mut escaped = false;
        let mut closes = |c: char| {
            if escaped {
                escaped = false;
                return false;
            }
            escaped = c == '\\';
            c == '"'
        };
        if first == '"'
            && let Some(end) = rest[1..].find(&mut closes)
        {
            self.offset += end + 2;
            return Some(Token { text: &rest[1..=end], offset, quoted: true });
        }
        let ends =
            |c: char| c.is_whitespace() || self.is_punctuation(c) || (self.is_hugin && c == '%');
        let mut length =
            if self.is_punctuation(first) { 1 } else { rest.find(ends).unwrap_or(rest.len()) };
        // A comment may follow a number without a space. In a name, a slash is an ordinary
        // character.
        if let Some((number, after)) = rest[..length].split_once('/')
            && after.starts_with(['/', '*'])
            && number.parse::<f64>().is_ok()
        {
            length = number.len();
        }
        self.offset += length;
        Some(Token { text: &rest[..length], offset, quoted: false })
    }

    pub(super) fn peek(&mut self) -> Option<Token<'a>> {
        self.rest();
        self.clone().next()
    }

    /// Returns the next token, or fails at the end of the text.
    pub(super) fn take(&mut self) -> Result<Token<'a>, ParseError> {
        self.next().ok_or_else(|| {
            ParseError::new(self.text.trim_end().len(), "the file ends in the middle of a block")
        })
    }

    /// Consumes `word` if it comes next, and returns whether it did.
    pub(super) fn skip_if(&mut self, word: &str) -> bool {
        self.peek().is_some_and(|token| token.is(word)) && self.next().is_some()
    }

    /// Consumes `word`, or fails if something else comes next.
    pub(super) fn expect(&mut self, word: &str) -> Result<(), ParseError> {
        let token = self.take()?;
        if token.is(word) { Ok(()) } else { Err(token.unexpected(&format!("{word:?}"))) }
    }

    /// Consumes the next token, which must not be punctuation.
    pub(super) fn name(&mut self) -> Result<&'a str, ParseError> {
        match self.take()? {
            punctuation
                if !punctuation.quoted
                    && punctuation.text.starts_with(|c| self.is_punctuation(c)) =>
            {
                Err(punctuation.unexpected("a name"))
            }
            token => Ok(token.text),
        }
    }

    /// Consumes all tokens up to and including `end`.
    pub(super) fn skip_past(&mut self, end: &str) -> Result<(), ParseError> {
        while !self.take()?.is(end) {}
        Ok(())
    }

    /// Returns the tokens before `end`, and consumes `end` too.
    pub(super) fn until(&mut self, end: &str) -> Result<Vec<Token<'a>>, ParseError> {
        let mut tokens = Vec::new();
        loop {
            match self.take()? {
                token if token.is(end) && !self.is_inside_list() => return Ok(tokens),
                token => push_within(&mut tokens, token, WORD_LIMIT, token.offset)?,
            }
        }
    }

    /// Whether a list continues after a closing bracket, which then belongs to a name such as
    /// `high (2)`.
    fn is_inside_list(&mut self) -> bool {
        self.text[..self.offset].ends_with(')') && self.rest().starts_with([',', ')'])
    }

    /// Reads `( child | parent parent )`, and returns the child and its parents. In BIF the bar and
    /// commas are optional.
    pub(super) fn family(&mut self) -> Result<(String, Vec<String>), ParseError> {
        self.expect("(")?;
        let child = self.name()?.into();
        let mut parents = Vec::new();
        // Hugin's names before the bar form a joint distribution, so there the bar is required.
        if !self.skip_if("|") && self.is_hugin {
            self.expect(")")?;
            return Ok((child, parents));
        }
        self.skip_if(",");
        while !self.skip_if(")") {
            push_within(&mut parents, self.name()?.into(), WORD_LIMIT, self.offset)?;
            self.skip_if(",");
        }
        Ok((child, parents))
    }

    /// Reads names up to `end`. If commas separate them, a name may contain spaces. Without commas,
    /// the `expected` number decides whether each word is a name, or all words form one.
    pub(super) fn names(
        &mut self,
        end: &str,
        expected: NameCount,
    ) -> Result<Vec<String>, ParseError> {
        let tokens = self.until(end)?;
        if expected == NameCount::Several && !tokens.iter().any(|token| token.is(",")) {
            return Ok(tokens.iter().map(|token| token.text.replace("\\\"", "\"")).collect());
        }
        let name = |words: &[Token<'_>]| match words {
            [] => None,
            [only] => Some(only.text.to_owned()),
            [first, .., last] => Some(
                self.text
                    [first.offset..last.offset + last.text.len() + 2 * usize::from(last.quoted)]
                    .into(),
            ),
        };
        Ok(tokens.split(|token| token.is(",")).filter_map(name).collect())
    }

    /// Reads numbers up to the next semicolon, ignoring commas and brackets between them.
    pub(super) fn numbers(&mut self) -> Result<Vec<f64>, ParseError> {
        let mut numbers = Vec::new();
        loop {
            match self.take()? {
                token if token.is(";") => return Ok(numbers),
                token if token.is(",") || (self.is_hugin && (token.is("(") || token.is(")"))) => {}
                token => push_within(&mut numbers, token.number()?, VALUE_LIMIT, token.offset)?,
            }
        }
    }
}
