//! Properties that hold for any history, and the checks of settings.

use approx::assert_relative_eq;
use faultwise_core::conformance::{check_cancelling, check_learner};
use faultwise_core::strategies::seeded;
use faultwise_testselect::strategies::{change, goal, history, outcome};
use faultwise_testselect::{
    Goal, History, Learner, Method, Outcome, Predictor, Ranker, RankerTraining, Replay, Request,
    TestResult, TrainingError,
};
use proptest::prelude::*;

fn order_of_build(history: &History, method: Method, build: usize) -> Vec<String> {
    let replayed = Replay::new().method(method).run(history).unwrap();
    replayed.orders().nth(build).unwrap().1.map(String::from).collect()
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn the_order_of_a_build_does_not_depend_on_its_own_or_later_outcomes(
        history in history(20..=30),
        from in 0..20_usize,
        noise in prop::collection::vec((outcome(), 0.0..500.0), 97),
    ) {
        let mut scrambled = History::new();
        let mut noise = noise.into_iter().cycle();
        for (number, (id, change, mut results)) in history.builds().enumerate() {
            if number >= from {
                for result in &mut results {
                    (result.outcome, result.seconds) = noise.next().unwrap();
                }
            }
            scrambled.push(id, change.clone(), &results);
        }
        for &method in Method::ALL {
            prop_assert_eq!(order_of_build(&history, method, from), order_of_build(&scrambled, method, from));
        }
    }

    #[test]
    fn a_replay_orders_as_a_ranker_that_learns_build_by_build(history in history(1..=30)) {
        let replayed = Replay::new().run(&history).unwrap();
        let mut ranker = Ranker::new();
        for ((_, change, results), (_, order)) in history.builds().zip(replayed.orders()) {
            let request = Request::new(change.clone()).tests(results.iter().map(|result| &result.name));
            let plan = ranker.predict(&request).unwrap();
            prop_assert!(plan.tests.iter().map(|test| &*test.name).eq(order));
            ranker.learn(change, &results);
        }
    }

    #[test]
    fn training_can_be_cancelled(history in history(1..=3)) {
        check_cancelling(&RankerTraining::new(), &history).unwrap();
    }

    #[test]
    fn a_plan_is_ordered_and_respects_its_goal(history in history(0..=40), change in change(), goal in goal()) {
        let ranker = RankerTraining::new().fit(&history).unwrap();
        let request = Request::new(change).goal(goal);
        let plan = ranker.predict(&request).unwrap();
        check_learner(&RankerTraining::new(), &history, &[], |ranker| ranker.predict(&request)).unwrap();
        prop_assume!(!plan.tests.is_empty());
        assert_relative_eq!(plan.tests.iter().map(|test| test.risk).sum::<f64>(), 1.0, epsilon = 1e-4);
        prop_assert!(plan.tests.is_sorted_by(|a, b| 1.0001 * a.risk / a.seconds >= b.risk / b.seconds));
        prop_assert!(plan.selected().count() > 0);
        prop_assert!(plan.left_out().all(|test| !test.reason.always_runs()));
        if goal == Goal::Everything || plan.caution.is_some() {
            prop_assert_eq!(plan.left_out().count(), 0);
        } else if let Goal::Seconds(budget) = goal {
            let spent: f64 = plan.selected().map(|test| test.seconds).sum();
            let has_optional_test = plan.selected().any(|test| !test.reason.always_runs());
            prop_assert!(spent <= budget * 1.0001 || !has_optional_test || plan.selected().count() == 1);
            prop_assert!(plan.left_out().all(|test| spent + test.seconds > budget));
        }
    }
}

#[test]
fn the_scores_of_a_small_history_match_a_calculation_by_hand() {
    let mut history = History::new();
    for failing in [[].as_slice(), &[2.0], &[2.0, 4.0]] {
        let result = |seconds: f64| {
            let outcome =
                if failing.contains(&seconds) { Outcome::Failed } else { Outcome::Passed };
            TestResult::new(format!("t{seconds}"), outcome, seconds)
        };
        history.push("b", Default::default(), &[10.0, 4.0, 3.0, 2.0, 1.0].map(result));
    }
    // The tests take 20 seconds in all, and the two failing ones are half done at 2 and at 8.
    let replayed = Replay::new().method(Method::Shortest).run(&history).unwrap();
    assert_relative_eq!(replayed.failures.apfdc().unwrap(), (0.9 + 0.75) / 2.0, epsilon = 1e-9);
    assert_relative_eq!(replayed.new_failures.apfdc().unwrap(), (0.9 + 0.6) / 2.0, epsilon = 1e-9);
    assert_eq!(replayed.new_failures.caught_within(0.2), Some(0.5));
}

#[test]
fn bad_settings_are_refused_by_name() {
    for goal in
        [Goal::Share(0.0), Goal::Share(20.0), Goal::Seconds(f64::NAN), Goal::Confidence(95.0)]
    {
        let error = Ranker::new().predict(&Request::default().goal(goal)).unwrap_err();
        assert!(goal.to_string().starts_with(error.name));
    }
    let history = History::new();
    assert!(matches!(
        RankerTraining::new().start_weights([1.0]).fit(&history),
        Err(TrainingError::Setting(setting)) if setting.name == "start_weights"
    ));
    assert!(Replay::new().warm_up(2.0).run(&history).unwrap_err().to_string().contains("warm_up"));
    assert!(Replay::new().run(&history).unwrap_err().to_string().contains("no builds"));
}
