//! Terms: the variables that invariants are about, and the values derived from them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::point::{Name, Variable};
use crate::value::Kind;

/// A variable or a derived value. `V` is a variable's [`Name`], or its index in a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Term<V> {
    Variable(V),
    /// An integer converted to a float, so that it can be related to floats.
    Widened(V),
    Size(V),
    /// `size(list)-1`
    LastIndex(V),
    /// `list[0]`
    First(V),
    /// `list[index]`
    At(V, V),
    /// `list[index-1]`
    Before(V, V),
}

impl<V> Term<V> {
    /// The same term with its variables replaced, if each has a replacement.
    pub(crate) fn map<W>(&self, new: impl Fn(&V) -> Option<W>) -> Option<Term<W>> {
        Some(match self {
            Self::Variable(variable) => Term::Variable(new(variable)?),
            Self::Widened(variable) => Term::Widened(new(variable)?),
            Self::Size(list) => Term::Size(new(list)?),
            Self::LastIndex(list) => Term::LastIndex(new(list)?),
            Self::First(list) => Term::First(new(list)?),
            Self::At(list, index) => Term::At(new(list)?, new(index)?),
            Self::Before(list, index) => Term::Before(new(list)?, new(index)?),
        })
    }

    /// The variable that it is derived from.
    pub(crate) fn base(&self) -> &V {
        let (Self::Variable(base)
        | Self::Widened(base)
        | Self::Size(base)
        | Self::LastIndex(base)
        | Self::First(base)
        | Self::At(base, _)
        | Self::Before(base, _)) = self;
        base
    }

    /// The variable that indexes the list, in `list[index]` and `list[index-1]`.
    pub(crate) fn index(&self) -> Option<&V> {
        if let Self::At(_, index) | Self::Before(_, index) = self { Some(index) } else { None }
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &V> {
        std::iter::once(self.base()).chain(self.index())
    }

    /// Whether it is an element of a list.
    pub(crate) fn is_element(&self) -> bool {
        matches!(self, Self::First(_) | Self::At(..) | Self::Before(..))
    }

    pub(crate) fn is_size(&self) -> bool {
        matches!(self, Self::Size(_) | Self::LastIndex(_))
    }
}

impl Term<usize> {
    /// Its kind and whether it is a list, or `None` if the variables have the wrong types for this term.
    pub(crate) fn shape(&self, variables: &[Variable]) -> Option<(Kind, bool)> {
        let is_integer =
            |index: &usize| variables[*index].kind == Kind::Int && !variables[*index].list;
        let base = &variables[*self.base()];
        match self {
            Self::Variable(_) => Some((base.kind, base.list)),
            Self::Widened(variable) => is_integer(variable).then_some((Kind::Float, false)),
            Self::Size(_) | Self::LastIndex(_) => base.list.then_some((Kind::Int, false)),
            _ => (base.list && self.index().is_none_or(is_integer)).then_some((base.kind, false)),
        }
    }
}

impl fmt::Display for Term<Name> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Name { name, orig } = self.base();
        let index = match self.index() {
            None => "0".to_owned(),
            Some(index) if index.orig == *orig => index.name.clone(),
            Some(index) if index.orig => index.to_string(),
            Some(index) => format!("post({})", index.name),
        };
        let (front, back) = name.rsplit_once("[]").unwrap_or((name, ""));
        let inner = match self {
            Self::Variable(_) | Self::Widened(_) => name.clone(),
            Self::Size(_) | Self::LastIndex(_) => format!("size({name})"),
            Self::First(_) | Self::At(..) => format!("{front}[{index}]{back}"),
            Self::Before(..) => format!("{front}[{index}-1]{back}"),
        };
        let suffix = if matches!(self, Self::LastIndex(_)) { "-1" } else { "" };
        write!(f, "{}{suffix}", Name { name: inner, orig: *orig })
    }
}
