//! Tests of the leak verdict, the time to exhaustion and the advice to restart.

use approx::assert_relative_eq;
use faultwise_aging::read::Reader;
use faultwise_aging::strategies::{self, Kind, Process};
use faultwise_aging::{Assessment, Check, Reason, Seed, Series, SeriesError, Verdict};
use faultwise_core::strategies::seeded;
use proptest::prelude::*;

use crate::{fixture, public, recorded};

fn assess(series: &Series) -> Assessment {
    Check::new().assess(series).unwrap()
}

/// Returns 600 samples, a second apart, of a function whose argument runs from 0 to 1.
fn shaped(megabytes: impl Fn(f64) -> f64) -> Series {
    Series::evenly_spaced((0..600).map(|second| 1e6 * megabytes(f64::from(second) / 600.0)))
        .unwrap()
}

/// Maps each sample's time and size through `change`, and drops those for which it gives `None`.
fn mapped(series: &Series, change: impl Fn(f64, f64) -> Option<(f64, f64)>) -> Series {
    Series::new(series.samples().iter().filter_map(|s| change(s.seconds, s.bytes))).unwrap()
}

#[test]
fn simple_shapes_get_the_expected_reasons() {
    let sawtooth = |x: f64, teeth: f64| (x * teeth + 1e-9).fract();
    let cases: [(Reason, &dyn Fn(f64) -> f64); 15] = [
        (Reason::Flat, &|_| 100.0),
        (Reason::Flat, &|x| 200.0 - 100.0 * x),
        (Reason::Flat, &|x| 100.0 + 300.0 * sawtooth(x, 12.0)),
        (Reason::Flat, &|x| 100.0 + 30.0 * (x * 40.0).sin()),
        (Reason::Settled, &|x| 100.0 + 300.0 * x.min(0.45)),
        (Reason::Shifted, &|x| if x < 0.6 { 100.0 } else { 200.0 }),
        (Reason::Rising, &|x| 100.0 + 100.0 * x + 300.0 * sawtooth(x, 12.0)),
        (Reason::Rising, &|x| 100.0 + 300.0 * (x - 0.7).max(0.0)),
        (Reason::Creeping, &|x| 500.0 + 12.0 * x),
        (Reason::Creeping, &|x| 500.0 * (20.0 * x).min(1.0) + 40.0 * x + 100.0 * sawtooth(x, 30.0)),
        (Reason::SlightCreep, &|x| 500.0 * (20.0 * x).min(1.0) + 12.0 * x),
        (Reason::RecentRise, &|x| if x < 0.9 { 100.0 } else { 200.0 }),
        (Reason::CollectionsOrRestarts, &|x| 100.0 + 300.0 * sawtooth(x, 3.0)),
        (Reason::SettlesInEachRun { runs: 3 }, &|x| 10.0 + 900.0 * sawtooth(x, 3.0).min(0.1)),
        (Reason::RisingInEachRun { runs: 3 }, &|x| {
            10.0 + 900.0 * sawtooth(x, 3.0).min(0.1) + 200.0 * sawtooth(x, 3.0)
        }),
    ];
    let reasons = cases.map(|(_, shape)| assess(&shaped(shape)).reason);
    assert_eq!(reasons, cases.map(|(reason, _)| reason));
}

#[test]
fn simulated_processes_are_mostly_decided_and_rarely_misjudged() {
    let tally = |kind: Kind| {
        let verdicts: Vec<Verdict> = (0..100)
            .map(|seed| assess(&Process::simulate(kind, Seed(seed)).series).verdict)
            .collect();
        let count = |verdict| verdicts.iter().filter(|&&other| other == verdict).count();
        let (right, wrong) = if kind.leaks() {
            (Verdict::Leak, Verdict::Healthy)
        } else {
            (Verdict::Healthy, Verdict::Leak)
        };
        (kind, count(right), count(wrong))
    };
    let tallies = Kind::ALL.map(tally);
    assert!(tallies.iter().all(|&(_, right, wrong)| right >= 90 && wrong <= 5), "{tallies:?}");
}

#[test]
fn noise_alone_is_not_reported_as_a_step() {
    for seed in 0..30 {
        let noise = |index: u64| {
            500.0
                + (0..6).map(|part| Seed(seed).derive(6 * index + part).0 % 21).sum::<u64>() as f64
        };
        let reason = assess(&Series::evenly_spaced((0..2000).map(noise)).unwrap()).reason;
        assert!(matches!(reason, Reason::Flat | Reason::Settled), "{seed}: {reason}");
    }
}

