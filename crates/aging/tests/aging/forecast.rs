//! Tests of the forecasters.

use std::ops::ControlFlow;

use approx::assert_relative_eq;
use faultwise_aging::forecast::{
    Autoregression, Backtest, ForecastError, Forecaster, Method, Network, Persistence, Task,
};
use faultwise_aging::{Learner, Predictor, Progress, Seed, Series, Silent, model_file};
use faultwise_core::conformance::{check_cancelling, check_learner};
use faultwise_core::ndarray::Array2;
use faultwise_evo::Ga;
use faultwise_math::factor::least_squares;

use crate::{fixture, recorded};

/// Returns the mean squared error on the book shop's heap, split as in the NAGSA-BP paper: the
/// first 7,000 samples train, and the other 7,281 test.
fn book_shop_error(
    learner: &impl for<'a> Learner<Task<'a>, Model = Forecaster, Error = ForecastError>,
    horizon: usize,
) -> f64 {
    let values = recorded("bookshop_mean120.csv").values();
    let model = learner.fit(&Task::new(&values[..7000], horizon)).unwrap();
    let forecasts = model.replay(&values, 7000).unwrap();
    let mse =
        forecasts.iter().zip(&values[7000..]).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 7281.0;
    println!("{}, {horizon} ahead: {mse:.3e}", model.name());
    mse
}

#[test]
fn persistence_has_the_reference_errors() {
    assert_relative_eq!(book_shop_error(&Persistence, 1), 1.08e11, max_relative = 0.005);
    assert_relative_eq!(book_shop_error(&Persistence, 120), 1.62e14, max_relative = 0.005);
}

#[test]
fn the_default_is_as_good_as_the_best_baseline() {
    assert!(book_shop_error(&Backtest::new(), 1) <= 4.2e9);
    assert!(book_shop_error(&Backtest::new(), 120) <= 1.45e13);
}

#[test]
fn autoregression_is_the_least_squares_fit() {
    let values = &recorded("runs/node_steady.csv").values()[..300];
    let lags = 7;
    let horizon = 5;
    let design = |rows: usize| {
        Array2::from_shape_fn((rows, lags + 1), |(row, lag)| {
            if lag == lags { 1e5 } else { values[row + lag + 1] - values[row + lag] }
        })
    };
    let rows = values.len() - lags - horizon;
    let changes = Array2::from_shape_fn((rows, 1), |(row, _)| {
        values[row + lags + horizon] - values[row + lags]
    });
    let weights = least_squares(design(rows).view(), changes.view()).unwrap();
    let expected = design(rows + horizon).dot(&weights)[[rows + horizon - 1, 0]];

    let model = Autoregression::new(lags).fit(&Task::new(values, horizon)).unwrap();
    assert_relative_eq!(
        model.predict(values).unwrap() - values[299],
        expected,
        max_relative = 1e-6
    );
}

/// Returns 120 values of a sine wave on a rising line.
fn wave() -> Vec<f64> {
    (0..120).map(f64::from).map(|step| 50.0 + step + 9.0 * (step / 3.0).sin()).collect()
}

/// Checks the contract of a learner, and that it refuses bad input and forecasts a constant.
fn assert_conforms(
    learner: impl for<'a> Learner<Task<'a>, Model = Forecaster, Error = ForecastError> + Sync,
) {
    let values = wave();
    let not_finite = [f64::NAN; 120];
    let invalid = [
        Task::new(&[], 1),
        Task::new(&not_finite, 1),
        Task::new(&values, 0),
        Task::new(&values, usize::MAX),
    ];
    check_learner(&learner, &Task::new(&values, 2), &invalid.each_ref(), |model| {
        model.predict(&values)
    })
    .unwrap();
    check_cancelling(&learner, &Task::new(&values, 2)).unwrap();
    let model = learner.fit(&Task::new(&values, 2)).unwrap();
    assert!(model.predict(&[]).is_err() && model.predict(&not_finite).is_err());
    assert!(
        learner.fit(&Task::new(&[7.0; 120], 1)).is_ok_and(|flat| (flat
            .predict(&[7.0; 120])
            .unwrap()
            - 7.0)
            .abs()
            < 1e-3)
    );
}

#[test]
fn every_forecaster_keeps_the_contract_of_a_learner() {
    assert_conforms(Persistence);
    assert_conforms(Autoregression::new(4));
    assert_conforms(Backtest::new());
    assert_conforms(Network::on_differences());
    assert_conforms(Network::nagsa_bp().epochs(10));
    assert_conforms(Network::searched("own", Ga::new().evaluations(200)).epochs(10));
}

