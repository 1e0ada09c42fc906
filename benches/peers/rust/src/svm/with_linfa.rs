//! linfa-svm: SMO on the whole kernel matrix, which it computes first.

use anyhow::{Result, bail};
use faultwise_benches::report;
use linfa::dataset::{DatasetBase, Pr};
use linfa::traits::{Fit, Predict};
use linfa_svm::{Svm, SvmError, SvmParams};
use ndarray::{Array1, ArrayView1, ArrayView2};

use crate::{Kernel, Machine, Predictions, Problem, Settings};

/// Reports training, and times prediction.
pub fn run(problem: &Problem) -> Result<Predictions> {
    let Problem { settings, columns, x, y, unseen } = problem;
    let x = ArrayView2::from_shape((y.len(), *columns), x)?;
    let unseen = ArrayView2::from_shape((unseen.len() / columns, *columns), unseen)?;
    match settings.machine {
        Machine::Svc | Machine::NuSvc => {
            let negative = y.iter().copied().fold(f64::INFINITY, f64::min);
            let positive = y.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let classes: Array1<bool> = y.iter().map(|&label| label == positive).collect();
            let data = DatasetBase::new(x, classes.view());
            let learner = match settings.machine {
                Machine::Svc => learner::<bool>(settings)?.pos_neg_weights(settings.c, settings.c),
                _ => learner(settings)?.nu_weight(settings.nu),
            };
            let model = train(problem, || learner.fit(&data))?;
            let (seconds, classes): (_, Array1<bool>) = problem.time(|| model.predict(&unseen));
            Ok((seconds, classes.mapv(|class| if class { positive } else { negative }).to_vec()))
        }
        Machine::OneClass => {
            let nothing = Array1::from_elem(y.len(), ());
            let data = DatasetBase::new(x, nothing.view());
            let learner = learner::<Pr>(settings)?.nu_weight(settings.nu);
            let model = train(problem, || learner.fit(&data))?;
            let (seconds, inliers): (_, Array1<bool>) = problem.time(|| model.predict(&unseen));
            Ok((seconds, inliers.mapv(f64::from).to_vec()))
        }
        Machine::Svr | Machine::NuSvr => {
            let data = DatasetBase::new(x, ArrayView1::from(y));
            let learner = match settings.machine {
                Machine::Svr => learner(settings)?.c_svr(settings.c, Some(settings.epsilon)),
                _ => learner(settings)?.nu_svr(settings.nu, Some(settings.c)),
            };
            let model = train(problem, || learner.fit(&data))?;
            let (seconds, values): (_, Array1<f64>) = problem.time(|| model.predict(&unseen));
            Ok((seconds, values.to_vec()))
        }
    }
}

fn learner<T>(settings: &Settings) -> Result<SvmParams<f64, T>> {
    let learner = Svm::params().eps(settings.tolerance);
    Ok(match settings.kernel {
        Kernel::Linear => learner.linear_kernel(),
        // linfa divides the squared distance by this number.
        Kernel::Rbf => learner.gaussian_kernel(1.0 / settings.gamma),
        Kernel::Poly | Kernel::Sigmoid => bail!("linfa lacks this kernel"),
    })
}

fn train<T>(
    problem: &Problem,
    fit: impl FnMut() -> Result<Svm<f64, T>, SvmError>,
) -> Result<Svm<f64, T>> {
    let (seconds, model) = problem.time(fit);
    let model = model?;
    report(seconds, model.nsupport() as f64);
    Ok(model)
}
