//! The quick way through a record that is laid out exactly as front ends write it, and lies whole in
//! the buffer. It gives up at anything else, which `records` then reads line by line.

use super::declarations::Declaration;
use super::values::{parse, short_integer};
use crate::point::Variable;
use crate::value::{Kind, Value};

pub(super) const NONCE: &[u8] = b"this_invocation_nonce";

/// A variable's last text and value: lists and strings seldom change from one record to the next.
#[derive(Default)]
pub(super) struct Recent {
    text: Vec<u8>,
    value: Option<Value>,
}

impl Recent {
    pub(super) fn parse(&mut self, text: &[u8], variable: &Variable) -> Option<Value> {
        if self.text != text || self.value.is_none() {
            self.value = parse(text, variable.kind, variable.list);
            text.clone_into(&mut self.text);
        }
        self.value.clone()
    }
}

/// What a record took up after its point's name, with the blank line that ends it.
pub(super) struct Record {
    pub(super) nonce: Option<i64>,
    pub(super) bytes: usize,
    pub(super) lines: u64,
}

/// Reads the record that `text` starts with into `row`. `places` are its variables' in `recent`.
pub(super) fn record(
    text: &[u8],
    declaration: &Declaration,
    places: &[usize],
    recent: &mut [Recent],
    row: &mut Vec<Value>,
) -> Option<Record> {
    let (mut rest, mut nonce, mut lines) = (text, None, 1);
    if let Some(after) = rest.strip_prefix(NONCE) {
        let (number, after) = short_integer(after.strip_prefix(b"\n")?)?;
        (rest, nonce, lines) = (after.strip_prefix(b"\n")?, Some(number), 3);
    }
    for ((variable, name), &place) in
        declaration.variables.iter().zip(&declaration.spellings).zip(places)
    {
        if let Some(constant) = &variable.declared.constant {
            row.push(constant.clone());
            continue;
        }
        rest = rest.strip_prefix(name.as_bytes())?.strip_prefix(b"\n")?;
        let is_integer = !variable.list && matches!(variable.kind, Kind::Int | Kind::Id);
        let value = match is_integer.then(|| short_integer(rest)).flatten() {
            Some((key, after @ [b'\n', ..])) => {
                rest = after;
                Value::Key(key)
            }
            _ => {
                let line;
                (line, rest) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest)?);
                recent[place].parse(line, variable)?
            }
        };
        let [b'\n', flag @ b'0'..=b'2', b'\n', after @ ..] = rest else { return None };
        row.push(if *flag == b'2' { Value::Missing } else { value });
        (rest, lines) = (after, lines + 3);
    }
    Some(Record { nonce, bytes: text.len() - rest.strip_prefix(b"\n")?.len(), lines })
}
