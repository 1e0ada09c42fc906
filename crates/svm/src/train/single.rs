//! Training the machines that are one problem: regression and the one-class SVM.

use super::dual::{Case, Formulation, Problem};
use super::{Job, Judged, Training};
use crate::SvmError;
use crate::gram::{Engine, Gram, Segment, with_engine};
use crate::machine::Machine;

/// Trains on the checked `job`. If it wants probabilities, the rows come back with the decision values
/// to calibrate them on, which are held out in regression.
pub(crate) fn train_single(
    job: Job<'_>,
    formulation: Formulation,
    target: &dyn Fn(usize) -> f64,
) -> Result<(Machine, Vec<Judged>), SvmError> {
    let training = Training::new(job)?;
    let case =
        |row: u32| Case { row, target: target(row as usize), weight: job.weight(row as usize) };
    let cases: Vec<Case> =
        job.inputs.all_rows().map(case).filter(|case| case.weight > 0.0).collect();
    let largest = formulation.bound() * cases.iter().map(|case| case.weight).fold(0.0, f64::max);
    training.with_targets(|targets| {
        with_engine!(&training.engine(targets, largest)?, engine => {
            train(&training, &training.gram(engine, targets), formulation, cases)
        })
    })
}

fn train<'a, E: Engine>(
    training: &'a Training<'a>,
    gram: &'a Gram<'a, E>,
    formulation: Formulation,
    cases: Vec<Case>,
) -> Result<(Machine, Vec<Judged>), SvmError> {
    let (settings, count) = (training.job.settings, cases.len());
    let bytes = settings.cache_bytes();
    let mut segments = [Segment::new(gram, cases.iter().map(|case| case.row).collect(), bytes)];
    let mut problem =
        Problem { training, gram, formulation, cases, segments: &mut segments, bytes };
    let solution = problem.solve()?;
    let decisions = match formulation {
        _ if !settings.probabilities => Vec::new(),
        Formulation::Regression { .. } => problem.held_out_decisions(&solution, settings.seed)?,
        _ => (0..count).map(|case| solution.decision(case)).collect(),
    };
    let cases = problem.cases;
    drop(segments);
    let judged = cases.iter().zip(decisions);
    let judged =
        judged.map(|(&Case { target, weight, .. }, decision)| Judged { target, weight, decision });

    let support = (0..count).map(|case| (cases[case].row, solution.coefficient(case)));
    let (rows, coefficients) = support.filter(|&(_, coefficient)| coefficient != 0.0).unzip();
    Ok((training.machine(&[rows], vec![coefficients], vec![solution.solved]), judged.collect()))
}
