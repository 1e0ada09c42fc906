//! Builds the trials of differential evolution with SIMD, in blocks of four genes.
//!
//! A *trial* is a candidate to replace one member of the population. Each of its genes comes either
//! from that member or from the *donor*, a combination of other members.

use std::hint::select_unpredictable;

use faultwise_core::{Gene, Generator};
use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::fearless_simd::{f64x4, i64x4};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::domain::{BLOCK, Domain, neighbour, other_choice};
use crate::population::{Offspring, Population};

/// The number of random bits that decide whether a gene comes from the donor. One random `u64` then
/// serves a whole block.
const DRAW_BITS: usize = 15;
const DRAW_MASK: i64 = (1 << DRAW_BITS) - 1;
/// The expected number of random steps per trial, if all non-real genes are discrete. Without these
/// steps, a discrete gene on which all members agree would never change again.
const PERTURBATION_RATE: f64 = 0.1;

/// The control parameters that jDE adapts for each member.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Controls {
    /// The differential weight, F.
    pub(super) weight: f64,
    /// The crossover rate, CR.
    pub(super) crossover: f64,
}

impl Controls {
    pub(super) const INITIAL: Self = Self { weight: 0.5, crossover: 0.9 };

    /// Redraws each parameter with probability 0.1. The random `bits` supply four 16-bit numbers.
    #[inline(always)]
    pub(super) fn adapted(self, bits: u64) -> Self {
        let unit = |part: u32| f64::from((bits >> (16 * part)) as u16) / 65536.0;
        let maybe_redraw = |part, new: f64, old: f64| {
            f64::from_bits(select_unpredictable(unit(part) < 0.1, new.to_bits(), old.to_bits()))
        };
        Self {
            weight: maybe_redraw(0, 0.1 + 0.9 * unit(1), self.weight),
            crossover: maybe_redraw(2, unit(3), self.crossover),
        }
    }
}

/// The indices of the members that make up one trial. The donor vector is
/// `base + weight * (pull - base + plus - minus)`, and it is crossed with `member`.
pub(super) struct TrialSpec {
    pub(super) member: usize,
    pub(super) base: usize,
    pub(super) pull: usize,
    pub(super) plus: usize,
    pub(super) minus: usize,
    /// The gene that comes from the donor whatever the crossover rate.
    pub(super) forced: usize,
    pub(super) controls: Controls,
}

/// Borrows the members and the trials, and pads both until it is dropped, so that the last block of
/// a point can extend past the point's end. Trials must be built in order, because each one
/// overwrites what the previous one wrote past its end.
pub(super) struct TrialBuilder<'a> {
    domain: &'a Domain,
    members: &'a mut Population,
    offspring: &'a mut Offspring,
}

impl<'a> TrialBuilder<'a> {
    pub(super) fn new(
        domain: &'a Domain,
        members: &'a mut Population,
        offspring: &'a mut Offspring,
    ) -> Self {
        members.points.extend([0.0; BLOCK]);
        offspring.members.points.extend([0.0; BLOCK]);
        Self { domain, members, offspring }
    }

