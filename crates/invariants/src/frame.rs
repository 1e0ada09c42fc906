//! A batch of samples in columnar form, with every value as an `i64` key.
//!
//! A string's key is its rank among the batch's strings, and a list's key is its index among the batch's
//! distinct lists. So within a batch, equal keys always mean equal values.

use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::term::Term;
use crate::value::{Kind, List, Value, integer_to_float_key};

/// The maximum number of samples in a batch.
pub(crate) const MAX_ROWS: usize = 512;

/// A bit set of the rows of a batch.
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

    pub(crate) fn or(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let mut words = self.0;
        let mut index = 0;
        std::iter::from_fn(move || {
            while *words.get(index)? == 0 {
                index += 1;
            }
            let bit = words[index].trailing_zeros() as usize;
            words[index] &= words[index] - 1;
            Some(64 * index + bit)
        })
    }
}

/// The values of one term in a batch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Column {
    /// The key in each row, or zero where there is no value.
    pub(crate) keys: Vec<i64>,
    pub(crate) present: RowSet,
    /// The rows whose value is too large for a key. They are not `present`.
    pub(crate) huge: RowSet,
    /// Whether every row has a value.
    pub(crate) full: bool,
    /// The minimum and maximum key.
    pub(crate) low: i64,
    pub(crate) high: i64,
}

impl Column {
    /// Builds a column by calling `key` for each row. `None` means that the row has no value.
    fn new(rows: usize, huge: RowSet, mut key: impl FnMut(usize) -> Option<i64>) -> Self {
        let mut column = Self {
            keys: vec![0; rows],
            present: RowSet::default(),
            huge,
            full: true,
            low: i64::MAX,
            high: i64::MIN,
        };
        for row in 0..rows {
            if let Some(key) = key(row) {
                column.keys[row] = key;
                column.present.insert(row);
                column.low = column.low.min(key);
                column.high = column.high.max(key);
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
    pub(crate) fn rows_present_in_all(columns: &[&Self]) -> RowSet {
        columns.iter().fold(columns[0].present, |rows, column| rows.and(&column.present))
    }
}

/// A list in a batch, with the minimum and maximum of its keys.
#[derive(Debug)]
pub(crate) struct ListKeys {
    list: Rc<List>,
    /// The keys of its strings, if it is a list of strings.
    ranks: Vec<i64>,
    pub(crate) low: i64,
    pub(crate) high: i64,
}

impl ListKeys {
    pub(crate) fn keys(&self) -> &[i64] {
        if self.ranks.is_empty() { &self.list.keys } else { &self.ranks }
    }
}

/// One batch of samples, with a column for each variable.
#[derive(Debug)]
pub(crate) struct Frame {
    pub(crate) rows: usize,
    pub(crate) variables: Vec<Column>,
    /// The distinct lists in the batch. A list's key is its index here.
    pub(crate) lists: Vec<ListKeys>,
    /// The distinct strings in the batch, sorted. A string's key is its index here.
    texts: IndexSet<Rc<String>, RandomState>,
}

impl Frame {
    /// Converts `cells`, which are in row-major order.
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

        // The strings were numbered as they came. Their keys must sort as they do, so they are renumbered.
        texts.extend(lists.iter().flat_map(|list| list.texts.iter().cloned()));
        let in_first_order: Vec<_> = texts.iter().cloned().collect();
        texts.sort_unstable();
        let rank = |text: &Rc<String>| texts.get_index_of(text).unwrap_or_default() as i64;
        let ranks: Vec<i64> = in_first_order.iter().map(rank).collect();
        for (column, _) in variables.iter_mut().zip(has_texts).filter(|(_, texts)| *texts) {
            *column = Column::new(rows, column.huge, |row| Some(ranks[column.get(row)? as usize]));
        }
        let list_keys = |list: Rc<List>| {
            let ranks: Vec<i64> = list.texts.iter().map(rank).collect();
            let keys = if ranks.is_empty() { &list.keys } else { &ranks };
            let low = keys.iter().copied().min().unwrap_or(i64::MAX);
            let high = keys.iter().copied().max().unwrap_or(i64::MIN);
            ListKeys { list, ranks, low, high }
        };
        let lists = lists.into_iter().map(list_keys).collect();
        Self { rows, variables, lists, texts }
    }

    /// The values of `term`. An element has none where its index is out of bounds.
    pub(crate) fn column(&self, term: Term<usize>) -> Column {
        let base = &self.variables[*term.base()];
        let list = |row| base.get(row).map(|key| self.lists[key as usize].keys());
        let element = |row, index: i64| list(row)?.get(usize::try_from(index).ok()?).copied();
        let integer = |variable: usize, row| self.variables[variable].get(row);
        let rows = self.rows;
        let huge = base.huge;
        match term {
            Term::Variable(_) => base.clone(),
            Term::Widened(_) => {
                Column::new(rows, huge, |row| base.get(row).map(integer_to_float_key))
            }
            Term::Size(_) => Column::new(rows, huge, |row| Some(list(row)?.len() as i64)),
            Term::LastIndex(_) => Column::new(rows, huge, |row| Some(list(row)?.len() as i64 - 1)),
            Term::First(_) => Column::new(rows, huge, |row| element(row, 0)),
            Term::At(_, index) => Column::new(rows, huge, |row| element(row, integer(index, row)?)),
            Term::Before(_, index) => {
                Column::new(rows, huge, |row| element(row, integer(index, row)?.checked_sub(1)?))
            }
        }
    }

    /// Converts a key back to its value.
    pub(crate) fn value(&self, key: i64, kind: Kind, is_list: bool) -> Value {
        if is_list {
            Value::List(self.lists[key as usize].list.clone())
        } else if kind == Kind::Text {
            Value::Text(self.texts[key as usize].clone())
        } else {
            Value::Key(key)
        }
    }
}
