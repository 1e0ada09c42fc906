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
use super::basis::{BLOCK, Basis, Points};
use super::kmeans::{Cloud, go_on};
use crate::data::{RawData, Samples, Targets};
use crate::{ClassWeights, Inputs, NnError, Scaler, Scaling, Target};

const MAX_CENTRES: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
enum Centres {
    Learned(usize),
    Chosen(Array2<f64>),
}

/// Learns an [`RbfNetwork`]: Gaussians around some centres, and a linear layer that is solved exactly
/// by least squares. It takes up to 10,000 centres.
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
    /// This many centres, placed by k-means, or fewer if the data has fewer different rows.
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

    /// These centres, a row for each, in the units of the inputs.
    pub fn with_centres(centres: Array2<f64>) -> Self {
        Self { centres: Centres::Chosen(centres), ..Self::new(0) }
    }

    /// The standard deviation of every Gaussian, in scaled units. By default it is one and a half
    /// times the mean distance from a centre to the next, or that from the rows to the centres if
    /// that is more.
    #[must_use]
    pub fn width(self, width: f64) -> Self {
        Self { width: Some(width), ..self }
    }

    /// Adds `l2` / 2 times the sum of an output's squared weights to its mean squared error. The
    /// default, 1e-9, only steadies centres that are nearly alike.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// How much the rows of each class count. By default all rows count the same.
    #[must_use]
    pub fn class_weights(self, class_weights: ClassWeights) -> Self {
        Self { class_weights, ..self }
    }

    /// How the inputs are scaled.
    #[must_use]
    pub fn scale_inputs(self, input_scaling: Scaling) -> Self {
        Self { input_scaling, ..self }
    }

    /// The source of the start of k-means.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    fn check(&self, inputs: usize) -> Result<(), NnError> {
        let count = match &self.centres {
            Centres::Learned(count) => *count,
            Centres::Chosen(centres) => centres.nrows(),
        };
        InvalidSetting::at_least("centres", count, 1)?;
        InvalidSetting::at_most("centres", count, MAX_CENTRES)?;
        InvalidSetting::positive("width", self.width.unwrap_or(1.0))?;
        InvalidSetting::non_negative("l2", self.l2)?;
        if let Centres::Chosen(centres) = &self.centres {
            DataError::same_columns("centres", inputs, centres.ncols())?;
            check_finite("centres", centres.view())?;
        }
        Ok(())
    }

    fn run(
        &self,
        cloud: Cloud<'_>,
        targets: &Targets,
        scaler: Option<&Scaler>,
        monitor: &dyn Monitor,
    ) -> Result<RbfNetwork, NnError> {
        let centres = match &self.centres {
            Centres::Learned(count) => cloud.centres(*count, self.seed, monitor)?,
            Centres::Chosen(centres) => Array2::from_shape_fn(centres.dim(), |cell| {
                scaler.map_or(centres[cell], |scaler| scaler.scale(cell.1)(centres[cell]))
            }),
        };
        let width = self.width.unwrap_or_else(|| natural_width(cloud, centres.view()));
        let weights = self.solve(cloud, targets, centres.view(), width, monitor)?;
        RbfNetwork::new(scaler.cloned(), centres, width, weights, targets.classes().is_some())
    }

    /// The output layer, from normal equations that are summed block by block.
    fn solve(
        &self,
        cloud: Cloud<'_>,
        targets: &Targets,
        centres: ArrayView2<'_, f64>,
        width: f64,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, NnError> {
        let (basis, unknowns, outputs) =
            (Basis::new(centres), centres.nrows() + 1, targets.outputs);
        let mut sums = Matrix::zeros(unknowns, unknowns + outputs);
        for (index, (rows, weights)) in
            cloud.rows.chunks(BLOCK).zip(cloud.weights.chunks(BLOCK)).enumerate()
        {
            go_on(
                monitor,
                Progress::new("rows", (index * BLOCK) as u64, Some(cloud.rows.len() as u64)),
            )?;
            let mut block = basis.features(cloud.points, rows, width, outputs);
            let mut block = block.view_mut();
            for (index, (&row, weight)) in rows.iter().zip(weights).enumerate() {
                let wanted = &mut block.row(index)[unknowns..];
                if targets.numbered {
                    wanted[targets.table[[row, 0]] as usize] = 1.0;
                } else {
                    targets.table.view().write(row, wanted);
                }
                let root = weight.sqrt();
                block.row(index).iter_mut().for_each(|cell| *cell *= root);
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
        let (gram, sides) = (sums.slice(s![.., ..unknowns]), sums.slice(s![.., unknowns..]));
        // Without a penalty the system may be singular in all but its rounding, which only the slower
        // solver sees.
        let Some(factor) = (self.l2 >= 1e-12).then(|| Cholesky::new(gram).ok()).flatten() else {
            let needs = "inputs and targets whose squares are finite";
            return least_squares(gram, sides)
                .map_err(|_| NnError::Unsuited { what: "an RBF network", needs });
        };
        let mut weights = sides.to_owned();
        for mut column in weights.columns_mut() {
            let mut solved = column.to_vec();
            factor.solve(&mut solved);
            column.assign(&ndarray::aview1(&solved));
        }
        Ok(weights)
    }
}

fn natural_width(cloud: Cloud<'_>, centres: ArrayView2<'_, f64>) -> f64 {
    let to_rows = cloud.assign(centres).into_iter().zip(cloud.weights);
    let to_rows: f64 = to_rows.map(|((_, distance), weight)| weight * distance.sqrt()).sum();
    let (basis, all): (_, Vec<usize>) = (Basis::new(centres), (0..centres.nrows()).collect());
    let mut to_next = 0.0;
    for block in all.chunks(BLOCK) {
        let distances = basis.distances(&centres, block, 0);
        for (index, &centre) in block.iter().enumerate() {
            let others = distances
                .view()
                .row(index)
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != centre);
            to_next += others
                .map(|(_, distance)| distance.max(0.0))
                .reduce(f64::min)
                .unwrap_or(0.0)
                .sqrt();
        }
    }
    let width = (1.5 * to_next / centres.nrows() as f64).max(to_rows);
    if width > 0.0 { width } else { 1.0 }
}

impl<X: Inputs, Y: Table<Cell: Target>> Learner<Dataset<X, Y>> for Rbf {
    type Model = RbfNetwork;
    type Error = NnError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<RbfNetwork, NnError> {
        self.fit_with(data, &Silent)
    }

    /// A cancelled fit is an error, since half of one predicts nothing.
    fn fit_with(&self, data: &Dataset<X, Y>, monitor: &dyn Monitor) -> Result<RbfNetwork, NnError> {
        let samples = Samples::new(RawData::of(data), Y::Cell::LOSS, None, &self.class_weights)?;
        self.check(samples.inputs.columns())?;
        let rows = samples.counted_rows();
        let (scaler, total) =
            (samples.input_scaler(self.input_scaling, &rows), samples.total_weight(&rows));
        let weights: Vec<f64> = rows.iter().map(|&row| samples.weight(row) / total).collect();
        let cloud =
            Cloud { points: &(&samples.inputs, scaler.as_ref()), rows: &rows, weights: &weights };
        self.run(cloud, &samples.targets, scaler.as_ref(), monitor)
    }
}
