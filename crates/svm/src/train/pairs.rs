//! Training a classifier: one machine for each pair of classes.

use rayon::prelude::*;

use super::dual::{Case, Formulation, Margin, Problem};
use super::{Job, Judged, Training};
use crate::SvmError;
use crate::gram::{Engine, Gram, Segment, with_engine};
use crate::machine::{Machine, pair_number, pairs};
use crate::probability::Sigmoid;
use crate::report::Solved;

/// The C that a nu is taken for in choosing the precision, since the true one is known only later.
const NU_AS_C: f64 = 30.0;

/// What is kept of one pair's solution.
struct Trained {
    /// The support vectors of each class, by row, with their coefficients.
    support: [Vec<(u32, f64)>; 2],
    solved: Solved,
    sigmoid: Option<Sigmoid>,
}

/// Trains on the checked `job`. Each of the `classes` has its rows, rising, and its weight.
pub(crate) fn train_pairs(
    job: Job<'_>,
    margin: Margin,
    classes: &[(Vec<u32>, f64)],
) -> Result<(Machine, Option<Vec<Sigmoid>>), SvmError> {
    let training = Training::new(job)?;
    let cases = |(rows, weight): &(Vec<u32>, f64)| {
        let case =
            |&row: &u32| Case { row, target: 1.0, weight: weight * job.weight(row as usize) };
        rows.iter().map(case).collect()
    };
    let classes: Vec<Vec<Case>> = classes.iter().map(cases).collect();
    let heaviest = classes.iter().flatten().map(|case| case.weight).fold(0.0, f64::max);
    let largest = match margin {
        Margin::C(c) => heaviest * c,
        Margin::Nu(nu) => check_feasible(nu, &classes).map(|()| heaviest * NU_AS_C)?,
    };
    let trained = training.with_targets(|targets| {
        with_engine!(&training.engine(targets, largest)?, engine => {
            let gram = &training.gram(engine, targets);
            Tournament { training: &training, gram, margin, classes: &classes }.run()
        })
    })?;
    let sigmoids = trained.iter().map(|pair| pair.sigmoid).collect();
    Ok((assemble(&training, classes.len(), trained), sigmoids))
}

fn check_feasible(nu: f64, classes: &[Vec<Case>]) -> Result<(), SvmError> {
    let sizes = classes.iter().map(|cases| cases.iter().map(|case| case.weight).sum::<f64>());
    let (least, greatest) =
        (sizes.clone().fold(f64::INFINITY, f64::min), sizes.fold(0.0, f64::max));
    let most = 2.0 * least / (least + greatest);
    if nu > most * (1.0 + 1e-12) { Err(SvmError::InfeasibleNu { nu, most }) } else { Ok(()) }
}

/// Plays every class against every other, in rounds in which each plays once. A pair can thus own
/// the caches of its two classes without a lock.
struct Tournament<'a, E> {
    training: &'a Training<'a>,
    gram: &'a Gram<'a, E>,
    margin: Margin,
    classes: &'a [Vec<Case>],
}

/// Two classes, with their segments if those are kept from round to round.
type Game<'a, E> = ([usize; 2], Option<[Segment<'a, E>; 2]>);

impl<'a, E: Engine> Tournament<'a, E> {
    /// The pairs, in the order of [`pairs`].
    fn run(&self) -> Result<Vec<Trained>, SvmError> {
        let (count, bytes) = (self.classes.len(), self.training.job.settings.cache_bytes());
        let rows: usize = self.classes.iter().map(Vec::len).sum();
        let largest = self.classes.iter().map(Vec::len).max().unwrap_or(0);
        // Spread over all classes, a small cache would hold too few rows of each to be of use.
        let shared = count > 2 && bytes / 2 / (4 * rows) >= largest / 2;
        let tables = rayon::current_num_threads().min(count / 2);
        let table_bytes = if shared { bytes / 2 } else { bytes } / tables;
        let segment = |class: usize, row_bytes: usize| {
            let members: Vec<u32> = self.classes[class].iter().map(|case| case.row).collect();
            let size = members.len();
            Segment::new(self.gram, members, row_bytes * size)
        };
        let play = |(pair, kept): &mut Game<'a, E>| match kept {
            Some(segments) => self.play(*pair, segments, table_bytes),
            None => {
                let rows: usize = pair.iter().map(|&class| self.classes[class].len()).sum();
                self.play(
                    *pair,
                    &mut pair.map(|class| segment(class, table_bytes / rows)),
                    table_bytes,
                )
            }
        };

