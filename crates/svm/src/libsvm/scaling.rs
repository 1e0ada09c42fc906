//! Scaling features as `svm-scale` does, and its range files.
//!
//! A range file has the line `x`, a line with the lower and upper limit, and a line `index min max`
//! for each feature. If the labels are scaled too, it starts with `y`, their limits, and their
//! range.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use faultwise_core::InvalidSetting;
use faultwise_io::{Input, ReadError};
use hashbrown::HashMap;

use super::examples::{MISSING_LAST_NEWLINE, indexed_values, parse_index, words};
use super::number::parse_finite;
use super::{Examples, PrintfG};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Interval {
    min: f64,
    max: f64,
}

impl Interval {
    fn parse(min: &str, max: &str) -> Result<Self, String> {
        let min = parse_finite(min, "the lower end")?;
        let max = parse_finite(max, "the upper end")?;
        if min > max {
            return Err(format!("the lower end {min} lies above the upper end {max}"));
        }
        Ok(Self { min, max })
    }

    /// Converts the limits that a user gave, of which the lower must be below the upper.
    fn from_limits((min, max): (f64, f64)) -> Result<Self, InvalidSetting> {
        let is_valid = min < max && (max - min).is_finite();
        let requirement = format_args!("above the lower limit {min}");
        InvalidSetting::require("the upper limit", max, is_valid, requirement)?;
        Ok(Self { min, max })
    }

    /// Maps `value` linearly from this interval to `target`.
    fn map_to(self, target: Self, value: f64) -> f64 {
        if value == self.min || self.min == self.max {
            target.min
        } else if value == self.max {
            target.max
        } else {
            // Everything is halved, so that even the widest interval has a finite width.
            target.min
                + (target.max - target.min) * (value / 2.0 - self.min / 2.0)
                    / (self.max / 2.0 - self.min / 2.0)
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", PrintfG::new(self.min, 17), PrintfG::new(self.max, 17))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct LabelScaling {
    limits: Interval,
    range: Interval,
}

/// A linear map of each feature, and optionally of the labels, from its training range to given
/// limits.
///
/// ```
/// use faultwise_svm::libsvm::{Examples, Input, Scaling};
///
/// let examples = Examples::read(Input::new("toy", &b"1 1:10 2:7\n2 1:30 2:7\n3 1:25 2:7\n"[..])?)?;
/// let mut scaled = Vec::new();
/// Scaling::fit(&examples, (-1.0, 1.0), None)?.write_scaled(&examples, &mut scaled)?;
/// assert_eq!(scaled, b"1 1:-1 \n2 1:1 \n3 1:0.5 \n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    limits: Interval,
    /// The range of each feature that is not constant, by index.
    ranges: BTreeMap<usize, Interval>,
    labels: Option<LabelScaling>,
    /// The file name and line number, if the range file's last line had no line break. Whether it
    /// was cut off shows only when data has a feature beyond that line's.
    unterminated_line: Option<(String, u64)>,
}

/// Returns the range of each feature that is not constant. A value that a row lacks counts as 0.
fn feature_ranges(examples: &Examples) -> BTreeMap<usize, Interval> {
    let inputs = examples.inputs();
    let mut seen: HashMap<usize, (usize, Interval)> = HashMap::new();
    for row in 0..inputs.rows() {
        for (index, value) in indexed_values(inputs.row(row)) {
            let (count, range) =
                seen.entry(index).or_insert((0, Interval { min: value, max: value }));
            *count += 1;
            *range = Interval { min: value.min(range.min), max: value.max(range.max) };
        }
    }
    seen.into_iter()
        .map(|(index, (count, mut range))| {
            if count < inputs.rows() {
                range = Interval { min: range.min.min(0.0), max: range.max.max(0.0) };
            }
            (index, range)
        })
        .filter(|(_, range)| range.min < range.max)
        .collect()
}

impl Scaling {
    /// Maps the range of each feature of `examples` to `limits`, and that of the labels to
    /// `label_limits`. Limits are `(lower, upper)`.
    ///
    /// # Errors
    /// A lower limit is not below its upper one.
    pub fn fit(
        examples: &Examples,
        limits: (f64, f64),
        label_limits: Option<(f64, f64)>,
    ) -> Result<Self, InvalidSetting> {
        let mut labels = None;
        if let Some(limits) = label_limits {
            let min = examples.labels().iter().copied().fold(f64::INFINITY, f64::min);
            let max = examples.labels().iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let limits = Interval::from_limits(limits)?;
            labels = Some(LabelScaling { limits, range: Interval { min, max } });
        }
        let limits = Interval::from_limits(limits)?;
        Ok(Self { limits, ranges: feature_ranges(examples), labels, unterminated_line: None })
    }

    /// Whether the labels are scaled too.
    pub fn scales_labels(&self) -> bool {
        self.labels.is_some()
    }

    /// The indices that vary in `examples` but have no range here, and so are left out.
    pub fn unknown_features(&self, examples: &Examples) -> Vec<usize> {
        feature_ranges(examples)
            .into_keys()
            .filter(|index| !self.ranges.contains_key(index))
            .collect()
    }

