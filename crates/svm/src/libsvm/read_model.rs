//! Reading a LIBSVM model file: a header of `key value ...` lines, the line `SV`, and then a line
//! of coefficients and features for each support vector.

use std::path::Path;

use faultwise_core::Sigmoid;
use faultwise_io::{Input, Lines, ReadError};
use faultwise_math::SparseRows;

use super::examples::{MISSING_LAST_NEWLINE, RowParser, value_at_index_zero, words};
use super::header::{Header, HeaderFormat};
use super::number::{exact_i32, parse_finite};
use super::{Fitted, Model, SvmType};
use crate::machine::{EvaluatorCache, MAX_CLASSES};
use crate::probability::DensityMarks;
use crate::{Classifier, Kernel, Machine, Region, Regressor};

const KEYS: [&str; 13] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "prob_density_marks",
    "nr_sv",
];

const FORMAT: HeaderFormat = HeaderFormat { program: "LIBSVM", keys: &KEYS, last_line: "SV" };

impl Header {
    fn svm_type(&self) -> Result<SvmType, ReadError> {
        let name = self.word("svm_type")?;
        SvmType::ALL
            .into_iter()
            .find(|svm_type| svm_type.name() == name)
            .ok_or_else(|| self.error("svm_type", format!("there is no svm_type {name:?}")))
    }

    fn kernel(&self) -> Result<Kernel, ReadError> {
        Ok(match &self.word("kernel_type")?[..] {
            "linear" => Kernel::Linear,
            "polynomial" => Kernel::Polynomial {
                degree: self.integer("degree")? as u32,
                gamma: self.number("gamma")?,
                coef0: self.number("coef0")?,
            },
            "rbf" => Kernel::Rbf { gamma: self.number("gamma")? },
            "sigmoid" => {
                Kernel::Sigmoid { gamma: self.number("gamma")?, coef0: self.number("coef0")? }
            }
            "precomputed" => Kernel::Precomputed,
            other => return Err(self.error("kernel_type", format!("there is no kernel {other:?}"))),
        })
    }

    fn classifier(&self, machine: Machine) -> Result<Classifier<i32>, ReadError> {
        let classes = self.labels(machine.class_sizes.len())?;
        let pairs = machine.rho.len();
        let mut sigmoids = None;
        if let Some(slopes) = self.optional_numbers("probA", pairs)? {
            let parameters = slopes.into_iter().zip(self.numbers("probB", pairs)?);
            sigmoids = Some(parameters.map(|(slope, offset)| Sigmoid { slope, offset }).collect());
        }
        Ok(Classifier { classes, machine, sigmoids })
    }
}

impl Model {
    /// Reads the file at `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or it cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(Input::open(path)?)
    }

    /// Reads a file that `svm-train` or [`write`](Self::write) wrote.
    ///
    /// # Errors
    /// It is cut off or malformed. The error names the line.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let mut lines = input.into_lines();
        let header = Header::read(&mut lines, &FORMAT)?;
        let svm_type = header.svm_type()?;
        let machine = read_machine(&header, svm_type, &mut lines)?;
        let fitted = match svm_type {
            SvmType::CSvc | SvmType::NuSvc => Fitted::Classifier(header.classifier(machine)?),
            SvmType::OneClass => {
                let marks = header.optional_numbers("prob_density_marks", 10)?;
                let marks = marks.and_then(|marks| marks.try_into().ok()).map(DensityMarks);
                Fitted::Region(Region { machine, marks })
            }
            SvmType::EpsilonSvr | SvmType::NuSvr => {
                let error_scale = header.optional_numbers("probA", 1)?.map(|scale| scale[0]);
                Fitted::Regressor(Regressor { machine, error_scale })
            }
        };
        Ok(Self { svm_type, fitted })
    }
}

fn read_machine(
    header: &Header,
    svm_type: SvmType,
    lines: &mut Lines<'_>,
) -> Result<Machine, ReadError> {
    let kernel = header.kernel()?;
    let classes = header.integer("nr_class")?;
    let total_vectors = header.integer("total_sv")?;
    let max_classes = if svm_type.is_classification() { MAX_CLASSES } else { 2 };
    if !(2..=max_classes).contains(&classes) {
        let cause = format!("nr_class is {classes}, but must be from 2 to {max_classes}");
        return Err(header.error("nr_class", cause));
    }
    let rho = header.numbers("rho", classes * (classes - 1) / 2)?;
    let class_sizes = if svm_type.is_classification() {
        header.integers("nr_sv", classes)?
    } else {
        vec![total_vectors]
    };
    let (coefficients, vectors) = read_vectors(lines, classes - 1, kernel == Kernel::Precomputed)?;
    if vectors.rows() != total_vectors {
        let found = vectors.rows();
        let cause = format!(
            "total_sv is {total_vectors}, but {found} vectors follow; is the file cut off?"
        );
        return Err(header.error("total_sv", cause));
    }
    let machine = Machine {
        input_scaler: None,
        kernel,
        columns: None,
        vectors,
        class_sizes,
        coefficients,
        rho,
        report: None,
        evaluators: EvaluatorCache::default(),
    };
    machine.check().map_err(|cause| ReadError::new(&header.file, cause))?;
    Ok(machine)
}

/// Reads the lines after `SV`, and returns the lists of coefficients and the support vectors.
fn read_vectors(
    lines: &mut Lines<'_>,
    coefficients_per_line: usize,
    is_precomputed: bool,
) -> Result<(Vec<Vec<f64>>, SparseRows<f64>), ReadError> {
    let mut coefficients = vec![Vec::new(); coefficients_per_line];
    let mut rows = RowParser::new();
    let mut one_hot_rows = SparseRows::new(0);
    while let Some(line) = lines.next_line()? {
        let mut words = words(&line)?.peekable();
        if words.peek().is_none() {
            continue;
        }
        for list in &mut coefficients {
            let coefficient = parse_finite(words.next().unwrap_or_default(), "a coefficient");
            list.push(coefficient.map_err(|cause| line.error(cause))?);
        }
        let earlier_max_index = rows.table.columns();
        let max_index = rows.push(words).map_err(|cause| line.error(cause))?;
        // Even without a line break, a line is complete if it reaches the last feature of the
        // earlier lines and has the space that LIBSVM writes after each value.
        let looks_complete =
            max_index > 0 && max_index == earlier_max_index && line.bytes.ends_with(b" ");
        if !line.ended && !looks_complete {
            return Err(line.error(MISSING_LAST_NEWLINE));
        }
        if is_precomputed {
            let serial = value_at_index_zero(rows.table.row(one_hot_rows.rows()))
                .and_then(exact_i32)
                .filter(|&serial| serial > 0)
                .ok_or_else(|| line.error("a precomputed vector is `0:N`, with N from 1"))?;
            one_hot_rows.widen(serial as usize);
            one_hot_rows.push([(serial as usize - 1, 1.0)]).map_err(|cause| line.error(cause))?;
        }
    }
    Ok((coefficients, if is_precomputed { one_hot_rows } else { rows.table }))
}
