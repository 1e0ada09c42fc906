//! Tests of explanations, on simulated campaigns whose true effects are known. Each simulated trial
//! returns the options of the choices `a` and `b`, whether it was a hit, and the value of `state`.

use faultwise_core::conformance::check_cancelling;
use faultwise_fuzzplan::bayesnet::{Learn, Mmhc};
use faultwise_fuzzplan::strategies::{log, seeded};
use faultwise_fuzzplan::{
    Covariate, Estimate, Explain, Explanation, Goal, Learner, Log, Planning, Seed, Trend, Verdict,
};
use proptest::prelude::{prop_assert, proptest};
use rand::RngExt;

use crate::simulate;

fn explain_for(log: &Log, goal: Goal) -> Explanation {
    Explain::new(goal).learner(Learn::by(Mmhc::new())).fit(log).unwrap()
}

fn explain(log: &Log) -> Explanation {
    explain_for(log, "goal=yes".parse().unwrap())
}

/// Returns the verdicts on the choices `a` and `b`.
fn verdicts(explanation: &Explanation) -> [Verdict; 2] {
    [0, 1].map(|choice| explanation.choices[choice].verdict)
}

fn contains(estimate: Estimate, truth: f64) -> bool {
    (estimate.low..=estimate.high).contains(&truth)
}

#[test]
fn intervals_contain_the_true_effect_and_false_positives_are_rare() {
    let mut covered = 0;
    let mut false_positives = 0;
    for seed in 0..100 {
        let explanation = explain(&simulate(1500, seed, |_, rng| {
            let options = [rng.random_range(0..3), rng.random_range(0..4)];
            (options, rng.random_bool([0.05, 0.05, 0.2][options[0]]), 0)
        }));
        let best = &explanation.choices[0].options[0];
        assert_eq!((&*best.option, best.stands_out), ("2", true));
        covered += usize::from(contains(best.change.unwrap(), 0.15));
        false_positives += usize::from(verdicts(&explanation)[1] == Verdict::Matters);
    }
    assert!(covered >= 90 && false_positives <= 6, "{covered} {false_positives}");
}

#[test]
fn both_learners_of_a_log_can_be_cancelled() {
    let log = simulate(200, 0, |trial, rng| ([trial % 3, trial % 2], rng.random_bool(0.3), 0));
    assert!(Learn::new().fit(&log).is_ok());
    check_cancelling(&Learn::new(), &log).unwrap();
    let explain = Explain::new("goal=yes".parse().unwrap());
    assert!(explain.fit(&log).is_ok());
    check_cancelling(&explain, &log).unwrap();
}

#[test]
fn a_handful_of_hits_proves_nothing() {
    let mut false_positives = 0;
    for seed in 0..100 {
        let log = simulate(600, seed, |trial, rng| {
            ([rng.random_range(0..16), rng.random_range(0..16)], trial % 150 == 7, 0)
        });
        false_positives += usize::from(verdicts(&explain(&log)) != [Verdict::Unsure; 2]);
    }
    assert!(false_positives <= 5, "{false_positives}");
}

#[test]
fn an_option_that_is_taken_when_things_go_well_gets_no_credit() {
    let mut state = 0;
    let explanation = explain(&simulate(20_000, 1, |_, rng| {
        let options = [usize::from(rng.random_bool([0.2, 0.8][state])), rng.random_range(0..2)];
        let hit = rng.random_bool([0.05, 0.4][state] + 0.1 * options[1] as f64);
        state = usize::from(rng.random_bool([0.1, 0.9][state]));
        (options, hit, state)
    }));
    assert_eq!(verdicts(&explanation), [Verdict::Irrelevant, Verdict::Matters]);
    assert!(explanation.adaptive);
    let a = &explanation.choices[0];
    assert_eq!(a.held_fixed, [Covariate::PreviousResult("state".into())]);
    let raw_rates: Vec<f64> =
        a.options.iter().map(|option| option.hits as f64 / option.trials as f64).collect();
    assert!((raw_rates[0] - raw_rates[1]).abs() > 0.15);
}

#[test]
fn an_option_that_became_common_while_hits_rose_gets_no_credit() {
    let explanation = explain(&simulate(20_000, 2, |trial, rng| {
        let time = trial as f64 / 20_000.0;
        let options = [usize::from(rng.random_bool(0.1 + 0.8 * time)), rng.random_range(0..2)];
        (options, rng.random_bool(0.02 + 0.3 * time), 0)
    }));
    assert_eq!(verdicts(&explanation), [Verdict::Irrelevant; 2]);
    assert_eq!(explanation.choices[0].held_fixed, [Covariate::Time]);
    assert_eq!(explanation.hits.trend, Trend::Rising);
}

