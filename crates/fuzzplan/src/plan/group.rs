//! A group of choices that are drawn together, from a table of all their combinations.
//!
//! Each combination is a cell of the table. A cell's reward per trial is modelled as a product of
//! factors, as in a log-linear model: one for each of its options, one for each pair of them, and one
//! for the cell itself. The factors are fitted in that order, each to what the earlier ones left
//! unexplained. Each is the posterior mean under a gamma prior with mean 1, so a cell without trials
//! gets its rate from its options.
//!
//! A cell's probability is then proportional to a power of its rate, mixed with the uniform
//! distribution for exploration.

use serde::{Deserialize, Serialize};

use super::Choice;

/// The maximum number of combinations in one group.
pub(super) const MAX_CELLS: usize = 2048;
/// The exponent of the rates is this times the square root of the total reward.
const EXPONENT_SCALE: f64 = 0.5;

/// The constants that turn rewards into probabilities.
struct PriorSettings {
    /// The pseudo-count of rewards that shrinks the factor of a single option towards 1.
    option_prior: f64,
    /// The pseudo-count for the factor of a pair of options, or of a cell.
    interaction_prior: f64,
    /// The limits of the power that the rates are raised to. A higher one favours the best cells
    /// more.
    min_exponent: f64,
    max_exponent: f64,
}

/// The settings for seeking hits. These are plentiful enough to tell close rates apart, and one
/// combination may deserve nearly all trials.
const FOR_HITS: PriorSettings = PriorSettings {
    option_prior: 2.0,
    interaction_prior: 1.0,
    min_exponent: 4.0,
    max_exponent: 40.0,
};
/// The settings for seeking new findings. These are scarce, and those of one combination soon run
/// out.
const FOR_FINDINGS: PriorSettings = PriorSettings {
    option_prior: 2.0,
    interaction_prior: 4.0,
    min_exponent: 2.0,
    max_exponent: 5.0,
};

/// A table with a cell for each combination of options. The cells are in row-major order, so the
/// option of the last choice changes fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Group {
    /// The indices of the group's choices among all choices of the planner.
    pub choices: Vec<usize>,
    /// The decayed counts of trials and of hits, for each cell.
    pub trials: Vec<f64>,
    pub hits: Vec<f64>,
    /// For each cell, the probability of drawing it or an earlier one.
    #[serde(rename = "summed_shares")]
    pub cumulative_probabilities: Vec<f64>,
    /// The number of options of each of the group's choices.
    #[serde(skip)]
    sizes: Vec<usize>,
    #[serde(skip)]
    terms: Vec<Term>,
}

/// One term of the model: a set of factors, of which exactly one applies to each cell.
#[derive(Clone, Debug, PartialEq)]
struct Term {
    factor_count: usize,
    factor_of_cell: Vec<u16>,
    is_interaction: bool,
}

/// The total reward and the number of trials of one cell.
#[derive(Clone, Copy)]
struct CellData {
    reward: f64,
    trials: f64,
}

impl Group {
    /// Creates a group that draws uniformly. Returns `None` if an index is out of range, or if the
    /// choices have too many combinations.
    pub(super) fn new(choices: Vec<usize>, all_choices: &[Choice]) -> Option<Self> {
        let mut sizes = Vec::with_capacity(choices.len());
        let mut cell_count = 1;
        for &choice in &choices {
            let size = all_choices.get(choice)?.options.len();
            sizes.push(size);
            cell_count *= size;
            if cell_count > MAX_CELLS {
                return None;
            }
        }
        Some(Self {
            choices,
            trials: vec![0.0; cell_count],
            hits: vec![0.0; cell_count],
            cumulative_probabilities: (1..=cell_count)
                .map(|cell| cell as f64 / cell_count as f64)
                .collect(),
            terms: model_terms(&sizes, cell_count),
            sizes,
        })
    }

    pub(super) fn cell_count(&self) -> usize {
        self.trials.len()
    }

    /// Returns the cell of a trial. `options` has an entry for every choice of the planner.
    pub(super) fn encode_cell<T: Copy + Into<usize>>(&self, options: &[T]) -> usize {
        let mut cell = 0;
        for (&choice, size) in self.choices.iter().zip(&self.sizes) {
            cell = cell * size + options[choice].into();
        }
        cell
    }

    /// Writes a cell's options into the entries of `options` that belong to this group.
    pub(super) fn decode_cell(&self, mut cell: usize, options: &mut [usize]) {
        for (&choice, size) in self.choices.iter().zip(&self.sizes).rev() {
            options[choice] = cell % size;
            cell /= size;
        }
    }

    /// Turns a uniform random number between 0 and 1 into a cell.
    pub(super) fn draw(&self, uniform: f64) -> usize {
        self.cumulative_probabilities
            .partition_point(|&sum| sum <= uniform)
            .min(self.cell_count() - 1)
    }

    pub(super) fn probabilities(&self) -> impl Iterator<Item = f64> {
        let sums = &self.cumulative_probabilities;
        sums.iter().zip([0.0].iter().chain(sums)).map(|(sum, previous_sum)| sum - previous_sum)
    }

