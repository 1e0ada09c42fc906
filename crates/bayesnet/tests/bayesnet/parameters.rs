//! Tests of parameter learning.

use faultwise_bayesnet::{
    Column, CrossValidation, Dag, Data, Estimator, Evidence, Folds, Learn, Mmhc, Network, Prior,
    RandomNetwork, Silent,
};

use crate::{assert_close, assert_fails, brute, stored};

/// Samples rows from `network`, and removes the cells for which `hidden(row, column)` is true.
fn sample_with_gaps(
    network: &Network,
    rows: usize,
    hidden: impl Fn(usize, usize) -> bool,
) -> (Data, Vec<Evidence>) {
    let whole = network.sample(rows, 5).unwrap();
    let shown = |row: usize| -> Evidence {
        let cells = whole.variables().iter().zip(whole.row(row)).enumerate();
        cells
            .filter(|cell| !hidden(row, cell.0))
            .map(|(_, (variable, state))| (variable.name(), state.unwrap()))
            .collect()
    };
    let rows: Vec<Evidence> = (0..rows).map(shown).collect();
    let mut data = Data::empty(network.variables().to_vec()).unwrap();
    for row in &rows {
        data.push(row.iter()).unwrap();
    }
    (data, rows)
}

#[test]
fn em_ends_at_a_fixed_point_of_brute_force() {
    let truth =
        RandomNetwork::new(6).states(2..=3).parents(1..=2).concentration(2.0).draw(2).unwrap();
    let (data, rows) = sample_with_gaps(&truth, 300, |row, column| {
        (row * row + 5 * row * column + column) % 7 < 2
    });
    let estimator = Estimator::new().prior(Prior::PerCell(0.5)).tolerance(1e-14);
    let fitted = estimator.fit(truth.dag(), &data).unwrap();
    let network = &fitted.network;
    assert!(fitted.converged && fitted.iterations > 3);
    let worlds: Vec<_> = rows.iter().map(|row| brute::worlds(network, row)).collect();
    let ln_likelihood = worlds
        .iter()
        .map(|row_worlds| row_worlds.iter().map(|world| world.1).sum::<f64>().ln())
        .sum();
    assert_close(
        &[fitted.ln_likelihood, network.ln_likelihood(&data).unwrap()],
        &[ln_likelihood; 2],
    );
    for variable in network.variables() {
        let family =
            [network.dag().parents(variable.name()).unwrap(), vec![variable.name()]].concat();
        let table = network.table(variable.name()).unwrap();
        let mut counts = vec![0.5; table.len()];
        for row_worlds in &worlds {
            for (sum, p) in counts.iter_mut().zip(brute::joint(network, row_worlds, &family)) {
                *sum += p;
            }
        }
        let rows = counts.chunks(variable.states().len());
        let again: Vec<f64> =
            rows.flat_map(|row| row.iter().map(|count| count / row.iter().sum::<f64>())).collect();
        approx::assert_abs_diff_eq!(table, &again[..], epsilon = 1e-7);
    }
    assert!(!estimator.iterations(2).fit(truth.dag(), &data).unwrap().converged);
}

#[test]
fn em_finds_a_hidden_cause() {
    let build = |class: f64, sign: f64| {
        let builder = Network::builder().node("cause", ["a", "b"], &[], [class, 1.0 - class]);
        let table = [sign, 1.0 - sign, 1.0 - sign, sign];
        let signs = ["x", "y", "z"]
            .iter()
            .fold(builder, |builder, &name| builder.node(name, ["0", "1"], &["cause"], table));
        signs.build().unwrap()
    };
    let (data, _) = sample_with_gaps(&build(0.3, 0.9), 20_000, |_, column| column == 0);
    let fitted = Estimator::new().refit(&build(0.5, 0.6), &data, &Silent).unwrap();
    approx::assert_abs_diff_eq!(fitted.network, build(0.3, 0.9), epsilon = 0.02);
}

#[test]
fn priors_fill_what_was_never_seen() {
    let data = Data::new([
        Column::new("x", ["a", "a", "b"]).unwrap(),
        Column::new("y", ["NA", "NA", "<5"]).unwrap(),
    ])
    .unwrap();
    let dag = Dag::new(["x", "y"], [("x", "y")]).unwrap();
    let table = |prior| {
        Estimator::new()
            .prior(prior)
            .fit(&dag, &data)
            .map(|fitted| fitted.network.table("y").unwrap().to_vec())
    };
    assert_close(&table(Prior::None).unwrap(), &[0.0, 1.0, 1.0, 0.0]);
    assert_close(&table(Prior::PerCell(1.0)).unwrap(), &[0.25, 0.75, 2.0 / 3.0, 1.0 / 3.0]);
    assert_fails(table(Prior::Bdeu(f64::NAN)), "weight is NaN");
    assert_close(&[dag.strengths(&data).unwrap()[0].bits], &[3_f64.log2() - 2.0 / 3.0]);
}

#[test]
fn cross_validation_prefers_the_default() {
    let data = stored("alarm-1k");
    let folds = Folds::shuffled(data.rows(), 3, 0).unwrap();
    let validation = CrossValidation::new(&data, &folds, Network::ln_likelihood);
    assert!(
        validation.run(&Learn::new()).unwrap().mean()
            > validation.run(&Mmhc::new()).unwrap().mean()
    );
}