#[test]
fn the_planners_own_log_is_recognized_as_adaptive_and_gets_the_right_verdicts() {
    let mut false_positives = 0;
    for seed in 0..20 {
        let mut planner =
            Planning::new().choice("a", 0..4).choice("b", 0..4).seed(seed).start().unwrap();
        let explanation = explain(&simulate(4000, seed + 100, |_, rng| {
            let trial = planner.ask();
            let hit = rng.random_bool(if trial[0] == 1 { 0.15 } else { 0.03 });
            planner.tell_hit(&trial, hit).unwrap();
            ([trial[0], trial[1]], hit, 0)
        }));
        assert!(explanation.adaptive && explanation.choices[0].options[0].option == "1");
        assert_eq!(verdicts(&explanation)[0], Verdict::Matters);
        false_positives += usize::from(verdicts(&explanation)[1] == Verdict::Matters);
    }
    assert!(false_positives <= 2, "{false_positives}");
}

#[test]
fn differences_between_runs_are_not_credited_to_their_options() {
    // Each run has its own rate, and either one fixed option or its own probability of the option.
    for (is_fixed_per_run, effect, min, max) in
        [(true, 0.0, 0, 3), (false, 0.0, 0, 3), (true, 0.4, 18, 20)]
    {
        let mut credited = 0;
        for seed in 0..20 {
            let mut log = Log::new(["a"], ["goal"]).unwrap();
            let mut rng = Seed(seed).rng();
            for run in 0..16 {
                log.start_run();
                let rate: f64 = rng.random_range(0.02..0.3);
                let option_probability = if is_fixed_per_run {
                    f64::from(run % 2)
                } else {
                    rng.random_range(0.05..0.95)
                };
                for _ in 0..200 {
                    let option = rng.random_bool(option_probability);
                    let hit = rng.random_bool(rate + effect * f64::from(option));
                    log.push([option.to_string()], [if hit { "yes" } else { "no" }]).unwrap();
                }
            }
            credited += usize::from(explain(&log).choices[0].verdict == Verdict::Matters);
        }
        assert!((min..=max).contains(&credited), "{is_fixed_per_run} {effect}: {credited}");
    }
}

#[test]
fn a_log_that_is_sorted_by_its_goal_shows_no_choice_to_be_irrelevant() {
    let explanation = explain(&simulate(4000, 7, |trial, rng| {
        let hit = trial < 700;
        (
            [usize::from(rng.random_bool(if hit { 0.85 } else { 0.4 })), rng.random_range(0..2)],
            hit,
            0,
        )
    }));
    assert_ne!(verdicts(&explanation)[0], Verdict::Irrelevant);
}

#[test]
fn choices_that_always_come_together_are_not_told_apart() {
    let explanation = explain(&simulate(2000, 3, |_, rng| {
        let option = rng.random_range(0..2);
        ([option; 2], rng.random_bool([0.1, 0.4][option]), 0)
    }));
    assert_eq!(verdicts(&explanation), [Verdict::Confounded; 2]);
    assert_eq!(explanation.choices[0].tied_to, [Covariate::Choice("b".into())]);
}

#[test]
fn choices_that_matter_only_together_are_found() {
    let explanation = explain(&simulate(4000, 4, |_, rng| {
        let options = [rng.random_range(0..2), rng.random_range(0..2)];
        (options, rng.random_bool([0.1, 0.3][options[0] ^ options[1]]), 0)
    }));
    assert_eq!(explanation.choices[0].together_with.as_deref(), Some("b"));
    let best = &explanation.combinations[0].options;
    assert_ne!(best["a"], best["b"]);
}

#[test]
fn a_choice_that_acts_on_the_next_trial_is_not_called_irrelevant() {
    let mut state = 0;
    let explanation = explain(&simulate(10_000, 5, |_, rng| {
        let options = [rng.random_range(0..2), rng.random_range(0..2)];
        let hit = rng.random_bool([0.05, 0.5][state]);
        state = usize::from(rng.random_bool([0.1, 0.8][options[0]]));
        (options, hit, state)
    }));
    assert_eq!(verdicts(&explanation), [Verdict::Delayed, Verdict::Irrelevant]);
    assert!((explanation.next_trials[0] - [0.05, 0.5][state]).abs() < 0.05);
    assert!((explanation.next_trials[9] - explanation.chance).abs() < 0.01);
}

#[test]
fn forecast_intervals_contain_the_count_of_the_next_trials() {
    let mut covered = [0; 2];
    for seed in 0..60 {
        // The findings have a long tail, and the hits come at a constant rate.
        let campaign = |trials| {
            simulate(trials, seed, |_, rng| {
                let finding = rng.random::<f64>().powf(-1.2) as usize;
                ([rng.random_range(0..2), rng.random_range(0..2)], rng.random_bool(0.1), finding)
            })
        };
        for (count, goal) in
            covered.iter_mut().zip(["goal=yes".parse().unwrap(), Goal::new_in("state")])
        {
            let [first, whole] =
                [1500, 3000].map(|trials| explain_for(&campaign(trials), goal.clone()).hits);
            *count += usize::from(contains(first.expected, (whole.so_far - first.so_far) as f64));
            assert!(first.expected.high < 2.0 * first.expected.value + 10.0);
        }
    }
    assert!(covered.iter().all(|&count| count >= 54), "{covered:?}");
}

