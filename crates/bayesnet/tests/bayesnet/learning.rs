//! Tests of structure learning.

use faultwise_bayesnet::{
    BayesError, Cancel, Column, Constraints, Dag, Data, Family, HillClimb, Learn, Learner, Mmhc,
    Mmpc, MmpcAction, Network, OrderSearch, PcStable, Rows, Score, Scorer, Seed, Silent,
    StructureLearner, strategies,
};
use faultwise_core::conformance::{check_learner, check_scorer};
use faultwise_core::strategies::seeded;
use proptest::prelude::*;

use crate::{assert_close, assert_fails, dag_over, reference, stored, text};

fn methods() -> [Box<dyn StructureLearner>; 5] {
    [
        Box::new(OrderSearch::new()),
        Box::new(Mmhc::new()),
        Box::new(HillClimb::new()),
        Box::new(HillClimb::new().tabu(10).restarts(5)),
        Box::new(PcStable::new()),
    ]
}

fn structure(method: &dyn StructureLearner, data: &Data) -> Dag {
    method.structure(data, &Constraints::new(), &Silent).unwrap()
}

/// Returns the data with its rows and columns reversed, and about one in `gap` cells missing.
fn reversed_with_gaps(data: &Data, gap: usize) -> Data {
    let column = |index: usize| {
        let cell = |row: usize| {
            let hash = Seed(row as u64).derive(index as u64).0 as usize;
            if hash % gap == gap - 1 { None } else { data.row(row).nth(index).flatten() }
        };
        Column::new(
            data.variables()[index].name(),
            (0..data.rows()).rev().map(|row| cell(row).unwrap_or("")),
        )
    };
    Data::new((0..data.variables().len()).rev().map(|index| column(index).unwrap())).unwrap()
}

/// Returns the structural Hamming distance from the true graph, summed over the nine stored
/// samples.
fn summed_shd(method: &dyn StructureLearner) -> usize {
    let truths: Vec<_> =
        reference("scores").into_iter().filter(|record| record["graph"] == "true").collect();
    assert_eq!(truths.len(), 9);
    let shd = |record: &serde_json::Value| {
        let data = stored(text(&record["data"]));
        structure(method, &data).cpdag().distance(&dag_over(&data, &record["arcs"]).cpdag()).shd()
    };
    truths.iter().map(shd).sum()
}

#[test]
fn mmhc_is_more_accurate_than_bnlearn() {
    assert!(summed_shd(&Mmhc::new()) <= 285);
}

#[test]
#[ignore = "takes half a minute without full optimisation"]
fn the_default_has_two_thirds_of_the_best_peers_errors() {
    assert!(summed_shd(&OrderSearch::new()) <= 175);
}

#[test]
fn distances_match_bnlearn() {
    let records = reference("scores");
    // Each sample has four records. Record 1 is the true graph, and 2 and 3 were learned by
    // bnlearn.
    let shd = |group: &[serde_json::Value], graph: usize| {
        let data = stored(text(&group[0]["data"]));
        let [found, truth] = [graph, 1].map(|index| dag_over(&data, &group[index]["arcs"]).cpdag());
        found.distance(&truth).shd()
    };
    assert_eq!(
        records.chunks(4).map(|group| shd(group, 2)).collect::<Vec<_>>(),
        [8, 6, 13, 37, 27, 24, 106, 51, 67]
    );
    assert_eq!(
        records.chunks(4).map(|group| shd(group, 3)).collect::<Vec<_>>(),
        [10, 1, 14, 23, 31, 37, 73, 62, 141]
    );
}

#[test]
fn learners_conform() {
    let data = stored("alarm-1k");
    let none = data.select_rows(&[]);
    let clone_model = |network: &Network| Ok::<_, BayesError>(network.clone());
    check_learner(&Learn::new(), &data, &[&none], clone_model).unwrap();
    check_learner(
        &OrderSearch::new(),
        &reversed_with_gaps(&stored("asia-5k"), 11),
        &[&none],
        clone_model,
    )
    .unwrap();
    check_learner(&Mmhc::new(), &data, &[&none], clone_model).unwrap();
    check_learner(&PcStable::new(), &data, &[&none], clone_model).unwrap();
    check_learner(&HillClimb::new().tabu(10).restarts(3), &data, &[&none], clone_model).unwrap();
    check_learner(&HillClimb::new(), &stored("alarm-20k"), &[], clone_model).unwrap();
    assert_fails(Learn::new().fit_with(&data, &cancelled()), "cancelled");
    assert_fails(Mmhc::new().fit_with(&data, &cancelled()), "cancelled");
}

