//! The radial basis function network (RBFN), which is one of the baselines for GL2-DNN.

use faultwise_core::ndarray::{Array2, s};
use faultwise_core::{Dataset, Learner, Monitor, Predictor, Seed, Silent};
use faultwise_nn::{Rbf, Scaling};

use super::merged::MergedSpectrum;
use crate::{Localization, LocateError, Spectrum};

/// The Gaussians are wide because virtual tests are nearly orthogonal to real ones, so narrow ones
/// would give them all an output of zero.
const GAUSSIAN_WIDTH: f64 = 1.0;

/// Ranks by a network of radial basis functions, whose centres come from k-means.
///
/// Rows of coverage are compared by their angle. By Euclidean distance, a virtual test would be
/// nearest to whichever tests ran the fewest elements.
#[derive(Clone, Debug, PartialEq)]
pub struct Rbfn {
    centres: usize,
    l2: f64,
    seed: Seed,
}

impl Rbfn {
    /// 50 centres, and an L2 weight of 0.001.
    pub fn new() -> Self {
        Self { centres: 50, l2: 1e-3, seed: Seed::default() }
    }

    /// The maximum number of centres. There are never more than there are distinct tests.
    #[must_use]
    pub fn centres(self, centres: usize) -> Self {
        Self { centres, ..self }
    }

    /// The penalty on the output weights.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// The seed of the initial centres.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }
}

impl Default for Rbfn {
    fn default() -> Self {
        Self::new()
    }
}

impl Learner<Spectrum> for Rbfn {
    type Model = Localization;
    type Error = LocateError;

    fn fit(&self, spectrum: &Spectrum) -> Result<Localization, LocateError> {
        self.fit_with(spectrum, &Silent)
    }

    /// Reports the steps of k-means. Being cancelled is an error.
    fn fit_with(
        &self,
        spectrum: &Spectrum,
        monitor: &dyn Monitor,
    ) -> Result<Localization, LocateError> {
        let merged = MergedSpectrum::new(spectrum)?;
        let data = merged.all_training_data();
        let data = Dataset { inputs: on_unit_sphere(&data.inputs), ..data };
        let learner = Rbf::new(self.centres).width(GAUSSIAN_WIDTH).l2(self.l2);
        let learner = learner.scale_inputs(Scaling::None).seed(self.seed);
        let network = learner.fit_with(&data, monitor)?;
        merged.rank(|inputs| Ok(network.predict(on_unit_sphere(&inputs))?)).map(Localization::from)
    }
}

/// Returns the rows with unit length, and with one more column.
///
/// A real test is scaled down to that length. A virtual test has it already, but merging equal
/// columns drops the component that distinguishes its element from the others of its column. That
/// component is orthogonal to every real test, so it goes into the new column.
pub(super) fn on_unit_sphere(inputs: &Array2<f32>) -> Array2<f32> {
    let columns = inputs.ncols();
    let mut points = Array2::zeros((inputs.nrows(), columns + 1));
    for (mut point, row) in points.rows_mut().into_iter().zip(inputs.rows()) {
        let squared_norm = row.dot(&row);
        point.slice_mut(s![..columns]).scaled_add(squared_norm.max(1.0).sqrt().recip(), &row);
        point[columns] = (1.0 - squared_norm).max(0.0).sqrt();
    }
    points
}