#[cfg(feature = "formats")]
#[test]
fn a_generator_that_acts_only_through_the_mutator_is_irrelevant() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/bayesnet/campaign.csv.gz");
    let log = faultwise_fuzzplan::LogReader::new(["generator", "mutator"]).open(path).unwrap();
    assert_eq!((log.trials(), log.runs()), (20_000, 200));
    let explanation = explain_for(&log, "outcome=crash,timeout".parse().unwrap());
    assert_eq!(verdicts(&explanation), [Verdict::Irrelevant, Verdict::Matters]);
    assert!(
        explanation.choices[0].depends_on.contains(&Covariate::PreviousResult("coverage".into()))
    );
}

#[test]
fn unusable_goals_and_logs_are_refused_with_their_cause() {
    let log = |trials| simulate(trials, 0, |trial, _| ([trial % 2, trial % 3], trial % 5 == 0, 0));
    for (trials, goal, message) in [
        (
            100,
            "goal=maybe",
            r#"goal=maybe never occurs in the 100 trials; "goal" holds "yes", "no""#,
        ),
        (100, "goal!=nope", "goal!=nope occurs in all"),
        (100, "gaol=yes", r#"no choice or result is called "gaol""#),
        (100, "a=1", "is a choice"),
        (100, "state=0", "occurs in all 100 trials"),
        (100, "goal>3", r#"it holds "yes" in trial 1"#),
        (29, "goal=yes", "too few trials: the log has 29, and at least 30"),
        (0, "goal=yes", "too few trials"),
    ] {
        let log = log(trials);
        let goal: Goal = goal.parse().unwrap();
        let planned = Planning::new().resume(&log, &goal).unwrap_err().to_string();
        let explained = Explain::new(goal).fit(&log).unwrap_err().to_string();
        assert!(explained.contains(message) && planned == explained, "{explained}");
    }
    assert!(["goal", "=yes", "state>x"].iter().all(|text| text.parse::<Goal>().is_err()));
}

#[test]
fn the_explanation_is_the_same_on_any_number_of_threads() {
    let mut rng = Seed(6).rng();
    let log = simulate(500, 6, |_, _| {
        ([rng.random_range(0..3), 0], rng.random_bool(0.3), rng.random_range(0..3))
    });
    let explain_on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let explanation =
            pool.install(|| Explain::new("goal=yes".parse().unwrap()).fit(&log)).unwrap();
        serde_json::to_string(&explanation).unwrap()
    };
    assert_eq!(explain_on(1), explain_on(3));
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn no_arc_leads_from_a_result_to_a_choice_of_its_trial_and_all_figures_are_in_range(log in log(60..=400)) {
        let explanation = explain_for(&log, "millis>=500".parse().unwrap());
        for (from, to) in explanation.network.network().dag().arcs() {
            let is_choice = |node: &str| node.starts_with("generator") || node.starts_with("mutator");
            let same_trial = from.ends_with("_t") == to.ends_with("_t");
            prop_assert!(!(same_trial && is_choice(to)) || is_choice(from));
        }
        for option in explanation.choices.iter().flat_map(|effect| &effect.options) {
            let Estimate { value, low, high, .. } = option.chance;
            prop_assert!([0.0, low, value, high, 1.0].is_sorted() && (0.0..=1.0).contains(&option.p_value));
        }
        let Estimate { value, low, high, .. } = explanation.hits.expected;
        prop_assert!([0.0, low, value, high, log.trials() as f64].is_sorted());
    }
}

#[test]
fn an_option_stands_out_only_if_its_interval_excludes_zero() {
    let mut near_misses = 0;
    for seed in 0..40 {
        // Strata in which every trial hits widen the interval, but do not affect the test.
        let explanation = explain(&simulate(400, seed, |_, rng| {
            let a = rng.random_range(0..4);
            let b = if rng.random_bool(0.4) { a } else { rng.random_range(0..4) };
            ([a, b], b < 2 || (a == 0 && rng.random_bool(0.8)), 0)
        }));
        for option in explanation.choices.iter().flat_map(|effect| &effect.options) {
            if option.change.is_none_or(|change| contains(change, 0.0)) {
                assert!(!option.stands_out, "{option:?}");
                near_misses += usize::from(option.p_value < 0.005);
            }
        }
    }
    assert!(near_misses > 0, "no log had a small p-value with an interval across zero");
}
