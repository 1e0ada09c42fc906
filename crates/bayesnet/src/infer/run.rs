//! Passing messages along a plan.

use faultwise_core::argmax;

use fearless_simd::{Level, dispatch};

use super::map::sum;
use super::plan::{Bucket, Plan, Source};
use crate::Network;
use crate::sample::pick;
use crate::variable::MISSING;

/// A product that may fall below this could lose digits or round to zero, so it is taken through
/// logarithms. Half of the findings may make a state that unlikely, and the rest bring it back.
const FAINTEST: f64 = 1e-280;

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
    /// The logarithms of the input if floats cannot hold it, or nothing.
    pub ln_input: &'a [f64],
}

impl<'a> Case<'a> {
    pub(crate) fn new(network: &'a Network, states: &'a [u16]) -> Self {
        Self { network, states, findings: &[], input: &[], ln_input: &[] }
    }

    /// Where the cells that agree with the observed states start in the table of `node`.
    #[inline(always)]
    fn start(&self, node: usize) -> usize {
        let state = |variable: usize| {
            if self.states[variable] == MISSING { 0 } else { self.states[variable] }
        };
        self.network.row_start(node, state) + usize::from(state(node))
    }

    /// Sets the cells of `bucket` that disagree with its finding to `zero`.
    #[inline(always)]
    fn exclude(&self, plan: &Plan, bucket: &Bucket, cells: &mut [f64], zero: f64) {
        if let Some(&found) =
            self.findings.get(plan.axes[bucket.axes.start]).filter(|s| **s != MISSING)
        {
            let start = usize::from(found) * bucket.message;
            cells[..start].fill(zero);
            cells[start + bucket.message..].fill(zero);
        }
    }
}

/// The memory of a plan's buckets, which can be used again for any other.
#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    cells: Vec<f64>,
    spare: Vec<f64>,
    /// The least value above zero of each message.
    least: Vec<f64>,
    ln_root: Vec<f64>,
}

/// Why plain products gave no answer.
enum Failure {
    Zero,
    Faint,
}

/// A product of many scales.
struct Scale {
    ln: f64,
    factor: f64,
}

impl Scale {
    /// Makes `cells` sum to 1. Fails if they are all zero.
    #[inline(always)]
    fn normalize(&mut self, cells: &mut [f64]) -> Result<(), Failure> {
        let total = Some(sum(cells)).filter(|&total| total > 0.0).ok_or(Failure::Zero)?;
        let inverse = total.recip();
        cells.iter_mut().for_each(|cell| *cell *= inverse);
        if (1e-100..1e100).contains(&(self.factor * total)) {
            self.factor *= total;
        } else {
            (self.ln, self.factor) = (self.ln + self.factor.ln() + total.ln(), 1.0);
        }
        Ok(())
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
        self.least.clear();
        self.ln_root.clear();
        match dispatch!(Level::new(), _ => self.collect_inline(plan, case, fold)) {
            Ok(ln_total) => Some(ln_total),
            Err(Failure::Zero) => None,
            Err(Failure::Faint) => self.collect_logarithms(plan, case, fold),
        }
    }

    #[inline(always)]
    fn collect_inline(&mut self, plan: &Plan, case: &Case<'_>, fold: Fold) -> Result<f64, Failure> {
        if !case.ln_input.is_empty() {
            return Err(Failure::Faint);
        }
        let mut scale = Scale { ln: 0.0, factor: 1.0 };
        for (at, bucket) in plan.buckets.iter().enumerate() {
            let (earlier, rest) = self.cells.split_at_mut(bucket.cells.start);
            let (cells, rest) = rest.split_at_mut(bucket.cells.len());
            if bucket.operands.is_empty() {
                cells.fill(1.0);
            }
            let mut floor = 1.0;
            for (done, (source, map)) in plan.operands[bucket.operands.clone()].iter().enumerate() {
                let (table, least) = match *source {
                    Source::Node(node) => {
                        (&case.network.tables[node][case.start(node)..], case.network.least[node])
                    }
                    Source::Input => (case.input, least_positive(case.input)),
                    Source::Bucket(child) => {
                        (&earlier[plan.buckets[child].cells.end..], self.least[child])
                    }
                };
                floor *= least;
                if floor < FAINTEST {
                    return Err(Failure::Faint);
                } else if done == 0 {
                    map.combine(&plan.offsets, cells, table, |cell, value| *cell = value);
                } else {
                    map.combine(&plan.offsets, cells, table, |cell, value| *cell *= value);
                }
            }
            if at + 1 == plan.buckets.len() {
                scale.normalize(cells)?;
                break;
            }
            case.exclude(plan, bucket, cells, 0.0);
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
            self.least.push(least_positive(message));
        }
        Ok(scale.ln + scale.factor.ln())
    }

