//! What a campaign is after.

use std::fmt;
use std::str::FromStr;

use crate::log::{Column, fold_case};
use crate::{FuzzError, Log};

/// Which trials count as hits, and perhaps what tells their findings apart.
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

#[derive(Clone, Debug, PartialEq)]
enum Condition {
    Among { values: String, wanted: bool },
    Beyond { sign: &'static str, bound: f64 },
    New,
}

/// What a goal makes of a log.
pub(crate) struct Hits<'a> {
    pub column: &'a Column,
    /// For each trial.
    pub hits: Vec<bool>,
    /// What tells findings apart, and whether each trial has one.
    pub findings: Option<(&'a Column, Vec<bool>)>,
}

impl Goal {
    /// A hit is the first trial with each value of `column`, unless that is empty.
    pub fn new_in(column: impl Into<String>) -> Self {
        let column = column.into();
        Self { distinct_by: Some(column.clone()), column, condition: Condition::New }
    }

    /// Hits with the same value of `column`, such as the signature of a crash, are one finding. A
    /// plan then seeks new findings rather than many hits.
    #[must_use]
    pub fn distinct_by(self, column: impl Into<String>) -> Self {
        Self { distinct_by: Some(column.into()), ..self }
    }

    /// Whether a trial's own result makes it a hit.
    pub(crate) fn is_about_a_value(&self) -> bool {
        self.condition != Condition::New
    }

    /// Finds the hits in a log that is large enough, where some trials but not all must be hits.
    pub(crate) fn hits<'a>(&self, log: &'a Log) -> Result<Hits<'a>, FuzzError> {
        let column = log.result(&self.column)?;
        let signature = self.distinct_by.as_deref().map(|name| log.result(name)).transpose()?;
        log.check_size()?;
        let counts = self.counts(column)?;
        let counted: Vec<bool> = column.codes.iter().map(|&code| counts[code as usize]).collect();
        let hits =
            if self.is_about_a_value() { counted.clone() } else { firsts(log, column, &counted) };
        let (goal, trials) = (self.to_string(), log.trials());
        if !hits.contains(&true) {
            let values = column.values.iter().cloned().collect();
            return Err(FuzzError::GoalNeverOccurs {
                goal,
                trials,
                column: column.name.clone(),
                values,
            });
        } else if !hits.contains(&false) {
            return Err(FuzzError::GoalAlwaysOccurs { goal, trials });
        }
        Ok(Hits { column, hits, findings: signature.map(|signature| (signature, counted)) })
    }

    /// The values that the goal names, but that `log` never shows. They may be mistyped.
    pub fn absent_values(&self, log: &Log) -> Vec<&str> {
        let (Condition::Among { values, .. }, Ok(column)) =
            (&self.condition, log.result(&self.column))
        else {
            return Vec::new();
        };
        named(values, column)
            .into_iter()
            .filter(|name| !equals(column, name).any(|it| it))
            .collect()
    }

    /// For each value of `column`, whether it meets the condition.
    fn counts(&self, column: &Column) -> Result<Vec<bool>, FuzzError> {
        match &self.condition {
            Condition::New => Ok(column.values.iter().map(|value| !value.is_empty()).collect()),
            Condition::Among { values, wanted } => {
                let mut among = vec![false; column.values.len()];
                for name in named(values, column) {
                    among.iter_mut().zip(equals(column, name)).for_each(|(any, this)| *any |= this);
                }
                Ok(among.into_iter().map(|among| among == *wanted).collect())
            }
            &Condition::Beyond { sign, bound } => {
                let spelt = column.spelt.clone().map_err(FuzzError::AmbiguousNumber)?.len();
                let beyond = |(code, value): (usize, &String)| match column.number(code) {
                    Some(number) if number == bound => Ok(sign.ends_with('=')),
                    Some(number) if sign.starts_with('>') => Ok(number > bound),
                    Some(number) => Ok(number < bound),
                    None if value.is_empty() || code < spelt => Ok(false),
                    None => Err(FuzzError::NotANumber {
                        column: column.name.clone(),
                        trial: 1 + column
                            .codes
                            .iter()
                            .take_while(|&&it| it as usize != code)
                            .count(),
                        value: value.clone(),
                    }),
                };
                column.values.iter().enumerate().map(beyond).collect()
            }
        }
    }
}

/// The values in a list, unless the whole list is one that itself holds a comma.
fn named<'a>(list: &'a str, column: &Column) -> Vec<&'a str> {
    if equals(column, list).any(|it| it) {
        vec![list]
    } else {
        list.split(',').map(str::trim).collect()
    }
}

/// For each value of `column`, whether it is `name` in any letter case, or the same number.
fn equals(column: &Column, name: &str) -> impl Iterator<Item = bool> {
    let name = fold_case(name);
    // `3` and `3.0` are one number, but `1.1` and `1.10` may be two versions, and `07` and `7` two codes.
    let has_leading_zero = |text: &str| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let is_spelled_so = column.values.contains(&name);
    let number = name.parse().ok().filter(|number: &f64| {
        // Longer numbers, such as hashes, would be rounded.
        number.abs() < 1e15
            && !(is_spelled_so && (number.fract() != 0.0 || has_leading_zero(&name)))
    });
    column.values.iter().enumerate().map(move |(code, value)| {
        let is_same_number = number.is_some() && column.number(code) == number;
        fold_case(value) == name || (is_same_number && !(is_spelled_so && has_leading_zero(value)))
    })
}

/// For each trial, whether it is the first of the `counted` ones with its value.
pub(crate) fn firsts(log: &Log, column: &Column, counted: &[bool]) -> Vec<bool> {
    let (mut unseen, mut firsts) = (vec![true; column.values.len()], vec![false; counted.len()]);
    for trial in log.in_time().filter(|&trial| counted[trial]) {
        firsts[trial] = std::mem::take(&mut unseen[column.codes[trial] as usize]);
    }
    firsts
}

impl FromStr for Goal {
    type Err = FuzzError;

    fn from_str(text: &str) -> Result<Self, FuzzError> {
        let no_goal = || FuzzError::NoGoal { text: text.into() };
        let placed = |sign: &'static str| Some((text.find(sign)?, sign));
        let signs = ["==", "!=", ">=", "<=", "=", ">", "<"].into_iter().filter_map(placed);
        let (at, sign) = signs.min_by_key(|found| found.0).ok_or_else(no_goal)?;
        let (column, rest) = (text[..at].trim(), text[at + sign.len()..].trim());
        let condition = match sign {
            _ if column.is_empty() => return Err(no_goal()),
            "=" | "==" | "!=" => Condition::Among { values: rest.into(), wanted: sign != "!=" },
            _ => {
                let bound = rest.parse().ok().filter(|bound: &f64| bound.is_finite());
                Condition::Beyond { sign, bound: bound.ok_or_else(no_goal)? }
            }
        };
        Ok(Self { column: column.into(), condition, distinct_by: None })
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = &self.column;
        match &self.condition {
            Condition::Among { values, wanted: true } => write!(f, "{column}={values}"),
            Condition::Among { values, wanted: false } => write!(f, "{column}!={values}"),
            Condition::Beyond { sign, bound } => write!(f, "{column}{sign}{bound}"),
            Condition::New => write!(f, "a new {column}"),
        }
    }
}
