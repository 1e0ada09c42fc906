//! The goal of a campaign, which decides which trials are hits.

use std::fmt;
use std::str::FromStr;

use crate::log::{Column, fold_case};
use crate::{FuzzError, Log};

/// Defines which trials count as hits and, optionally, which column tells their findings apart.
///
/// | Text | A hit is a trial whose result |
/// |---|---|
/// | `severity=high` | has this value, in any letter case |
/// | `outcome=crash,timeout` | has any of these values |
/// | `outcome!=ok` | has none of them |
/// | `millis>500`, or `>=`, `<`, `<=` | is such a number |
///
/// ```
/// use faultwise_fuzzplan::Goal;
///
/// let goal = "outcome=crash".parse::<Goal>()?.distinct_by("stack");
/// assert_eq!(goal.to_string(), "outcome=crash");
/// assert_eq!(Goal::new_in("stack").to_string(), "a new stack");
/// # Ok::<(), faultwise_fuzzplan::FuzzError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    pub(crate) column: String,
    condition: Condition,
    pub(crate) distinct_by: Option<String>,
}

/// What the value in the goal's column must be for a trial to be a hit.
#[derive(Clone, Debug, PartialEq)]
enum Condition {
    /// The value is in this comma-separated list or, if `negated`, is not.
    InList { list: String, negated: bool },
    /// The value is a number that compares like this with `bound`.
    Compare { operator: &'static str, bound: f64 },
    /// The value has not occurred before.
    New,
}

/// The result of applying a goal to a log.
pub(crate) struct Hits<'a> {
    /// The column that the goal is about.
    pub column: &'a Column,
    /// Whether each trial is a hit.
    pub is_hit: Vec<bool>,
    /// The findings, if the goal tells them apart.
    pub findings: Option<TrialFindings<'a>>,
}

/// Which trials have a finding, and what it is.
pub(crate) struct TrialFindings<'a> {
    /// The column whose value identifies a finding.
    pub signatures: &'a Column,
    /// Whether each trial has a finding, new or not.
    pub has_finding: Vec<bool>,
}

impl Goal {
    /// Creates a goal whose hits are the first trials with each non-empty value of `column`.
    pub fn new_in(column: impl Into<String>) -> Self {
        let column = column.into();
        Self { distinct_by: Some(column.clone()), column, condition: Condition::New }
    }

    /// Counts hits with the same value of `column`, such as the signature of a crash, as one finding.
    /// A plan then seeks new findings instead of many hits.
    #[must_use]
    pub fn distinct_by(self, column: impl Into<String>) -> Self {
        Self { distinct_by: Some(column.into()), ..self }
    }

    /// Returns whether a hit is the first occurrence of a value, and so depends on earlier trials.
    pub(crate) fn is_novelty(&self) -> bool {
        self.condition == Condition::New
    }

    /// Finds the hits of a log. The log must be large enough, and have both hits and misses.
    pub(crate) fn hits<'a>(&self, log: &'a Log) -> Result<Hits<'a>, FuzzError> {
        let column = log.result(&self.column)?;
        let signatures = self.distinct_by.as_deref().map(|name| log.result(name)).transpose()?;
        log.check_size()?;
        let value_matches = self.matching_values(column)?;
        let matches: Vec<bool> =
            column.codes.iter().map(|&code| value_matches[code as usize]).collect();
        let is_hit = if self.is_novelty() {
            first_occurrences(log, column, &matches)
        } else {
            matches.clone()
        };
        if !is_hit.contains(&true) {
            return Err(FuzzError::GoalNeverOccurs {
                goal: self.to_string(),
                trials: log.trials(),
                column: column.name.clone(),
                values: column.values.iter().cloned().collect(),
            });
        }
        if !is_hit.contains(&false) {
            return Err(FuzzError::GoalAlwaysOccurs {
                goal: self.to_string(),
                trials: log.trials(),
            });
        }
        let findings =
            signatures.map(|signatures| TrialFindings { signatures, has_finding: matches });
        Ok(Hits { column, is_hit, findings })
    }

    /// Returns the values that the goal names, but that never occur in `log`. They may be typos.
    pub fn absent_values(&self, log: &Log) -> Vec<&str> {
        let Condition::InList { list, .. } = &self.condition else { return Vec::new() };
        let Ok(column) = log.result(&self.column) else { return Vec::new() };
        let mut values = split_list(list, column);
        values.retain(|value| !occurs_in(column, value));
        values
    }

    /// Returns, for each distinct value of `column`, whether it meets the condition.
    fn matching_values(&self, column: &Column) -> Result<Vec<bool>, FuzzError> {
        match &self.condition {
            Condition::New => Ok(column.values.iter().map(|value| !value.is_empty()).collect()),
            Condition::InList { list, negated } => {
                let mut matches = vec![*negated; column.values.len()];
                for value in split_list(list, column) {
                    for code in codes_equal_to(column, value) {
                        matches[code] = !negated;
                    }
                }
                Ok(matches)
            }
            &Condition::Compare { operator, bound } => compare_values(column, operator, bound),
        }
    }
}

