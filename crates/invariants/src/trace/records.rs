//! Reading the blocks of a trace, and pairing each exit with its entry.

use std::collections::BTreeMap;

use faultwise_core::Monitor;
use faultwise_io::{Input, Line, Lines, ReadError, excerpt};
use foldhash::HashMap;

use super::batches::{Batches, Sink};
use super::declarations::{Declaration, Numbered, unescaped};
use super::sites::{Route, Sites};
use super::tidy::{self, NONCE, Recent};
use super::values::{decoded, short_integer};
use crate::point::{Name, Point, Role, Variable};
use crate::value::{Kind, Value};
use crate::{Note, TraceError};

const MAX_DECLARATION_LINES: usize = 1_000_000;
const MAX_DECLARATION_BYTES: usize = 64 << 20;
/// The values at entry are kept until the call returns.
const MAX_OPEN_CALLS: usize = 3_000_000;
const HEADINGS: [&str; 7] = [
    "ppt",
    "DECLARE",
    "decl-version",
    "var-comparability",
    "VarComparability",
    "input-language",
    "ListImplementors",
];

fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#") || line.starts_with(b"//")
}

/// Whether a file that begins so is in Daikon's format.
pub(super) fn starts_a_trace(start: &[u8]) -> bool {
    let mut lines = start.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    lines.find(|line| !line.is_empty() && !is_comment(line)).map(decoded).is_none_or(|line| {
        line.contains(":::") || HEADINGS.iter().any(|&word| line.split(' ').next() == Some(word))
    })
}

/// Why a block was not read.
enum Stop {
    CutOff,
    /// Reading can go on after the next blank line, unless it is already past one.
    BadRecord {
        error: Box<ReadError>,
        past_blank: bool,
    },
    Fatal(Box<TraceError>),
}

impl<E: Into<TraceError>> From<E> for Stop {
    fn from(error: E) -> Self {
        match error.into() {
            TraceError::Read(error) if error.is_cut_off() => Self::CutOff,
            error => Self::Fatal(error.into()),
        }
    }
}

#[cold]
fn bad(line: &Line<'_>, cause: String) -> Stop {
    let past_blank = line.bytes.trim_ascii().is_empty();
    if line.ended {
        Stop::BadRecord { error: line.error(cause).into(), past_blank }
    } else {
        Stop::CutOff
    }
}

/// A declaration that has had records.
struct Site {
    route: Route,
    /// For each variable, its place among the [`Recent`].
    recent: Vec<usize>,
}

pub(super) struct Reader<'a> {
    pub(super) batches: Batches<'a>,
    sites: Sites,
    by_spelling: HashMap<Vec<u8>, usize>,
    routed: Vec<Option<Site>>,
    recent: Vec<Recent>,
    recent_by_name: HashMap<(Name, Kind, bool), usize>,
    /// The entries that await their exits: by nonce and declaration, or without nonces as a stack.
    calls: HashMap<(i64, usize), Vec<Value>>,
    stack: Vec<(usize, Vec<Value>)>,
    unreturned: BTreeMap<usize, u64>,
    row: Vec<Value>,
    comparability: bool,
    /// Whether this file has had a whole record, and a declaration.
    has_records: bool,
    has_declarations: bool,
    skip_bad_records: bool,
    skipped: Option<(u64, String)>,
    pub(super) notes: Vec<Note>,
    /// The last line of the file that began a block.
    line: u64,
}

impl<'a> Reader<'a> {
    pub(super) fn new(sink: &'a mut dyn Sink, monitor: &'a dyn Monitor, skip_bad: bool) -> Self {
        Self {
            batches: Batches::new(sink, monitor),
            sites: Sites::default(),
            by_spelling: HashMap::default(),
            routed: Vec::new(),
            recent: Vec::new(),
            recent_by_name: HashMap::default(),
            calls: HashMap::default(),
            stack: Vec::new(),
            unreturned: BTreeMap::new(),
            row: Vec::new(),
            comparability: true,
            has_records: false,
            has_declarations: false,
            skip_bad_records: skip_bad,
            skipped: None,
            notes: Vec::new(),
            line: 0,
        }
    }

