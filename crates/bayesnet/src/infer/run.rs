//! Passing messages along a plan.

use fearless_simd::{Level, dispatch};

use super::map::sum;
use super::plan::{Bucket, Plan, Source};
use crate::Network;
use crate::sample::pick;
use crate::variable::MISSING;

/// More tables than this are multiplied through logarithms. Of thousands of findings, the first half
/// may make a state too unlikely for a float, and the second half bring it back.
const LONGEST_PRODUCT: usize = 16;

/// What is done with a variable that is eliminated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fold {
    Sum,
    Max,
}

/// The values for a plan's tables.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub network: &'a Network,
    /// The state of each variable that the plan takes as observed, and `MISSING` for its others.
    pub states: &'a [u16],
    /// The states of variables that the plan has buckets for, or nothing.
    pub findings: &'a [u16],
    pub input: &'a [f64],
}

impl<'a> Case<'a> {
    pub(crate) fn new(network: &'a Network, states: &'a [u16]) -> Self {
        Self { network, states, findings: &[], input: &[] }
    }

    /// Where the cells that agree with the observed states start in the table of `node`.
    #[inline(always)]
    fn start(&self, node: usize) -> usize {
        let state = |variable: usize| {
            if self.states[variable] == MISSING { 0 } else { self.states[variable] }
        };
        self.network.row_start(node, state) + usize::from(state(node))
    }
}

/// The memory of a plan's buckets, which can be used again for any other.
#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    cells: Vec<f64>,
    spare: Vec<f64>,
}

/// A product of many scales.
struct Scale {
    ln: f64,
    factor: f64,
}

impl Scale {
    /// Makes `cells` sum to 1. Fails if they are all zero.
    #[inline(always)]
    fn normalize(&mut self, cells: &mut [f64]) -> Option<()> {
        let total = Some(sum(cells)).filter(|&total| total >= f64::MIN_POSITIVE)?;
        let inverse = total.recip();
        cells.iter_mut().for_each(|cell| *cell *= inverse);
        if (1e-100..1e100).contains(&(self.factor * total)) {
            self.factor *= total;
        } else {
            (self.ln, self.factor) = (self.ln + self.factor.ln() + total.ln(), 1.0);
        }
        Some(())
    }
}

impl Run {
    /// Eliminates all but the kept variables. Leaves the root scaled to sum to 1 and gives the
    /// logarithm of what it summed to, or `None` if that was zero.
    pub(crate) fn collect(&mut self, plan: &Plan, case: &Case<'_>, fold: Fold) -> Option<f64> {
        let needed = plan.root().cells.end + 1;
        if self.cells.len() < needed {
            self.cells = vec![0.0; needed];
        }
        dispatch!(Level::new(), _ => self.collect_inline(plan, case, fold))
    }

    #[inline(always)]
    fn collect_inline(&mut self, plan: &Plan, case: &Case<'_>, fold: Fold) -> Option<f64> {
        let mut scale = Scale { ln: 0.0, factor: 1.0 };
        for (at, bucket) in plan.buckets.iter().enumerate() {
            let (earlier, rest) = self.cells.split_at_mut(bucket.cells.start);
            let (cells, rest) = rest.split_at_mut(bucket.cells.len());
            if bucket.operands.is_empty() {
                cells.fill(1.0);
            }
            for (done, (source, map)) in plan.operands[bucket.operands.clone()].iter().enumerate() {
                let table = match *source {
                    Source::Node(node) => &case.network.tables[node][case.start(node)..],
                    Source::Input => case.input,
                    Source::Bucket(child) => &earlier[plan.buckets[child].cells.end..],
                };
                if done == 0 {
                    map.combine(&plan.offsets, cells, table, |cell, value| *cell = value);
                    continue;
                }
                map.combine(&plan.offsets, cells, table, |cell, value| *cell *= value);
                if bucket.operands.len() > LONGEST_PRODUCT
                    && (done.is_multiple_of(LONGEST_PRODUCT / 2)
                        || done + 1 == bucket.operands.len())
                {
                    bank(cells, &mut self.spare, done == LONGEST_PRODUCT / 2);
                }
            }
            if bucket.operands.len() > LONGEST_PRODUCT {
                let top = self.spare.iter().copied().fold(f64::MIN, f64::max);
                cells.iter_mut().zip(&self.spare).for_each(|(cell, ln)| *cell = (ln - top).exp());
                scale.ln += top;
            }
            if at + 1 == plan.buckets.len() {
                scale.normalize(cells)?;
                break;
            }
            if let Some(&found) =
                case.findings.get(plan.axes[bucket.axes.start]).filter(|s| **s != MISSING)
            {
                let start = usize::from(found) * bucket.message;
                cells[..start].fill(0.0);
                cells[start + bucket.message..].fill(0.0);
            }
            let message = &mut rest[..bucket.message];
            let (first, others) = cells.split_at(message.len());
            message.copy_from_slice(first);
            for slab in others.chunks_exact(message.len()) {
                let pairs = message.iter_mut().zip(slab);
                match fold {
                    Fold::Sum => pairs.for_each(|(total, cell)| *total += cell),
                    Fold::Max => pairs.for_each(|(top, &cell)| *top = top.max(cell)),
                }
            }
            scale.normalize(message)?;
        }
        Some(scale.ln + scale.factor.ln())
    }