    /// Collects with messages that are logarithms. Each bucket is left in plain numbers, with a scale
    /// of its own for each cell of its message, which distributing and deciding do not mind.
    fn collect_logarithms(&mut self, plan: &Plan, case: &Case<'_>, fold: Fold) -> Option<f64> {
        let mut ln_scale = 0.0;
        for (at, bucket) in plan.buckets.iter().enumerate() {
            let (earlier, rest) = self.cells.split_at_mut(bucket.cells.start);
            let (cells, rest) = rest.split_at_mut(bucket.cells.len());
            cells.fill(0.0);
            for (source, map) in &plan.operands[bucket.operands.clone()] {
                let (table, plain) = match *source {
                    Source::Node(node) => (&case.network.tables[node][case.start(node)..], true),
                    Source::Input if case.ln_input.is_empty() => (case.input, true),
                    Source::Input => (case.ln_input, false),
                    Source::Bucket(child) => (&earlier[plan.buckets[child].cells.end..], false),
                };
                map.combine(&plan.offsets, cells, table, |cell, value| {
                    *cell += if plain { value.ln() } else { value };
                });
            }
            if at + 1 == plan.buckets.len() {
                ln_scale += subtract_largest(cells)?;
                if cells.iter().any(|&ln| ln.is_finite() && ln < FAINTEST.ln()) {
                    self.ln_root.extend_from_slice(cells);
                }
                cells.iter_mut().for_each(|cell| *cell = cell.exp());
                let total = sum(cells);
                cells.iter_mut().for_each(|cell| *cell /= total);
                self.ln_root.iter_mut().for_each(|ln| *ln -= total.ln());
                return Some(ln_scale + total.ln());
            }
            case.exclude(plan, bucket, cells, f64::NEG_INFINITY);
            let message = &mut rest[..bucket.message];
            for (first, ln) in message.iter_mut().enumerate() {
                let column = cells[first..].iter().step_by(bucket.message);
                let (top, mut total) = (column.copied().fold(f64::MIN, f64::max), 0.0_f64);
                for cell in cells[first..].iter_mut().step_by(bucket.message) {
                    *cell = (*cell - top).exp();
                    total = if fold == Fold::Sum { total + *cell } else { total.max(*cell) };
                }
                *ln = top + total.ln();
            }
            ln_scale += subtract_largest(message)?;
        }
        unreachable!("there is a root")
    }

    /// After collecting, the logarithms of the root if floats cannot hold it, or nothing.
    pub(crate) fn ln_root(&self) -> &[f64] {
        &self.ln_root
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
                None => argmax(&self.spare),
            } as u16;
        }
    }
}

/// Makes the largest of `logarithms` 0, and gives what it was. Fails if all are those of zero.
fn subtract_largest(logarithms: &mut [f64]) -> Option<f64> {
    let top = Some(logarithms[argmax(&*logarithms)]).filter(|top| top.is_finite())?;
    logarithms.iter_mut().for_each(|ln| *ln -= top);
    Some(top)
}

/// The least of `probabilities` that is above zero, or 1.
#[inline(always)]
pub(crate) fn least_positive(probabilities: &[f64]) -> f64 {
    // Positive floats are in the order of their bits, and zero wraps round to the top.
    let below = |value: &f64| value.to_bits().wrapping_sub(1);
    f64::from_bits(probabilities.iter().map(below).fold(below(&1.0), u64::min) + 1)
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
