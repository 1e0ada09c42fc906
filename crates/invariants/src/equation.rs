//! Linear equations in two or three terms: fitting, testing and printing them.

use std::fmt::Write;

use num_integer::Integer;
use serde::{Deserialize, Serialize};

use crate::literal::float_text;
use crate::value::float_of;

/// For doubles, and for floats of 32 bits.
pub(crate) const TOLERANCES: [f64; 2] = [1e-9, 1e-6];

/// The keys of up to three terms. The third is 0 for two.
pub(crate) type Keys = [i64; 3];

/// `factors · terms + constant == 0`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Equation {
    /// Of integers. No sum of products can overflow 128 bits.
    Exact { factors: Vec<i32>, constant: i64 },
    /// Of finite floats: the sum is at most `tolerance` times its largest part.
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
                let parts = factors.iter().zip(keys).map(|(f, &x)| f * float_of(x));
                let (sum, largest) = parts
                    .fold((*constant, constant.abs()), |(sum, most), part| {
                        (sum + part, part.abs().max(most))
                    });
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
    pub(crate) fn of_floats(&self) -> Self {
        let Self::Exact { constant, .. } = *self else { return self.clone() };
        Self::Near { factors: self.factors(), constant: constant as f64, tolerance: TOLERANCES[0] }
    }

    /// The same equation with its terms in `order`, and a positive first factor.
    pub(crate) fn reordered(&self, order: &[usize]) -> Self {
        match self {
            Self::Exact { factors, constant } => {
                let sign = factors[order[0]].signum();
                let factors = order.iter().map(|&at| sign * factors[at]).collect();
                Self::Exact { factors, constant: i64::from(sign) * constant }
            }
            Self::Near { factors, constant, tolerance } => {
                let sign = factors[order[0]].signum();
                let factors = order.iter().map(|&at| sign * factors[at]).collect();
                Self::Near { factors, constant: sign * constant, tolerance: *tolerance }
            }
        }
    }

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

    /// The equation in all of `terms` integer terms that all `points` satisfy, if they leave just one.
    pub(crate) fn exact(terms: usize, points: impl Iterator<Item = Keys> + Clone) -> Option<Self> {
        let mut rest = points;
        let first = rest.next()?.map(i128::from);
        let from_first = |keys: Keys| std::array::from_fn(|at| i128::from(keys[at]) - first[at]);
        let along: [i128; 3] = rest.by_ref().map(from_first).find(|step| *step != [0; 3])?;
        let cross = |step: [i128; 3]| -> Option<[i128; 3]> {
            let part = |i: usize, j: usize| {
                along[i].checked_mul(step[j])?.checked_sub(along[j].checked_mul(step[i])?)
            };
            Some([part(1, 2)?, part(2, 0)?, part(0, 1)?])
        };
        let normal = match terms {
            2 => [along[1], -along[0], 0],
            _ => rest
                .by_ref()
                .map(from_first)
                .map(cross)
                .find(|normal| *normal != Some([0; 3]))??,
        };
        let dot = |step: [i128; 3]| {
            (0..3).try_fold(0_i128, |sum, at| sum.checked_add(normal[at].checked_mul(step[at])?))
        };
        // Most triples fail here, before the costly divisions.
        let off_plane = |keys| dot(from_first(keys)).is_some_and(|sum| sum != 0);
        if normal[..terms].contains(&0)
            || normal.contains(&i128::MIN)
            || rest.clone().any(off_plane)
        {
            return None;
        }
        let common = normal.iter().fold(0, |common, factor| factor.gcd(&common));
        let factor = |whole: &i128| i32::try_from(whole / common).ok().filter(|&f| f != i32::MIN);
        let factors: Vec<i32> = normal[..terms].iter().map(factor).collect::<Option<_>>()?;
        let sum: i128 = factors.iter().zip(first).map(|(&f, x)| i128::from(f) * x).sum();
        let constant = i64::try_from(-sum).ok().filter(|&constant| constant != i64::MIN)?;
        let equation = Self::Exact { factors, constant };
        rest.all(|keys| equation.holds(&keys)).then_some(equation)
    }

    /// The same for floats, with the simplest factors that fit.
    pub(crate) fn near(
        terms: usize,
        points: impl Iterator<Item = Keys> + Clone,
        tolerance: f64,
    ) -> Option<Self> {
        let fits = |plane: &[f64; 4], tolerance: f64| {
            let (factors, constant) = (plane[..terms].to_vec(), plane[3]);
            let equation = Self::Near { factors, constant, tolerance };
            let whole = !plane[..terms].contains(&0.0);
            (whole && points.clone().all(|keys| equation.holds(&keys))).then_some(equation)
        };
        // A few points reject nearly all that is not linear.
        let few = points.clone().take(8);
        if let Some(plane) = spanning_plane(terms, few.clone())
            && few.into_iter().any(|keys| misfit(&plane, &keys) > 1e-2)
        {
            return None;
        }
        let plane = spanning_plane(terms, points.clone())?;
        let first = points.clone().next()?.map(float_of);
        let scale = (0..3).fold(plane[3].abs(), |most, at| most.max((plane[at] * first[at]).abs()));
        // A term that moves the sum by no more than the tolerance would fit any equation.
        let matters = |at: usize| {
            let moves = |keys: Keys| (plane[at] * (float_of(keys[at]) - first[at])).abs();
            points.clone().any(|keys| moves(keys) > 1e3 * tolerance * scale)
        };
        if !(0..terms).all(matters) || points.clone().any(|keys| misfit(&plane, &keys) > 1e-2) {
            return None;
        }
        let through_origin = [plane[0], plane[1], plane[2], 0.0];
        let whole = (1..=100).map(|times| plane.map(|factor| (factor * f64::from(times)).round()));
        let short = (0..17).flat_map(|digits| {
            let round = move |x: f64| format!("{x:.digits$e}").parse().unwrap_or(x);
            [through_origin.map(round), plane.map(round)]
        });
        let mut simple = whole.chain(short);
        // One that fits with room to spare is likelier to fit the samples still to come.
        let chosen = simple.clone().find(|plane| fits(plane, tolerance / 30.0).is_some());
        fits(&chosen.or_else(|| simple.find(|plane| fits(plane, tolerance).is_some()))?, tolerance)
    }
}

