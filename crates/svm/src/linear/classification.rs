//! The linear learners of classes.

use std::collections::BTreeMap;

use faultwise_core::{Dataset, InvalidSetting, Learner, Monitor, Silent, Table};
use faultwise_math::Inputs;
use ndarray::ArrayView2;

use super::settings::{Settings, Task, check_data, linear_setters};
use super::{Classes, LinearClassifier, Loss, Targets};
use crate::SvmError;
use crate::machine::MAX_CLASSES;

/// The loss of a [`LinearSvc`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SvcLoss {
    /// The square of the hinge loss, which trains fastest.
    #[default]
    SquaredHinge,
    /// How far a row falls short of the margin, as in [`Svc`](crate::Svc).
    Hinge,
    /// Crammer and Singer's hinge loss, which learns all classes jointly.
    CrammerSinger,
}

/// Linear support vector classification of labels `L`. More than two classes are learned one
/// against the rest.
///
/// ```
/// use faultwise_svm::{Dataset, Learner, LinearSvc, Predictor, SparseRows};
///
/// // Each document lists the words that it holds.
/// let documents = SparseRows::<f32>::from_ones(50_000, [[0, 7], [7, 912], [3, 40], [40, 912]])?;
/// let model = LinearSvc::new().fit(&Dataset::new(documents, vec!["spam", "spam", "ham", "ham"]))?;
/// assert_eq!(model.predict(SparseRows::<f32>::from_ones(50_000, [[7, 31]])?)?[0], "spam");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvc<L> {
    loss: SvcLoss,
    weighting: Weighting<L>,
    settings: Settings,
}

/// Logistic regression of labels `L`, for dense or sparse inputs of any size. More than two classes
/// are learned one against the rest, and their probabilities scaled to add up to 1.
///
/// ```
/// use faultwise_svm::ndarray::array;
/// use faultwise_svm::{ClassPredictor, Dataset, Learner, LogisticRegression, Penalty};
///
/// let inputs = array![[1.0, 5.0], [2.0, 3.0], [8.0, 5.0], [9.0, 3.0]];
/// let data = Dataset::new(inputs, vec![false, false, true, true]);
/// let model = LogisticRegression::new().penalty(Penalty::L1).c(10.0).fit(&data)?;
/// assert_eq!(model.coefficients().weights()[[1, 0]], 0.0);
/// assert!(model.probabilities(array![[9.0, 4.0]])?[[0, 1]] > 0.9);
/// # Ok::<(), faultwise_svm::SvmError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LogisticRegression<L> {
    weighting: Weighting<L>,
    settings: Settings,
}

/// How much the classes count.
#[derive(Clone, Debug, PartialEq)]
struct Weighting<L> {
    class_weights: Vec<(L, f64)>,
    balanced: bool,
}

/// Defines the setters for the `weighting` field.
macro_rules! weighting_setters {
    () => {
        /// Multiplies the weight of each row of `class`. A weight of 0 leaves the class out of the
        /// model. A class that no row has is an error.
        #[must_use]
        pub fn class_weight(mut self, class: L, weight: f64) -> Self {
            self.weighting.class_weights.push((class, weight));
            self
        }

        /// Gives all classes the same total weight, before any [`class_weight`](Self::class_weight).
        #[must_use]
        pub fn balanced(mut self, balanced: bool) -> Self {
            self.weighting.balanced = balanced;
            self
        }
    };
}

impl<L> Default for LinearSvc<L> {
    fn default() -> Self {
        let LogisticRegression { weighting, settings } = LogisticRegression::default();
        Self { loss: SvcLoss::default(), weighting, settings }
    }
}

impl<L> Default for LogisticRegression<L> {
    fn default() -> Self {
        let weighting = Weighting { class_weights: Vec::new(), balanced: false };
        Self { weighting, settings: Settings::default() }
    }
}

impl<L> LinearSvc<L> {
    /// A classifier with the squared hinge loss, the L2 penalty and C = 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// The loss. The default is the squared hinge loss.
    #[must_use]
    pub fn loss(self, loss: SvcLoss) -> Self {
        Self { loss, ..self }
    }

    weighting_setters!();
    linear_setters!();
}

impl<L> LogisticRegression<L> {
    /// A classifier with the L2 penalty and C = 1.
    pub fn new() -> Self {
        Self::default()
    }

