//! The training loss as a function of the flat weights.
//!
//! Building a [`LossSurface`] is the first step of every fit. It validates the data, splits off the
//! validation rows, fits the scalers and draws the initial weights.

use std::fmt;
use std::sync::{Mutex, OnceLock, PoisonError};

use faultwise_core::{Bounded, DataError, Folds, Gradient, InvalidSetting, Objective, Space};
use faultwise_math::vector::add_scaled;
use faultwise_math::{Float, Matrix};
#[cfg(feature = "factor")]
use faultwise_math::{NormalEquations, SumOfSquares};

use crate::data::{RawData, Samples};
use crate::engine::{Evaluator, Layout, Purpose, RowSet, TrainingData};
use crate::network::{Network, check_weights};
use crate::{Activation, Architecture, Loss, Mlp, NnError, Perceptron, Real, Scaler, Scaling};

/// The training loss of a perceptron, including the penalty, as a function of its flat weights.
/// [`Mlp::surface`] creates one.
///
/// It implements [`Objective`] and [`Gradient`], and can be evaluated from several threads at once.
/// The value is NaN for weights of the wrong length.
///
/// ```
/// use faultwise_nn::ndarray::array;
/// use faultwise_nn::{Dataset, Learner, Mlp, Objective, Seed};
///
/// let data = Dataset::new(array![[0.0], [1.0], [2.0]], vec![0.0, 1.0, 4.0]);
/// let learner = Mlp::new([4]);
/// let surface = learner.surface(&data)?;
///
/// // Any optimizer can take this problem. Here: the best of 100 random points.
/// let problem = surface.within(1.0)?;
/// let points = (0..100).map(|draw| problem.space().sample(&mut Seed(draw).rng()));
/// let best = points.min_by(|a, b| problem.value(a).total_cmp(&problem.value(b))).unwrap();
///
/// let model = learner.start_weights(best.clone()).fit(&data)?;
/// assert!(model.loss(&data)? < surface.value(&best));
/// # Ok::<(), faultwise_nn::NnError>(())
/// ```
pub struct LossSurface<'a, F: Clone> {
    architecture: Architecture,
    pub(crate) layout: Layout,
    pub(crate) data: TrainingData<'a, F>,
    pub(crate) training_rows: Vec<usize>,
    pub(crate) validation_rows: Vec<usize>,
    pub(crate) l2: f64,
    start: Vec<f64>,
    /// The scalers of the inputs and of the targets.
    scalers: [Option<Scaler>; 2],
    /// The training rows as cached blocks. They are built on first use, because mini-batch training
    /// never needs them.
    training: OnceLock<RowSet<F>>,
    /// Evaluators and packed-weight buffers that later evaluations can reuse.
    buffer_pool: Mutex<Vec<(Evaluator<F>, Matrix<F>)>>,
}

impl<F: Float> LossSurface<'_, F> {
    /// The architecture that follows from the settings and the data.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// The weights that training would start from.
    pub fn start(&self) -> &[f64] {
        &self.start
    }

    /// Creates the perceptron with these weights and this surface's scaling.
    ///
    /// # Errors
    /// Fails if the weights have the wrong length or are not finite.
    pub fn perceptron(&self, weights: &[f64]) -> Result<Perceptron<F>, NnError> {
        Ok(Perceptron { network: self.network(weights)?, labels: Vec::new() })
    }

    pub(crate) fn network(&self, weights: &[f64]) -> Result<Network<F>, NnError> {
        let mut network = Network::new(self.architecture.clone(), weights)?;
        [network.input_scaler, network.target_scaler] = self.scalers.clone();
        network.classes = self.data.samples.targets.classes.clone();
        Ok(network)
    }

    pub(crate) fn training(&self) -> &RowSet<F> {
        self.training.get_or_init(|| RowSet::new(&self.data, self.training_rows.clone()))
    }
}

impl<F: Real> LossSurface<'_, F> {
    /// Returns the problem of finding the best weights between `-limit` and `limit`, for a global
    /// optimizer.
    ///
    /// # Errors
    /// Fails if `limit` is not positive, or there are more weights than a search space can hold.
    pub fn within(&self, limit: f64) -> Result<Bounded<'_>, NnError> {
        InvalidSetting::positive("limit", limit)?;
        let space = Space::cube(self.start.len(), -limit, limit)?;
        Ok(Bounded::new(space, |weights| self.value(weights)))
    }
}

impl<F: Real> Objective for LossSurface<'_, F> {
    fn value(&self, weights: &[f64]) -> f64 {
        (F::compiled().evaluate)(self, weights, None)
    }
}

impl<F: Real> Gradient for LossSurface<'_, F> {
    fn value_and_gradient(&self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        (F::compiled().evaluate)(self, weights, Some(gradient))
    }
}

/// The value is NaN for a cross-entropy loss, which is not a sum of squares.
#[cfg(feature = "factor")]
impl<F: Real> SumOfSquares for LossSurface<'_, F> {
    fn sum_of_squares(&self, weights: &[f64]) -> f64 {
        if self.layout.loss == Loss::SquaredError { self.value(weights) } else { f64::NAN }
    }

    fn linearize(&self, weights: &[f64], equations: &mut NormalEquations) {
        (F::compiled().linearize)(self, weights, equations);
    }
}

impl<F: Clone> fmt::Debug for LossSurface<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LossSurface")
            .field("architecture", &self.architecture)
            .finish_non_exhaustive()
    }
}

