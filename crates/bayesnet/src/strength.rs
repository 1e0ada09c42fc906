//! Arc strengths, measured as conditional mutual information.

use serde::Serialize;

use crate::variable::MISSING;
use crate::{BayesError, Dag, Data, Test};

/// How much a parent tells about its child, given the child's other parents.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Strength<'a> {
    /// The parent.
    pub from: &'a str,
    /// The child.
    pub to: &'a str,
    /// Their conditional mutual information, in bits.
    pub bits: f64,
    /// The logarithm of the p-value of the G test with adjusted degrees of freedom. It overstates
    /// the significance of arcs that were learned from the same data.
    pub ln_p: f64,
}

impl Dag {
    /// Returns the strength of each arc, strongest first. Each is measured on the rows in which the
    /// child and all its parents are observed. For a network without data, use a
    /// [sample](crate::Network::sample) from it.
    ///
    /// # Errors
    /// Fails if a node has no column, or a family's table is too large.
    pub fn strengths(&self, data: &Data) -> Result<Vec<Strength<'_>>, BayesError> {
        let columns = data.names.find_all(self.nodes())?;
        let mut strengths = Vec::new();
        for (child, parents) in self.parents.iter().enumerate() {
            if parents.is_empty() {
                continue;
            }
            let members: Vec<usize> = self.family(child).map(|node| columns[node]).collect();
            let mut is_complete = vec![true; data.rows()];
            for &member in &members {
                for (row, &code) in is_complete.iter_mut().zip(&data.columns[member]) {
                    *row &= code != MISSING;
                }
            }
            let column = |&member: &usize| {
                let mut codes = data.columns[member].clone();
                if is_complete.contains(&false) {
                    let mut is_complete = is_complete.iter();
                    codes.retain(|_| is_complete.next() == Some(&true));
                }
                (data.variables[member].clone(), codes)
            };
            let family = Data::from_encoded(members.iter().map(column).collect())?;
            for &parent in parents {
                let from = self.name(parent);
                let to = self.name(child);
                let others: Vec<&str> = parents
                    .iter()
                    .filter(|&&other| other != parent)
                    .map(|&other| self.name(other))
                    .collect();
                let mut bits = 0.0;
                let mut ln_p = 0.0;
                if family.rows() > 0 {
                    // The G statistic is twice the number of rows times the mutual information in
                    // nats.
                    let result = Test::GAdjusted.run(&family, to, from, &others)?;
                    bits = result.statistic / (2.0 * family.rows() as f64 * std::f64::consts::LN_2);
                    ln_p = result.ln_p;
                }
                strengths.push(Strength { from, to, bits, ln_p });
            }
        }
        strengths.sort_by(|a, b| {
            b.bits.total_cmp(&a.bits).then_with(|| (a.from, a.to).cmp(&(b.from, b.to)))
        });
        Ok(strengths)
    }
}
