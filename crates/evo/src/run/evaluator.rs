//! Evaluates a generation in one loop or in parallel, depending on how long the previous one took.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A generation that is expected to take less than this runs on the calling thread without
/// interruption, because waking other threads would cost more than it saves.
const MIN_PARALLEL_WORK: Duration = Duration::from_micros(200);
/// Threads take about this much work from the queue at a time.
const CHUNK_WORK: Duration = Duration::from_micros(10);
/// Each thread reports progress at this interval.
const REPORT_INTERVAL: Duration = Duration::from_millis(1);

/// Calls the objective, and keeps track of how long it takes.
#[derive(Debug)]
pub(super) struct Evaluator {
    parallel: bool,
    /// The estimated time of one evaluation. Until it is measured, the objective is assumed to be
    /// slow: if that is wrong it costs microseconds, while the opposite mistake could cost hours.
    nanos_per_evaluation: u64,
    values: Vec<f64>,
}

impl Evaluator {
    pub(super) fn new(parallel: bool) -> Self {
        Self { parallel, nanos_per_evaluation: u64::MAX, values: Vec::new() }
    }

    /// Returns the values of `members`, and whether `report` asked to stop. After such a request or
    /// the `deadline`, the values cover only a prefix of the members, but always at least one.
    pub(super) fn evaluate(
        &mut self,
        members: &[usize],
        objective: impl Fn(usize) -> f64 + Sync,
        report: impl Fn(usize) -> ControlFlow<()> + Sync,
        deadline: Option<Instant>,
    ) -> (&[f64], bool) {
        self.values.resize(members.len(), f64::NAN);
        let fill = |members: &[usize], values: &mut [f64]| {
            for (&member, slot) in members.iter().zip(values) {
                *slot = objective(member);
            }
        };
        let expected = self.nanos_per_evaluation.saturating_mul(members.len() as u64);
        let (work_nanos, cancelled) = if expected < nanoseconds(MIN_PARALLEL_WORK) {
            let start = Instant::now();
            fill(members, &mut self.values);
            (nanoseconds(start.elapsed()), false)
        } else {
            self.evaluate_in_chunks(members, &fill, &report, deadline)
        };
        // The estimate at most halves each time, because a slow objective may fail quickly on some
        // points.
        let floor =
            if self.nanos_per_evaluation == u64::MAX { 0 } else { self.nanos_per_evaluation / 2 };
        self.nanos_per_evaluation = (work_nanos / self.values.len() as u64).max(floor);
        (&self.values, cancelled)
    }

    /// Lets threads take chunks from a queue, in order. Returns the total working time in
    /// nanoseconds, and whether `report` asked to stop.
    fn evaluate_in_chunks(
        &mut self,
        members: &[usize],
        fill: &(dyn Fn(&[usize], &mut [f64]) + Sync),
        report: &(dyn Fn(usize) -> ControlFlow<()> + Sync),
        deadline: Option<Instant>,
    ) -> (u64, bool) {
        let chunk_size =
            (nanoseconds(CHUNK_WORK) / self.nanos_per_evaluation.max(1)).max(1) as usize;
        let chunks = members.chunks(chunk_size).zip(self.values.chunks_mut(chunk_size));
        let threads =
            if self.parallel { rayon::current_num_threads().min(chunks.len()) } else { 1 };
        let queue = Mutex::new(chunks);
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let done = AtomicUsize::new(0);
        let work_nanos = AtomicU64::new(0);
        let halted = AtomicBool::new(false);
        let cancelled = AtomicBool::new(false);
        let worker = || {
            let start = Instant::now();
            let mut now = start;
            let mut reported = start;
            while !halted.load(Relaxed)
                && let Some((members, values)) = next()
            {
                fill(members, values);
                let done = done.fetch_add(members.len(), Relaxed) + members.len();
                now = Instant::now();
                if now - reported >= REPORT_INTERVAL {
                    reported = now;
                    cancelled.fetch_or(report(done).is_break(), Relaxed);
                }
                if cancelled.load(Relaxed) || deadline.is_some_and(|deadline| now >= deadline) {
                    halted.store(true, Relaxed);
                }
            }
            work_nanos.fetch_add(nanoseconds(now - start), Relaxed);
        };
        if threads > 1 {
            rayon::in_place_scope(|scope| {
                for _ in 1..threads {
                    scope.spawn(|_| worker());
                }
                worker();
            });
        } else {
            worker();
        }
        self.values.truncate(done.into_inner());
        (work_nanos.into_inner(), cancelled.into_inner())
    }
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}
