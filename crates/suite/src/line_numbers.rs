//! Gives each pair of a source file and a line one consecutive number, so that a test's coverage
//! can be stored as a bitmap.
//!
//! The numbers are looked up in *pages* of consecutive lines of one file. Coverage lists its lines
//! in order, so most lookups hit the previous page or the one after it, and need no hashing.

use std::path::{Path, PathBuf};

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

const PAGE_LINES: u32 = 16;
/// The entry in a page for a line that has no number yet.
const UNSEEN: u32 = u32::MAX;

/// Source lines, numbered from 0 as they are first seen.
#[derive(Clone, Debug, Default)]
pub struct LineNumbers {
    files: IndexSet<PathBuf, RandomState>,
    /// The file and the line that each number stands for.
    lines: Vec<(u32, u32)>,
    /// The numbers of each page's lines, keyed by the file and by `line / PAGE_LINES`.
    pages: IndexMap<(u32, u32), [u32; PAGE_LINES as usize], RandomState>,
    /// The index of the page that was used last.
    last_page: usize,
}

impl LineNumbers {
    /// Returns the number of the file at `path`, and assigns one if the file is new.
    pub fn file(&mut self, path: &Path) -> u32 {
        self.files.get_index_of(path).unwrap_or_else(|| self.files.insert_full(path.into()).0)
            as u32
    }

    /// Returns the number that stands for this `line` of `file`, and assigns one if the line is
    /// new. `line` counts from 1, and `file` comes from [`file`](Self::file).
    pub fn line(&mut self, file: u32, line: u32) -> u32 {
        let page = (file, line / PAGE_LINES);
        let is_at = |index| self.pages.get_index(index).is_some_and(|(key, _)| *key == page);
        let near = [self.last_page, self.last_page + 1].into_iter().find(|&index| is_at(index));
        self.last_page = near.unwrap_or_else(|| {
            let entry = self.pages.entry(page);
            let index = entry.index();
            entry.or_insert([UNSEEN; PAGE_LINES as usize]);
            index
        });
        let number = &mut self.pages[self.last_page][(line % PAGE_LINES) as usize];
        if *number == UNSEEN {
            *number = self.lines.len() as u32;
            self.lines.push((file, line));
        }
        *number
    }

    /// The file and the line that have this `number`.
    ///
    /// # Panics
    /// No line has this number.
    pub fn get(&self, number: u32) -> (&Path, u32) {
        let (file, line) = self.lines[number as usize];
        (&self.files[file as usize], line)
    }

    /// The files, by number.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    /// For each number in order, the number of its file and its line in that file.
    pub fn lines(&self) -> impl ExactSizeIterator<Item = (u32, u32)> {
        self.lines.iter().copied()
    }
}
