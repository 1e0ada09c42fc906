//! Program points and their variables, as the detector and the checker see them.

use serde::{Deserialize, Serialize};

use crate::value::{Kind, Value};

/// The point of every table, so that one can be checked against another's invariants.
pub(crate) const TABLE: &str = "table:::POINT";

/// Matches every other class of comparability.
pub(crate) const ANY: i64 = -1;

/// A variable's name, in Daikon's printed spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Name {
    pub(crate) name: String,
    /// Its value when the call began.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) orig: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variable {
    pub(crate) name: Name,
    pub(crate) kind: Kind,
    pub(crate) list: bool,
    /// The type in the program's source.
    pub(crate) source_type: String,
    pub(crate) parameter: bool,
    /// Only variables of one class are related. A list's class is that of its elements.
    pub(crate) class: i64,
    /// The class of what may index a list.
    pub(crate) index_class: i64,
    pub(crate) declared: Declared,
}

/// What a declaration already says of a variable, and so need not be reported.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Declared {
    /// The value of a variable that records leave out.
    pub(crate) constant: Option<Value>,
    pub(crate) non_null: bool,
    /// Least and greatest key.
    pub(crate) range: [Option<i64>; 2],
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
            class: ANY,
            index_class: ANY,
            declared: Declared::default(),
        }
    }

    pub(crate) fn is_result(&self) -> bool {
        let rest = self.name.name.strip_prefix("return");
        rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
    }
}

pub(crate) fn comparable(one: i64, other: i64) -> bool {
    one == other || one < 0 || other < 0
}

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

/// A place where samples are taken. Points refer to each other by position.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub(crate) name: String,
    pub(crate) role: Role,
    /// At an exit, those of the entry follow as `orig`.
    pub(crate) variables: Vec<Variable>,
    /// An exit's entry.
    pub(crate) entry: Option<usize>,
    /// The points that get all of this one's samples too.
    pub(crate) parents: Vec<Link>,
    /// Its place in the output: as declared, with an object before its methods and an exit after its
    /// return sites.
    pub(crate) order: usize,
}

/// How samples flow to another point.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Link {
    pub(crate) point: usize,
    /// For each variable there, the one here that gives its value.
    pub(crate) sources: Vec<Option<usize>>,
}
