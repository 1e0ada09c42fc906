//! The invariants of a program, and their file.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use faultwise_core::model_file::{self, Stored};
use faultwise_io::{Input, ReadError, excerpt, normalize};
use serde::{Deserialize, Serialize};

use crate::error::Note;
use crate::fact::{Fact, Property, Statement};
use crate::literal::Literal;
use crate::point::{Name, TABLE};
use crate::term::Term;

/// Something that held in every sample of a point in which all its variables had values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unvalidated")]
pub struct Invariant {
    point: String,
    text: String,
    samples: u64,
    pub(crate) fact: Fact<Term<Name>>,
    /// Whether some rows of the table that it was inferred from had no value for it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_gaps: bool,
    /// The unit of each of its columns that had one in its cells.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) units: BTreeMap<String, String>,
}

/// An [`Invariant`] as it is read from a file, before its parts are checked against each other.
#[derive(Deserialize)]
struct Unvalidated {
    point: String,
    text: String,
    samples: u64,
    fact: Fact<Term<Name>>,
    #[serde(default)]
    has_gaps: bool,
    #[serde(default)]
    units: BTreeMap<String, String>,
}

impl TryFrom<Unvalidated> for Invariant {
    type Error = String;

    fn try_from(
        Unvalidated { point, text, samples, fact, has_gaps, units }: Unvalidated,
    ) -> Result<Self, String> {
        let is_valid = match &fact.statement {
            Statement::Value(property) | Statement::Elements(property) => {
                !matches!(property, Property::Modulo { modulus: 0, .. })
            }
            Statement::Linear(equation) => (2..=3).contains(&equation.factors().len()),
            Statement::Relation(_) => true,
        };
        // Without this test, editing the text alone would appear to change what is checked.
        if is_valid && fact.term_types().len() == fact.terms.len() && fact.text() == text {
            // Tables are read in Unicode's NFC, which an older file's names and strings may not be in.
            let fact = if point == TABLE { normalized(fact) } else { fact };
            Ok(Self { has_gaps, units, ..Self::new(point, fact, samples) })
        } else {
            Err(format!("the invariant {:?} does not match its \"fact\"", excerpt(text)))
        }
    }
}

/// Converts the names and strings in a fact to Unicode's normal form C.
fn normalized(mut fact: Fact<Term<Name>>) -> Fact<Term<Name>> {
    for term in &mut fact.terms {
        if let Term::Variable(variable) | Term::Widened(variable) = term {
            variable.name = normalize(&variable.name).into_owned();
        }
    }
    if let Statement::Value(Property::OneOf(values)) = &mut fact.statement {
        for value in values {
            if let Literal::Text(text) = value {
                *text = normalize(text).into_owned();
            }
        }
    }
    fact
}

impl Invariant {
    pub(crate) fn new(point: String, fact: Fact<Term<Name>>, samples: u64) -> Self {
        Self { point, text: fact.text(), samples, fact, has_gaps: false, units: BTreeMap::new() }
    }

    /// The program point where it held, such as `f():::EXIT`.
    pub fn point(&self) -> &str {
        &self.point
    }

    /// The invariant in Daikon's spelling, such as `return > orig(x)`.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// How many samples it held in.
    pub fn samples(&self) -> u64 {
        self.samples
    }
}

/// The invariants of some traces, point by point. They print as Daikon's do, and are saved
/// with [`model_file::save`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invariants {
    invariants: Vec<Invariant>,
    #[serde(skip)]
    notes: Vec<Note>,
}

impl Stored for Invariants {
    const KIND: &'static str = "invariants/invariants";
    const VERSION: u32 = 1;
}

impl Invariants {
    pub(crate) fn new(invariants: Vec<Invariant>, notes: Vec<Note>) -> Self {
        Self { invariants, notes }
    }

    /// Reads a file that [`model_file::save`] wrote. It may be compressed, and `-` is standard input.
    ///
    /// # Errors
    /// It cannot be read, holds something else, or comes from a newer release.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        load(path.as_ref())
    }

    /// All invariants, grouped by point.
    pub fn all(&self) -> &[Invariant] {
        &self.invariants
    }

    /// Notes on anything unusual in the traces. They are not saved with the invariants.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Keeps only the invariants for which `wanted` is true, for example to narrow a gate.
    pub fn retain(&mut self, wanted: impl FnMut(&Invariant) -> bool) {
        self.invariants.retain(wanted);
    }
}

/// Reads a model file, which may be compressed or be standard input.
pub(crate) fn load<M: Stored>(path: &Path) -> Result<M, ReadError> {
    let input = Input::open(path)?;
    let name = input.name().to_owned();
    model_file::from_bytes(input.into_text()?.as_bytes())
        .map_err(|cause| ReadError::new(name, cause))
}

impl fmt::Display for Invariants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for at_point in self.invariants.chunk_by(|a, b| a.point == b.point) {
            writeln!(f, "{:=<75}\n{}", "", at_point[0].point)?;
            for invariant in at_point {
                writeln!(f, "{}", invariant.text)?;
            }
        }
        Ok(())
    }
}
