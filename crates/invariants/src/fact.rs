//! What an invariant states, and its text.

use serde::{Deserialize, Serialize};

use crate::equation::Equation;
use crate::form::{Claim, FORMS, Form, LEXICAL, Operand, SORTED};
use crate::literal::Literal;
use crate::value::Kind;

/// A claim of a form. Files hold their names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(String, String)", into = "(String, String)")]
pub(crate) struct Relation {
    pub(crate) form: &'static Form,
    pub(crate) claim: &'static Claim,
}

impl Relation {
    /// Both terms have the same value.
    pub(crate) fn equal(list: bool) -> Self {
        let form = if list { &LEXICAL } else { &crate::form::COMPARE };
        Self { form, claim: &form.claims[0] }
    }

    pub(crate) fn is_equality(self) -> bool {
        self == Self::equal(true) || self == Self::equal(false)
    }
}

impl From<Relation> for (String, String) {
    fn from(relation: Relation) -> Self {
        (relation.form.name.to_owned(), relation.claim.op.to_owned())
    }
}

impl TryFrom<(String, String)> for Relation {
    type Error = String;

    fn try_from((name, op): (String, String)) -> Result<Self, String> {
        let form = FORMS.into_iter().find(|form| form.name == name);
        let claim = form.and_then(|form| form.claims.iter().find(|claim| claim.op == op));
        let unknown = || format!("this release has no invariant {name:?} with {op:?}");
        form.zip(claim).map(|(form, claim)| Self { form, claim }).ok_or_else(unknown)
    }
}

/// Something that is true of each value of a term, or of each of its elements.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Property {
    OneOf(Vec<Literal>),
    AtLeast(i64),
    AtMost(i64),
    /// For an address: not null.
    NonZero,
    Modulo {
        modulus: u64,
        remainder: u64,
    },
    /// It never changes within a run. Said of addresses, which differ from run to run.
    Single,
    /// A list of addresses that never changes, has this length, and holds no null.
    SingleList(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Statement {
    Value(Property),
    Elements(Property),
    Relation(Relation),
    Linear(Equation),
}

/// A statement about terms, which are named or are positions in a point's list of terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fact<T> {
    pub(crate) statement: Statement,
    /// That of the terms or their elements, but for a condition.
    pub(crate) kind: Kind,
    pub(crate) terms: Vec<T>,
}

impl<T> Fact<T> {
    /// The same fact with its terms replaced, if each has a replacement.
    pub(crate) fn map<U>(&self, new: impl Fn(&T) -> Option<U>) -> Option<Fact<U>> {
        let terms = self.terms.iter().map(new).collect::<Option<_>>()?;
        Some(Fact { statement: self.statement.clone(), kind: self.kind, terms })
    }

    /// For each term that the statement needs, its kind and whether it is a list, if that is fixed.
    pub(crate) fn needs(&self) -> Vec<(Kind, Option<bool>)> {
        let kind = self.kind;
        match &self.statement {
            Statement::Value(Property::OneOf(values)) => {
                vec![(kind, Some(matches!(values.first(), Some(Literal::List(_)))))]
            }
            Statement::Value(Property::Single) => vec![(kind, None)],
            Statement::Value(Property::SingleList(_)) | Statement::Elements(_) => {
                vec![(kind, Some(true))]
            }
            Statement::Value(_) => vec![(kind, Some(false))],
            Statement::Linear(equation) => {
                vec![(kind, Some(false)); equation.factors().len().min(3)]
            }
            Statement::Relation(relation) => {
                let need = |&operand: &Operand| match operand {
                    Operand::Condition => (Kind::Bool, Some(false)),
                    _ => (kind, Some(operand == Operand::List)),
                };
                relation.form.operands.iter().map(need).collect()
            }
        }
    }
}

impl<T: ToString> Fact<T> {
    pub(crate) fn text(&self) -> String {
        let terms: Vec<String> = self.terms.iter().map(T::to_string).collect();
        match &self.statement {
            Statement::Value(property) => format!("{} {}", terms[0], property.text(self.kind)),
            Statement::Elements(property) => {
                format!("{} elements {}", terms[0], property.text(self.kind))
            }
            Statement::Linear(equation) => equation.text(&terms),
            Statement::Relation(relation) => {
                let template = match relation.claim.op {
                    _ if relation.is_equality() => "{0} == {1}",
                    "==" if relation.form == &SORTED => "{0} elements are equal",
                    _ => relation.form.text,
                };
                // In one pass, since a name may itself hold `{1}`.
                let piece = |(at, piece): (usize, &str)| match (at % 2, piece.parse::<usize>()) {
                    (0, _) => piece.to_owned(),
                    (_, Ok(operand)) => terms[operand].clone(),
                    _ => relation.claim.op.to_owned(),
                };
                template.split(['{', '}']).enumerate().map(piece).collect()
            }
        }
    }
}

impl Property {
    fn text(&self, kind: Kind) -> String {
        let number = |key: &i64| Literal::Key(*key).text(kind);
        match self {
            Self::OneOf(values) => {
                let values: Vec<String> = values.iter().map(|value| value.text(kind)).collect();
                match &values[..] {
                    [value] => format!("== {value}"),
                    _ => format!("one of {{ {} }}", values.join(", ")),
                }
            }
            Self::AtLeast(bound) => format!(">= {}", number(bound)),
            Self::AtMost(bound) => format!("<= {}", number(bound)),
            Self::NonZero => format!("!= {}", if kind == Kind::Id { "null" } else { "0" }),
            Self::Modulo { modulus, remainder } => format!("== {remainder}  (mod {modulus})"),
            Self::Single => "has only one value".to_owned(),
            Self::SingleList(length) => {
                format!("contains no nulls and has only one value, of length {length}")
            }
        }
    }
}
