//! Turns the marked line of a Python statement into all the lines that count as run with it.
//!
//! Those are the statement's own lines, and the lines of the *constants* behind it. A constant is an
//! assignment outside any function. It runs only once, on import, so it counts for each test that runs
//! a statement which names what it assigns, directly or through other constants. Names are matched as
//! text, and not resolved.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use faultwise_source::{NameRole, SourceFile, SourceTree};
use faultwise_suite::{LineNumbers, LineSet};

/// A statement, by the number of its file and its position in that file.
type StatementId = (u32, usize);

#[derive(Clone, Default)]
struct Statement {
    /// The lines that belong to no statement within it.
    lines: Vec<u32>,
    /// The variables of its own module that it reads.
    globals: Vec<Box<str>>,
    /// The attributes and imported names that it reads, which may be another module's.
    foreign_names: Vec<Box<str>>,
}

struct Module {
    source: Arc<SourceFile>,
    statements: Vec<Statement>,
}

pub(super) struct Statements {
    pub(super) sources: SourceTree,
    pub(super) numbers: LineNumbers,
    modules: HashMap<u32, Module>,
    /// The constants that assign each name.
    constants: HashMap<Box<str>, Vec<StatementId>>,
    /// The result for each file and marked line so far.
    known: HashMap<(u32, u32), Vec<u32>>,
}

impl Statements {
    pub(super) fn new(sources: SourceTree) -> Self {
        Self {
            sources,
            numbers: LineNumbers::default(),
            modules: HashMap::new(),
            constants: HashMap::new(),
            known: HashMap::new(),
        }
    }

    /// Reads a file that the tests have imported, and returns its number.
    pub(super) fn add_file(&mut self, path: &Path) -> u32 {
        let file = self.numbers.file(path);
        if !self.modules.contains_key(&file)
            && let Some(relative) =
                path.strip_prefix(self.sources.root()).ok().and_then(Path::to_str)
            && let Some(source) = self.sources.file(relative)
        {
            let mut statements = vec![Statement::default(); source.statements().len()];
            assign_lines(&source, &mut statements);
            self.assign_names(file, &source, &mut statements);
            self.modules.insert(file, Module { source, statements });
            self.known.clear();
        }
        file
    }

    fn assign_names(&mut self, file: u32, source: &SourceFile, statements: &mut [Statement]) {
        let locals = locals_by_function(source);
        let is_local = |name: &str, line| {
            let functions = std::iter::successors(source.function_index(line), |&function| {
                source.functions()[function].parent
            });
            functions.into_iter().any(|function| locals[function].contains(name))
        };
        let mut imported = HashMap::new();
        for used in source.names() {
            if let NameRole::Import(original) = &used.role {
                imported.insert(&used.name, original);
            }
        }
        for used in source.names() {
            let Some(position) = source.statement_index(used.line) else { continue };
            let statement = &mut statements[position];
            match used.role {
                _ if statement.lines.binary_search(&used.line).is_err() => {}
                NameRole::Attribute => statement.foreign_names.push(used.name.clone()),
                NameRole::Read => match imported.get(&used.name) {
                    Some(&original) => statement.foreign_names.push(original.clone()),
                    None if is_local(&used.name, used.line) => {}
                    None => statement.globals.push(used.name.clone()),
                },
                // The targets of an assignment come before all that it reads.
                NameRole::Assign | NameRole::AssignItem
                    if source.function_index(used.line).is_none()
                        && statement.globals.is_empty()
                        && statement.foreign_names.is_empty()
                        && source.code(used.line).contains('=') =>
                {
                    self.constants.entry(used.name.clone()).or_default().push((file, position));
                }
                _ => {}
            }
        }
    }

    /// Returns the numbers of the lines that count as run, given the file and the line of each mark.
    pub(super) fn covered_lines(&mut self, marks: impl Iterator<Item = (u32, u32)>) -> LineSet {
        let mut lines: Vec<u32> = Vec::new();
        for (file, line) in marks {
            if !self.known.contains_key(&(file, line)) {
                let places = self.lines_with(file, line);
                let numbers =
                    places.into_iter().map(|(file, line)| self.numbers.line(file, line)).collect();
                self.known.insert((file, line), numbers);
            }
            lines.extend(&self.known[&(file, line)]);
        }
        lines.sort_unstable();
        lines.into_iter().collect()
    }

    /// Returns the file and the line of all that counts as run with one marked line.
    fn lines_with(&self, file: u32, line: u32) -> Vec<(u32, u32)> {
        let mut lines = vec![(file, line)];
        let start = self.modules.get(&file).and_then(|module| module.source.statement_index(line));
        let mut pending: Vec<StatementId> =
            start.map(|position| (file, position)).into_iter().collect();
        let mut seen: HashSet<StatementId> = pending.iter().copied().collect();
        while let Some((file, position)) = pending.pop() {
            let statement = &self.modules[&file].statements[position];
            lines.extend(statement.lines.iter().map(|&line| (file, line)));
            let globals =
                statement.globals.iter().flat_map(|name| self.constants_of(name, file, false));
            let foreign =
                statement.foreign_names.iter().flat_map(|name| self.constants_of(name, file, true));
            pending.extend(globals.chain(foreign).filter(|&constant| seen.insert(constant)));
        }
        lines
    }

    /// Returns the constants that assign `name` in `file`. If there are none and the name may be
    /// foreign, it returns those of the only file that has any.
    fn constants_of(&self, name: &str, file: u32, may_be_foreign: bool) -> Vec<StatementId> {
        let all = self.constants.get(name).map_or(&[][..], Vec::as_slice);
        let own: Vec<StatementId> =
            all.iter().copied().filter(|&(other, _)| other == file).collect();
        let are_in_one_file = || all.windows(2).all(|pair| pair[0].0 == pair[1].0);
        if own.is_empty() && may_be_foreign && are_in_one_file() { all.into() } else { own }
    }
}

/// Gives each statement its lines. Of a signature, only the first line and those with defaults count.
fn assign_lines(source: &SourceFile, statements: &mut [Statement]) {
    for line in (1..).take_while(|&line| source.text(line).is_some()) {
        let Some(position) = source.statement_index(line) else { continue };
        let lines = &mut statements[position].lines;
        if lines.is_empty() || !source.is_signature(line) || source.code(line).contains('=') {
            lines.push(line);
        }
    }
}

/// Returns the names that each function binds, which hide those of its module.
fn locals_by_function(source: &SourceFile) -> Vec<HashSet<&str>> {
    let mut locals = vec![HashSet::new(); source.functions().len()];
    let mut declared_global = Vec::new();
    for used in source.names() {
        match (source.function_index(used.line), &used.role) {
            (Some(function), NameRole::Assign) => {
                locals[function].insert(&*used.name);
            }
            (Some(function), NameRole::Global) => declared_global.push((function, &*used.name)),
            _ => {}
        }
    }
    for (function, name) in declared_global {
        locals[function].remove(name);
    }
    locals
}
