//! Fitting an RBF network.

use faultwise_core::{
    DataError, Dataset, InvalidSetting, Learner, Monitor, Progress, Seed, Silent, Table,
    check_finite,
};
use faultwise_math::Matrix;
use faultwise_math::factor::{Cholesky, least_squares};
use faultwise_math::product::{Left, Start, multiply};
use ndarray::{Array2, ArrayView2, s};

use super::RbfNetwork;
use super::basis::{BLOCK_ROWS, Basis, Points};
use super::kmeans::WeightedPoints;
use crate::data::{RawData, Samples, Targets};
use crate::{ClassWeights, Inputs, NnError, Scaler, Scaling, Target};

const MAX_CENTRES: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
enum Centres {
    Learned(usize),
    Given(Array2<f64>),
}

/// Trains an [`RbfNetwork`]: a layer of Gaussians around up to 10,000 centres, and a linear output
/// layer that is solved by least squares.
///
/// ```
/// use faultwise_nn::ndarray::Array2;
/// use faultwise_nn::{Dataset, Learner, Predictor, Rbf};
///
/// let x = Array2::from_shape_fn((100, 1), |(row, _)| row as f64 / 16.0);
/// let model = Rbf::new(10).fit(&Dataset::new(&x, x.mapv(f64::sin)))?;
/// assert!((model.predict(&x)?[[32, 0]] - 2_f64.sin()).abs() < 0.01);
/// # Ok::<(), faultwise_nn::NnError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Rbf {
    centres: Centres,
    width: Option<f64>,
    l2: f64,
    class_weights: ClassWeights,
    input_scaling: Scaling,
    seed: Seed,
}

impl Rbf {
    /// Creates the settings for this many centres, placed by k-means. There are fewer if the data
    /// has fewer distinct rows.
    pub fn new(centres: usize) -> Self {
        Self {
            centres: Centres::Learned(centres),
            width: None,
            l2: 1e-9,
            class_weights: ClassWeights::Equal,
            input_scaling: Scaling::Auto,
            seed: Seed::default(),
        }
    }

    /// Creates the settings for the given centres, one per row, in the units of the inputs.
    pub fn with_centres(centres: Array2<f64>) -> Self {
        Self { centres: Centres::Given(centres), ..Self::new(0) }
    }

    /// Sets the standard deviation of every Gaussian, in scaled units. The default is the larger of
    /// two values: 1.5 times the mean distance between a centre and its nearest neighbour, and the
    /// mean distance between a row and its nearest centre.
    #[must_use]
    pub fn width(self, width: f64) -> Self {
        Self { width: Some(width), ..self }
    }

    /// Adds `l2 / 2` times the sum of an output's squared weights to its mean squared error. The
    /// default, 1e-9, only stabilizes the solution when centres nearly coincide.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// Sets a weight for each class. By default all classes have weight 1.
    #[must_use]
    pub fn class_weights(self, class_weights: ClassWeights) -> Self {
        Self { class_weights, ..self }
    }

    /// Sets how the inputs are scaled.
    #[must_use]
    pub fn scale_inputs(self, input_scaling: Scaling) -> Self {
        Self { input_scaling, ..self }
    }

