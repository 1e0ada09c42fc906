//! How a rate of findings develops.

use serde::Serialize;

use super::Estimate;
use super::estimate::Z;

/// The trend is fitted to this many stretches of the log, less the first quarter of them.
const STRETCHES: usize = 24;
/// The standard errors by which the halves of a log must differ to show a trend.
const SURE: f64 = 3.0;
/// The exponents of time that are weighed, from -3 to 3.
const EXPONENTS: usize = 1201;

/// How the rate in the second half of a log compares with that in the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// It is surely higher.
    Rising,
    /// The log shows no sure change.
    Steady,
    /// It is surely lower.
    Falling,
}

/// How many hits or findings there were, and how many are to come if the campaign goes on as it did.
///
/// The rate is fitted as a power of the number of trials, to the last three quarters of the log.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// How many there were.
    pub so_far: usize,
    /// The number of trials, and how many there were by then, at 25 points of the log.
    pub history: Vec<(usize, usize)>,
    /// Where their rate is heading.
    pub trend: Trend,
    /// How many more trials the forecast is for.
    pub ahead: usize,
    /// How many more those will bring.
    pub expected: Estimate,
}

/// What is believed of the exponent of time beforehand.
#[derive(Clone, Copy, Debug)]
pub(super) enum Belief {
    /// Hits come at an even rate, unless the campaign or its target changes: the odds are even.
    Hits,
    /// Each doubling of a campaign tends to bring about as many new findings as the last, but a
    /// young one may still find them at an even rate.
    Findings,
}

impl Belief {
    fn density(self, exponent: f64) -> f64 {
        let normal =
            |mean: f64, spread: f64| (-((exponent - mean) / spread).powi(2) / 2.0).exp() / spread;
        match self {
            Self::Hits => normal(0.0, 0.01) + normal(0.0, 0.5),
            Self::Findings => normal(-1.0, 0.5) + 0.3 * normal(0.0, 0.1),
        }
    }
}

impl Forecast {
    pub(super) fn of(events: &[bool], ahead: usize, belief: Belief) -> Self {
        let (trials, mut history) = (events.len(), vec![(0, 0)]);
        for end in (1..=STRETCHES).map(|stretch| stretch * trials / STRETCHES) {
            let (start, count) = history[history.len() - 1];
            history.push((end, count + events[start..end].iter().filter(|&&event| event).count()));
        }
        let stretches = history[STRETCHES / 4..].windows(2);
        let stretches: Vec<_> =
            stretches.map(|it| (it[0].0, it[1].0, (it[1].1 - it[0].1) as f64)).collect();
        let (first, count) = (stretches[0].0, stretches.iter().map(|it| it.2).sum::<f64>());
        // What falls between two trials at this exponent, for each event in the fitted part.
        let share = |exponent: f64, start: usize, end: usize| {
            let total = |trial: usize| (trial as f64 / trials as f64).powf(exponent + 1.0);
            (total(end) - total(start)) / (total(trials) - total(first))
        };
        // They miss -1, where the integral has another form.
        let exponents = (0..EXPONENTS).map(|at| -2.9975 + 6.0 * at as f64 / (EXPONENTS - 1) as f64);
        let fit = |exponent: f64| -> f64 {
            stretches
                .iter()
                .map(|&(start, end, seen)| seen * share(exponent, start, end).ln())
                .sum()
        };
        let fits: Vec<(f64, f64)> = exponents.map(|exponent| (exponent, fit(exponent))).collect();

        // Events that come in bursts tell less than their number.
        let best = fits.iter().fold(fits[0], |best, &it| if it.1 > best.1 { it } else { best });
        let misfit = |&(start, end, seen): &(usize, usize, f64)| {
            let expected = count * share(best.0, start, end);
            (seen - expected).powi(2) / expected.max(1.0)
        };
        let bursts =
            (stretches.iter().map(misfit).sum::<f64>() / (stretches.len() - 2) as f64).max(1.0);

        let weight = |it: &(f64, f64)| ((it.1 - best.1) / bursts).exp() * belief.density(it.0);
        let average = |of: &dyn Fn(f64) -> f64| {
            fits.iter().map(|it| weight(it) * of(it.0)).sum::<f64>()
                / fits.iter().map(weight).sum::<f64>()
        };

        let (first_half, so_far) = (history[STRETCHES / 2].1 as f64, history[STRETCHES].1);
        let z_score = (so_far as f64 - 2.0 * first_half) / (bursts * so_far as f64).sqrt();

        // A rate cannot rise for good, so beyond the log a rising one stays where it is.
        let future = |exponent: f64| match exponent > 0.0 {
            true => share(exponent, trials - 1, trials) * ahead as f64,
            false => share(exponent, trials, trials.saturating_add(ahead)),
        };
        let (ratio, square, seen) =
            (average(&future), average(&|it| future(it).powi(2)), count + 0.5);
        let value = seen * ratio;
        let variance =
            bursts * (value + seen * square) + seen * seen * (square - ratio * ratio).max(0.0);

        let expected = count_interval(value, variance, ahead);

        // A rate that rose and then collapsed is not rising, so the forecast must allow the trend.
        let at_average_rate = so_far as f64 * ahead as f64 / trials as f64;
        let trend = if z_score > SURE && expected.high > at_average_rate {
            Trend::Rising
        } else if z_score < -SURE && expected.low < at_average_rate {
            Trend::Falling
        } else {
            Trend::Steady
        };

        Self { so_far, history, trend, ahead, expected }
    }
}

/// The interval of a count of at most `most`: Wilson and Hilferty's for a gamma distribution.
fn count_interval(mean: f64, variance: f64, most: usize) -> Estimate {
    let spread = variance / (9.0 * mean * mean);
    let quantile = |z: f64| mean * (1.0 - spread + z * spread.sqrt()).max(0.0).powi(3);
    let ends = [mean, quantile(-Z).floor(), quantile(Z).max(mean).ceil()];
    let [value, low, high] = ends.map(|count| count.min(most as f64));
    Estimate { value, low, high }
}
