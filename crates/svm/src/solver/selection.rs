//! Choosing the variables to work on next: the maximal violating pair, the variables that survive
//! shrinking, or a working set.
//!
//! A *group* is a set of variables whose sum must stay constant. Two variables of a group are a
//! *violating pair* if one can increase, the other can decrease, and the first has the smaller
//! gradient. A variable is *free* if it lies strictly between its bounds.

use super::{MAX_SMO_ROWS, Variable};

/// For each group, the range of gradients within which variables violate the optimality conditions.
pub(super) struct GradientRange {
    /// The smallest gradient of a variable that can increase.
    min_up: [f64; 2],
    /// The largest gradient of a variable that can decrease.
    max_down: [f64; 2],
    /// The indices of those two variables.
    pairs: [[usize; 2]; 2],
    /// The summed magnitude of the terms of those gradients, which their rounding error grows with.
    magnitude: f64,
}

impl GradientRange {
    /// Returns `None` if a gradient is not finite.
    pub(super) fn new(variables: &[Variable], outputs: &[f64]) -> Option<Self> {
        let mut min_up = [f64::INFINITY; 2];
        let mut max_down = [f64::NEG_INFINITY; 2];
        let mut pairs = [[0; 2]; 2];
        let mut magnitudes = [[0.0; 2]; 2];
        let mut total_magnitude = 0.0_f64;
        for (index, variable) in variables.iter().enumerate() {
            let gradient = variable.gradient(outputs);
            let group = usize::from(variable.group & 1);
            let magnitude = gradient.abs() + variable.linear.abs();
            // The condition that is rarely true comes first, so that the branch is predictable.
            if gradient < min_up[group] && variable.can_increase() {
                min_up[group] = gradient;
                magnitudes[group][0] = magnitude;
                pairs[group][0] = index;
            }
            if gradient > max_down[group] && variable.can_decrease() {
                max_down[group] = gradient;
                magnitudes[group][1] = magnitude;
                pairs[group][1] = index;
            }
            total_magnitude += magnitude;
        }
        let magnitude = magnitudes.as_flattened().iter().sum();
        total_magnitude.is_finite().then_some(Self { min_up, max_down, pairs, magnitude })
    }

    fn group_gap(&self, group: usize) -> f64 {
        self.max_down[group] - self.min_up[group]
    }

    /// The largest violation in either group.
    pub(super) fn gap(&self) -> f64 {
        self.group_gap(0).max(self.group_gap(1))
    }

    /// The indices of the variables behind the gap: the one to increase, and the one to decrease.
    pub(super) fn max_violating_pair(&self) -> [usize; 2] {
        self.pairs[usize::from(self.group_gap(1) > self.group_gap(0))]
    }

    /// The mean of the finite ends of a group's range, or 0 if it has none.
    pub(super) fn centre(&self, group: u8) -> f64 {
        let ends = [self.min_up[usize::from(group)], self.max_down[usize::from(group)]];
        let finite = ends.iter().filter(|end| end.is_finite());
        finite.clone().sum::<f64>() / finite.count().max(1) as f64
    }

    /// The size up to which a gap may be nothing but rounding error.
    pub(super) fn rounding_error(&self) -> f64 {
        self.magnitude * 1e-13
    }

    /// Returns the indices of the variables that are free or part of a violating pair.
    pub(super) fn movable_variables(&self, variables: &[Variable], outputs: &[f64]) -> Vec<u32> {
        let mut movable = BranchlessVec::with_capacity(variables.len());
        for (index, variable) in (0..).zip(variables) {
            let gradient = variable.gradient(outputs);
            let group = usize::from(variable.group & 1);
            let may_increase = variable.can_increase() & (gradient <= self.max_down[group]);
            let may_decrease = variable.can_decrease() & (gradient >= self.min_up[group]);
            movable.push_if(may_increase | may_decrease, index);
        }
        movable.into_vec()
    }
}

/// A vector with a conditional push that does not branch, for conditions that cannot be predicted.
struct BranchlessVec<T> {
    items: Vec<T>,
    length: usize,
}

