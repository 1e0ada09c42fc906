//! The loss as a function of the flat weights.

use std::fmt;
use std::sync::{Mutex, OnceLock, PoisonError};

use faultwise_core::{Bounded, DataError, Folds, Gradient, InvalidSetting, Objective, Space};
use faultwise_math::vector::add_scaled;
use faultwise_math::{Float, Matrix};
#[cfg(feature = "factor")]
use faultwise_math::{NormalEquations, SumOfSquares};

use crate::data::{RawData, Samples};
use crate::engine::{Evaluator, Examples, Layout, Purpose, Selection};
use crate::perceptron::check_weights;
use crate::{Activation, Architecture, Loss, Mlp, NnError, Perceptron, Real, Scaler, Scaling};

/// The training loss of a perceptron, penalty included, as a function of its flat weights.
/// [`Mlp::surface`] makes one.
///
/// It is an [`Objective`] and a [`Gradient`], and can be evaluated from several threads at once.
/// Weights of the wrong length have the value NaN.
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
    pub(crate) examples: Examples<'a, F>,
    pub(crate) training_rows: Vec<usize>,
    pub(crate) validation_rows: Vec<usize>,
    pub(crate) l2: f64,
    start: Vec<f64>,
    scalers: [Option<Scaler>; 2],
    /// Made on first use, since training in small batches never needs it.
    training: OnceLock<Selection<F>>,
    /// The memory of finished evaluations, for the next.
    idle: Mutex<Vec<(Evaluator<F>, Matrix<F>)>>,
}

impl<F: Float> LossSurface<'_, F> {
    /// The architecture that the settings and the data gave.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// The weights that training would start from.
    pub fn start(&self) -> &[f64] {
        &self.start
    }

    /// The perceptron with these weights, and with the scaling of this surface.
    ///
    /// # Errors
    /// They are too few or too many, or not finite.
    pub fn perceptron(&self, weights: &[f64]) -> Result<Perceptron<F>, NnError> {
        let mut model = Perceptron::new(self.architecture.clone(), weights)?;
        [model.input_scaler, model.target_scaler] = self.scalers.clone();
        Ok(model)
    }

    pub(crate) fn training(&self) -> &Selection<F> {
        self.training.get_or_init(|| Selection::new(&self.examples, self.training_rows.clone()))
    }
}

impl<F: Real> LossSurface<'_, F> {
    /// The problem of finding the best weights between -`reach` and `reach`, for a global optimizer.
    ///
    /// # Errors
    /// `reach` is not positive, or there are more weights than a search space holds.
    pub fn within(&self, reach: f64) -> Result<Bounded<'_>, NnError> {
        InvalidSetting::positive("reach", reach)?;
        let space = Space::cube(self.start.len(), -reach, reach)?;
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

/// Under a cross-entropy, which is no sum of squares, the value is NaN.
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
    let (loss, inherited) = (mlp.loss.unwrap_or(raw.natural_loss), mlp.inherited.as_ref());
    let samples =
        Samples::new(raw, loss, inherited.map(|model| model.outputs), &mlp.class_weights)?;
    let inputs = samples.inputs.columns();
    DataError::same_columns("inputs", inherited.map_or(inputs, |model| model.inputs), inputs)?;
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
    let examples = Examples::new(samples, scalers[0].clone(), scalers[1].as_ref());
    let purpose =
        if examples.sparse().is_some() { Purpose::SparseTraining } else { Purpose::DenseTraining };
    Ok(LossSurface {
        layout: Layout::new::<F>(&architecture, purpose),
        architecture,
        examples,
        training_rows,
        validation_rows,
        l2: mlp.l2,
        start,
        scalers,
        training: OnceLock::new(),
        idle: Mutex::default(),
    })
}

/// The rows to train on, and those held out.
fn split<F: Float>(
    mlp: &Mlp,
    samples: &Samples<'_, F>,
) -> Result<(Vec<usize>, Vec<usize>), NnError> {
    let rows = samples.counted_rows();
    let Some(share) = mlp.validation_share else { return Ok((rows, Vec::new())) };
    let strata = samples.targets.strata();
    let fold =
        Folds::stratified_holdout(rows.iter().map(|&row| strata[row]), share, mlp.seed.derive(1))
            .map_err(|_| NnError::Unsuited {
                what: "early_stopping",
                needs: "two rows or more, of one class",
            })?
            .fold(0);
    let chosen =
        |positions: Vec<usize>| positions.into_iter().map(|position| rows[position]).collect();
    Ok((chosen(fold.train), chosen(fold.test)))
}

/// The scalers of the inputs and the targets.
fn scalers<F: Float>(
    mlp: &Mlp,
    loss: Loss,
    samples: &Samples<'_, F>,
    rows: &[usize],
) -> Result<[Option<Scaler>; 2], NnError> {
    if let Some(model) = &mlp.inherited {
        let untouched = [mlp.input_scaling, mlp.target_scaling] == [Scaling::Auto; 2];
        NnError::unless(untouched, "a warm start", "the scaling of its model, so set none")?;
        return Ok([model.input_scaler.clone(), model.target_scaler.clone()]);
    }
    let numbers = loss == Loss::SquaredError;
    let targets = match mlp.target_scaling {
        Scaling::Auto if !numbers || mlp.output != Activation::Linear => Scaling::None,
        scaling => scaling,
    };
    NnError::unless(numbers || targets == Scaling::None, "scale_targets", "squared error")?;
    Ok([samples.input_scaler(mlp.input_scaling, rows), samples.target_scaler(targets, rows)])
}

pub(crate) fn evaluate<F: Float>(
    surface: &LossSurface<'_, F>,
    weights: &[f64],
    gradient: Option<&mut [f64]>,
) -> f64 {
    let LossSurface { layout, examples, l2, .. } = surface;
    let count = layout.weight_count;
    if weights.len() != count || gradient.as_ref().is_some_and(|gradient| gradient.len() != count) {
        return f64::NAN;
    }
    let idle = || surface.idle.lock().unwrap_or_else(PoisonError::into_inner);
    let spare = idle().pop();
    let (mut evaluator, mut packed) = spare.unwrap_or_else(|| {
        (Evaluator::new(layout, examples, surface.training_rows.len()), layout.zeros())
    });

    layout.pack(weights, packed.cells_mut());
    let loss =
        evaluator.mean((layout, packed.cells()), examples, surface.training(), gradient.is_some());
    if let Some(gradient) = gradient {
        let (found, matrices) = (evaluator.gradient(), ..layout.first_bias);
        add_scaled(&mut found[matrices], F::of(*l2), &packed.cells()[matrices]);
        layout.unpack(found, gradient);
    }
    let loss = loss + layout.penalty(packed.cells(), *l2);
    // Idle lanes keep old values, so memory that has seen an overflow could spoil the next answer.
    if loss.is_finite() {
        idle().push((evaluator, packed));
    }
    loss
}

#[cfg(feature = "factor")]
pub(crate) fn linearize<F: Float>(
    surface: &LossSurface<'_, F>,
    weights: &[f64],
    equations: &mut NormalEquations,
) {
    let (layout, mut packed) = (&surface.layout, surface.layout.zeros::<F>());
    layout.pack(weights, packed.cells_mut());
    crate::engine::linearize(
        (layout, packed.cells()),
        &surface.examples,
        surface.training(),
        equations,
    );
    let root = (surface.l2 / 2.0).sqrt();
    layout.each_weight(|at, place| {
        if place < layout.first_bias {
            equations.add_single(at, root, root * weights[at]);
        }
    });
}
