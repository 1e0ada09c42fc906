//! Making one trial from a few members, four genes at a time.

use std::hint::select_unpredictable;

use faultwise_core::{Gene, Generator};
use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::fearless_simd::{f64x4, i64x4};
use rand::{Rng, RngExt};

use super::Controls;
use crate::domain::{BLOCK, Domain, neighbour, other_choice};
use crate::population::{Brood, Population};

/// One random word decides for a block which genes cross over, with this many bits for each.
const CHANCE_BITS: usize = 15;
const CHANCE_MASK: i64 = (1 << CHANCE_BITS) - 1;
/// The share of trials in which a discrete gene takes a random step. Without it, a gene that all
/// members agree on would never change again.
const JOLTS: f64 = 0.1;

/// The donor is `base + weight * (pull - base + plus - minus)`, in members' indices.
pub(super) struct Recipe {
    pub(super) member: usize,
    pub(super) base: usize,
    pub(super) pull: usize,
    pub(super) plus: usize,
    pub(super) minus: usize,
    /// The gene that comes from the donor whatever the crossover rate.
    pub(super) forced: usize,
    pub(super) controls: Controls,
}

/// Members and trials, while both have room for a point's last block to run over its end. Trials
/// are made in order, so that each overwrites what the one before spilt.
pub(super) struct Workshop<'a> {
    domain: &'a Domain,
    members: &'a mut Population,
    brood: &'a mut Brood,
}

impl<'a> Workshop<'a> {
    pub(super) fn new(
        domain: &'a Domain,
        members: &'a mut Population,
        brood: &'a mut Brood,
    ) -> Self {
        members.points.extend([0.0; BLOCK]);
        brood.members.points.extend([0.0; BLOCK]);
        Self { domain, members, brood }
    }

    /// Writes the trial of `recipe.member`, and marks it as fresh if it differs from the member.
    #[inline(always)]
    pub(super) fn make<S: Simd>(&mut self, simd: S, recipe: &Recipe, rng: &mut Generator) {
        let Recipe { member, forced, controls: Controls { weight, crossover }, .. } = *recipe;
        let dimension = self.domain.dimension();
        let blocks = dimension.div_ceil(BLOCK);
        let row = |index: usize| blocks_of(&self.members.points[index * dimension..], blocks);
        let (own, base, pull) = (row(member), row(recipe.base), row(recipe.pull));
        let (plus, minus) = (row(recipe.plus), row(recipe.minus));
        let (low, high) =
            (blocks_of(&self.domain.low, blocks), blocks_of(&self.domain.high, blocks));
        let trial = &mut self.brood.members.points[member * dimension..][..blocks * BLOCK];
        let out = &mut trial.as_chunks_mut::<BLOCK>().0[..blocks];

        let masks = in_each_field(simd, CHANCE_MASK);
        let limits = in_each_field(simd, (crossover * CHANCE_MASK as f64) as i64 + 1);
        let forcing = !(CHANCE_MASK << (forced % BLOCK * CHANCE_BITS));
        for block in 0..blocks {
            let force = select_unpredictable(block == forced / BLOCK, forcing, -1);
            let chances = i64x4::splat(simd, rng.next_u64().cast_signed() & force) & masks;
            let (own, base) = (load(simd, &own[block]), load(simd, &base[block]));
            let difference = load(simd, &plus[block]) - load(simd, &minus[block]);
            let donor = base + (load(simd, &pull[block]) - base + difference) * weight;
            let inside = donor.max(load(simd, &low[block])).min(load(simd, &high[block]));
            let donor = donor.simd_eq(inside).select(donor, own + (inside - own) * 0.5);
            chances.simd_lt(limits).select(donor, own).store_slice(&mut out[block]);
        }

        let trial = &mut trial[..dimension];
        if !self.domain.special.is_empty() {
            *rng = adjust_special(self.domain, self.members, recipe, trial, rng.clone());
        }
        let own = self.members.point(member, dimension);
        if trial[forced] != own[forced] || trial != own {
            self.brood.fresh.push(member);
        } else {
            self.brood.members.values[member] = self.members.values[member];
        }
    }
}

impl Drop for Workshop<'_> {
    fn drop(&mut self) {
        let length = self.members.points.len() - BLOCK;
        self.members.points.truncate(length);
        self.brood.members.points.truncate(length);
    }
}

#[inline(always)]
fn blocks_of(numbers: &[f64], blocks: usize) -> &[[f64; BLOCK]] {
    &numbers.as_chunks().0[..blocks]
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &[f64; BLOCK]) -> f64x4<S> {
    f64x4::from_slice(simd, block)
}

/// `number`, moved to each lane's own bits of a random word.
#[inline(always)]
fn in_each_field<S: Simd>(simd: S, number: i64) -> i64x4<S> {
    i64x4::from_slice(simd, &[0, 1, 2, 3].map(|lane| number << (lane * CHANCE_BITS)))
}

/// Redoes the genes of `trial` that are not real, for which the blocks' arithmetic is wrong.
#[inline(never)]
fn adjust_special(
    domain: &Domain,
    members: &Population,
    recipe: &Recipe,
    trial: &mut [f64],
    mut rng: Generator,
) -> Generator {
    let Recipe { member, base, pull, plus, minus, controls: Controls { weight, .. }, .. } = *recipe;
    let jolt = JOLTS / domain.special.len() as f64;
    for &(index, gene) in &domain.special {
        let of = |member: usize| members.points[member * domain.dimension() + index];
        let (own, draw) = (of(member), rng.random::<f64>());
        let value = match gene {
            _ if trial[index] == own => own,
            Gene::Real(..) | Gene::Integer(..) => trial[index] + (draw - 0.5),
            Gene::Categorical(_) if draw >= weight => of(base),
            Gene::Categorical(_) => of(if of(plus) == of(minus) { pull } else { plus }),
            Gene::Log(low, high) => {
                let direction = (of(pull) / of(base)).ln() + (of(plus) / of(minus)).ln();
                let donor = of(base) * (weight * direction).exp();
                let inside = donor.clamp(low, high);
                if inside == donor { donor } else { own.sqrt() * inside.sqrt() }
            }
        };
        let value = gene.nearest(value);
        trial[index] = match gene {
            _ if !gene.is_discrete() || rng.random::<f64>() >= jolt => value,
            Gene::Categorical(choices) => other_choice(value, choices, &mut rng),
            _ => neighbour(value, gene, rng.random::<f64>() - 0.5),
        };
    }
    rng
}
