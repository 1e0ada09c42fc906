//! Choices that are drawn together, from a table of all their combinations.

use serde::{Deserialize, Serialize};

use super::Choice;

/// The most combinations in a group.
pub(super) const MAX_CELLS: usize = 2048;
/// A combination's share grows with a power of its rate, and that with the root of the earnings.
const BOLDNESS: f64 = 0.5;

/// How earnings turn into shares.
struct Temper {
    /// The imagined earnings that hold a factor near 1: that of an option, and that of several.
    caution: [f64; 2],
    /// The range of the power.
    power: [f64; 2],
}

/// Many hits tell close rates apart, and one combination may have nearly all of them.
const FOR_HITS: Temper = Temper { caution: [2.0, 1.0], power: [4.0, 40.0] };
/// Findings are few, and a combination's are soon used up.
const FOR_FINDINGS: Temper = Temper { caution: [2.0, 4.0], power: [2.0, 5.0] };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Group {
    pub choices: Vec<usize>,
    /// For each combination, or cell, with the last choice changing fastest.
    pub trials: Vec<f64>,
    pub hits: Vec<f64>,
    /// The shares of the next trials, summed up to each cell.
    pub summed_shares: Vec<f64>,
    #[serde(skip)]
    sizes: Vec<usize>,
    /// The options of each choice, then of each pair of choices, then of all of them.
    #[serde(skip)]
    terms: Vec<Term>,
}

/// A set of factors, of which one applies to each cell.
#[derive(Clone, Debug, PartialEq)]
struct Term {
    factors: usize,
    of_cell: Vec<u16>,
    joint: bool,
}