    /// Returns whether the file had records, and whether it had declarations.
    pub(super) fn read(&mut self, input: Input<'_>) -> Result<(bool, bool), TraceError> {
        (self.line, self.has_records, self.has_declarations) = (1, false, false);
        let mut lines = input.into_lines();
        loop {
            let step = match self.block(&mut lines) {
                Err(Stop::BadRecord { error, past_blank }) if self.skip_bad_records => {
                    self.skipped.get_or_insert_with(|| (0, error.to_string())).0 += 1;
                    if past_blank { Ok(true) } else { skip_block(&mut lines) }
                }
                step => step,
            };
            match step {
                Ok(true) => continue,
                Ok(false) => {}
                Err(Stop::CutOff) => {
                    self.notes
                        .push(Note::CutOff { file: lines.name().to_owned(), line: self.line });
                }
                Err(Stop::BadRecord { error, .. }) => return Err((*error).into()),
                Err(Stop::Fatal(error)) => return Err(*error),
            }
            // Nonces begin anew in each file.
            let open = self.calls.drain().map(|((_, site), _)| site);
            for site in open.chain(self.stack.drain(..).map(|(site, _)| site)) {
                *self.unreturned.entry(site).or_default() += 1;
            }
            return Ok((self.has_records, self.has_declarations));
        }
    }

    pub(super) fn finish(mut self) -> Result<(Vec<Point>, Vec<Note>), TraceError> {
        self.batches.flush_all(1)?;
        self.notes.extend(self.skipped.map(|(records, first)| Note::Skipped { records, first }));
        self.notes.extend(self.unreturned.into_iter().map(|(site, calls)| Note::Unreturned {
            point: self.sites.declarations[site].name.clone(),
            calls,
        }));
        if self.batches.samples == 0 {
            self.notes.retain(|note| !matches!(note, Note::Empty { .. }));
            self.notes.push(Note::NoSamples);
        }
        Ok((self.batches.points, self.notes))
    }

    /// Reads a record, a declaration, a heading or a comment. False at the end of the file.
    fn block(&mut self, lines: &mut Lines<'_>) -> Result<bool, Stop> {
        let Some(line) = lines.next_line()? else { return Ok(false) };
        self.line = line.number;
        if let Some(&site) = self.by_spelling.get(line.bytes) {
            return self.record(site, lines);
        }
        let text = decoded(line.bytes.trim_ascii());
        if text.is_empty() || is_comment(text.as_bytes()) {
            self.comment(&text);
            return Ok(true);
        }
        if let Some(site) = self.sites.find(&unescaped(&text)) {
            self.by_spelling.insert(line.bytes.to_vec(), site);
            return self.record(site, lines);
        }
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((&text, ""));
        match (word, rest.trim()) {
            ("ppt", _) | ("DECLARE", "") => self.declaration((line.number, text.clone()), lines)?,
            ("decl-version", "2.0") | ("input-language", _) => {}
            ("var-comparability", "none" | "implicit") => {
                self.comparability = rest.trim() != "none"
            }
            ("VarComparability", "") => {
                let line = lines.next_line()?.ok_or(Stop::CutOff)?;
                self.comparability = line.bytes.trim_ascii() == b"implicit";
            }
            ("ListImplementors", "") => return skip_block(lines),
            _ if HEADINGS.contains(&word) && line.ended => {
                return Err(line.error(format!("{:?} is not supported", excerpt(&text))).into());
            }
            _ => {
                let name = excerpt(&text);
                let cause = format!("{name:?} is no declared point; is a .decls file missing?");
                return Err(bad(&line, cause));
            }
        }
        Ok(true)
    }