fn cancelled() -> Cancel {
    let cancel = Cancel::new();
    cancel.cancel();
    cancel
}

#[test]
fn scores_conform() {
    let [informative, useless] =
        [&[50, 0, 0, 50], &[25; 4]].map(|counts| Family::new(counts, 2).unwrap());
    for score in [Score::Bdeu(1.0), Score::K2, Score::Bic, Score::LogLikelihood] {
        check_scorer(&score, &[&informative, &useless], &[]).unwrap();
    }
    check_scorer(&Score::Bdeu(0.0), &[], &[&informative]).unwrap();
    assert_fails(Family::new(&[1, 2, 3], 2), "length of a row");
}

#[test]
fn a_custom_scorer_guides_the_search() {
    struct Akaike;
    impl Scorer<Family<'_>> for Akaike {
        type Error = BayesError;
        fn score(&self, family: &Family<'_>) -> Result<f64, BayesError> {
            Ok(Score::LogLikelihood.score(family)?
                - family.combinations() * (family.states() - 1) as f64)
        }
    }
    let data = stored("alarm-1k");
    let arcs = |climb: HillClimb| structure(&climb, &data).arcs().len();
    assert!(arcs(HillClimb::new().score(Akaike)) > arcs(HillClimb::new().score(Score::Bic)));
}

#[test]
fn tabu_restarts_and_a_start_raise_the_score() {
    let data = stored("alarm-1k");
    let score =
        |climb: HillClimb| Score::default().for_graph(&structure(&climb, &data), &data).unwrap();
    let plain = score(HillClimb::new());
    assert!(
        score(HillClimb::new().tabu(20)) > plain && score(HillClimb::new().restarts(20)) > plain
    );
    assert!(score(HillClimb::new().start(structure(&OrderSearch::new(), &data))) > plain);
}

#[test]
fn mmpc_reports_its_decisions() {
    let data = stored("asia-5k");
    let steps = Mmpc::new().steps(&data, "bronc").unwrap();
    let last_step = |name: &str| steps.iter().rfind(|step| step.variable == name).unwrap();
    assert_eq!(
        (last_step("asia").action, last_step("asia").given.len()),
        (MmpcAction::Discarded, 0)
    );
    assert_eq!(
        (last_step("dysp").action, last_step("smoke").action),
        (MmpcAction::Added, MmpcAction::Added)
    );
    assert!(
        last_step("lung").action != MmpcAction::Added
            && last_step("lung").given.contains(&"smoke".into())
    );
}

#[test]
fn pc_finds_the_class_from_plenty_of_data() {
    let noisy_or = [0.9, 0.1, 0.3, 0.7, 0.3, 0.7, 0.05, 0.95];
    let network = (Network::builder().node("a", ["0", "1"], &[], [0.5; 2]))
        .node("b", ["0", "1"], &[], [0.5; 2])
        .node("c", ["0", "1"], &["a", "b"], noisy_or)
        .node("d", ["0", "1"], &["c"], [0.8, 0.2, 0.2, 0.8])
        .node("e", ["0", "1"], &["a"], [0.8, 0.2, 0.2, 0.8]);
    let network = network.build().unwrap();
    let found =
        structure(&PcStable::new().alpha(0.001), &network.sample(20_000, 1).unwrap()).cpdag();
    assert_eq!(found, network.dag().cpdag());
    assert!(found.has_arc("c", "d") && found.undirected() == [("a", "e")]);
}

#[test]
fn a_structure_is_learned_despite_missing_values() {
    let data = stored("child-5k");
    let incomplete = reversed_with_gaps(&data, 5);
    let found = Learn::new().fit(&incomplete).unwrap();
    assert!(
        found.dag().cpdag().distance(&structure(&OrderSearch::new(), &data).cpdag()).shd() <= 3
    );
    assert_eq!(found, Learn::new().fit(&reversed_with_gaps(&incomplete, usize::MAX)).unwrap());
    assert_fails(Score::K2.for_graph(found.dag(), &incomplete), "has empty cells");
}

