//! The weights and learning rates that follow from the dimension and the population.
//!
//! The step size follows Hansen's tutorial, and the other rates Akimoto and Hansen (2019). Small
//! populations are bolder than there: orthogonal samples give them a less noisy signal.

pub(super) fn usual_population(dimension: usize) -> usize {
    4 + (3.0 * (dimension as f64).ln()) as usize
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// For each rank. The positive ones add up to 1, and the worse half has negative ones.
    pub(super) weights: Vec<f64>,
    pub(super) weight_sum: f64,
    /// The square root of the effective number of parents.
    pub(super) root_mass: f64,
    pub(super) step_rate: f64,
    pub(super) step_damping: f64,
    pub(super) path_rate: f64,
    pub(super) rank_one_rate: f64,
    pub(super) rank_many_rate: f64,
    /// A further rate for the diagonal, which has few entries and so can be learnt sooner.
    pub(super) diagonal_rate: f64,
    /// The mean length of a standard normal vector.
    pub(super) normal_length: f64,
    /// How long the values may stay level, and how long without a new best.
    pub(super) level_generations: u32,
    pub(super) barren_generations: u32,
}

impl Plan {
    pub(super) fn new(dimension: usize, population: usize) -> Self {
        let (n, lambda) = (dimension.max(1) as f64, population as f64);
        let raw = |rank: usize| ((lambda + 1.0) / (2.0 * rank as f64)).ln();
        let mut weights: Vec<f64> = (1..=population).map(raw).collect();
        let (better, worse) = weights.split_at_mut(population / 2);
        let (mass, negative_mass) = (normalize(better), normalize(worse));
        // Large populations are for rugged functions, where haste costs more than it saves.
        let boldness = (usual_population(dimension.max(1)) as f64 / lambda).min(1.0);

        let rank_one =
            |entries: f64| 1.0 / (2.0 * (entries / n + 1.0) * (n + 1.0).powf(0.75) + mass / 2.0);
        let many_to_one = mass + 1.0 / mass - 2.0 + lambda / (2.0 * (lambda + 5.0));
        let full = rank_one(n * (n + 1.0) / 2.0);
        let rank_one_rate = full * (1.0 + 0.4 * boldness);
        let rank_many_rate = (full * many_to_one * (1.0 + 0.7 * boldness)).min(1.0 - rank_one_rate);
        let negative_sum =
            (1.0 + rank_one_rate / rank_many_rate).min(1.0 + 2.0 * negative_mass / (mass + 2.0));
        worse.iter_mut().for_each(|weight| *weight *= -negative_sum);

        let step_rate = (mass + 2.0) / (n + mass + 5.0);
        let crowding = (((mass - 1.0) / (n + 1.0)).sqrt() - 1.0).max(0.0);
        Self {
            weights,
            weight_sum: 1.0 - negative_sum,
            root_mass: mass.sqrt(),
            step_rate,
            step_damping: (1.0 + step_rate + 2.0 * crowding) * (1.0 - 0.3 * boldness),
            path_rate: (mass * full).sqrt().min(1.0),
            rank_one_rate,
            rank_many_rate,
            diagonal_rate: 0.6 * ((rank_one(n) * many_to_one).min(1.0) - rank_many_rate).max(0.0),
            normal_length: n.sqrt() * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n)),
            level_generations: (10.0 + 30.0 * n / lambda) as u32,
            barren_generations: (100.0 + 100.0 * n.powf(1.5) / lambda) as u32,
        }
    }
}

/// Scales `weights` to add up to 1, and returns how many equal weights they are worth.
fn normalize(weights: &mut [f64]) -> f64 {
    let sum: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= sum);
    weights.iter().map(|weight| weight * weight).sum::<f64>().recip()
}
