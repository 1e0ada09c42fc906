//! Writing a LIBSVM model file.

use std::fmt::{self, Debug};
use std::io::{self, Write};

use super::examples::{index_of_column, indexed_values};
use super::number::exact_i32;
use super::{Fitted, Model};
use crate::{Kernel, Machine};

impl Model {
    /// Writes the file that `svm-predict` reads. Numbers are written at full precision, whereas
    /// LIBSVM rounds the support vectors to eight digits.
    ///
    /// # Errors
    /// Fails if the kernel is a custom one, the model scales its inputs, or writing fails.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let machine = self.machine();
        if machine.input_scaler.is_some() {
            return Err(io::Error::other(
                "LIBSVM's format cannot hold a scaling: train with `scale_inputs(Scaling::None)`",
            ));
        }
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
        writeln!(out, "svm_type {}", self.svm_type.name())?;
        writeln!(out, "kernel_type {kernel}")?;
        // LIBSVM writes 2 for regression and one-class models.
        writeln!(out, "nr_class {}", machine.class_sizes.len().max(2))?;
        writeln!(out, "total_sv {}", machine.vectors.rows())?;
        write_list(out, "rho", &machine.rho)?;
        match &self.fitted {
            Fitted::Classifier(model) => {
                write_list(out, "label", &model.classes)?;
                if let Some(sigmoids) = &model.sigmoids {
                    write_list(out, "probA", sigmoids.iter().map(|sigmoid| sigmoid.slope))?;
                    write_list(out, "probB", sigmoids.iter().map(|sigmoid| sigmoid.offset))?;
                }
                write_list(out, "nr_sv", &machine.class_sizes)?;
            }
            Fitted::Region(model) => {
                if let Some(marks) = model.marks {
                    write_list(out, "prob_density_marks", marks.0)?;
                }
            }
            Fitted::Regressor(model) => {
                if let Some(scale) = model.error_scale {
                    write_list(out, "probA", [scale])?;
                }
            }
        }
        writeln!(out, "SV")?;
        write_support_vectors(out, machine)
    }
}

fn write_list(
    out: &mut dyn Write,
    key: &str,
    values: impl IntoIterator<Item: Debug>,
) -> io::Result<()> {
    write!(out, "{key}")?;
    for value in values {
        write!(out, " {value:?}")?;
    }
    writeln!(out)
}

fn write_support_vectors(out: &mut dyn Write, machine: &Machine) -> io::Result<()> {
    for vector in 0..machine.vectors.rows() {
        for list in &machine.coefficients {
            write!(out, "{} ", RoundTrip(list[vector]))?;
        }
        let row = machine.vectors.row(vector);
        if machine.kernel == Kernel::Precomputed {
            for (column, _) in row.iter() {
                write!(out, "0:{} ", index_of_column(column))?;
            }
        } else {
            for (index, value) in indexed_values(row) {
                write!(out, "{index}:{} ", RoundTrip(value))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Displays a number as the shortest text that reads back as the same number.
struct RoundTrip(f64);

impl fmt::Display for RoundTrip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match exact_i32(self.0) {
            Some(integer) => write!(f, "{integer}"),
            None => write!(f, "{:?}", self.0),
        }
    }
}
