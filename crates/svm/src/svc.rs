//! Support vector classification.

use std::collections::BTreeMap;

use faultwise_core::{DataError, Dataset, InvalidSetting, Learner, Monitor, Seed, Silent, Table};
use faultwise_math::Inputs;
use ndarray::ArrayView2;

use crate::machine::MAX_CLASSES;
use crate::settings::{Settings, shared_setters};
use crate::train::{ClassRows, Margin, TrainingInput, train_pairs};
use crate::{Classifier, SvmError};

/// Support vector classification of labels `L`: C-SVC, or with [`nu`](Self::nu), nu-SVC. Each pair
/// of classes gets a machine of its own. Dense inputs are standardized, and the other defaults
/// are LIBSVM's.
///
/// ```
/// use faultwise_svm::{Dataset, Learner, Predictor, Svc, ndarray::array};
///
/// let points = array![[0.0], [0.2], [1.0], [1.2], [2.0], [2.2]];
/// let data = Dataset::new(points, vec!["low", "low", "middle", "middle", "high", "high"]);
/// let model = Svc::new().c(10.0).class_weight("middle", 2.0).fit(&data)?;
/// assert_eq!(model.predict(array![[0.1], [1.3], [2.5]])?, array!["low", "middle", "high"]);
/// # Ok::<(), faultwise_svm::SvmError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Svc<L> {
    margin: Margin,
    class_weights: Vec<(L, f64)>,
    balanced: bool,
    first_class: Option<L>,
    pub(crate) settings: Settings,
}

impl<L> Default for Svc<L> {
    fn default() -> Self {
        Self {
            margin: Margin::C(1.0),
            class_weights: Vec::new(),
            balanced: false,
            first_class: None,
            settings: Settings::default(),
        }
    }
}

impl<L> Svc<L> {
    /// A C-SVC with C = 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes this a C-SVC, in which an error costs `c`.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        Self { margin: Margin::C(c), ..self }
    }

    /// Makes this a nu-SVC: at most this fraction of the rows lie inside the margin, and at least
    /// this fraction are support vectors.
    #[must_use]
    pub fn nu(self, nu: f64) -> Self {
        Self { margin: Margin::Nu(nu), ..self }
    }

    /// Multiplies the weight of each row of `class`. A weight of 0 leaves the class out of the
    /// model. A class that no row has is an error.
    #[must_use]
    pub fn class_weight(mut self, class: L, weight: f64) -> Self {
        self.class_weights.push((class, weight));
        self
    }

    /// Gives all classes the same total weight, before any [`class_weight`](Self::class_weight).
    #[must_use]
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    /// Puts `class` first, so that a positive decision value favours it. By default all
    /// classes are in ascending order.
    #[must_use]
    pub fn first_class(self, class: L) -> Self {
        Self { first_class: Some(class), ..self }
    }

    /// Whether to calibrate probabilities, by five-fold cross-validation. The model then predicts
    /// the most probable class. Class weights count as row weights, so with
    /// [`balanced`](Self::balanced) the probabilities are those for equally common classes.
    #[must_use]
    pub fn probabilities(mut self, probabilities: bool) -> Self {
        self.settings.probabilities = probabilities;
        self
    }

    /// The seed of the folds that calibrate probabilities. Nothing else is random.
    #[must_use]
    pub fn seed(mut self, seed: impl Into<Seed>) -> Self {
        self.settings.seed = seed.into();
        self
    }

    shared_setters!();
}

impl<L: Clone + Ord> Svc<L> {
    pub(crate) fn train(
        &self,
        input: TrainingInput<'_>,
        labels: ArrayView2<'_, L>,
    ) -> Result<Classifier<L>, SvmError> {
        match self.margin {
            Margin::C(c) => InvalidSetting::positive("c", c)?,
            Margin::Nu(nu) => InvalidSetting::share("nu", nu)?,
        }
        input.check(labels.nrows())?;
        DataError::same_columns("targets", 1, labels.ncols())?;

        let (names, mut classes) = self.group_by_class(input, labels)?;
        if classes.len() < 2 {
            return Err(SvmError::OneClass);
        }
        if self.balanced {
            let row_weight = |class: &ClassRows| {
                class.rows.iter().map(|&row| input.weight(row as usize)).sum::<f64>()
            };
            let mean_weight = classes.iter().map(row_weight).sum::<f64>() / classes.len() as f64;
            for class in &mut classes {
                class.weight = mean_weight / row_weight(class);
            }
        }
        for (index, (label, weight)) in self.class_weights.iter().enumerate() {
            InvalidSetting::non_negative("class_weight", *weight)?;
            if !labels.iter().any(|other| other == label) {
                return Err(SvmError::UnknownClass { index });
            }
            if let Some(class) = names.iter().position(|name| name == label) {
                classes[class].weight *= weight;
            }
        }

        let (machine, sigmoids) = train_pairs(input, self.margin, &classes)?;
        Ok(Classifier { classes: names, machine, sigmoids })
    }

    /// Returns the label and the rows of each class. Rows and classes of weight 0 are left out.
    fn group_by_class(
        &self,
        input: TrainingInput<'_>,
        labels: ArrayView2<'_, L>,
    ) -> Result<(Vec<L>, Vec<ClassRows>), SvmError> {
        let excluded: Vec<&L> = self
            .class_weights
            .iter()
            .filter(|(_, weight)| *weight == 0.0)
            .map(|(label, _)| label)
            .collect();
        let mut rows_by_label: BTreeMap<&L, Vec<u32>> = BTreeMap::new();
        for (row, label) in (0_u32..).zip(&labels) {
            if input.weight(row as usize) > 0.0 && !excluded.contains(&label) {
                rows_by_label.entry(label).or_default().push(row);
            }
            if rows_by_label.len() > MAX_CLASSES {
                return Err(SvmError::TooManyClasses { max: MAX_CLASSES });
            }
        }

        let mut classes = Vec::from_iter(rows_by_label);
        if input.settings.follows_libsvm {
            classes.sort_by_key(|(_, rows)| rows[0]);
        }
        if let Some(first) =
            classes.iter().position(|(label, _)| Some(*label) == self.first_class.as_ref())
        {
            classes[..=first].rotate_right(1);
        }
        Ok(classes
            .into_iter()
            .map(|(label, rows)| (label.clone(), ClassRows { rows, weight: 1.0 }))
            .unzip())
    }
}

impl<L, X, Y> Learner<Dataset<X, Y>> for Svc<L>
where
    L: Clone + Ord,
    X: Inputs,
    Y: Table<Cell = L>,
{
    type Model = Classifier<L>;
    type Error = SvmError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Classifier<L>, SvmError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Classifier<L>, SvmError> {
        let inputs = &data.inputs.input_view();
        let input = TrainingInput::new(inputs, data.weights.as_deref(), &self.settings, monitor);
        self.train(input, data.targets.table())
    }

    fn fit_for_probabilities(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Classifier<L>, SvmError> {
        self.clone().probabilities(true).fit_with(data, monitor)
    }
}
