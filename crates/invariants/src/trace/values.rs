//! Parsing values in Daikon's format.

use std::rc::Rc;

use crate::value::{Kind, List, Value, float_to_key};

/// Parses a value, or returns `None` if `text` is not one of this kind.
pub(super) fn parse(text: &[u8], kind: Kind, list: bool) -> Option<Value> {
    match (text.trim_ascii(), list) {
        (text, false) => scalar(text, kind),
        ([b'[', items @ .., b']'], true) => self::list(items, kind),
        (b"null" | b"nonsensical" | b"uninit" | b"missing", true) => Some(Value::Missing),
        _ => None,
    }
}

/// Parses an integer of up to 18 digits, which cannot overflow, and returns the rest of the text too.
#[inline]
pub(super) fn short_integer(text: &[u8]) -> Option<(i64, &[u8])> {
    let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
    let mut number = 0;
    let mut length = 0;
    while length < 18
        && let Some(digit @ b'0'..=b'9') = digits.get(length)
    {
        number = 10 * number + i64::from(digit - b'0');
        length += 1;
    }
    (length > 0).then(|| (sign * number, &digits[length..]))
}

fn scalar(text: &[u8], kind: Kind) -> Option<Value> {
    let key = match (kind, text) {
        (_, b"nonsensical" | b"uninit" | b"missing") | (Kind::Text, b"null") => {
            return Some(Value::Missing);
        }
        (Kind::Text, [b'"', inner @ .., b'"']) => return Some(Value::Text(unescape(inner))),
        (Kind::Text, [] | [b'"', ..]) => return None,
        (Kind::Text, _) => return Some(Value::Text(unescape(text))),
        (Kind::Float, _) => float_to_key(str::from_utf8(text).ok()?.parse().ok()?),
        (Kind::Bool | Kind::Int, b"true") | (Kind::Bool, b"1") => 1,
        (Kind::Bool | Kind::Int, b"false") | (Kind::Bool, b"0") | (Kind::Id, b"null") => 0,
        (Kind::Bool, _) => return None,
        (Kind::Int | Kind::Id, _) => return integer(str::from_utf8(text).ok()?, kind),
    };
    Some(Value::Key(key))
}

fn integer(text: &str, kind: Kind) -> Option<Value> {
    let number = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => i128::from_str_radix(hex, 16).ok()?,
        None => text.parse().ok()?,
    };
    // An address is only ever compared for equality, so its top bit can be reused as the sign.
    if kind == Kind::Id
        && let Ok(address) = u64::try_from(number)
    {
        return Some(Value::Key(address.cast_signed()));
    }
    Some(i64::try_from(number).map_or(Value::Huge, Value::Key))
}

/// Parses the elements of a list. If one is missing or too large, so is the whole list.
fn list(mut rest: &[u8], kind: Kind) -> Option<Value> {
    let mut keys = Vec::with_capacity(if kind == Kind::Text { 0 } else { rest.len() / 3 + 1 });
    let mut texts = Vec::new();
    let mut bad_element = None;
    loop {
        rest = rest.trim_ascii_start();
        if rest.is_empty() {
            return Some(bad_element.unwrap_or_else(|| List::value(keys, texts)));
        }
        if kind == Kind::Int
            && let Some((key, after @ ([] | [b' ', ..]))) = short_integer(rest)
        {
            keys.push(key);
            rest = after;
            continue;
        }
        let item;
        (item, rest) = rest.split_at(item_length(rest)?);
        match scalar(item, kind)? {
            Value::Key(key) => keys.push(key),
            Value::Text(text) => texts.push(text),
            _ if bad_element == Some(Value::Huge) => {}
            other => bad_element = Some(other),
        }
    }
}

/// The length of the first element in the text of a list, or `None` if its closing quote is
/// missing.
fn item_length(text: &[u8]) -> Option<usize> {
    if text[0] != b'"' {
        return Some(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
    }
    let mut index = 1;
    while *text.get(index)? != b'"' {
        index += 1 + usize::from(text[index] == b'\\');
    }
    Some(index + 1)
}

/// Converts bytes to text. A C string may hold any bytes, so those that are not UTF-8 are read as
/// Latin-1, which keeps different strings different.
pub(super) fn decode(bytes: &[u8]) -> String {
    let latin = |_| bytes.iter().map(|&byte| char::from(byte)).collect();
    str::from_utf8(bytes).map_or_else(latin, str::to_owned)
}

/// Resolves the backslash escapes of Java and C. An unknown escape is kept as it is.
fn unescape(bytes: &[u8]) -> Rc<String> {
    let escaped = decode(bytes);
    let mut text = String::new();
    let mut rest = &escaped[..];
    while let Some((plain, after)) = rest.split_once('\\') {
        let code =
            |digits: Option<&str>, radix| char::from_u32(u32::from_str_radix(digits?, radix).ok()?);
        let octal = after.bytes().take(3).take_while(|byte| (b'0'..b'8').contains(byte)).count();
        let (c, length) = match after.chars().next() {
            Some('n') => (Some('\n'), 1),
            Some('r') => (Some('\r'), 1),
            Some('t') => (Some('\t'), 1),
            Some('b') => (Some('\u{8}'), 1),
            Some('f') => (Some('\u{c}'), 1),
            Some('u') => (code(after.get(1..5), 16), 5),
            Some(c @ ('"' | '\'' | '\\')) => (Some(c), 1),
            _ => (code(after.get(..octal), 8), octal),
        };
        text += plain;
        text.push(c.unwrap_or('\\'));
        rest = &after[if c.is_some() { length } else { 0 }..];
    }
    Rc::new(if text.is_empty() { escaped } else { text + rest })
}
