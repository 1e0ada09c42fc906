//! Evaluates a generation in the way that the cost of the last one suggests.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A generation with less work than this is not worth waking a thread for, nor interrupting.
const QUICK_GENERATION: Duration = Duration::from_micros(200);
/// Threads take about this much work at a time.
const CHUNK: Duration = Duration::from_micros(10);
/// A thread reports after this much work.
const REPORT_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Debug)]
pub(super) struct Evaluator {
    parallel: bool,
    /// Nanoseconds for one evaluation. Until it is measured, an objective is taken to be slow:
    /// being wrong about that costs microseconds, and the opposite could cost hours.
    cost: u64,
    values: Vec<f64>,
}

impl Evaluator {
    pub(super) fn new(parallel: bool) -> Self {
        Self { parallel, cost: u64::MAX, values: Vec::new() }
    }

    /// The values of `members`, and whether `report` asked to stop. That, or the `deadline`, can
    /// cut the work short: the values are then those of the first members, and of at least one.
    pub(super) fn evaluate(
        &mut self,
        members: &[usize],
        value: impl Fn(usize) -> f64 + Sync,
        report: impl Fn(usize) -> ControlFlow<()> + Sync,
        deadline: Option<Instant>,
    ) -> (&[f64], bool) {
        self.values.resize(members.len(), f64::NAN);
        let fill = |members: &[usize], values: &mut [f64]| {
            members.iter().zip(values).for_each(|(&member, slot)| *slot = value(member));
        };
        let expected = self.cost.saturating_mul(members.len() as u64);
        let (work, cancelled) = if expected < nanoseconds(QUICK_GENERATION) {
            let start = Instant::now();
            fill(members, &mut self.values);
            (nanoseconds(start.elapsed()), false)
        } else {
            self.share_out(members, &fill, &report, deadline)
        };
        // The estimate falls slowly, since a slow objective may be quick to fail.
        let remembered = if self.cost == u64::MAX { 0 } else { self.cost / 2 };
        self.cost = (work / self.values.len() as u64).max(remembered);
        (&self.values, cancelled)
    }

    /// Lets threads take chunks in order. Returns the nanoseconds worked, and whether cancelled.
    fn share_out(
        &mut self,
        members: &[usize],
        fill: &(dyn Fn(&[usize], &mut [f64]) + Sync),
        report: &(dyn Fn(usize) -> ControlFlow<()> + Sync),
        deadline: Option<Instant>,
    ) -> (u64, bool) {
        let size = (nanoseconds(CHUNK) / self.cost.max(1)).max(1) as usize;
        let chunks = members.chunks(size).zip(self.values.chunks_mut(size));
        let threads =
            if self.parallel { rayon::current_num_threads().min(chunks.len()) } else { 1 };
        let queue = Mutex::new(chunks);
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let (done, work) = (AtomicUsize::new(0), AtomicU64::new(0));
        let (halted, cancelled) = (AtomicBool::new(false), AtomicBool::new(false));
        let worker = || {
            let start = Instant::now();
            let (mut now, mut reported) = (start, start);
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
                if cancelled.load(Relaxed) || deadline.is_some_and(|end| now >= end) {
                    halted.store(true, Relaxed);
                }
            }
            work.fetch_add(nanoseconds(now - start), Relaxed);
        };
        if threads > 1 {
            rayon::in_place_scope(|scope| {
                (1..threads).for_each(|_| scope.spawn(|_| worker()));
                worker();
            });
        } else {
            worker();
        }
        self.values.truncate(done.into_inner());
        (work.into_inner(), cancelled.into_inner())
    }
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}
