//! Our side of `benches/versus defaults`: cross-validates a default learner on a raw table.
//!
//! The arguments are `FILE svm|mlp classification|regression`. The file's columns are the fold, the
//! target and the features. It prints `metric,seconds,quality` for each metric.

use cpu_time::ProcessTime;
use faultwise_core::metrics::{Accuracy, NegLogLoss, R2, RocAuc, by};
use faultwise_core::ndarray::{Array2, s};
use faultwise_core::{BoxError, Dataset, Folds, Impute, OutOfFold, Transformer};
use faultwise_nn::Mlp;
use faultwise_svm::{Svc, Svr};

const FOLDS: usize = 5;
/// This is the size of scikit-learn's default network.
const HIDDEN_UNITS: usize = 100;

fn read_table(path: &str) -> Result<Array2<f64>, BoxError> {
    let text = std::fs::read_to_string(path)?;
    let cells = text.lines().flat_map(|line| line.split(',')).map(str::parse);
    let cells: Vec<f64> = cells.collect::<Result<_, _>>()?;
    let rows = text.lines().count();
    Ok(Array2::from_shape_vec((rows, cells.len() / rows), cells)?)
}

/// Fits `learner` once on each fold, and prints the mean of each metric.
macro_rules! report {
    ($learner:expr, $data:expr, $folds:expr, $($name:literal => $metric:expr),*) => {{
        let start = ProcessTime::now();
        let pipeline = Impute::mean().then($learner);
        let scores = OutOfFold::new(&$data, &$folds)
            .map(&pipeline, |model, test| Ok::<_, BoxError>([$(by($metric)(model, test)?),*]))?;
        let seconds = start.elapsed().as_secs_f64();
        for (metric, name) in [$($name),*].into_iter().enumerate() {
            let mean = scores.iter().map(|fold| fold[metric]).sum::<f64>() / FOLDS as f64;
            println!("{name},{seconds:e},{mean}");
        }
    }};
}

fn main() -> Result<(), BoxError> {
    let [path, learner, task] = &faultwise_benches::arguments()[..] else {
        return Err("usage: FILE svm|mlp classification|regression".into());
    };
    let table = read_table(path)?;
    let folds = Folds::grouped(table.column(0).iter().map(|&fold| fold as usize), FOLDS)?;
    let inputs = table.slice(s![.., 2..]);
    let quantities = Dataset::new(inputs, table.column(1));
    let classes = Dataset::new(inputs, table.column(1).mapv(|class| class as usize));
    let mlp = Mlp::new([HIDDEN_UNITS]);
    match (learner.as_str(), task.as_str()) {
        ("svm", "regression") => report!(Svr::new(), quantities, folds, "r2" => R2),
        ("mlp", "regression") => report!(mlp, quantities, folds, "r2" => R2),
        ("svm", "classification") => {
            // Only the log loss makes an SVM train for probabilities.
            report!(Svc::new(), classes, folds, "accuracy" => Accuracy, "auc" => RocAuc);
            report!(Svc::new(), classes, folds, "neg-log-loss" => NegLogLoss);
        }
        ("mlp", "classification") => report!(
            mlp, classes, folds,
            "accuracy" => Accuracy, "auc" => RocAuc, "neg-log-loss" => NegLogLoss
        ),
        _ => return Err(format!("unknown learner {learner:?} or task {task:?}").into()),
    }
    Ok(())
}