#[test]
fn a_steady_leak_gives_its_rate_its_end_and_timely_advice() {
    let series = shaped(|x| 100.0 + 600.0 * x);
    let assessment = Check::new().limit(1000e6).assess(&series).unwrap();
    let exhaustion = assessment.exhaustion.unwrap();
    assert_relative_eq!(assessment.bytes_per_second, 1e6, max_relative = 1e-4);
    assert_relative_eq!(exhaustion.seconds, 301.0, max_relative = 1e-4);
    assert!(exhaustion.low > 200.0 && exhaustion.high < 450.0);

    let restart = |check: Check| check.assess(&series).unwrap().restart_now;
    assert_eq!(restart(Check::new()), None);
    assert_eq!(restart(Check::new().limit(1000e6)), Some(false));
    assert_eq!(restart(Check::new().limit(1000e6).notice(300.0)), Some(true));
    assert_eq!(restart(Check::new().limit(750e6)), Some(true));
    assert_eq!(Check::new().limit(500e6).assess(&series).unwrap().exhaustion.unwrap().seconds, 0.0);
}

#[test]
fn the_book_shop_leaks_at_its_injected_rate() {
    for file in ["bookshop.csv", "bookshop_mean120.csv"] {
        let assessment = assess(&recorded(file));
        assert_eq!(assessment.verdict, Verdict::Leak);
        assert_relative_eq!(assessment.bytes_per_second, 21_400.0, max_relative = 0.1);
    }
}

#[test]
fn a_level_at_the_limit_is_never_healthy() {
    let reason = |series: Series| Check::new().limit(400e6).assess(&series).unwrap().reason;
    assert_eq!(reason(shaped(|x| 100.0 + 900.0 * x.min(1.0 / 3.0))), Reason::RoseToLimit);
    assert_eq!(reason(shaped(|_| 399.0)), Reason::AtLimit);
}

#[test]
fn a_pause_with_little_room_is_unsure_and_keeps_its_time_left() {
    let paused = shaped(|x| 100.0 + 600.0 * x.min(0.5));
    let within = |limit: f64| Check::new().limit(limit).assess(&paused).unwrap();
    let roomy = within(800e6);
    let tight = within(500e6);
    assert_eq!((roomy.reason, roomy.exhaustion), (Reason::Settled, None));
    assert_eq!((tight.reason, tight.verdict), (Reason::LittleRoom, Verdict::Unsure));
    assert_eq!(tight.restart_now, Some(false));
    let end = tight.exhaustion.unwrap();
    assert!(end.seconds < paused.span() && end.high > 10.0 * paused.span(), "{end:?}");

    let warmed_up = shaped(|x| 100.0 + 3000.0 * x.min(0.1));
    assert_eq!(Check::new().limit(500e6).assess(&warmed_up).unwrap().verdict, Verdict::Healthy);
}

#[test]
fn gaps_glitches_and_a_shutdown_hide_no_leak() {
    let leak = shaped(|x| 100.0 + 100.0 * x);
    type Damage = dyn Fn(f64, f64) -> Option<(f64, f64)>;
    let damages: [&Damage; 6] = [
        &|t, y| (!(200.0..400.0).contains(&t)).then_some((t, y)),
        &|t, y| Some(((t / 3.0).floor(), y)),
        &|t, y| Some((t, if (500.0..520.0).contains(&t) { 0.0 } else { y })),
        &|t, y| Some((t, if t == 570.0 { 5e6 } else { y })),
        &|t, y| Some((t, if t == 200.0 { 5e9 } else { y })),
        &|t, y| Some((t, if t > 597.0 { y / (t - 596.0) } else { y })),
    ];
    for damage in damages {
        assert_eq!(assess(&mapped(&leak, damage)).verdict, Verdict::Leak);
    }
    let resumed = mapped(&leak, |t, _| Some(if t < 300.0 { (t, 1e8) } else { (t + 1e4, 2e8) }));
    assert_eq!(assess(&resumed).verdict, Verdict::Healthy);
}

#[test]
fn too_few_samples_are_unsure_and_bad_input_is_an_error() {
    for found in [0, 1, 19] {
        let assessment = assess(&shaped(|x| 1.0 + x).prefix(found));
        assert_eq!(assessment.reason, Reason::TooFewSamples { found, needed: 20 });
        assert_eq!((assessment.verdict, assessment.exhaustion), (Verdict::Unsure, None));
    }
    assert_eq!(assess(&mapped(&shaped(|x| 1.0 + x), |_, y| Some((5.0, y)))).reason, Reason::NoTime);
    assert_eq!(Check::new().limit(0.0).tracker().unwrap_err().name, "limit");
    assert_eq!(Check::new().notice(f64::NAN).tracker().unwrap_err().name, "notice");

    let mut tracker = Check::new().tracker().unwrap();
    tracker.push(2.0, 1.0).unwrap();
    assert!(matches!(tracker.push(1.0, 1.0), Err(SeriesError::OutOfOrder { index: 1, .. })));
    assert!(matches!(tracker.push(3.0, f64::NAN), Err(SeriesError::NotFinite { .. })));
    assert_eq!(tracker.sample_count(), 1);
}

