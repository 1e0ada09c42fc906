//! Learns Bayesian networks from tables, and answers questions with them.
//!
//! A *static* network describes independent rows. A *dynamic* one describes the steps of runs, and has
//! two nodes for each variable `X`: `X_0` for the previous step, and `X_t` for the current one.

mod fit;
mod learn;
mod query;
mod strength;
mod table;
mod track;

use faultwise_bayesnet::{Fitted, Network};

pub use self::fit::{Refitted, fit};
pub use self::learn::{Learned, learn};
pub use self::query::{Combination, Queried, Question, Sampling, query};
pub use self::strength::{ArcStrength, NetworkKind, arc_strengths};
pub use self::table::Table;
pub use self::track::{Tracked, track};
use crate::Reporter;

/// Returns the arcs of `network`, each from a parent to its child.
pub(crate) fn arcs_of(network: &Network) -> Vec<(String, String)> {
    network.dag().arcs().into_iter().map(|(from, to)| (from.into(), to.into())).collect()
}

/// Says so if expectation maximization (EM), which handles missing values, ran out of rounds.
fn remark_if_not_converged(fitted: &Fitted, reporter: &dyn Reporter) {
    if !fitted.converged {
        reporter.remark(&format!("EM had not converged after {} rounds.", fitted.iterations));
    }
}
