//! smartcore: SMO for regression, and for classes LASVM, which by default stops after two epochs.

use anyhow::{Result, bail};
use faultwise_benches::report;
use serde::Serialize;
use smartcore::linalg::basic::arrays::ArrayView1;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::svm::Kernels;
use smartcore::svm::svc::{MultiClassSVC, SVC, SVCParameters};
use smartcore::svm::svr::{SVR, SVRParameters};

use crate::{Kernel, Machine, Predictions, Problem, Settings};

/// Reports training, and times prediction.
pub fn run(problem: &Problem) -> Result<Predictions> {
    let Problem { settings, columns, x, y, unseen } = problem;
    let x = DenseMatrix::new(y.len(), *columns, x.clone(), false)?;
    let unseen = DenseMatrix::new(unseen.len() / columns, *columns, unseen.clone(), false)?;
    let (seconds, predicted) = match settings.machine {
        Machine::Svc => {
            let classes: Vec<i32> = y.iter().map(|&label| label as i32).collect();
            let parameters = SVCParameters::default()
                .with_c(settings.c)
                .with_tol(settings.tolerance)
                .with_kernel(kernel(settings))
                .with_seed(Some(0));
            if classes.unique().len() == 2 {
                let (seconds, model) = problem.time(|| SVC::fit(&x, &classes, &parameters));
                let model = model?;
                report(seconds, support_vectors(&model)?);
                problem.time(|| model.predict(&unseen))
            } else {
                let (seconds, model) =
                    problem.time(|| MultiClassSVC::fit(&x, &classes, &parameters));
                let model = model?;
                // This model neither shows nor serializes its support vectors.
                report(seconds, f64::NAN);
                problem.time(|| model.predict(&unseen))
            }
        }
        Machine::Svr => {
            let parameters = SVRParameters::default()
                .with_c(settings.c)
                .with_eps(settings.epsilon)
                .with_tol(settings.tolerance)
                .with_kernel(kernel(settings));
            let (seconds, model) = problem.time(|| SVR::fit(&x, y, &parameters));
            let model = model?;
            report(seconds, support_vectors(&model)?);
            problem.time(|| model.predict(&unseen))
        }
        Machine::NuSvc | Machine::OneClass | Machine::NuSvr => {
            bail!("smartcore lacks this machine")
        }
    };
    Ok((seconds, predicted?))
}

fn kernel(settings: &Settings) -> Kernels {
    let gamma = Some(settings.gamma);
    let coef0 = Some(settings.coef0);
    match settings.kernel {
        Kernel::Linear => Kernels::Linear,
        Kernel::Poly => Kernels::Polynomial { degree: Some(settings.degree), gamma, coef0 },
        Kernel::Rbf => Kernels::RBF { gamma },
        Kernel::Sigmoid => Kernels::Sigmoid { gamma, coef0 },
    }
}

/// Counts the coefficients that are not zero. They are private, except to serde.
fn support_vectors(model: &impl Serialize) -> Result<f64> {
    let coefficients: Vec<f64> = serde_json::from_value(serde_json::to_value(model)?["w"].take())?;
    Ok(coefficients.iter().filter(|&&coefficient| coefficient != 0.0).count() as f64)
}
