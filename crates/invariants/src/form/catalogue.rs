//! The forms of relation. To add one, describe it here and list it in [`FORMS`]: inferring, printing,
//! saving and checking follow from that.

use foldhash::HashSet;

use super::Operand::{Condition, List, Plain, Scalar};
use super::{
    Claim, Form, LESS, MORE, NEAR, NO, OTHERWISE, Orders, SAME, Seen, UNORDERED, YES, near, order,
};
use crate::value::Kind;

/// In the order in which they are reported, with each after those that imply it.
pub(crate) static FORMS: [&Form; 16] = [
    &COMPARE,
    &ELEMENTS,
    &APART,
    &SORTED,
    &PAIRWISE,
    &LEXICAL,
    &INDEX,
    &MEMBER,
    &REVERSE,
    &SUBSEQUENCE,
    &SUBSET,
    &SQUARE,
    &DIVIDES,
    &HALF,
    &POWER_OF_TWO,
    &IFF,
];

const INT: u8 = Kind::Int as u8;
const NUMBERS: u8 = INT | Kind::Float as u8;
const ORDERED: u8 = NUMBERS | Kind::Text as u8;
const ALL: u8 = u8::MAX;

/// Seven tosses of a coin agree less than once in a hundred.
const BEYOND_CHANCE: u32 = 7;

const fn claim(op: &'static str, allows: Seen, kinds: u8) -> Claim {
    Claim { op, allows, kinds }
}

/// NaN equals NaN, differs from all else, and has no order.
static ORDERINGS: [Claim; 6] = [
    claim("==", SAME | UNORDERED, ALL),
    claim("<", LESS | NEAR, ORDERED),
    claim(">", MORE | NEAR, ORDERED),
    claim("<=", LESS | SAME | NEAR, ORDERED),
    claim(">=", MORE | SAME | NEAR, ORDERED),
    claim("!=", LESS | MORE | UNORDERED, ORDERED | Kind::Bool as u8),
];
const WITHOUT_UNEQUAL: &[Claim] = ORDERINGS.split_at(5).0;

fn verdict(holds: bool) -> Seen {
    if holds { YES } else { NO }
}

/// A form of two scalars that either holds or not.
const USUAL: Form = Form {
    name: "",
    text: "",
    operands: &[Scalar, Scalar],
    kinds: INT,
    symmetric: false,
    observe: |_| NO,
    claims: &[claim("", YES, ALL)],
    least_samples: BEYOND_CHANCE as u64,
    least_changes: 0,
    orders: Orders::Nothing,
    implied_by: &[],
    slots: &[],
};

pub(crate) static COMPARE: Form = Form {
    name: "compare",
    text: "{0} {op} {1}",
    kinds: ALL,
    symmetric: true,
    observe: |s| {
        let [x, y, _] = s.keys;
        s.order(x, y) | if s.kind == Kind::Float && near(x, y) { NEAR } else { 0 }
    },
    claims: &ORDERINGS,
    orders: Orders::Values,
    ..USUAL
};

static ELEMENTS: Form = Form {
    name: "elements",
    text: "{0} elements {op} {1}",
    operands: &[List, Scalar],
    kinds: ORDERED | Kind::Id as u8,
    observe: |s| s.order_ranges([s.items(0).low, s.items(0).high], [s.keys[1]; 2]),
    claims: WITHOUT_UNEQUAL,
    orders: Orders::Elements,
    slots: &[28],
    ..USUAL
};

static APART: Form = Form {
    name: "apart",
    text: "{0} elements {op} {1} elements",
    operands: &[List, List],
    kinds: NUMBERS,
    symmetric: true,
    observe: |s| {
        let [one, other] = [0, 1].map(|operand| [s.items(operand).low, s.items(operand).high]);
        s.order_ranges(one, other)
    },
    claims: WITHOUT_UNEQUAL,
    least_changes: BEYOND_CHANCE,
    orders: Orders::Elements,
    slots: &[31],
    ..USUAL
};

