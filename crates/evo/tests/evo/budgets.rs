//! Tests of budgets, cancelling, threads and the history.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use faultwise_evo::{AskTell, Bounded, Cancel, De, Optimizer, Progress, Seed, Stop};
use rayon::ThreadPoolBuilder;

use crate::{cube, for_each_optimizer, sphere};

/// An objective that is slow enough to be evaluated on several threads.
fn slow_sphere(point: &[f64]) -> f64 {
    thread::sleep(Duration::from_millis(2));
    sphere(point)
}

fn on_three_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(work)
}

#[test]
fn each_budget_gives_its_stop_reason() {
    let problem = Bounded::new(cube(4), sphere);
    for_each_optimizer!(|optimizer| {
        let best = optimizer().evaluations(77).minimize(&problem).unwrap();
        assert_eq!((best.evaluations, best.stop), (77, Stop::Evaluations));
        let best = optimizer().minimize(&problem).unwrap();
        assert_eq!((best.evaluations, best.stop), (8000, Stop::Evaluations));
        let best = optimizer().target(0.01).minimize(&problem).unwrap();
        assert!(best.stop == Stop::Target && best.value <= 0.01);
        assert!(best.history.iter().rev().skip(1).all(|earlier| earlier.value > 0.01));

        let mut run = optimizer().generations(3).time(Duration::MAX).start(&cube(4)).unwrap();
        assert_eq!(run.minimize(sphere).unwrap().stop, Stop::Iterations);
        assert_eq!((run.generations(), run.ask()), (3, None));
    });
}

#[test]
fn the_seed_can_be_a_u64_or_a_seed() {
    let problem = Bounded::new(cube(4), sphere);
    for_each_optimizer!(|optimizer| {
        let short_run = || optimizer().evaluations(20);
        let best = short_run().seed(7).minimize(&problem).unwrap();
        assert_eq!(short_run().seed(Seed(7)).minimize(&problem).unwrap(), best);
        assert_ne!(short_run().seed(Seed(7).derive(1)).minimize(&problem).unwrap(), best);
    });
}

#[test]
fn time_runs_out_inside_a_generation() {
    for_each_optimizer!(|optimizer| {
        let out_of_time = optimizer().population(500).time(Duration::ZERO);
        let best =
            on_three_threads(|| out_of_time.minimize(&Bounded::new(cube(4), slow_sphere)).unwrap());
        assert!(best.stop == Stop::Time && (1..=3).contains(&best.evaluations));
    });
}

#[test]
fn a_cancel_acts_inside_a_generation_and_loses_nothing() {
    for_each_optimizer!(|optimizer| {
        let optimizer = optimizer().population(100).evaluations(300);
        let cancel = Cancel::new();
        let calls = AtomicU64::new(0);
        let cancelling = |x: &[f64]| {
            if calls.fetch_add(1, Relaxed) >= 5 {
                cancel.cancel();
            }
            slow_sphere(x)
        };
        let mut run = optimizer.start(&cube(4)).unwrap();
        let partial = on_three_threads(|| run.minimize_with(cancelling, &cancel).unwrap());
        assert_eq!((partial.stop, partial.evaluations), (Stop::Cancelled, calls.into_inner()));
        assert!(partial.evaluations <= 8);
        assert_eq!(run.minimize(sphere), optimizer.minimize(&Bounded::new(cube(4), sphere)));
    });
}

#[test]
fn slow_objectives_use_threads_unless_forbidden_and_get_the_same_result() {
    for_each_optimizer!(|optimizer| {
        let run = |parallel| {
            let threads = Mutex::new(HashSet::new());
            let problem = Bounded::new(cube(4), |x| {
                threads.lock().unwrap().insert(thread::current().id());
                slow_sphere(x)
            });
            let optimizer = optimizer().population(20).evaluations(70).parallel(parallel);
            let best = on_three_threads(|| optimizer.minimize(&problem).unwrap());
            (best, threads.lock().unwrap().len())
        };
        let (serial, serial_threads) = run(false);
        let (parallel, parallel_threads) = run(true);
        assert_eq!((serial, serial_threads), (parallel, 1));
        assert!(parallel_threads > 1);
    });
}

#[test]
fn the_monitor_gets_a_report_for_each_generation() {
    let reports = Mutex::new(Vec::new());
    let monitor = |progress: &Progress| {
        assert_eq!((progress.unit, progress.total), ("generations", Some(9)));
        if progress.done > 0 {
            reports.lock().unwrap().push((progress.done, progress.value));
        }
        if progress.done < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let best =
        De::new().generations(9).minimize_with(&Bounded::new(cube(4), sphere), &monitor).unwrap();
    let mut reports = reports.into_inner().unwrap();
    reports.dedup();
    assert_eq!(reports, (1..=5).map(|done| (done, best.value_after(done))).collect::<Vec<_>>());
    assert_eq!((best.stop, best.evaluations), (Stop::Cancelled, 250));
}

#[test]
fn a_long_history_is_thinned_evenly() {
    let mut run = faultwise_evo::Ga::new()
        .population(2)
        .mutation_rate(1.0)
        .generations(50_000)
        .start(&cube(9))
        .unwrap();
    while let Some(points) = run.ask() {
        run.tell(&vec![-(run.generations() as f64); points.len()]).unwrap();
    }
    let best = run.minimum().unwrap();
    assert!((2048..=4096).contains(&best.history.len()));
    assert!(best.history.windows(2).all(|pair| pair[1].iteration - pair[0].iteration <= 16));
    assert_eq!(best.value_after(50_000), Some(-49_999.0));
}
