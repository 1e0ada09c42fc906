//! Message passing on a planned junction tree.
//!
//! [`Workspace::collect`] multiplies each bucket's tables, and sends its sum or maximum towards the
//! root. [`Workspace::distribute`] then turns every bucket into a posterior, by Hugin-style
//! division. Messages are normalized as they go, and if a product might still underflow, the
//! collect pass is redone with logarithms.
//!
//! A *bucket* is the product of the tables that are used to eliminate one variable, and the last
//! bucket is the root. In memory, each bucket is followed by its message. The eliminated variable is
//! the outermost axis, so a bucket has one slice of the message's length for each state.

use faultwise_core::argmax;
use fearless_simd::{Level, dispatch};

use super::cell_map::sum;
use super::plan::{Bucket, Plan, Source};
use crate::Network;
use crate::sample::pick_weighted;
use crate::special::min_positive;
use crate::variable::MISSING;

/// A product that may fall below this could lose digits or round to zero, so it is computed with
/// logarithms. Rounding to zero would be wrong, because later evidence can make a very unlikely state
/// likely again.
const UNDERFLOW_THRESHOLD: f64 = 1e-280;

/// How a variable is eliminated: by summing for posteriors, or by maximizing for the most probable
/// explanation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Sum,
    Max,
}

/// The data that a plan is run on.
#[derive(Clone, Copy)]
pub(crate) struct TableValues<'a> {
    pub network: &'a Network,
    /// The state of each variable that the plan treats as observed, and `MISSING` for the others.
    pub states: &'a [u16],
    /// Evidence that the plan was not built for, as a state or `MISSING` for each variable. It is
    /// applied by zeroing the cells that contradict it. It is empty if there is none.
    pub findings: &'a [u16],
    /// The plan's *input table*, if it has one: an extra factor from the caller, such as the belief
    /// from the previous time step.
    pub input: &'a [f64],
    /// The logarithms of the input table if its values would underflow. Otherwise it is empty.
    pub ln_input: &'a [f64],
}

impl<'a> TableValues<'a> {
    pub(crate) fn new(network: &'a Network, states: &'a [u16]) -> Self {
        Self { network, states, findings: &[], input: &[], ln_input: &[] }
    }

    /// Returns the offset in the table of `node` of the first cell that agrees with the observed
    /// states.
    #[inline(always)]
    fn observed_offset(&self, node: usize) -> usize {
        let state = |variable: usize| {
            if self.states[variable] == MISSING { 0 } else { self.states[variable] }
        };
        self.network.row_start(node, state) + usize::from(state(node))
    }

    /// Sets the cells of `bucket` that contradict the finding for its variable to `impossible`.
    #[inline(always)]
    fn apply_finding(&self, plan: &Plan, bucket: &Bucket, cells: &mut [f64], impossible: f64) {
        if self.findings.is_empty() {
            return;
        }
        let variable = plan.axes[bucket.axes.start];
        let state = self.findings[variable];
        if state != MISSING {
            let start = usize::from(state) * bucket.message_len;
            cells[..start].fill(impossible);
            cells[start + bucket.message_len..].fill(impossible);
        }
    }
}

/// The memory for a plan's buckets and messages. It can be reused for any other plan.
#[derive(Clone, Debug, Default)]
pub(crate) struct Workspace {
    cells: Vec<f64>,
    scratch: Vec<f64>,
    /// The smallest positive value in each message.
    min_positives: Vec<f64>,
    ln_root: Vec<f64>,
}

/// Why the collect pass without logarithms gave no answer.
enum Failure {
    Zero,
    Underflow,
}

/// The product of the normalization constants so far, as `exp(ln) * factor`. The split avoids
/// taking a logarithm for every message.
struct Normalizer {
    ln: f64,
    factor: f64,
}

impl Normalizer {
    /// Makes `cells` sum to 1. Fails if they are all zero.
    #[inline(always)]
    fn normalize(&mut self, cells: &mut [f64]) -> Result<(), Failure> {
        let total = sum(cells);
        let is_positive = total > 0.0;
        if !is_positive {
            return Err(Failure::Zero);
        }
        let inverse = total.recip();
        for cell in cells.iter_mut() {
            *cell *= inverse;
        }
        if (1e-100..1e100).contains(&(self.factor * total)) {
            self.factor *= total;
        } else {
            self.ln = self.ln + self.factor.ln() + total.ln();
            self.factor = 1.0;
        }
        Ok(())
    }
}

impl Workspace {
    /// Eliminates all variables except the kept ones, and normalizes the root. Returns the
    /// logarithm of the root's total before normalizing, or `None` if that was zero.
    pub(crate) fn collect(
        &mut self,
        plan: &Plan,
        values: &TableValues<'_>,
        reduction: Reduction,
    ) -> Option<f64> {
        // Like every bucket, the root is followed by room for a message.
        let needed = plan.root().cells.end + 1;
        if self.cells.len() < needed {
            self.cells = vec![0.0; needed];
        }
        self.min_positives.clear();
        self.ln_root.clear();
        match dispatch!(Level::new(), _ => self.collect_probabilities(plan, values, reduction)) {
            Ok(ln_total) => Some(ln_total),
            Err(Failure::Zero) => None,
            Err(Failure::Underflow) => self.collect_logarithms(plan, values, reduction),
        }
    }