    /// Heeds the recorder's `# unwound NONCE POINT`, which it writes for a call that panicked.
    fn comment(&mut self, text: &str) {
        if let Some((nonce, point)) =
            text.strip_prefix("# unwound ").and_then(|rest| rest.split_once(' '))
            && let Some(call) = nonce.parse().ok().zip(self.sites.find(&unescaped(point)))
            && self.calls.remove(&call).is_some()
        {
            *self.unreturned.entry(call.1).or_default() += 1;
        }
    }

    fn declaration(&mut self, first: Numbered, lines: &mut Lines<'_>) -> Result<(), Stop> {
        let (mut block, mut closed, mut ended) = (vec![first], false, false);
        let mut bytes = 0;
        while !closed && let Some(line) = lines.next_line()? {
            let text = line.bytes.trim_ascii();
            (closed, ended) = (text.is_empty(), line.ended);
            bytes += text.len();
            if block.len() == MAX_DECLARATION_LINES || bytes > MAX_DECLARATION_BYTES {
                let cause = "the declaration is longer than the limit of a million lines or 64 MiB";
                return Err(line.error(cause).into());
            } else if !closed && !is_comment(text) {
                block.push((line.number, decoded(text)));
            }
        }
        let declared = Declaration::parse(&block, self.comparability)
            .and_then(|parsed| self.sites.declare(parsed).map_err(|cause| (block[0].0, cause)));
        // Where records came before, the writer meant to go on.
        self.has_declarations = true;
        match declared {
            _ if !closed && self.has_records && (!ended || declared.is_err()) => Err(Stop::CutOff),
            Err(_) if !ended => Err(Stop::CutOff),
            Err((line, cause)) => Err(ReadError::new(lines.name(), cause).at_line(line).into()),
            Ok(()) => Ok(()),
        }
    }

    fn prepare(&mut self, site: usize) {
        let route = self.sites.route(site, &mut self.batches);
        let recent = self.sites.declarations[site].variables.iter().map(|variable| {
            let key = (variable.name.clone(), variable.kind, variable.list);
            *self.recent_by_name.entry(key).or_insert_with(|| {
                self.recent.push(Recent::default());
                self.recent.len() - 1
            })
        });
        let prepared = Site { route, recent: recent.collect() };
        self.routed.resize_with(self.sites.declarations.len(), || None);
        self.routed[site] = Some(prepared);
    }

    fn record(&mut self, id: usize, lines: &mut Lines<'_>) -> Result<bool, Stop> {
        let Some(Some(site)) = self.routed.get(id) else {
            self.prepare(id);
            return self.record(id, lines);
        };
        let declaration = &self.sites.declarations[id];
        self.row.clear();
        let (ahead, recent) = (lines.buffered(), &mut self.recent);
        if let Some(record) = tidy::record(ahead, declaration, &site.recent, recent, &mut self.row)
        {
            lines.consume(record.bytes, record.lines);
            return self.deliver(id, record.nonce, lines.name()).map(|()| true);
        }
        self.row.clear();
        let mut line = lines.next_line()?;
        let mut nonce = None;
        if line.is_some_and(|line| line.bytes.trim_ascii() == NONCE) {
            let number = lines.next_line()?.filter(|line| line.ended).ok_or(Stop::CutOff)?;
            let Some((parsed, [])) = short_integer(number.bytes.trim_ascii()) else {
                return Err(bad(&number, format!("{:?} is not a nonce", excerpt(number.bytes))));
            };
            nonce = Some(parsed);
            line = lines.next_line()?;
        }
        for (at, variable) in declaration.variables.iter().enumerate() {
            if let Some(constant) = &variable.declared.constant {
                self.row.push(constant.clone());
                continue;
            }
            let (name, expected) = (line.ok_or(Stop::CutOff)?, &declaration.spellings[at]);
            if name.bytes != expected.as_bytes()
                && unescaped(&decoded(name.bytes.trim_ascii())) != unescaped(expected)
            {
                let (found, point) = (excerpt(name.bytes), &declaration.name);
                let cause = format!("expected the variable {expected} of {point}, found {found:?}");
                return Err(bad(&name, cause));
            }
            let text = lines.next_line()?.ok_or(Stop::CutOff)?;
            let value = self.recent[site.recent[at]].parse(text.bytes, variable);
            let value = value.ok_or_else(|| bad_value(&text, variable))?;
            let flag = lines.next_line()?.ok_or(Stop::CutOff)?;
            self.row.push(match flag.bytes.trim_ascii() {
                b"0" | b"1" => value,
                b"2" => Value::Missing,
                other => {
                    return Err(bad(
                        &flag,
                        format!("expected 0, 1 or 2, found {:?}", excerpt(other)),
                    ));
                }
            });
            line = lines.next_line()?;
        }
        let more = line.is_some();
        if let Some(line) = line.filter(|line| !line.bytes.trim_ascii().is_empty()) {
            if !is_comment(line.bytes) {
                let (found, point) = (excerpt(line.bytes), &declaration.name);
                return Err(bad(&line, format!("expected the end of {point}, found {found:?}")));
            }
            let comment = decoded(line.bytes);
            self.deliver(id, nonce, lines.name())?;
            self.comment(&comment);
            return Ok(true);
        }
        // With no variable to miss, only the lack of a blank line shows that the nonce was lost.
        if !more && nonce.is_none() && self.row.is_empty() {
            return Err(Stop::CutOff);
        }
        self.deliver(id, nonce, lines.name())?;
        Ok(more)
    }

