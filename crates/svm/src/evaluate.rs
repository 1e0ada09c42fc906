//! Decision values: a batch of inputs against one block of support vectors after another.

use faultwise_math::product::multiply_rows;
use faultwise_math::{Float, InputView, Matrix};
use rayon::prelude::*;

use crate::gram::{AnyEngine, Engine, WORK_PER_THREAD, with_engine};
use crate::machine::Machine;
use crate::source::Source;
use crate::{Kernel, SvmError};

/// Inputs in `f32` are worked on in `f32`, if that moves a decision value by less than this.
const SINGLE_ERROR: f64 = 1e-2;
/// The most decision values that a thread holds at a time.
const MAX_HELD: usize = 1 << 20;

/// Makes a row's results of its decision values.
pub(crate) type Reduce<'a> = dyn Fn(&[f64], &mut [f64]) + Sync + 'a;

pub(crate) trait Evaluator: Send + Sync {
    /// Fills `results`, which has `width` numbers for each row of `inputs`.
    fn run(
        &self,
        inputs: &dyn Source,
        width: usize,
        reduce: &Reduce<'_>,
        results: &mut [f64],
    ) -> Result<(), SvmError>;
}

/// A block of vectors. Row `r` of the coefficients adds to the decision value `outputs[r]`.
struct Part<E: Engine> {
    block: E::Block,
    coefficients: Matrix<E::Float>,
    outputs: Vec<usize>,
}

struct Parts<E: Engine> {
    engine: E,
    parts: Vec<Part<E>>,
    rho: Vec<f64>,
}

pub(crate) fn prepare(machine: &Machine, single: bool) -> Result<Box<dyn Evaluator>, SvmError> {
    let (count, allowed) = (machine.rho.len(), if single { SINGLE_ERROR } else { 0.0 });
    let vectors = &InputView::Sparse(&machine.vectors);
    // A linear machine needs one vector for each decision value, unless its own are fewer.
    let linear = machine.kernel == Kernel::Linear && count < machine.vectors.rows();
    if let Some(summed) = linear.then(|| machine.summed_vectors()).flatten() {
        let sums = &InputView::Sparse(&summed);
        let all: Vec<u32> = (0..count as u32).collect();
        // The vectors decide the layout, being as sparse as the inputs will be.
        return with_engine!(AnyEngine::new(&machine.kernel, vectors, 0.0)?, engine => {
            let part = |rows: &[u32]| Part {
                block: engine.block(sums, rows),
                coefficients: Matrix::from_fn(rows.len(), rows.len(), |row, column| (row == column).into()),
                outputs: rows.iter().map(|&row| row as usize).collect(),
            };
            let parts = all.chunks(16).map(part).collect();
            Ok(Box::new(Parts { engine, parts, rho: machine.rho.clone() }))
        });
    }

    let squares: f64 = machine.coefficients.iter().flatten().map(|value| value * value).sum();
    let length = (squares / count as f64).sqrt().max(1.0);
    with_engine!(AnyEngine::new(&machine.kernel, vectors, allowed / length)?, engine => {
        let (mut parts, width) = (Vec::new(), engine.profile().block_rows);
        for (group, outputs) in machine.groups() {
            for first in group.clone().step_by(width) {
                let rows: Vec<u32> = (first as u32..group.end.min(first + width) as u32).collect();
                let coefficient = |list: usize, at: usize| Float::of(machine.coefficients[list][first + at]);
                let coefficients = Matrix::from_fn(outputs.len(), rows.len(), coefficient);
                parts.push(Part { block: engine.block(vectors, &rows), coefficients, outputs: outputs.clone() });
            }
        }
        Ok(Box::new(Parts { engine, parts, rho: machine.rho.clone() }))
    })
}

/// What one thread works in.
struct Room<E: Engine> {
    batch: E::Batch,
    tile: Matrix<E::Float>,
    sums: Matrix<E::Float>,
    decisions: Vec<f64>,
}

impl<E: Engine> Parts<E> {
    fn room(&self, rows: usize) -> Room<E> {
        let shapes = self.parts.iter().map(|part| part.coefficients.view());
        let (lists, width) =
            shapes.fold((1, 1), |(a, b), it| (it.rows().max(a), it.columns().max(b)));
        Room {
            batch: E::Batch::default(),
            tile: Matrix::zeros(rows, width),
            sums: Matrix::zeros(rows, lists),
            decisions: Vec::new(),
        }
    }

    /// Leaves the decision values of these rows in the room.
    fn decide(&self, inputs: &dyn Source, rows: &[u32], room: &mut Room<E>) {
        self.engine.load(inputs, rows, &mut room.batch);
        let height = rows.len();
        room.decisions.clear();
        (0..height).for_each(|_| room.decisions.extend(self.rho.iter().map(|rho| -rho)));
        for Part { block, coefficients, outputs } in &self.parts {
            let coefficients = coefficients.view();
            let mut tile =
                room.tile.view_mut().row_range(0..height).narrowed(coefficients.columns());
            let mut sums = room.sums.view_mut().row_range(0..height).narrowed(outputs.len());
            self.engine.fill(&room.batch, block, tile.reborrow());
            multiply_rows(tile.view(), coefficients, false, sums.reborrow());
            for (row, decisions) in room.decisions.chunks_exact_mut(self.rho.len()).enumerate() {
                outputs
                    .iter()
                    .zip(sums.row(row))
                    .for_each(|(&output, sum)| decisions[output] += sum.widen());
            }
        }
    }
}

impl<E: Engine> Evaluator for Parts<E> {
    fn run(
        &self,
        inputs: &dyn Source,
        width: usize,
        reduce: &Reduce<'_>,
        results: &mut [f64],
    ) -> Result<(), SvmError> {
        let profile = self.engine.profile();
        let height = profile.batch_rows.min(inputs.rows()).min(MAX_HELD / self.rho.len()).max(1);
        let vectors: usize = self.parts.iter().map(|part| part.coefficients.view().columns()).sum();
        let batch_time = profile.nanoseconds * (height * (vectors + 64)) as f64;
        let batches = results.par_chunks_mut(height * width).enumerate();
        let overflowed =
            batches.with_min_len((WORK_PER_THREAD / batch_time) as usize + 1).map_init(
                || self.room(height),
                |room, (index, results)| {
                    let rows = index * height..index * height + results.len() / width;
                    self.decide(
                        inputs,
                        &rows.clone().map(|row| row as u32).collect::<Vec<_>>(),
                        room,
                    );
                    let decisions = room.decisions.chunks_exact(self.rho.len());
                    for ((row, decisions), results) in
                        rows.zip(decisions).zip(results.chunks_exact_mut(width))
                    {
                        if !decisions.iter().fold(true, |finite, value| finite & value.is_finite())
                        {
                            return Some(row);
                        }
                        reduce(decisions, results);
                    }
                    None
                },
            );
        overflowed.flatten_iter().min().map_or(Ok(()), |row| Err(SvmError::OutputOverflow { row }))
    }
}
