//! A fast parser for a record that is formatted exactly as Daikon's front ends write it, and that is
//! entirely in the read buffer. It gives up on anything else, which `records` then reads line by line.

use super::declarations::Declaration;
use super::values::{parse, short_integer};
use crate::point::Variable;
use crate::value::{Kind, Value};

/// The line that precedes a record's nonce, the number that pairs an exit with its entry.
pub(super) const NONCE: &[u8] = b"this_invocation_nonce";

/// A variable's last text and its value, since lists and strings rarely change between records.
#[derive(Default)]
pub(super) struct ValueCache {
    text: Vec<u8>,
    value: Option<Value>,
}

impl ValueCache {
    pub(super) fn parse(&mut self, text: &[u8], variable: &Variable) -> Option<Value> {
        if self.text != text || self.value.is_none() {
            self.value = parse(text, variable.kind, variable.list);
            text.clone_into(&mut self.text);
        }
        self.value.clone()
    }
}

/// A record's nonce, and its length from after the point's name to the blank line that ends it.
pub(super) struct Record {
    pub(super) nonce: Option<i64>,
    pub(super) bytes: usize,
    pub(super) lines: u64,
}

/// Parses the record at the start of `text` into `row`. `cache_slots` has each variable's index in `caches`.
pub(super) fn parse_record(
    text: &[u8],
    declaration: &Declaration,
    cache_slots: &[usize],
    caches: &mut [ValueCache],
    row: &mut Vec<Value>,
) -> Option<Record> {
    let mut rest = text;
    let mut nonce = None;
    let mut lines = 1;
    if let Some(after) = rest.strip_prefix(NONCE) {
        let (number, after) = short_integer(after.strip_prefix(b"\n")?)?;
        rest = after.strip_prefix(b"\n")?;
        nonce = Some(number);
        lines += 2;
    }
    for ((variable, name), &slot) in
        declaration.variables.iter().zip(&declaration.raw_names).zip(cache_slots)
    {
        if let Some(constant) = &variable.declared.constant {
            row.push(constant.clone());
            continue;
        }
        rest = rest.strip_prefix(name.as_bytes())?.strip_prefix(b"\n")?;
        let is_integer = !variable.list && matches!(variable.kind, Kind::Int | Kind::Id);
        let integer = if is_integer { short_integer(rest) } else { None };
        let value = match integer {
            Some((key, after @ [b'\n', ..])) => {
                rest = after;
                Value::Key(key)
            }
            _ => {
                let line;
                (line, rest) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest)?);
                caches[slot].parse(line, variable)?
            }
        };
        // The last line of a variable is its modification flag, in which 2 means that it has no value.
        let [b'\n', flag @ b'0'..=b'2', b'\n', after @ ..] = rest else { return None };
        row.push(if *flag == b'2' { Value::Missing } else { value });
        rest = after;
        lines += 3;
    }
    Some(Record { nonce, bytes: text.len() - rest.strip_prefix(b"\n")?.len(), lines })
}