#[test]
fn each_stage_of_training_can_be_cancelled() {
    let values = wave();
    let task = Task::new(&values, 1);
    let stop_at = |unit: &'static str| {
        move |progress: &Progress| {
            if progress.unit == unit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    };
    for result in [
        Network::ga_bp().fit_with(&task, &stop_at("generations")),
        Network::bp().fit_with(&task, &stop_at("epochs")),
        Backtest::only(Network::on_differences()).fit_with(&task, &stop_at("epochs")),
    ] {
        assert!(matches!(result, Err(ForecastError::Cancelled)), "{result:?}");
    }
}

#[test]
fn each_initialization_gives_a_different_net() {
    let starts = [
        Network::bp(),
        Network::ga_bp(),
        Network::aga_bp(),
        Network::ngsa_bp(),
        Network::nagsa_bp(),
        Network::nagsa_bp().seed(1),
    ];
    let values = wave();
    let forecast =
        |net: Network| net.epochs(1).fit(&Task::new(&values, 1)).unwrap().predict(&values).unwrap();
    let forecasts = starts.map(forecast);
    assert!((1..6).all(|index| !forecasts[..index].contains(&forecasts[index])), "{forecasts:?}");
}

#[test]
fn version_1_files_open() {
    let linear: Forecaster = model_file::load(fixture("forecaster-linear-v1.json")).unwrap();
    assert_eq!(linear.predict(&[0.0, 10.0, 14.0]).unwrap(), 14.0 + 1.0 + 0.5 * 10.0 + 2.0 * 4.0);
    let values = wave();
    let net: Forecaster = model_file::load(fixture("forecaster-network-v1.json")).unwrap();
    assert_relative_eq!(net.predict(&values[..119]).unwrap(), values[119], epsilon = 0.05);
}

#[test]
fn a_method_forecasts_in_seconds_or_says_why_not() {
    let series =
        Series::new((0..200).map(f64::from).map(|step| (5.0 * step, 1e6 + 500.0 * step))).unwrap();
    let forecast = Method::Auto.forecast(&series, 100.0, Seed(0), &Silent).unwrap();
    assert_eq!(
        forecast.points.iter().map(|point| point.seconds).collect::<Vec<_>>(),
        [25.0, 50.0, 75.0, 100.0]
    );
    assert_relative_eq!(forecast.points[3].bytes, 1e6 + 500.0 * 219.0, max_relative = 1e-9);
    assert!(forecast.error_bytes < 1.0 && forecast.persistence_error_bytes == 10_000.0);

    let attempt =
        |series: &Series, horizon| Method::Auto.forecast(series, horizon, Seed(0), &Silent);
    assert!(matches!(attempt(&series, 300.0), Err(ForecastError::TooFar { .. })));
    assert!(matches!(attempt(&series.prefix(5), 1.0), Err(ForecastError::TooShort { .. })));
    let stop = |_: &Progress| ControlFlow::Break(());
    assert!(matches!(
        Method::Auto.forecast(&series, 5.0, Seed(0), &stop),
        Err(ForecastError::Cancelled)
    ));
    assert!(Method::ALL.iter().all(|method| method.name().parse::<Method>().unwrap() == *method));
}

#[test]
fn a_failed_last_reading_is_not_carried_forward() {
    let series = Series::evenly_spaced([5e6; 50].into_iter().chain([0.0])).unwrap();
    let forecast = Method::Persistence.forecast(&series, 1.0, Seed(0), &Silent).unwrap();
    assert_relative_eq!(forecast.points[0].bytes, 5e6);
}

#[test]
fn a_gap_does_not_narrow_the_interval() {
    let noisy = |time: u32| (f64::from(time), 1e6 + (Seed(1).derive(time.into()).0 % 1000) as f64);
    let width = |times: Vec<u32>| {
        let series = Series::new(times.into_iter().map(noisy)).unwrap();
        let found = Method::Persistence.forecast(&series, 20.0, 0, &Silent)?;
        Ok::<_, ForecastError>(found.points.last().map(|at| at.high - at.low).unwrap())
    };
    let whole = width((0..4000).collect()).unwrap();
    let outage = width((0..2000).chain(3850..4000).collect()).unwrap();
    let stray = width([0].into_iter().chain(1_000_000..1_004_000).collect()).unwrap();
    assert!(outage > 0.85 * whole && stray > 0.85 * whole, "{whole} {outage} {stray}");
    let ended = width((0..2000).chain([3000, 4000]).collect());
    assert!(matches!(ended, Err(ForecastError::Gaps)), "{ended:?}");
}
