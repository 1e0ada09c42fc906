//! Carrying the floor forward to the limit.

use super::floor::{Life, WARM_UP, long_ones};
use super::{Fit, extent};
use crate::series::median;
use crate::{Exhaustion, Sample};

/// The share of its limit that a generational collector can fill.
const USABLE: f64 = 0.84;
/// The least share that any collector was seen to fill.
const MIN_USABLE: f64 = 0.8;
/// The interval allows for a rate this many times off, and for a floor this many scatters off. A
/// burst can only bring the end nearer, so the early side allows twice as many.
const RATE_MARGIN: f64 = 1.3;
const SCATTERS: f64 = 2.5;
/// A leak is restarted once it holds this share of the usable memory and has less than this share of
/// its age left. Whatever holds nearly all of it is restarted at once.
const HIGH: f64 = 0.7;
const LITTLE_LEFT: f64 = 0.25;
const NEARLY_ALL: f64 = 0.95;

/// How fast the floor grows, and how far that can be trusted.
pub(super) struct Growth {
    pub rate: f64,
    /// The rates of parts of the record.
    slowest: f64,
    fastest: f64,
    /// How far the floor strays from a line.
    scatter: f64,
}

impl Growth {
    pub(super) fn of(lives: &[Life]) -> Self {
        let each: Vec<Self> = long_ones(lives).into_iter().map(Self::of_life).collect();
        let middle = |field: fn(&Self) -> f64| {
            if each.is_empty() { 0.0 } else { median(each.iter().map(field)) }
        };
        Self {
            rate: middle(|growth| growth.rate),
            slowest: middle(|growth| growth.slowest),
            fastest: middle(|growth| growth.fastest),
            scatter: middle(|growth| growth.scatter),
        }
    }

    fn of_life(life: &Life) -> Self {
        // A floor that is level until the onset, and then rises in a line.
        let from = |onset: f64| {
            Fit::through(
                life.between(WARM_UP, 1.0).map(move |(place, bytes)| (place.max(onset), bytes)),
            )
        };
        let straight = from(WARM_UP);
        let onsets = life.between(WARM_UP, 1.0 - WARM_UP).map(|(onset, _)| (onset, from(onset)));
        let late = onsets.min_by(|a, b| a.1.scatter.total_cmp(&b.1.scatter));
        let (onset, overall, scatter) = match late {
            Some((onset, fit)) if fit.scatter < 0.4 * straight.scatter => {
                (onset, fit.slope, fit.scatter)
            }
            // A leak adds up like a random walk, whose best rate is its whole rise over its whole time.
            _ => (WARM_UP, life.pace(WARM_UP, 1.0), straight.scatter),
        };
        let later = |share: f64| life.fit(1.0 - share * (1.0 - onset), 1.0).slope;
        // A leak that has quickened tends to stay so, while one that has paused tends to go on.
        let pace = overall.midpoint(later(0.5).max(overall));
        let paces = [pace, later(1.0), later(0.5), later(0.4)];
        Self {
            rate: life.rate(pace),
            slowest: life.rate(paces.into_iter().fold(f64::INFINITY, f64::min)),
            fastest: life.rate(paces.into_iter().fold(0.0, f64::max)),
            scatter,
        }
    }
}

pub(super) struct Outlook {
    pub exhaustion: Exhaustion,
    age: f64,
    /// The share of the usable memory that has not been given back lately.
    held: f64,
}

impl Outlook {
    /// For the `current` life at the time `now`. `None` without growth.
    pub(super) fn of(current: &[Sample], now: f64, growth: &Growth, limit: f64) -> Option<Self> {
        if growth.rate <= 0.0 {
            return None;
        }
        let life = Life::however_short(current);
        let age = now - current[0].seconds;
        let lowest_in_last =
            |percent: usize| extent(&current[current.len() * (100 - percent) / 100..]).0;
        let carried_on = life.level() + growth.rate * (age - life.length());
        let floor = carried_on.min(lowest_in_last(5).max(life.level()));
        let room = (limit - floor).max(0.0);

        let falls: Vec<f64> = life.falls().collect();
        let deepest = falls.iter().copied().fold(0.0, f64::max);
        let collected = falls.len() > 4 && deepest > 0.03 * limit;
        // Small teeth on large ones are the mark of generations, and of a reserve to copy them into.
        let generational = collected && (0.005 * limit..deepest / 4.0).contains(&median(falls));
        let share = if generational { USABLE } else { 1.0 };
        // A process that has come this far can evidently go a little further.
        let usable_room =
            |share: f64| ((share * limit).max(extent(current).1) - floor).clamp(room / 3.0, room);

        let slack = SCATTERS * growth.scatter;
        let least_room = usable_room(if collected { MIN_USABLE } else { 1.0 }) - 2.0 * slack;
        let unbounded = growth.slowest <= 0.0;
        let exhaustion = Exhaustion {
            seconds: usable_room(share) / growth.rate,
            low: least_room.max(0.0) / (RATE_MARGIN * growth.fastest),
            high: if unbounded {
                f64::INFINITY
            } else {
                RATE_MARGIN * (room + slack) / growth.slowest
            },
            floor_bytes: floor,
            usable_bytes: (floor + usable_room(share)).min(limit),
        };
        let held = lowest_in_last(15).max(lowest_in_last(5) - deepest).min(floor);
        Some(Self { exhaustion, age, held: held / (share * limit) })
    }

    /// Whether to restart, for a series that `leaks` or only may.
    pub(super) fn is_urgent(&self, leaks: bool, notice: f64) -> bool {
        let Exhaustion { seconds, low, .. } = self.exhaustion;
        (leaks && self.held >= HIGH && seconds <= LITTLE_LEFT * self.age)
            || self.held >= NEARLY_ALL
            || low < notice
    }
}
