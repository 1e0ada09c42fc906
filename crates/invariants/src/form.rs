//! The templates of relations between terms, and how samples are tested against them.
//!
//! A [`Form`] is a family of invariants, such as the comparisons `x < y`, `x <= y` and `x != y`. Testing
//! it on a sample gives a set of [`Observed`] bits, such as "less". The bits of all samples are combined,
//! and each [`Claim`] of the form holds as long as they contain only the bits that it allows. So one pass
//! tests the whole family. The forms themselves are in `catalogue`.
//!
//! Operands are *terms*: variables, or values derived from them. Their values are given as *keys*,
//! the `i64`s that sort as the values do (see `value`).

use crate::frame::{Column, Frame, ListKeys};
use crate::value::{Kind, float_to_key, is_unordered, key_to_float};

/// A set of the bits below. A sample that is no evidence either way has none of them.
pub(crate) type Observed = u16;
pub(crate) const LESS: Observed = 1;
pub(crate) const EQUAL: Observed = 2;
pub(crate) const GREATER: Observed = 4;
/// For an equivalence, the three bits above are shifted by this much while its condition is false.
pub(crate) const CONDITION_FALSE_SHIFT: u32 = 3;
/// Two floats differed by so little that rounding may be the cause.
pub(crate) const NEAR: Observed = 1 << 6;
/// An operand was NaN.
pub(crate) const UNORDERED: Observed = 1 << 7;
/// The two outcomes of a form that is simply true or false.
pub(crate) const HOLDS: Observed = EQUAL;
pub(crate) const VIOLATED: Observed = 1 << 8;

/// What the same samples would show if the last two operands of a symmetric form were swapped.
pub(crate) fn mirrored(seen: Observed) -> Observed {
    const ANY_LESS: Observed = LESS | LESS << CONDITION_FALSE_SHIFT;
    const ANY_GREATER: Observed = GREATER | GREATER << CONDITION_FALSE_SHIFT;
    seen & !(ANY_LESS | ANY_GREATER) | (seen & ANY_LESS) << 2 | (seen & ANY_GREATER) >> 2
}

/// One invariant of a form, such as `<=` among the comparisons.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    /// The operator. It replaces `{op}` in the form's text, and names the claim in saved files.
    pub(crate) op: &'static str,
    /// The claim holds as long as the samples show no other bits than these.
    pub(crate) allows: Observed,
    /// The kinds of operand that it applies to, as a bit set of [`Kind`].
    pub(crate) kinds: u8,
}

/// What a term must be to serve as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Scalar,
    /// A scalar variable or a size, but not an element of a list.
    Plain,
    /// A boolean result or column, for the left side of an equivalence.
    Condition,
    List,
}

/// What a form's claims put in order. Orderings can be chained, so that some imply others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Orders {
    Nothing,
    Values,
    /// Every element of a list operand, and the value of a scalar one.
    Elements,
}

/// A family of invariants that are tested together.
#[derive(Debug)]
pub(crate) struct Form {
    /// Its name in saved files.
    pub(crate) name: &'static str,
    /// Its text, with `{0}`, `{1}` and `{2}` for the operands.
    pub(crate) text: &'static str,
    pub(crate) operands: &'static [Operand],
    /// The allowed kinds of operand or element, as a bit set. All operands but a condition share one kind.
    pub(crate) kinds: u8,
    /// Whether swapping the last two operands merely mirrors what is observed.
    pub(crate) symmetric: bool,
    /// Tests one sample.
    pub(crate) observe: fn(&Sample<'_>) -> Observed,
    /// Whether `observe` just compares two scalars, so that whole columns can be compared at once.
    pub(crate) is_comparison: bool,
    /// Its claims, from the strongest to the weakest.
    pub(crate) claims: &'static [Claim],
    /// With fewer samples than this, a claim may hold by chance.
    pub(crate) min_samples: u64,
    /// The minimum number of samples that are evidence, and differ from the sample before them.
    pub(crate) min_changes: u32,
    pub(crate) orders: Orders,
    /// The forms whose claims imply the corresponding claims of this one, on the same operands.
    pub(crate) implied_by: &'static [&'static Form],
    /// The features ("slots") of the paper's ranker that it sets, besides that of its operator.
    #[cfg_attr(not(feature = "rank"), expect(dead_code))]
    pub(crate) slots: &'static [usize],
}

impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The operands' values in one row.
pub(crate) struct Sample<'a> {
    pub(crate) keys: [i64; 3],
    /// The lists of the batch, which the key of a list operand indexes.
    pub(crate) lists: &'a [ListKeys],
    pub(crate) kind: Kind,
}