    /// Writes the trial for `spec.member`, and marks it for evaluation if it differs from the
    /// member.
    #[inline(always)]
    pub(super) fn build<S: Simd>(&mut self, simd: S, spec: &TrialSpec, rng: &mut Generator) {
        let TrialSpec { member, forced, controls: Controls { weight, crossover }, .. } = *spec;
        let dimension = self.domain.dimension();
        let blocks = dimension.div_ceil(BLOCK);
        let row = |index: usize| blocks_of(&self.members.points[index * dimension..], blocks);
        let own = row(member);
        let base = row(spec.base);
        let pull = row(spec.pull);
        let plus = row(spec.plus);
        let minus = row(spec.minus);
        let low = blocks_of(&self.domain.low, blocks);
        let high = blocks_of(&self.domain.high, blocks);
        let trial = &mut self.offspring.members.points[member * dimension..][..blocks * BLOCK];
        let out = &mut trial.as_chunks_mut::<BLOCK>().0[..blocks];

        let masks = shift_to_lanes(simd, DRAW_MASK);
        let thresholds = shift_to_lanes(simd, (crossover * DRAW_MASK as f64) as i64 + 1);
        // This mask sets the forced gene's draw to 0, which is below every threshold.
        let forced_mask = !(DRAW_MASK << (forced % BLOCK * DRAW_BITS));
        for block in 0..blocks {
            let block_mask = select_unpredictable(block == forced / BLOCK, forced_mask, -1);
            let draws = i64x4::splat(simd, rng.next_u64().cast_signed() & block_mask) & masks;
            let own = load(simd, &own[block]);
            let base = load(simd, &base[block]);
            let difference = load(simd, &plus[block]) - load(simd, &minus[block]);
            let donor = base + (load(simd, &pull[block]) - base + difference) * weight;
            let clamped = donor.max(load(simd, &low[block])).min(load(simd, &high[block]));
            let donor = donor.simd_eq(clamped).select(donor, own + (clamped - own) * 0.5);
            draws.simd_lt(thresholds).select(donor, own).store_slice(&mut out[block]);
        }

        let trial = &mut trial[..dimension];
        if !self.domain.non_real.is_empty() {
            *rng = adjust_non_real(self.domain, self.members, spec, trial, rng.clone());
        }
        let own = self.members.point(member, dimension);
        if trial[forced] != own[forced] || trial != own {
            self.offspring.to_evaluate.push(member);
        } else {
            self.offspring.members.values[member] = self.members.values[member];
        }
    }
}

impl Drop for TrialBuilder<'_> {
    fn drop(&mut self) {
        let length = self.members.points.len() - BLOCK;
        self.members.points.truncate(length);
        self.offspring.members.points.truncate(length);
    }
}

/// The first `blocks` blocks of `numbers`.
#[inline(always)]
fn blocks_of(numbers: &[f64], blocks: usize) -> &[[f64; BLOCK]] {
    &numbers.as_chunks().0[..blocks]
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &[f64; BLOCK]) -> f64x4<S> {
    f64x4::from_slice(simd, block)
}

/// Shifts `number` to the bit field that each lane uses in a random `u64`.
#[inline(always)]
fn shift_to_lanes<S: Simd>(simd: S, number: i64) -> i64x4<S> {
    i64x4::from_slice(simd, &[0, 1, 2, 3].map(|lane| number << (lane * DRAW_BITS)))
}

/// Corrects the integer, categorical and log-scaled genes of `trial`, which the SIMD loop treated
/// as real. The generator is passed by value so that the caller's copy can stay in registers.
#[inline(never)]
fn adjust_non_real(
    domain: &Domain,
    members: &Population,
    spec: &TrialSpec,
    trial: &mut [f64],
    mut rng: Generator,
) -> Generator {
    let TrialSpec { member, base, pull, plus, minus, controls: Controls { weight, .. }, .. } =
        *spec;
    let perturbation_rate = PERTURBATION_RATE / domain.non_real.len() as f64;
    for &(index, gene) in &domain.non_real {
        let gene_of = |member: usize| members.points[member * domain.dimension() + index];
        let own = gene_of(member);
        let draw = rng.random::<f64>();
        let value = match gene {
            _ if trial[index] == own => own,
            Gene::Real(..) | Gene::Integer(..) => trial[index] + (draw - 0.5),
            Gene::Categorical(_) if draw >= weight => gene_of(base),
            Gene::Categorical(_) => {
                gene_of(if gene_of(plus) == gene_of(minus) { pull } else { plus })
            }
            Gene::Log(low, high) => {
                let direction =
                    (gene_of(pull) / gene_of(base)).ln() + (gene_of(plus) / gene_of(minus)).ln();
                let donor = gene_of(base) * (weight * direction).exp();
                let clamped = donor.clamp(low, high);
                if clamped == donor { donor } else { own.sqrt() * clamped.sqrt() }
            }
        };
        let value = gene.nearest(value);
        trial[index] = match gene {
            _ if !gene.is_discrete() || rng.random::<f64>() >= perturbation_rate => value,
            Gene::Categorical(choices) => other_choice(value, choices, &mut rng),
            _ => neighbour(value, gene, rng.random::<f64>() - 0.5),
        };
    }
    rng
}
