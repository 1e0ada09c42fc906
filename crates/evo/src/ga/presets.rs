//! Published genetic algorithms, as presets of [`Ga`].

use super::{Arithmetic, Ga, Order, Rates, Roulette, Shuffle, Step, Tournament, Uniform};

/// Presets for published algorithms. The papers' formulas were not available in full, so each
/// preset says which details are our choice. Each one limits the
/// [`generations`](Self::generations), and any setting can be changed afterwards.
impl Ga {
    /// The plain GA of Pei, Bai, Dang and Pan (2019): 60 members, 100 generations, roulette, one
    /// elite, and rates of 0.6 and 0.02. Arithmetic crossover and uniform mutation are our choice.
    pub fn classic() -> Self {
        let ga = Self::new().selection(Roulette).crossover(Arithmetic).mutation(Uniform);
        ga.population(60).generations(100).elites(1).crossover_rate(0.6).mutation_rate(0.02)
    }

    /// AGA: [`classic`](Self::classic) with [`Rates::ByFitness`].
    pub fn aga() -> Self {
        Self::classic().rates(Rates::ByFitness)
    }

    /// NGSA: [`aga`](Self::aga) with stretching. The initial temperature, 0.5, is our choice.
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
        let ga = Self::new().selection(Tournament::new(2)).crossover(Shuffle);
        let ga = ga.mutation(Step::new(steps).absolute());
        ga.population(10).generations(10).elites(1).crossover_rate(0.8).mutation_rate(0.3)
    }
}
