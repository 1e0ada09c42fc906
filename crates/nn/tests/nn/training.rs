//! Tests that each trainer learns, and stops when it should.

use std::ops::ControlFlow;
use std::sync::Mutex;

use approx::assert_abs_diff_eq;
use faultwise_core::conformance::{check_learner, check_table_learner};
use faultwise_nn::metrics::{MostProbableAccuracy, NegMeanSquaredError, Predictions, R2, by};
use faultwise_nn::ndarray::{Array2, Axis};
use faultwise_nn::{
    Activation, Adam, CrossValidation, Dataset, Folds, Learner, Mlp, NnError, Predictor, Progress,
    Scaling, Scorer, Sgd, SparseRows, Stop, Trainer,
};

use crate::{noise, wave};

fn trainers() -> Vec<Trainer> {
    vec![
        Sgd::new(0.02).into(),
        Adam::new(0.01).into(),
        Trainer::Bfgs,
        Trainer::Lbfgs,
        #[cfg(feature = "factor")]
        Trainer::LevenbergMarquardt,
    ]
}

fn tanh_network(trainer: Trainer) -> Mlp {
    Mlp::new([10]).activation(Activation::Tanh).trainer(trainer)
}

#[test]
fn every_trainer_conforms() {
    let (x, y) = wave::<f32>(70, 1);
    for trainer in trainers() {
        check_table_learner(&tanh_network(trainer).epochs(5).early_stopping(0.2), x.view(), &y)
            .unwrap();
    }
    let (x, y) = wave::<f64>(70, 1);
    check_table_learner(&Mlp::new([5]).epochs(5), x.view(), &y.mapv(|y| y > 0.0)).unwrap();
}

#[test]
fn work_that_is_shared_among_threads_gives_the_same_bits() {
    let x = noise::<f32>(600, 300, 1);
    let data = Dataset::new(&x, x.sum_axis(Axis(1)));
    let wide = Mlp::new([250, 100]).epochs(2);
    for learner in [wide.clone().batch_size(100), wide.trainer(Trainer::Lbfgs)] {
        check_learner(&learner, &data, &[], |model| model.predict(&x)).unwrap();
    }
}

#[test]
fn every_trainer_learns_a_curve_in_both_precisions() {
    let (x, y) = wave::<f64>(400, 1);
    let (unseen, truth) = wave::<f64>(200, 2);
    for trainer in trainers() {
        let double =
            tanh_network(trainer).fit(&Dataset::new(&x, &y)).unwrap().predict(&unseen).unwrap();
        let single = tanh_network(trainer).fit(&Dataset::new(x.mapv(|x| x as f32), &y)).unwrap();
        let single = single.predict(unseen.mapv(|x| x as f32)).unwrap().mapv(f64::from);
        for predicted in [double, single] {
            let explained = R2.score(&Predictions::new(&predicted, &truth)).unwrap();
            assert!(explained > 0.99, "{trainer:?} explained {explained}");
        }
    }
}

#[cfg(feature = "factor")]
#[test]
fn second_order_trainers_agree_on_a_penalised_weighted_optimum() {
    let weights = noise::<f64>(300, 1, 3).mapv(|cell| cell + 1.0).column(0).to_vec();
    let data =
        Dataset::new(noise::<f64>(300, 3, 1), noise::<f64>(300, 2, 2).abs()).weighted(weights);
    let fit = |trainer| {
        Mlp::new([]).output(Activation::Logistic).l2(0.01).trainer(trainer).fit(&data).unwrap()
    };
    let reference = fit(Trainer::Bfgs);
    for model in [fit(Trainer::Lbfgs), fit(Trainer::LevenbergMarquardt)] {
        assert_eq!(model.history().unwrap().stop, Stop::Converged);
        assert_abs_diff_eq!(model, reference, epsilon = 1e-6);
    }
}

#[cfg(feature = "factor")]
#[test]
fn levenberg_marquardt_recovers_a_deep_teacher_to_the_last_digits() {
    let x = noise::<f64>(300, 3, 1);
    let shape = faultwise_nn::Architecture::new(
        [3, 3, 2, 2],
        Activation::Tanh,
        faultwise_nn::Loss::SquaredError,
    );
    let truth = noise::<f64>(1, shape.weight_count(), 2).row(0).to_vec();
    let teacher = faultwise_nn::Perceptron::<f64>::new(shape, &truth).unwrap();
    let nearby: Vec<f64> = truth.iter().map(|weight| weight * 1.02).collect();
    let learner =
        Mlp::warm_start(&teacher).start_weights(nearby).trainer(Trainer::LevenbergMarquardt);
    let student = learner.epochs(40).fit(&Dataset::new(&x, teacher.predict(&x).unwrap())).unwrap();
    assert_abs_diff_eq!(student, teacher, epsilon = 1e-7);
}

