//! A batch of samples as columns of keys. A text's key is its rank within the batch, and a list's is
//! its position among the batch's distinct lists, so equal keys always mean equal values.

use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::term::Term;
use crate::value::{List, Value, widened};

pub(crate) const MAX_ROWS: usize = 512;

/// Some rows of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RowSet([u64; MAX_ROWS / 64]);

impl RowSet {
    pub(crate) fn insert(&mut self, row: usize) {
        self.0[row / 64] |= 1 << (row % 64);
    }

    pub(crate) fn contains(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }

    pub(crate) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let (mut words, mut at) = (self.0, 0);
        std::iter::from_fn(move || {
            while *words.get(at)? == 0 {
                at += 1;
            }
            let bit = words[at].trailing_zeros() as usize;
            words[at] &= words[at] - 1;
            Some(64 * at + bit)
        })
    }
}

/// One term in each row of a batch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Column {
    /// Zero where there is no value.
    pub(crate) keys: Vec<i64>,
    pub(crate) present: RowSet,
    /// The rows whose value is too large for a key. They are not `present`.
    pub(crate) huge: RowSet,
    /// Every row has a value.
    pub(crate) full: bool,
    pub(crate) low: i64,
    pub(crate) high: i64,
}

impl Column {
    fn new(rows: usize, huge: RowSet, mut key: impl FnMut(usize) -> Option<i64>) -> Self {
        let (keys, present) = (vec![0; rows], RowSet::default());
        let mut column = Self { keys, present, huge, full: true, low: i64::MAX, high: i64::MIN };
        for row in 0..rows {
            if let Some(key) = key(row) {
                column.keys[row] = key;
                column.present.insert(row);
                (column.low, column.high) = (column.low.min(key), column.high.max(key));
            } else {
                column.full = false;
            }
        }
        column
    }

    pub(crate) fn get(&self, row: usize) -> Option<i64> {
        self.present.contains(row).then(|| self.keys[row])
    }

    /// The rows in which all of `columns` have a value.
    pub(crate) fn joint(columns: &[&Self]) -> RowSet {
        columns.iter().fold(columns[0].present, |rows, column| rows.and(&column.present))
    }
}

/// A list of a batch, with its least and greatest key.
#[derive(Debug)]
pub(crate) struct Items {
    list: Rc<List>,
    ranks: Vec<i64>,
    pub(crate) low: i64,
    pub(crate) high: i64,
}

impl Items {
    pub(crate) fn keys(&self) -> &[i64] {
        if self.ranks.is_empty() { &self.list.keys } else { &self.ranks }
    }
}

#[derive(Debug)]
pub(crate) struct Frame {
    pub(crate) rows: usize,
    pub(crate) variables: Vec<Column>,
    pub(crate) lists: Vec<Items>,
    texts: IndexSet<Rc<String>, RandomState>,
}

impl Frame {
    /// `cells` holds one row after the other.
    pub(crate) fn new(cells: &[Value], rows: usize) -> Self {
        let width = cells.len().checked_div(rows).unwrap_or(0);
        let mut texts = IndexSet::<Rc<String>, RandomState>::default();
        let mut lists = IndexSet::<Rc<List>, RandomState>::default();
        let mut has_texts = vec![false; width];
        let mut column = |variable: usize| {
            let mut huge = RowSet::default();
            let column = Column::new(rows, huge, |row| match &cells[row * width + variable] {
                Value::Key(key) => Some(*key),
                Value::List(list) => Some(lists.insert_full(list.clone()).0 as i64),
                Value::Text(text) => {
                    has_texts[variable] = true;
                    Some(texts.insert_full(text.clone()).0 as i64)
                }
                Value::Missing => None,
                Value::Huge => {
                    huge.insert(row);
                    None
                }
            });
            Column { huge, ..column }
        };
        let mut variables: Vec<Column> = (0..width).map(&mut column).collect();

        texts.extend(lists.iter().flat_map(|list| list.texts.iter().cloned()));
        let as_met: Vec<_> = texts.iter().cloned().collect();
        texts.sort_unstable();
        let rank = |text: &Rc<String>| texts.get_index_of(text).unwrap_or_default() as i64;
        let ranks: Vec<i64> = as_met.iter().map(rank).collect();
        for (column, _) in variables.iter_mut().zip(has_texts).filter(|(_, texts)| *texts) {
            *column = Column::new(rows, column.huge, |row| Some(ranks[column.get(row)? as usize]));
        }
        let items = |list: Rc<List>| {
            let ranks: Vec<i64> = list.texts.iter().map(rank).collect();
            let keys = if ranks.is_empty() { &list.keys } else { &ranks };
            let widen = |(low, high): (i64, i64), &key| (low.min(key), high.max(key));
            let (low, high) = keys.iter().fold((i64::MAX, i64::MIN), widen);
            Items { list, ranks, low, high }
        };
        let lists = lists.into_iter().map(items).collect();
        Self { rows, variables, lists, texts }
    }

    /// The values of `term`. An element has none where its index is out of bounds.
    pub(crate) fn column(&self, term: Term<usize>) -> Column {
        let base = &self.variables[*term.base()];
        let list = |row| base.get(row).map(|key| self.lists[key as usize].keys());
        let element = |row, at: i64| list(row)?.get(usize::try_from(at).ok()?).copied();
        let index = |variable: usize, row| self.variables[variable].get(row);
        let (rows, huge) = (self.rows, base.huge);
        match term {
            Term::Variable(_) => base.clone(),
            Term::Widened(_) => Column::new(rows, huge, |row| base.get(row).map(widened)),
            Term::Size(_) => Column::new(rows, huge, |row| Some(list(row)?.len() as i64)),
            Term::LastIndex(_) => Column::new(rows, huge, |row| Some(list(row)?.len() as i64 - 1)),
            Term::First(_) => Column::new(rows, huge, |row| element(row, 0)),
            Term::At(_, at) => Column::new(rows, huge, |row| element(row, index(at, row)?)),
            Term::Before(_, at) => {
                Column::new(rows, huge, |row| element(row, index(at, row)?.checked_sub(1)?))
            }
        }
    }

    /// The value that a key of a list, a text or else a number stands for.
    pub(crate) fn value(&self, key: i64, list: bool, text: bool) -> Value {
        match (list, text) {
            (true, _) => Value::List(self.lists[key as usize].list.clone()),
            (_, true) => Value::Text(self.texts[key as usize].clone()),
            _ => Value::Key(key),
        }
    }
}