    /// Sets the seed for the k-means initialization.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    fn check(&self, inputs: usize) -> Result<(), NnError> {
        let count = match &self.centres {
            Centres::Learned(count) => *count,
            Centres::Given(centres) => centres.nrows(),
        };
        InvalidSetting::at_least("centres", count, 1)?;
        InvalidSetting::at_most("centres", count, MAX_CENTRES)?;
        InvalidSetting::positive("width", self.width.unwrap_or(1.0))?;
        InvalidSetting::non_negative("l2", self.l2)?;
        if let Centres::Given(centres) = &self.centres {
            DataError::same_columns("centres", inputs, centres.ncols())?;
            check_finite("centres", centres.view())?;
        }
        Ok(())
    }

    fn run(
        &self,
        points: WeightedPoints<'_>,
        targets: &Targets,
        scaler: Option<&Scaler>,
        monitor: &dyn Monitor,
    ) -> Result<RbfNetwork, NnError> {
        let centres = match &self.centres {
            Centres::Learned(count) => points.centres(*count, self.seed, monitor)?,
            Centres::Given(centres) => Array2::from_shape_fn(centres.dim(), |cell| {
                scaler.map_or(centres[cell], |scaler| scaler.scale(cell.1)(centres[cell]))
            }),
        };
        let width = self.width.unwrap_or_else(|| default_width(points, centres.view()));
        let weights = self.solve(points, targets, centres.view(), width, monitor)?;
        RbfNetwork::new(scaler.cloned(), centres, width, weights, targets.classes.clone())
    }

    /// Solves for the output weights. The normal equations are accumulated block by block.
    fn solve(
        &self,
        points: WeightedPoints<'_>,
        targets: &Targets,
        centres: ArrayView2<'_, f64>,
        width: f64,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, NnError> {
        let basis = Basis::new(centres);
        let unknowns = centres.nrows() + 1;
        let outputs = targets.outputs;
        let mut sums = Matrix::zeros(unknowns, unknowns + outputs);
        for (index, (rows, weights)) in
            points.rows.chunks(BLOCK_ROWS).zip(points.weights.chunks(BLOCK_ROWS)).enumerate()
        {
            Progress::new("rows", (index * BLOCK_ROWS) as u64, Some(points.rows.len() as u64))
                .report_or(monitor, NnError::Cancelled)?;
            let mut block = basis.features(points.points, rows, width, outputs);
            let mut block = block.view_mut();
            for (index, (&row, weight)) in rows.iter().zip(weights).enumerate() {
                let target_cells = &mut block.row(index)[unknowns..];
                if targets.are_class_indices {
                    target_cells[targets.table[[row, 0]] as usize] = 1.0;
                } else {
                    targets.table.view().copy_row(row, target_cells);
                }
                let sqrt_weight = weight.sqrt();
                for cell in block.row(index).iter_mut() {
                    *cell *= sqrt_weight;
                }
            }
            let block = block.view();
            multiply(
                Left::Transposed(block.narrowed(unknowns)),
                block,
                Start::Existing,
                sums.view_mut(),
            );
        }

        let mut sums =
            Array2::from_shape_fn((unknowns, unknowns + outputs), |(i, j)| sums.view().row(i)[j]);
        sums.diag_mut().slice_mut(s![..unknowns - 1]).mapv_inplace(|cell| cell + self.l2 / 2.0);
        let gram = sums.slice(s![.., ..unknowns]);
        let right_sides = sums.slice(s![.., unknowns..]);
        // Without a penalty the system may be singular up to rounding. Cholesky does not always
        // detect that, but the slower SVD handles it.
        let factor = if self.l2 >= 1e-12 { Cholesky::new(gram).ok() } else { None };
        let Some(factor) = factor else {
            let needs = "inputs and targets whose squares are finite";
            return least_squares(gram, right_sides)
                .map_err(|_| NnError::Unsuited { what: "an RBF network", needs });
        };
        let mut weights = right_sides.to_owned();
        for mut column in weights.columns_mut() {
            let mut solved = column.to_vec();
            factor.solve(&mut solved);
            column.assign(&ndarray::aview1(&solved));
        }
        Ok(weights)
    }
}

/// Computes the default that [`Rbf::width`] describes.
fn default_width(points: WeightedPoints<'_>, centres: ArrayView2<'_, f64>) -> f64 {
    let mean_row_distance = points.assign(centres).into_iter().zip(points.weights);
    let mean_row_distance: f64 =
        mean_row_distance.map(|((_, distance), weight)| weight * distance.sqrt()).sum();
    let basis = Basis::new(centres);
    let all: Vec<usize> = (0..centres.nrows()).collect();
    let mut neighbour_distance_sum = 0.0;
    for block in all.chunks(BLOCK_ROWS) {
        let distances = basis.distances(&centres, block, 0);
        for (index, &centre) in block.iter().enumerate() {
            let others = distances
                .view()
                .row(index)
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != centre);
            neighbour_distance_sum += others
                .map(|(_, distance)| distance.max(0.0))
                .reduce(f64::min)
                .unwrap_or(0.0)
                .sqrt();
        }
    }
    let width = (1.5 * neighbour_distance_sum / centres.nrows() as f64).max(mean_row_distance);
    if width > 0.0 { width } else { 1.0 }
}

impl<X: Inputs, Y: Table<Cell: Target>> Learner<Dataset<X, Y>> for Rbf {
    type Model = RbfNetwork<<Y::Cell as Target>::Label>;
    type Error = NnError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Self::Model, NnError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, NnError> {
        let (raw, labels) = RawData::new(data);
        let loss = raw.checked_loss(None)?;
        let samples = Samples::new(raw, loss, None, &self.class_weights)?;
        self.check(samples.inputs.columns())?;
        let rows = samples.weighted_rows();
        let scaler = samples.input_scaler(self.input_scaling, &rows);
        let total = samples.total_weight(&rows);
        let weights: Vec<f64> = rows.iter().map(|&row| samples.weight(row) / total).collect();
        let points = WeightedPoints {
            points: &(&samples.inputs, scaler.as_ref()),
            rows: &rows,
            weights: &weights,
        };
        Ok(self.run(points, &samples.targets, scaler.as_ref(), monitor)?.with_labels(labels))
    }
}