#[test]
fn the_defaults_classify_rings_of_badly_scaled_inputs() {
    let x = noise::<f32>(600, 2, 1);
    let rings = x.map_axis(Axis(1), |x| ((x[0].hypot(x[1]) * 2.0) as usize).min(2));
    let data = Dataset::new(x * 5e4 + 1e6, rings);
    let folds = Folds::stratified(&data.targets, 3, 0).unwrap();
    let validation = CrossValidation::new(&data, &folds, by(MostProbableAccuracy));
    assert!(validation.run(&Mlp::new([32, 32])).unwrap().mean() > 0.92);
}

#[test]
fn several_labels_are_learned_from_sparse_rows() {
    let ones = (0..400).map(|row| [row % 7, 7 + row % 11, 20 + row % 180]);
    let rows = SparseRows::<f32>::from_ones(200, ones).unwrap();
    let labels =
        Array2::from_shape_fn((400, 2), |(row, label)| [row % 7 < 3, row % 11 == 0][label]);
    let learner = Mlp::new([40]).trainer(Adam::new(0.01)).epochs(20);
    let model = learner.fit(&Dataset::new(&rows, &labels)).unwrap();
    assert_eq!(model.predict(&rows).unwrap().mapv(|probability| probability > 0.5), labels);
    let dense = learner.fit(&Dataset::new(rows.to_dense(), &labels)).unwrap();
    assert_abs_diff_eq!(
        model.predict(&rows).unwrap(),
        dense.predict(&rows).unwrap(),
        epsilon = 0.01
    );
}

#[test]
fn lazy_sparse_updates_match_dense_updates() {
    let ones = (0..900).map(|row| [row % 3, 3 + row * row % 101, 104 + row * 7 % 1900]);
    let rows = SparseRows::<f64>::from_ones(2_100, ones).unwrap();
    let y = noise::<f64>(900, 1, 2);
    // Lazy updates keep Adam's epsilon at its value from when the input was last seen, so Adam is
    // only close.
    for (trainer, tolerance) in [
        (Trainer::from(Sgd::new(0.02)), 1e-12),
        (Sgd::new(0.02).momentum(0.0).into(), 1e-12),
        (Adam::new(0.01).epsilon(1e-20).into(), 1e-10),
        (Adam::new(0.01).betas(0.9, 0.5).into(), 1e-6),
        (Adam::default().into(), 5e-4),
    ] {
        for (batch_size, l2) in [(7, 0.0), (300, 0.0), (300, 0.01)] {
            let learner = tanh_network(trainer).batch_size(batch_size).l2(l2).epochs(2);
            let sparse = learner.fit(&Dataset::new(&rows, &y)).unwrap();
            let dense = learner.fit(&Dataset::new(rows.to_dense(), &y)).unwrap();
            let weights = sparse.weights().into_iter().zip(dense.weights());
            let worst = weights.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            assert!(worst < tolerance, "{trainer:?}, {batch_size}, {l2}: {worst}");
        }
    }
}

#[test]
fn batches_of_one_row_find_the_weighted_mean() {
    let data = Dataset::new(Array2::<f64>::zeros((2, 1)), vec![0.0, 1.0]).weighted([1.0, 9.0]);
    let learner = Mlp::new([]).trainer(Sgd::new(0.002).momentum(0.0)).batch_size(1).epochs(2_000);
    let model = learner.scale_targets(Scaling::None).fit(&data).unwrap();
    assert_abs_diff_eq!(model.weights()[1], 0.9, epsilon = 0.005);
}

#[test]
fn early_stopping_keeps_the_epoch_that_was_best_on_held_out_rows() {
    let data = Dataset::new(noise::<f64>(60, 5, 1), noise::<f64>(60, 1, 2));
    for trainer in trainers() {
        let learner = tanh_network(trainer).early_stopping(0.3).patience(6);
        let model = learner.fit(&data).unwrap();
        let history = model.history().unwrap();
        let best = history.validation_loss[history.kept_epoch - 1];
        assert!(history.validation_loss.iter().all(|&loss| loss >= best));
        assert_eq!((history.stop, history.loss.len()), (Stop::Converged, history.kept_epoch + 6));
        assert_eq!(learner.epochs(history.kept_epoch).fit(&data).unwrap(), model);
    }
}

