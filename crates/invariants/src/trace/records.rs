//! Parsing a trace in Daikon's format, and pairing each exit with its entry.
//!
//! A trace is a sequence of blocks that end in blank lines: declarations of points, and records of their
//! values. An entry's values are kept until the exit with the same nonce arrives, which gets them as `orig(x)`.
//!
//! A *nonce* is a number that identifies one call. An `id` is the index of a declaration.

use std::collections::BTreeMap;

use faultwise_core::Monitor;
use faultwise_io::{Input, Line, Lines, ReadError, excerpt};
use foldhash::HashMap;

use super::batches::{Batches, Sink};
use super::declarations::{Declaration, NumberedLine, unescape_name};
use super::fast_path::{self, NONCE, ValueCache};
use super::routing::{Route, Router};
use super::values::{decode, short_integer};
use crate::error::{Note, TraceError};
use crate::point::{Name, Point, Role, Variable};
use crate::value::{Kind, Value};

const MAX_DECLARATION_LINES: usize = 1_000_000;
const MAX_DECLARATION_BYTES: usize = 64 << 20;
/// The maximum number of calls that have not returned. Each keeps its values at entry in memory.
const MAX_OPEN_CALLS: usize = 3_000_000;
/// The words that may start a block that is not a record.
const KEYWORDS: [&str; 7] = [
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

/// Whether a file that begins with these bytes is in Daikon's format.
pub(super) fn starts_a_trace(start: &[u8]) -> bool {
    let mut lines = start.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    lines.find(|line| !line.is_empty() && !is_comment(line)).map(decode).is_none_or(|line| {
        line.contains(":::") || KEYWORDS.iter().any(|&word| line.split(' ').next() == Some(word))
    })
}

/// Why a block was not read.
enum BlockError {
    CutOff,
    /// Reading can resume after the record's blank line, which may already have been consumed.
    BadRecord {
        error: Box<ReadError>,
        past_blank: bool,
    },
    Fatal(Box<TraceError>),
}

impl<E: Into<TraceError>> From<E> for BlockError {
    fn from(error: E) -> Self {
        match error.into() {
            TraceError::Read(error) if error.is_cut_off() => Self::CutOff,
            error => Self::Fatal(error.into()),
        }
    }
}

#[cold]
fn bad_record(line: &Line<'_>, cause: String) -> BlockError {
    let past_blank = line.bytes.trim_ascii().is_empty();
    if line.ended {
        BlockError::BadRecord { error: line.error(cause).into(), past_blank }
    } else {
        BlockError::CutOff
    }
}

/// How to parse the records of one declaration, and where to send them. It is computed when the
/// first of them arrives.
struct RecordLayout {
    route: Route,
    /// For each variable, the index of its [`ValueCache`].
    cache_slots: Vec<usize>,
}

/// What a file has held so far.
#[derive(Clone, Copy, Default)]
pub(super) struct FileContent {
    pub has_records: bool,
    pub has_declarations: bool,
}

/// Reads trace files, and sends their records to the batches of their points.
pub(super) struct Reader<'a> {
    pub(super) batches: Batches<'a>,
    router: Router,
    /// The declaration for each point's name, exactly as records spell it.
    by_raw_name: HashMap<Vec<u8>, usize>,
    layouts: Vec<Option<RecordLayout>>,
    caches: Vec<ValueCache>,
    cache_slot_by_variable: HashMap<(Name, Kind, bool), usize>,
    /// The values of the entries that await their exits, by nonce and declaration.
    open_calls: HashMap<(i64, usize), Vec<Value>>,
    /// The declarations and values of the open calls in a trace without nonces, in which calls must
    /// nest.
    call_stack: Vec<(usize, Vec<Value>)>,
    /// For each declaration of an entry, the number of calls that never returned.
    unreturned: BTreeMap<usize, u64>,
    /// The values of the record that is being read.
    row: Vec<Value>,
    /// Whether the comparability classes in declarations are to be used.
    comparability: bool,
    content: FileContent,
    skip_bad_records: bool,
    /// The number of bad records that were skipped, and the error of the first.
    skipped: Option<(u64, String)>,
    pub(super) notes: Vec<Note>,
    /// The line in which the current block starts.
    line: u64,
}