#[test]
fn bad_constraints_and_settings_are_named() {
    let data = stored("asia-5k");
    let fit = |constraints| Learn::new().constraints(constraints).fit(&data);
    let required = Constraints::new().require("lung", "xray");
    assert_fails(fit(required.clone().require("xray", "lung")), "cycle");
    assert_fails(
        fit(required.clone().tier(["xray"]).tier(["lung"])),
        "both required and forbidden",
    );
    assert_fails(fit(required.max_parents(0)), "\"xray\" is required to have 1 parents");
    assert_fails(fit(Constraints::new().forbid("lungs", "xray")), "\"lungs\"");
    assert_fails(PcStable::new().alpha(5.0).fit(&data), "alpha is 5");
    assert_fails(
        HillClimb::new().score(Score::Bdeu(-1.0)).fit(&data),
        "equivalent sample size is -1",
    );
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn nothing_depends_on_the_order_of_rows_or_columns((_, data) in strategies::data(2..=9, 1..=400)) {
        let backwards = reversed_with_gaps(&data, usize::MAX);
        let forwards = reversed_with_gaps(&backwards, usize::MAX);
        for method in methods() {
            prop_assert_eq!(structure(&*method, &forwards), structure(&*method, &backwards));
        }
    }

    #[test]
    fn constraints_are_kept((_, data) in strategies::data(7..=9, 300..=600), max_parents in 1..3_usize) {
        let constraints = Constraints::new().tier(["v0", "v1"]).tier(["v2", "v3"]).require("v2", "v4")
            .require("v4", "v5").forbid("v6", "v0").forbid("v0", "v6").max_parents(max_parents);
        for method in methods() {
            let dag = method.structure(&data, &constraints, &Silent)?;
            let has = |from, to| dag.arcs().contains(&(from, to));
            prop_assert!(has("v2", "v4") && has("v4", "v5") && !has("v6", "v0") && !has("v0", "v6"));
            prop_assert!(!["v2", "v3"].iter().any(|from| has(from, "v0") || has(from, "v1")));
            prop_assert!(dag.nodes().iter().all(|node| dag.parents(node).unwrap().len() <= max_parents));
        }
    }

    #[test]
    fn no_single_change_improves_a_climb((_, data) in strategies::data(3..=6, 50..=300)) {
        let dag = structure(&HillClimb::new(), &data);
        let score = Score::default().for_graph(&dag, &data)?;
        for (from, to) in dag.nodes().iter().flat_map(|a| dag.nodes().iter().map(move |b| (&**a, &**b))) {
            let mut arcs = dag.arcs();
            arcs.retain(|&arc| arc != (from, to) && arc != (to, from));
            for arcs in [arcs.clone(), [&arcs[..], &[(from, to)]].concat()] {
                if let Ok(other) = Dag::new(dag.nodes(), arcs) {
                    let other_score = Score::default().for_graph(&other, &data)?;
                    prop_assert!(other_score <= score + 1e-6);
                    if other.cpdag() == dag.cpdag() {
                        assert_close(&[other_score], &[score]);
                    }
                }
            }
        }
    }
}

#[test]
fn a_higher_arc_cost_gives_fewer_arcs_and_one_chain_is_enough_for_asia() {
    let data = stored("asia-5k");
    let found = |search: OrderSearch| structure(&search, &data);
    let usual = found(OrderSearch::new());
    assert!(
        (1..usual.arcs().len()).contains(&found(OrderSearch::new().arc_cost(500.0)).arcs().len())
    );
    assert_eq!(found(OrderSearch::new().chains(1)).cpdag(), usual.cpdag());
}

#[test]
fn rows_beyond_those_of_the_draft_show_a_weak_arc() {
    let coin = ["no", "yes"];
    let truth = Network::builder()
        .node("a", coin, &[], [0.5, 0.5])
        .node("b", coin, &["a"], [0.9, 0.1, 0.2, 0.8])
        .node("c", coin, &["b"], [0.505, 0.495, 0.495, 0.505])
        .node("d", coin, &[], [0.3, 0.7])
        .build()
        .unwrap();
    let data = truth.sample(400_000, 1).unwrap();
    let search = OrderSearch::new();
    let found = structure(&search, &data);
    assert_eq!(found.cpdag().distance(&truth.dag().cpdag()).shd(), 0);
    assert_eq!(structure(&search, &truth.sample(20_000, 1).unwrap()).arcs().len(), 1);
    let reversed = data.select_rows(&(0..data.rows()).rev().collect::<Vec<_>>());
    assert_eq!(structure(&search, &reversed), found);
    let rules = Constraints::new().require("d", "a").forbid("a", "b").forbid("b", "a");
    let constrained = search.structure(&data, &rules, &Silent).unwrap();
    let has = |arc| constrained.arcs().contains(&arc);
    assert!(has(("d", "a")) && !has(("a", "b")) && !has(("b", "a")));
}
