//! The 44 features of Yang, Liu and Sun (2010), which they call slots. They describe an invariant's form
//! and the types of its variables, but no names, so that they carry over between programs.

use super::variable_roles::VariableRole;
use crate::catalogue::INDEX;
use crate::detect::State;
use crate::fact::{Fact, Property, Statement};
use crate::form::Orders;
use crate::point::{Point, Variable};
use crate::term::Term;
use crate::value::Kind;

pub(super) const SLOTS: usize = 44;

// Slots are numbered from 1, as in the paper. The types are slots 1 to 8, and the operators 9 to 14.
const TYPES: [&str; 8] = ["char", "double", "float", "int", "long", "short", "void", "string"];
const FIRST_OPERATOR: usize = 9;
const OPERATORS: [&str; 6] = ["==", ">=", ">", "<=", "<", "!="];
// Each of these constants is the number of the slot with that name in the paper.
const SUBSET: usize = 15;
const REMAINDER: usize = 16;
const OTHER_OPERATOR: usize = 17;
const LINEAR: usize = 19;
const CONSTANT: usize = 20;
const MINIMUM: usize = 21;
const MAXIMUM: usize = 22;
const NON_ZERO: usize = 23;
const EQUALS_CONSTANT: usize = 24;
const ARRAY: usize = 25;
const NEVER_ITS_INDEX: usize = 30;
const SCALAR_BOUND: usize = 33;
const NUM_VARS: usize = 35;
const VARINFO_INDEX: usize = 36;
const IS_STATIC_CONSTANT: usize = 37;
const PRESTATE_DERIVED: usize = 38;
const DERIVED_DEPTH: usize = 39;
const IS_PARAMETER: usize = 41;
const IS_REFERENCE: usize = 42;
const IS_INDEX: usize = 43;
const IS_POINTER: usize = 44;

/// The slot of a comparison operator.
fn operator_slot(op: &str) -> Option<usize> {
    OPERATORS.iter().position(|known| *known == op).map(|index| FIRST_OPERATOR + index)
}

/// Computes the slots of a fact. Over several terms, it takes the union of the flags, the minimum index
/// and the maximum depth. All derived terms have the index after that of the last variable.
/// Slot 40, IsClosure, has no meaning in a trace and stays 0.
pub(super) fn slots(
    fact: &Fact<usize>,
    point: &Point,
    state: &State,
    roles: &[VariableRole],
) -> [f64; SLOTS] {
    let mut flags = statement_flags(&fact.statement);
    let terms = fact.terms.iter().map(|&term| &state.terms[term]);
    for term in terms.clone() {
        let base = &point.variables[*term.term.base()];
        let variables = || term.term.variables().map(|&index| &point.variables[index]);
        let set = [
            (type_slot(base, term.term.is_size()), true),
            (ARRAY, term.list),
            (IS_STATIC_CONSTANT, base.declared.constant.is_some()),
            (PRESTATE_DERIVED, variables().any(|variable| variable.name.orig)),
            (IS_PARAMETER, base.parameter && !base.list),
            (IS_REFERENCE, base.list && roles[*term.term.base()].is_passed),
            (IS_INDEX, term.kind == Kind::Int && !term.list),
            (IS_POINTER, term.list || term.kind == Kind::Id || base.source_type.ends_with('*')),
        ];
        flags.extend(set.into_iter().filter_map(|(slot, set)| set.then_some(slot)));
    }
    let mut slots = [0.0; SLOTS];
    for slot in flags {
        slots[slot - 1] = 1.0;
    }
    let position = |term: Term<usize>| {
        if let Term::Variable(index) = term { index } else { point.variables.len() }
    };
    let depth = |term: Term<usize>| u8::from(term.is_size() || term.is_element());
    slots[NUM_VARS - 1] = fact.terms.len() as f64;
    slots[VARINFO_INDEX - 1] =
        terms.clone().map(|info| position(info.term)).min().unwrap_or(0) as f64;
    slots[DERIVED_DEPTH - 1] = terms.map(|term| depth(term.term)).max().unwrap_or(0).into();
    slots
}

/// The slot of a variable's type. The size of a list is an `int`, whatever the list holds.
fn type_slot(variable: &Variable, is_size: bool) -> usize {
    let word = variable.source_type.trim_end_matches(['[', ']']).rsplit(' ').next();
    let name = match (word, variable.kind) {
        _ if is_size => "int",
        (Some(declared), _) if TYPES.contains(&declared) => declared,
        (_, Kind::Int | Kind::Bool) => "int",
        (_, Kind::Float) => "double",
        (_, Kind::Id) => "void",
        (_, Kind::Text) => "string",
    };
    1 + TYPES.iter().take_while(|&&other| other != name).count()
}

/// The slots that a statement sets to 1, whatever its terms are.
fn statement_flags(statement: &Statement) -> Vec<usize> {
    let scalar_bound = matches!(statement, Statement::Value(_)).then_some(SCALAR_BOUND);
    let (op, flags): (_, Vec<usize>) = match statement {
        Statement::Linear(_) => ("==", vec![LINEAR, CONSTANT]),
        Statement::Relation(relation) => {
            let form = relation.form;
            let op = relation.claim.op;
            match op {
                _ if relation.is_equality() && form.orders == Orders::Values => (op, Vec::new()),
                "!=" if form == &INDEX => (op, vec![NEVER_ITS_INDEX]),
                _ => (op, form.slots.to_vec()),
            }
        }
        Statement::Value(property) | Statement::Elements(property) => match property {
            Property::OneOf(values) if values.len() == 1 => ("==", vec![CONSTANT, EQUALS_CONSTANT]),
            Property::OneOf(_) => ("", vec![SUBSET, CONSTANT]),
            Property::AtLeast(_) => {
                (">=", [CONSTANT, MINIMUM].into_iter().chain(scalar_bound).collect())
            }
            Property::AtMost(_) => {
                ("<=", [CONSTANT, MAXIMUM].into_iter().chain(scalar_bound).collect())
            }
            Property::NonZero => ("!=", vec![CONSTANT, NON_ZERO]),
            Property::Modulo { .. } => ("==", vec![REMAINDER, CONSTANT]),
            Property::Single | Property::SingleList(_) => ("", vec![OTHER_OPERATOR]),
        },
    };
    flags.into_iter().chain(operator_slot(op)).collect()
}
