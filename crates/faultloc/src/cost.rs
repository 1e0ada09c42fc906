//! Evaluating a ranking against known faults.

use std::collections::HashSet;

use crate::Ranking;

/// How far down a ranking one reads to reach the first fault, if tied elements are read in random
/// order. Positions count from 1.
///
/// ```
/// use faultwise_faultloc::Ranking;
///
/// // The fault is tied with two other elements, behind a fourth.
/// let cost = Ranking::new(vec![0.9, 0.5, 0.5, 0.5])?.cost(&[2]).ok_or("no fault")?;
/// assert_eq!((cost.best(), cost.rank(), cost.worst()), (2, 3.0, 4));
/// assert_eq!((cost.exam(), cost.top(1), cost.top(4)), (75.0, 0.0, 1.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    elements: usize,
    /// The number of elements ranked above the first tie that has a fault.
    above: usize,
    /// The number of elements in that tie.
    tied: usize,
    /// The number of faults in that tie.
    faulty: usize,
}

impl Ranking {
    /// The cost of reaching any one of the elements `faults`, or `None` if none of them is ranked.
    pub fn cost(&self, faults: &[usize]) -> Option<Cost> {
        let faults: HashSet<_> = faults.iter().collect();
        self.ties().find_map(|tie| {
            let faulty = tie.elements.iter().filter(|element| faults.contains(element)).count();
            let elements = self.scores().len();
            let tied = tie.elements.len();
            (faulty > 0).then_some(Cost { elements, above: tie.above, tied, faulty })
        })
    }
}

impl Cost {
    /// How many elements were ranked.
    pub fn elements(&self) -> usize {
        self.elements
    }

    /// The position of the first fault in the best case.
    pub fn best(&self) -> usize {
        self.above + 1
    }

    /// The position of the first fault in the worst case.
    pub fn worst(&self) -> usize {
        self.above + self.tied - self.faulty + 1
    }

    /// The expected position of the first fault.
    pub fn rank(&self) -> f64 {
        self.above as f64 + (self.tied + 1) as f64 / (self.faulty + 1) as f64
    }

    /// EXAM: the expected position as a percentage of all elements.
    pub fn exam(&self) -> f64 {
        100.0 * self.rank() / self.elements as f64
    }

    /// Top-k: the probability of a fault among the first `k` elements.
    pub fn top(&self, k: usize) -> f64 {
        // Reading the tie in random order is sampling without replacement.
        let draws = k.min(self.worst()).saturating_sub(self.above);
        let miss_probability =
            |seen: usize| (self.tied - self.faulty - seen) as f64 / (self.tied - seen) as f64;
        1.0 - (0..draws).map(miss_probability).product::<f64>()
    }
}
