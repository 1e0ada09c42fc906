//! Writing a model file.

use std::fmt::Debug;
use std::io::{self, Write};

use super::examples::{index_of, indexed};
use super::{Fitted, Model};
use crate::Kernel;

impl Model {
    /// Writes the file that `svm-predict` reads. Numbers keep every bit, where LIBSVM rounds the
    /// support vectors to eight digits.
    ///
    /// # Errors
    /// The kernel is a custom one, or whatever `out` reports.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let machine = self.machine();
        let kernel = match machine.kernel {
            Kernel::Linear => "linear".to_owned(),
            Kernel::Polynomial { degree, gamma, coef0 } => {
                format!("polynomial\ndegree {degree}\ngamma {gamma:?}\ncoef0 {coef0:?}")
            }
            Kernel::Rbf { gamma } => format!("rbf\ngamma {gamma:?}"),
            Kernel::Sigmoid { gamma, coef0 } => {
                format!("sigmoid\ngamma {gamma:?}\ncoef0 {coef0:?}")
            }
            Kernel::Precomputed => "precomputed".to_owned(),
            Kernel::Custom(_) => {
                return Err(io::Error::other("a model with a custom kernel cannot be stored"));
            }
        };
        writeln!(out, "svm_type {}\nkernel_type {kernel}", self.kind.name())?;
        writeln!(
            out,
            "nr_class {}\ntotal_sv {}",
            machine.class_sizes.len().max(2),
            machine.vectors.rows()
        )?;
        list(out, "rho", &machine.rho)?;
        match &self.fitted {
            Fitted::Classifier(model) => {
                list(out, "label", &model.classes)?;
                if let Some(sigmoids) = &model.sigmoids {
                    list(out, "probA", sigmoids.iter().map(|sigmoid| sigmoid.slope))?;
                    list(out, "probB", sigmoids.iter().map(|sigmoid| sigmoid.offset))?;
                }
                list(out, "nr_sv", &machine.class_sizes)
            }
            Fitted::Region(model) => {
                model.marks.map_or(Ok(()), |marks| list(out, "prob_density_marks", marks.0))
            }
            Fitted::Regressor(model) => {
                model.error_scale.map_or(Ok(()), |scale| list(out, "probA", [scale]))
            }
        }?;
        writeln!(out, "SV")?;
        for vector in 0..machine.vectors.rows() {
            machine
                .coefficients
                .iter()
                .try_for_each(|list| write!(out, "{} ", Shortest(list[vector])))?;
            let row = machine.vectors.row(vector);
            if machine.kernel == Kernel::Precomputed {
                row.iter().try_for_each(|(column, _)| write!(out, "0:{} ", index_of(column)))?;
            } else {
                indexed(row)
                    .try_for_each(|(index, value)| write!(out, "{index}:{} ", Shortest(value)))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

fn list(out: &mut dyn Write, key: &str, values: impl IntoIterator<Item: Debug>) -> io::Result<()> {
    write!(out, "{key}")?;
    values.into_iter().try_for_each(|value| write!(out, " {value:?}"))?;
    writeln!(out)
}

/// The shortest text that reads back as the same number.
struct Shortest(f64);

impl std::fmt::Display for Shortest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match super::number::class(self.0) {
            Some(whole) => write!(f, "{whole}"),
            None => write!(f, "{:?}", self.0),
        }
    }
}
