//! Measures wall-clock training time for many network shapes, on one thread and on all:
//! `cargo bench --bench nn_shapes`.

use std::error::Error;
use std::time::Instant;

use faultwise_nn::ndarray::{Array2, Axis};
use faultwise_nn::{Activation, Dataset, Learner, Mlp, Seed, SparseRows, Trainer};
use rand::RngExt;

/// The widths of the input and hidden layers, and their activation function.
struct Network {
    inputs: usize,
    hidden: &'static [usize],
    activation: Activation,
}

struct Case {
    network: Network,
    rows: usize,
    /// The batch size for Adam, or 0 to train with L-BFGS.
    batch: usize,
    epochs: usize,
    /// The fraction of inputs that are nonzero.
    density: f64,
}

const fn tanh(inputs: usize, hidden: &'static [usize]) -> Network {
    Network { inputs, hidden, activation: Activation::Tanh }
}

const fn relu(inputs: usize, hidden: &'static [usize]) -> Network {
    Network { inputs, hidden, activation: Activation::Relu }
}

const CASES: [Case; 11] = [
    Case { network: tanh(3, &[10]), rows: 7_000, batch: 32, epochs: 100, density: 1.0 },
    Case { network: tanh(3, &[10]), rows: 7_000, batch: 0, epochs: 200, density: 1.0 },
    Case { network: tanh(3, &[10]), rows: 700_000, batch: 0, epochs: 10, density: 1.0 },
    Case { network: relu(20, &[64, 64]), rows: 20_000, batch: 1, epochs: 1, density: 1.0 },
    Case { network: relu(20, &[64, 64]), rows: 20_000, batch: 32, epochs: 5, density: 1.0 },
    Case { network: tanh(20, &[64, 64]), rows: 20_000, batch: 0, epochs: 10, density: 1.0 },
    Case { network: relu(250, &[200, 150, 100]), rows: 4_000, batch: 32, epochs: 3, density: 1.0 },
    Case { network: relu(784, &[256]), rows: 10_000, batch: 128, epochs: 2, density: 1.0 },
    Case { network: tanh(1_024, &[1_024; 2]), rows: 2_048, batch: 256, epochs: 1, density: 1.0 },
    Case { network: relu(2_000, &[64]), rows: 10_000, batch: 128, epochs: 3, density: 0.01 },
    Case { network: relu(20_000, &[64]), rows: 2_000, batch: 128, epochs: 3, density: 0.001 },
];

fn main() -> Result<(), Box<dyn Error>> {
    let threads = [1, rayon::current_num_threads()];
    println!(
        "inputs,hidden,units,rows,batch,density,ms_on_1,ms_on_{},dense_gflops_on_1",
        threads[1]
    );
    for Case { network, rows, batch, epochs, density } in CASES {
        let Network { inputs, hidden, activation } = network;
        let mut rng = Seed(1).rng();
        let cell = || if rng.random_bool(density) { rng.random_range(-1.0..1.0_f32) } else { 0.0 };
        let x = Array2::from_shape_simple_fn((rows, inputs), cell);
        let y = x.sum_axis(Axis(1)).mapv(f32::sin);
        let sparse = (density < 1.0).then(|| SparseRows::from_dense(x.view())).transpose()?;
        let learner = Mlp::new(hidden.iter().copied()).activation(activation).epochs(epochs);
        let learner =
            if batch == 0 { learner.trainer(Trainer::Lbfgs) } else { learner.batch_size(batch) };
        let fit = || match &sparse {
            Some(sparse) => learner.fit(&Dataset::new(sparse, &y)),
            None => learner.fit(&Dataset::new(&x, &y)),
        };

        let mut best_ms = [f64::INFINITY; 2];
        let mut weights = 0;
        for (best_ms, threads) in best_ms.iter_mut().zip(threads) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            for _ in 0..3 {
                let start = Instant::now();
                weights = pool.install(fit)?.architecture().weight_count();
                *best_ms = best_ms.min(start.elapsed().as_secs_f64() * 1e3);
            }
        }
        // Each layer takes three matrix products, except the first, which propagates nothing back.
        let operations = 2 * (3 * weights - inputs * hidden[0]) * rows * epochs;
        let hidden = hidden.iter().map(usize::to_string).collect::<Vec<_>>().join("-");
        let [one, all] = best_ms;
        let gflops = operations as f64 / best_ms[0] / 1e6;
        println!(
            "{inputs},{hidden},{activation:?},{rows},{batch},{density},{one:.1},{all:.1},{gflops:.0}"
        );
    }
    Ok(())
}
