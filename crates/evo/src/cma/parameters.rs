//! The recombination weights and learning rates of CMA-ES, which follow from the dimension and the
//! population size.
//!
//! Step-size control follows Hansen's "The CMA Evolution Strategy: A Tutorial", and the other rates
//! follow Akimoto and Hansen (2019). Small populations use higher rates than published, because
//! orthogonal sampling makes their updates less noisy.

/// The maximum standard deviation, as a fraction of a gene's range. With more, most samples would
/// fall outside the bounds and be reflected.
pub(super) const MAX_SPREAD: f64 = 0.2;

/// The usual population size, `4 + 3 ln(dimension)`.
pub(super) fn default_population(dimension: usize) -> usize {
    4 + (3.0 * (dimension as f64).ln()) as usize
}

/// The constants of one run. Their symbols are those of Hansen's tutorial.
#[derive(Clone, Debug)]
pub(super) struct StrategyParameters {
    /// The recombination weight of each rank. The better half sum to 1, and the worse half are
    /// negative.
    pub(super) weights: Vec<f64>,
    pub(super) weight_sum: f64,
    /// The square root of the effective number of parents, mu_eff.
    pub(super) sqrt_mu_eff: f64,
    /// The learning rate of the step-size path, c_sigma.
    pub(super) step_path_rate: f64,
    /// The damping of step-size changes, d_sigma.
    pub(super) step_damping: f64,
    /// The learning rate of the covariance path, c_c.
    pub(super) covariance_path_rate: f64,
    /// The learning rate of the rank-one update, c_1.
    pub(super) rank_one_rate: f64,
    /// The learning rate of the rank-mu update, c_mu.
    pub(super) rank_mu_rate: f64,
    /// An extra learning rate for the diagonal, which has few entries and so can be learned faster.
    pub(super) diagonal_rate: f64,
    /// The expected length of a standard normal vector.
    pub(super) expected_norm: f64,
    /// A run ends after this many generations with nearly the same best value.
    pub(super) max_flat_generations: u32,
    /// A run also ends after this many generations without improvement.
    pub(super) max_unimproved_generations: u32,
}

impl StrategyParameters {
    pub(super) fn new(dimension: usize, population: usize) -> Self {
        let n = dimension.max(1) as f64;
        let lambda = population as f64;
        let raw_weight = |rank: usize| ((lambda + 1.0) / (2.0 * rank as f64)).ln();
        let mut weights: Vec<f64> = (1..=population).map(raw_weight).collect();
        let (better, worse) = weights.split_at_mut(population / 2);
        let mu_eff = normalize(better);
        let negative_mu_eff = normalize(worse);
        // The boost fades for large populations. They are used on multimodal functions, where fast
        // adaptation converges prematurely.
        let boost = (default_population(dimension.max(1)) as f64 / lambda).min(1.0);

        let rank_one =
            |entries: f64| 1.0 / (2.0 * (entries / n + 1.0) * (n + 1.0).powf(0.75) + mu_eff / 2.0);
        let mu_to_one_ratio = mu_eff + 1.0 / mu_eff - 2.0 + lambda / (2.0 * (lambda + 5.0));
        let full_matrix_rate = rank_one(n * (n + 1.0) / 2.0);
        let rank_one_rate = full_matrix_rate * (1.0 + 0.4 * boost);
        let rank_mu_rate =
            (full_matrix_rate * mu_to_one_ratio * (1.0 + 0.7 * boost)).min(1.0 - rank_one_rate);
        let negative_sum =
            (1.0 + rank_one_rate / rank_mu_rate).min(1.0 + 2.0 * negative_mu_eff / (mu_eff + 2.0));
        for weight in worse.iter_mut() {
            *weight *= -negative_sum;
        }

        let step_path_rate = (mu_eff + 2.0) / (n + mu_eff + 5.0);
        let extra_damping = (((mu_eff - 1.0) / (n + 1.0)).sqrt() - 1.0).max(0.0);
        Self {
            weights,
            weight_sum: 1.0 - negative_sum,
            sqrt_mu_eff: mu_eff.sqrt(),
            step_path_rate,
            step_damping: (1.0 + step_path_rate + 2.0 * extra_damping) * (1.0 - 0.3 * boost),
            covariance_path_rate: (mu_eff * full_matrix_rate).sqrt().min(1.0),
            rank_one_rate,
            rank_mu_rate,
            diagonal_rate: 0.6 * ((rank_one(n) * mu_to_one_ratio).min(1.0) - rank_mu_rate).max(0.0),
            expected_norm: n.sqrt() * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n)),
            max_flat_generations: (10.0 + 30.0 * n / lambda) as u32,
            max_unimproved_generations: (100.0 + 100.0 * n.powf(1.5) / lambda) as u32,
        }
    }
}

/// Scales `weights` to sum to 1, and returns their effective number, `1 / Σ weight²`.
fn normalize(weights: &mut [f64]) -> f64 {
    let sum: f64 = weights.iter().sum();
    for weight in weights.iter_mut() {
        *weight /= sum;
    }
    weights.iter().map(|weight| weight * weight).sum::<f64>().recip()
}
