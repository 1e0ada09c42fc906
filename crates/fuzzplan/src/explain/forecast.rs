//! Forecasts how many events the next trials of a campaign will bring. An event is either a *hit*,
//! which is a trial that meets the goal, or a new *finding*, which is a failure not seen before.
//!
//! The rate of events is modelled as a power of the number of trials, as in the Crow-AMSAA model of
//! reliability growth. The log is cut into equal periods, and the events are counted in all but the
//! earliest. The posterior probability of each exponent on a grid is computed from those counts.
//! The forecast is the posterior mean, and its variance includes the uncertainty of both the
//! exponent and the rate.

use serde::Serialize;

use super::estimate::Estimate;

/// The number of equal periods that the log is cut into.
const PERIODS: usize = 24;
/// The first periods are not fitted, because the start of a campaign says little about its future.
const SKIPPED_PERIODS: usize = PERIODS / 4;
/// The number of standard errors by which the halves of a log must differ to show a trend.
const TREND_Z_SCORE: f64 = 3.0;
/// The number of points in the grid of exponents, which runs from about -3 to 3.
const EXPONENT_COUNT: usize = 1201;

/// How the rate in the second half of a log compares with that in the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// The rate is significantly higher.
    Rising,
    /// The log shows no significant change.
    Steady,
    /// The rate is significantly lower.
    Falling,
}

/// The number of hits or findings so far, and the number to expect if the campaign continues as before.
///
/// The rate is fitted as a power of the number of trials, to the last three quarters of the log.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// The number in the log.
    pub so_far: usize,
    /// The number of trials and the cumulative count, at 25 points of the log.
    pub history: Vec<(usize, usize)>,
    /// The trend of the rate.
    pub trend: Trend,
    /// The number of future trials that the forecast covers.
    pub ahead: usize,
    /// The number to expect in those trials.
    pub expected: Estimate,
}

/// The prior distribution of the exponent.
#[derive(Clone, Copy, Debug)]
pub(super) enum ExponentPrior {
    /// The rate of hits is as likely to be constant (exponent 0) as to drift.
    Hits,
    /// Each doubling of a campaign tends to bring as many new findings as the last (exponent -1), but
    /// a young campaign may still find them at a constant rate.
    Findings,
}

impl ExponentPrior {
    /// Returns the density, up to a constant factor.
    fn density(self, exponent: f64) -> f64 {
        let normal = |mean: f64, deviation: f64| {
            (-((exponent - mean) / deviation).powi(2) / 2.0).exp() / deviation
        };
        match self {
            Self::Hits => normal(0.0, 0.01) + normal(0.0, 0.5),
            Self::Findings => normal(-1.0, 0.5) + 0.3 * normal(0.0, 0.1),
        }
    }
}

/// A range of trials, and the number of events in it.
struct Period {
    start: usize,
    end: usize,
    events: f64,
}

/// The periods that the power law is fitted to.
struct FittedPeriods {
    periods: Vec<Period>,
    /// The number of trials in the whole log.
    trials: usize,
    /// The number of events in these periods.
    events: f64,
}

impl FittedPeriods {
    /// Takes the periods from the result of [`cumulative_counts`].
    fn new(history: &[(usize, usize)]) -> Self {
        let mut periods = Vec::new();
        for pair in history[SKIPPED_PERIODS..].windows(2) {
            let (start, events_before) = pair[0];
            let (end, events_after) = pair[1];
            periods.push(Period { start, end, events: (events_after - events_before) as f64 });
        }
        let trials = periods[periods.len() - 1].end;
        let events = periods.iter().map(|period| period.events).sum();
        Self { periods, trials, events }
    }

    /// Returns the expected events between two trials, relative to those in the fitted periods.
    fn relative_events(&self, exponent: f64, start: usize, end: usize) -> f64 {
        let integral = |trial: usize| (trial as f64 / self.trials as f64).powf(exponent + 1.0);
        (integral(end) - integral(start))
            / (integral(self.trials) - integral(self.periods[0].start))
    }

    /// Returns the expected events in the next `ahead` trials, relative to those in the fitted
    /// periods. A rate cannot rise forever, so a rising one is held at its last value.
    fn relative_future_events(&self, exponent: f64, ahead: usize) -> f64 {
        if exponent > 0.0 {
            self.relative_events(exponent, self.trials - 1, self.trials) * ahead as f64
        } else {
            self.relative_events(exponent, self.trials, self.trials.saturating_add(ahead))
        }
    }

