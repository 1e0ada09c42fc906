//! Tests that every printed invariant is true. An independent evaluator parses its text and tests
//! it on the calls.

use faultwise_core::strategies::seeded;
use faultwise_invariants::strategies::{Calls, State, calls};
use faultwise_invariants::{Detector, Learner, Traces, Verdict};
use proptest::prelude::*;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
enum Value {
    Int(i128),
    Float(f64),
    List(Vec<i128>),
}
use Value::{Float, Int, List};

/// The states at a call's entry, at the point that is evaluated, and at its exit.
type CallStates<'a> = [&'a State; 3];

/// Evaluates a term, or returns `None` if it has no value. It panics on text that it cannot parse.
fn value(text: &str, states @ [before, now, after]: CallStates<'_>) -> Option<Value> {
    let inside = |name: &str| text.strip_prefix(name)?.strip_suffix(')');
    let list = |text: &str| {
        if let List(items) = value(text, states)? { Some(items) } else { panic!("{text}") }
    };
    let int = |text: &str| {
        if let Int(number) = value(text, states)? { Some(number) } else { panic!("{text}") }
    };
    if let Ok(number) = text.parse() {
        Some(Int(number))
    } else if let Ok(number) = text.trim_start_matches("Double.").parse() {
        Some(Float(number))
    } else if let Some(items) = text.strip_prefix('[') {
        Some(List(
            items.trim_end_matches(']').split(", ").filter_map(|item| item.parse().ok()).collect(),
        ))
    } else if let Some(inner) = text.strip_suffix("-1") {
        Some(Int(int(inner)? - 1))
    } else if let Some(inner) = inside("orig(") {
        value(inner, [before, before, after])
    } else if let Some(inner) = inside("post(") {
        value(inner, [before, after, after])
    } else if let Some(inner) = inside("size(") {
        Some(Int(list(inner)?.len() as i128))
    } else if let Some(index) = ["x", "y", "z"].iter().position(|name| *name == text) {
        now.integers[index].map(|number| Int(number.into()))
    } else if let Some(index) = ["u", "v"].iter().position(|name| *name == text) {
        now.floats[index].map(Float)
    } else if let Some(index) = ["a[]", "b[]"].iter().position(|name| *name == text) {
        Some(List(now.lists[index].as_ref()?.iter().map(|&item| item.into()).collect()))
    } else {
        let (name, index) =
            text.strip_suffix(']').and_then(|text| text.split_once('[')).expect(text);
        list(&format!("{name}[]"))?.get(usize::try_from(int(index)?).ok()?).copied().map(Int)
    }
}

/// Applies a comparison such as `<=` to two values.
fn compare(left: &Value, op: &str, right: &Value) -> bool {
    let order = match (left, right) {
        (Float(x), Float(y)) if x.is_nan() && y.is_nan() => return op == "==",
        (&Int(x), Float(y)) if x as f64 as i128 == x => (x as f64).partial_cmp(y),
        (Float(x), &Int(y)) if y as f64 as i128 == y => x.partial_cmp(&(y as f64)),
        // A float cannot hold this integer exactly, so the two have no order.
        (Int(_), Float(_)) | (Float(_), Int(_)) => None,
        _ => left.partial_cmp(right),
    };
    let symbol = order.map_or('?', |order| ['<', '=', '>'][(order as i8 + 1) as usize]);
    if op == "!=" { symbol != '=' } else { op.contains(symbol) }
}

/// Evaluates an invariant, or returns `None` if one of its terms has no value.
fn holds(text: &str, states: CallStates<'_>) -> Option<bool> {
    let get = |text: &str| value(text, states);
    let items = |text: &str| {
        if let List(items) = get(text)? {
            Some(Vec::from_iter(items.into_iter().map(Int)))
        } else {
            None
        }
    };
    let int = |text: &str| if let Int(number) = get(text)? { Some(number) } else { None };
    let all = |pairs: &mut dyn Iterator<Item = (&Value, &Value)>, op| {
        pairs.fold(true, |all, (x, y)| all && compare(x, op, y))
    };
    if let Some((subject, set)) = text.split_once(" one of { ") {
        let set = set.trim_end_matches(" }").replace("], [", "]|[");
        let set: Vec<_> =
            set.split(if set.starts_with('[') { "|" } else { ", " }).filter_map(get).collect();
        let values =
            subject.strip_suffix(" elements").map_or_else(|| Some(vec![get(subject)?]), items)?;
        return Some(values.iter().all(|x| set.iter().any(|y| compare(x, "==", y))));
    } else if let Some((list, literal)) = text.split_once(" == [") {
        return Some(get(list)? == get(&format!("[{literal}"))?);
    }
    Some(match text.split(' ').collect::<Vec<_>>()[..] {
        [x, "in", a] => items(a)?.contains(&get(x)?),
        [y, "==", x] if x.ends_with("**2") => {
            Some(int(y)?) == int(&x[..x.len() - 3])?.checked_pow(2)
        }
        [y, "==", x, ref excess @ ..] if x.ends_with("/2") => {
            int(y)? == int(&x[..x.len() - 2])? / 2 + excess.concat().parse().unwrap_or(0)
        }
        [x, op, y] | [x, op, y, "(lexically)"] => compare(&get(x)?, op, &get(y)?),
        [x, "==", rest, "", "(mod", modulus] => {
            int(x)?.rem_euclid(int(modulus.trim_end_matches(')'))?) == int(rest)?
        }
        [x, "%", y, "==", "0"] => int(x)?.checked_rem(int(y)?) == Some(0),
        [x, "is", "a", "power", "of", "2"] => int(x)? > 0 && int(x)?.count_ones() == 1,
        [a, "elements", "are", "equal"] => items(a)?.is_sorted_by(|x, y| x == y),
        [a, "sorted", "by", op] => items(a)?.is_sorted_by(|x, y| compare(x, op, y)),
        [a, "elements", op, "their", "index"] => {
            items(a)?.iter().zip(0..).all(|(x, index)| compare(x, op, &Int(index)))
        }
        [a, "elements", op, y] => all(&mut items(a)?.iter().zip(std::iter::repeat(&get(y)?)), op),
        [a, "elements", op, b, "elements"] => {
            let others = items(b)?;
            items(a)?.iter().all(|x| others.iter().all(|y| compare(x, op, y)))
        }
        [a, op, b, "(elementwise)"] => {
            items(a)?.len() == items(b)?.len() && all(&mut items(a)?.iter().zip(&items(b)?), op)
        }
        [a, "is", "the", "reverse", "of", b] => items(a)?.iter().eq(items(b)?.iter().rev()),
        [a, "is", "a", relation, "of", b] => match (items(a)?, items(b)?) {
            (part, whole) if relation == "subset" => part.iter().all(|x| whole.contains(x)),
            (part, whole) => (0..=whole.len()).any(|index| whole[index..].starts_with(&part)),
        },
        [.., "==", "0"] => sums_to_zero(text, states)?,
        _ => panic!("unknown form: {text}"),
    })
}

