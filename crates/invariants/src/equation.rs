//! Linear equations in two or three terms: fitting, testing and printing them.
//!
//! A *point* holds the values of the terms in one sample, as keys (see `value`). An equation in two
//! terms is a line through such points, and one in three terms is a plane.

use std::fmt::Write;

use num_integer::Integer;
use serde::{Deserialize, Serialize};

use crate::literal::float_text;
use crate::value::key_to_float;

/// The relative error within which an equation of floats holds.
pub(crate) const F64_TOLERANCE: f64 = 1e-9;
/// The relative error that is allowed if a term has single precision.
pub(crate) const F32_TOLERANCE: f64 = 1e-6;
/// A plane that misses a point by this relative error is rejected before any rounding is tried.
const MAX_RESIDUAL: f64 = 1e-2;

/// The keys of two or three terms in one sample. With two terms, the third key is 0.
pub(crate) type Keys = [i64; 3];

/// `factors · terms + constant == 0`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Equation {
    /// An equation of integers. The types are narrow enough that its sum cannot overflow 128 bits.
    Exact { factors: Vec<i32>, constant: i64 },
    /// An equation of finite floats. It holds if the sum is within `tolerance` times its largest summand.
    Near { factors: Vec<f64>, constant: f64, tolerance: f64 },
}

impl Equation {
    pub(crate) fn holds(&self, keys: &Keys) -> bool {
        match self {
            Self::Exact { factors, constant } => {
                let parts = factors.iter().zip(keys).map(|(&f, &x)| i128::from(f) * i128::from(x));
                parts.sum::<i128>() + i128::from(*constant) == 0
            }
            Self::Near { factors, constant, tolerance } => {
                let mut sum = *constant;
                let mut largest = constant.abs();
                for (factor, &key) in factors.iter().zip(keys) {
                    let summand = factor * key_to_float(key);
                    sum += summand;
                    largest = largest.max(summand.abs());
                }
                sum.is_finite() && sum.abs() <= tolerance * largest
            }
        }
    }

    pub(crate) fn factors(&self) -> Vec<f64> {
        match self {
            Self::Exact { factors, .. } => factors.iter().map(|&factor| factor.into()).collect(),
            Self::Near { factors, .. } => factors.clone(),
        }
    }

    /// The same equation, for terms that have become floats.
    pub(crate) fn to_floats(&self) -> Self {
        let Self::Exact { constant, .. } = *self else { return self.clone() };
        Self::Near { factors: self.factors(), constant: constant as f64, tolerance: F64_TOLERANCE }
    }

    /// The same equation with its terms in `order`, and a positive first factor.
    pub(crate) fn reordered(&self, order: &[usize]) -> Self {
        match self {
            Self::Exact { factors, constant } => {
                let sign = factors[order[0]].signum();
                let factors = order.iter().map(|&index| sign * factors[index]).collect();
                Self::Exact { factors, constant: i64::from(sign) * constant }
            }
            Self::Near { factors, constant, tolerance } => {
                let sign = factors[order[0]].signum();
                let factors = order.iter().map(|&index| sign * factors[index]).collect();
                Self::Near { factors, constant: sign * constant, tolerance: *tolerance }
            }
        }
    }

    /// Formats the equation, given the names of its terms.
    pub(crate) fn text(&self, terms: &[String]) -> String {
        let size = |number: f64| match number.abs() {
            size if size.fract() == 0.0 && size < 1e15 => size.to_string(),
            size => float_text(size),
        };
        let sign = |negative| if negative { " - " } else { " + " };
        let mut text = String::new();
        for (factor, term) in self.factors().into_iter().zip(terms) {
            if factor < 0.0 || !text.is_empty() {
                text += sign(factor < 0.0);
            }
            if factor.abs() != 1.0 {
                _ = write!(text, "{} * ", size(factor));
            }
            text += term;
        }
        let (negative, constant) = match *self {
            Self::Exact { constant, .. } => (constant < 0, constant.unsigned_abs().to_string()),
            Self::Near { constant, .. } => (constant < 0.0, size(constant)),
        };
        if constant != "0" {
            text = text + sign(negative) + &constant;
        }
        text + " == 0"
    }