pub(crate) fn build<'a, F: Float>(
    mlp: &Mlp,
    raw: RawData<'a, F>,
) -> Result<LossSurface<'a, F>, NnError> {
    mlp.check()?;
    let loss = raw.checked_loss(mlp.loss)?;
    let warm_start = mlp.warm_start.as_ref();
    let samples =
        Samples::new(raw, loss, warm_start.map(|model| &model.outputs), &mlp.class_weights)?;
    let inputs = samples.inputs.columns();
    DataError::same_columns("inputs", warm_start.map_or(inputs, |model| model.inputs), inputs)?;
    let widths = [&[inputs], &mlp.hidden[..], &[samples.targets.outputs]].concat();
    let architecture =
        Architecture { widths, activation: mlp.activation, output: mlp.output, loss };
    architecture.check()?;
    let start = mlp
        .start_weights
        .clone()
        .unwrap_or_else(|| architecture.random_weights(mlp.seed.derive(0)));
    check_weights::<F>(&architecture, &start)?;

    let (training_rows, validation_rows) = split(mlp, &samples)?;
    let scalers = scalers(mlp, loss, &samples, &training_rows)?;
    let data = TrainingData::new(samples, scalers[0].clone(), scalers[1].as_ref());
    let purpose =
        if data.sparse().is_some() { Purpose::SparseTraining } else { Purpose::DenseTraining };
    Ok(LossSurface {
        layout: Layout::new::<F>(&architecture, purpose),
        architecture,
        data,
        training_rows,
        validation_rows,
        l2: mlp.l2.unwrap_or(0.0),
        start,
        scalers,
        training: OnceLock::new(),
        buffer_pool: Mutex::default(),
    })
}

/// Returns the training rows and the validation rows.
fn split<F: Float>(
    mlp: &Mlp,
    samples: &Samples<'_, F>,
) -> Result<(Vec<usize>, Vec<usize>), NnError> {
    let rows = samples.weighted_rows();
    let Some(fraction) = mlp.validation_fraction else { return Ok((rows, Vec::new())) };
    let strata = samples.targets.strata();
    let fold = Folds::stratified_holdout(
        rows.iter().map(|&row| strata[row]),
        fraction,
        mlp.seed.derive(1),
    )
    .map_err(|_| NnError::Unsuited {
        what: "early_stopping",
        needs: "at least two rows of one class",
    })?
    .fold(0);
    let to_rows =
        |positions: Vec<usize>| positions.into_iter().map(|position| rows[position]).collect();
    Ok((to_rows(fold.train), to_rows(fold.test)))
}

/// Returns the scalers of the inputs and of the targets.
fn scalers<F: Float>(
    mlp: &Mlp,
    loss: Loss,
    samples: &Samples<'_, F>,
    rows: &[usize],
) -> Result<[Option<Scaler>; 2], NnError> {
    if let Some(model) = &mlp.warm_start {
        let is_default = [mlp.input_scaling, mlp.target_scaling] == [Scaling::Auto; 2];
        NnError::require(is_default, "a warm start", "the scaling of its model: do not set one")?;
        return Ok([model.input_scaler.clone(), model.target_scaler.clone()]);
    }
    let is_regression = loss == Loss::SquaredError;
    let targets = match mlp.target_scaling {
        Scaling::Auto if !is_regression || mlp.output != Activation::Linear => Scaling::None,
        scaling => scaling,
    };
    NnError::require(is_regression || targets == Scaling::None, "scale_targets", "squared error")?;
    Ok([samples.input_scaler(mlp.input_scaling, rows), samples.target_scaler(targets, rows)])
}

pub(crate) fn evaluate<F: Float>(
    surface: &LossSurface<'_, F>,
    weights: &[f64],
    gradient: Option<&mut [f64]>,
) -> f64 {
    let LossSurface { layout, data, l2, .. } = surface;
    let count = layout.weight_count;
    if weights.len() != count || gradient.as_ref().is_some_and(|gradient| gradient.len() != count) {
        return f64::NAN;
    }
    let buffer_pool = || surface.buffer_pool.lock().unwrap_or_else(PoisonError::into_inner);
    let reused = buffer_pool().pop();
    let (mut evaluator, mut packed) = reused.unwrap_or_else(|| {
        (Evaluator::new(layout, data, surface.training_rows.len()), layout.zeros())
    });

    layout.pack(weights, packed.cells_mut());
    let loss =
        evaluator.mean((layout, packed.cells()), data, surface.training(), gradient.is_some());
    if let Some(gradient) = gradient {
        let packed_gradient = evaluator.gradient();
        let matrices = ..layout.first_bias;
        add_scaled(&mut packed_gradient[matrices], F::of(*l2), &packed.cells()[matrices]);
        layout.unpack(packed_gradient, gradient);
    }
    let loss = loss + layout.penalty(packed.cells(), *l2);
    // Unused lanes keep stale values, so buffers that have overflowed could corrupt the next
    // result.
    if loss.is_finite() {
        buffer_pool().push((evaluator, packed));
    }
    loss
}

#[cfg(feature = "factor")]
pub(crate) fn linearize<F: Float>(
    surface: &LossSurface<'_, F>,
    weights: &[f64],
    equations: &mut NormalEquations,
) {
    let layout = &surface.layout;
    let mut packed = surface.layout.zeros::<F>();
    layout.pack(weights, packed.cells_mut());
    crate::engine::linearize(
        (layout, packed.cells()),
        &surface.data,
        surface.training(),
        equations,
    );
    let root = (surface.l2 / 2.0).sqrt();
    layout.for_each_weight(|flat_index, packed_index| {
        if packed_index < layout.first_bias {
            equations.add_single(flat_index, root, root * weights[flat_index]);
        }
    });
}
