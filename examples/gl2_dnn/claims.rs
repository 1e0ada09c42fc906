//! What the paper claims, beside what was measured.

use faultwise_faultloc::{Results, Summary};
use faultwise_report::{Cell, Table};

pub(crate) const GL2_DNN: &str = "GL2-DNN";
pub(crate) const RIVALS: [&str; 5] = ["Ochiai", "Jaccard", "Tarantula", "RBFN", "BPN"];

/// Statements read and versions located, in percent. The last is "nearly all" in the paper.
pub(crate) const PAPER_CURVE: [(f64, f64); 3] = [(10.0, 24.0), (15.0, 43.0), (75.0, 100.0)];

/// How far below a claim a figure may be where the paper says "nearly" or "about".
const LEEWAY: f64 = 3.0;

pub(crate) fn verdict(results: &Results<'_>) -> String {
    let exams = results.methods().into_iter().map(|method| (method, results.of(method).exam()));
    let our_exam = results.of(GL2_DNN).exam();
    let ours = format!("GL2-DNN reads {our_exam:.1}% of the code to reach a fault");
    match exams.min_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((best, exam)) if exam < our_exam => {
            format!("{ours}. {best} does best, with {exam:.1}%.")
        }
        _ => format!("{ours}, and no other method reads less."),
    }
}

pub(crate) fn table(results: &Results<'_>) -> Table<'static> {
    let (ours, rivals) = (results.of(GL2_DNN), RIVALS.map(|rival| results.of(rival)));
    let lead = |figure: &dyn Fn(&Summary<'_>) -> f64| {
        rivals.iter().map(figure).sum::<f64>() / rivals.len() as f64 - figure(&ours)
    };
    let lowest = |program: &&str| {
        rivals.iter().all(|rival| ours.on(program).imp() < rival.on(program).imp())
    };
    let programs = results.programs();
    let wins = programs.iter().copied().filter(lowest).count();

    let mut table = Table::new(["the paper's claim, on Siemens", "paper", "here", "reached"]);
    // A claim about a program that was not run comes out as NaN, and is left out.
    let mut claim = |text: String, paper: f64, here: f64, leeway: f64| {
        if !here.is_nan() {
            let reached = if here >= paper - leeway { "yes" } else { "no" };
            table.push([
                text.into(),
                Cell::Rounded(paper, 1),
                Cell::Rounded(here, 1),
                reached.into(),
            ]);
        }
    };
    for (exam, paper) in PAPER_CURVE {
        let text = format!("GL2-DNN locates this % of versions within {exam}% of the code");
        claim(text, paper, ours.within(exam), if paper == 100.0 { LEEWAY } else { 0.0 });
    }
    let text = "RBFN locates this % of versions within 15% of the code";
    claim(text.into(), 58.0, results.of("RBFN").within(15.0), 0.0);
    claim(
        "% of programs where GL2-DNN's Imp is below all five rivals'".into(),
        100.0 * 6.0 / 7.0,
        100.0 * wins as f64 / programs.len() as f64,
        0.0,
    );
    claim("points of EXAM below the rivals' mean".into(), 15.0, lead(&|all| all.exam()), LEEWAY);
    let schedule2 = lead(&|all| all.on("schedule2").imp());
    claim("points of Imp below the rivals' mean on schedule2".into(), 29.48, schedule2, 0.0);
    table
}