impl<'a> Reader<'a> {
    pub(super) fn new(sink: &'a mut dyn Sink, monitor: &'a dyn Monitor, skip_bad: bool) -> Self {
        Self {
            batches: Batches::new(sink, monitor),
            router: Router::default(),
            by_raw_name: HashMap::default(),
            layouts: Vec::new(),
            caches: Vec::new(),
            cache_slot_by_variable: HashMap::default(),
            open_calls: HashMap::default(),
            call_stack: Vec::new(),
            unreturned: BTreeMap::new(),
            row: Vec::new(),
            comparability: true,
            content: FileContent::default(),
            skip_bad_records: skip_bad,
            skipped: None,
            notes: Vec::new(),
            line: 0,
        }
    }

    /// Reads one file.
    pub(super) fn read(&mut self, input: Input<'_>) -> Result<FileContent, TraceError> {
        self.line = 1;
        self.content = FileContent::default();
        let mut lines = input.into_lines();
        loop {
            let step = match self.read_block(&mut lines) {
                Err(BlockError::BadRecord { error, past_blank }) if self.skip_bad_records => {
                    self.skipped.get_or_insert_with(|| (0, error.to_string())).0 += 1;
                    if past_blank { Ok(true) } else { skip_block(&mut lines) }
                }
                step => step,
            };
            match step {
                Ok(true) => continue,
                Ok(false) => {}
                Err(BlockError::CutOff) => {
                    self.notes
                        .push(Note::CutOff { file: lines.name().to_owned(), line: self.line });
                }
                Err(BlockError::BadRecord { error, .. }) => return Err((*error).into()),
                Err(BlockError::Fatal(error)) => return Err(*error),
            }
            // Each file has its own nonces, so the calls that are still open will never return.
            let open = self.open_calls.drain().map(|((_, id), _)| id);
            for id in open.chain(self.call_stack.drain(..).map(|(id, _)| id)) {
                *self.unreturned.entry(id).or_default() += 1;
            }
            return Ok(self.content);
        }
    }

    /// Passes on the remaining samples, and returns the points and the notes on all files.
    pub(super) fn finish(mut self) -> Result<(Vec<Point>, Vec<Note>), TraceError> {
        self.batches.flush_all(1)?;
        if let Some((records, first)) = self.skipped {
            self.notes.push(Note::Skipped { records, first });
        }
        self.notes.extend(self.unreturned.into_iter().map(|(id, calls)| Note::Unreturned {
            point: self.router.declarations[id].name.clone(),
            calls,
        }));
        if self.batches.samples == 0 {
            self.notes.retain(|note| !matches!(note, Note::Empty { .. }));
            self.notes.push(Note::NoSamples);
        }
        Ok((self.batches.points, self.notes))
    }

    /// Reads a record, a declaration, a setting or a comment. Returns false at the end of the file.
    fn read_block(&mut self, lines: &mut Lines<'_>) -> Result<bool, BlockError> {
        let Some(line) = lines.next_line()? else { return Ok(false) };
        self.line = line.number;
        if let Some(&id) = self.by_raw_name.get(line.bytes) {
            return self.read_record(id, lines);
        }
        let text = decode(line.bytes.trim_ascii());
        if text.is_empty() || is_comment(text.as_bytes()) {
            self.handle_comment(&text);
            return Ok(true);
        }
        if let Some(id) = self.router.find(&unescape_name(&text)) {
            self.by_raw_name.insert(line.bytes.to_vec(), id);
            return self.read_record(id, lines);
        }
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((&text, ""));
        match (word, rest.trim()) {
            ("ppt", _) | ("DECLARE", "") => {
                self.read_declaration((line.number, text.clone()), lines)?
            }
            ("decl-version", "2.0") | ("input-language", _) => {}
            ("var-comparability", "none" | "implicit") => {
                self.comparability = rest.trim() != "none"
            }
            ("VarComparability", "") => {
                let line = lines.next_line()?.ok_or(BlockError::CutOff)?;
                self.comparability = line.bytes.trim_ascii() == b"implicit";
            }
            ("ListImplementors", "") => return skip_block(lines),
            _ if KEYWORDS.contains(&word) && line.ended => {
                return Err(line.error(format!("{:?} is not supported", excerpt(&text))).into());
            }
            _ => {
                let name = excerpt(&text);
                let cause = format!("{name:?} is not a declared point; is a .decls file missing?");
                return Err(bad_record(&line, cause));
            }
        }
        Ok(true)
    }