    /// Runs the collect pass with plain numbers, and gives up if a product might underflow.
    #[inline(always)]
    fn collect_probabilities(
        &mut self,
        plan: &Plan,
        values: &TableValues<'_>,
        reduction: Reduction,
    ) -> Result<f64, Failure> {
        if !values.ln_input.is_empty() {
            return Err(Failure::Underflow);
        }
        let mut normalizer = Normalizer { ln: 0.0, factor: 1.0 };
        for (position, bucket) in plan.buckets.iter().enumerate() {
            let (earlier, rest) = self.cells.split_at_mut(bucket.cells.start);
            let (cells, rest) = rest.split_at_mut(bucket.cells.len());
            if bucket.operands.is_empty() {
                cells.fill(1.0);
            }
            // No positive cell of the product can be smaller than this.
            let mut lower_bound = 1.0;
            for (operand_index, (source, map)) in
                plan.operands[bucket.operands.clone()].iter().enumerate()
            {
                let (table, smallest) = match *source {
                    Source::Node(node) => (
                        &values.network.tables[node][values.observed_offset(node)..],
                        values.network.min_positives[node],
                    ),
                    Source::Input => (values.input, min_positive(values.input)),
                    Source::Bucket(child) => {
                        (&earlier[plan.buckets[child].cells.end..], self.min_positives[child])
                    }
                };
                lower_bound *= smallest;
                if lower_bound < UNDERFLOW_THRESHOLD {
                    return Err(Failure::Underflow);
                } else if operand_index == 0 {
                    map.combine(&plan.offsets, cells, table, |cell, value| *cell = value);
                } else {
                    map.combine(&plan.offsets, cells, table, |cell, value| *cell *= value);
                }
            }
            if position + 1 == plan.buckets.len() {
                normalizer.normalize(cells)?;
                break;
            }
            values.apply_finding(plan, bucket, cells, 0.0);
            let message = &mut rest[..bucket.message_len];
            let (first, others) = cells.split_at(message.len());
            message.copy_from_slice(first);
            for state_slice in others.chunks_exact(message.len()) {
                let pairs = message.iter_mut().zip(state_slice);
                match reduction {
                    Reduction::Sum => {
                        for (total, cell) in pairs {
                            *total += cell;
                        }
                    }
                    Reduction::Max => {
                        for (max, &cell) in pairs {
                            *max = max.max(cell);
                        }
                    }
                }
            }
            normalizer.normalize(message)?;
            self.min_positives.push(min_positive(message));
        }
        Ok(normalizer.ln + normalizer.factor.ln())
    }

    /// Runs the collect pass with messages in log space. Each bucket is then converted back from
    /// logarithms, and the cells that reduce to one cell of its message are divided by their
    /// maximum. That scaling does not affect `distribute` or `assign_states`.
    fn collect_logarithms(
        &mut self,
        plan: &Plan,
        values: &TableValues<'_>,
        reduction: Reduction,
    ) -> Option<f64> {
        let mut ln_scale = 0.0;
        for (position, bucket) in plan.buckets.iter().enumerate() {
            let (earlier, rest) = self.cells.split_at_mut(bucket.cells.start);
            let (cells, rest) = rest.split_at_mut(bucket.cells.len());
            cells.fill(0.0);
            for (source, map) in &plan.operands[bucket.operands.clone()] {
                let (table, is_probability) = match *source {
                    Source::Node(node) => {
                        (&values.network.tables[node][values.observed_offset(node)..], true)
                    }
                    Source::Input if values.ln_input.is_empty() => (values.input, true),
                    Source::Input => (values.ln_input, false),
                    Source::Bucket(child) => (&earlier[plan.buckets[child].cells.end..], false),
                };
                map.combine(&plan.offsets, cells, table, |cell, value| {
                    *cell += if is_probability { value.ln() } else { value };
                });
            }
            if position + 1 == plan.buckets.len() {
                ln_scale += subtract_max(cells)?;
                if cells.iter().any(|&ln| ln.is_finite() && ln < UNDERFLOW_THRESHOLD.ln()) {
                    self.ln_root.extend_from_slice(cells);
                }
                for cell in cells.iter_mut() {
                    *cell = cell.exp();
                }
                let total = sum(cells);
                for cell in cells.iter_mut() {
                    *cell /= total;
                }
                for ln in &mut self.ln_root {
                    *ln -= total.ln();
                }
                return Some(ln_scale + total.ln());
            }
            values.apply_finding(plan, bucket, cells, f64::NEG_INFINITY);
            let message = &mut rest[..bucket.message_len];
            for (column, ln_message) in message.iter_mut().enumerate() {
                let column_cells = cells[column..].iter().step_by(bucket.message_len);
                let max = column_cells.copied().fold(f64::MIN, f64::max);
                let mut total = 0.0_f64;
                for cell in cells[column..].iter_mut().step_by(bucket.message_len) {
                    *cell = (*cell - max).exp();
                    total =
                        if reduction == Reduction::Sum { total + *cell } else { total.max(*cell) };
                }
                *ln_message = max + total.ln();
            }
            ln_scale += subtract_max(message)?;
        }
        unreachable!("there is a root")
    }