impl<T: Copy + Default> BranchlessVec<T> {
    fn with_capacity(capacity: usize) -> Self {
        Self { items: vec![T::default(); capacity + 1], length: 0 }
    }

    fn push_if(&mut self, condition: bool, item: T) {
        self.items[self.length] = item;
        self.length += usize::from(condition);
    }

    fn into_vec(mut self) -> Vec<T> {
        self.items.truncate(self.length);
        self.items
    }
}

/// The subset of a large problem's variables that is optimized in one round.
#[derive(Default)]
pub(super) struct WorkingSet {
    /// The indices of the last round's variables, with the most recently added first.
    members: Vec<u32>,
    /// The number of steps that the last round took. If they were few, the free variables hardly
    /// interact, and keeping many of them in the set would cost more than it saves.
    pub(super) last_steps: Option<u64>,
}

impl WorkingSet {
    /// Selects the next working set, and returns its indices in ascending order.
    ///
    /// It takes the worst violators from both ends of the gradient range, and as many free
    /// variables as fit, preferring those of the last round.
    pub(super) fn select(
        &mut self,
        variables: &[Variable],
        outputs: &[f64],
        range: &GradientRange,
    ) -> Vec<u32> {
        let max_violators = (variables.len() / 12).min(MAX_SMO_ROWS / 2);
        let max_free = (MAX_SMO_ROWS - max_violators)
            .min(self.last_steps.map_or(MAX_SMO_ROWS, |steps| steps as usize));
        let mut is_selected = vec![false; variables.len()];

        let mut free = Vec::new();
        let previous = std::mem::take(&mut self.members);
        for index in previous.into_iter().chain(0..variables.len() as u32) {
            if variables[index as usize].is_free()
                && free.len() < max_free
                && !is_selected[index as usize]
            {
                is_selected[index as usize] = true;
                free.push(index);
            }
        }

        let violated_groups: Vec<usize> =
            (0..2).filter(|&group| range.group_gap(group) > 0.0).collect();
        let quota_per_end = max_violators / 2 / violated_groups.len().max(1);
        for group in violated_groups {
            for mut keys in violator_keys(variables, outputs, range, group, &is_selected) {
                if quota_per_end < keys.len() {
                    keys.select_nth_unstable(quota_per_end);
                    keys.truncate(quota_per_end);
                }
                keys.sort_unstable();
                for key in keys {
                    let index = key as u32;
                    if !is_selected[index as usize] {
                        is_selected[index as usize] = true;
                        self.members.push(index);
                    }
                }
            }
        }

        self.members.extend(free);
        let mut selected = self.members.clone();
        selected.sort_unstable();
        selected
    }
}

/// Returns sort keys for the unselected violators of `group`: first for those that should increase,
/// then for those that should decrease.
///
/// The high half of a key is the distance from the end of the range, whose bits sort as the
/// positive float does. The low half is the variable's index, which breaks ties.
fn violator_keys(
    variables: &[Variable],
    outputs: &[f64],
    range: &GradientRange,
    group: usize,
    is_selected: &[bool],
) -> [Vec<u64>; 2] {
    let min_up = range.min_up[group];
    let max_down = range.max_down[group];
    let scale = 1.0 / (max_down - min_up);
    let key =
        |distance: f64, index: u64| u64::from(((distance * scale) as f32).to_bits()) << 32 | index;
    let mut up = BranchlessVec::with_capacity(variables.len());
    let mut down = BranchlessVec::with_capacity(variables.len());
    for ((index, variable), &is_selected) in (0..).zip(variables).zip(is_selected) {
        let gradient = variable.gradient(outputs);
        let is_candidate = !is_selected & (usize::from(variable.group) == group);
        let should_increase = is_candidate & variable.can_increase() & (gradient < max_down);
        let should_decrease = is_candidate & variable.can_decrease() & (gradient > min_up);
        up.push_if(should_increase, key(gradient - min_up, index));
        down.push_if(should_decrease, key(max_down - gradient, index));
    }
    [up.into_vec(), down.into_vec()]
}
