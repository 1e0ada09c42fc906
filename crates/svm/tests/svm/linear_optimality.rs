//! The linear solvers against optimality conditions and a plain reference solver.

use faultwise_svm::liblinear::{Examples, Input, Model, Options};
use faultwise_svm::ndarray::{Array1, Array2, Axis, concatenate};
use faultwise_svm::{Learner, Seed};
use rand::RngExt;

/// The shape of random data. Together, the shapes lead to every layout and every algorithm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    rows: usize,
    columns: usize,
    density: f64,
    is_binary: bool,
}

pub(crate) const SHAPES: [Shape; 5] = [
    Shape { rows: 90, columns: 4, density: 1.0, is_binary: false },
    Shape { rows: 120, columns: 11, density: 0.7, is_binary: false },
    Shape { rows: 150, columns: 12, density: 0.2, is_binary: true },
    Shape { rows: 50, columns: 130, density: 0.06, is_binary: false },
    Shape { rows: 61, columns: 70, density: 0.15, is_binary: true },
];

/// Returns rows whose labels run from 0 to `classes - 1`, and depend noisily on the features.
pub(crate) fn random_examples(shape: Shape, classes: u32, seed: u64) -> Examples {
    let mut rng = Seed(seed).rng();
    let mut text = String::new();
    for _ in 0..shape.rows {
        let mut cells = String::new();
        let mut height: f64 = rng.random_range(-0.5..0.5);
        for index in 1..=shape.columns {
            if rng.random_bool(shape.density) {
                let value = if shape.is_binary { 1.0 } else { rng.random_range(-1.0..1.0) };
                height += value * (index as f64).sin();
                cells += &format!(" {index}:{value}");
            }
        }
        let label = ((height.tanh() + 1.0) / 2.0 * f64::from(classes)) as u32;
        text += &format!("{label}{cells}\n");
    }
    Examples::read(Input::new("random", text.as_bytes()).unwrap()).unwrap()
}

pub(crate) fn train(options: &str, examples: &Examples) -> Model {
    let options = options.parse::<Options>().unwrap().max_iterations(100_000);
    let model = options.fit(examples).unwrap();
    assert!(model.coefficients().report().unwrap().converged(), "{options:?}");
    model
}

fn objective(model: &Model) -> f64 {
    model.coefficients().report().unwrap().objective()
}

/// One binary or regression problem, with a last column of ones for `-B 1`.
struct Plain {
    solver: u8,
    inputs: Array2<f64>,
    targets: Array1<f64>,
    costs: Array1<f64>,
}

impl Plain {
    const EPSILON: f64 = 0.2;

    /// Returns the objective, and how far it is from meeting the optimality conditions.
    fn assess(&self, weights: &Array1<f64>) -> (f64, f64) {
        let mut value = 0.0;
        let mut gradient = Array1::<f64>::zeros(weights.len());
        for (index, row) in self.inputs.rows().into_iter().enumerate() {
            let target = self.targets[index];
            let score = row.dot(weights);
            let excess = match self.solver {
                11.. => ((target - score).abs() - Self::EPSILON).max(0.0),
                _ => (1.0 - target * score).max(0.0),
            };
            let (loss, slope) = match self.solver {
                0 | 6 | 7 => {
                    ((-target * score).exp().ln_1p(), -target / (1.0 + (target * score).exp()))
                }
                3 | 13 => (excess, f64::NAN),
                _ => (excess * excess, 2.0 * excess.copysign(score - target)),
            };
            value += self.costs[index] * loss;
            gradient.scaled_add(self.costs[index] * slope, &row);
        }
        let mut violation = 0.0;
        for (&weight, &slope) in weights.iter().zip(&gradient) {
            let (penalty, error) = match self.solver {
                5 | 6 if weight == 0.0 => (0.0, (slope.abs() - 1.0).max(0.0)),
                5 | 6 => (weight.abs(), (slope + weight.signum()).abs()),
                _ => (weight * weight / 2.0, (slope + weight).abs()),
            };
            value += penalty;
            violation += error;
        }
        (value, violation)
    }

    /// A lower bound on the objective of `-s 3` or `-s 13`: the value of its dual, after many cycles.
    fn dual_bound(&self) -> f64 {
        let gram = self.inputs.dot(&self.inputs.t());
        let epsilon = if self.solver == 13 { Self::EPSILON } else { 0.0 };
        let mut beta = Array1::<f64>::zeros(self.targets.len());
        for _ in 0..1500 {
            for row in 0..beta.len() {
                let pull =
                    self.targets[row] - gram.row(row).dot(&beta) + gram[[row, row]] * beta[row];
                let free = (pull.abs() - epsilon).max(0.0).copysign(pull) / gram[[row, row]];
                let is_allowed = self.solver == 13 || free * self.targets[row] > 0.0;
                beta[row] =
                    if is_allowed { free.clamp(-self.costs[row], self.costs[row]) } else { 0.0 };
            }
        }
        beta.dot(&self.targets) - epsilon * beta.abs().sum() - beta.dot(&gram.dot(&beta)) / 2.0
    }
}

