//! Our side of `benches/versus nn`: one case, given by name, with the data of `peers/versus_nn.py`.
//!
//! `cargo bench --bench nn -- deep/train SEED`, or `-- tiny-lm SEED LOSS` for the time to reach a
//! loss.

use std::error::Error;
use std::hint::black_box;

use faultwise_benches::{CALLS, arguments, min_time, report};
use faultwise_nn::ndarray::{Array2, s};
use faultwise_nn::{
    Activation, Adam, Architecture, Dataset, Learner, Loss, Mlp, Perceptron, Predictor, Real, Stop,
    Trainer,
};

struct Case {
    widths: &'static [usize],
    activation: Activation,
    rows: usize,
    batch: usize,
    epochs: usize,
    learning_rate: f64,
}

const TINY: Case = Case {
    widths: &[3, 10, 1],
    activation: Activation::Tanh,
    rows: 7_000,
    batch: 32,
    epochs: 20,
    learning_rate: 1e-2,
};
const TINY_FULL: Case = Case { batch: TINY.rows, epochs: 500, ..TINY };
const DEEP: Case = Case {
    widths: &[250, 200, 150, 100, 50, 25, 1],
    activation: Activation::Relu,
    rows: 4_000,
    batch: 32,
    epochs: 5,
    learning_rate: 1e-3,
};
const WIDE: Case = Case { widths: &[784, 256, 10], rows: 10_000, batch: 128, epochs: 3, ..DEEP };

/// Generates SplitMix64 numbers from `seed`, and maps the top 53 bits of each to [-1, 1).
fn uniform(seed: u64, rows: usize, columns: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        let count = (row * columns + column + 1) as u64;
        let z = seed.wrapping_add(count.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((z ^ (z >> 31)) >> 11) as f64 * 2_f64.powi(-52) - 1.0
    })
}

type Data<F> = Dataset<Array2<F>, Vec<f64>>;

impl Case {
    /// Returns the untrained network and its data.
    fn problem<F: Real>(&self, seed: u64) -> Result<(Perceptron<F>, Data<F>), Box<dyn Error>> {
        let x = uniform(seed, self.rows, self.widths[0]);
        let outputs = self.widths[self.widths.len() - 1];
        let targets = x.rows().into_iter().map(|x| match outputs {
            1 => (3.0 * x[0]).sin() + x[1] * x[2],
            _ => (1..outputs).fold(0, |best, class| if x[class] > x[best] { class } else { best })
                as f64,
        });
        let mut weights = Vec::new();
        for (layer, pair) in (100..).zip(self.widths.windows(2)) {
            weights.extend(
                uniform(seed + layer, pair[0], pair[1]) * (6.0 / (pair[0] + pair[1]) as f64).sqrt(),
            );
            weights.extend(vec![0.0; pair[1]]);
        }
        let loss = if outputs == 1 { Loss::SquaredError } else { Loss::SoftmaxCrossEntropy };
        let model =
            Perceptron::new(Architecture::new(self.widths, self.activation, loss), &weights)?;
        Ok((model, Dataset::new(x.mapv(F::of), targets.collect())))
    }

    /// Returns the seconds that `task` takes, and a loss or output to compare with the peers'.
    fn measure(&self, task: &str, seed: u64) -> Result<(f64, f64), Box<dyn Error>> {
        let (model, data) = self.problem::<f32>(seed)?;
        match task {
            "train" => {
                let used = self.rows / self.batch * self.batch;
                let whole_batches =
                    Dataset::new(data.inputs.slice(s![..used, ..]), &data.targets[..used]);
                let learner = Mlp::warm_start(&model)
                    .trainer(Adam::new(self.learning_rate))
                    .batch_size(self.batch)
                    .epochs(self.epochs)
                    .shuffle(false);
                let (seconds, trained) = min_time(|| learner.fit(&whole_batches));
                Ok((seconds, trained?.loss(&data)?))
            }
            "predict1" => {
                let mut row_predictor = model.row_predictor();
                let row = data.inputs.row(0).to_vec();
                let (seconds, output) = min_time(|| {
                    (0..CALLS).try_fold(0.0, |_, _| {
                        row_predictor.predict(black_box(&row)).map(|out| black_box(out[0]))
                    })
                });
                Ok((seconds / CALLS as f64, output?.into()))
            }
            "predictall" => {
                let (seconds, outputs) = min_time(|| model.predict(&data.inputs));
                Ok((seconds, outputs?[[0, 0]].into()))
            }
            _ => Err(format!("no task is called {task}").into()),
        }
    }
}

fn time_to_reach(loss: f64, trainer: Trainer, seed: u64) -> Result<(f64, f64), Box<dyn Error>> {
    let (model, data) = TINY.problem::<f64>(seed)?;
    let learner = Mlp::warm_start(&model).trainer(trainer).target_loss(loss).epochs(5_000);
    let (seconds, trained) = min_time(|| learner.fit(&data));
    let trained = trained?;
    let reached = trained.history().is_some_and(|history| history.stop == Stop::Target);
    Ok((if reached { seconds } else { f64::INFINITY }, trained.loss(&data)?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = arguments();
    let [name, seed, rest @ ..] = &arguments[..] else {
        println!(
            "usage: cargo bench --bench nn -- CASE SEED [LOSS]; benches/versus nn runs all cases"
        );
        return Ok(());
    };
    let seed = seed.parse()?;
    let (case, task) = name.split_once('/').unwrap_or((name, ""));
    let (seconds, quality) = match (case, task, rest) {
        ("tiny-mini", _, []) => TINY.measure(task, seed)?,
        ("tiny-full", _, []) => TINY_FULL.measure(task, seed)?,
        ("deep", _, []) => DEEP.measure(task, seed)?,
        ("wide", _, []) => WIDE.measure(task, seed)?,
        ("tiny-bfgs", "", [loss]) => time_to_reach(loss.parse()?, Trainer::Bfgs, seed)?,
        ("tiny-lbfgs", "", [loss]) => time_to_reach(loss.parse()?, Trainer::Lbfgs, seed)?,
        ("tiny-lm", "", [loss]) => time_to_reach(loss.parse()?, Trainer::LevenbergMarquardt, seed)?,
        _ => return Err(format!("no case is called {name}").into()),
    };
    report(seconds, quality);
    Ok(())
}
