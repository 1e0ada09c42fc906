//! The calls that are timed in core, math, nn, evo and svm.

use std::error::Error;

use faultwise_core::metrics::{NegMeanSquaredError, Predictions, RocAuc, by};
use faultwise_core::ndarray::{Array1, Array2};
use faultwise_core::{Bounded, CrossValidation, Dataset, Folds, FromStart, Space, model_file};
use faultwise_core::{Learner, Optimizer, Predictor, Scorer, Seed};
use faultwise_evo::{CmaEs, De, Ga};
use faultwise_math::{Lbfgs, LevenbergMarquardt, Logistic, ResidualFn, SparseRows};
use faultwise_nn::{Activation, Mlp, Perceptron, Rbf};
use faultwise_svm::{Svc, Svr};
use rand::RngExt;

use crate::{Call, Outcome};

pub(crate) const CALLS: &[(&str, usize, Call)] = &[
    ("RocAuc: rows", 100_000, |rows| {
        let (x, y) = table(rows, 1);
        let y = y.mapv(|y| y > 0.0);
        Box::new(move || Ok(RocAuc.score(&Predictions::new(&x, &y))?))
    }),
    ("CrossValidation of an Mlp: rows", 5_000, |rows| {
        let (x, y) = table(rows, 13);
        let data = Dataset::new(x, y);
        Box::new(move || {
            let folds = Folds::shuffled(rows, 5, 1)?;
            let validation = CrossValidation::new(&data, &folds, by(NegMeanSquaredError));
            Ok(validation.score(&tanh_net(17).epochs(3))?)
        })
    }),
    ("model_file there and back: hidden units", 2_000, |units| {
        let (x, y) = table(5, 49);
        let net = tanh_net(units).epochs(1).fit(&Dataset::new(x, y)).expect("the data is valid");
        Box::new(move || {
            let back: Perceptron<f64> = model_file::from_bytes(&model_file::to_bytes(&net)?)?;
            Ok(back.weights()[0])
        })
    }),
    ("Lbfgs: variables", 10_000, |variables| {
        let chain = |x: &[f64], slopes: &mut [f64]| {
            for (slope, x) in slopes.iter_mut().zip(x) {
                *slope = x - 1.0;
            }
            let value: f64 = slopes.iter().map(|slope| slope * slope).sum();
            (1..x.len()).fold(value / 2.0, |value, index| {
                let step = x[index] - x[index - 1] - (index as f64).sin();
                slopes[index] += 20.0 * step;
                slopes[index - 1] -= 20.0 * step;
                value + 10.0 * step * step
            })
        };
        let problem = FromStart::new(vec![0.0; variables], chain);
        Box::new(move || Ok(Lbfgs::new().minimize(&problem)?.value))
    }),
    ("LevenbergMarquardt: residuals", 10_000, |rows| {
        let (x, y) = table(rows, 2);
        Box::new(move || {
            let curve = ResidualFn::new(rows, |p, out| {
                for ((out, x), y) in out.iter_mut().zip(x.rows()).zip(&y) {
                    *out = p[0] * (p[1] * x[0]).sin() + p[2] * x[1] + p[3] - y;
                }
            });
            Ok(LevenbergMarquardt::new().minimize(&FromStart::new([1.0; 4], curve))?.value)
        })
    }),
    ("Logistic, 45 columns: rows", 20_000, |rows| logistic(rows, 45)),
    ("Logistic, 5,000 rows: columns", 100, |columns| logistic(5_000, columns)),
    ("Mlp 37-90-1, 3 epochs: rows", 10_000, |rows| {
        let (x, y) = table(rows, 37);
        let data = Dataset::new(x, y);
        Box::new(move || Ok(tanh_net(90).epochs(3).fit(&data)?.loss(&data)?))
    }),
    ("Mlp on 5,000 sparse rows, 3 epochs: columns", 20_000, |columns| {
        let mut rng = Seed(1).rng();
        let mut row = |_| rand::seq::index::sample(&mut rng, columns, 20);
        let x = SparseRows::<f32>::from_ones(columns, (0..5_000).map(&mut row));
        let data = Dataset::new(x.expect("no column repeats"), table(5_000, 1).1);
        Box::new(move || Ok(tanh_net(48).epochs(3).fit(&data)?.loss(&data)?))
    }),
    ("Rbf, 70 centres: rows", 10_000, |rows| rbf(rows, 70)),
    ("Rbf, 5,000 rows: centres", 150, |centres| rbf(5_000, centres)),
    ("CmaEs, 20,000 evaluations: genes", 100, |genes| {
        Box::new(move || Ok(CmaEs::new().evaluations(20_000).minimize(&bowl(genes)?)?.value))
    }),
    ("De, 20,000 evaluations: genes", 100, |genes| {
        Box::new(move || Ok(De::new().evaluations(20_000).minimize(&bowl(genes)?)?.value))
    }),
    ("De, 20 generations: members", 1_000, |members| {
        Box::new(move || {
            Ok(De::new().population(members).generations(20).minimize(&bowl(12)?)?.value)
        })
    }),
    ("Ga, 20 generations: members", 1_000, |members| {
        Box::new(move || {
            Ok(Ga::new().population(members).generations(20).minimize(&bowl(12)?)?.value)
        })
    }),
    ("NAGSA, 20 generations: members", 1_000, |members| {
        Box::new(move || {
            Ok(Ga::nagsa().population(members).generations(20).minimize(&bowl(12)?)?.value)
        })
    }),
    ("Svc, 17 columns: rows", 5_000, |rows| {
        let (x, y) = table(rows, 17);
        let data = Dataset::new(x, y.mapv(|y| y > 0.0));
        Box::new(move || {
            Ok(Svc::new().fit(&data)?.predict(&data.inputs)?.iter().filter(|&&label| label).count()
                as f64)
        })
    }),
    ("Svr, 17 columns: rows", 3_000, |rows| {
        let (x, y) = table(rows, 17);
        let data = Dataset::new(x, y);
        Box::new(move || Ok(Svr::new().fit(&data)?.predict(&data.inputs)?[0]))
    }),
];

