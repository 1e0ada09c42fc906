//! Training speed over many shapes, by the clock, on one thread and on all: `cargo bench --bench nn_shapes`.

use std::error::Error;
use std::time::Instant;

use faultwise_nn::ndarray::{Array2, Axis};
use faultwise_nn::{Activation, Dataset, Learner, Mlp, Seed, SparseRows, Trainer};
use rand::RngExt;

/// Inputs, hidden widths, units, rows, batch size (0 for L-BFGS), epochs, and the share of inputs
/// that are not zero.
type Shape = (usize, &'static [usize], Activation, usize, usize, usize, f64);

const SHAPES: [Shape; 11] = [
    (3, &[10], Activation::Tanh, 7_000, 32, 100, 1.0),
    (3, &[10], Activation::Tanh, 7_000, 0, 200, 1.0),
    (3, &[10], Activation::Tanh, 700_000, 0, 10, 1.0),
    (20, &[64, 64], Activation::Relu, 20_000, 1, 1, 1.0),
    (20, &[64, 64], Activation::Relu, 20_000, 32, 5, 1.0),
    (20, &[64, 64], Activation::Tanh, 20_000, 0, 10, 1.0),
    (250, &[200, 150, 100], Activation::Relu, 4_000, 32, 3, 1.0),
    (784, &[256], Activation::Relu, 10_000, 128, 2, 1.0),
    (1_024, &[1_024, 1_024], Activation::Tanh, 2_048, 256, 1, 1.0),
    (2_000, &[64], Activation::Relu, 10_000, 128, 3, 0.01),
    (20_000, &[64], Activation::Relu, 2_000, 128, 3, 0.001),
];

fn main() -> Result<(), Box<dyn Error>> {
    let threads = [1, rayon::current_num_threads()];
    println!(
        "inputs,hidden,units,rows,batch,density,ms_on_1,ms_on_{},dense_gflops_on_1",
        threads[1]
    );
    for (inputs, hidden, activation, rows, batch, epochs, density) in SHAPES {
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

        let (mut least, mut weights) = ([f64::INFINITY; 2], 0);
        for (least, threads) in least.iter_mut().zip(threads) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            for _ in 0..3 {
                let start = Instant::now();
                weights = pool.install(fit)?.architecture().weight_count();
                *least = least.min(start.elapsed().as_secs_f64() * 1e3);
            }
        }
        // Three products for each layer, but the first passes no error back.
        let operations = 2 * (3 * weights - inputs * hidden[0]) * rows * epochs;
        let hidden = hidden.iter().map(usize::to_string).collect::<Vec<_>>().join("-");
        let ([one, all], gflops) = (least, operations as f64 / least[0] / 1e6);
        println!(
            "{inputs},{hidden},{activation:?},{rows},{batch},{density},{one:.1},{all:.1},{gflops:.0}"
        );
    }
    Ok(())
}