/// Evaluates a linear relation such as `2 * x - y + 5 == 0`: exactly if all its terms are integers.
fn sums_to_zero(text: &str, states: CallStates<'_>) -> Option<bool> {
    let mut exact = Some(0);
    let mut parts = Vec::new();
    for part in text.trim_end_matches(" == 0").replace(" - ", " + -1 * ").split(" + ") {
        let mut whole = Some(1);
        let mut product = 1.0;
        for factor in part.split(" * ") {
            (whole, product) = match value(factor, states)? {
                Int(x) => (whole.map(|whole| whole * x), product * x as f64),
                Float(x) => (None, product * x),
                List(_) => panic!("{text}"),
            };
        }
        exact = exact.zip(whole).map(|(sum, whole)| sum + whole);
        parts.push(product);
    }
    let largest = parts.iter().fold(0.0, |max: f64, part| max.max(part.abs()));
    Some(
        exact.map_or(
            largest.is_finite() && parts.iter().sum::<f64>().abs() <= 2e-9 * largest,
            |sum| sum == 0,
        ),
    )
}

/// Whether a run breaks an invariant of its entry or exit.
fn is_broken(point: &str, text: &str, calls: &Calls) -> bool {
    calls.0.iter().any(|[before, after]| {
        holds(text, [before, if point.ends_with("ENTER") { before } else { after }, after])
            == Some(false)
    })
}

fn traces(calls: &Calls) -> Traces {
    Traces::new().bytes("calls.dtrace", calls.dtrace())
}

fn all_is_true(calls: &Calls, detector: &Detector) -> Result<(), TestCaseError> {
    for invariant in detector.fit(&traces(calls)).unwrap().all() {
        prop_assert!(!is_broken(invariant.point(), invariant.text(), calls), "{:?}", invariant);
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn nothing_is_false_of_a_short_run(calls in calls(1..=40), widest_settings: bool) {
        all_is_true(&calls, &Detector::new().all_ranges(widest_settings).first_elements(widest_settings).max_set_size(if widest_settings { 8 } else { 3 }))?;
    }

    #[test]
    fn check_breaks_exactly_what_is_false(calls in calls(1..=40), first in 1..20_usize) {
        let invariants = crate::infer(&traces(&Calls(calls.0.iter().take(first).cloned().collect())));
        let checked = invariants.check(&traces(&calls)).unwrap();
        for outcome in &checked.outcomes {
            let point = outcome.invariant.point();
            let text = outcome.invariant.text();
            prop_assert!((outcome.breaks > 0) == is_broken(point, text, &calls), "{:?}", outcome);
        }
        prop_assert!(first < calls.0.len() || checked.verdict() == Verdict::Held);
    }
}

#[test]
fn an_integer_too_large_for_a_float_does_not_equal_nan() {
    let call = |x: i64, v: f64| {
        let state =
            State { integers: [Some(x), None, None], floats: [None, Some(v)], ..State::default() };
        [state.clone(), state]
    };
    let invariants = crate::infer(&traces(&Calls((0..20).map(|x| call(x, x as f64)).collect())));
    let checked = invariants.check(&traces(&Calls(vec![call(i64::MAX, f64::NAN)]))).unwrap();
    let equality = checked.outcomes.iter().find(|outcome| outcome.invariant.text() == "v == x");
    assert_eq!(equality.unwrap().breaks, 1);
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn nothing_is_false_of_a_run_of_several_batches(calls in calls(1..=1600)) {
        all_is_true(&calls, &Detector::new())?;
    }
}