    /// Fits the line or plane through integer `points` with this many `terms`. Returns `None` unless there
    /// is exactly one, and it involves every term. A plane's normal is the cross product of two directions.
    pub(crate) fn fit_integers(
        terms: usize,
        points: impl Iterator<Item = Keys> + Clone,
    ) -> Option<Self> {
        let mut remaining = points;
        let first = remaining.next()?.map(i128::from);
        let from_first =
            |keys: Keys| std::array::from_fn(|index| i128::from(keys[index]) - first[index]);
        let direction: [i128; 3] =
            remaining.by_ref().map(from_first).find(|step| *step != [0; 3])?;
        let cross = |step: [i128; 3]| -> Option<[i128; 3]> {
            let part = |i: usize, j: usize| {
                direction[i].checked_mul(step[j])?.checked_sub(direction[j].checked_mul(step[i])?)
            };
            Some([part(1, 2)?, part(2, 0)?, part(0, 1)?])
        };
        let normal = match terms {
            2 => [direction[1], -direction[0], 0],
            _ => remaining
                .by_ref()
                .map(from_first)
                .map(cross)
                .find(|normal| *normal != Some([0; 3]))??,
        };
        let dot = |step: [i128; 3]| {
            (0..3).try_fold(0_i128, |sum, index| {
                sum.checked_add(normal[index].checked_mul(step[index])?)
            })
        };
        // Most triples fail here, before the costly divisions.
        let off_plane = |keys| dot(from_first(keys)).is_some_and(|sum| sum != 0);
        if normal[..terms].contains(&0)
            || normal.contains(&i128::MIN)
            || remaining.clone().any(off_plane)
        {
            return None;
        }
        let common = normal.iter().fold(0, |common, factor| factor.gcd(&common));
        let factor =
            |component: &i128| i32::try_from(component / common).ok().filter(|&f| f != i32::MIN);
        let factors: Vec<i32> = normal[..terms].iter().map(factor).collect::<Option<_>>()?;
        let sum: i128 = factors.iter().zip(first).map(|(&f, x)| i128::from(f) * x).sum();
        let constant = i64::try_from(-sum).ok().filter(|&constant| constant != i64::MIN)?;
        let equation = Self::Exact { factors, constant };
        remaining.all(|keys| equation.holds(&keys)).then_some(equation)
    }

    /// Fits a line or plane to floats, and rounds its factors to the simplest ones that still fit.
    pub(crate) fn fit_floats(
        terms: usize,
        points: impl Iterator<Item = Keys> + Clone,
        tolerance: f64,
    ) -> Option<Self> {
        let fits = |plane: &[f64; 4], tolerance: f64| {
            let equation =
                Self::Near { factors: plane[..terms].to_vec(), constant: plane[3], tolerance };
            let uses_all_terms = !plane[..terms].contains(&0.0);
            (uses_all_terms && points.clone().all(|keys| equation.holds(&keys))).then_some(equation)
        };
        // A few points are enough to reject almost every nonlinear combination, and are much cheaper.
        let few = points.clone().take(8);
        if let Some(plane) = spanning_plane(terms, few.clone())
            && few.into_iter().any(|keys| relative_residual(&plane, &keys) > MAX_RESIDUAL)
        {
            return None;
        }
        let plane = spanning_plane(terms, points.clone())?;
        let first = points.clone().next()?.map(key_to_float);
        let scale =
            (0..3).fold(plane[3].abs(), |max, index| max.max((plane[index] * first[index]).abs()));
        // A term that moves the sum by no more than the tolerance would fit any equation.
        let matters = |index: usize| {
            let moves =
                |keys: Keys| (plane[index] * (key_to_float(keys[index]) - first[index])).abs();
            points.clone().any(|keys| moves(keys) > 1e3 * tolerance * scale)
        };
        if !(0..terms).all(matters)
            || points.clone().any(|keys| relative_residual(&plane, &keys) > MAX_RESIDUAL)
        {
            return None;
        }
        let through_origin = [plane[0], plane[1], plane[2], 0.0];
        let with_integers =
            (1..=100).map(|times| plane.map(|factor| (factor * f64::from(times)).round()));
        let with_few_digits = (0..17).flat_map(|digits| {
            let round = move |x: f64| format!("{x:.digits$e}").parse().unwrap_or(x);
            [through_origin.map(round), plane.map(round)]
        });
        let mut simple = with_integers.chain(with_few_digits);
        // Factors that fit with a wide margin are more likely to fit later samples too.
        let chosen = simple.clone().find(|plane| fits(plane, tolerance / 30.0).is_some());
        fits(&chosen.or_else(|| simple.find(|plane| fits(plane, tolerance).is_some()))?, tolerance)
    }
}

/// How far a point lies off a plane, relative to the largest part of the sum.
fn relative_residual(plane: &[f64; 4], keys: &Keys) -> f64 {
    let parts = [0, 1, 2].map(|index| plane[index] * key_to_float(keys[index]));
    let largest = parts.iter().fold(plane[3].abs(), |max, part| max.max(part.abs()));
    (parts.iter().sum::<f64>() + plane[3]).abs() / largest
}

/// Returns the three factors and the constant of a plane, scaled so that the first factor is 1. The plane
/// goes through the points that are furthest apart, since those are least affected by rounding.
fn spanning_plane(terms: usize, points: impl Iterator<Item = Keys> + Clone) -> Option<[f64; 4]> {
    let first = points.clone().next()?.map(key_to_float);
    let steps = points.map(|keys| [0, 1, 2].map(|index| key_to_float(keys[index]) - first[index]));
    let length = |v: &[f64; 3]| v[0].abs() + v[1].abs() + v[2].abs();
    let by_length = |a: &[f64; 3], b: &[f64; 3]| length(a).total_cmp(&length(b));
    let u = steps.clone().max_by(by_length)?;
    let cross = |v: [f64; 3]| [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]);
    let normal =
        if terms == 2 { [u[1], -u[0], 0.0] } else { steps.map(cross).max_by(by_length)? };
    let [a, b, c] = normal.map(|factor| factor / normal[0]);
    let plane = [a, b, c, -(a * first[0] + b * first[1] + c * first[2])];
    plane.iter().all(|number| number.is_finite()).then_some(plane)
}
