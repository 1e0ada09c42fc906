//! Times training and prediction, for `benches/versus svm` to compare with the peers.
//!
//! usage: svm TRAIN TEST ROWS POSITIVE_LABELS {dense,sparse}-{f32,f64} OPTIONS...
//!
//! It trains on the first ROWS rows, with the comma-separated POSITIVE_LABELS (if any) against the
//! rest, and prints a measurement for training and one for prediction. OPTIONS are `svm-train`'s.

use std::collections::HashMap;

use faultwise_benches::{arguments, min_time, report};
use faultwise_core::BoxError;
use faultwise_svm::libsvm::{Examples, PredictionMetrics};
use faultwise_svm::{
    Dataset, Inputs, Kernel, Learner, OneClass, Predictor, Rows, Scaling, SparseRows, Svc, Svr,
};

fn main() -> Result<(), BoxError> {
    let arguments = arguments();
    let [train, test, rows, positive, layout, options @ ..] = &arguments[..] else {
        eprintln!("Run this through `benches/versus svm`.");
        return Ok(());
    };
    let options = options.chunks_exact(2).map(|pair| Ok((&pair[0][..], pair[1].parse()?)));
    let options: HashMap<&str, f64> = options.collect::<Result<_, BoxError>>()?;
    let positive: Vec<f64> =
        positive.split_terminator(',').map(str::parse).collect::<Result<_, _>>()?;
    let train = Examples::open(train)?.select_rows(&(0..rows.parse()?).collect::<Vec<_>>());
    let test = Examples::open(test)?;
    let columns = train.inputs().columns().max(test.inputs().columns());
    let [train, test] = [train, test].map(|examples| {
        let mut inputs = examples.inputs().clone();
        inputs.widen(columns);
        let label = |label: &f64| match &positive[..] {
            [] => *label,
            positive => f64::from(positive.contains(label)),
        };
        Dataset::new(inputs, examples.labels().iter().map(label).collect::<Vec<_>>())
    });
    match &layout[..] {
        "sparse-f64" => run(&options, &train, &test, Clone::clone),
        "sparse-f32" => run(&options, &train, &test, |rows| {
            let mut single = SparseRows::new(columns);
            for row in 0..rows.rows() {
                let cells = rows.row(row).iter().map(|(column, value)| (column, value as f32));
                single.push(cells).expect("the values fit single precision");
            }
            single
        }),
        "dense-f64" => run(&options, &train, &test, SparseRows::to_dense),
        _ => run(&options, &train, &test, |rows| rows.to_dense().mapv(|value| value as f32)),
    }
}

type Data = Dataset<SparseRows<f64>, Vec<f64>>;

/// Runs the benchmark on the inputs that `convert` makes from the sparse rows.
fn run<X: Inputs>(
    options: &HashMap<&str, f64>,
    train: &Data,
    test: &Data,
    convert: impl Fn(&SparseRows<f64>) -> X,
) -> Result<(), BoxError> {
    let option = |name, default| options.get(name).copied().unwrap_or(default);
    let gamma = option("-g", 1.0 / train.inputs.columns() as f64);
    let coef0 = option("-r", 0.0);
    let kernel = match option("-t", 2.0) as u8 {
        0 => Kernel::Linear,
        1 => Kernel::Polynomial { degree: option("-d", 3.0) as u32, gamma, coef0 },
        2 => Kernel::Rbf { gamma },
        _ => Kernel::Sigmoid { gamma, coef0 },
    };
    let c = option("-c", 1.0);
    let nu = option("-n", 0.5);
    let inputs = convert(&train.inputs);
    let unseen = convert(&test.inputs);
    let classes: Vec<i64> = train.targets.iter().map(|&label| label as i64).collect();

    // This reports the training time, and evaluates to the prediction time and the predictions. It
    // is a macro because the learners share their setters but no trait.
    macro_rules! measure {
        ($learner:expr, $targets:expr, $to_f64:expr) => {{
            let learner = $learner
                .kernel(kernel)
                .tolerance(option("-e", 1e-3))
                .scale_inputs(Scaling::None)
                .cache_megabytes(option("-m", 100.0))
                .probabilities(option("-b", 0.0) > 0.0);
            let data = Dataset::new(&inputs, $targets);
            let (seconds, model) = min_time(|| learner.fit(&data));
            let model = model?;
            report(seconds, model.machine().support_vectors().rows() as f64);
            let (seconds, predicted) = min_time(|| model.predict(&unseen));
            (seconds, predicted?.mapv($to_f64).to_vec())
        }};
    }
    let svm_type = option("-s", 0.0) as u8;
    let (seconds, predicted) = match svm_type {
        0 | 1 => measure!(
            if svm_type == 0 { Svc::new().c(c) } else { Svc::new().nu(nu) },
            &classes,
            |class| class as f64
        ),
        2 => measure!(OneClass::new().nu(nu), (), f64::from),
        3 => measure!(
            Svr::new().scale_targets(Scaling::None).c(c).epsilon(option("-p", 0.1)),
            &train.targets,
            f64::from
        ),
        _ => {
            measure!(Svr::new().scale_targets(Scaling::None).c(c).nu(nu), &train.targets, f64::from)
        }
    };
    let metrics = PredictionMetrics::new(&predicted, &test.targets);
    let quality = match svm_type {
        0 | 1 => metrics.accuracy(),
        2 => predicted.iter().sum::<f64>() / predicted.len() as f64,
        _ => metrics.mean_squared_error,
    };
    report(seconds, quality);
    Ok(())
}
