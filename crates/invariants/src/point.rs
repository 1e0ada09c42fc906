//! Program points and their variables, as the detector and the checker see them.
//!
//! A *program point* is a place in a program, such as a function's entry, where the values of its
//! variables are sampled. A *comparability class* is a number that a trace gives to variables with
//! the same meaning, such as all indices into one list.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::value::{Kind, Value};

/// The name of the point of every table, so that one can be checked against another's invariants.
pub(crate) const TABLE: &str = "table:::POINT";

/// The comparability class that is compatible with every other.
pub(crate) const ANY_CLASS: i64 = -1;

/// A variable's name, in Daikon's printed spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Name {
    pub(crate) name: String,
    /// Whether this is `orig(name)`, the value when the call began.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) orig: bool,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.orig { write!(f, "orig({})", self.name) } else { f.write_str(&self.name) }
    }
}

/// A variable of a program point, as declared in the trace.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variable {
    pub(crate) name: Name,
    pub(crate) kind: Kind,
    /// Whether it is a list of values of that kind.
    pub(crate) list: bool,
    /// The type in the program's source.
    pub(crate) source_type: String,
    /// Whether it is a parameter of the function.
    pub(crate) parameter: bool,
    /// Only variables of one comparability class are related. A list has the class of its elements.
    pub(crate) comparability: i64,
    /// For a list, the comparability class of its indices.
    pub(crate) index_comparability: i64,
    pub(crate) declared: Declared,
    /// The unit in the cells of a table's column, as in `12 ms`.
    pub(crate) unit: String,
    /// Whether it is text whose alphabetical order would mislead, as that of `9:00` and `10:00` does.
    pub(crate) is_unordered: bool,
}

/// What a declaration already says of a variable, and so need not be reported.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Declared {
    /// The value of a constant, which the records do not repeat.
    pub(crate) constant: Option<Value>,
    pub(crate) non_null: bool,
    /// The minimum and maximum key.
    pub(crate) range: [Option<i64>; 2],
    /// The minimum and maximum length of a list.
    pub(crate) length: [Option<i64>; 2],
    /// The values that it, or its elements, may have.
    pub(crate) values: Option<Value>,
}

impl Variable {
    pub(crate) fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: Name { name: name.replace("[..]", "[]"), orig: false },
            kind,
            list: false,
            source_type: String::new(),
            parameter: false,
            comparability: ANY_CLASS,
            index_comparability: ANY_CLASS,
            declared: Declared::default(),
            unit: String::new(),
            is_unordered: false,
        }
    }

    /// Whether it is the function's return value, or a part of it.
    pub(crate) fn is_result(&self) -> bool {
        let rest = self.name.name.strip_prefix("return");
        rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
    }
}

pub(crate) fn are_comparable(left_class: i64, right_class: i64) -> bool {
    left_class == right_class || left_class < 0 || right_class < 0
}

/// Where in the program a point is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Entry,
    /// All exits of a function together.
    Exit,
    /// One of a function's return statements.
    ReturnSite,
    /// An object, a class, a loop, or a table.
    Other,
}

/// A program point: a place where samples are taken. Points refer to each other by index.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub(crate) name: String,
    pub(crate) role: Role,
    /// At an exit, its own variables are followed by those of the entry, as `orig(x)`.
    pub(crate) variables: Vec<Variable>,
    /// For an exit, the entry of the same function.
    pub(crate) entry: Option<usize>,
    /// The points that also receive all samples of this one, such as the object of a method.
    pub(crate) parents: Vec<Link>,
    /// The sort key for the output. Points come as declared, with an object before its methods and an
    /// exit after its return sites.
    pub(crate) order: usize,
}

/// A connection along which samples are copied to another point.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Link {
    pub(crate) point: usize,
    /// For each variable of that point, the variable of this one that supplies its value.
    pub(crate) sources: Vec<Option<usize>>,
}
