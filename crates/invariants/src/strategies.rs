//! Proptest strategies for valid traces.

use std::fmt::Write;
use std::ops::RangeInclusive;

pub use faultwise_core::strategies::seeded;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// The variables of [`Calls`] at one moment. `None` is no value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// `x`, `y` and `z`.
    pub integers: [Option<i64>; 3],
    /// `u` and `v`.
    pub floats: [Option<f64>; 2],
    /// `a[]` and `b[]`.
    pub lists: [Option<Vec<i64>>; 2],
}

/// The calls of a function `f`, each as the state of its global variables at entry and at exit.
#[derive(Clone, Debug, PartialEq)]
pub struct Calls(pub Vec<[State; 2]>);

const NAMES: [&str; 7] = ["x", "y", "z", "u", "v", "a[..]", "b[..]"];
const TYPES: [&str; 7] = ["int", "int", "int", "double", "double", "int[]", "int[]"];

impl Calls {
    /// The calls in Daikon's format, with their declarations.
    pub fn dtrace(&self) -> String {
        let mut text = String::from("decl-version 2.0\nvar-comparability none\n");
        for point in ["ENTER", "EXIT1"] {
            _ = write!(text, "\nppt f():::{point}\n");
            for (name, rep_type) in NAMES.iter().zip(TYPES) {
                _ = write!(text, "variable {name}\n  dec-type {rep_type}\n  rep-type {rep_type}\n");
            }
        }
        for (nonce, call) in self.0.iter().enumerate() {
            for (point, State { integers, floats, lists }) in ["ENTER", "EXIT1"].iter().zip(call) {
                _ = write!(text, "\nf():::{point}\nthis_invocation_nonce\n{nonce}\n");
                let list = |list: &Option<Vec<i64>>| {
                    Some(format!("{:?}", list.as_ref()?).replace(',', ""))
                };
                let values = (integers.iter().map(|x| x.map(|x| x.to_string())))
                    .chain(floats.iter().map(|u| u.map(|u| format!("{u:?}"))))
                    .chain(lists.iter().map(list));
                for (name, value) in NAMES.iter().zip(values) {
                    let value = value.map_or("nonsensical\n2".to_owned(), |value| value + "\n1");
                    _ = writeln!(text, "{name}\n{value}");
                }
            }
        }
        text
    }
}

/// Small integers, and some near the limits of 64 bits or of a float's exact integers.
fn integer() -> impl Strategy<Value = i64> {
    let limit = select(vec![i64::MIN + 3, -1 << 62, 1 << 53, 1 << 62, i64::MAX - 3]);
    prop_oneof![4 => -3..9_i64, 1 => (limit, -3..4_i64).prop_map(|(limit, step)| limit + step)]
}

/// Multiples of 0.1, and sometimes NaN, an infinity, negative zero or an extreme value.
fn float() -> impl Strategy<Value = f64> {
    let special =
        select(vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, f64::MAX, 5e-324, 1.000_001]);
    prop_oneof![4 => (-30..90).prop_map(|tenths| f64::from(tenths) / 10.0), 1 => special]
}

fn arbitrary_state() -> impl Strategy<Value = State> {
    use proptest::array::{uniform2, uniform3};
    use proptest::option::weighted;
    let lists = uniform2(weighted(0.9, vec(integer(), 0..4)));
    (uniform3(weighted(0.9, integer())), uniform2(weighted(0.9, float())), lists)
        .prop_map(|(integers, floats, lists)| State { integers, floats, lists })
}

/// The number of alternatives for each variable in [`regular_state`].
const RULE_COUNT: usize = 6;

/// A state in which `y`, `z`, `v`, `a` and `b` each follow the rule that `rules` selects for them.
/// `i`, `j` and `k` are random, and `is_early` makes one rule keep `y` constant for a while.
fn regular_state(rules: &[usize], base: i64, is_early: bool, [i, j, k]: [i64; 3]) -> State {
    let x = base.saturating_add(i);
    let y_rules = [j, x.saturating_mul(2), x, if is_early { 0 } else { j }, i * i, x / 2];
    let y = y_rules[rules[0]];
    let z_rules = [k, x.saturating_add(y), x.saturating_sub(1), 7, y.saturating_mul(k), x.max(y)];
    let z = z_rules[rules[1]];
    let u = j as f64 / 10.0;
    let v_rules = [k as f64, 3.0 * u + 0.1, u, u.abs() + 1.0, x as f64, u + 1e-7];
    let v = v_rules[rules[2]];
    let a_rules = [
        vec![],
        vec![x, y, z],
        (0..=i).collect(),
        vec![k; 6],
        vec![j, j + 1],
        vec![5, 4, 3, 2, 1, 0],
    ];
    let a = a_rules[rules[3]].clone();
    let reversed = a.iter().rev().copied().collect();
    let tail = a.iter().skip(1).copied().collect();
    let b_rules = [vec![j], reversed, tail, a.clone(), [&a[..], &[y]].concat(), vec![30, 40 + k]];
    let b = b_rules[rules[4]].clone();
    State { integers: [x, y, z].map(Some), floats: [u, v].map(Some), lists: [a, b].map(Some) }
}

/// Generates `count` calls, but at least one. Their variables follow randomly chosen rules, such as
/// `y == 2 * x`, except for a few outliers. So some invariants hold, and others are falsified late.
pub fn calls(count: RangeInclusive<usize>) -> impl Strategy<Value = Calls> {
    let count = 1.max(*count.start())..=1.max(*count.end());
    let setup = (vec(0..RULE_COUNT, 5), prop_oneof![Just(0), integer()], any::<Index>());
    let outliers = vec((any::<Index>(), 0..2_usize, 0..NAMES.len(), arbitrary_state()), 0..4);
    let draws = vec([0..6_i64, -4..20, -4..20], count);
    (setup, draws, outliers).prop_map(|((rules, base, early_calls), draws, outliers)| {
        let early_calls = early_calls.index(draws.len());
        let mut calls = Vec::new();
        for (index, &[i, j, k]) in draws.iter().enumerate() {
            let state = |draw| regular_state(&rules, base, index < early_calls, draw);
            calls.push([state([i, j, k]), state([i, j + 1, k])]);
        }
        for (call, entry_or_exit, variable, outlier) in outliers {
            let state = &mut call.get_mut(&mut calls)[entry_or_exit];
            match variable {
                0..3 => state.integers[variable] = outlier.integers[variable],
                3..5 => state.floats[variable - 3] = outlier.floats[variable - 3],
                _ => state.lists[variable - 5].clone_from(&outlier.lists[variable - 5]),
            }
        }
        Calls(calls)
    })
}
