//! The paper's claims, compared with our measurements.
//!
//! A *version* is a program with one fault. Its *EXAM* is the percentage of statements that must be
//! read to reach the fault. *Imp* is the percentage read over all versions of a program.

use faultwise_faultloc::{Results, Summary};
use faultwise_report::{Cell, Table};

pub(crate) const GL2_DNN: &str = "GL2-DNN";
pub(crate) const BASELINES: [&str; 5] = ["Ochiai", "Jaccard", "Tarantula", "RBFN", "BPN"];

/// The paper's points of (statements read, versions located), in percent. For the last one, the
/// paper says "nearly all".
pub(crate) const PAPER_CURVE: [(f64, f64); 3] = [(10.0, 24.0), (15.0, 43.0), (75.0, 100.0)];

/// How many points a measurement may fall short of a claim where the paper says "nearly" or
/// "about".
const TOLERANCE: f64 = 3.0;

/// One sentence that says whether GL2-DNN has the best EXAM.
pub(crate) fn verdict(results: &Results<'_>) -> String {
    let gl2_exam = results.summary(GL2_DNN).exam();
    let opening = format!("GL2-DNN reads {gl2_exam:.1}% of the code to reach a fault");
    let best = results
        .methods()
        .into_iter()
        .map(|method| (method, results.summary(method).exam()))
        .min_by(|(_, a), (_, b)| a.total_cmp(b));
    match best {
        Some((method, exam)) if exam < gl2_exam => {
            format!("{opening}. {method} does best, with {exam:.1}%.")
        }
        _ => format!("{opening}, and no other method reads less."),
    }
}

/// Lists each claim with the paper's figure, ours, and whether ours reaches it.
pub(crate) fn table(results: &Results<'_>) -> Table<'static> {
    let gl2_dnn = results.summary(GL2_DNN);
    let baselines = BASELINES.map(|baseline| results.summary(baseline));
    let lead_over_baselines = |metric: &dyn Fn(&Summary<'_>) -> f64| {
        baselines.iter().map(metric).sum::<f64>() / baselines.len() as f64 - metric(&gl2_dnn)
    };
    let has_lowest_imp = |program: &str| {
        let imp = gl2_dnn.for_program(program).imp();
        baselines.iter().all(|baseline| imp < baseline.for_program(program).imp())
    };
    let programs = results.programs();
    let wins = programs.iter().filter(|program| has_lowest_imp(program)).count();

    let mut table = Table::new(["the paper's claim, on Siemens", "paper", "here", "reached"]);
    let mut add_claim = |text: &str, claimed: f64, measured: f64, tolerance: f64| {
        // A claim about a program that was not run is measured as NaN, and is left out.
        if !measured.is_nan() {
            let reached = if measured >= claimed - tolerance { "yes" } else { "no" };
            table.push([
                text.to_owned().into(),
                Cell::Rounded(claimed, 1),
                Cell::Rounded(measured, 1),
                reached.into(),
            ]);
        }
    };
    for (exam, claimed) in PAPER_CURVE {
        let text = format!("GL2-DNN locates this % of versions within {exam}% of the code");
        let tolerance = if claimed == 100.0 { TOLERANCE } else { 0.0 };
        add_claim(&text, claimed, gl2_dnn.within(exam), tolerance);
    }
    add_claim(
        "RBFN locates this % of versions within 15% of the code",
        58.0,
        results.summary("RBFN").within(15.0),
        0.0,
    );
    add_claim(
        "% of programs where GL2-DNN's Imp is below all five baselines'",
        100.0 * 6.0 / 7.0,
        100.0 * wins as f64 / programs.len() as f64,
        0.0,
    );
    let exam_lead = lead_over_baselines(&|summary| summary.exam());
    add_claim("points of EXAM below the baselines' mean", 15.0, exam_lead, TOLERANCE);
    let imp_lead = lead_over_baselines(&|summary| summary.for_program("schedule2").imp());
    add_claim("points of Imp below the baselines' mean on schedule2", 29.48, imp_lead, 0.0);
    table
}
