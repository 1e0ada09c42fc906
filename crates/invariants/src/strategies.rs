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

/// The calls of a function `f` of some global variables: their states at each entry and exit.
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
            for (name, stored) in NAMES.iter().zip(TYPES) {
                _ = write!(text, "variable {name}\n  dec-type {stored}\n  rep-type {stored}\n");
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

/// Tenths, and some of NaN, the infinities, negative zero and the extremes.
fn float() -> impl Strategy<Value = f64> {
    let odd =
        select(vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, f64::MAX, 5e-324, 1.000_001]);
    prop_oneof![4 => (-30..90).prop_map(|tenths| f64::from(tenths) / 10.0), 1 => odd]
}

fn wild_state() -> impl Strategy<Value = State> {
    use proptest::array::{uniform2, uniform3};
    use proptest::option::weighted;
    let lists = uniform2(weighted(0.9, vec(integer(), 0..4)));
    (uniform3(weighted(0.9, integer())), uniform2(weighted(0.9, float())), lists)
        .prop_map(|(integers, floats, lists)| State { integers, floats, lists })
}

/// This many calls, but at least one, that mostly keep to some random laws, so that invariants come
/// and go: a variable may follow another, stay still for a while, or be replaced in a few calls by
/// any value.
pub fn calls(count: RangeInclusive<usize>) -> impl Strategy<Value = Calls> {
    let count = 1.max(*count.start())..=1.max(*count.end());
    let laws = (vec(0..6_usize, 5), prop_oneof![Just(0), integer()], any::<Index>());
    let slips = vec((any::<Index>(), 0..2_usize, 0..NAMES.len(), wild_state()), 0..4);
    (laws, vec([0..6_i64, -4..20, -4..20], count), slips).prop_map(
        |((laws, base, calm), draws, slips)| {
            let calm = calm.index(draws.len());
            let state = |at: usize, [i, j, k]: [i64; 3]| {
                let x = base.saturating_add(i);
                let y = [j, x.saturating_mul(2), x, if at < calm { 0 } else { j }, i * i, x / 2]
                    [laws[0]];
                let z =
                    [k, x.saturating_add(y), x.saturating_sub(1), 7, y.saturating_mul(k), x.max(y)]
                        [laws[1]];
                let u = j as f64 / 10.0;
                let v = [k as f64, 3.0 * u + 0.1, u, u.abs() + 1.0, x as f64, u + 1e-7][laws[2]];
                let a = [
                    vec![],
                    vec![x, y, z],
                    (0..=i).collect(),
                    vec![k; 6],
                    vec![j, j + 1],
                    vec![5, 4, 3, 2, 1, 0],
                ];
                let a = a[laws[3]].clone();
                let (reversed, tail) =
                    (a.iter().rev().copied().collect(), a.iter().skip(1).copied().collect());
                let b =
                    [vec![j], reversed, tail, a.clone(), [&a[..], &[y]].concat(), vec![30, 40 + k]]
                        [laws[4]]
                        .clone();
                State {
                    integers: [x, y, z].map(Some),
                    floats: [u, v].map(Some),
                    lists: [a, b].map(Some),
                }
            };
            let call = |(at, &[i, j, k]): (usize, &[i64; 3])| {
                [state(at, [i, j, k]), state(at, [i, j + 1, k])]
            };
            let mut calls: Vec<_> = draws.iter().enumerate().map(call).collect();
            for (call, side, variable, wild) in slips {
                let state = &mut call.get_mut(&mut calls)[side];
                match variable {
                    0..3 => state.integers[variable] = wild.integers[variable],
                    3..5 => state.floats[variable - 3] = wild.floats[variable - 3],
                    _ => state.lists[variable - 5].clone_from(&wild.lists[variable - 5]),
                }
            }
            Calls(calls)
        },
    )
}