impl Group {
    /// Of these among `all` choices, if they have few enough combinations. It draws uniformly.
    pub(super) fn new(choices: Vec<usize>, all: &[Choice]) -> Option<Self> {
        let size = |&choice: &usize| Some(all.get(choice)?.options.len());
        let sizes: Vec<usize> = choices.iter().map(size).collect::<Option<_>>()?;
        let cells = sizes
            .iter()
            .try_fold(1, |cells, size| Some(cells * size).filter(|&n| n <= MAX_CELLS))?;

        let mut terms = Vec::new();
        for (at, &factors) in sizes.iter().enumerate().filter(|size| *size.1 > 1) {
            let stride: usize = sizes[at + 1..].iter().product();
            let run = |option| std::iter::repeat_n(option, stride);
            let of_cell = (0..factors as u16).flat_map(run).cycle().take(cells).collect();
            terms.push(Term { factors, of_cell, joint: false });
        }
        let singles = terms.len();
        for (first, second) in (0..singles).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let (a, b) = (&terms[first], &terms[second]);
            let of_cell = a.of_cell.iter().zip(&b.of_cell).map(|(x, y)| x * b.factors as u16 + y);
            let (factors, of_cell) = (a.factors * b.factors, of_cell.collect());
            terms.push(Term { factors, of_cell, joint: true });
        }
        if singles > 2 {
            let of_cell = (0..cells as u16).collect();
            terms.push(Term { factors: cells, of_cell, joint: true });
        }
        let summed_shares = (1..=cells).map(|cell| cell as f64 / cells as f64).collect();
        let (trials, hits) = (vec![0.0; cells], vec![0.0; cells]);
        Some(Self { choices, trials, hits, summed_shares, sizes, terms })
    }

    pub(super) fn cells(&self) -> usize {
        self.trials.len()
    }

    /// The cell of a trial, which has an option for each of all choices.
    pub(super) fn cell<T: Copy + Into<usize>>(&self, options: &[T]) -> usize {
        let sized = self.choices.iter().zip(&self.sizes);
        sized.fold(0, |cell, (&choice, size)| cell * size + options[choice].into())
    }

    /// Writes a cell's options into a trial.
    pub(super) fn spell(&self, mut cell: usize, options: &mut [usize]) {
        for (&choice, size) in self.choices.iter().zip(&self.sizes).rev() {
            (options[choice], cell) = (cell % size, cell / size);
        }
    }

    /// The cell that a uniform number from 0 to 1 falls into.
    pub(super) fn draw(&self, uniform: f64) -> usize {
        self.summed_shares.partition_point(|&sum| sum <= uniform).min(self.cells() - 1)
    }

    pub(super) fn shares(&self) -> impl Iterator<Item = f64> {
        self.summed_shares
            .iter()
            .scan(0.0, |before, &sum| Some(sum - std::mem::replace(before, sum)))
    }

    pub(super) fn count<T: Copy + Into<usize>>(&mut self, options: &[T], hit: bool) {
        let cell = self.cell(options);
        self.trials[cell] += 1.0;
        self.hits[cell] += f64::from(hit);
    }

    pub(super) fn fade(&mut self, kept: f64) {
        self.trials.iter_mut().chain(&mut self.hits).for_each(|count| *count *= kept);
    }

    /// The steps that learning takes.
    pub(super) fn work(&self) -> usize {
        self.cells() * (self.terms.len() + 1)
    }

    /// Sets the shares by what each cell's trials earned with findings, and by their hits.
    pub(super) fn learn(&mut self, mut earnings: Vec<f64>, exploration: f64) {
        let seeks_hits = self.hits.iter().any(|&hits| hits > 0.0);
        earnings.iter_mut().zip(&self.hits).for_each(|(earned, hits)| *earned += hits);
        let temper = if seeks_hits { FOR_HITS } else { FOR_FINDINGS };
        let [least, most] = temper.power;
        let power = (BOLDNESS * earnings.iter().sum::<f64>().sqrt()).clamp(least, most).round();
        let mut weights = self.rates(&earnings, temper.caution);
        let highest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        weights.iter_mut().for_each(|rate| *rate = (*rate / highest).powi(power as i32));
        if !seeks_hits {
            // Whatever a combination has not shown yet gets less likely with each of its trials.
            let usual = 1.0 + self.trials.iter().sum::<f64>() / self.cells() as f64;
            weights.iter_mut().zip(&self.trials).for_each(|(weight, own)| *weight /= usual + own);
        }
        let scale = (1.0 - exploration) / weights.iter().sum::<f64>();
        let (floor, mut sum) = (exploration / self.cells() as f64, 0.0);
        for (summed, weight) in self.summed_shares.iter_mut().zip(weights) {
            sum += floor + scale * weight;
            *summed = sum;
        }
    }

    /// Each cell's earnings for one trial. Each term explains what those before it left, and a factor
    /// is the mean of its posterior under a gamma prior, so a cell without trials borrows its rate.
    fn rates(&self, earnings: &[f64], caution: [f64; 2]) -> Vec<f64> {
        let whole: Vec<_> =
            earnings.iter().zip(&self.trials).map(|(&it, &trials)| [it, trials]).collect();
        // However much a cell earns, it is one witness for the factors that it shares with others.
        let damp = |cell: &[f64; 2]| cell.map(|count| count / (1.0 + cell[0] / caution[1]));
        let damped: Vec<_> = whole.iter().map(damp).collect();
        let total = |part: usize| 0.1 + damped.iter().map(|cell| cell[part]).sum::<f64>();
        let mut rates = vec![total(0) / total(1); self.cells()];
        for Term { factors, of_cell, joint } in &self.terms {
            let mut sums = vec![[caution[usize::from(*joint)]; 2]; *factors];
            let cells = if *factors == self.cells() { &whole } else { &damped };
            for ((&factor, [earned, trials]), rate) in of_cell.iter().zip(cells).zip(&rates) {
                let [observed, expected] = &mut sums[usize::from(factor)];
                (*observed, *expected) = (*observed + earned, *expected + trials * rate);
            }
            let ratios: Vec<f64> =
                sums.iter().map(|[observed, expected]| observed / expected).collect();
            rates.iter_mut().zip(of_cell).for_each(|(rate, &at)| *rate *= ratios[usize::from(at)]);
        }
        rates
    }
}
