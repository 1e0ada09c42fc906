//! Buggy programs with their fixes, from which rankers learn.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use faultwise_core::{Monitor, Progress, all_or_first_error};
use faultwise_io::table::Table;
use faultwise_io::{Input, ReadError, entries, plain_name};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::error::RankError;
use super::suspects::Suspects;
use crate::{Detector, Learner, Note, TraceError, Traces};

/// The maximum size of all archives in one folder, once unpacked.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

/// When an invariant of a buggy program counts as revealing its fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// The label of Yang, Liu and Sun (2010): the same invariant is not inferred for the fixed
    /// program.
    FaultRevealing,
    /// A stricter label: the invariant is false on the trace of the fixed program.
    BrokenByFixed,
}

/// The invariants of a buggy program, labelled by its fix.
#[derive(Clone, Debug)]
pub struct Pair {
    name: String,
    program: String,
    suspects: Suspects,
    /// For each invariant, whether it is missing from those inferred for the fixed program.
    not_inferred_for_fix: Vec<bool>,
    /// For each invariant, whether it is false on the trace of the fixed program.
    broken: Vec<bool>,
}

impl Pair {
    /// Labels the invariants of `buggy`. Both traces should come from the same tests.
    ///
    /// # Errors
    /// A trace cannot be read, is cut off, or has no samples.
    pub fn new(
        name: &str,
        detector: &Detector,
        buggy: &Traces,
        fixed: &Traces,
    ) -> Result<Self, RankError> {
        let suspects = detector.suspects(buggy)?;
        let fixed_invariants = detector.fit(fixed)?;
        let mut notes = suspects.invariants().notes().iter().chain(fixed_invariants.notes());
        if let Some(note) = notes.find(|note| matches!(note, Note::NoSamples | Note::CutOff { .. }))
        {
            return Err(ReadError::new(name, format!("it cannot be labelled: {note}")).into());
        }
        let printed: HashSet<_> = fixed_invariants
            .all()
            .iter()
            .map(|invariant| (invariant.point(), invariant.text()))
            .collect();
        let mut not_inferred_for_fix = Vec::new();
        let mut broken = Vec::new();
        for outcome in suspects.invariants().check(fixed)?.outcomes {
            not_inferred_for_fix
                .push(!printed.contains(&(outcome.invariant.point(), outcome.invariant.text())));
            broken.push(outcome.breaks > 0);
        }
        Ok(Self {
            name: name.to_owned(),
            program: name.to_owned(),
            suspects,
            not_inferred_for_fix,
            broken,
        })
    }

    /// Reads `NAME/buggy.dtrace` and `NAME/fixed.dtrace` for each `NAME` in `folder`, or in its tar
    /// archives. The files may be compressed, and have `buggy.decls` and `fixed.decls` beside them. An
    /// `index.tsv` with the columns `pair` and `program` tells which are versions of one program.
    ///
    /// # Errors
    /// There is no pair, one lacks a side, or as for [`new`](Self::new).
    pub fn open_all(
        folder: impl AsRef<Path>,
        detector: &Detector,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Self>, RankError> {
        let folder = folder.as_ref();
        let files = find_pairs(folder)?;
        let programs = programs(folder)?;
        if files.is_empty() {
            return Err(ReadError::new(folder.display(), "it holds no NAME/buggy.dtrace").into());
        }
        let done = AtomicU64::new(0);
        let total = Some(files.len() as u64);
        let pair = |(name, files): (&String, &PairFiles)| -> Result<_, RankError> {
            let progress = Progress::new("pairs", done.fetch_add(1, Ordering::Relaxed), total);
            progress.report_or(monitor, TraceError::Cancelled)?;
            let PairFiles { buggy: Some(buggy), fixed: Some(fixed) } = files else {
                let cause = "a pair needs both buggy.dtrace and fixed.dtrace";
                return Err(ReadError::new(folder.join(name).display(), cause).into());
            };
            let program = programs.get(name).unwrap_or(name).clone();
            Ok(Self { program, ..Self::new(name, detector, buggy, fixed)? })
        };
        all_or_first_error(files.par_iter().map(pair))
    }

    /// The pair's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its program. Folds must keep the versions of a program together.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// The buggy version's invariants.
    pub fn suspects(&self) -> &Suspects {
        &self.suspects
    }

    /// Whether each of them reveals the fault.
    pub fn labels(&self, label: Label) -> &[bool] {
        match label {
            Label::FaultRevealing => &self.not_inferred_for_fix,
            Label::BrokenByFixed => &self.broken,
        }
    }
}

/// The files that were found for one pair.
#[derive(Default)]
struct PairFiles {
    buggy: Option<Traces>,
    fixed: Option<Traces>,
}

/// If `path` belongs to the buggy or the fixed version of a pair, returns that version's list of
/// files.
fn traces_for<'a>(
    pairs: &'a mut BTreeMap<String, PairFiles>,
    path: &Path,
) -> Option<&'a mut Traces> {
    let is_buggy = match plain_name(path).as_str() {
        "buggy.dtrace" | "buggy.decls" => true,
        "fixed.dtrace" | "fixed.decls" => false,
        _ => return None,
    };
    let pair = pairs.entry(path.parent()?.file_name()?.to_string_lossy().into_owned()).or_default();
    Some(if is_buggy { &mut pair.buggy } else { &mut pair.fixed }.get_or_insert_default())
}

/// Finds the files of each pair in the subfolders and tar archives of `folder`.
fn find_pairs(folder: &Path) -> Result<BTreeMap<String, PairFiles>, ReadError> {
    let mut pairs = BTreeMap::new();
    let mut unpacked_bytes = 0;
    for path in entries(folder)? {
        if path.is_dir() {
            for file in entries(&path)? {
                if let Some(traces) = traces_for(&mut pairs, &file) {
                    *traces = std::mem::take(traces).file(&file);
                }
            }
        } else if plain_name(&path).ends_with(".tar") {
            let unpacked = unpack(Input::open(&path)?, &path, &mut pairs, &mut unpacked_bytes);
            unpacked.map_err(|cause| ReadError::new(path.display(), cause))?;
        }
    }
    Ok(pairs)
}

/// Adds the traces in a tar archive to `pairs`, and their size to `unpacked_bytes`.
fn unpack(
    archive: Input<'_>,
    path: &Path,
    pairs: &mut BTreeMap<String, PairFiles>,
    unpacked_bytes: &mut u64,
) -> io::Result<()> {
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        *unpacked_bytes = unpacked_bytes.saturating_add(entry.size());
        if *unpacked_bytes > MAX_UNPACKED_BYTES {
            return Err(io::Error::other("it unpacks to more than 1 GiB; unpack it first"));
        }
        let name = path.join(entry.path()?);
        if let Some(traces) = traces_for(pairs, &name) {
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            *traces = std::mem::take(traces).bytes(&name, &content);
        }
    }
    Ok(())
}

/// Reads the program of each pair from `index.tsv`, if there is one.
fn programs(folder: &Path) -> Result<HashMap<String, String>, ReadError> {
    let path = folder.join("index.tsv");
    if !path.is_file() {
        return Ok(HashMap::default());
    }
    let table = Table::open(&path)?;
    let cells = |name| table.column(name).map(|column| table.cells(column).map(str::to_owned));
    let columns = cells("pair").and_then(|pairs| Ok(pairs.zip(cells("program")?).collect()));
    columns.map_err(|cause| ReadError::new(path.display(), cause))
}
