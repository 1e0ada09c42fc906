//! The papers' algorithms, as settings of the one loop.

use super::{Arithmetic, Ga, Order, Rates, Roulette, Shuffle, Step, Tournament, Uniform};

/// The papers' formulas were not available in full, so what they leave open is our choice, as noted.
/// Each preset limits the [`generations`](Self::generations), and any setting can be changed after.
impl Ga {
    /// The plain GA of Pei, Bai, Dang and Pan (2019): 60 members, 100 generations, roulette, one
    /// elite, and rates of 0.6 and 0.02. Arithmetic crossover and uniform mutation are our choice.
    pub fn classic() -> Self {
        let parts = Self::new().selection(Roulette).crossover(Arithmetic).mutation(Uniform);
        parts.population(60).generations(100).elites(1).crossover_rate(0.6).mutation_rate(0.02)
    }

    /// AGA: [`classic`](Self::classic) with [`Rates::ByFitness`].
    pub fn aga() -> Self {
        Self::classic().rates(Rates::ByFitness)
    }

    /// NGSA: [`aga`](Self::aga) with stretching. The first temperature, 0.5, is our choice.
    pub fn ngsa() -> Self {
        Self::aga().stretching(0.5, 0.99)
    }

    /// NAGSA: [`ngsa`](Self::ngsa) with [`Rates::ByAngle`] and [`Order::ByAngle`].
    pub fn nagsa() -> Self {
        Self::ngsa().rates(Rates::ByAngle).order(Order::ByAngle)
    }

    /// The GA of GL2-DNN (Peng, Liu and Peng 2023): tournaments, shuffle crossover, and a step of
    /// at most `steps[i]` in gene `i`, after which the absolute value is taken.
    ///
    /// Our choices are the clamping, 10 members, 10 generations, tournaments of two, one elite, and
    /// rates of 0.8 and 0.3.
    pub fn gl2_dnn(steps: impl Into<Vec<f64>>) -> Self {
        let parts = Self::new().selection(Tournament::new(2)).crossover(Shuffle);
        let parts = parts.mutation(Step::new(steps).absolute());
        parts.population(10).generations(10).elites(1).crossover_rate(0.8).mutation_rate(0.3)
    }
}