/// Random inputs, and a noisy smooth function of them.
fn table(rows: usize, columns: usize) -> (Array2<f64>, Array1<f64>) {
    let mut rng = Seed(7).rng();
    let x = Array2::from_shape_simple_fn((rows, columns), || rng.random_range(-1.0..1.0_f64));
    let y = x.rows().into_iter().map(|x| (2.0 * x[0]).sin() + x[columns - 1] / 2.0);
    let y = y.map(|y| y + rng.random_range(-0.5..0.5)).collect();
    (x, y)
}

fn tanh_net(units: usize) -> Mlp {
    Mlp::new([units]).activation(Activation::Tanh)
}

fn logistic(rows: usize, columns: usize) -> Box<dyn Fn() -> Outcome> {
    let (x, y) = table(rows, columns);
    let data = Dataset::new(x, y.mapv(|y| y > 0.0));
    Box::new(move || Ok(Logistic::new().fit(&data)?.weights()[0]))
}

fn rbf(rows: usize, centres: usize) -> Box<dyn Fn() -> Outcome> {
    let (x, y) = table(rows, 11);
    let data = Dataset::new(x, y);
    Box::new(move || Ok(Rbf::new(centres).fit(&data)?.predict(&data.inputs)?[[0, 0]]))
}

/// Returns a quadratic problem in `genes` dimensions, with one minimum.
fn bowl(genes: usize) -> Result<Bounded<'static>, Box<dyn Error>> {
    let term = |(gene, x): (usize, &f64)| (1 + gene % 7) as f64 * (x - 0.3) * (x - 0.3);
    Ok(Bounded::new(Space::cube(genes, -4.0, 5.0)?, move |x| x.iter().enumerate().map(term).sum()))
}
