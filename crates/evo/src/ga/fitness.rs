//! Converts objective values to fitness, and adapts the operator rates and order to it.
//!
//! NAGSA is the adaptive genetic algorithm with simulated annealing of Pei, Bai, Dang and Pan
//! (2019).

use std::f64::consts::{FRAC_PI_2, FRAC_PI_3, FRAC_PI_6, PI};

/// How the crossover and mutation rates adapt. They use the fitness defined in
/// [`Contest`](super::Contest), before any stretching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rates {
    /// The rates do not change.
    Fixed,
    /// The adaptive GA of Srinivas and Patnaik (1994): above the mean fitness, the rates fall
    /// linearly to zero at the best fitness. A pair uses the fitness of its fitter parent, and a
    /// child that of the parent it was copied from.
    ByFitness,
    /// The rule of NAGSA. Let `θ = arcsin(mean fitness / best fitness)` and `a = θ / (π/2)`. While
    /// `θ < π/6`, the crossover rate is scaled by `a` and the mutation rate by `1 - a`. Otherwise
    /// the two factors are swapped.
    ByAngle,
}

/// The order of crossover and mutation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Crossover, then mutation.
    CrossoverFirst,
    /// Mutation, then crossover.
    MutationFirst,
    /// The rule of NAGSA: crossover comes first while the `θ` of [`Rates::ByAngle`] is between
    /// `π/12` and `π/3`.
    ByAngle,
}

/// The factors that scale the crossover rate and the mutation rate.
pub(super) struct RateFactors {
    pub(super) crossover: f64,
    pub(super) mutation: f64,
}

impl Rates {
    /// Returns the factors for a member with this `fitness`.
    #[inline]
    pub(super) fn factors(self, fitness: f64, stats: FitnessStats) -> RateFactors {
        match self {
            Self::ByFitness if fitness > stats.mean && stats.mean < 1.0 => {
                let factor = (1.0 - fitness) / (1.0 - stats.mean);
                RateFactors { crossover: factor, mutation: factor }
            }
            Self::Fixed | Self::ByFitness => RateFactors { crossover: 1.0, mutation: 1.0 },
            Self::ByAngle => {
                let relative_angle = stats.angle / FRAC_PI_2;
                if stats.angle < FRAC_PI_6 {
                    RateFactors { crossover: relative_angle, mutation: 1.0 - relative_angle }
                } else {
                    RateFactors { crossover: 1.0 - relative_angle, mutation: relative_angle }
                }
            }
        }
    }
}

impl Order {
    pub(super) fn crosses_first(self, stats: FitnessStats) -> bool {
        match self {
            Self::CrossoverFirst => true,
            Self::MutationFirst => false,
            Self::ByAngle => (PI / 12.0..=FRAC_PI_3).contains(&stats.angle),
        }
    }
}

/// How close a population's mean fitness is to its best fitness, which is always 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct FitnessStats {
    mean: f64,
    /// The angle `θ = arcsin(mean)` of [`Rates::ByAngle`].
    angle: f64,
}

impl FitnessStats {
    pub(super) fn new(fitness: &[f64]) -> Self {
        let mean = fitness.iter().sum::<f64>() / fitness.len() as f64;
        Self { mean, angle: mean.min(1.0).asin() }
    }
}

/// Overwrites `fitness` with the fitness of each value, as defined in
/// [`Contest::fitness`](super::Contest).
pub(super) fn compute(values: &[f64], fitness: &mut Vec<f64>) {
    let best = values.iter().copied().fold(f64::NAN, f64::min);
    fitness.clear();
    if !best.is_finite() {
        fitness.extend(values.iter().map(|&value| f64::from(value == best || best.is_nan())));
        return;
    }
    let scale = if best > 0.0 { best } else { mean_excess(values, best) };
    // `max` turns the NaN of a failure into 0.
    fitness.extend(values.iter().map(|value| (scale / (scale + (value - best))).max(0.0)));
}

/// Returns the mean of `value - best` over the finite values, clamped to be positive and finite.
fn mean_excess(values: &[f64], best: f64) -> f64 {
    let finite = || values.iter().filter(|value| value.is_finite());
    let mean = finite().map(|value| value - best).sum::<f64>() / finite().count() as f64;
    mean.clamp(f64::MIN_POSITIVE, f64::MAX)
}

/// Overwrites `stretched` with `exp(fitness / temperature)`, scaled so that the best has 1.
pub(super) fn stretch(fitness: &[f64], temperature: f64, stretched: &mut Vec<f64>) {
    let temperature = temperature.max(f64::MIN_POSITIVE);
    let stretch =
        |&fitness: &f64| if fitness > 0.0 { ((fitness - 1.0) / temperature).exp() } else { 0.0 };
    stretched.clear();
    stretched.extend(fitness.iter().map(stretch));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitness(values: &[f64]) -> Vec<f64> {
        let mut fitness = Vec::new();
        compute(values, &mut fitness);
        fitness
    }

    #[test]
    fn fitness_is_the_reciprocal_of_positive_values_and_defined_for_all() {
        let nan = f64::NAN;
        let inf = f64::INFINITY;
        assert_eq!(fitness(&[4.0, 2.0, 8.0, nan, inf]), [0.5, 1.0, 0.25, 0.0, 0.0]);
        assert_eq!(fitness(&[-3.0, -2.0, -1.0, nan]), [1.0, 0.5, 1.0 / 3.0, 0.0]);
        assert_eq!(fitness(&[0.0, 0.0]), [1.0, 1.0]);
        assert_eq!(fitness(&[nan, nan]), [1.0, 1.0]);
        assert_eq!(fitness(&[nan, inf]), [0.0, 1.0]);
        assert_eq!(fitness(&[-inf, 1.0]), [1.0, 0.0]);
        assert_eq!(fitness(&[f64::MIN, f64::MAX]), [1.0, 0.0]);
    }

    #[test]
    fn rates_and_order_follow_the_formulas() {
        let stats_at = |degrees: f64| FitnessStats::new(&[degrees.to_radians().sin()]);
        let near = |found: RateFactors, (crossover, mutation): (f64, f64)| {
            (found.crossover - crossover).hypot(found.mutation - mutation) < 1e-12
        };
        assert!(near(Rates::ByAngle.factors(0.3, stats_at(18.0)), (0.2, 0.8)));
        assert!(near(Rates::ByAngle.factors(0.3, stats_at(36.0)), (0.6, 0.4)));
        assert!(near(Rates::ByFitness.factors(0.875, stats_at(30.0)), (0.25, 0.25)));
        assert!(near(Rates::ByFitness.factors(0.1, stats_at(30.0)), (1.0, 1.0)));
        assert!(near(Rates::ByFitness.factors(1.0, stats_at(90.0)), (1.0, 1.0)));
        let orders =
            [14.0, 16.0, 59.0, 61.0].map(|angle| Order::ByAngle.crosses_first(stats_at(angle)));
        assert_eq!(orders, [false, true, true, false]);
    }

    #[test]
    fn stretching_sharpens_as_it_cools() {
        let mut stretched = Vec::new();
        stretch(&[1.0, 0.5, 0.0], 0.5, &mut stretched);
        assert_eq!(stretched, [1.0, (-1.0_f64).exp(), 0.0]);
        stretch(&[1.0, 0.5, 0.0], 0.0, &mut stretched);
        assert_eq!(stretched, [1.0, 0.0, 0.0]);
    }
}
