//! Training a classifier one-vs-one, with one binary machine for each pair of classes.
//!
//! The pairs are scheduled in rounds in which each class occurs at most once. The pairs of a round
//! run in parallel, and each can own the kernel caches of its two classes without a lock.

use faultwise_core::Sigmoid;
use faultwise_core::metrics::Predictions;
use rayon::prelude::*;

use super::dual::DualProblem;
use super::formulation::{Formulation, Margin, Sample};
use super::{Training, TrainingInput};
use crate::SvmError;
use crate::gram::{Gram, KernelEngine, Segment, with_engine};
use crate::machine::{Machine, class_pairs, pair_index};
use crate::report::SolutionSummary;

/// The C that is assumed for a nu-SVC when the precision is chosen. The true one is known only
/// later.
const ASSUMED_C_OF_NU_SVC: f64 = 30.0;

/// The training rows of one class.
pub(crate) struct ClassRows {
    /// The indices of the rows, in ascending order.
    pub(crate) rows: Vec<u32>,
    pub(crate) weight: f64,
}

/// The binary machine of one pair of classes.
struct PairModel {
    /// For each of the two classes, the row and coefficient of each support vector.
    support: [Vec<(u32, f64)>; 2],
    summary: SolutionSummary,
    sigmoid: Option<Sigmoid>,
}

/// Trains on the checked `input`. If it asks for probabilities, each pair gets a sigmoid.
pub(crate) fn train_pairs(
    input: TrainingInput<'_>,
    margin: Margin,
    classes: &[ClassRows],
) -> Result<(Machine, Option<Vec<Sigmoid>>), SvmError> {
    let samples_of = |class: &ClassRows| {
        let sample = |&row: &u32| Sample {
            row,
            target: 1.0,
            weight: class.weight * input.weight(row as usize),
        };
        class.rows.iter().map(sample).collect()
    };
    let classes: Vec<Vec<Sample>> = classes.iter().map(samples_of).collect();
    let max_weight = classes.iter().flatten().map(|sample| sample.weight).fold(0.0, f64::max);
    let max_coefficient = match margin {
        Margin::C(c) => max_weight * c,
        Margin::Nu(nu) => {
            check_nu_is_feasible(nu, &classes)?;
            max_weight * ASSUMED_C_OF_NU_SVC
        }
    };
    Training::run(input, |training| {
        let models = training.with_target_rows(|targets| {
            with_engine!(&training.engine(targets, max_coefficient)?, engine => {
                let gram = &training.gram(engine, targets);
                OneVsOne { training, gram, margin, classes: &classes }.train_all()
            })
        })?;
        let sigmoids = models.iter().map(|model| model.sigmoid).collect();
        Ok((assemble(training, classes.len(), models), sigmoids))
    })
}

/// The most unequal pair of classes limits nu to twice the smaller one's share of their weight.
fn check_nu_is_feasible(nu: f64, classes: &[Vec<Sample>]) -> Result<(), SvmError> {
    let weights = classes.iter().map(|class| class.iter().map(|sample| sample.weight).sum::<f64>());
    let lightest = weights.clone().fold(f64::INFINITY, f64::min);
    let heaviest = weights.fold(0.0, f64::max);
    let max = 2.0 * lightest / (lightest + heaviest);
    if nu > max * (1.0 + 1e-12) { Err(SvmError::InfeasibleNu { nu, max }) } else { Ok(()) }
}

struct OneVsOne<'a, E> {
    training: &'a Training<'a>,
    gram: &'a Gram<'a, E>,
    margin: Margin,
    classes: &'a [Vec<Sample>],
}

/// A pair of classes that is trained in the current round.
struct PairTask<'a, E: KernelEngine> {
    classes: [usize; 2],
    /// The segments of the two classes, if those are kept from one round to the next.
    segments: Option<[Segment<'a, E>; 2]>,
}

impl<'a, E: KernelEngine> OneVsOne<'a, E> {
    /// Trains all pairs, and returns them in the order of [`class_pairs`].
    fn train_all(&self) -> Result<Vec<PairModel>, SvmError> {
        let class_count = self.classes.len();
        let cache_bytes = self.training.input.settings.cache_bytes();
        let total_rows: usize = self.classes.iter().map(Vec::len).sum();
        let largest_class = self.classes.iter().map(Vec::len).max().unwrap_or(0);
        // Half of the cache keeps each class's segment between rounds, if it holds enough rows to
        // pay.
        let keep_segments = class_count > 2
            && cache_bytes / 2 / (size_of::<f32>() * total_rows) >= largest_class / 2;
        let threads = rayon::current_num_threads().min(class_count / 2);
        let bytes_per_thread = if keep_segments { cache_bytes / 2 } else { cache_bytes } / threads;

        let mut idle_segments: Vec<Option<Segment<'a, E>>> = (0..class_count)
            .map(|class| keep_segments.then(|| self.segment(class, cache_bytes / 2 / total_rows)))
            .collect();
        let mut models = Vec::new();
        for round in rounds(class_count).filter(|round| !round.is_empty()) {
            let mut tasks = Vec::new();
            for classes @ [first, second] in round {
                let segments = idle_segments[first].take().zip(idle_segments[second].take());
                tasks.push(PairTask { classes, segments: segments.map(Into::into) });
            }
            let tasks_per_thread = tasks.len().div_ceil(threads);
            let results: Vec<_> = tasks
                .par_chunks_mut(tasks_per_thread)
                .flat_map_iter(|tasks| {
                    tasks.iter_mut().map(|task| self.run_task(task, bytes_per_thread))
                })
                .collect();
            for (result, task) in results.into_iter().zip(tasks) {
                models.push((task.classes, result?));
                let Some(segments) = task.segments else { continue };
                for (class, mut segment) in task.classes.into_iter().zip(segments) {
                    segment.evict_non_members();
                    idle_segments[class] = Some(segment);
                }
            }
        }
        models.sort_unstable_by_key(|&(classes, _)| classes);
        Ok(models.into_iter().map(|(_, model)| model).collect())
    }

