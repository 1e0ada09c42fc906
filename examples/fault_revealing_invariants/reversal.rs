//! Reproduces the paper's only experiment: the invariants of a function that should reverse an
//! array.
//!
//! An invariant *reveals* the fault if it holds for the buggy version only. The *relevance* of a
//! list is the share of its invariants that do, and its *brevity* is the inverse of that share.

use anyhow::Result;
use faultwise_examples::OutFolder;
use faultwise_invariants::rank::{Label, Labelled, Method, Pair, Ranker, Relevance};
use faultwise_invariants::{Learner, Predictor, Seed, Traces, point, record};
use faultwise_report::{Cell, Table};
use rand::RngExt;

const TESTS: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    Buggy,
    Fixed,
}

/// Reverses an array, and records its variables at the end. They have the paper's names. The buggy
/// version swaps with the cell after the right one, and goes on one step too long.
fn reverse(orig: &[f64], version: Version) {
    let buggy = version == Version::Buggy;
    let num = orig.len();
    let off_by = usize::from(buggy);
    let mut out = orig.to_vec();
    // This stands for the cell after the array, which C lets the bug read and write.
    if buggy {
        out.push(0.0);
    }
    let mut i = 0;
    while i < num / 2 + off_by {
        out.swap(i, num - 1 + off_by - i);
        i += 1;
    }
    point!("end", orig, out, num, i);
}

/// Runs one version on random arrays, and writes its trace into `out`.
fn trace(version: Version, out: &OutFolder) -> Result<Traces> {
    let path = out.path().join(match version {
        Version::Buggy => "buggy.dtrace",
        Version::Fixed => "fixed.dtrace",
    });
    let mut rng = Seed::default().rng();
    record::start(&path)?;
    for _ in 0..TESTS {
        let length = rng.random_range(2..12);
        reverse(&Vec::from_iter((0..length).map(|_| rng.random_range(-100.0..100.0))), version);
    }
    record::stop()?;
    Ok(Traces::new().file(path))
}

/// The paper's Tables 1 and 2, with its learners trained on `pairs`.
pub(crate) fn report(pairs: &[Pair], out: &OutFolder) -> Result<String> {
    let detector = Method::Svr.detector().first_elements(true);
    let pair = Pair::new(
        "reversal",
        &detector,
        &trace(Version::Buggy, out)?,
        &trace(Version::Fixed, out)?,
    )?;
    let scores = |method: Method| -> Result<Vec<f64>> {
        let training: Vec<Labelled> = pairs.iter().map(|pair| method.labelled(pair)).collect();
        Ok(method.fit(&training)?.predict(method.labelled(&pair).inputs.view())?)
    };
    let svr = scores(Method::Svr)?;
    let svc = scores(Method::Svc)?;
    let default = Ranker::pretrained().predict(Method::default().labelled(&pair).inputs.view())?;
    let invariants = pair.suspects().invariants().all();
    let revealing = pair.labels(Label::FaultRevealing);

    let mut order: Vec<usize> = (0..invariants.len()).collect();
    order.sort_by(|&a, &b| svr[b].total_cmp(&svr[a]));
    let mut listing =
        Table::new(["invariant", "SVR", "flagged", "default ranker", "reveals the fault"]);
    let word = |is_true: bool| Cell::from(if is_true { "yes" } else { "no" });
    for index in order {
        let [svr, default] = [svr[index], default[index]].map(|score| Cell::Rounded(score, 3));
        listing.push([
            invariants[index].text().into(),
            svr,
            word(svc[index] > 0.0),
            default,
            word(revealing[index]),
        ]);
    }
    let flagged =
        revealing.iter().zip(&svc).filter(|(_, score)| **score > 0.0).map(|(label, _)| *label);
    let mut summary = Table::new(["among", "paper's relevance", "relevance", "brevity"]);
    for (among, published, ours) in [
        ("all", Some(0.25), Relevance::from_labels(revealing.iter().copied())),
        ("flagged by the C-SVC", Some(0.5), Relevance::from_labels(flagged)),
        ("top 3 of the SVR", Some(0.67), Relevance::of_top(3, &svr, revealing)),
        ("top 3 of the default ranker", None, Relevance::of_top(3, &default, revealing)),
    ] {
        let [published, share, brevity] = [published, Some(ours.share()), Some(ours.brevity())]
            .map(|number| number.map_or(Cell::Empty, |number| Cell::Rounded(number, 2)));
        summary.push([among.into(), published, share, brevity]);
    }
    out.csv("reversal.csv", &listing)?;
    Ok(format!(
        "The paper's array reversal, off by one, on {TESTS} arrays:\n\n{listing}\n\n{summary}"
    ))
}
