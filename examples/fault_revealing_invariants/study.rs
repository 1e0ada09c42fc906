//! Cross-validates each ranker on programs that it was not trained on.
//!
//! A *pair* is a buggy program and its fixed version. A *label* is a rule for which of the buggy
//! program's invariants reveal its fault. The *slots* of an invariant are the 44 numbers that the
//! paper describes it by.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use faultwise_examples::OutFolder;
use faultwise_invariants::ndarray::{Array1, Array2};
use faultwise_invariants::rank::{Label, Labelled, Method, Pair, Relevance};
use faultwise_report::{Cell, Table};

const FOLDS: usize = 5;
const SLOTS: usize = 44;
/// The first column of `invariants.tsv` that holds a label. There is one for each [`Label`].
const FIRST_LABEL_COLUMN: usize = 3;
const LABELS: [(&str, Label); 2] =
    [("not printed", Label::FaultRevealing), ("broken", Label::BrokenByFixed)];

/// One row of the results: one detector's invariants and one label, with each method's training data.
struct Study {
    invariants: &'static str,
    label: &'static str,
    methods: Vec<(Method, Vec<Labelled>)>,
}

/// Reads Daikon's invariants and their independently computed slots, if `folder` has them.
fn daikon_pairs(folder: &Path, pairs: &[Pair], label: Label) -> Result<Option<Vec<Labelled>>> {
    let read = |name| std::fs::read_to_string(folder.join(name)).ok();
    let (Some(rows), Some(slots)) = (read("invariants.tsv"), read("slots44.libsvm")) else {
        return Ok(None);
    };
    let programs: HashMap<_, _> = pairs.iter().map(|pair| (pair.name(), pair.program())).collect();
    let mut found = BTreeMap::new();
    for (line, (row, slots)) in (2..).zip(rows.lines().skip(1).zip(slots.lines())) {
        let mut add = || {
            let cells: Vec<&str> = row.split('\t').collect();
            let program = programs.get(cells[0])?.to_string();
            let empty = Labelled { program, inputs: Array2::zeros((0, SLOTS)), labels: Vec::new() };
            let pair = found.entry(cells[0]).or_insert(empty);
            let mut inputs = Array1::zeros(SLOTS);
            for (slot, value) in slots.split(' ').filter_map(|word| word.split_once(':')) {
                *inputs.get_mut(slot.parse::<usize>().ok()?.checked_sub(1)?)? =
                    value.parse().ok()?;
            }
            pair.labels.push(*cells.get(FIRST_LABEL_COLUMN + label as usize)? == "1");
            pair.inputs.push_row(inputs.view()).ok()
        };
        add().with_context(|| {
            format!("line {line} of invariants.tsv, or its slots, cannot be read")
        })?;
    }
    Ok(Some(found.into_values().collect()))
}

/// Returns a study for each label and each source of invariants.
fn studies(folder: &Path, default_pairs: &[Pair], pairs_with_sets: &[Pair]) -> Result<Vec<Study>> {
    let mut studies = Vec::new();
    for (name, label) in LABELS {
        if let Some(pairs) = daikon_pairs(folder, default_pairs, label)? {
            let methods = [Method::Svc, Method::Svr].map(|method| (method, pairs.clone())).into();
            studies.push(Study { invariants: "Daikon's", label: name, methods });
        }
        for (invariants, pairs) in [("ours", default_pairs), ("ours with sets", pairs_with_sets)] {
            let labelled = |method: Method| {
                let relabelled = |pair: &Pair| Labelled {
                    labels: pair.labels(label).into(),
                    ..method.labelled(pair)
                };
                (method, pairs.iter().map(relabelled).collect())
            };
            let methods = [Method::Svc, Method::Svr, Method::Logistic].map(labelled).into();
            studies.push(Study { invariants, label: name, methods });
        }
    }
    Ok(studies)
}

/// Returns the mean share of each pair's three highest-scored invariants that reveal its fault.
fn top_three(pairs: &[Labelled], scores: &[Vec<f64>]) -> f64 {
    let each =
        pairs.iter().zip(scores).map(|(pair, scores)| Relevance::of_top(3, scores, &pair.labels));
    Relevance::mean(each).share()
}

/// Runs every study, writes its tables into `out`, and returns the text to print.
pub(crate) fn report(
    folder: &Path,
    default_pairs: &[Pair],
    pairs_with_sets: &[Pair],
    seeds: u64,
    out: &OutFolder,
) -> Result<String> {
    let mut runs = Table::new(["invariants", "label", "order", "seed", "top_3_relevance"]);
    let mut table = Table::new([
        "invariants",
        "count",
        "label",
        "random",
        "C-SVC",
        "SVR",
        "default",
        "perfect",
    ]);
    for Study { invariants, label, methods } in studies(folder, default_pairs, pairs_with_sets)? {
        let mut record = |order: &'static str, seed: Cell<'static>, relevance: f64| {
            runs.push([
                invariants.into(),
                label.into(),
                order.into(),
                seed,
                Cell::Number(relevance),
            ]);
            relevance
        };
        let pairs = &methods[0].1;
        // Equal scores stand for a random order, and the labels themselves give a perfect one.
        let [random, perfect] = [("random", 0.0), ("perfect", 1.0)].map(|(order, score)| {
            let scores = |pair: &Labelled| {
                pair.labels.iter().map(|&is_true| if is_true { score } else { 0.0 }).collect()
            };
            Cell::Rounded(
                record(
                    order,
                    Cell::Empty,
                    top_three(pairs, &Vec::from_iter(pairs.iter().map(scores))),
                ),
                3,
            )
        });
        let mut means = [Cell::Empty, Cell::Empty, Cell::Empty];
        for ((method, pairs), mean) in methods.iter().zip(&mut means) {
            let mut sum = 0.0;
            for seed in 0..seeds {
                let scores = method.held_out_scores(pairs, FOLDS, seed)?;
                sum += record(method.name(), Cell::Count(seed), top_three(pairs, &scores));
            }
            *mean = Cell::Rounded(sum / seeds as f64, 3);
        }
        let count = Cell::Count(pairs.iter().map(|pair| pair.labels.len() as u64).sum());
        table.push(
            [invariants.into(), count, label.into(), random]
                .into_iter()
                .chain(means)
                .chain([perfect]),
        );
    }
    out.csv("runs.csv", &runs)?;
    out.csv("table.csv", &table)?;
    Ok(format!(
        "Relevance of the top 3, as a mean over {} pairs and {seeds} ways to split their programs into \
         {FOLDS} folds:\n\n{table}\n\n\
         The paper counts an invariant if it is not printed for the fix; \"broken\" ones are false for the fix.\n\
         \"With sets\" adds sets of up to eight values, as `faultwise invariants rank` does.\n\
         The paper's 0.67 is for one function. Compare each ranker with the random order in its row.",
        default_pairs.len()
    ))
}
