//! Proptest strategies for series, and a simulator of the processes that make them.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

pub use faultwise_core::strategies::seeded;
use faultwise_core::{Generator, Seed};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::RngExt;

use crate::Series;

/// Any valid series with a length in this range: times may repeat or jump, and values may tie or jump.
pub fn series(samples: RangeInclusive<usize>) -> impl Strategy<Value = Series> {
    let step = prop_oneof![1 => Just(0.0), 20 => 0.1..2.0, 1 => 0.0..1e4];
    let change = prop_oneof![3 => Just(0.0), 9 => -1e3..2e3, 1 => -1e6..1e6];
    vec((step, change), samples).prop_map(|moves: Vec<(f64, f64)>| {
        let samples = moves.into_iter().scan((0.0, 1e5), |sample, (step, change)| {
            *sample = (sample.0 + step, sample.1 + change);
            Some(*sample)
        });
        Series::new(samples).expect("the sums are finite")
    })
}

/// A process of any [`Kind`].
pub fn process() -> impl Strategy<Value = Process> {
    let simulate = |(kind, seed)| Process::simulate(kind, Seed(seed));
    (proptest::sample::select(&Kind::ALL[..]), any::<u64>()).prop_map(simulate)
}

/// What a process's live memory does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// It stays level.
    Flat,
    /// It nears its level ever more slowly.
    WarmUp,
    /// It grows steadily for up to half of the record.
    Cache,
    /// It follows four to ten cycles of load.
    Cycle,
    /// It steps up once.
    Shift,
    /// It warms up anew after each of a few restarts.
    Restarts,
    /// It leaks throughout.
    Leak,
    /// It starts to leak partway.
    LateLeak,
    /// It leaks under cycles of load.
    LeakInCycles,
    /// It warms up and leaks between a few restarts.
    LeakWithRestarts,
}

impl Kind {
    /// All kinds.
    #[rustfmt::skip]
    pub const ALL: [Self; 10] = [
        Self::Flat, Self::WarmUp, Self::Cache, Self::Cycle, Self::Shift, Self::Restarts,
        Self::Leak, Self::LateLeak, Self::LeakInCycles, Self::LeakWithRestarts,
    ];

    /// Whether it is a leak.
    pub fn leaks(self) -> bool {
        matches!(self, Self::Leak | Self::LateLeak | Self::LeakInCycles | Self::LeakWithRestarts)
    }
}

/// A simulated process.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Process {
    /// What it does.
    pub kind: Kind,
    /// Its memory use.
    pub series: Series,
    /// The rate of its leak, or 0.
    pub bytes_per_second: f64,
}

impl Process {
    /// A process of 300 to 10,000 samples over a minute to a month. It has no collector, or one or
    /// two sawteeth, and may have noise.
    pub fn simulate(kind: Kind, seed: impl Into<Seed>) -> Self {
        let rng = &mut seed.into().rng();
        let count = log_uniform(rng, 300.0, 10_000.0) as u32;
        let seconds = log_uniform(rng, 60.0, 2.6e6);
        let bytes = log_uniform(rng, 1e6, 1e11);
        let size = rng.random_range(0.5..2.0);
        let onset = rng.random_range(0.3..0.5);
        let cycles = rng.random_range(4.0..10.0);
        let phase = rng.random_range(0.0..1.0);
        let restarts = matches!(kind, Kind::Restarts | Kind::LeakWithRestarts);
        let runs = if restarts { f64::from(rng.random_range(2..5)) } else { 1.0 };
        let depth = rng.random_range(0.1..0.8);
        let teeth = rng.random_range(8.0..25.0);
        let collectors = rng.random_range(0..3);
        let noise = if rng.random() { rng.random_range(0.0..0.03) } else { 0.0 };

        // This is the live memory relative to its start, at an `age` from 0 to 1 of one run.
        let live = |age: f64| {
            let warm = 1.0 - (-age / (onset / 5.0)).exp();
            let load = 0.5 * size * (1.0 + (TAU * (cycles * age + phase)).sin());
            1.0 + match kind {
                Kind::Flat => 0.0,
                Kind::WarmUp => size * warm,
                Kind::Cache => size * (age / onset).min(1.0),
                Kind::Cycle => load,
                Kind::Shift => size * f64::from(age > onset),
                Kind::Restarts => 4.0 * size * warm,
                Kind::Leak => size * age,
                Kind::LateLeak => size * (age - onset).max(0.0),
                Kind::LeakInCycles => size * age + 0.3 * load,
                Kind::LeakWithRestarts => 4.0 * size * (age + (age * 20.0).min(1.0) / 2.0),
            }
        };
        let sample = |index: u32| {
            let time = (f64::from(index) + rng.random_range(0.0..0.5)) / f64::from(count);
            let age = (time * runs).fract();
            let tooth_position = teeth * age + if restarts { 0.0 } else { phase };
            let garbage = [
                0.0,
                tooth_position.fract(),
                tooth_position.fract() + 0.3 * (5.0 * tooth_position).fract(),
            ][collectors];
            (
                seconds * time,
                bytes * (live(age) + depth * garbage + noise * rng.random_range(-1.0..1.0)),
            )
        };
        let series = Series::new((0..count).map(sample)).expect("the samples are finite");
        let leak = if !kind.leaks() {
            0.0
        } else if restarts {
            4.0 * size * runs
        } else {
            size
        };
        Self { kind, series, bytes_per_second: leak * bytes / seconds }
    }
}

fn log_uniform(rng: &mut Generator, low: f64, high: f64) -> f64 {
    rng.random_range(low.ln()..high.ln()).exp()
}