    /// Completes the row with the values at entry, and sends it along its route.
    fn deliver(&mut self, id: usize, nonce: Option<i64>, file: &str) -> Result<(), Stop> {
        let Some(Site { route, .. }) = &self.routed[id] else { return Ok(()) };
        if let Some(entry) = route.entry {
            let before = match nonce {
                Some(nonce) => self.calls.remove(&(nonce, entry)),
                None => self.stack.iter().rposition(|call| call.0 == entry).and_then(|at| {
                    for (skipped, _) in self.stack.drain(at + 1..) {
                        *self.unreturned.entry(skipped).or_default() += 1;
                    }
                    self.stack.pop().map(|(_, values)| values)
                }),
            };
            let Some(before) = before else {
                let point = &self.sites.declarations[id].name;
                let call = nonce.map_or(String::new(), |nonce| format!(" with nonce {nonce}"));
                let error = ReadError::new(file, format!("{point} has no entry{call} before it"));
                return Err(Stop::BadRecord {
                    error: error.at_line(self.line).into(),
                    past_blank: true,
                });
            };
            self.row.extend(before);
        }
        self.has_records = true;
        for link in &route.links {
            let value = |source: &Option<usize>| source.and_then(|at| self.row.get(at)).cloned();
            let row = link.sources.iter().map(|source| value(source).unwrap_or_default());
            self.batches.push(link.point, row)?;
        }
        if self.sites.declarations[id].role == Role::Entry {
            if self.calls.len() + self.stack.len() == MAX_OPEN_CALLS {
                let cause =
                    format!("more calls than the limit of {MAX_OPEN_CALLS} have not returned");
                return Err(ReadError::new(file, cause).at_line(self.line).into());
            }
            let values = self.row.drain(..).collect();
            match nonce {
                None => self.stack.push((id, values)),
                Some(nonce) => {
                    if self.calls.insert((nonce, id), values).is_some() {
                        *self.unreturned.entry(id).or_default() += 1;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cold]
fn bad_value(line: &Line<'_>, variable: &Variable) -> Stop {
    let expected = match variable.kind {
        Kind::Int => "integer",
        Kind::Float => "number",
        Kind::Text => "string",
        Kind::Bool => "boolean",
        Kind::Id => "hash code",
    };
    let (found, name) = (excerpt(line.bytes), &variable.name);
    let list = if variable.list { " list" } else { "" };
    bad(line, format!("{found:?} is not a valid {expected}{list}, which {name} has to be"))
}

/// Reads up to the next blank line. False at the end of the file.
fn skip_block(lines: &mut Lines<'_>) -> Result<bool, Stop> {
    while let Some(line) = lines.next_line()? {
        if line.bytes.trim_ascii().is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