#[test]
fn a_tracker_keeps_few_samples_and_all_extremes() {
    let mut tracker = Check::new().tracker().unwrap();
    for second in 0..100_001 {
        tracker
            .push(f64::from(second), if second == 777 { 1.0 } else { 5.0 + f64::from(second % 3) })
            .unwrap();
        assert!(second > 4095 || tracker.outline().len() == second as usize + 1);
    }
    let outline = tracker.outline();
    assert!(outline.len() <= 4096 && outline.is_sorted_by_key(|sample| sample.seconds));
    assert!(outline.iter().any(|sample| (sample.seconds, sample.bytes) == (777.0, 1.0)));
}

#[test]
fn scaling_a_recorded_run_scales_its_answers() {
    let index = std::fs::read_to_string(fixture("runs/index.csv")).unwrap();
    for row in index.lines().skip(1) {
        let cells: Vec<&str> = row.split(',').collect();
        let series = recorded(&format!("runs/{}", cells[0]));
        let limit = cells[6].parse().unwrap();
        assert_scales(&series, limit, 3600.7, 0.013);
    }
}

/// Checks that multiplying all times by `time` and all sizes by `size` scales the answers alike.
fn assert_scales(series: &Series, limit: f64, time: f64, size: f64) {
    let plain = Check::new().limit(limit).assess(series).unwrap();
    let scaled = mapped(series, |t, y| Some((t * time, y * size)));
    let scaled = Check::new().limit(limit * size).assess(&scaled).unwrap();
    assert_eq!((scaled.reason, scaled.restart_now), (plain.reason, plain.restart_now));
    assert_relative_eq!(
        scaled.bytes_per_second,
        plain.bytes_per_second * size / time,
        max_relative = 1e-6
    );
    assert_eq!(scaled.exhaustion.is_some(), plain.exhaustion.is_some());
    if let Some((a, b)) = scaled.exhaustion.zip(plain.exhaustion) {
        let expected = [b.seconds, b.low, b.high].map(|seconds| seconds * time);
        assert_relative_eq!([a.seconds, a.low, a.high][..], expected[..], max_relative = 1e-6);
    }
}

#[test]
#[ignore = "needs FAULTWISE_DATA: other people's GC logs and host memory"]
fn public_logs_get_the_verdicts_that_their_sources_suggest() {
    for (file, verdict) in [
        ("legacy_parallel_memoryleak1.log.gz", Verdict::Leak),
        ("legacy_parallel_memoryleak2.log.gz", Verdict::Leak),
        ("legacy_parallel_ok_decimal_comma.log.gz", Verdict::Healthy),
        ("legacy_cms_lead_up_to_problem.log.gz", Verdict::Healthy),
        ("llm_opt-125m_1s.csv.gz", Verdict::Leak),
        ("gc_g1_minimal.log.gz", Verdict::Healthy),
        ("gc_serial_debug.log.gz", Verdict::Unsure),
        ("gc_shenandoah.log.gz", Verdict::Unsure),
    ] {
        let measured = Reader::new().open(public(file)).unwrap().remove(0);
        let check = Check::new().limit(measured.limit.map(|limit| limit.bytes));
        assert_eq!(check.assess(&measured.series).unwrap().verdict, verdict, "{file}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn units_change_no_verdict(process in strategies::process(), time in 1e-3..1e3, size in 1e-3..1e3) {
        let limit = 1.3 * process.series.values().into_iter().fold(0.0, f64::max);
        assert_scales(&process.series, limit, time, size);
    }

    #[test]
    fn the_smallest_visible_leak_is_visible(process in strategies::process()) {
        let assessment = assess(&process.series);
        // Between restarts a leak starts again from nothing, which one line cannot imitate.
        if let (Some(rate), [_]) = (assessment.smallest_visible_leak, &assessment.floors[..]) {
            let leaking = mapped(&process.series, |t, y| Some((t, y + 1.5 * rate * t)));
            prop_assert_ne!(assess(&leaking).verdict, Verdict::Healthy);
        }
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_series_gets_a_coherent_answer(series in strategies::series(0..=200), limit in 1e3..1e7) {
        let assessment = Check::new().limit(limit).assess(&series).unwrap();
        prop_assert!(assessment.bytes_per_second.is_finite());
        prop_assert_eq!(assessment.smallest_visible_leak.is_some(), assessment.verdict == Verdict::Healthy);
        prop_assert!(assessment.verdict != Verdict::Leak || assessment.bytes_per_second > 0.0, "{:?}", assessment.reason);
        if let Some(end) = assessment.exhaustion {
            prop_assert!(0.0 <= end.low && end.low <= end.seconds && end.seconds <= end.high, "{end:?}");
            prop_assert!(end.seconds.is_finite() && assessment.bytes_per_second > 0.0);
        }
    }
}

#[test]
fn failed_readings_do_not_become_the_floor() {
    for failed in [0.0, -1.0] {
        let mut tracker = Check::new().tracker().unwrap();
        for second in (0..600).map(f64::from) {
            let bytes = if second % 10.0 == 0.0 { failed } else { 1e8 + 1e5 * second };
            tracker.push(second, bytes).unwrap();
        }
        assert_eq!(tracker.assess().verdict, Verdict::Leak);
    }
}
