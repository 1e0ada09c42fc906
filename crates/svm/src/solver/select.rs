//! Which variables to work on next.

use super::{SMALL, Variable};

/// The range of gradients in which variables violate optimality, for each group.
pub(super) struct Extremes {
    /// The least gradient of a variable that can rise.
    lowest: [f64; 2],
    /// The greatest gradient of a variable that can fall.
    highest: [f64; 2],
    /// The variables that have those two.
    pairs: [[usize; 2]; 2],
    /// The size of the terms of those gradients.
    size: f64,
}

impl Extremes {
    /// `None` if a gradient is not finite.
    pub(super) fn of(variables: &[Variable], outputs: &[f64]) -> Option<Self> {
        let (mut lowest, mut highest) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
        let (mut sizes, mut pairs, mut total) = ([[0.0; 2]; 2], [[0; 2]; 2], 0.0);
        for (at, variable) in variables.iter().enumerate() {
            let (gradient, group) = (variable.gradient(outputs), usize::from(variable.group & 1));
            let size = gradient.abs() + variable.linear.abs();
            // The rare test comes first, so that the branch is predicted.
            if gradient < lowest[group] && variable.can_rise() {
                (lowest[group], sizes[group][0], pairs[group][0]) = (gradient, size, at);
            }
            if gradient > highest[group] && variable.can_fall() {
                (highest[group], sizes[group][1], pairs[group][1]) = (gradient, size, at);
            }
            total += size;
        }
        let size = sizes.as_flattened().iter().sum();
        f64::is_finite(total).then_some(Self { lowest, highest, pairs, size })
    }

    fn group_gap(&self, group: usize) -> f64 {
        self.highest[group] - self.lowest[group]
    }

    /// The worst violation.
    pub(super) fn gap(&self) -> f64 {
        self.group_gap(0).max(self.group_gap(1))
    }

    /// The variables that make it: the one that should rise, and the one that should fall.
    pub(super) fn worst_pair(&self) -> [usize; 2] {
        self.pairs[usize::from(self.group_gap(1) > self.group_gap(0))]
    }

    /// The middle of a group's violation.
    pub(super) fn centre(&self, group: u8) -> f64 {
        let ends = [self.lowest, self.highest].map(|ends| ends[usize::from(group)]);
        let finite = ends.iter().filter(|end| end.is_finite());
        finite.clone().sum::<f64>() / finite.count().max(1) as f64
    }

    /// A gap this small is rounding.
    pub(super) fn resolution(&self) -> f64 {
        self.size * 1e-13
    }

    /// The variables that are free, or form a violating pair with another.
    pub(super) fn movable(&self, variables: &[Variable], outputs: &[f64]) -> Vec<u32> {
        let mut movable = Shortlist::new(variables.len());
        for (at, variable) in (0..).zip(variables) {
            let (gradient, group) = (variable.gradient(outputs), usize::from(variable.group & 1));
            let rises = variable.can_rise() & (gradient <= self.highest[group]);
            let falls = variable.can_fall() & (gradient >= self.lowest[group]);
            movable.offer(at, rises | falls);
        }
        movable.into_vec()
    }
}

/// A list that is filled without branches, which could not be predicted.
struct Shortlist<T> {
    items: Vec<T>,
    length: usize,
}

impl<T: Copy + Default> Shortlist<T> {
    fn new(most: usize) -> Self {
        Self { items: vec![T::default(); most + 1], length: 0 }
    }

    fn offer(&mut self, item: T, taken: bool) {
        self.items[self.length] = item;
        self.length += usize::from(taken);
    }

    fn into_vec(mut self) -> Vec<T> {
        self.items.truncate(self.length);
        self.items
    }
}

/// The variables of the last round, newest first.
#[derive(Default)]
pub(super) struct WorkingSet {
    members: Vec<u32>,
    /// The steps that the last round took. Where they are few, free variables hardly depend on each
    /// other, and a large set would cost more than it saves.
    pub(super) steps: Option<u64>,
}

impl WorkingSet {
    /// The worst violators from both ends, and as many free variables as there is room for, those of
    /// the last round first. They are in rising order.
    pub(super) fn renew(
        &mut self,
        variables: &[Variable],
        outputs: &[f64],
        extremes: &Extremes,
    ) -> Vec<u32> {
        let fresh = (variables.len() / 12).min(SMALL / 2);
        let room = (SMALL - fresh).min(self.steps.map_or(SMALL, |steps| steps as usize));
        let mut is_member = vec![false; variables.len()];
        let mut kept = Vec::new();
        for at in std::mem::take(&mut self.members).into_iter().chain(0..variables.len() as u32) {
            if variables[at as usize].is_free()
                && kept.len() < room
                && !std::mem::replace(&mut is_member[at as usize], true)
            {
                kept.push(at);
            }
        }

        let groups: Vec<usize> = (0..2).filter(|&group| extremes.group_gap(group) > 0.0).collect();
        let quota = fresh / 2 / groups.len().max(1);
        for group in groups {
            let (lowest, highest) = (extremes.lowest[group], extremes.highest[group]);
            // The bits of a positive float sort as it does, and the position breaks ties.
            let scale = 1.0 / (highest - lowest);
            let key = |distance: f64, at: u64| {
                u64::from(((distance * scale) as f32).to_bits()) << 32 | at
            };
            let (mut rising, mut falling) =
                (Shortlist::new(variables.len()), Shortlist::new(variables.len()));
            for ((at, variable), &taken) in (0..).zip(variables).zip(&is_member) {
                let (gradient, open) =
                    (variable.gradient(outputs), !taken & (usize::from(variable.group) == group));
                rising.offer(
                    key(gradient - lowest, at),
                    open & variable.can_rise() & (gradient < highest),
                );
                falling.offer(
                    key(highest - gradient, at),
                    open & variable.can_fall() & (gradient > lowest),
                );
            }
            for mut keys in [rising.into_vec(), falling.into_vec()] {
                if quota < keys.len() {
                    keys.select_nth_unstable(quota);
                    keys.truncate(quota);
                }
                keys.sort_unstable();
                for at in keys.into_iter().map(|key| key as u32) {
                    if !std::mem::replace(&mut is_member[at as usize], true) {
                        self.members.push(at);
                    }
                }
            }
        }
        self.members.extend(kept);
        let mut chosen = self.members.clone();
        chosen.sort_unstable();
        chosen
    }
}