#[test]
fn each_solver_reaches_the_minimum() {
    for (seed, shape) in (0..).zip(SHAPES) {
        for solver in [0, 1, 2, 3, 5, 6, 7, 11, 12, 13] {
            let examples = random_examples(shape, if solver > 10 { 5 } else { 2 }, seed);
            let c =
                if solver == 3 || solver == 13 { 0.5 } else { [0.7, 4.0, 60.0][seed as usize % 3] };
            let options = format!("-s {solver} -c {c} -p {} -B 1 -w1 1.5", Plain::EPSILON);
            let model = train(&format!("{options} -e 1e-9"), &examples);
            let labels = Array1::from(examples.labels().to_vec());
            let ones = Array2::ones((shape.rows, 1));
            let plain = Plain {
                solver,
                inputs: concatenate![Axis(1), examples.inputs().to_dense(), ones],
                targets: match model.labels() {
                    [] => labels.clone(),
                    [first, ..] => {
                        labels.mapv(|label| if label == f64::from(*first) { 1.0 } else { -1.0 })
                    }
                },
                costs: labels.mapv(|label| if solver < 10 && label == 1.0 { 1.5 * c } else { c }),
            };
            let coefficients = model.coefficients();
            let weights =
                concatenate![Axis(0), coefficients.weights().column(0), coefficients.intercepts()];
            let (value, violation) = plain.assess(&weights);
            let case = format!("{options} on {shape:?}");
            assert!((objective(&model) / value - 1.0).abs() < 1e-9, "{case}");
            if solver == 3 || solver == 13 {
                assert!((value / plain.dual_bound() - 1.0).abs() < 1e-5, "{case}");
            } else {
                let initial = plain.assess(&Array1::zeros(weights.len())).1;
                assert!(violation < 1e-5 * initial, "{case}: {violation} of {initial}");
            }
            let rough = objective(&train(&options, &examples));
            assert!(rough < value * if c < 1.0 { 1.1 } else { 1.3 }, "{case}: {rough} for {value}");
        }
    }
}

#[test]
fn crammer_singer_of_two_classes_is_half_the_hinge_loss_at_twice_the_cost() {
    for shape in SHAPES {
        let examples = random_examples(shape, 2, 1);
        let joint = objective(&train("-s 4 -c 0.4 -w0 2 -B 1 -e 1e-7", &examples));
        let hinge = objective(&train("-s 3 -c 0.8 -w0 2 -B 1 -e 1e-7", &examples));
        assert!((2.0 * joint / hinge - 1.0).abs() < 1e-5, "{shape:?}");
    }
}

#[test]
fn no_single_weight_improves_crammer_singer() {
    for classes in [3, 7, 19] {
        let examples = random_examples(SHAPES[2], classes, 2);
        let model = train("-s 4 -e 1e-7", &examples);
        let inputs = examples.inputs().to_dense();
        let value = |weights: &Array2<f64>| {
            let mut sum = weights.pow2().sum() / 2.0;
            for (scores, &label) in inputs.dot(weights).rows().into_iter().zip(examples.labels()) {
                let class =
                    model.labels().iter().position(|&name| f64::from(name) == label).unwrap();
                let lead = |other: usize| scores[other] - scores[class] + f64::from(other != class);
                sum += (0..scores.len()).map(lead).fold(0.0, f64::max);
            }
            sum
        };
        let weights = model.coefficients().weights().to_owned();
        let minimum = value(&weights);
        assert!((objective(&model) / minimum - 1.0).abs() < 1e-9);
        for (cell, _) in weights.indexed_iter().step_by(classes as usize + 1) {
            for change in [-0.01, 0.01] {
                let mut moved = weights.clone();
                moved[cell] += change;
                assert!(value(&moved) > minimum);
            }
        }
    }
}

#[test]
fn the_number_of_threads_does_not_matter() {
    let shape = Shape { rows: 2500, columns: 300, density: 0.02, is_binary: false };
    let examples = random_examples(shape, 3, 3);
    for options in ["-s 1", "-s 6", "-s 0 -c 50"] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| train(options, &examples))
        });
        assert_eq!(one, three);
    }
}
