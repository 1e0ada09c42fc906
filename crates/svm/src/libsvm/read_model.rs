//! Reading a model file.

use std::path::Path;

use faultwise_io::{Input, Lines, ReadError, excerpt};
use faultwise_math::SparseRows;
use hashbrown::HashMap;

use super::examples::{RowReader, UNENDED, words};
use super::number::{class, finite};
use super::{Fitted, INDEX_ZERO, Kind, Model};
use crate::machine::{MAX_CLASSES, Prepared};
use crate::probability::{DensityMarks, Sigmoid};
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

/// The lines before `SV`: for each key, its line's number and the rest of that line.
struct Header {
    file: String,
    entries: HashMap<&'static str, (u64, String)>,
}

impl Header {
    fn read(lines: &mut Lines<'_>) -> Result<Self, ReadError> {
        let mut header = Self { file: lines.name().to_owned(), entries: HashMap::new() };
        while let Some(line) = lines.next_line()? {
            let mut words = words(&line)?;
            let key = match words.next() {
                None => continue,
                Some("SV") => return Ok(header),
                Some(word) => KEYS.into_iter().find(|&key| key == word).ok_or_else(|| {
                    line.error(format!("{:?} starts no line of a LIBSVM model", excerpt(word)))
                })?,
            };
            let rest = words.flat_map(|word| [word, " "]).collect();
            if header.entries.insert(key, (line.number, rest)).is_some() {
                return Err(line.error(format!("{key} occurs twice")));
            }
        }
        Err(ReadError::new(header.file, "it has no line `SV`, so it is cut off or no LIBSVM model"))
    }

    fn error(&self, key: &str, cause: impl Into<String>) -> ReadError {
        let error = ReadError::new(&self.file, cause.into());
        self.entries.get(key).into_iter().fold(error, |error, entry| error.at_line(entry.0))
    }