    pub(super) fn add_trial<T: Copy + Into<usize>>(&mut self, options: &[T], is_hit: bool) {
        let cell = self.encode_cell(options);
        self.trials[cell] += 1.0;
        self.hits[cell] += f64::from(is_hit);
    }

    /// Multiplies all counts by `factor`.
    pub(super) fn decay(&mut self, factor: f64) {
        for count in self.trials.iter_mut().chain(&mut self.hits) {
            *count *= factor;
        }
    }

    /// Returns the approximate number of operations that [`fit`](Self::fit) takes.
    pub(super) fn fit_cost(&self) -> usize {
        self.cell_count() * (self.terms.len() + 1)
    }

    /// Sets the probabilities from each cell's hits and its `rewards` for findings.
    pub(super) fn fit(&mut self, mut rewards: Vec<f64>, exploration: f64) {
        for (reward, hits) in rewards.iter_mut().zip(&self.hits) {
            *reward += hits;
        }
        let seeks_hits = self.hits.iter().any(|&hits| hits > 0.0);
        let settings = if seeks_hits { FOR_HITS } else { FOR_FINDINGS };
        let exponent = (EXPONENT_SCALE * rewards.iter().sum::<f64>().sqrt())
            .clamp(settings.min_exponent, settings.max_exponent)
            .round();

        let mut weights = self.fit_rates(&rewards, &settings);
        let max_rate = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        for weight in &mut weights {
            *weight = (*weight / max_rate).powi(exponent as i32);
        }
        if !seeks_hits {
            // The more often a combination has been tried, the less likely it is to find something new.
            let baseline = 1.0 + self.trials.iter().sum::<f64>() / self.cell_count() as f64;
            for (weight, trials) in weights.iter_mut().zip(&self.trials) {
                *weight /= baseline + trials;
            }
        }

        let scale = (1.0 - exploration) / weights.iter().sum::<f64>();
        let min_probability = exploration / self.cell_count() as f64;
        let mut sum = 0.0;
        for (cumulative, weight) in self.cumulative_probabilities.iter_mut().zip(weights) {
            sum += min_probability + scale * weight;
            *cumulative = sum;
        }
    }

    /// Returns each cell's fitted reward per trial.
    fn fit_rates(&self, rewards: &[f64], settings: &PriorSettings) -> Vec<f64> {
        let raw: Vec<CellData> = rewards
            .iter()
            .zip(&self.trials)
            .map(|(&reward, &trials)| CellData { reward, trials })
            .collect();
        // One very rewarding cell must not dominate the factors that it shares with other cells.
        let dampen = |cell: &CellData| {
            let divisor = 1.0 + cell.reward / settings.interaction_prior;
            CellData { reward: cell.reward / divisor, trials: cell.trials / divisor }
        };
        let dampened: Vec<CellData> = raw.iter().map(dampen).collect();
        let total_reward = 0.1 + dampened.iter().map(|cell| cell.reward).sum::<f64>();
        let total_trials = 0.1 + dampened.iter().map(|cell| cell.trials).sum::<f64>();

        let mut rates = vec![total_reward / total_trials; self.cell_count()];
        for term in &self.terms {
            let prior = if term.is_interaction {
                settings.interaction_prior
            } else {
                settings.option_prior
            };
            let has_shared_factors = term.factor_count != self.cell_count();
            let cells = if has_shared_factors { &dampened } else { &raw };
            let mut sums = vec![[prior; 2]; term.factor_count];
            for ((&factor, cell), rate) in term.factor_of_cell.iter().zip(cells).zip(&rates) {
                let [observed, expected] = &mut sums[usize::from(factor)];
                *observed += cell.reward;
                *expected += cell.trials * rate;
            }
            let factors: Vec<f64> =
                sums.iter().map(|[observed, expected]| observed / expected).collect();
            for (rate, &factor) in rates.iter_mut().zip(&term.factor_of_cell) {
                *rate *= factors[usize::from(factor)];
            }
        }
        rates
    }
}

/// Returns a term for each choice with several options, then for each pair of those, then for the cells.
fn model_terms(sizes: &[usize], cell_count: usize) -> Vec<Term> {
    let mut terms = Vec::new();
    for (index, &size) in sizes.iter().enumerate() {
        if size > 1 {
            let stride: usize = sizes[index + 1..].iter().product();
            let one_cycle = (0..size as u16).flat_map(|option| std::iter::repeat_n(option, stride));
            let factor_of_cell = one_cycle.cycle().take(cell_count).collect();
            terms.push(Term { factor_count: size, factor_of_cell, is_interaction: false });
        }
    }
    let main_term_count = terms.len();
    for second in 0..main_term_count {
        for first in 0..second {
            let second_size = terms[second].factor_count;
            let pairs = terms[first].factor_of_cell.iter().zip(&terms[second].factor_of_cell);
            let factor_of_cell = pairs.map(|(a, b)| a * second_size as u16 + b).collect();
            let factor_count = terms[first].factor_count * second_size;
            terms.push(Term { factor_count, factor_of_cell, is_interaction: true });
        }
    }
    // With one or two choices, the last term already has a factor for each cell.
    if main_term_count > 2 {
        let factor_of_cell = (0..cell_count as u16).collect();
        terms.push(Term { factor_count: cell_count, factor_of_cell, is_interaction: true });
    }
    terms
}