pub(crate) static SORTED: Form = Form {
    name: "sorted",
    text: "{0} sorted by {op}",
    operands: &[List],
    kinds: NUMBERS,
    observe: |s| s.list(0).windows(2).fold(0, |seen, pair| seen | s.order(pair[0], pair[1])),
    claims: WITHOUT_UNEQUAL,
    slots: &[18],
    ..USUAL
};

static PAIRWISE: Form = Form {
    name: "pairwise",
    text: "{0} {op} {1} (elementwise)",
    operands: &[List, List],
    kinds: NUMBERS,
    symmetric: true,
    observe: |s| match (s.list(0), s.list(1)) {
        (one, other) if one.len() != other.len() => NO,
        (one, other) => one.iter().zip(other).fold(0, |seen, (&x, &y)| seen | s.order(x, y)),
    },
    claims: ORDERINGS.split_at(5).0.split_at(1).1,
    slots: &[26],
    ..USUAL
};

pub(crate) static LEXICAL: Form = Form {
    name: "lexical",
    text: "{0} {op} {1} (lexically)",
    operands: &[List, List],
    kinds: ALL,
    symmetric: true,
    observe: |s| {
        let (one, other) = (s.list(0), s.list(1));
        let nan = s.order(s.items(0).high, s.items(1).high) & UNORDERED;
        let first = || one.iter().zip(other).find(|(x, y)| x != y);
        nan | match (s.keys[0] != s.keys[1]).then(first).flatten() {
            Some((&x, &y)) => order(x, y),
            None => order(one.len() as i64, other.len() as i64),
        }
    },
    claims: WITHOUT_UNEQUAL,
    orders: Orders::Values,
    implied_by: &[&PAIRWISE],
    slots: &[31],
    ..USUAL
};

/// Daikon writes `a[i] < i`, which is ambiguous beside a variable called `i`.
pub(crate) static INDEX: Form = Form {
    name: "index",
    text: "{0} elements {op} their index",
    operands: &[List],
    observe: |s| s.list(0).iter().zip(0..).fold(0, |seen, (&x, at)| seen | order(x, at)),
    claims: &ORDERINGS,
    least_changes: 3 * BEYOND_CHANCE,
    slots: &[29],
    ..USUAL
};

pub(crate) static MEMBER: Form = Form {
    name: "member",
    text: "{0} in {1}",
    operands: &[Scalar, List],
    kinds: ORDERED | Kind::Id as u8,
    observe: |s| {
        let (x, items) = (s.keys[0], s.items(1));
        let inside = (items.low..=items.high).contains(&x);
        verdict(inside && (x == items.low || items.keys().contains(&x)))
    },
    least_samples: 1,
    slots: &[15],
    ..USUAL
};

static REVERSE: Form = Form {
    name: "reverse",
    text: "{0} is the reverse of {1}",
    operands: &[List, List],
    kinds: ORDERED,
    symmetric: true,
    observe: |s| match s.list(0).iter().eq(s.list(1).iter().rev()) {
        true if s.list(0).len() < 2 => 0,
        holds => verdict(holds),
    },
    least_samples: 1,
    slots: &[17, 27],
    ..USUAL
};

static SUBSEQUENCE: Form = Form {
    name: "subsequence",
    text: "{0} is a subsequence of {1}",
    operands: &[List, List],
    kinds: ORDERED,
    observe: |s| match s.keys[0] == s.keys[1] || occurs(s.list(0), s.list(1)) {
        true if s.list(0).len() < 2 => 0,
        holds => verdict(holds),
    },
    least_changes: BEYOND_CHANCE,
    slots: &[17, 32],
    ..USUAL
};