    /// Handles the recorder's `# unwound NONCE POINT`, which it writes for a call that panicked.
    fn handle_comment(&mut self, text: &str) {
        if let Some((nonce, point)) =
            text.strip_prefix("# unwound ").and_then(|rest| rest.split_once(' '))
            && let Some(call) = nonce.parse().ok().zip(self.router.find(&unescape_name(point)))
            && self.open_calls.remove(&call).is_some()
        {
            *self.unreturned.entry(call.1).or_default() += 1;
        }
    }

    /// Reads the rest of the declaration that starts with the line `first`.
    fn read_declaration(
        &mut self,
        first: NumberedLine,
        lines: &mut Lines<'_>,
    ) -> Result<(), BlockError> {
        let mut block = vec![first];
        let mut has_blank_line = false;
        let mut has_line_ending = false;
        let mut bytes = 0;
        while !has_blank_line && let Some(line) = lines.next_line()? {
            let text = line.bytes.trim_ascii();
            has_blank_line = text.is_empty();
            has_line_ending = line.ended;
            bytes += text.len();
            if block.len() == MAX_DECLARATION_LINES || bytes > MAX_DECLARATION_BYTES {
                let cause = "the declaration is longer than the limit of a million lines or 64 MiB";
                return Err(line.error(cause).into());
            } else if !has_blank_line && !is_comment(text) {
                block.push((line.number, decode(text)));
            }
        }
        let declared = Declaration::parse(&block, self.comparability)
            .and_then(|parsed| self.router.declare(parsed).map_err(|cause| (block[0].0, cause)));
        self.content.has_declarations = true;
        match declared {
            // In a file with records, more would have followed this declaration.
            _ if !has_blank_line
                && self.content.has_records
                && (!has_line_ending || declared.is_err()) =>
            {
                Err(BlockError::CutOff)
            }
            Err(_) if !has_line_ending => Err(BlockError::CutOff),
            Err((line, cause)) => Err(ReadError::new(lines.name(), cause).at_line(line).into()),
            Ok(()) => Ok(()),
        }
    }

    /// Computes the [`RecordLayout`] of a declaration.
    fn prepare(&mut self, id: usize) {
        let route = self.router.route(id, &mut self.batches);
        let slots = self.router.declarations[id].variables.iter().map(|variable| {
            let key = (variable.name.clone(), variable.kind, variable.list);
            *self.cache_slot_by_variable.entry(key).or_insert_with(|| {
                self.caches.push(ValueCache::default());
                self.caches.len() - 1
            })
        });
        let layout = RecordLayout { route, cache_slots: slots.collect() };
        self.layouts.resize_with(self.router.declarations.len(), || None);
        self.layouts[id] = Some(layout);
    }

