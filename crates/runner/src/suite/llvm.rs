//! From the counters in LLVM's raw profiles to lines.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::{fs, panic};

use faultwise_io::coverage::{LineNumbers, LineSet};
use llvm_profparser::coverage_mapping::read_object_file;
use llvm_profparser::{Counter, CounterType, ExprKind, Expression, RegionKind};

use super::SuiteError;
use super::session::Session;

struct Function {
    expressions: Vec<Expression>,
    /// Each region's counter, and the place of its lines among `lines`.
    regions: Vec<(Counter, Range<usize>)>,
    lines: Vec<u32>,
}

/// The functions of all programs that were read, by the hashes of their names and their shapes.
#[derive(Default)]
pub(super) struct Mappings(RwLock<Known>);

#[derive(Default)]
struct Known {
    programs: HashSet<PathBuf>,
    functions: HashMap<(u64, u64), Function>,
}

/// The library indexes freely, and a newer compiler may surprise it.
fn guarded<T, E: ToString>(
    file: &Path,
    read: impl FnOnce() -> Result<T, E> + panic::UnwindSafe,
) -> Result<T, SuiteError> {
    let result =
        panic::catch_unwind(read).map_err(|_| "this compiler's format is not known".to_owned());
    let result = result.and_then(|result| result.map_err(|error| error.to_string()));
    result.map_err(|cause| {
        SuiteError::unreadable(format_args!("the coverage in {}", file.display()), cause)
    })
}

impl Mappings {
    /// The lines that the profiles in `folder` show to have run. They come from `program`, and from
    /// any of the project's other programs that it started. It panicked at the `panics`.
    pub(super) fn lines(
        &self,
        session: &Session<'_>,
        folder: &Path,
        program: &Path,
        panics: &[(&Path, u32)],
    ) -> Result<Option<LineSet>, SuiteError> {
        let mut covered = None;
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            // An empty profile means that nothing is known, not that nothing ran.
            if path.extension().is_none_or(|ending| ending != "profraw")
                || path.metadata()?.len() == 0
            {
                continue;
            }
            let profile = guarded(&path, || llvm_profparser::parse(&path))?;
            let run = profile
                .records()
                .iter()
                .filter(|record| record.counts().iter().any(|&count| count > 0));
            let run: Vec<_> = run
                .filter_map(|record| Some(((record.name_hash?, record.hash?), record.counts())))
                .collect();
            let is_complete =
                |known: &Known| run.iter().all(|(key, _)| known.functions.contains_key(key));
            let read = || self.0.read().unwrap_or_else(PoisonError::into_inner);
            if !is_complete(&read()) {
                let (mut known, version) = (
                    self.0.write().unwrap_or_else(PoisonError::into_inner),
                    profile.version_unchecked(),
                );
                known.load(program, version, &mut session.recording().lines)?;
                // Cargo puts a package's own programs in the folder above the tests.
                let siblings = program
                    .ancestors()
                    .nth(2)
                    .into_iter()
                    .flat_map(fs::read_dir)
                    .flatten()
                    .flatten();
                for sibling in siblings.map(|entry| entry.path()).filter(|path| path.is_file()) {
                    if !is_complete(&known) {
                        // Most files there are no programs.
                        _ = known.load(&sibling, version, &mut session.recording().lines);
                    }
                }
            }
            let (known, mut lines) = (read(), Vec::new());
            let sites = numbers_of(panics, &mut session.recording().lines);
            for (key, counts) in run {
                known
                    .functions
                    .get(&key)
                    .into_iter()
                    .for_each(|function| function.add_lines(counts, &sites, &mut lines));
            }
            lines.sort_unstable();
            covered.get_or_insert_with(LineSet::new).extend(lines);
        }
        Ok(covered)
    }
}

/// The numbers of lines whose paths may lack their start.
fn numbers_of(places: &[(&Path, u32)], numbers: &mut LineNumbers) -> Vec<u32> {
    let fitting = |&(end, line): &(&Path, u32)| {
        (0..)
            .zip(numbers.files())
            .filter(|(_, path)| path.ends_with(end))
            .map(|(file, _)| (file, line))
            .collect::<Vec<_>>()
    };
    let found: Vec<_> = places.iter().flat_map(fitting).collect();
    found.into_iter().map(|(file, line)| numbers.line(file, line)).collect()
}

impl Known {
    fn load(
        &mut self,
        program: &Path,
        version: u64,
        numbers: &mut LineNumbers,
    ) -> Result<(), SuiteError> {
        if !self.programs.insert(program.into()) {
            return Ok(());
        }
        let mapping = guarded(program, || read_object_file(program, version))?;
        let mut units = HashMap::new();
        for record in &mapping.cov_fun {
            let header = &record.header;
            self.functions.entry((header.name_hash, header.fn_hash)).or_insert_with(|| {
                let files: &Vec<u32> = units.entry(header.filenames_ref).or_insert_with(|| {
                    mapping
                        .get_files_from_id(header.filenames_ref)
                        .iter()
                        .map(|path| numbers.file(path))
                        .collect()
                });
                let mut function = Function {
                    expressions: record.expressions.clone(),
                    regions: Vec::new(),
                    lines: Vec::new(),
                };
                for region in record
                    .regions
                    .iter()
                    .filter(|region| region.kind == RegionKind::Code && !region.count.is_zero())
                {
                    let (Some(&file), start) = (files.get(region.file_id), function.lines.len())
                    else {
                        continue;
                    };
                    let lines = region.loc.line_start..=region.loc.line_end;
                    function.lines.extend(lines.map(|line| numbers.line(file, line as u32)));
                    function.regions.push((region.count, start..function.lines.len()));
                }
                function
            });
        }
        Ok(())
    }
}

impl Function {
    fn add_lines(&self, counts: &[u64], panics: &[u32], lines: &mut Vec<u32>) {
        // The count of a block that panics may be worked out from later ones, and so come to nothing.
        let panicked = self
            .regions
            .iter()
            .find(|(_, range)| panics.iter().any(|line| self.lines[range.clone()].contains(line)));
        let mut values = vec![None; self.expressions.len()];
        for (counter, range) in &self.regions {
            if self.value(*counter, counts, &mut values) > 0
                || panicked.is_some_and(|block| block.0 == *counter)
            {
                lines.extend(&self.lines[range.clone()]);
            }
        }
    }

    /// Signed, since a panic leaves a function between two counters, and their difference below zero.
    fn value(&self, counter: Counter, counts: &[u64], values: &mut [Option<i64>]) -> i64 {
        let id = counter.id as usize;
        match (counter.kind, self.expressions.get(id)) {
            (CounterType::ProfileInstrumentation, _) => {
                counts.get(id).map_or(0, |&count| count as i64)
            }
            (CounterType::Expression(_), Some(expression)) => values[id].unwrap_or_else(|| {
                // Set first, so that an expression that refers to itself ends.
                values[id] = Some(0);
                let [left, right] =
                    [expression.lhs, expression.rhs].map(|side| self.value(side, counts, values));
                *values[id].insert(if expression.kind == ExprKind::Add {
                    left.wrapping_add(right)
                } else {
                    left.wrapping_sub(right)
                })
            }),
            _ => 0,
        }
    }
}