    /// The `count` values of `key`, each of which `parse` has to take.
    fn list<T>(
        &self,
        key: &str,
        count: usize,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Vec<T>, ReadError> {
        let (_, rest) = self
            .entries
            .get(key)
            .ok_or_else(|| self.error(key, format!("it lacks the line {key}")))?;
        let found = rest.split_ascii_whitespace().count();
        if found != count {
            return Err(self.error(key, format!("{key} needs {count} values, but has {found}")));
        }
        rest.split_ascii_whitespace()
            .map(|word| parse(word).map_err(|cause| self.error(key, cause)))
            .collect()
    }

    fn numbers(&self, key: &str, count: usize) -> Result<Vec<f64>, ReadError> {
        self.list(key, count, |word| finite(word, key))
    }

    fn optional(&self, key: &str, count: usize) -> Result<Option<Vec<f64>>, ReadError> {
        self.entries.contains_key(key).then(|| self.numbers(key, count)).transpose()
    }

    fn counts(&self, key: &str, count: usize) -> Result<Vec<usize>, ReadError> {
        let parse = |word: &str| {
            word.parse::<u32>()
                .map_err(|_| format!("{key} is {:?}, which is no count", excerpt(word)))
        };
        self.list(key, count, |word| parse(word).map(|count| count as usize))
    }

    fn word(&self, key: &str) -> Result<String, ReadError> {
        Ok(self.list(key, 1, |word| Ok(excerpt(word)))?.remove(0))
    }

    fn kernel(&self) -> Result<Kernel, ReadError> {
        let number = |key| self.numbers(key, 1).map(|numbers| numbers[0]);
        Ok(match &self.word("kernel_type")?[..] {
            "linear" => Kernel::Linear,
            "polynomial" => {
                let degree = self.counts("degree", 1)?[0] as u32;
                Kernel::Polynomial { degree, gamma: number("gamma")?, coef0: number("coef0")? }
            }
            "rbf" => Kernel::Rbf { gamma: number("gamma")? },
            "sigmoid" => Kernel::Sigmoid { gamma: number("gamma")?, coef0: number("coef0")? },
            "precomputed" => Kernel::Precomputed,
            other => return Err(self.error("kernel_type", format!("there is no kernel {other:?}"))),
        })
    }

    fn classifier(&self, machine: Machine) -> Result<Classifier<i32>, ReadError> {
        let label = |word: &str| {
            class(finite(word, "label")?).ok_or(format!("the label {} is not whole", excerpt(word)))
        };
        let classes = self.list("label", machine.class_sizes.len(), label)?;
        let pairs = machine.rho.len();
        let slopes = self.optional("probA", pairs)?;
        let offsets = slopes.as_ref().map(|_| self.numbers("probB", pairs)).transpose()?;
        let sigmoids = slopes.zip(offsets).map(|(slopes, offsets)| {
            slopes
                .into_iter()
                .zip(offsets)
                .map(|(slope, offset)| Sigmoid { slope, offset })
                .collect()
        });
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
    /// It is cut off or malformed, and the line is named.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let mut lines = input.into_lines();
        let header = Header::read(&mut lines)?;
        let name = header.word("svm_type")?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.name() == name);
        let kind =
            kind.ok_or_else(|| header.error("svm_type", format!("there is no svm_type {name:?}")))?;
        let (kernel, classes, total) =
            (header.kernel()?, header.counts("nr_class", 1)?[0], header.counts("total_sv", 1)?[0]);
        let most = if kind.has_classes() { MAX_CLASSES } else { 2 };
        if !(2..=most).contains(&classes) {
            return Err(header.error(
                "nr_class",
                format!("nr_class is {classes}, but must be from 2 to {most}"),
            ));
        }
        let rho = header.numbers("rho", classes * (classes - 1) / 2)?;
        let class_sizes =
            if kind.has_classes() { header.counts("nr_sv", classes)? } else { vec![total] };
        let (coefficients, vectors) =
            read_vectors(&mut lines, classes - 1, kernel == Kernel::Precomputed)?;
        if vectors.rows() != total {
            let cause = format!(
                "total_sv is {total}, but {} vectors follow; is the file cut off?",
                vectors.rows()
            );
            return Err(header.error("total_sv", cause));
        }
        let (report, prepared) = (None, Prepared::default());
        let machine = Machine {
            kernel,
            columns: None,
            vectors,
            class_sizes,
            coefficients,
            rho,
            report,
            prepared,
        };
        machine.check().map_err(|cause| ReadError::new(&header.file, cause))?;
        let fitted = match kind {
            Kind::CSvc | Kind::NuSvc => Fitted::Classifier(header.classifier(machine)?),
            Kind::OneClass => {
                let marks = header
                    .optional("prob_density_marks", 10)?
                    .and_then(|marks| marks.try_into().ok());
                Fitted::Region(Region { machine, marks: marks.map(DensityMarks) })
            }
            Kind::EpsilonSvr | Kind::NuSvr => {
                let error_scale = header.optional("probA", 1)?.map(|scale| scale[0]);
                Fitted::Regressor(Regressor { machine, error_scale })
            }
        };
        Ok(Self { kind, fitted })
    }
}

fn read_vectors(
    lines: &mut Lines<'_>,
    lists: usize,
    precomputed: bool,
) -> Result<(Vec<Vec<f64>>, SparseRows<f64>), ReadError> {
    let (mut coefficients, mut rows, mut pickers) =
        (vec![Vec::new(); lists], RowReader::new(), SparseRows::new(0));
    while let Some(line) = lines.next_line()? {
        let mut words = words(&line)?.peekable();
        if words.peek().is_none() {
            continue;
        }
        let widest = rows.table.columns();
        for list in &mut coefficients {
            list.push(
                finite(words.next().unwrap_or_default(), "a coefficient")
                    .map_err(|cause| line.error(cause))?,
            );
        }
        let last = rows.push(words).map_err(|cause| line.error(cause))?;
        // A space follows each cell, and none can follow that of the last index.
        if !(line.ended || (last > 0 && last == widest && line.bytes.ends_with(b" "))) {
            return Err(line.error(UNENDED));
        }
        if precomputed {
            let cell =
                rows.table.row(pickers.rows()).iter().last().filter(|cell| cell.0 == INDEX_ZERO);
            let serial = cell.and_then(|cell| class(cell.1)).filter(|&serial| serial > 0);
            let serial = serial
                .ok_or_else(|| line.error("a precomputed vector is `0:N`, with N from 1"))?
                as usize;
            pickers.widen(serial);
            pickers.push([(serial - 1, 1.0)]).map_err(|cause| line.error(cause))?;
        }
    }
    Ok((coefficients, if precomputed { pickers } else { rows.table }))
}
