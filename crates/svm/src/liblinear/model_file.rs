//! LIBLINEAR's model file: a header of `key value ...` lines, the line `w`, and then a line of weights
//! for each feature, and for the bias column if there is one.

use std::io::{self, Write};
use std::path::Path;

use faultwise_io::{Input, Lines, ReadError};
use ndarray::{Array1, Array2};

use super::{Model, SolverType};
use crate::libsvm::{Header, HeaderFormat, MISSING_LAST_NEWLINE, parse_finite, words};
use crate::linear::{Coefficients, MAX_WEIGHTS};

const FORMAT: HeaderFormat = HeaderFormat {
    program: "LIBLINEAR",
    keys: &["solver_type", "nr_class", "label", "nr_feature", "bias"],
    last_line: "w",
};

/// Weights are handed to the writer in pieces of about this size.
const BUFFER_BYTES: usize = 64 << 10;

impl Model {
    /// Reads the file at `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or it cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(Input::open(path)?)
    }

    /// Reads a file that LIBLINEAR or [`write`](Self::write) wrote.
    ///
    /// # Errors
    /// It is cut off or malformed, or holds a one-class model. The error names the line.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let mut lines = input.into_lines();
        let header = Header::read(&mut lines, &FORMAT)?;
        let name = header.word("solver_type")?;
        let solver_type =
            SolverType::ALL.into_iter().find(|solver_type| solver_type.name() == name).ok_or_else(
                || header.error("solver_type", format!("there is no solver_type {name:?}")),
            )?;
        let classes = header.integer("nr_class")?;
        if classes == 0 || (solver_type.is_regression() && classes != 2) {
            return Err(header.error("nr_class", format!("{name} cannot have {classes} classes")));
        }
        let labels =
            if solver_type.is_regression() { Vec::new() } else { header.labels(classes)? };
        let outputs =
            if classes == 2 && solver_type != SolverType::CrammerSinger { 1 } else { classes };
        let features = header.integer("nr_feature")?;
        if features.saturating_mul(outputs) > MAX_WEIGHTS {
            let cause = format!("the model has more weights than the limit of {MAX_WEIGHTS}");
            return Err(header.error("nr_feature", cause));
        }
        let bias = header.number("bias")?;
        let has_bias = bias >= 0.0;

        let expected = features + usize::from(has_bias);
        let mut weights = read_weights(&mut lines, outputs, expected)?;
        let found = weights.len() / outputs;
        if found < expected {
            let cause = format!(
                "{expected} lines of weights must follow, but {found} do; is the file cut off?"
            );
            return Err(header.error("nr_feature", cause));
        }
        let mut bias_weights = weights.split_off(features * outputs);
        bias_weights.resize(outputs, 0.0);
        let coefficients = Coefficients {
            weights: Array2::from_shape_vec((features, outputs), weights)
                .expect("they were counted"),
            bias_weights: Array1::from(bias_weights),
            bias: bias.max(0.0),
            report: None,
        };
        Ok(Self { solver_type, labels, has_bias, coefficients })
    }

    /// Writes the file that LIBLINEAR's `predict` reads. Numbers are written at full precision.
    ///
    /// # Errors
    /// Fails if writing fails.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Coefficients { weights, bias_weights, bias, .. } = &self.coefficients;
        writeln!(out, "solver_type {}", self.solver_type.name())?;
        if self.solver_type.is_regression() {
            writeln!(out, "nr_class 2")?;
        } else {
            let labels: String = self.labels.iter().map(|label| format!(" {label}")).collect();
            writeln!(out, "nr_class {}\nlabel{labels}", self.labels.len())?;
        }
        writeln!(out, "nr_feature {}", weights.nrows())?;
        writeln!(out, "bias {}\nw", if self.has_bias { *bias } else { -1.0 })?;

        let mut text = Vec::new();
        let mut number = zmij::Buffer::new();
        for row in weights.rows().into_iter().chain(self.has_bias.then(|| bias_weights.view())) {
            for &weight in row {
                if weight == 0.0 {
                    text.push(b'0');
                } else {
                    text.extend_from_slice(number.format(weight).as_bytes());
                }
                text.push(b' ');
            }
            text.push(b'\n');
            if text.len() >= BUFFER_BYTES {
                out.write_all(&text)?;
                text.clear();
            }
        }
        out.write_all(&text)
    }
}

/// Reads up to `max_lines` lines of `outputs` weights each.
fn read_weights(
    lines: &mut Lines<'_>,
    outputs: usize,
    max_lines: usize,
) -> Result<Vec<f64>, ReadError> {
    let mut weights = Vec::new();
    while let Some(line) = lines.next_line()? {
        let before = weights.len();
        for word in words(&line)? {
            weights.push(parse_finite(word, "a weight").map_err(|cause| line.error(cause))?);
        }
        let found = weights.len() - before;
        if found == 0 {
            continue;
        } else if found != outputs {
            return Err(line.error(format!("it needs {outputs} weights, but has {found}")));
        } else if weights.len() > max_lines * outputs {
            return Err(line.error(format!("the header allows only {max_lines} lines of weights")));
        } else if !line.ended && !line.bytes.ends_with(b" ") {
            return Err(line.error(MISSING_LAST_NEWLINE));
        }
    }
    Ok(weights)
}
