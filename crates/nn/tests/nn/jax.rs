//! Compares losses, gradients and training steps with values that JAX computed in f64.

use approx::assert_abs_diff_eq;
use faultwise_nn::ndarray::Array2;
use faultwise_nn::{
    Activation, Adam, Architecture, Dataset, Gradient, Learner, Loss, Mlp, Perceptron, Sgd, Trainer,
};
use serde::Deserialize;

#[derive(Deserialize)]
struct Reference {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    hidden: Activation,
    loss: String,
    layers: Vec<usize>,
    weights: Vec<Layer>,
    x: Vec<Vec<f64>>,
    y: Vec<Vec<f64>>,
    linear_output: Vec<Vec<f64>>,
    results: Vec<Penalized>,
    after_5_sgd_steps: Vec<Layer>,
    after_5_adam_steps: Vec<Layer>,
}

#[derive(Deserialize)]
struct Layer {
    w: Vec<Vec<f64>>,
    b: Vec<f64>,
}

#[derive(Deserialize)]
struct Penalized {
    l2: f64,
    loss: f64,
    gradient: Vec<Layer>,
}

fn flat(layers: &[Layer]) -> Vec<f64> {
    layers.iter().flat_map(|layer| [layer.w.concat(), layer.b.clone()].concat()).collect()
}

fn table(rows: &[Vec<f64>]) -> Array2<f64> {
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

#[test]
fn losses_gradients_and_steps_match_to_ten_digits() {
    let file = std::fs::read(crate::fixture("gradients.json")).unwrap();
    let Reference { cases } = serde_json::from_slice(&file).unwrap();
    assert_eq!(cases.len(), 9);
    for case in cases {
        let loss = match &case.loss[..] {
            "mse" => Loss::SquaredError,
            "binary_cross_entropy" => Loss::BinaryCrossEntropy,
            _ => Loss::SoftmaxCrossEntropy,
        };
        let weights = flat(&case.weights);
        let data = Dataset::new(table(&case.x), table(&case.y));
        let model =
            Perceptron::new(Architecture::new(case.layers, case.hidden, loss), &weights).unwrap();
        let logits = model.logits(&data.inputs).unwrap();
        assert_abs_diff_eq!(logits, table(&case.linear_output), epsilon = 1e-10);

        for expected in &case.results {
            let surface = Mlp::warm_start(&model).l2(expected.l2).surface(&data).unwrap();
            let mut gradient = vec![0.0; weights.len()];
            let loss = surface.value_and_gradient(&weights, &mut gradient);
            assert_abs_diff_eq!(loss, expected.loss, epsilon = 1e-10);
            assert_abs_diff_eq!(gradient[..], flat(&expected.gradient), epsilon = 1e-10);
        }

        let steps: [(Trainer, _); 2] = [
            (Sgd::new(0.1).into(), &case.after_5_sgd_steps),
            (Adam::new(0.01).into(), &case.after_5_adam_steps),
        ];
        for (trainer, expected) in steps {
            let trained =
                Mlp::warm_start(&model).l2(0.01).trainer(trainer).epochs(5).fit(&data).unwrap();
            assert_abs_diff_eq!(trained.weights()[..], flat(expected), epsilon = 1e-10);
        }
    }
}
