//! From decision values to probabilities, by the methods that LIBSVM's model files assume.

use faultwise_core::{FromStart, Optimizer};
use faultwise_math::Bfgs;
use serde::{Deserialize, Serialize};

use crate::SvmError;
use crate::machine::pairs;
use crate::train::Judged;

/// No pair is ever surer than this, which keeps the coupling well-posed.
const MIN_PAIRWISE: f64 = 1e-7;

/// Platt's curve: the first class of a pair has the chance `1 / (1 + exp(slope d + offset))`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sigmoid {
    pub(crate) slope: f64,
    pub(crate) offset: f64,
}

impl Sigmoid {
    /// Fits by maximum likelihood, to targets that Platt's prior keeps off 0 and 1.
    pub(crate) fn fit(rows: &[Judged]) -> Self {
        let weight_of =
            |side| rows.iter().filter(|row| row.target == side).map(|row| row.weight).sum::<f64>();
        let (above, below) = (weight_of(1.0), weight_of(-1.0));
        let total = above + below;
        let mean = rows.iter().map(|row| row.weight * row.decision).sum::<f64>() / total;
        let squares: f64 = rows.iter().map(|row| row.weight * (row.decision - mean).powi(2)).sum();
        let spread = (squares / total).sqrt().max(1e-9 * mean.abs()).max(1e-100);
        let loss = |point: &[f64], gradient: &mut [f64]| {
            gradient.fill(0.0);
            let losses = rows.iter().map(|row| {
                let wanted = if row.target > 0.0 {
                    (above + 1.0) / (above + 2.0)
                } else {
                    1.0 / (below + 2.0)
                };
                let (input, share) = ((row.decision - mean) / spread, row.weight / total);
                let against = point[0] * input + point[1];
                let small = (-against.abs()).exp();
                let chance = if against > 0.0 { small } else { 1.0 } / (1.0 + small);
                gradient[0] += share * (wanted - chance) * input;
                gradient[1] += share * (wanted - chance);
                share * (against.max(0.0) + small.ln_1p() - (1.0 - wanted) * against)
            });
            losses.sum::<f64>()
        };
        let start = [0.0, ((below + 1.0) / (above + 1.0)).ln()];
        let best = Bfgs::new()
            .minimize(&FromStart::new(start, loss))
            .map_or(start.to_vec(), |best| best.point);
        Self { slope: best[0] / spread, offset: best[1] - best[0] * mean / spread }
    }

    fn chance(self, decision: f64) -> f64 {
        let chance = 1.0 / (1.0 + (self.slope * decision + self.offset).exp());
        chance.clamp(MIN_PAIRWISE, 1.0 - MIN_PAIRWISE)
    }
}

/// Joins the chances of all pairs into one for each class, by the second method of Wu, Lin and Weng
/// (2004). It stops as early as LIBSVM does, so that a model gives the same probabilities in both.
pub(crate) struct Coupling<'a> {
    sigmoids: &'a [Sigmoid],
    /// The matrix of the quadratic form that the probabilities minimise.
    form: Vec<f64>,
    /// That matrix times the probabilities.
    product: Vec<f64>,
}

impl<'a> Coupling<'a> {
    pub(crate) fn new(sigmoids: &'a [Sigmoid], classes: usize) -> Self {
        Self { sigmoids, form: vec![0.0; classes * classes], product: vec![0.0; classes] }
    }

    pub(crate) fn run(&mut self, decisions: &[f64], chances: &mut [f64]) {
        let (count, form, product) = (chances.len(), &mut self.form, &mut self.product);
        if let [first, second] = chances {
            *first = self.sigmoids[0].chance(decisions[0]);
            *second = 1.0 - *first;
            return;
        }
        form.fill(0.0);
        for (((first, second), sigmoid), &decision) in
            pairs(count).zip(self.sigmoids).zip(decisions)
        {
            let wins = sigmoid.chance(decision);
            form[first * count + first] += (1.0 - wins) * (1.0 - wins);
            form[second * count + second] += wins * wins;
            form[first * count + second] = -wins * (1.0 - wins);
            form[second * count + first] = -wins * (1.0 - wins);
        }
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        chances.fill(1.0 / count as f64);
        for _ in 0..count.max(100) {
            product
                .iter_mut()
                .zip(form.chunks_exact(count))
                .for_each(|(cell, row)| *cell = dot(row, chances));
            let mut value = dot(chances, product);
            if product.iter().all(|cell| (cell - value).abs() < 0.005 / count as f64) {
                return;
            }
            for (class, row) in form.chunks_exact(count).enumerate() {
                let step = (value - product[class]) / row[class];
                let shrink = 1.0 / (1.0 + step);
                value =
                    (value + step * (step * row[class] + 2.0 * product[class])) * shrink * shrink;
                chances[class] += step;
                chances.iter_mut().for_each(|chance| *chance *= shrink);
                product
                    .iter_mut()
                    .zip(row)
                    .for_each(|(cell, form)| *cell = (*cell + step * form) * shrink);
            }
        }
    }
}

/// The scale of a Laplace distribution of held-out errors, less those beyond five deviations.
pub(crate) fn laplace_scale(rows: &[Judged]) -> f64 {
    let mean_up_to = |limit: f64| {
        let errors = rows.iter().map(|row| ((row.target - row.decision).abs(), row.weight));
        let kept = errors.filter(|&(error, _)| error <= limit);
        kept.clone().map(|(error, weight)| error * weight).sum::<f64>()
            / kept.map(|it| it.1).sum::<f64>()
    };
    mean_up_to(5.0 * std::f64::consts::SQRT_2 * mean_up_to(f64::INFINITY))
}

/// Steps from decision values to the chance of being normal, half of them on each side of zero
/// (Que and Lin, 2022).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DensityMarks(pub(crate) [f64; 10]);

impl DensityMarks {
    pub(crate) fn fit(rows: &[Judged]) -> Result<Self, SvmError> {
        const HALF: usize = 5;
        let mut decisions: Vec<f64> = rows.iter().map(|row| row.decision).collect();
        decisions.sort_unstable_by(f64::total_cmp);
        let outside = decisions.partition_point(|&decision| decision < 0.0);
        let inside = decisions.len() - outside;
        if outside.min(inside) < HALF {
            return Err(SvmError::TooFewForProbabilities {
                least: HALF,
                found: outside.min(inside),
            });
        }
        let quantile = |index: usize| match index.checked_sub(HALF) {
            None => decisions[index * outside / HALF],
            Some(0) => 0.0,
            Some(index) => decisions[outside - 1 + index * inside / HALF],
        };
        Ok(Self(std::array::from_fn(|index| quantile(index).midpoint(quantile(index + 1)))))
    }

    pub(crate) fn chance(&self, decision: f64) -> f64 {
        let passed = self.0.iter().filter(|&&mark| mark <= decision).count();
        (passed as f64 / 10.0).clamp(0.001, 0.999)
    }
}
