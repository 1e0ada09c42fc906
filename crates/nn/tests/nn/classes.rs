//! Tests of classifiers with each type of label, and of automatic training.

use faultwise_core::conformance::{check_classifier, check_table_learner};
use faultwise_nn::metrics::{Accuracy, NegLogLoss, R2, RocAuc, by};
use faultwise_nn::ndarray::{Array1, Array2};
use faultwise_nn::{
    Adam, ClassPredictor, ClassWeights, Classes, CrossValidation, Dataset, Folds, Impute, Label,
    Learner, Loss, Mlp, NnError, Perceptron, Predictor, Stop, Transformer, model_file,
};

use crate::{noise, wave};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Size {
    Small,
    Large,
}
impl Label for Size {}

/// Returns rows whose first column decides which of `classes` they have.
fn bands<L: Clone>(classes: &[L]) -> (Array2<f64>, Vec<L>) {
    let x = noise::<f64>(90, 2, 1);
    let band = |cell: &f64| classes[((cell + 1.0) / 2.0 * classes.len() as f64) as usize].clone();
    let labels = x.column(0).iter().map(band).collect();
    (x, labels)
}

fn quick() -> Mlp {
    Mlp::new([8]).trainer(Adam::new(0.03)).epochs(60)
}

#[test]
fn every_type_of_label_follows_the_contract() {
    macro_rules! check {
        ($($classes:expr),*) => {$(
            let (mut x, labels) = bands(&$classes);
            check_classifier(&quick(), x.view(), &labels).unwrap();
            #[cfg(feature = "factor")]
            check_classifier(&faultwise_nn::Rbf::new(9), x.view(), &labels).unwrap();

            x[[3, 1]] = f64::NAN;
            let folds = Folds::shuffled(90, 3, 0).unwrap();
            let data = Dataset::new(x, labels);
            let learner = Impute::mean().then(quick());
            let means = [
                CrossValidation::new(&data, &folds, by(Accuracy)).run(&learner).unwrap().mean(),
                CrossValidation::new(&data, &folds, by(RocAuc)).run(&learner).unwrap().mean(),
                CrossValidation::new(&data, &folds, by(NegLogLoss)).run(&learner).unwrap().mean().exp(),
            ];
            assert!(means.iter().all(|&mean| mean > 0.7), "{:?}: {means:?}", $classes);
        )*};
    }
    check!([true, false], [1, -1], [3, 1, 2], [500, 7, 90_000], ["b", "c", "a"]);
    check!([Size::Large, Size::Small]);
}

#[test]
fn labels_survive_a_model_file() {
    let (x, labels) = bands(&["low", "high"].map(String::from));
    let file = model_file::to_bytes(&quick().fit(&Dataset::new(&x, &labels)).unwrap()).unwrap();
    let model: Perceptron<f64, String> = model_file::from_bytes(&file).unwrap();
    assert_eq!(model.classes(), ["high", "low"]);
    assert_eq!(model.labels(&x).unwrap()[0], labels[0]);
    let error = model_file::from_bytes::<Perceptron<f64>>(&file).unwrap_err();
    assert!(error.to_string().contains("Perceptron<f64, String>"));
    assert!(Mlp::warm_start(&model).fit(&Dataset::new(&x, &labels)).is_err());

    let (x, signs) = bands(&[1, -1]);
    let file = model_file::to_bytes(&quick().fit(&Dataset::new(&x, &signs)).unwrap()).unwrap();
    let model: Perceptron<f64> = model_file::from_bytes(&file).unwrap();
    let further = Mlp::warm_start(&model).epochs(1).fit(&Dataset::new(&x, vec![1; 90])).unwrap();
    assert_eq!(further.labels::<i32>(&x).unwrap(), model.labels::<i32>(&x).unwrap());
    assert!(model.labels::<u8>(&x).is_err() && model.predict_classes(&x).is_err());
}

#[test]
fn classes_that_count_from_one_keep_their_outputs() {
    let (x, labels) = bands(&[1_usize, 2, 3]);
    let learner = quick().class_weights(ClassWeights::Given(vec![1.0, 1.0, 2.0]));
    let model = learner.fit(&Dataset::new(&x, &labels)).unwrap();
    assert_eq!(model.predict(&x).unwrap().ncols(), 4);
    assert_eq!(model.probabilities(&x).unwrap().ncols(), 3);
    assert_eq!(model.predict_classes(&x).unwrap(), model.labels::<usize>(&x).unwrap());
}

#[test]
fn whole_numbers_that_look_like_quantities_are_not_taken_for_classes() {
    for rows in [100, 4_000] {
        let x = noise::<f32>(rows, 3, 1);
        let amounts = x.rows().into_iter().map(|row| (60.0 * (row.sum() + 3.0)) as u32);
        let data = Dataset::new(&x, Array1::from_iter(amounts));
        assert!(matches!(Mlp::new([4]).fit(&data), Err(NnError::ImplausibleClasses { .. })));
        Mlp::new([4]).epochs(1).loss(Loss::SquaredError).fit(&data).unwrap();
    }
    let forty_classes =
        Dataset::new(noise::<f32>(200, 3, 1), Array1::from_iter((0..200).map(|row| row % 40)));
    Mlp::new([4]).epochs(1).fit(&forty_classes).unwrap();
}

#[test]
fn automatic_training_neither_memorizes_noise_nor_stops_short() {
    let random_labels = |seed| {
        Dataset::new(
            noise::<f32>(200, 20, seed),
            noise::<f32>(200, 1, seed + 1).mapv(|cell| cell > 0.0),
        )
    };
    let log_loss = |learner: Mlp| {
        -by(NegLogLoss)(&learner.fit(&random_labels(1)).unwrap(), &random_labels(3)).unwrap()
    };
    let automatic = log_loss(Mlp::new([32]));
    let manual = log_loss(Mlp::new([32]).epochs(200));
    assert!(automatic < 0.73 && manual > 0.9, "{automatic} and {manual}");

    let (x, y) = wave::<f32>(300, 1);
    let model = Mlp::new([32]).fit(&Dataset::new(&x, &y)).unwrap();
    let (unseen, truth) = wave::<f32>(200, 2);
    assert!(by(R2)(&model, &Dataset::new(unseen, truth)).unwrap() > 0.97);
    let history = model.history().unwrap();
    assert_eq!(history.loss.len(), history.kept_epoch);

    let data = random_labels(1);
    assert_eq!(Mlp::new([4]).fit(&data).unwrap().history().unwrap().stop, Stop::Converged);
    check_table_learner(&Mlp::new([4]), data.inputs.view(), &data.targets).unwrap();
}