    /// Returns the logarithms of the root after `collect`, if its values would underflow. Otherwise
    /// it is empty.
    pub(crate) fn ln_root(&self) -> &[f64] {
        &self.ln_root
    }

    /// The table over the kept variables.
    pub(crate) fn root(&mut self, plan: &Plan) -> &mut [f64] {
        &mut self.cells[plan.root().cells.clone()]
    }

    /// Turns each bucket into the posterior of its variables, after a `collect` that summed. The
    /// caller may have replaced the root in between.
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
                let message = &mut message[..child.message_len];
                // The message was normalized, so the original sums are recomputed.
                self.scratch.clear();
                self.scratch.extend_from_slice(&cells[..child.message_len]);
                for state_slice in cells.chunks_exact(child.message_len).skip(1) {
                    for (total, cell) in self.scratch.iter_mut().zip(state_slice) {
                        *total += cell;
                    }
                }
                message.fill(0.0);
                map.marginalize_into(&plan.offsets, &rest[..bucket.cells.len()], 1.0, message);
                for (new, old) in message.iter_mut().zip(&self.scratch) {
                    *new /= old.max(f64::MIN_POSITIVE);
                }
                for state_slice in cells.chunks_exact_mut(child.message_len) {
                    for (cell, ratio) in state_slice.iter_mut().zip(&*message) {
                        *cell *= ratio;
                    }
                }
            }
        }
    }

    /// Returns the posterior of an eliminated variable, after `distribute`.
    pub(crate) fn marginal(&self, plan: &Plan, variable: usize) -> Option<Vec<f64>> {
        let Bucket { cells, message_len, .. } = plan.bucket_of(variable)?;
        Some(normalized(self.cells[cells.clone()].chunks_exact(*message_len).map(sum).collect()))
    }

    /// Adds each family's posterior, times `weight`, to the cells of `counts` that agree with the
    /// observations. Adds the posterior of the input table's variables to `input_counts` in the same
    /// way. Either output may be empty. Call `distribute` first.
    pub(crate) fn add_expected_counts(
        &self,
        plan: &Plan,
        values: &TableValues<'_>,
        weight: f64,
        counts: &mut [Vec<f64>],
        input_counts: &mut [f64],
    ) {
        for bucket in &plan.buckets {
            for (source, map) in &plan.operands[bucket.operands.clone()] {
                let table = match *source {
                    Source::Node(node) if !counts.is_empty() => {
                        &mut counts[node][values.observed_offset(node)..]
                    }
                    Source::Input if !input_counts.is_empty() => &mut *input_counts,
                    _ => continue,
                };
                map.marginalize_into(
                    &plan.offsets,
                    &self.cells[bucket.cells.clone()],
                    weight,
                    table,
                );
            }
        }
    }

    /// Assigns a state to each eliminated variable after `collect`, given the `states` of the kept
    /// ones. With a source of `uniform` random numbers it samples from the posterior, and otherwise
    /// it takes the most probable state.
    pub(crate) fn assign_states(
        &mut self,
        plan: &Plan,
        network: &Network,
        states: &mut [u16],
        mut uniform: Option<&mut dyn FnMut() -> f64>,
    ) {
        for bucket in plan.buckets.iter().rev().skip(1) {
            let (&variable, others) =
                plan.axes[bucket.axes.clone()].split_first().expect("it has an axis");
            let cell = others.iter().fold(0, |cell, &other| {
                cell * network.state_count(other) + usize::from(states[other])
            });
            self.scratch.clear();
            self.scratch.extend(
                self.cells[bucket.cells.clone()][cell..].iter().step_by(bucket.message_len),
            );
            states[variable] = match &mut uniform {
                Some(uniform) => pick_weighted(&self.scratch, uniform() * sum(&self.scratch)),
                None => argmax(&self.scratch),
            } as u16;
        }
    }
}

/// Subtracts the maximum from `logarithms`, and returns it. Returns `None` if all are minus
/// infinity.
fn subtract_max(logarithms: &mut [f64]) -> Option<f64> {
    let max = logarithms[argmax(&*logarithms)];
    if !max.is_finite() {
        return None;
    }
    for ln in logarithms.iter_mut() {
        *ln -= max;
    }
    Some(max)
}

/// Scales `values` to sum to 1.
pub(crate) fn normalized(mut values: Vec<f64>) -> Vec<f64> {
    let total = sum(&values);
    for value in &mut values {
        *value /= total;
    }
    values
}

/// Returns the distribution that puts all probability on `state`.
pub(crate) fn point_mass(size: usize, state: u16) -> Vec<f64> {
    (0..size).map(|other| if other == usize::from(state) { 1.0 } else { 0.0 }).collect()
}
