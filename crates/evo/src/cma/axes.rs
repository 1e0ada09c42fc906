//! The unbounded coordinates that the Gaussian lives in, and their way into the space.

use faultwise_core::Gene;

use crate::domain::Domain;

/// The share of a continuous range, at each end, over which the mirror is rounded off. A
/// wider bend would curve the narrow valleys that run into a bound.
const MARGIN: f64 = 0.001;

/// The coordinate of one ordered gene that is not constant.
///
/// Inside the range it is the gene's value, or its logarithm. Beyond, it is mirrored, and near a
/// bound it is bent into a parabola, so that an optimum on the bound is a smooth one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub(super) index: usize,
    pub(super) gene: Gene,
    pub(super) low: f64,
    pub(super) width: f64,
    margin: f64,
    /// Between these, the coordinate is the gene's value.
    plain: (f64, f64),
}

impl Axis {
    pub(super) fn all(domain: &Domain) -> Vec<Self> {
        let genes = domain.genes.iter().copied().enumerate();
        genes.filter_map(|(index, gene)| Self::of(index, gene)).collect()
    }

    fn of(index: usize, gene: Gene) -> Option<Self> {
        let (low, high) = match gene {
            Gene::Categorical(_) => return None,
            Gene::Log(low, high) => (low.ln(), high.ln()),
            Gene::Real(..) | Gene::Integer(..) => gene.bounds(),
        };
        let width = high - low;
        // Integers are mirrored at the bound itself, which keeps all their plateaus equally wide.
        let margin = if gene.is_discrete() { 0.0 } else { MARGIN * width };
        let is_real = matches!(gene, Gene::Real(..));
        let plain = if is_real { (low + margin, high - margin) } else { (1.0, 0.0) };
        (width > 0.0).then_some(Self { index, gene, low, width, margin, plain })
    }

    /// The range that deviations are a share of. For an integer it takes in the outer plateaus.
    pub(super) fn reach(&self) -> f64 {
        self.width + f64::from(self.gene.is_discrete())
    }

    /// A deviation too small to matter at `coordinate`.
    pub(super) fn resolution(&self, coordinate: f64) -> f64 {
        1e-15 * coordinate.abs().max(1e-6 * self.width)
    }

    /// The gene's value at `coordinate`.
    #[inline(always)]
    pub(super) fn value(&self, coordinate: f64) -> f64 {
        let is_plain = coordinate >= self.plain.0 && coordinate <= self.plain.1;
        if is_plain { coordinate } else { self.folded_value(coordinate) }
    }

    fn folded_value(&self, coordinate: f64) -> f64 {
        let Self { low, width, margin, .. } = *self;
        let span = width + 2.0 * margin;
        let mut along = (coordinate - (low - margin)).abs();
        if along > span {
            along = (along - 2.0 * span * (0.5 * along / span).round()).abs();
        }
        let bend = |distance: f64| distance * (distance / (4.0 * margin));
        let linear = if along < 2.0 * margin {
            low + bend(along)
        } else if span - along < 2.0 * margin {
            (low + width) - bend(span - along)
        } else {
            (low - margin) + along
        };
        self.gene.nearest(if matches!(self.gene, Gene::Log(..)) { linear.exp() } else { linear })
    }

    /// A coordinate at which the gene has `value`.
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
    fn coordinates_lead_back_to_their_values_and_mirror_beyond_the_bounds() {
        for gene in [Gene::Real(-2.0, 3.0), Gene::Log(1e-5, 10.0), Gene::Integer(-3, 4)] {
            let axis = Axis::of(0, gene).unwrap();
            let (first, last) = (axis.low - axis.margin, axis.low + axis.width + axis.margin);
            for value in (0..=100).map(|percent| gene.from_unit(f64::from(percent) / 100.0)) {
                let at = axis.coordinate(value);
                for image in [at, 2.0 * first - at, 2.0 * last - at, at + 6.0 * (last - first)] {
                    assert!((axis.value(image) - value).abs() < 1e-12, "{gene:?} at {value}");
                }
            }
        }
    }
}
