//! Facts: what an invariant states about its terms, and how that is printed.
//!
//! A *term* is a variable or a value derived from one. Bounds are stored as keys, the `i64`s that
//! stand for values (see `value`). Forms and claims are defined in `form`.

use serde::{Deserialize, Serialize};

use crate::catalogue::{COMPARE, FORMS, LEXICAL, SORTED};
use crate::equation::Equation;
use crate::form::{Claim, Form, Operand};
use crate::literal::Literal;
use crate::value::Kind;

/// One claim, such as `<=`, of one form, such as the comparisons. It is saved as the pair of their
/// names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(String, String)", into = "(String, String)")]
pub(crate) struct Relation {
    pub(crate) form: &'static Form,
    pub(crate) claim: &'static Claim,
}

impl Relation {
    /// The relation `==`, of two lists or of two scalars.
    pub(crate) fn equal(list: bool) -> Self {
        let form = if list { &LEXICAL } else { &COMPARE };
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
    /// For an address, this means that it is not null.
    NonZero,
    Modulo {
        modulus: u64,
        remainder: u64,
    },
    /// An address that never changes within a run. Its value is not saved, as it differs between runs.
    Single,
    /// A list of addresses that never changes, has this length, and holds no null.
    SingleList(usize),
}

/// What a fact says about its terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Statement {
    /// A property of the value of one term.
    Value(Property),
    /// A property of every element of one list.
    Elements(Property),
    Relation(Relation),
    Linear(Equation),
}

impl Statement {
    /// States `property` of each element if the term is a list, and otherwise of its value.
    pub(crate) fn of_scalars(property: Property, is_list: bool) -> Self {
        if is_list { Self::Elements(property) } else { Self::Value(property) }
    }

    /// Whether it has the form `x == 5`.
    pub(crate) fn is_constant(&self) -> bool {
        matches!(self, Self::Value(Property::OneOf(values)) if values.len() == 1)
    }
}

/// The type that a statement requires of one of its terms.
#[derive(Clone, Copy)]
pub(crate) struct TermType {
    pub(crate) kind: Kind,
    /// `None` if both a list and a scalar would do.
    pub(crate) is_list: Option<bool>,
}

/// A statement about terms. `T` is a term with names, or an index into a point's terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fact<T> {
    pub(crate) statement: Statement,
    /// The kind of the terms or of their elements. The condition of an equivalence is always boolean.
    pub(crate) kind: Kind,
    pub(crate) terms: Vec<T>,
}

impl<T> Fact<T> {
    /// The same fact with its terms replaced, if each has a replacement.
    pub(crate) fn map<U>(&self, new: impl Fn(&T) -> Option<U>) -> Option<Fact<U>> {
        let terms = self.terms.iter().map(new).collect::<Option<_>>()?;
        Some(Fact { statement: self.statement.clone(), kind: self.kind, terms })
    }

    /// The type that the statement requires of each of its terms.
    pub(crate) fn term_types(&self) -> Vec<TermType> {
        let typed = |is_list| TermType { kind: self.kind, is_list: Some(is_list) };
        match &self.statement {
            Statement::Value(Property::OneOf(values)) => {
                vec![typed(matches!(values.first(), Some(Literal::List(_))))]
            }
            Statement::Value(Property::Single) => vec![TermType { kind: self.kind, is_list: None }],
            Statement::Value(Property::SingleList(_)) | Statement::Elements(_) => vec![typed(true)],
            Statement::Value(_) => vec![typed(false)],
            Statement::Linear(equation) => vec![typed(false); equation.factors().len().min(3)],
            Statement::Relation(relation) => {
                let operand_type = |&operand: &Operand| match operand {
                    Operand::Condition => TermType { kind: Kind::Bool, is_list: Some(false) },
                    _ => typed(operand == Operand::List),
                };
                relation.form.operands.iter().map(operand_type).collect()
            }
        }
    }
}

impl<T: ToString> Fact<T> {
    /// The fact in Daikon's spelling.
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
                // The template is filled in one pass, since a name may itself contain `{1}`.
                let mut text = String::new();
                for (index, piece) in template.split(['{', '}']).enumerate() {
                    text += match piece.parse::<usize>() {
                        _ if index % 2 == 0 => piece,
                        Ok(operand) => &terms[operand],
                        Err(_) => relation.claim.op,
                    };
                }
                text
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