    /// Reads the rest of a record of the declaration `id`. Returns false at the end of the file.
    fn read_record(&mut self, id: usize, lines: &mut Lines<'_>) -> Result<bool, BlockError> {
        let Some(Some(layout)) = self.layouts.get(id) else {
            self.prepare(id);
            return self.read_record(id, lines);
        };
        let declaration = &self.router.declarations[id];
        self.row.clear();
        if let Some(record) = fast_path::parse_record(
            lines.buffered(),
            declaration,
            &layout.cache_slots,
            &mut self.caches,
            &mut self.row,
        ) {
            lines.consume(record.bytes, record.lines);
            return self.send_row(id, record.nonce, lines.name()).map(|()| true);
        }
        self.row.clear();
        let mut line = lines.next_line()?;
        let mut nonce = None;
        if line.is_some_and(|line| line.bytes.trim_ascii() == NONCE) {
            let number = lines.next_line()?.filter(|line| line.ended).ok_or(BlockError::CutOff)?;
            let Some((parsed, [])) = short_integer(number.bytes.trim_ascii()) else {
                return Err(bad_record(
                    &number,
                    format!("{:?} is not a nonce", excerpt(number.bytes)),
                ));
            };
            nonce = Some(parsed);
            line = lines.next_line()?;
        }
        for (index, variable) in declaration.variables.iter().enumerate() {
            if let Some(constant) = &variable.declared.constant {
                self.row.push(constant.clone());
                continue;
            }
            let name = line.ok_or(BlockError::CutOff)?;
            let expected = &declaration.raw_names[index];
            if name.bytes != expected.as_bytes()
                && unescape_name(&decode(name.bytes.trim_ascii())) != unescape_name(expected)
            {
                let found = excerpt(name.bytes);
                let point = &declaration.name;
                let cause = format!("expected the variable {expected} of {point}, found {found:?}");
                return Err(bad_record(&name, cause));
            }
            let text = lines.next_line()?.ok_or(BlockError::CutOff)?;
            let value = self.caches[layout.cache_slots[index]].parse(text.bytes, variable);
            let value = value.ok_or_else(|| bad_value(&text, variable))?;
            let flag = lines.next_line()?.ok_or(BlockError::CutOff)?;
            self.row.push(match flag.bytes.trim_ascii() {
                b"0" | b"1" => value,
                b"2" => Value::Missing,
                other => {
                    return Err(bad_record(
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
                let found = excerpt(line.bytes);
                let point = &declaration.name;
                return Err(bad_record(
                    &line,
                    format!("expected the end of {point}, found {found:?}"),
                ));
            }
            let comment = decode(line.bytes);
            self.send_row(id, nonce, lines.name())?;
            self.handle_comment(&comment);
            return Ok(true);
        }
        // If the point has no variables, only the missing blank line shows that the nonce was cut off.
        if !more && nonce.is_none() && self.row.is_empty() {
            return Err(BlockError::CutOff);
        }
        self.send_row(id, nonce, lines.name())?;
        Ok(more)
    }

    /// Completes the row with the values at entry, and sends it along its route.
    fn send_row(&mut self, id: usize, nonce: Option<i64>, file: &str) -> Result<(), BlockError> {
        let Some(RecordLayout { route, .. }) = &self.layouts[id] else { return Ok(()) };
        if let Some(entry) = route.entry {
            let before = if let Some(nonce) = nonce {
                self.open_calls.remove(&(nonce, entry))
            } else if let Some(depth) = self.call_stack.iter().rposition(|call| call.0 == entry) {
                // The calls above this one on the stack were left without returning.
                for (inner, _) in self.call_stack.drain(depth + 1..) {
                    *self.unreturned.entry(inner).or_default() += 1;
                }
                self.call_stack.pop().map(|(_, values)| values)
            } else {
                None
            };
            let Some(before) = before else {
                let point = &self.router.declarations[id].name;
                let call = nonce.map_or(String::new(), |nonce| format!(" with nonce {nonce}"));
                let error = ReadError::new(file, format!("{point} has no entry{call} before it"));
                return Err(BlockError::BadRecord {
                    error: error.at_line(self.line).into(),
                    past_blank: true,
                });
            };
            self.row.extend(before);
        }
        self.content.has_records = true;
        for link in &route.links {
            let value =
                |source: &Option<usize>| source.and_then(|index| self.row.get(index)).cloned();
            let row = link.sources.iter().map(|source| value(source).unwrap_or_default());
            self.batches.push(link.point, row)?;
        }
        if self.router.declarations[id].role == Role::Entry {
            if self.open_calls.len() + self.call_stack.len() == MAX_OPEN_CALLS {
                let cause =
                    format!("more calls than the limit of {MAX_OPEN_CALLS} have not returned");
                return Err(ReadError::new(file, cause).at_line(self.line).into());
            }
            let values = self.row.drain(..).collect();
            match nonce {
                None => self.call_stack.push((id, values)),
                Some(nonce) => {
                    if self.open_calls.insert((nonce, id), values).is_some() {
                        *self.unreturned.entry(id).or_default() += 1;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cold]
fn bad_value(line: &Line<'_>, variable: &Variable) -> BlockError {
    let expected = match variable.kind {
        Kind::Int => "integer",
        Kind::Float => "number",
        Kind::Text => "string",
        Kind::Bool => "boolean",
        Kind::Id => "hash code",
    };
    let found = excerpt(line.bytes);
    let name = &variable.name;
    let list = if variable.list { " list" } else { "" };
    bad_record(line, format!("{found:?} is not a valid {expected}{list}, which {name} has to be"))
}

/// Reads up to the next blank line. Returns false at the end of the file.
fn skip_block(lines: &mut Lines<'_>) -> Result<bool, BlockError> {
    while let Some(line) = lines.next_line()? {
        if line.bytes.trim_ascii().is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
