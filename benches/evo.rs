//! Measures Faultwise for `benches/versus evo`, which compares it with other libraries. A METHOD is
//! `ga`, `jde`, `de` or `cma-es`.
//!
//! - `speed METHOD DIMENSION EVALUATIONS` reports evaluations per second on Rosenbrock's function.
//! - `best METHOD FILE PROBLEM SEEDS` reports the median best value.
//! - `evals METHOD FILE PROBLEM SEEDS` reports the median evaluations needed to reach the target.

use std::error::Error;
use std::f64::consts::{E, TAU};

use cpu_time::ProcessTime;
use faultwise_benches::{arguments, min_time, report};
use faultwise_evo::{Bounded, CmaEs, De, Ga, Minimum, Optimizer, Space, Stop};
use serde::Deserialize;

/// A problem counts as solved at this value. Every minimum is 0.
const TARGET: f64 = 1e-8;
const EVALUATIONS_PER_GENE: u64 = 2000;

type BenchResult<T> = Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
struct Problems {
    problems: Vec<Problem>,
}

/// A test function that is shifted and rotated, so that its axes give no hint.
#[derive(Deserialize)]
struct Problem {
    name: String,
    function: Function,
    shift: Vec<f64>,
    rotation: Vec<Vec<f64>>,
    /// A reference value, to check that we compute the same function as the other libraries.
    value_at_origin: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Function {
    Sphere,
    Ellipsoid,
    Rosenbrock,
    Rastrigin,
    Ackley,
}

impl Problem {
    fn value(&self, point: &[f64]) -> f64 {
        let shifted = || point.iter().zip(&self.shift).map(|(x, shift)| x - shift);
        let rotate = |row: &Vec<f64>| row.iter().zip(shifted()).map(|(a, b)| a * b).sum();
        let z: Vec<f64> = self.rotation.iter().map(rotate).collect();
        let dimension = z.len() as f64;
        let squares = z.iter().map(|z| z * z).sum::<f64>();
        let cosines = |scale: f64| z.iter().map(|z| (TAU * scale * z).cos()).sum::<f64>();
        let weighted = |(i, z): (usize, &f64)| 1e6_f64.powf(i as f64 / (dimension - 1.0)) * z * z;
        match self.function {
            Function::Sphere => squares,
            Function::Ellipsoid => z.iter().enumerate().map(weighted).sum(),
            Function::Rosenbrock => rosenbrock(&z.iter().map(|z| z + 1.0).collect::<Vec<_>>()),
            Function::Rastrigin => 10.0 * dimension + squares - 10.0 * cosines(1.0),
            Function::Ackley => {
                // The factor 6.4 stretches the range ±5 to Ackley's usual ±32.
                let funnel = 20.0 * (-0.2 * 6.4 * (squares / dimension).sqrt()).exp();
                20.0 + E - funnel - (cosines(6.4) / dimension).exp()
            }
        }
    }
}

/// Sums the terms sequentially, as pygmo's Rosenbrock function does.
fn rosenbrock(x: &[f64]) -> f64 {
    x.windows(2).map(|x| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)).sum()
}

fn minimize(
    method: &str,
    problem: &Bounded<'_>,
    seed: u64,
    evaluations: u64,
    target: f64,
) -> BenchResult<Minimum<Vec<f64>>> {
    macro_rules! run {
        ($optimizer:expr) => {
            $optimizer.seed(seed).evaluations(evaluations).target(target).minimize(problem)?
        };
    }
    Ok(match method {
        "ga" => run!(Ga::new()),
        "jde" => run!(De::jde()),
        "de" => run!(De::new()),
        "cma-es" => run!(CmaEs::new()),
        _ => return Err(format!("there is no method {method}").into()),
    })
}

fn speed(method: &str, dimension: usize, evaluations: u64) -> BenchResult<()> {
    // These are the bounds of pygmo's problem.
    let problem = Bounded::new(Space::cube(dimension, -5.0, 10.0)?, rosenbrock);
    let (seconds, best) = min_time(|| minimize(method, &problem, 1, evaluations, -1.0));
    report(seconds, best?.evaluations as f64 / seconds);
    Ok(())
}

fn quality(measure: &str, method: &str, file: &str, name: &str, seeds: u64) -> BenchResult<()> {
    let Problems { problems } = serde_json::from_slice(&std::fs::read(file)?)?;
    let problem = problems.iter().find(|problem| problem.name == name).ok_or("no such problem")?;
    let dimension = problem.shift.len();
    if (problem.value(&vec![0.0; dimension]) / problem.value_at_origin - 1.0).abs() > 1e-8 {
        return Err(format!("{name} has the wrong value at the origin").into());
    }
    let bounded = Bounded::new(Space::cube(dimension, -5.0, 5.0)?, |x| problem.value(x));
    let start = ProcessTime::now();
    let budget = EVALUATIONS_PER_GENE * dimension as u64;
    let run = |seed| {
        minimize(method, &bounded, seed, budget, TARGET).map(|best| match (measure, best.stop) {
            ("best", _) => best.value.max(TARGET),
            (_, Stop::Target) => best.evaluations as f64,
            _ => f64::INFINITY,
        })
    };
    let mut results = (1..=seeds.max(1)).map(run).collect::<BenchResult<Vec<f64>>>()?;
    results.sort_by(f64::total_cmp);
    let median = results[results.len() / 2].midpoint(results[(results.len() - 1) / 2]);
    report(start.elapsed().as_secs_f64(), median);
    Ok(())
}

fn main() -> BenchResult<()> {
    match arguments().iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["speed", method, dimension, evaluations] => {
            speed(method, dimension.parse()?, evaluations.parse()?)
        }
        [measure @ ("best" | "evals"), method, file, name, seeds] => {
            quality(measure, method, file, name, seeds.parse()?)
        }
        _ => {
            eprintln!("This program is run by `benches/versus evo`.");
            Ok(())
        }
    }
}
