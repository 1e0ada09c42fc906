//! Turns the counters in LLVM's raw profiles into the lines that ran.
//!
//! A profile has counters for each function. The program's *coverage mapping* divides the function into
//! regions of source, and gives the count of each region as a counter, or as sums and differences of
//! counters. A mapping is read once, and serves all tests of its program.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};
use std::{fs, panic};

use faultwise_suite::{LineNumbers, LineSet};
use llvm_profparser::coverage_mapping::read_object_file;
use llvm_profparser::{Counter, CounterType, ExprKind, Expression, RegionKind};

use crate::suite::SuiteError;

/// The hashes of a function's name and of its structure.
type FunctionKey = (u64, u64);

struct Function {
    expressions: Vec<Expression>,
    regions: Vec<Region>,
    /// The numbers of the lines of one region after another.
    lines: Vec<u32>,
}

struct Region {
    counter: Counter,
    /// Where its lines are among those of the function.
    lines: Range<usize>,
}

/// The coverage mappings of all programs that were read so far.
#[derive(Default)]
pub(super) struct Mappings(RwLock<Known>);

#[derive(Default)]
struct Known {
    programs: HashSet<PathBuf>,
    functions: HashMap<FunctionKey, Function>,
    numbers: LineNumbers,
}

/// Calls `read`, and turns a panic into an error. The library indexes without checks, and a newer
/// compiler may write what it does not expect.
fn catch_panic<T, E: ToString>(
    file: &Path,
    read: impl FnOnce() -> Result<T, E> + panic::UnwindSafe,
) -> Result<T, SuiteError> {
    let cause = match panic::catch_unwind(read) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "this compiler's format is not known".into(),
    };
    Err(SuiteError::unreadable(format_args!("the coverage in {}", file.display()), cause))
}

impl Mappings {
    fn read(&self) -> RwLockReadGuard<'_, Known> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn line_numbers(&self) -> LineNumbers {
        self.read().numbers.clone()
    }

    /// Returns the lines that ran according to the profiles in `folder`, or `None` if there are none.
    ///
    /// The profiles come from `program`, and from any other program of the project that it started.
    /// `panics` are the places where it panicked, whose paths may lack their first folders.
    pub(super) fn covered_lines(
        &self,
        folder: &Path,
        program: &Path,
        panics: &[(&Path, u32)],
    ) -> Result<Option<LineSet>, SuiteError> {
        let mut covered: Option<LineSet> = None;
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            // An empty profile means that nothing is known, and not that nothing ran.
            if path.extension().is_none_or(|extension| extension != "profraw")
                || path.metadata()?.len() == 0
            {
                continue;
            }
            let profile = catch_panic(&path, || llvm_profparser::parse(&path))?;
            let mut called = Vec::new();
            for record in profile.records() {
                if let (Some(name), Some(structure)) = (record.name_hash, record.hash)
                    && record.counts().iter().any(|&count| count > 0)
                {
                    called.push(((name, structure), record.counts()));
                }
            }
            let keys = || called.iter().map(|&(key, _)| key);
            if !self.read().has_all(keys()) {
                let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
                known.load_with_siblings(program, profile.version_unchecked(), keys())?;
            }

            let known = self.read();
            let is_panic_site = |number: u32| {
                let (file, line) = known.numbers.get(number);
                panics.iter().any(|&(end, panic_line)| line == panic_line && file.ends_with(end))
            };
            let mut lines = Vec::new();
            for (key, counts) in called {
                if let Some(function) = known.functions.get(&key) {
                    let panicked =
                        if panics.is_empty() { None } else { function.find_counter(is_panic_site) };
                    function.add_lines(counts, panicked, &mut lines);
                }
            }
            lines.sort_unstable();
            covered.get_or_insert_default().extend(lines);
        }
        Ok(covered)
    }
}

impl Known {
    fn has_all(&self, mut keys: impl Iterator<Item = FunctionKey>) -> bool {
        keys.all(|key| self.functions.contains_key(&key))
    }

