//! What `svm-scale` does, and its range files.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use faultwise_core::InvalidSetting;
use faultwise_io::{Input, ReadError};
use hashbrown::HashMap;

use super::examples::{UNENDED, indexed, parse_index, words};
use super::number::finite;
use super::{Examples, General};

/// A least and a greatest value.
type Span = (f64, f64);

/// A linear map of each feature, and perhaps of the labels, from its range in training to another.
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
    limits: Span,
    /// The range of each feature that is not constant, by index.
    features: BTreeMap<usize, Span>,
    /// The limits and the range of the labels.
    labels: Option<(Span, Span)>,
    /// The file and number of a last line without an ending. It was whole if no feature follows it.
    unended: Option<(String, u64)>,
}

fn scale(value: f64, (least, most): Span, (lower, upper): Span) -> f64 {
    match value {
        _ if value == least || least == most => lower,
        _ if value == most => upper,
        // Halved, so that the widest range stays finite.
        _ => lower + (upper - lower) * (value / 2.0 - least / 2.0) / (most / 2.0 - least / 2.0),
    }
}

/// The range of each feature that is not constant, counting an absent cell as 0.
fn ranges(examples: &Examples) -> BTreeMap<usize, Span> {
    let (inputs, mut seen) = (examples.inputs(), HashMap::new());
    for (index, value) in (0..inputs.rows()).flat_map(|row| indexed(inputs.row(row))) {
        let (count, least, most) = seen.entry(index).or_insert((0, value, value));
        (*count, *least, *most) = (*count + 1, value.min(*least), value.max(*most));
    }
    let range = |(index, (count, least, most)): (usize, (usize, f64, f64))| {
        (index, if count < inputs.rows() { (least.min(0.0), most.max(0.0)) } else { (least, most) })
    };
    seen.into_iter().map(range).filter(|(_, (least, most))| least < most).collect()
}

impl Scaling {
    /// Maps the range of each feature of `examples` to `limits`, and of the labels to `label_limits`.
    ///
    /// # Errors
    /// A lower limit is not below its upper one.
    pub fn fit(
        examples: &Examples,
        limits: Span,
        label_limits: Option<Span>,
    ) -> Result<Self, InvalidSetting> {
        for (lower, upper) in label_limits.into_iter().chain([limits]) {
            let holds = lower < upper && (upper - lower).is_finite();
            InvalidSetting::require(
                "the upper limit",
                upper,
                holds,
                format_args!("above the lower limit {lower}"),
            )?;
        }
        let labels = || examples.labels().iter().copied();
        let range =
            (labels().fold(f64::INFINITY, f64::min), labels().fold(f64::NEG_INFINITY, f64::max));
        Ok(Self {
            limits,
            features: ranges(examples),
            labels: label_limits.map(|limits| (limits, range)),
            unended: None,
        })
    }

    /// Whether the labels are scaled too.
    pub fn scales_labels(&self) -> bool {
        self.labels.is_some()
    }

    /// The indices that vary in `examples` but have no range here, and so are left out.
    pub fn unknown_features(&self, examples: &Examples) -> Vec<usize> {
        ranges(examples).into_keys().filter(|index| !self.features.contains_key(index)).collect()
    }

    /// Writes the scaled examples, with six digits in each value, and counts the values.
    ///
    /// # Errors
    /// A scaled value is not finite, the range file was cut off before the last feature, or whatever
    /// `out` reports.
    pub fn write_scaled(&self, examples: &Examples, out: &mut dyn Write) -> io::Result<usize> {
        if let Some((file, line)) = &self.unended
            && self.unknown_features(examples).last() > self.features.keys().last()
        {
            return Err(io::Error::other(ReadError::new(file, UNENDED).at_line(*line)));
        }
        let zeros =
            self.features.iter().map(|(&index, &range)| (index, scale(0.0, range, self.limits)));
        let zeros = zeros.filter(|&(_, value)| value != 0.0);
        let zeros: Vec<_> = zeros
            .map(|(index, value)| (index, format!("{index}:{} ", General(value, 6))))
            .collect();
        let mut count = 0;
        for (row, &label) in examples.labels().iter().enumerate() {
            let label = self.labels.map_or(label, |(limits, range)| scale(label, range, limits));
            write!(out, "{} ", General(label, 17))?;
            let mut zeros = zeros.iter().peekable();
            for (index, value) in indexed(examples.inputs().row(row)).chain([(usize::MAX, 0.0)]) {
                while let Some((absent, text)) = zeros.next_if(|zero| zero.0 <= index) {
                    if *absent < index {
                        out.write_all(text.as_bytes())?;
                        count += 1;
                    }
                }
                let value = self
                    .features
                    .get(&index)
                    .map_or(0.0, |&range| scale(value, range, self.limits));
                if !(value + label).is_finite() {
                    return Err(io::Error::other(
                        examples.error(row, "it lies too far outside the ranges".into()),
                    ));
                }
                if value != 0.0 {
                    write!(out, "{index}:{} ", General(value, 6))?;
                    count += 1;
                }
            }
            writeln!(out)?;
        }
        Ok(count)
    }

    /// Writes the range file of `-s`.
    ///
    /// # Errors
    /// Whatever `out` reports.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let span = |(low, high): Span| format!("{} {}", General(low, 17), General(high, 17));
        if let Some((limits, range)) = self.labels {
            writeln!(out, "y\n{}\n{}", span(limits), span(range))?;
        }
        writeln!(out, "x\n{}", span(self.limits))?;
        self.features
            .iter()
            .try_for_each(|(index, &range)| writeln!(out, "{index} {}", span(range)))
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
    /// It is cut off or malformed, and the line is named.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let mut lines = input.into_lines();
        let (mut section, mut label_spans, mut limits, mut features) =
            (' ', Vec::new(), None, BTreeMap::new());
        let mut unended = None;
        while let Some(line) = lines.next_line()? {
            let span =
                |low, high| match (finite(low, "the lower end")?, finite(high, "the upper end")?) {
                    (low, high) if low <= high => Ok((low, high)),
                    (low, high) => {
                        Err(format!("the lower end {low} lies above the upper end {high}"))
                    }
                };
            let read = match (section, &words(&line)?.take(4).collect::<Vec<_>>()[..]) {
                (_, []) => Ok(()),
                (' ', ["y"]) => { section = 'y'; Ok(()) }
                (' ', ["x"]) => { section = 'x'; Ok(()) }
                ('y', ["x"]) if label_spans.len() == 2 => { section = 'x'; Ok(()) }
                ('y', &[low, high]) if label_spans.len() < 2 => span(low, high).map(|span| label_spans.push(span)),
                ('x', &[low, high]) if limits.is_none() => span(low, high).map(|span| limits = Some(span)),
                ('x', &[index, low, high]) if limits.is_some() => parse_index(index).and_then(|index| {
                    features.insert(index, span(low, high)?).map_or(Ok(()), |_| Err(format!("index {index} occurs twice")))
                }),
                _ => Err("a range file has `x`, then two limits, then `index least greatest` on each line".into()),
            };
            read.map_err(|cause| line.error(cause))?;
            unended = (!line.ended).then_some(line.number);
        }
        let limits = limits.ok_or_else(|| {
            ReadError::new(lines.name(), "it has no limits, so it is cut off or no range file")
        })?;
        features.retain(|_, (least, most)| least < most);
        Ok(Self {
            limits,
            features,
            labels: label_spans.first().copied().zip(label_spans.get(1).copied()),
            unended: unended.map(|line| (lines.name().to_owned(), line)),
        })
    }
}