#[test]
fn each_stop_reason_is_reported() {
    let (x, y) = wave::<f64>(100, 1);
    let data = Dataset::new(x, y);
    for trainer in trainers() {
        let history = |learner: Mlp| learner.fit(&data).unwrap().history().unwrap().clone();
        let brief = history(tanh_network(trainer).epochs(4));
        assert_eq!((brief.stop, brief.loss.len(), brief.kept_epoch), (Stop::Iterations, 4, 4));
        let rough = history(tanh_network(trainer).target_loss(0.1));
        assert_eq!(rough.stop, Stop::Target);
        assert_eq!(rough.loss.iter().filter(|&&loss| loss <= 0.1).count(), 1);

        let reported_losses = Mutex::new(Vec::new());
        let stop_after_three = |progress: &Progress<'_>| {
            reported_losses.lock().unwrap().push(progress.value.unwrap());
            if progress.done < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let cancelled = tanh_network(trainer).epochs(9).fit_with(&data, &stop_after_three);
        assert_eq!(cancelled, Err(NnError::Cancelled));
        assert_eq!(reported_losses.into_inner().unwrap(), brief.loss[..3]);
    }
}

#[test]
fn a_warm_start_without_momentum_continues_exactly() {
    let (x, y) = wave::<f64>(100, 1);
    let data = Dataset::new(x * 10.0, y * 10.0);
    let plain = |learner: Mlp, epochs| {
        learner
            .trainer(Sgd::new(0.05).momentum(0.0))
            .shuffle(false)
            .epochs(epochs)
            .fit(&data)
            .unwrap()
    };
    let resumed = plain(Mlp::warm_start(&plain(Mlp::new([6]), 4)), 3);
    assert_eq!(resumed, plain(Mlp::new([6]), 7));
}

#[test]
fn new_rows_need_not_show_every_class() {
    let x = noise::<f32>(9, 2, 1);
    let model = Mlp::new([4]).fit(&Dataset::new(&x, vec![0, 1, 2, 3, 0, 1, 2, 3, 0])).unwrap();
    let further = Mlp::warm_start(&model).fit(&Dataset::new(&x, vec![1; 9])).unwrap();
    assert_eq!(further.predict(&x).unwrap().ncols(), 4);
    assert!(Mlp::warm_start(&model).fit(&Dataset::new(&x, vec![4; 9])).is_err());
}

#[test]
fn the_loss_of_a_model_is_its_mean_squared_error() {
    let (x, y) = wave::<f64>(100, 1);
    let data = Dataset::new(&x, &y);
    let model = Mlp::new([4]).l2(0.1).scale_targets(Scaling::None).epochs(3).fit(&data).unwrap();
    let score = NegMeanSquaredError.score(&Predictions::new(&model.predict(&x).unwrap(), &y));
    assert_abs_diff_eq!(model.loss(&data).unwrap(), -score.unwrap(), epsilon = 1e-12);
}

#[test]
fn a_run_that_diverges_says_so_even_if_its_last_step_did_it() {
    let (x, y) = wave::<f32>(64, 1);
    let data = Dataset::new(x, y);
    for (rate, epochs, batch) in [(10.0, 50, 8), (1e6, 1, 64), (1e38, 1, 64), (3.0, 4, 64)] {
        let learner = Mlp::new([8]).activation(Activation::Linear).trainer(Sgd::new(rate));
        let outcome = learner.epochs(epochs).batch_size(batch).fit(&data);
        assert!(matches!(outcome, Err(NnError::Diverged { .. })), "{rate}: {outcome:?}");
    }
}

#[test]
fn a_classifier_whose_loss_climbs_is_never_called_converged() {
    let x = noise::<f32>(300, 4, 1);
    let data = Dataset::new(&x, x.column(0).mapv(|cell| (1.5 * cell + 1.5) as usize));
    for (rate, seed) in
        [3.0, 10.0].into_iter().flat_map(|rate| (0..5).map(move |seed| (rate, seed)))
    {
        match Mlp::new([16]).trainer(Sgd::new(rate)).epochs(30).patience(5).seed(seed).fit(&data) {
            Err(error) => assert!(matches!(error, NnError::Diverged { .. })),
            Ok(model) => {
                let history = model.history().unwrap();
                let first = history.loss[0];
                let last = history.loss[history.loss.len() - 1];
                assert!(last <= 1.1 * first || !history.stop.converged(), "{history:?}");
            }
        }
    }
}

#[test]
fn a_reached_target_keeps_the_weights_that_reached_it() {
    let data = Dataset::new(noise::<f64>(30, 5, 1), noise::<f64>(30, 1, 2));
    let learner = tanh_network(Trainer::Lbfgs).early_stopping(0.3).patience(200).target_loss(0.01);
    let model = learner.fit(&data).unwrap();
    assert_eq!(model.history().unwrap().stop, Stop::Target);
    assert!(
        faultwise_nn::Objective::value(&learner.surface(&data).unwrap(), &model.weights()) <= 0.01
    );
}
