//! Support vector classification.

use std::hash::Hash;

use faultwise_core::{DataError, Dataset, InvalidSetting, Learner, Monitor, Seed, Silent, Table};
use faultwise_math::Inputs;
use hashbrown::HashMap;
use ndarray::ArrayView2;

use crate::machine::MAX_CLASSES;
use crate::settings::{Settings, shared_setters};
use crate::train::{ClassRows, Margin, TrainingInput, train_pairs};
use crate::{Classifier, SvmError};

/// Support vector classification of labels `L`: C-SVC, or with [`nu`](Self::nu), nu-SVC. Each pair
/// of classes gets a machine of its own. The defaults are LIBSVM's.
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
    /// model.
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

    /// Puts `class` first, so that a positive decision value favours it. The others follow in the
    /// order in which they appear.
    #[must_use]
    pub fn first_class(self, class: L) -> Self {
        Self { first_class: Some(class), ..self }
    }

    /// Whether to calibrate probabilities, by five-fold cross-validation. The model then predicts
    /// the most probable class.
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

impl<L: Clone + Eq + Hash> Svc<L> {
    pub(crate) fn train(
        &self,
        input: TrainingInput<'_>,
        labels: ArrayView2<'_, L>,
    ) -> Result<Classifier<L>, SvmError> {
        match self.margin {
            Margin::C(c) => InvalidSetting::positive("c", c),
            Margin::Nu(nu) => InvalidSetting::share("nu", nu),
        }?;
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
        for (label, weight) in &self.class_weights {
            InvalidSetting::non_negative("class_weight", *weight)?;
            // A class may be absent, as a rare one is from some folds.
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
        let included_rows = || {
            (0_u32..).zip(&labels).filter(|&(row, label)| {
                input.weight(row as usize) > 0.0 && !excluded.contains(&label)
            })
        };

        let mut class_of_label = HashMap::new();
        let mut names = Vec::new();
        let mut classes = Vec::new();
        if let Some(first) = &self.first_class
            && included_rows().any(|(_, label)| label == first)
        {
            class_of_label.insert(first, 0);
            names.push(first.clone());
            classes.push(ClassRows { rows: Vec::new(), weight: 1.0 });
        }
        for (row, label) in included_rows() {
            let class = *class_of_label.entry(label).or_insert(classes.len());
            if class == MAX_CLASSES {
                return Err(SvmError::TooManyClasses { max: MAX_CLASSES });
            }
            if class == classes.len() {
                names.push(label.clone());
                classes.push(ClassRows { rows: Vec::new(), weight: 1.0 });
            }
            classes[class].rows.push(row);
        }
        Ok((names, classes))
    }
}

impl<L, X, Y> Learner<Dataset<X, Y>> for Svc<L>
where
    L: Clone + Eq + Hash,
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
}
