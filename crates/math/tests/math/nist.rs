//! Tests Levenberg-Marquardt on NIST's Statistical Reference Datasets for nonlinear regression.

use std::f64::consts::{PI, TAU};

use faultwise_math::{FromStart, LevenbergMarquardt, Optimizer, ResidualFn};
use serde::Deserialize;

#[derive(Deserialize)]
struct Suite {
    problems: Vec<Problem>,
}

#[derive(Deserialize)]
struct Problem {
    name: String,
    starts: Vec<Vec<f64>>,
    certified: Vec<f64>,
    x: Vec<Vec<f64>>,
    y: Vec<f64>,
}

/// Returns NIST's model function, which takes the parameters and one or two predictors.
fn model(name: &str) -> fn(&[f64], f64, f64) -> f64 {
    fn polynomial(coefficients: &[f64], x: f64) -> f64 {
        coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
    }
    fn wave(b: &[f64], period: f64, x: f64) -> f64 {
        b[0] * (TAU * x / period).cos() + b[1] * (TAU * x / period).sin()
    }
    fn peak(b: &[f64], x: f64) -> f64 {
        b[0] * (-((x - b[1]) / b[2]).powi(2)).exp()
    }
    match name {
        "Bennett5" => |b, x, _| b[0] * (b[1] + x).powf(-1.0 / b[2]),
        "BoxBOD" | "Misra1a" => |b, x, _| b[0] * (1.0 - (-b[1] * x).exp()),
        "Chwirut1" | "Chwirut2" => |b, x, _| (-b[0] * x).exp() / (b[1] + b[2] * x),
        "DanWood" => |b, x, _| b[0] * x.powf(b[1]),
        "Eckerle4" => |b, x, _| b[0] / b[1] * (-0.5 * ((x - b[2]) / b[1]).powi(2)).exp(),
        "ENSO" => |b, x, _| {
            b[0] + wave(&b[1..], 12.0, x) + wave(&b[4..], b[3], x) + wave(&b[7..], b[6], x)
        },
        "Gauss1" | "Gauss2" | "Gauss3" => {
            |b, x, _| b[0] * (-b[1] * x).exp() + peak(&b[2..], x) + peak(&b[5..], x)
        }
        "Hahn1" | "Thurber" | "Kirby2" => |b, x, _| {
            let (numerator, denominator) = b.split_at(b.len().div_ceil(2));
            polynomial(numerator, x) / (1.0 + x * polynomial(denominator, x))
        },
        "Lanczos1" | "Lanczos2" | "Lanczos3" => {
            |b, x, _| b.chunks(2).map(|term| term[0] * (-term[1] * x).exp()).sum()
        }
        "MGH09" => |b, x, _| b[0] * (x * x + x * b[1]) / (x * x + x * b[2] + b[3]),
        "MGH10" => |b, x, _| b[0] * (b[1] / (x + b[2])).exp(),
        "MGH17" => |b, x, _| b[0] + b[1] * (-x * b[3]).exp() + b[2] * (-x * b[4]).exp(),
        "Misra1b" => |b, x, _| b[0] * (1.0 - (1.0 + b[1] * x / 2.0).powi(-2)),
        "Misra1c" => |b, x, _| b[0] * (1.0 - (1.0 + 2.0 * b[1] * x).powf(-0.5)),
        "Misra1d" => |b, x, _| b[0] * b[1] * x / (1.0 + b[1] * x),
        "Nelson" => |b, x, x2| b[0] - b[1] * x * (-b[2] * x2).exp(),
        "Rat42" => |b, x, _| b[0] / (1.0 + (b[1] - b[2] * x).exp()),
        "Rat43" => |b, x, _| b[0] / (1.0 + (b[1] - b[2] * x).exp()).powf(1.0 / b[3]),
        "Roszman1" => |b, x, _| b[0] - b[1] * x - (b[2] / (x - b[3])).atan() / PI,
        _ => panic!("no model is called {name}"),
    }
}

#[test]
#[ignore = "needs FAULTWISE_DATA: NIST's data sets"]
fn six_digits_from_at_least_53_of_54_starts() {
    let path = std::env::var("FAULTWISE_DATA").unwrap() + "/engines/measured/nn/nist.json";
    let suite: Suite = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let mut starts = 0;
    let mut solved = 0;
    for Problem { name, starts: points, certified, x, y } in &suite.problems {
        let model = model(name);
        let residuals = ResidualFn::new(y.len(), |b, residuals| {
            for ((residual, x), y) in residuals.iter_mut().zip(x).zip(y) {
                *residual = model(b, x[0], x[x.len() - 1]) - y;
            }
        });
        for start in points {
            let problem = FromStart::new(start.clone(), residuals);
            let fit = LevenbergMarquardt::new().minimize(&problem).unwrap();
            let errors =
                fit.point.iter().zip(certified).map(|(ours, nist)| (ours / nist - 1.0).abs());
            let digits = -errors.fold(1e-11, f64::max).log10();
            println!("{name}: {digits:.1} digits, {} evaluations, {}", fit.evaluations, fit.stop);
            starts += 1;
            solved += usize::from(digits >= 6.0 && fit.stop.converged());
        }
    }
    println!("{solved} of {starts} starts");
    assert!(starts == 54 && solved >= 53);
}
