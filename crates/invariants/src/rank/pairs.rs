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

use super::{RankError, Suspects};
use crate::{Detector, Learner, Note, TraceError, Traces};

/// The most that the archives of one folder may unpack to.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

/// When an invariant of a buggy program counts as revealing its fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// The paper's: the same text is not printed for the fix.
    FaultRevealing,
    /// Stricter: it is false on the trace of the fix.
    BrokenByFixed,
}

/// The invariants of a buggy program, labelled by its fix.
#[derive(Clone, Debug)]
pub struct Pair {
    name: String,
    program: String,
    suspects: Suspects,
    labels: [Vec<bool>; 2],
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
        let (suspects, of_fix) = (detector.suspects(buggy)?, detector.fit(fixed)?);
        let notes = suspects.invariants().notes().iter().chain(of_fix.notes());
        if let Some(note) =
            notes.into_iter().find(|note| matches!(note, Note::NoSamples | Note::CutOff { .. }))
        {
            return Err(ReadError::new(name, format!("it cannot be labelled: {note}")).into());
        }
        let printed: HashSet<_> =
            of_fix.all().iter().map(|one| (one.point(), one.text())).collect();
        let outcomes = suspects.invariants().check(fixed)?.outcomes.into_iter();
        let labels = outcomes.map(|outcome| {
            (
                !printed.contains(&(outcome.invariant.point(), outcome.invariant.text())),
                outcome.breaks > 0,
            )
        });
        let labels = <(Vec<_>, Vec<_>)>::from_iter(labels).into();
        Ok(Self { name: name.to_owned(), program: name.to_owned(), suspects, labels })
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
        let (sides, programs) = (find(folder)?, programs(folder)?);
        if sides.is_empty() {
            return Err(ReadError::new(folder.display(), "it holds no NAME/buggy.dtrace").into());
        }
        let (done, total) = (AtomicU64::new(0), Some(sides.len() as u64));
        let pair = |(name, sides): (&String, &[Option<Traces>; 2])| -> Result<_, RankError> {
            let progress = Progress::new("pairs", done.fetch_add(1, Ordering::Relaxed), total);
            progress.report_or(monitor, TraceError::Cancelled)?;
            let [Some(buggy), Some(fixed)] = sides else {
                let cause = "a pair needs both buggy.dtrace and fixed.dtrace";
                return Err(ReadError::new(folder.join(name).display(), cause).into());
            };
            let program = programs.get(name).unwrap_or(name).clone();
            Ok(Self { program, ..Self::new(name, detector, buggy, fixed)? })
        };
        all_or_first_error(sides.par_iter().map(pair))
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
        &self.labels[label as usize]
    }
}

/// The name of the pair and the side, 0 for buggy, if `path` is part of one.
fn side_of(path: &Path) -> Option<(String, usize)> {
    let name = plain_name(path);
    let stem = name.strip_suffix(".dtrace").or(name.strip_suffix(".decls"))?;
    let side = ["buggy", "fixed"].iter().position(|side| *side == stem)?;
    Some((path.parent()?.file_name()?.to_string_lossy().into_owned(), side))
}

fn find(folder: &Path) -> Result<BTreeMap<String, [Option<Traces>; 2]>, ReadError> {
    let mut pairs = BTreeMap::<String, [Option<Traces>; 2]>::new();
    let mut add = |(name, side): (String, usize), more: &dyn Fn(Traces) -> Traces| {
        let traces = &mut pairs.entry(name).or_default()[side];
        *traces = Some(more(traces.take().unwrap_or_default()));
    };
    let mut room = MAX_UNPACKED_BYTES;
    for path in entries(folder)? {
        if path.is_dir() {
            for file in entries(&path)? {
                side_of(&file).into_iter().for_each(|side| add(side, &|traces| traces.file(&file)));
            }
        } else if plain_name(&path).ends_with(".tar") {
            let mut archive = tar::Archive::new(Input::open(&path)?);
            let mut unpack = || {
                for entry in archive.entries()? {
                    let mut entry = entry?;
                    let too_large =
                        || io::Error::other("it unpacks to more than 1 GiB; unpack it first");
                    room = room.checked_sub(entry.size()).ok_or_else(too_large)?;
                    let (name, mut content) = (path.join(entry.path()?), Vec::new());
                    if let Some(side) = side_of(&name) {
                        entry.read_to_end(&mut content)?;
                        add(side, &|traces| traces.bytes(&name, &content));
                    }
                }
                Ok(())
            };
            unpack().map_err(|cause: io::Error| ReadError::new(path.display(), cause))?;
        }
    }
    Ok(pairs)
}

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