    weighting_setters!();
    linear_setters!();
}

/// The labels as classes.
struct Encoded<L> {
    /// The labels that have any weight, in ascending order.
    labels: Vec<L>,
    class_of_row: Vec<u32>,
    /// The weight of each row, times that of its class.
    row_weights: Vec<f64>,
}

impl<L: Clone + Ord> Weighting<L> {
    fn encode(
        &self,
        labels: ArrayView2<'_, L>,
        weights: Option<&[f64]>,
    ) -> Result<Encoded<L>, SvmError> {
        let row_weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let mut totals: BTreeMap<&L, f64> = BTreeMap::new();
        for (row, label) in labels.iter().enumerate() {
            *totals.entry(label).or_default() += row_weight(row);
        }
        let mut factors: BTreeMap<&L, f64> = totals.keys().map(|&label| (label, 1.0)).collect();
        for (index, (label, weight)) in self.class_weights.iter().enumerate() {
            InvalidSetting::non_negative("class_weight", *weight)?;
            *factors.get_mut(label).ok_or(SvmError::UnknownClass { index })? *= weight;
        }
        totals.retain(|label, total| *total > 0.0 && factors[label] > 0.0);
        if totals.len() < 2 {
            return Err(SvmError::OneClass);
        } else if totals.len() > MAX_CLASSES {
            return Err(SvmError::TooManyClasses { max: MAX_CLASSES });
        }

        let mean_total = totals.values().sum::<f64>() / totals.len() as f64;
        let balance = |total: f64| if self.balanced { mean_total / total } else { 1.0 };
        let class_weights: Vec<f64> =
            totals.iter().map(|(label, &total)| factors[label] * balance(total)).collect();
        let classes: Vec<L> = totals.into_keys().cloned().collect();
        let (class_of_row, row_weights) = labels
            .iter()
            .enumerate()
            .map(|(row, label)| match classes.binary_search(label) {
                Ok(class) => (class as u32, row_weight(row) * class_weights[class]),
                Err(_) => (0, 0.0),
            })
            .unzip();
        Ok(Encoded { labels: classes, class_of_row, row_weights })
    }

    /// Trains a classifier. Without an `svc_loss`, the loss is logistic.
    fn fit(
        &self,
        settings: &Settings,
        svc_loss: Option<SvcLoss>,
        data: &Dataset<impl Inputs, impl Table<Cell = L>>,
        monitor: &dyn Monitor,
    ) -> Result<LinearClassifier<L>, SvmError> {
        let inputs = data.inputs.input_view();
        check_data(&inputs, data.targets.table().dim(), data.weights.as_deref())?;
        let Encoded { labels, class_of_row, row_weights } =
            self.encode(data.targets.table(), data.weights.as_deref())?;
        let classes = Classes { of_row: class_of_row, weights: vec![1.0; labels.len()] };
        let loss = match svc_loss {
            Some(loss) => Loss::Hinge { squared: loss == SvcLoss::SquaredHinge },
            None => Loss::Logistic,
        };
        let targets = match svc_loss {
            Some(SvcLoss::CrammerSinger) => Targets::CrammerSinger(&classes),
            _ => Targets::OneVsRest(&classes),
        };
        let task = Task { loss, targets, row_weights: Some(&row_weights), monitor };
        let mut coefficients = settings.fit(inputs, task)?;
        // By convention a single output favours the greater label, such as `true`.
        if coefficients.weights.ncols() == 1 {
            coefficients.rescale(-1.0, 0.0);
        }
        Ok(LinearClassifier { classes: labels, coefficients, is_logistic: svc_loss.is_none() })
    }
}

impl<L: Clone + Ord, X: Inputs, Y: Table<Cell = L>> Learner<Dataset<X, Y>> for LinearSvc<L> {
    type Model = LinearClassifier<L>;
    type Error = SvmError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Self::Model, SvmError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, SvmError> {
        self.weighting.fit(&self.settings, Some(self.loss), data, monitor)
    }
}

impl<L: Clone + Ord, X: Inputs, Y: Table<Cell = L>> Learner<Dataset<X, Y>>
    for LogisticRegression<L>
{
    type Model = LinearClassifier<L>;
    type Error = SvmError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Self::Model, SvmError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, SvmError> {
        self.weighting.fit(&self.settings, None, data, monitor)
    }
}
