//! Minimizes Rosenbrock's function in five dimensions with each method, on the same budget.

use faultwise_evo::{Bounded, CmaEs, De, Ga, Optimizer, Space};

const EVALUATIONS: u64 = 20_000;
const TARGET: f64 = 1e-8;

/// The minimum is 0, where every coordinate is 1.
fn rosenbrock(point: &[f64]) -> f64 {
    point.windows(2).map(|x| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)).sum()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let problem = Bounded::new(Space::cube(5, -5.0, 5.0)?, rosenbrock);
    let results = [
        ("CMA-ES", CmaEs::new().evaluations(EVALUATIONS).target(TARGET).minimize(&problem)?),
        ("DE", De::new().evaluations(EVALUATIONS).target(TARGET).minimize(&problem)?),
        ("GA", Ga::new().evaluations(EVALUATIONS).target(TARGET).minimize(&problem)?),
    ];
    for (method, best) in results {
        println!(
            "{method:<6} {:>8.2e} after {:>5} evaluations ({})",
            best.value, best.evaluations, best.stop
        );
    }
    Ok(())
}