/// How far a point lies off a plane, relative to the largest part of the sum.
fn misfit(plane: &[f64; 4], keys: &Keys) -> f64 {
    let parts = [0, 1, 2].map(|at| plane[at] * float_of(keys[at]));
    let largest = parts.iter().fold(plane[3].abs(), |most, part| most.max(part.abs()));
    (parts.iter().sum::<f64>() + plane[3]).abs() / largest
}

/// The factors, the first of them 1, and the constant of the plane through points that lie far apart.
fn spanning_plane(terms: usize, points: impl Iterator<Item = Keys> + Clone) -> Option<[f64; 4]> {
    let first = points.clone().next()?.map(float_of);
    let steps = points.map(|keys| [0, 1, 2].map(|at| float_of(keys[at]) - first[at]));
    let length = |v: &[f64; 3]| v[0].abs() + v[1].abs() + v[2].abs();
    let longer = |one: &[f64; 3], other: &[f64; 3]| length(one).total_cmp(&length(other));
    let u = steps.clone().max_by(longer)?;
    let cross = |v: [f64; 3]| [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]);
    let normal = if terms == 2 { [u[1], -u[0], 0.0] } else { steps.map(cross).max_by(longer)? };
    let [a, b, c] = normal.map(|factor| factor / normal[0]);
    let plane = [a, b, c, -(a * first[0] + b * first[1] + c * first[2])];
    plane.iter().all(|number| number.is_finite()).then_some(plane)
}