    /// Loads the mapping of `program`, and those of the package's own programs until all `keys` are known.
    fn load_with_siblings(
        &mut self,
        program: &Path,
        version: u64,
        keys: impl Iterator<Item = FunctionKey> + Clone,
    ) -> Result<(), SuiteError> {
        self.load(program, version)?;
        // Cargo puts those programs in the folder above that of the tests.
        let Some(folder) = program.ancestors().nth(2) else { return Ok(()) };
        for entry in [folder, &folder.join("examples")].into_iter().flat_map(fs::read_dir).flatten()
        {
            let path = entry?.path();
            if path.extension().is_none() && path.is_file() && !self.has_all(keys.clone()) {
                // A file that is not a program has no mapping.
                _ = self.load(&path, version);
            }
        }
        Ok(())
    }

    fn load(&mut self, program: &Path, version: u64) -> Result<(), SuiteError> {
        if !self.programs.insert(program.into()) {
            return Ok(());
        }
        let mapping = catch_panic(program, || read_object_file(program, version))?;
        let mut files_of_unit = HashMap::<_, Vec<u32>>::new();
        for record in &mapping.cov_fun {
            let key = (record.header.name_hash, record.header.fn_hash);
            if self.functions.contains_key(&key) {
                continue;
            }
            let unit = record.header.filenames_ref;
            let files = files_of_unit.entry(unit).or_insert_with(|| {
                mapping.get_files_from_id(unit).iter().map(|path| self.numbers.file(path)).collect()
            });
            let mut function = Function {
                expressions: record.expressions.clone(),
                regions: Vec::new(),
                lines: Vec::new(),
            };
            for region in &record.regions {
                if region.kind == RegionKind::Code
                    && !region.count.is_zero()
                    && let Some(&file) = files.get(region.file_id)
                {
                    let start = function.lines.len();
                    let lines = region.loc.line_start..=region.loc.line_end;
                    function.lines.extend(lines.map(|line| self.numbers.line(file, line as u32)));
                    function
                        .regions
                        .push(Region { counter: region.count, lines: start..function.lines.len() });
                }
            }
            self.functions.insert(key, function);
        }
        Ok(())
    }
}

impl Function {
    /// Returns the counter of the first region that has such a line.
    fn find_counter(&self, is_wanted: impl Fn(u32) -> bool) -> Option<Counter> {
        let has_line =
            |region: &&Region| self.lines[region.lines.clone()].iter().any(|&line| is_wanted(line));
        self.regions.iter().find(has_line).map(|region| region.counter)
    }

    /// Adds the lines that ran to `lines`. The count of a block that panicked may be derived from later
    /// blocks, and so be zero, which is why its counter is given.
    fn add_lines(&self, counts: &[u64], panicked: Option<Counter>, lines: &mut Vec<u32>) {
        let mut values = vec![None; self.expressions.len()];
        for region in &self.regions {
            if self.value(region.counter, counts, &mut values) > 0
                || panicked == Some(region.counter)
            {
                lines.extend(&self.lines[region.lines.clone()]);
            }
        }
    }

    /// Evaluates a counter, and remembers the expressions' `values`. The result is signed, because a
    /// panic leaves a function between two counters, whose difference may then be negative.
    fn value(&self, counter: Counter, counts: &[u64], values: &mut [Option<i64>]) -> i64 {
        let id = counter.id as usize;
        match (counter.kind, self.expressions.get(id)) {
            (CounterType::ProfileInstrumentation, _) => {
                counts.get(id).map_or(0, |&count| count as i64)
            }
            (CounterType::Expression(_), Some(expression)) => {
                if let Some(value) = values[id] {
                    return value;
                }
                // This ends the recursion if an expression refers to itself.
                values[id] = Some(0);
                let left = self.value(expression.lhs, counts, values);
                let right = self.value(expression.rhs, counts, values);
                let is_sum = expression.kind == ExprKind::Add;
                *values[id].insert(if is_sum {
                    left.wrapping_add(right)
                } else {
                    left.wrapping_sub(right)
                })
            }
            _ => 0,
        }
    }
}
