//! Training the machines that need only one dual problem: regression and the one-class SVM.

use super::dual::DualProblem;
use super::formulation::{Formulation, Sample};
use super::{Training, TrainingInput};
use crate::SvmError;
use crate::gram::{Gram, KernelEngine, Segment, with_engine};
use crate::machine::Machine;
use crate::probability::CalibrationSample;

/// Trains on the checked `input`. If it asks for probabilities, this also returns the decision
/// values to calibrate them on. For regression, those come from cross-validation.
pub(crate) fn train_single(
    input: TrainingInput<'_>,
    formulation: Formulation,
    target_of_row: &dyn Fn(usize) -> f64,
) -> Result<(Machine, Vec<CalibrationSample>), SvmError> {
    let samples: Vec<Sample> = input
        .inputs
        .all_rows()
        .map(|row| Sample {
            row,
            target: target_of_row(row as usize),
            weight: input.weight(row as usize),
        })
        .filter(|sample| sample.weight > 0.0)
        .collect();
    let max_weight = samples.iter().map(|sample| sample.weight).fold(0.0, f64::max);
    Training::run(input, |training| {
        training.with_target_rows(|targets| {
            with_engine!(&training.engine(targets, formulation.bound() * max_weight)?, engine => {
                train_with_gram(training, &training.gram(engine, targets), formulation, samples)
            })
        })
    })
}

fn train_with_gram<'a, E: KernelEngine>(
    training: &'a Training<'a>,
    gram: &'a Gram<'a, E>,
    formulation: Formulation,
    samples: Vec<Sample>,
) -> Result<(Machine, Vec<CalibrationSample>), SvmError> {
    let settings = training.input.settings;
    let count = samples.len();
    let max_bytes = settings.cache_bytes();
    let members = samples.iter().map(|sample| sample.row).collect();
    let mut segments = [Segment::new(gram, members, max_bytes)];
    let mut problem =
        DualProblem { training, gram, formulation, samples, segments: &mut segments, max_bytes };
    let solution = problem.solve()?;
    let decisions = if !settings.probabilities {
        Vec::new()
    } else if matches!(formulation, Formulation::Regression { .. }) {
        problem.held_out_decision_values(&solution, settings.seed)?
    } else {
        (0..count).map(|sample| solution.decision_value(sample)).collect()
    };
    let samples = problem.samples;
    // The cache is freed before the support vectors are copied, which lowers the peak memory.
    drop(segments);

    let calibration = samples
        .iter()
        .zip(decisions)
        .map(|(&Sample { target, weight, .. }, decision)| CalibrationSample {
            target,
            weight,
            decision,
        })
        .collect();
    let (support, coefficients) = (0..count)
        .map(|sample| (samples[sample].row, solution.coefficient(sample)))
        .filter(|&(_, coefficient)| coefficient != 0.0)
        .unzip();
    Ok((training.machine(&[support], vec![coefficients], vec![solution.summary]), calibration))
}
