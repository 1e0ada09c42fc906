//! Bound handling: the mapping from the Gaussian's unbounded coordinates to values within bounds.

use faultwise_core::Gene;

use crate::domain::Domain;

/// The fraction of a continuous range, at each end, over which the reflection is smoothed. A wider
/// margin would distort narrow valleys that run into a bound.
const MARGIN: f64 = 0.001;

/// The coordinate axis of one gene that is neither categorical nor constant.
///
/// Within the bounds, the coordinate is the gene's value (or its logarithm for a log-scaled gene).
/// Outside, it is reflected back in. Near a bound the mapping is quadratic, so that the objective
/// stays smooth around an optimum on the bound.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    /// The gene's index in the space.
    pub(super) index: usize,
    pub(super) gene: Gene,
    /// The lower bound, as a coordinate.
    pub(super) low: f64,
    /// The distance from the lower to the upper bound.
    pub(super) width: f64,
    /// The distance from each bound within which the mapping is quadratic.
    margin: f64,
    /// The interval in which the coordinate equals the gene's value. It is empty unless the gene is
    /// real.
    identity_range: (f64, f64),
}

impl Axis {
    /// The axes of all genes that the Gaussian samples.
    pub(super) fn all(domain: &Domain) -> Vec<Self> {
        let genes = domain.genes.iter().copied().enumerate();
        genes.filter_map(|(index, gene)| Self::new(index, gene)).collect()
    }

    fn new(index: usize, gene: Gene) -> Option<Self> {
        let (low, high) = match gene {
            Gene::Categorical(_) => return None,
            Gene::Log(low, high) => (low.ln(), high.ln()),
            Gene::Real(..) | Gene::Integer(..) => gene.bounds(),
        };
        let width = high - low;
        // Integers are reflected at the bound itself, so that each value gets an equally wide
        // interval.
        let margin = if gene.is_discrete() { 0.0 } else { MARGIN * width };
        let is_real = matches!(gene, Gene::Real(..));
        let identity_range = if is_real { (low + margin, high - margin) } else { (1.0, 0.0) };
        (width > 0.0).then_some(Self { index, gene, low, width, margin, identity_range })
    }

    /// Returns the range that standard deviations are measured against. For an integer gene it
    /// includes half a unit beyond each bound.
    pub(super) fn range(&self) -> f64 {
        self.width + f64::from(self.gene.is_discrete())
    }

    /// Returns the standard deviation below which steps from `coordinate` are lost to rounding.
    pub(super) fn resolution(&self, coordinate: f64) -> f64 {
        1e-15 * coordinate.abs().max(1e-6 * self.width)
    }

    /// Returns the gene's value at `coordinate`.
    #[inline(always)]
    pub(super) fn value(&self, coordinate: f64) -> f64 {
        let is_identity =
            coordinate >= self.identity_range.0 && coordinate <= self.identity_range.1;
        if is_identity { coordinate } else { self.reflected_value(coordinate) }
    }

    /// Maps any coordinate into the bounds, and rounds it if the gene is an integer.
    fn reflected_value(&self, coordinate: f64) -> f64 {
        let Self { low, width, margin, .. } = *self;
        let span = width + 2.0 * margin;
        let mut offset = (coordinate - (low - margin)).abs();
        if offset > span {
            offset = (offset - 2.0 * span * (0.5 * offset / span).round()).abs();
        }
        let bend = |distance: f64| distance * (distance / (4.0 * margin));
        let linear = if offset < 2.0 * margin {
            low + bend(offset)
        } else if span - offset < 2.0 * margin {
            (low + width) - bend(span - offset)
        } else {
            (low - margin) + offset
        };
        self.gene.nearest(if matches!(self.gene, Gene::Log(..)) { linear.exp() } else { linear })
    }

    /// Returns a coordinate at which the gene has `value`. This inverts [`value`](Self::value).
    pub(super) fn coordinate(&self, value: f64) -> f64 {
        let Self { low, width, margin, .. } = *self;
        let linear = if matches!(self.gene, Gene::Log(..)) { value.ln() } else { value };
        let unbend = |gap: f64| 2.0 * margin.sqrt() * gap.max(0.0).sqrt() - margin;
        match (linear - low, (low + width) - linear) {
            (above, _) if above < margin => low + unbend(above),
            (_, below) if below < margin => (low + width) - unbend(below),
            _ => linear,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coordinates_round_trip_and_are_reflected_at_the_bounds() {
        for gene in [Gene::Real(-2.0, 3.0), Gene::Log(1e-5, 10.0), Gene::Integer(-3, 4)] {
            let axis = Axis::new(0, gene).unwrap();
            let first = axis.low - axis.margin;
            let last = axis.low + axis.width + axis.margin;
            for value in (0..=100).map(|percent| gene.from_unit(f64::from(percent) / 100.0)) {
                let coordinate = axis.coordinate(value);
                for reflection in [
                    coordinate,
                    2.0 * first - coordinate,
                    2.0 * last - coordinate,
                    coordinate + 6.0 * (last - first),
                ] {
                    assert!((axis.value(reflection) - value).abs() < 1e-12, "{gene:?} at {value}");
                }
            }
        }
    }
}