impl Sample<'_> {
    /// The keys of the elements of a list operand.
    pub(crate) fn list(&self, operand: usize) -> &[i64] {
        self.lists[self.keys[operand] as usize].keys()
    }

    /// The minimum and maximum key in a list operand. For an empty list, the first exceeds the second.
    pub(crate) fn range(&self, operand: usize) -> [i64; 2] {
        let list = &self.lists[self.keys[operand] as usize];
        [list.low, list.high]
    }

    /// Compares two keys, and adds [`UNORDERED`] if one is NaN.
    pub(crate) fn compare(&self, left: i64, right: i64) -> Observed {
        let has_nan = self.kind == Kind::Float && is_unordered(left.max(right));
        compare(left, right) | if has_nan { UNORDERED } else { 0 }
    }

    /// Compares the opposite ends of two ranges, which settles any ordering of all their elements.
    pub(crate) fn compare_ranges(
        &self,
        [left_low, left_high]: [i64; 2],
        [right_low, right_high]: [i64; 2],
    ) -> Observed {
        if left_low > left_high || right_low > right_high {
            return 0;
        }
        self.compare(left_low, right_high) | self.compare(left_high, right_low)
    }
}

/// Returns [`LESS`], [`EQUAL`] or [`GREATER`], without a branch.
pub(crate) fn compare(left: i64, right: i64) -> Observed {
    Observed::from(left < right)
        | Observed::from(left == right) << 1
        | Observed::from(left > right) << 2
}

/// Whether two floats, given by their keys, differ by no more than the tolerance of Daikon's `==`.
pub(crate) fn are_near(left: i64, right: i64) -> bool {
    // Keys this far apart differ by over 2 parts in 10,000, which settles most pairs cheaply.
    if left.abs_diff(right) > 1 << 41 && left.abs() > float_to_key(2e-4) {
        return false;
    }
    let x = key_to_float(left);
    let y = key_to_float(right);
    left != right && (x - y).abs() <= (1e-4 * x.abs().max(y.abs())).clamp(1e-8, f64::MAX)
}

/// What the samples so far show about one form on some operands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Evidence {
    pub(crate) seen: Observed,
    /// The number of samples that were evidence, and differed from the sample before them.
    pub(crate) changes: u32,
    pub(crate) samples: u64,
}

impl Form {
    /// Whether the operands may have this kind.
    pub(crate) fn takes(&self, kind: Kind) -> bool {
        self.kinds & kind as u8 != 0
    }

    pub(crate) fn observe(&self, sample: &Sample<'_>) -> Observed {
        (self.observe)(sample)
    }

    /// The strongest claim that `seen` does not falsify.
    pub(crate) fn strongest(&self, seen: Observed, kind: Kind) -> Option<&'static Claim> {
        self.claims.iter().find(|claim| seen & !claim.allows == 0 && claim.kinds & kind as u8 != 0)
    }

    /// Adds a batch to `evidence`. Returns false as soon as every claim is falsified.
    pub(crate) fn scan(
        &self,
        evidence: &mut Evidence,
        columns: &[&Column],
        kind: Kind,
        frame: &Frame,
    ) -> bool {
        let is_full = columns.iter().all(|column| column.full);
        if self.is_comparison
            && is_full
            && let [left, right] = columns
            && (kind != Kind::Float || !is_unordered(left.high.max(right.high)))
        {
            evidence.samples += frame.rows as u64;
            evidence.seen |= compare_columns(left, right);
            if kind == Kind::Float
                && evidence.seen & (EQUAL | NEAR) == 0
                && are_near_in_any_row(left, right)
            {
                evidence.seen |= NEAR;
            }
            return self.strongest(evidence.seen, kind).is_some();
        }
        let rows = Column::rows_present_in_all(columns);
        evidence.samples += if is_full { frame.rows } else { rows.count() } as u64;
        let is_constant = columns.iter().all(|column| column.low == column.high);
        let keys: [&[i64]; 3] = std::array::from_fn(|index| &*columns[index % columns.len()].keys);
        let mut previous = None;
        for row in rows.iter().take(if is_constant { 1 } else { frame.rows }) {
            let keys = keys.map(|keys| keys[row]);
            if previous == Some(keys) {
                continue;
            }
            previous = Some(keys);
            let seen = self.observe(&Sample { keys, lists: &frame.lists, kind });
            evidence.changes = evidence.changes.saturating_add((seen != 0 && !is_constant).into());
            if seen & !evidence.seen != 0 {
                evidence.seen |= seen;
                if self.strongest(evidence.seen, kind).is_none() {
                    return false;
                }
            }
        }
        true
    }
}

/// Whether two columns of floats are nearly, but not exactly, equal in some row.
fn are_near_in_any_row(left: &Column, right: &Column) -> bool {
    let is_well_below = |a: &Column, b: &Column| a.high < b.low && !are_near(a.high, b.low);
    !(is_well_below(left, right) || is_well_below(right, left))
        && left.keys.iter().zip(&right.keys).any(|(&x, &y)| are_near(x, y))
}

/// Compares two columns without gaps. Most pairs are settled by their ranges or by their first rows.
fn compare_columns(left: &Column, right: &Column) -> Observed {
    if left.high < right.low || left.low > right.high {
        return compare(left.low, right.low);
    }
    if std::ptr::eq(left, right) {
        return EQUAL;
    }
    let mut seen = 0;
    // The chunks let the inner loop be vectorized, and still allow an early exit.
    for (left, right) in left.keys.chunks(32).zip(right.keys.chunks(32)) {
        seen = left.iter().zip(right).fold(seen, |seen, (&x, &y)| seen | compare(x, y));
        if seen == LESS | EQUAL | GREATER {
            break;
        }
    }
    seen
}
