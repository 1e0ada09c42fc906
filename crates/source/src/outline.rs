//! What a parser finds in a file.

use std::ops::{Range, RangeInclusive};

/// A named function or method. A closure belongs to the function around it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// Its name. If a C macro declares it, this is the macro's call, such as `HANDLER(login)`.
    pub name: String,
    /// Its lines, counted from 1, from the one with its name on.
    pub lines: RangeInclusive<u32>,
    /// The position of the function that contains it, if any.
    pub parent: Option<usize>,
}

/// A statement, a declaration, or a clause such as `elif` or a match arm.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statement {
    /// Its lines, counted from 1, including those of the statements within it.
    pub lines: RangeInclusive<u32>,
    /// Where it is in the file's text.
    pub bytes: Range<usize>,
}

/// One occurrence of a name. These are found in Python only.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NameUse {
    /// The name.
    pub name: Box<str>,
    /// Its line, counted from 1.
    pub line: u32,
    /// What the code does with it.
    pub role: NameRole,
}

/// What the code does with a name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameRole {
    /// It reads a variable.
    Read,
    /// It uses an attribute, as in `object.name`.
    Attribute,
    /// It assigns a variable, or binds it as a parameter or in a loop.
    Assign,
    /// It assigns an item of a variable, as in `name[key] = value`.
    AssignItem,
    /// It declares the variable `global`.
    Global,
    /// It imports the name from a module, where it has the name in this variant.
    Import(Box<str>),
}

/// What the syntax says about one line.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LineSyntax {
    /// The position of the innermost function that contains the line.
    pub(crate) function: Option<u32>,
    /// The position of the innermost statement that contains the line.
    pub(crate) statement: Option<u32>,
    pub(crate) is_signature: bool,
    pub(crate) is_test_code: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    /// An entry for each line. It is empty if the file was not parsed.
    pub(crate) lines: Vec<LineSyntax>,
    pub(crate) functions: Vec<Function>,
    pub(crate) statements: Vec<Statement>,
    pub(crate) names: Vec<NameUse>,
    /// The text with each comment replaced by a space and each string by `""`, but with all its line
    /// breaks.
    pub(crate) code: String,
}