/// Returns, for each distinct value of `column`, whether `value OPERATOR bound` is true.
fn compare_values(column: &Column, operator: &str, bound: f64) -> Result<Vec<bool>, FuzzError> {
    // A value that the file's reader parsed without getting a number is a gap, such as `n/a`.
    let parsed_count = match &column.parsed_numbers {
        Ok(numbers) => numbers.len(),
        Err(message) => return Err(FuzzError::AmbiguousNumber(message.clone())),
    };
    let mut matches = Vec::with_capacity(column.values.len());
    for (code, value) in column.values.iter().enumerate() {
        matches.push(match column.number(code) {
            Some(number) if number == bound => operator.ends_with('='),
            Some(number) if operator.starts_with('>') => number > bound,
            Some(number) => number < bound,
            None if value.is_empty() || code < parsed_count => false,
            None => {
                let earlier_trials =
                    column.codes.iter().take_while(|&&other| other as usize != code);
                return Err(FuzzError::NotANumber {
                    column: column.name.clone(),
                    trial: earlier_trials.count() + 1,
                    value: value.clone(),
                });
            }
        });
    }
    Ok(matches)
}

/// Splits a list at its commas, unless the whole list is itself a value of `column`.
fn split_list<'a>(list: &'a str, column: &Column) -> Vec<&'a str> {
    if occurs_in(column, list) { vec![list] } else { list.split(',').map(str::trim).collect() }
}

fn occurs_in(column: &Column, text: &str) -> bool {
    codes_equal_to(column, text).next().is_some()
}

/// Returns the codes of the values that equal `text` in any letter case, or are the same number.
///
/// `3` and `3.0` are one number. But `1.1` and `1.10` may be two versions, and `07` and `7` two codes,
/// so those are kept apart if the column has the exact text.
fn codes_equal_to(column: &Column, text: &str) -> impl Iterator<Item = usize> {
    let text = fold_case(text);
    let has_leading_zero = |text: &str| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let has_exact_text = column.values.contains(&text);
    let number = text.parse().ok().filter(|number: &f64| {
        let may_be_identifier = number.fract() != 0.0 || has_leading_zero(&text);
        // Larger numbers, such as hashes, would be rounded.
        number.abs() < 1e15 && !(has_exact_text && may_be_identifier)
    });
    (0..column.values.len()).filter(move |&code| {
        let value = &column.values[code];
        let is_same_number = number.is_some() && column.number(code) == number;
        fold_case(value) == text || (is_same_number && !(has_exact_text && has_leading_zero(value)))
    })
}

/// Returns, for each trial, whether it is the first of the `eligible` trials with its value.
pub(crate) fn first_occurrences(log: &Log, column: &Column, eligible: &[bool]) -> Vec<bool> {
    let mut is_seen = vec![false; column.values.len()];
    let mut is_first = vec![false; eligible.len()];
    for trial in log.chronological().filter(|&trial| eligible[trial]) {
        let code = column.codes[trial] as usize;
        is_first[trial] = !is_seen[code];
        is_seen[code] = true;
    }
    is_first
}

impl FromStr for Goal {
    type Err = FuzzError;

    fn from_str(text: &str) -> Result<Self, FuzzError> {
        let invalid = || FuzzError::InvalidGoal { text: text.into() };
        // The earliest operator counts. The longer ones are listed first, so that they win a tie.
        let (start, operator) = ["==", "!=", ">=", "<=", "=", ">", "<"]
            .into_iter()
            .filter_map(|operator| Some((text.find(operator)?, operator)))
            .min_by_key(|&(start, _)| start)
            .ok_or_else(invalid)?;
        let column = text[..start].trim();
        let operand = text[start + operator.len()..].trim();
        if column.is_empty() {
            return Err(invalid());
        }
        let condition = if matches!(operator, "=" | "==" | "!=") {
            Condition::InList { list: operand.into(), negated: operator == "!=" }
        } else {
            let bound = operand.parse().ok().filter(|bound: &f64| bound.is_finite());
            Condition::Compare { operator, bound: bound.ok_or_else(invalid)? }
        };
        Ok(Self { column: column.into(), condition, distinct_by: None })
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = &self.column;
        match &self.condition {
            Condition::InList { list, negated: false } => write!(f, "{column}={list}"),
            Condition::InList { list, negated: true } => write!(f, "{column}!={list}"),
            Condition::Compare { operator, bound } => write!(f, "{column}{operator}{bound}"),
            Condition::New => write!(f, "a new {column}"),
        }
    }
}
