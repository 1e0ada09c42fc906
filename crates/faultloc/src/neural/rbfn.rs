//! RBFN, one of GL2-DNN's rivals.

use faultwise_core::ndarray::{Array2, s};
use faultwise_core::{Dataset, Learner, Monitor, Predictor, Seed, Silent};
use faultwise_nn::{Rbf, Scaling};

use super::merged::Merged;
use crate::{LocateError, Located, Spectrum};

/// Virtual tests lie nearly at right angles to real ones, where narrow Gaussians would all vanish.
const WIDTH: f64 = 1.0;

/// Ranks by a network of radial basis functions, whose centres come from k-means.
///
/// Rows of coverage are compared by their angle. By plain distance, a virtual test would be near
/// whichever tests ran least.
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

    /// The most centres. There are no more than there are different tests.
    #[must_use]
    pub fn centres(self, centres: usize) -> Self {
        Self { centres, ..self }
    }

    /// The penalty on the output weights.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// The source of the start of k-means.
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
    type Model = Located;
    type Error = LocateError;

    fn fit(&self, spectrum: &Spectrum) -> Result<Located, LocateError> {
        self.fit_with(spectrum, &Silent)
    }

    /// Reports the steps of k-means. Being cancelled is an error.
    fn fit_with(&self, spectrum: &Spectrum, monitor: &dyn Monitor) -> Result<Located, LocateError> {
        let merged = Merged::new(spectrum)?;
        let table = merged.whole_table();
        let table = Dataset { inputs: on_unit_sphere(&table.inputs), ..table };
        let learner = Rbf::new(self.centres).width(WIDTH).l2(self.l2);
        let learner = learner.scale_inputs(Scaling::None).seed(self.seed);
        let network = super::whole(monitor, |monitor| Ok(learner.fit_with(&table, monitor)?))?;
        merged.rank(|inputs| network.predict(on_unit_sphere(&inputs))).map(Located::from)
    }
}

/// Rows of length 1, with one more column. A real test is shrunk to that length. A virtual test has
/// it already, but merging hides the part that sets its element apart from equal ones; that part is
/// at right angles to every real test, and goes into the new column.
pub(super) fn on_unit_sphere(inputs: &Array2<f32>) -> Array2<f32> {
    let columns = inputs.ncols();
    let mut points = Array2::zeros((inputs.nrows(), columns + 1));
    for (mut point, row) in points.rows_mut().into_iter().zip(inputs.rows()) {
        let square = row.dot(&row);
        point.slice_mut(s![..columns]).scaled_add(square.max(1.0).sqrt().recip(), &row);
        point[columns] = (1.0 - square).max(0.0).sqrt();
    }
    points
}
