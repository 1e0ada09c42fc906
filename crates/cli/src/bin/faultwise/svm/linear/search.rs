//! What `faultwise svm linear train -C` prints.

use std::io::{self, Write};

use faultwise_report::write_csv;
use faultwise_svm::liblinear::{Search, Trial};
use serde::Serialize;

use crate::console::Answer;
use crate::svm::metrics::libsvm_number;

#[derive(Serialize)]
pub(super) struct SearchSummary {
    solver_type: &'static str,
    best: Setting,
    trials: Vec<Setting>,
    /// Whether the text leaves out the trials.
    #[serde(skip)]
    is_brief: bool,
}

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
enum Setting {
    Classification { c: f64, accuracy: f64 },
    Regression { c: f64, epsilon: f64, mean_squared_error: f64 },
}

impl Setting {
    fn new(&Trial { c, epsilon, metrics, .. }: &Trial) -> Self {
        match epsilon {
            Some(epsilon) => {
                Self::Regression { c, epsilon, mean_squared_error: metrics.mean_squared_error }
            }
            None => Self::Classification { c, accuracy: metrics.accuracy() },
        }
    }
}

impl SearchSummary {
    pub(super) fn new(search: &Search, is_brief: bool) -> Self {
        Self {
            solver_type: search.solver_type.name(),
            best: Setting::new(&search.best),
            trials: search.trials.iter().map(Setting::new).collect(),
            is_brief,
        }
    }
}

impl Answer for SearchSummary {
    /// Prints the same lines as LIBLINEAR.
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        for &trial in if self.is_brief { &[][..] } else { &self.trials } {
            match trial {
                Setting::Classification { c, accuracy } => {
                    writeln!(
                        out,
                        "log2c={:7.2}\trate={}",
                        c.log2(),
                        libsvm_number(100.0 * accuracy)
                    )?;
                }
                Setting::Regression { c, epsilon, mean_squared_error } => {
                    let error = libsvm_number(mean_squared_error);
                    writeln!(
                        out,
                        "log2c={:7.2}\tp={epsilon:7.2}\tMean squared error={error}",
                        c.log2()
                    )?;
                }
            }
        }
        match self.best {
            Setting::Classification { c, accuracy } => {
                let [c, percent] = [c, 100.0 * accuracy].map(libsvm_number);
                writeln!(out, "Best C = {c}  CV accuracy = {percent}%")
            }
            Setting::Regression { c, epsilon, mean_squared_error } => {
                let [c, epsilon, error] = [c, epsilon, mean_squared_error].map(libsvm_number);
                writeln!(out, "Best C = {c} Best p = {epsilon}  CV MSE = {error}")
            }
        }
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut classification = Vec::new();
        let mut regression = Vec::new();
        for &trial in &self.trials {
            match trial {
                Setting::Classification { c, accuracy } => {
                    classification.push([c, accuracy].map(Into::into))
                }
                Setting::Regression { c, epsilon, mean_squared_error } => {
                    regression.push([c, epsilon, mean_squared_error].map(Into::into));
                }
            }
        }
        if regression.is_empty() {
            write_csv(out, ["c", "accuracy"], classification)
        } else {
            write_csv(out, ["c", "epsilon", "mean_squared_error"], regression)
        }
    }
}
