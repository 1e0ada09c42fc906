//! Relations between terms, and how samples are tested against them. The forms are in `catalogue`.

mod catalogue;

pub(crate) use self::catalogue::*;
use crate::frame::{Column, Frame, Items};
use crate::value::{Kind, NAN, float_of, key_of};

/// What samples showed, as a set of the bits below. A sample that says nothing shows none.
pub(crate) type Seen = u16;
pub(crate) const LESS: Seen = 1;
pub(crate) const SAME: Seen = 2;
pub(crate) const MORE: Seen = 4;
/// Shifts an order that was seen while a condition was false.
const OTHERWISE: u32 = 3;
/// Two floats differed by so little that rounding may be the cause.
pub(crate) const NEAR: Seen = 1 << 6;
const UNORDERED: Seen = 1 << 7;
const YES: Seen = SAME;
const NO: Seen = 1 << 8;

/// What the same samples show with the last two operands of a symmetric form exchanged.
pub(crate) fn mirrored(seen: Seen) -> Seen {
    const LOW: Seen = LESS | LESS << OTHERWISE;
    const HIGH: Seen = MORE | MORE << OTHERWISE;
    seen & !(LOW | HIGH) | (seen & LOW) << 2 | (seen & HIGH) >> 2
}

/// Something that can be said of the operands of a form.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    /// Stands for `{op}` in the form's text, and names the claim in files.
    pub(crate) op: &'static str,
    /// It holds while samples show nothing else.
    pub(crate) allows: Seen,
    /// The kinds that it makes sense for.
    kinds: u8,
}

/// What an operand has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Scalar,
    /// A declared number or a size.
    Plain,
    /// A boolean that is worth explaining, such as a result.
    Condition,
    List,
}

/// How a form's claims order their operands, so that chains of them imply others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Orders {
    Nothing,
    Values,
    /// Each element of a list, and scalars as they are.
    Elements,
}

/// A family of invariants that one look at a sample tests together.
#[derive(Debug)]
pub(crate) struct Form {
    /// Names it in files.
    pub(crate) name: &'static str,
    /// With `{0}`, `{1}` and `{2}` for the operands.
    pub(crate) text: &'static str,
    pub(crate) operands: &'static [Operand],
    /// The kinds of operand, or of their elements. All but a condition are of one kind.
    kinds: u8,
    /// The last two operands may be exchanged, which mirrors what is seen.
    pub(crate) symmetric: bool,
    observe: fn(&Sample<'_>) -> Seen,
    /// The strongest first.
    pub(crate) claims: &'static [Claim],
    /// Fewer samples may agree by chance.
    pub(crate) least_samples: u64,
    /// The same for samples that say something, and differ from the one before.
    pub(crate) least_changes: u32,
    pub(crate) orders: Orders,
    /// Forms whose claims imply ours on the same operands, where they allow no more.
    pub(crate) implied_by: &'static [&'static Form],
    /// The paper's slots that it sets, beside its operator's.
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
    pub(crate) lists: &'a [Items],
    pub(crate) kind: Kind,
}

impl Sample<'_> {
    fn items(&self, operand: usize) -> &Items {
        &self.lists[self.keys[operand] as usize]
    }

    fn list(&self, operand: usize) -> &[i64] {
        self.items(operand).keys()
    }

    fn order(&self, one: i64, other: i64) -> Seen {
        let order = order(one, other);
        let nan = self.kind == Kind::Float && (one == NAN || other == NAN);
        if nan { order | UNORDERED } else { order }
    }

    /// Every order between a key from `one` to `other`'s, though `SAME` only at their ends.
    fn order_ranges(&self, one: [i64; 2], other: [i64; 2]) -> Seen {
        let empty = one[0] > one[1] || other[0] > other[1];
        if empty { 0 } else { self.order(one[0], other[1]) | self.order(one[1], other[0]) }
    }
}

fn order(one: i64, other: i64) -> Seen {
    Seen::from(one < other) | Seen::from(one == other) << 1 | Seen::from(one > other) << 2
}

/// Whether two floats differ, but within the tolerance of Daikon's `==`.
fn near(one: i64, other: i64) -> bool {
    // Keys this far apart differ by over 2 parts in 10,000, which settles most pairs cheaply.
    if one.abs_diff(other) > 1 << 41 && one.abs() > key_of(2e-4) {
        return false;
    }
    let (x, y) = (float_of(one), float_of(other));
    one != other && (x - y).abs() <= (1e-4 * x.abs().max(y.abs())).clamp(1e-8, f64::MAX)
}

/// What the samples so far say of one form on some operands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Evidence {
    pub(crate) seen: Seen,
    pub(crate) changes: u32,
    pub(crate) samples: u64,
}

impl Form {
    pub(crate) fn takes(&self, kind: Kind) -> bool {
        self.kinds & kind as u8 != 0
    }

    pub(crate) fn observe(&self, sample: &Sample<'_>) -> Seen {
        (self.observe)(sample)
    }

    /// The strongest claim that `seen` leaves standing.
    pub(crate) fn strongest(&self, seen: Seen, kind: Kind) -> Option<&'static Claim> {
        self.claims.iter().find(|claim| seen & !claim.allows == 0 && claim.kinds & kind as u8 != 0)
    }

    /// Adds a batch to `evidence`. False as soon as no claim stands.
    pub(crate) fn scan(
        &self,
        evidence: &mut Evidence,
        columns: &[&Column],
        kind: Kind,
        frame: &Frame,
    ) -> bool {
        let full = columns.iter().all(|column| column.full);
        if let ([one, other], true) = (columns, full && self == &COMPARE)
            && (kind != Kind::Float || one.high.max(other.high) != NAN)
        {
            evidence.samples += frame.rows as u64;
            evidence.seen |= order_columns(one, other);
            if kind == Kind::Float && evidence.seen & (SAME | NEAR) == 0 && come_near(one, other) {
                evidence.seen |= NEAR;
            }
            return self.strongest(evidence.seen, kind).is_some();
        }
        let rows = Column::joint(columns);
        evidence.samples += if full { frame.rows } else { rows.count() } as u64;
        let still = columns.iter().all(|column| column.low == column.high);
        let keys: [&[i64]; 3] = std::array::from_fn(|at| &*columns[at % columns.len()].keys);
        let mut last = None;
        for row in rows.iter().take(if still { 1 } else { frame.rows }) {
            let keys = keys.map(|keys| keys[row]);
            if last.replace(keys) == Some(keys) {
                continue;
            }
            let seen = self.observe(&Sample { keys, lists: &frame.lists, kind });
            evidence.changes = evidence.changes.saturating_add((seen != 0 && !still).into());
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

/// Whether two full columns of floats are near in some row.
fn come_near(one: &Column, other: &Column) -> bool {
    let apart = |low: &Column, high: &Column| low.high < high.low && !near(low.high, high.low);
    !(apart(one, other) || apart(other, one))
        && one.keys.iter().zip(&other.keys).any(|(&x, &y)| near(x, y))
}

/// The orders between two full columns. Most pairs are settled by their ranges or first rows.
fn order_columns(one: &Column, other: &Column) -> Seen {
    if one.high < other.low || one.low > other.high {
        return order(one.low, other.low);
    }
    if std::ptr::eq(one, other) {
        return SAME;
    }
    let mut seen = 0;
    for (one, other) in one.keys.chunks(32).zip(other.keys.chunks(32)) {
        seen = one.iter().zip(other).fold(seen, |seen, (&x, &y)| seen | order(x, y));
        if seen == LESS | SAME | MORE {
            break;
        }
    }
    seen
}