    /// The table over the kept variables.
    pub(crate) fn root(&mut self, plan: &Plan) -> &mut [f64] {
        &mut self.cells[plan.root().cells.clone()]
    }

    /// After collecting sums, makes each bucket the distribution of its variables that agrees with
    /// the root, which may have been replaced.
    pub(crate) fn distribute(&mut self, plan: &Plan) {
        dispatch!(Level::new(), _ => self.distribute_inline(plan));
    }

    #[inline(always)]
    fn distribute_inline(&mut self, plan: &Plan) {
        for bucket in plan.buckets.iter().rev() {
            let (earlier, rest) = self.cells.split_at_mut(bucket.cells.start);
            for (source, map) in &plan.operands[bucket.operands.clone()] {
                let Source::Bucket(child) = *source else { continue };
                let child = &plan.buckets[child];
                let (cells, message) = earlier[child.cells.start..].split_at_mut(child.cells.len());
                let message = &mut message[..child.message];
                // The message was scaled, so the sums that it came from are taken again.
                self.spare.clear();
                self.spare.extend_from_slice(&cells[..child.message]);
                for slab in cells.chunks_exact(child.message).skip(1) {
                    self.spare.iter_mut().zip(slab).for_each(|(total, cell)| *total += cell);
                }
                message.fill(0.0);
                map.add_up(&plan.offsets, &rest[..bucket.cells.len()], 1.0, message);
                for (new, old) in message.iter_mut().zip(&self.spare) {
                    *new /= old.max(f64::MIN_POSITIVE);
                }
                for slab in cells.chunks_exact_mut(child.message) {
                    slab.iter_mut().zip(&*message).for_each(|(cell, ratio)| *cell *= ratio);
                }
            }
        }
    }

    /// After distributing, the distribution of a variable that was eliminated.
    pub(crate) fn marginal(&self, plan: &Plan, variable: usize) -> Option<Vec<f64>> {
        let Bucket { cells, message, .. } = plan.bucket_of(variable)?;
        Some(normalized(self.cells[cells.clone()].chunks_exact(*message).map(sum).collect()))
    }

    /// After distributing, adds the distribution of each family, times `weight`, to the cells of
    /// `counts` that agree with the case, and that of the input's variables to `input`. Either may be
    /// empty.
    pub(crate) fn add_families(
        &self,
        plan: &Plan,
        case: &Case<'_>,
        weight: f64,
        counts: &mut [Vec<f64>],
        input: &mut [f64],
    ) {
        for bucket in &plan.buckets {
            for (source, map) in &plan.operands[bucket.operands.clone()] {
                let table = match *source {
                    Source::Node(node) if !counts.is_empty() => {
                        &mut counts[node][case.start(node)..]
                    }
                    Source::Input if !input.is_empty() => &mut *input,
                    _ => continue,
                };
                map.add_up(&plan.offsets, &self.cells[bucket.cells.clone()], weight, table);
            }
        }
    }

    /// After collecting, gives each eliminated variable a state, given the `states` of the kept ones:
    /// one drawn with the help of `uniform`, or without it the best.
    pub(crate) fn decide(
        &mut self,
        plan: &Plan,
        network: &Network,
        states: &mut [u16],
        mut uniform: Option<&mut dyn FnMut() -> f64>,
    ) {
        for bucket in plan.buckets.iter().rev().skip(1) {
            let (&variable, others) =
                plan.axes[bucket.axes.clone()].split_first().expect("it has an axis");
            let cell =
                others.iter().fold(0, |cell, &v| cell * network.size(v) + usize::from(states[v]));
            self.spare.clear();
            self.spare
                .extend(self.cells[bucket.cells.clone()][cell..].iter().step_by(bucket.message));
            states[variable] = match &mut uniform {
                Some(uniform) => pick(&self.spare, uniform() * sum(&self.spare)),
                None => largest(&self.spare),
            } as u16;
        }
    }
}

/// Moves the product in `cells` to the sums of logarithms in `banked`.
fn bank(cells: &mut [f64], banked: &mut Vec<f64>, first: bool) {
    if first {
        banked.clear();
        banked.resize(cells.len(), 0.0);
    }
    banked.iter_mut().zip(cells).for_each(|(sum, cell)| *sum += std::mem::replace(cell, 1.0).ln());
}

/// The first position of the largest value.
pub(crate) fn largest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best })
}

pub(crate) fn normalized(mut values: Vec<f64>) -> Vec<f64> {
    let total = sum(&values);
    values.iter_mut().for_each(|value| *value /= total);
    values
}

/// The distribution of a variable that was observed.
pub(crate) fn certain(size: usize, state: u16) -> Vec<f64> {
    (0..size).map(|other| f64::from(u8::from(other == usize::from(state)))).collect()
}
