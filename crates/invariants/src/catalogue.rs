//! The catalogue of relations that the detector looks for. `form` defines the terms that are used
//! here: form, claim, operand and observation.
//!
//! To add a relation, describe it here and list it in [`FORMS`]. Inferring, printing, saving and
//! checking then work for it. An `observe` function returns 0 for a sample that is no evidence,
//! such as an empty list for a subset. The numbers in `slots` are those of the features in Yang,
//! Liu and Sun (2010); see `rank::slots`.

use foldhash::HashSet;

use crate::form::Operand::{Condition, List, Plain, Scalar};
use crate::form::{
    CONDITION_FALSE_SHIFT, Claim, EQUAL, Form, GREATER, HOLDS, LESS, NEAR, Observed, Orders,
    UNORDERED, VIOLATED, are_near, compare,
};
use crate::value::Kind;

/// All forms, in the order in which they are reported. Each comes after those that imply it.
pub(crate) static FORMS: [&Form; 16] = [
    &COMPARE,
    &ELEMENTS,
    &ALL_ELEMENTS,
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

// These are bit sets of `Kind`. They say which types of operand a form or a claim accepts.
const INT: u8 = Kind::Int as u8;
const NUMBERS: u8 = INT | Kind::Float as u8;
const ORDERED: u8 = NUMBERS | Kind::Text as u8;
const ALL: u8 = u8::MAX;

/// The number of samples that most forms need. Seven coin tosses all come up heads less than once
/// in a hundred times.
const MIN_EVIDENCE: u32 = 7;

const fn claim(op: &'static str, allows: Observed, kinds: u8) -> Claim {
    Claim { op, allows, kinds }
}

/// The claims of a comparison, from the strongest to the weakest. NaN equals NaN, differs from
/// everything else, and has no order.
static ORDERINGS: [Claim; 6] = [
    claim("==", EQUAL | UNORDERED, ALL),
    claim("<", LESS | NEAR, ORDERED),
    claim(">", GREATER | NEAR, ORDERED),
    claim("<=", LESS | EQUAL | NEAR, ORDERED),
    claim(">=", GREATER | EQUAL | NEAR, ORDERED),
    claim("!=", LESS | GREATER | UNORDERED, ORDERED | Kind::Bool as u8),
];
const ORDERINGS_WITHOUT_NOT_EQUAL: &[Claim] = ORDERINGS.split_at(5).0;

fn holds_if(holds: bool) -> Observed {
    if holds { HOLDS } else { VIOLATED }
}

/// The defaults of the forms below: two integers, and a single claim that is true or false.
const DEFAULT_FORM: Form = Form {
    name: "",
    text: "",
    operands: &[Scalar, Scalar],
    kinds: INT,
    symmetric: false,
    observe: |_| VIOLATED,
    is_comparison: false,
    claims: &[claim("", HOLDS, ALL)],
    min_samples: MIN_EVIDENCE as u64,
    min_changes: 0,
    orders: Orders::Nothing,
    implied_by: &[],
    slots: &[],
};

/// `x < y` and the other comparisons of two scalars.
pub(crate) static COMPARE: Form = Form {
    name: "compare",
    text: "{0} {op} {1}",
    kinds: ALL,
    symmetric: true,
    observe: |sample| {
        let [x, y, _] = sample.keys;
        sample.compare(x, y) | if sample.kind == Kind::Float && are_near(x, y) { NEAR } else { 0 }
    },
    is_comparison: true,
    claims: &ORDERINGS,
    orders: Orders::Values,
    ..DEFAULT_FORM
};

/// Every element of a list compares in the same way with a scalar.
static ELEMENTS: Form = Form {
    name: "elements",
    text: "{0} elements {op} {1}",
    operands: &[List, Scalar],
    kinds: ORDERED | Kind::Id as u8,
    observe: |sample| sample.compare_ranges(sample.range(0), [sample.keys[1]; 2]),
    claims: ORDERINGS_WITHOUT_NOT_EQUAL,
    orders: Orders::Elements,
    slots: &[28],
    ..DEFAULT_FORM
};

/// Every element of one list compares in the same way with every element of another.
static ALL_ELEMENTS: Form = Form {
    name: "apart",
    text: "{0} elements {op} {1} elements",
    operands: &[List, List],
    kinds: NUMBERS,
    symmetric: true,
    observe: |sample| sample.compare_ranges(sample.range(0), sample.range(1)),
    claims: ORDERINGS_WITHOUT_NOT_EQUAL,
    min_changes: MIN_EVIDENCE,
    orders: Orders::Elements,
    slots: &[31],
    ..DEFAULT_FORM
};

pub(crate) static SORTED: Form = Form {
    name: "sorted",
    text: "{0} sorted by {op}",
    operands: &[List],
    kinds: NUMBERS,
    observe: |sample| {
        sample.list(0).windows(2).fold(0, |seen, pair| seen | sample.compare(pair[0], pair[1]))
    },
    claims: ORDERINGS_WITHOUT_NOT_EQUAL,
    slots: &[18],
    ..DEFAULT_FORM
};

/// Two lists have the same length, and `a[i]` compares with `b[i]` in the same way for every `i`.
static PAIRWISE: Form = Form {
    name: "pairwise",
    text: "{0} {op} {1} (elementwise)",
    operands: &[List, List],
    kinds: NUMBERS,
    symmetric: true,
    observe: |sample| match (sample.list(0), sample.list(1)) {
        (left, right) if left.len() != right.len() => VIOLATED,
        (left, right) => {
            left.iter().zip(right).fold(0, |seen, (&x, &y)| seen | sample.compare(x, y))
        }
    },
    // The lexical form already covers `==`.
    claims: ORDERINGS_WITHOUT_NOT_EQUAL.split_at(1).1,
    slots: &[26],
    ..DEFAULT_FORM
};

pub(crate) static LEXICAL: Form = Form {
    name: "lexical",
    text: "{0} {op} {1} (lexically)",
    operands: &[List, List],
    kinds: ALL,
    symmetric: true,
    observe: |sample| {
        let left = sample.list(0);
        let right = sample.list(1);
        let nan = sample.compare(sample.range(0)[1], sample.range(1)[1]) & UNORDERED;
        if sample.keys[0] == sample.keys[1] {
            return nan | EQUAL;
        }
        nan | match left.iter().zip(right).find(|(x, y)| x != y) {
            Some((&x, &y)) => compare(x, y),
            None => compare(left.len() as i64, right.len() as i64),
        }
    },
    claims: ORDERINGS_WITHOUT_NOT_EQUAL,
    orders: Orders::Values,
    implied_by: &[&PAIRWISE],
    slots: &[31],
    ..DEFAULT_FORM
};

/// Every element compares in the same way with its own index. Daikon writes `a[i] < i`, which is
/// ambiguous beside a variable called `i`.
pub(crate) static INDEX: Form = Form {
    name: "index",
    text: "{0} elements {op} their index",
    operands: &[List],
    observe: |sample| {
        sample.list(0).iter().zip(0..).fold(0, |seen, (&x, index)| seen | compare(x, index))
    },
    claims: &ORDERINGS,
    min_changes: 3 * MIN_EVIDENCE,
    slots: &[29],
    ..DEFAULT_FORM
};

pub(crate) static MEMBER: Form = Form {
    name: "member",
    text: "{0} in {1}",
    operands: &[Scalar, List],
    kinds: ORDERED | Kind::Id as u8,
    observe: |sample| {
        let x = sample.keys[0];
        let [low, high] = sample.range(1);
        holds_if((low..=high).contains(&x) && (x == low || sample.list(1).contains(&x)))
    },
    min_samples: 1,
    slots: &[15],
    ..DEFAULT_FORM
};

static REVERSE: Form = Form {
    name: "reverse",
    text: "{0} is the reverse of {1}",
    operands: &[List, List],
    kinds: ORDERED,
    symmetric: true,
    observe: |sample| {
        let holds = sample.list(0).iter().eq(sample.list(1).iter().rev());
        if holds && sample.list(0).len() < 2 { 0 } else { holds_if(holds) }
    },
    min_samples: 1,
    slots: &[17, 27],
    ..DEFAULT_FORM
};

static SUBSEQUENCE: Form = Form {
    name: "subsequence",
    text: "{0} is a subsequence of {1}",
    operands: &[List, List],
    kinds: ORDERED,
    observe: |sample| {
        let holds =
            sample.keys[0] == sample.keys[1] || is_contiguous_in(sample.list(0), sample.list(1));
        if holds && sample.list(0).len() < 2 { 0 } else { holds_if(holds) }
    },
    min_changes: MIN_EVIDENCE,
    slots: &[17, 32],
    ..DEFAULT_FORM
};

static SUBSET: Form = Form {
    name: "subset",
    text: "{0} is a subset of {1}",
    operands: &[List, List],
    kinds: ORDERED,
    observe: |sample| match sample.list(0) {
        [] => 0,
        part => holds_if(sample.keys[0] == sample.keys[1] || is_subset(part, sample.list(1))),
    },
    min_changes: MIN_EVIDENCE,
    implied_by: &[&SUBSEQUENCE, &REVERSE],
    slots: &[15],
    ..DEFAULT_FORM
};

static SQUARE: Form = Form {
    name: "square",
    text: "{0} == {1}**2",
    observe: |sample| match sample.keys {
        [0, 0, _] | [1, 1, _] => 0,
        [square, root, _] => holds_if(root.checked_mul(root) == Some(square)),
    },
    min_changes: 3,
    slots: &[9, 17],
    ..DEFAULT_FORM
};

pub(crate) static DIVIDES: Form = Form {
    name: "divides",
    text: "{0} % {1} == 0",
    observe: |sample| match sample.keys {
        [_, 0, _] => VIOLATED,
        [0, ..] | [_, 1 | -1, _] => 0,
        [dividend, divisor, _] => holds_if(dividend % divisor == 0),
    },
    min_samples: 5,
    slots: &[9, 16],
    ..DEFAULT_FORM
};

/// `x == y/2`, perhaps off by one, as in a search for the middle. The division rounds towards zero.
static HALF: Form = Form {
    name: "half",
    text: "{0} == {1}/2{op}",
    operands: &[Plain, Plain],
    observe: |sample| match (sample.keys[0].checked_sub(sample.keys[1] / 2), sample.keys[1]) {
        (Some(excess @ -1..=1), _) => compare(excess, 0),
        _ => VIOLATED,
    },
    claims: &[claim("", EQUAL, INT), claim(" - 1", LESS, INT), claim(" + 1", GREATER, INT)],
    min_changes: MIN_EVIDENCE,
    slots: &[9, 17, 20],
    ..DEFAULT_FORM
};

static POWER_OF_TWO: Form = Form {
    name: "power_of_two",
    text: "{0} is a power of 2",
    operands: &[Scalar],
    observe: |sample| holds_if(sample.keys[0] > 0 && sample.keys[0].count_ones() == 1),
    slots: &[17],
    ..DEFAULT_FORM
};

/// The claim that the operands compare as `order` while the condition is true, and otherwise while it is false.
const fn equivalent_to(op: &'static str, order: Observed) -> Claim {
    claim(op, order | ((LESS | EQUAL | GREATER) ^ order) << CONDITION_FALSE_SHIFT, INT)
}

/// A boolean is true if and only if a comparison of two integers holds.
static IFF: Form = Form {
    name: "iff",
    text: "({0} == true)  <==>  ({1} {op} {2})",
    operands: &[Condition, Plain, Plain],
    symmetric: true,
    observe: |sample| {
        compare(sample.keys[1], sample.keys[2])
            << if sample.keys[0] == 0 { CONDITION_FALSE_SHIFT } else { 0 }
    },
    claims: &[
        equivalent_to("==", EQUAL),
        equivalent_to("<", LESS),
        equivalent_to(">", GREATER),
        equivalent_to("<=", LESS | EQUAL),
        equivalent_to(">=", GREATER | EQUAL),
        equivalent_to("!=", LESS | GREATER),
    ],
    min_changes: 2 * MIN_EVIDENCE,
    slots: &[34],
    ..DEFAULT_FORM
};

/// Whether `part` is a contiguous subsequence of `whole`, by the Knuth-Morris-Pratt search.
fn is_contiguous_in(part: &[i64], whole: &[i64]) -> bool {
    if part.len() >= whole.len() || part.is_empty() {
        return part.is_empty() || part == whole;
    }
    // `border[i]` is the length of the longest proper prefix of `part[..=i]` that is also its suffix.
    let mut border = vec![0; part.len()];
    let extend = |border: &[usize], mut matched: usize, key: i64| {
        while matched > 0 && part[matched] != key {
            matched = border[matched - 1];
        }
        matched + usize::from(part[matched] == key)
    };
    for index in 1..part.len() {
        border[index] = extend(&border, border[index - 1], part[index]);
    }
    let mut matched = 0;
    whole.iter().any(|&key| {
        matched = extend(&border, matched, key);
        matched == part.len()
    })
}

/// Whether every key in `part` also occurs in `whole`.
fn is_subset(part: &[i64], whole: &[i64]) -> bool {
    // For a short list, a linear search is faster than building a hash set.
    if part.len().min(whole.len()) <= 32 {
        return part.iter().all(|key| whole.contains(key));
    }
    let whole: HashSet<i64> = whole.iter().copied().collect();
    part.iter().all(|key| whole.contains(key))
}
