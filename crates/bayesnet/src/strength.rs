//! How much each arc matters.

use serde::Serialize;

use crate::variable::MISSING;
use crate::{BayesError, Dag, Data, Test};

/// What a parent tells about its child, beyond the child's other parents.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Strength<'a> {
    /// The parent.
    pub from: &'a str,
    /// The child.
    pub to: &'a str,
    /// Their conditional mutual information, in bits.
    pub bits: f64,
    /// The logarithm of the p-value of the G test with adjusted degrees of freedom. It flatters arcs
    /// that were chosen on the same data.
    pub ln_p: f64,
}

impl Dag {
    /// The strength of each arc, strongest first, in the rows that show its child's whole family.
    /// For a network without data, use a [sample](crate::Network::sample) of it.
    ///
    /// # Errors
    /// A node has no column, or a family's table is too large.
    pub fn strengths(&self, data: &Data) -> Result<Vec<Strength<'_>>, BayesError> {
        let columns = data.names.find_all(self.nodes())?;
        let mut strengths = Vec::new();
        for (child, parents) in
            self.parents.iter().enumerate().filter(|family| !family.1.is_empty())
        {
            let members: Vec<usize> = self.family(child).map(|node| columns[node]).collect();
            let mut whole = vec![true; data.rows()];
            for &member in &members {
                whole
                    .iter_mut()
                    .zip(&data.columns[member])
                    .for_each(|(row, &code)| *row &= code != MISSING);
            }
            let column = |&member: &usize| {
                let mut codes = data.columns[member].clone();
                if whole.contains(&false) {
                    let mut whole = whole.iter();
                    codes.retain(|_| whole.next() == Some(&true));
                }
                (data.variables[member].clone(), codes)
            };
            let family = Data::of(members.iter().map(column).collect())?;
            for &parent in parents {
                let (from, to) = (self.name(parent), self.name(child));
                let others: Vec<&str> =
                    parents.iter().filter(|&&p| p != parent).map(|&p| self.name(p)).collect();
                let (bits, ln_p) = match family.rows() {
                    0 => (0.0, 0.0),
                    rows => {
                        let tested = Test::GAdjusted.run(&family, to, from, &others)?;
                        (
                            tested.statistic / (2.0 * rows as f64 * std::f64::consts::LN_2),
                            tested.ln_p,
                        )
                    }
                };
                strengths.push(Strength { from, to, bits, ln_p });
            }
        }
        strengths.sort_by(|a, b| {
            b.bits.total_cmp(&a.bits).then_with(|| (a.from, a.to).cmp(&(b.from, b.to)))
        });
        Ok(strengths)
    }
}
