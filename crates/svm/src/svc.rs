//! The learner of classes.

use std::hash::Hash;

use faultwise_core::{DataError, Dataset, InvalidSetting, Learner, Monitor, Seed, Silent, Table};
use faultwise_math::Inputs;
use hashbrown::HashMap;

use crate::machine::MAX_CLASSES;
use crate::settings::{Settings, shared_setters};
use crate::train::{Job, Margin, train_pairs};
use crate::{Classifier, SvmError};

/// Support vector classification of labels `L`: C-SVC, or with [`nu`](Self::nu), nu-SVC. Each pair of
/// classes gets a machine of its own. The defaults are LIBSVM's.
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
        let settings = Settings::default();
        Self {
            margin: Margin::C(1.0),
            class_weights: Vec::new(),
            balanced: false,
            first_class: None,
            settings,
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

    /// Makes this a nu-SVC: at most this share of the rows lie inside the margin, and at least this
    /// share are support vectors.
    #[must_use]
    pub fn nu(self, nu: f64) -> Self {
        Self { margin: Margin::Nu(nu), ..self }
    }

    /// Multiplies the weight of each row of `class`. A weight of 0 leaves the class out of the model.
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

    /// Puts `class` first, so that a positive decision value speaks for it. The others follow in the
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
        job: Job<'_>,
        labels: ndarray::ArrayView2<'_, L>,
    ) -> Result<Classifier<L>, SvmError> {
        match self.margin {
            Margin::C(c) => InvalidSetting::positive("c", c),
            Margin::Nu(nu) => InvalidSetting::share("nu", nu),
        }?;
        job.check(labels.nrows())?;
        DataError::same_columns("targets", 1, labels.ncols())?;

        let (mut numbers, mut names, mut classes) = (HashMap::new(), Vec::new(), Vec::new());
        let left_out: Vec<&L> =
            self.class_weights.iter().filter(|it| it.1 == 0.0).map(|it| &it.0).collect();
        let counts = |&(row, label): &(u32, &L)| {
            job.weight(row as usize) > 0.0 && !left_out.contains(&label)
        };
        let weighed = || (0..).zip(&labels).filter(counts);
        let first =
            self.first_class.iter().filter(|&first| weighed().any(|(_, label)| label == first));
        for (row, label) in
            first.map(|label| (None, label)).chain(weighed().map(|(row, label)| (Some(row), label)))
        {
            let number = *numbers.entry(label).or_insert(names.len());
            if number == MAX_CLASSES {
                return Err(SvmError::TooManyClasses { most: MAX_CLASSES });
            } else if number == names.len() {
                names.push(label.clone());
                classes.push((Vec::new(), 1.0));
            }
            classes[number].0.extend(row);
        }
        if classes.len() < 2 {
            return Err(SvmError::OneClass);
        }
        if self.balanced {
            let size = |rows: &[u32]| rows.iter().map(|&row| job.weight(row as usize)).sum::<f64>();
            let share =
                classes.iter().map(|(rows, _)| size(rows)).sum::<f64>() / classes.len() as f64;
            classes.iter_mut().for_each(|(rows, weight)| *weight = share / size(rows));
        }
        // A class may be absent, as a rare one is from some folds.
        for (label, weight) in &self.class_weights {
            InvalidSetting::non_negative("class_weight", *weight)?;
            numbers.get(label).inspect(|&&number| classes[number].1 *= weight);
        }

        let (machine, sigmoids) = train_pairs(job, self.margin, &classes)?;
        Ok(Classifier { classes: names, machine, sigmoids })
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
        self.train(
            Job::new(inputs, data.weights.as_deref(), &self.settings, monitor),
            data.targets.table(),
        )
    }
}