    /// Writes the scaled examples, with six significant digits, and returns the number of values
    /// written.
    ///
    /// # Errors
    /// A scaled value is not finite, the range file was cut off before the last feature, or
    /// whatever `out` reports.
    pub fn write_scaled(&self, examples: &Examples, out: &mut dyn Write) -> io::Result<usize> {
        if let Some((file, line)) = &self.unterminated_line
            && self.unknown_features(examples).last() > self.ranges.keys().last()
        {
            return Err(io::Error::other(
                ReadError::new(file, MISSING_LAST_NEWLINE).at_line(*line),
            ));
        }
        // A value that a row lacks is 0, and may scale to something else. Its text is the same in
        // each row.
        let scaled_zeros: Vec<(usize, String)> = self
            .ranges
            .iter()
            .map(|(&index, range)| (index, range.map_to(self.limits, 0.0)))
            .filter(|&(_, value)| value != 0.0)
            .map(|(index, value)| (index, format!("{index}:{} ", PrintfG::new(value, 6))))
            .collect();
        let mut written = 0;
        for row in 0..examples.labels().len() {
            written += self.write_scaled_row(examples, row, &scaled_zeros, out)?;
        }
        Ok(written)
    }

    /// Writes one row, merging its own values with the `scaled_zeros` of the features that it
    /// lacks.
    fn write_scaled_row(
        &self,
        examples: &Examples,
        row: usize,
        scaled_zeros: &[(usize, String)],
        out: &mut dyn Write,
    ) -> io::Result<usize> {
        let mut label = examples.labels()[row];
        if let Some(LabelScaling { limits, range }) = self.labels {
            label = range.map_to(limits, label);
        }
        write!(out, "{} ", PrintfG::new(label, 17))?;
        let mut written = 0;
        let mut scaled_zeros = scaled_zeros.iter().peekable();
        // The sentinel at the end flushes the zeros that follow the row's last value.
        for (index, value) in indexed_values(examples.inputs().row(row)).chain([(usize::MAX, 0.0)])
        {
            while let Some((zero_index, text)) = scaled_zeros.next_if(|(next, _)| *next <= index) {
                if *zero_index < index {
                    out.write_all(text.as_bytes())?;
                    written += 1;
                }
            }
            let scaled =
                self.ranges.get(&index).map_or(0.0, |range| range.map_to(self.limits, value));
            if !(scaled + label).is_finite() {
                let error = examples.error_at(row, "it lies too far outside the ranges");
                return Err(io::Error::other(error));
            }
            if scaled != 0.0 {
                write!(out, "{index}:{} ", PrintfG::new(scaled, 6))?;
                written += 1;
            }
        }
        writeln!(out)?;
        Ok(written)
    }

    /// Writes the range file of `-s`.
    ///
    /// # Errors
    /// Whatever `out` reports.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(LabelScaling { limits, range }) = self.labels {
            writeln!(out, "y\n{limits}\n{range}")?;
        }
        writeln!(out, "x\n{}", self.limits)?;
        for (index, range) in &self.ranges {
            writeln!(out, "{index} {range}")?;
        }
        Ok(())
    }

    /// Reads the file at `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or it cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(Input::open(path)?)
    }

    /// Reads the range file of `-r`.
    ///
    /// # Errors
    /// It is cut off or malformed. The error names the line.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let file = input.name().to_owned();
        let mut lines = input.into_lines();
        let mut parser = RangeFileParser::default();
        let mut unterminated_line = None;
        while let Some(line) = lines.next_line()? {
            // No valid line has four words, so there is no need to collect more.
            let words: Vec<&str> = words(&line)?.take(4).collect();
            parser.parse_line(&words).map_err(|cause| line.error(cause))?;
            if !line.ended {
                unterminated_line = Some((file.clone(), line.number));
            }
        }
        let RangeFileParser { label_intervals, limits, mut ranges, .. } = parser;
        let Some(limits) = limits else {
            return Err(ReadError::new(
                file,
                "it has no limits, so it is cut off or not a range file",
            ));
        };
        ranges.retain(|_, range| range.min < range.max);
        let labels = match label_intervals[..] {
            [limits, range] => Some(LabelScaling { limits, range }),
            _ => None,
        };
        Ok(Self { limits, ranges, labels, unterminated_line })
    }
}

#[derive(Clone, Copy, Default)]
enum Section {
    #[default]
    Start,
    Labels,
    Features,
}

/// What has been read of a range file so far.
#[derive(Default)]
struct RangeFileParser {
    section: Section,
    /// The limits of the labels, and then their range.
    label_intervals: Vec<Interval>,
    limits: Option<Interval>,
    ranges: BTreeMap<usize, Interval>,
}

impl RangeFileParser {
    fn parse_line(&mut self, words: &[&str]) -> Result<(), String> {
        let labels_are_complete = self.label_intervals.len() == 2;
        match (self.section, words) {
            (_, []) => {}
            (Section::Start, ["y"]) => self.section = Section::Labels,
            (Section::Start, ["x"]) => self.section = Section::Features,
            (Section::Labels, ["x"]) if labels_are_complete => self.section = Section::Features,
            (Section::Labels, [min, max]) if !labels_are_complete => {
                self.label_intervals.push(Interval::parse(min, max)?);
            }
            (Section::Features, [min, max]) if self.limits.is_none() => {
                self.limits = Some(Interval::parse(min, max)?);
            }
            (Section::Features, [index, min, max]) if self.limits.is_some() => {
                let index = parse_index(index)?;
                if self.ranges.insert(index, Interval::parse(min, max)?).is_some() {
                    return Err(format!("index {index} occurs twice"));
                }
            }
            _ => {
                let expected = "`x`, then two limits, then `index min max` on each line";
                return Err(format!("a range file has {expected}"));
            }
        }
        Ok(())
    }
}