    /// How well `exponent` explains the split of the events among the periods.
    fn log_likelihood(&self, exponent: f64) -> f64 {
        let term = |period: &Period| {
            period.events * self.relative_events(exponent, period.start, period.end).ln()
        };
        self.periods.iter().map(term).sum()
    }

    /// Returns Pearson's estimate of the overdispersion. It is above 1 if events come in bursts, and
    /// then they carry less information than their number suggests.
    fn dispersion(&self, exponent: f64) -> f64 {
        let mut chi_squared = 0.0;
        for period in &self.periods {
            let expected = self.events * self.relative_events(exponent, period.start, period.end);
            chi_squared += (period.events - expected).powi(2) / expected.max(1.0);
        }
        (chi_squared / (self.periods.len() - 2) as f64).max(1.0)
    }
}

/// One exponent of the grid, and how well it fits.
#[derive(Clone, Copy)]
struct GridPoint {
    exponent: f64,
    log_likelihood: f64,
}

impl Forecast {
    /// Fits a forecast to `events`, which says for each trial, in order of time, whether it had one.
    pub(super) fn fit(events: &[bool], ahead: usize, prior: ExponentPrior) -> Self {
        let history = cumulative_counts(events);
        let fitted = FittedPeriods::new(&history);

        let mut grid = Vec::with_capacity(EXPONENT_COUNT);
        for index in 0..EXPONENT_COUNT {
            // The grid is shifted to avoid -1, where the integral of the rate is a logarithm.
            let exponent = -2.9975 + 6.0 * index as f64 / (EXPONENT_COUNT - 1) as f64;
            grid.push(GridPoint { exponent, log_likelihood: fitted.log_likelihood(exponent) });
        }
        let mut best = grid[0];
        for &point in &grid {
            if point.log_likelihood > best.log_likelihood {
                best = point;
            }
        }
        let dispersion = fitted.dispersion(best.exponent);

        // Compute the posterior moments of the ratio of future events to fitted ones.
        let mut total_weight = 0.0;
        let mut ratio_sum = 0.0;
        let mut squared_ratio_sum = 0.0;
        for point in &grid {
            let likelihood = ((point.log_likelihood - best.log_likelihood) / dispersion).exp();
            let weight = likelihood * prior.density(point.exponent);
            let ratio = fitted.relative_future_events(point.exponent, ahead);
            total_weight += weight;
            ratio_sum += weight * ratio;
            squared_ratio_sum += weight * ratio.powi(2);
        }
        let mean_ratio = ratio_sum / total_weight;
        let mean_squared_ratio = squared_ratio_sum / total_weight;
        let ratio_variance = (mean_squared_ratio - mean_ratio * mean_ratio).max(0.0);

        // The extra half event is Jeffreys' prior for a Poisson rate.
        let count = fitted.events + 0.5;
        let mean = count * mean_ratio;
        let variance =
            dispersion * (mean + count * mean_squared_ratio) + count * count * ratio_variance;
        let expected = Estimate::count(mean, variance, ahead);

        let (_, so_far) = history[PERIODS];
        let (_, in_first_half) = history[PERIODS / 2];
        let z_score =
            (so_far as f64 - 2.0 * in_first_half as f64) / (dispersion * so_far as f64).sqrt();
        // A rate that rose and then collapsed is not rising, so the forecast must agree with the trend.
        let at_average_rate = so_far as f64 * ahead as f64 / events.len() as f64;
        let trend = if z_score > TREND_Z_SCORE && expected.high > at_average_rate {
            Trend::Rising
        } else if z_score < -TREND_Z_SCORE && expected.low < at_average_rate {
            Trend::Falling
        } else {
            Trend::Steady
        };
        Self { so_far, history, trend, ahead, expected }
    }
}

/// Returns the numbers of trials and of events at the start of the log, and at the end of each period.
fn cumulative_counts(events: &[bool]) -> Vec<(usize, usize)> {
    let mut history = vec![(0, 0)];
    for period in 1..=PERIODS {
        let (start, count) = history[period - 1];
        let end = period * events.len() / PERIODS;
        history.push((end, count + events[start..end].iter().filter(|&&event| event).count()));
    }
    history
}