        let mut waiting: Vec<_> =
            (0..count).map(|class| shared.then(|| segment(class, bytes / 2 / rows))).collect();
        let mut trained = Vec::new();
        for round in rounds(count).filter(|round| !round.is_empty()) {
            let game = |[a, b]: [usize; 2]| {
                ([a, b], waiting[a].take().zip(waiting[b].take()).map(Into::into))
            };
            let mut games: Vec<Game<'a, E>> = round.into_iter().map(game).collect();
            let each = games.len().div_ceil(tables);
            let played =
                games.par_chunks_mut(each).flat_map_iter(|games| games.iter_mut().map(play));
            for (result, (pair, kept)) in played.collect::<Vec<_>>().into_iter().zip(games) {
                trained.push((pair, result?));
                for (class, mut segment) in pair.into_iter().zip(kept.into_iter().flatten()) {
                    segment.forget_strangers();
                    waiting[class] = Some(segment);
                }
            }
        }
        trained.sort_unstable_by_key(|&(pair, _)| pair);
        Ok(trained.into_iter().map(|(_, trained)| trained).collect())
    }

    fn play(
        &self,
        [first, second]: [usize; 2],
        segments: &mut [Segment<'a, E>],
        bytes: usize,
    ) -> Result<Trained, SvmError> {
        let Self { training, gram, .. } = *self;
        let below = self.classes[second].iter().map(|&case| Case { target: -1.0, ..case });
        let cases: Vec<Case> = self.classes[first].iter().copied().chain(below).collect();
        let formulation = Formulation::Classes(self.margin);
        let mut problem = Problem { training, gram, formulation, cases, segments, bytes };
        let solution = problem.solve()?;

        let (settings, mut sigmoid) = (training.job.settings, None);
        if settings.probabilities {
            let seed = settings.seed.derive(pair_number(self.classes.len(), first, second) as u64);
            let decisions = problem.held_out_decisions(&solution, seed)?;
            // Class weights move the boundary, but say nothing of how common a class is.
            let judged = problem.cases.iter().zip(decisions).map(|(case, decision)| Judged {
                target: case.target,
                weight: training.job.weight(case.row as usize),
                decision,
            });
            sigmoid = Some(Sigmoid::fit(&judged.collect::<Vec<_>>()));
        }
        let split = self.classes[first].len();
        let support = [0..split, split..problem.cases.len()].map(|cases| {
            let all = cases.map(|case| (problem.cases[case].row, solution.coefficient(case)));
            all.filter(|&(_, coefficient)| coefficient != 0.0).collect()
        });
        Ok(Trained { support, solved: solution.solved, sigmoid })
    }
}

/// Round `r` pairs the classes whose numbers add up to `r`, modulo their count.
fn rounds(count: usize) -> impl Iterator<Item = Vec<[usize; 2]>> {
    (0..count).map(move |round| {
        let pairs = (0..count).map(|first| [first, (round + count - first) % count]);
        pairs.filter(|[first, second]| first < second).collect()
    })
}

fn assemble(training: &Training<'_>, count: usize, trained: Vec<Trained>) -> Machine {
    let sides = || {
        pairs(count).zip(&trained).flat_map(|((first, second), pair)| {
            [(first, second - 1, &pair.support[0]), (second, first, &pair.support[1])]
        })
    };
    let mut support = vec![Vec::new(); count];
    sides().for_each(|(class, _, vectors)| {
        support[class].extend(vectors.iter().map(|vector| vector.0))
    });
    let mut positions = vec![0; training.job.inputs.rows()];
    let mut total = 0;
    for rows in &mut support {
        rows.sort_unstable();
        rows.dedup();
        rows.iter().zip(total..).for_each(|(&row, position)| positions[row as usize] = position);
        total += rows.len();
    }
    let mut coefficients = vec![vec![0.0; total]; count - 1];
    for (_, rival, vectors) in sides() {
        vectors
            .iter()
            .for_each(|&(row, value)| coefficients[rival][positions[row as usize]] = value);
    }
    training.machine(&support, coefficients, trained.into_iter().map(|pair| pair.solved).collect())
}