static SUBSET: Form = Form {
    name: "subset",
    text: "{0} is a subset of {1}",
    operands: &[List, List],
    kinds: ORDERED,
    observe: |s| match s.list(0) {
        [] => 0,
        part => verdict(s.keys[0] == s.keys[1] || all_in(part, s.list(1))),
    },
    least_changes: BEYOND_CHANCE,
    implied_by: &[&SUBSEQUENCE, &REVERSE],
    slots: &[15],
    ..USUAL
};

static SQUARE: Form = Form {
    name: "square",
    text: "{0} == {1}**2",
    observe: |s| match s.keys {
        [0, 0, _] | [1, 1, _] => 0,
        [square, root, _] => verdict(root.checked_mul(root) == Some(square)),
    },
    least_changes: 3,
    slots: &[9, 17],
    ..USUAL
};

pub(crate) static DIVIDES: Form = Form {
    name: "divides",
    text: "{0} % {1} == 0",
    observe: |s| match s.keys {
        [_, 0, _] => NO,
        [0, ..] | [_, 1 | -1, _] => 0,
        [whole, part, _] => verdict(whole % part == 0),
    },
    least_samples: 5,
    slots: &[9, 16],
    ..USUAL
};

/// The middle of a range, with division that rounds towards zero.
static HALF: Form = Form {
    name: "half",
    text: "{0} == {1}/2{op}",
    operands: &[Plain, Plain],
    observe: |s| match (s.keys[0].checked_sub(s.keys[1] / 2), s.keys[1]) {
        (Some(excess @ -1..=1), _) => order(excess, 0),
        _ => NO,
    },
    claims: &[claim("", SAME, INT), claim(" - 1", LESS, INT), claim(" + 1", MORE, INT)],
    least_changes: BEYOND_CHANCE,
    slots: &[9, 17, 20],
    ..USUAL
};

static POWER_OF_TWO: Form = Form {
    name: "power_of_two",
    text: "{0} is a power of 2",
    operands: &[Scalar],
    observe: |s| verdict(s.keys[0] > 0 && s.keys[0].count_ones() == 1),
    slots: &[17],
    ..USUAL
};

const fn exactly_when(op: &'static str, order: Seen) -> Claim {
    claim(op, order | ((LESS | SAME | MORE) ^ order) << OTHERWISE, INT)
}

static IFF: Form = Form {
    name: "iff",
    text: "({0} == true)  <==>  ({1} {op} {2})",
    operands: &[Condition, Plain, Plain],
    symmetric: true,
    observe: |s| order(s.keys[1], s.keys[2]) << if s.keys[0] == 0 { OTHERWISE } else { 0 },
    claims: &[
        exactly_when("==", SAME),
        exactly_when("<", LESS),
        exactly_when(">", MORE),
        exactly_when("<=", LESS | SAME),
        exactly_when(">=", MORE | SAME),
        exactly_when("!=", LESS | MORE),
    ],
    least_changes: 2 * BEYOND_CHANCE,
    slots: &[34],
    ..USUAL
};

/// Whether `part` lies in `whole` in one piece: Knuth, Morris and Pratt's search.
fn occurs(part: &[i64], whole: &[i64]) -> bool {
    if part.len() >= whole.len() || part.is_empty() {
        return part.is_empty() || part == whole;
    }
    let mut border = vec![0; part.len()];
    let extend = |border: &[usize], mut matched: usize, key: i64| {
        while matched > 0 && part[matched] != key {
            matched = border[matched - 1];
        }
        matched + usize::from(part[matched] == key)
    };
    for at in 1..part.len() {
        border[at] = extend(&border, border[at - 1], part[at]);
    }
    let mut matched = 0;
    whole.iter().any(|&key| {
        matched = extend(&border, matched, key);
        matched == part.len()
    })
}

fn all_in(part: &[i64], whole: &[i64]) -> bool {
    if part.len().min(whole.len()) <= 32 {
        return part.iter().all(|key| whole.contains(key));
    }
    let whole: HashSet<i64> = whole.iter().copied().collect();
    part.iter().all(|key| whole.contains(key))
}