    fn segment(&self, class: usize, bytes_per_member: usize) -> Segment<'a, E> {
        let members: Vec<u32> = self.classes[class].iter().map(|sample| sample.row).collect();
        let max_bytes = bytes_per_member * members.len();
        Segment::new(self.gram, members, max_bytes)
    }

    fn run_task(
        &self,
        task: &mut PairTask<'a, E>,
        max_bytes: usize,
    ) -> Result<PairModel, SvmError> {
        if let Some(segments) = &mut task.segments {
            return self.train_pair(task.classes, segments, max_bytes);
        }
        let rows: usize = task.classes.iter().map(|&class| self.classes[class].len()).sum();
        let mut segments = task.classes.map(|class| self.segment(class, max_bytes / rows));
        self.train_pair(task.classes, &mut segments, max_bytes)
    }

    fn train_pair(
        &self,
        [first, second]: [usize; 2],
        segments: &mut [Segment<'a, E>],
        max_bytes: usize,
    ) -> Result<PairModel, SvmError> {
        let Self { training, gram, .. } = *self;
        let negatives =
            self.classes[second].iter().map(|&sample| Sample { target: -1.0, ..sample });
        let samples = self.classes[first].iter().copied().chain(negatives).collect();
        let formulation = Formulation::Classification(self.margin);
        let mut problem = DualProblem { training, gram, formulation, samples, segments, max_bytes };
        let solution = problem.solve()?;

        let settings = training.input.settings;
        let mut sigmoid = None;
        if settings.probabilities {
            let seed = settings.seed.derive(pair_index(self.classes.len(), first, second) as u64);
            let decisions = problem.held_out_decision_values(&solution, seed)?;
            // Without the class weights, the sigmoid would move the boundary back to the rare class.
            let weight = |sample: &Sample| {
                if settings.follows_libsvm {
                    training.input.weight(sample.row as usize)
                } else {
                    sample.weight
                }
            };
            let weights: Vec<f64> = problem.samples.iter().map(weight).collect();
            let is_first: Vec<bool> =
                problem.samples.iter().map(|sample| sample.target > 0.0).collect();
            sigmoid =
                Some(Sigmoid::fit(&Predictions::new(&decisions, &is_first).weighted(&weights))?);
        }

        let positives = self.classes[first].len();
        let support = [0..positives, positives..problem.samples.len()].map(|class_samples| {
            class_samples
                .map(|sample| (problem.samples[sample].row, solution.coefficient(sample)))
                .filter(|&(_, coefficient)| coefficient != 0.0)
                .collect()
        });
        Ok(PairModel { support, summary: solution.summary, sigmoid })
    }
}

/// Round `r` pairs the classes whose indices add up to `r`, modulo the number of classes.
fn rounds(class_count: usize) -> impl Iterator<Item = Vec<[usize; 2]>> {
    (0..class_count).map(move |round| {
        (0..class_count)
            .map(|first| [first, (round + class_count - first) % class_count])
            .filter(|[first, second]| first < second)
            .collect()
    })
}

/// Combines the pairs' models in LIBSVM's layout, in which they share their support vectors.
fn assemble(training: &Training<'_>, class_count: usize, models: Vec<PairModel>) -> Machine {
    let mut support_by_class = vec![Vec::new(); class_count];
    for ((first, second), model) in class_pairs(class_count).zip(&models) {
        for (class, vectors) in [first, second].into_iter().zip(&model.support) {
            support_by_class[class].extend(vectors.iter().map(|&(row, _)| row));
        }
    }

    let mut vector_of_row = vec![0; training.input.inputs.rows()];
    let mut vector_count = 0;
    for rows in &mut support_by_class {
        rows.sort_unstable();
        rows.dedup();
        for &row in rows.iter() {
            vector_of_row[row as usize] = vector_count;
            vector_count += 1;
        }
    }

    // List `r` holds each vector's coefficient against the `r`-th of the classes other than its
    // own.
    let mut coefficients = vec![vec![0.0; vector_count]; class_count - 1];
    for ((first, second), model) in class_pairs(class_count).zip(&models) {
        for (list, vectors) in [second - 1, first].into_iter().zip(&model.support) {
            for &(row, coefficient) in vectors {
                coefficients[list][vector_of_row[row as usize]] = coefficient;
            }
        }
    }
    let summaries = models.into_iter().map(|model| model.summary).collect();
    training.machine(&support_by_class, coefficients, summaries)
}
