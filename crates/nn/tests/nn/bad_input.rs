//! Tests of the error messages for invalid settings and data.

use faultwise_nn::ndarray::{Array2, array};
use faultwise_nn::{
    Activation, Adam, Architecture, ClassWeights, Dataset, Learner, Loss, Mlp, NnError, Perceptron,
    Predictor, Scaling, Sgd, SparseRows, Target,
};

fn message<T: Target<Label = faultwise_nn::Numeric>>(learner: Mlp, targets: [T; 2]) -> String {
    learner.fit(&Dataset::new(array![[0.0_f32], [1.0]], &targets[..])).unwrap_err().to_string()
}

#[test]
fn each_bad_setting_is_named() {
    let mlp = || Mlp::new([2]);
    for (learner, expected) in [
        (Mlp::new([0]), "the width of a layer is 0, but must be at least 1"),
        (
            Mlp::new([20_000; 2]),
            "the number of weights is 400080001, but must be at most 100000000",
        ),
        (Mlp::new([1; 1_000]), "the number of layers is 1001, but must be at most 1000"),
        (mlp().l2(f64::NAN), "l2 is NaN, but must be zero or a positive number"),
        (mlp().epochs(0), "epochs is 0, but must be at least 1"),
        (mlp().batch_size(0), "batch_size is 0, but must be at least 1"),
        (mlp().patience(0), "patience is 0, but must be at least 1"),
        (mlp().early_stopping(1.0), "early_stopping is 1, but must be above 0 and below 1"),
        (mlp().trainer(Adam::new(0.0)), "learning_rate is 0, but must be a positive number"),
        (
            mlp().trainer(Sgd::new(0.1).momentum(1.0)),
            "momentum is 1, but must be from 0 to below 1",
        ),
        (mlp().start_weights([0.0; 3]), "3 weights were given, where the network has 7"),
        (mlp().start_weights([1e300; 7]), "weight 0 is inf, but must be finite"),
        (
            mlp().class_weights(ClassWeights::Balanced),
            "class_weights needs targets with one class in each row",
        ),
    ] {
        assert_eq!(message(learner, [0.0, 1.0]), expected);
    }
    for (learner, expected) in [
        (mlp().output(Activation::Tanh), "an output activation needs squared error"),
        (mlp().scale_targets(Scaling::MinMax), "scale_targets needs squared error"),
        (mlp().early_stopping(0.5), "early_stopping needs at least two rows of one class"),
        (
            mlp().class_weights(ClassWeights::Given(vec![1.0])),
            "1 class weights were given, where the network has 2",
        ),
        (mlp().class_weights(ClassWeights::Given(vec![0.0; 2])), "all weights are zero"),
        #[cfg(feature = "factor")]
        (
            mlp().trainer(faultwise_nn::Trainer::LevenbergMarquardt),
            "Levenberg-Marquardt needs squared error",
        ),
    ] {
        assert_eq!(message(learner, [false, true]), expected);
    }
}

#[test]
fn a_bad_target_is_located() {
    let start = "the targets hold";
    assert_eq!(
        message(Mlp::new([]).loss(Loss::SoftmaxCrossEntropy), [1.0, 0.5]),
        format!("{start} 0.5 in row 1, column 0, but must be a whole number below 2^53")
    );
    assert!(message(Mlp::new([]), [-1, -1]).contains("all the same"));
    let binary = Mlp::new([]).loss(Loss::BinaryCrossEntropy);
    assert_eq!(
        message(binary, [0, 2]),
        format!("{start} 2 in row 1, column 0, but must be from 0 to 1")
    );
    assert_eq!(
        message(Mlp::new([]), [0.0, f64::NAN]),
        format!("{start} NaN in row 1, column 0, but must be finite")
    );
}

#[test]
fn bad_weights_of_rows_are_errors() {
    let data = Dataset::new(Array2::<f64>::eye(2), vec![0.0, 1.0]);
    for weights in [vec![1.0], vec![1.0, -1.0], vec![f64::NAN, 1.0], vec![0.0, 0.0]] {
        assert!(matches!(Mlp::new([]).fit(&data.clone().weighted(weights)), Err(NnError::Data(_))));
    }
}

#[test]
fn bad_rows_to_predict_for_are_errors() {
    let line = Architecture::new([2, 1], Activation::Linear, Loss::SquaredError);
    let model = Perceptron::<f32>::new(line, &[1e30, 1.0, 0.0]).unwrap();
    assert_eq!(model.predict(array![[0.0, 0.0], [1e30, 0.0]]), Err(NnError::Overflow { row: 1 }));
    assert!(matches!(
        model.predict_classes(array![[0.0, 0.0]]),
        Err(NnError::Data(faultwise_nn::DataError::NoClasses))
    ));

    let mut single = model.row_predictor();
    let wide = SparseRows::from_ones(9, [[2]]).unwrap();
    assert_eq!(single.predict(&[1e30, 0.0]), Err(NnError::Overflow { row: 0 }));
    assert!(matches!(single.predict(&[1.0]), Err(NnError::Data(_))));
    assert!(matches!(single.predict(&[0.0, f32::NAN]), Err(NnError::Data(_))));
    assert!(matches!(single.predict_sparse(wide.row(0)), Err(NnError::Data(_))));
    assert!(matches!(model.predict(&wide), Err(NnError::Data(_))));
    assert_eq!(single.predict(&[0.0, 2.0]).unwrap(), [2.0]);
}
