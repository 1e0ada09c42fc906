//! Declarations of program points, in both versions of Daikon's format.
//!
//! A *declaration* names a program point, and lists the variables that each of its records holds. A
//! variable's `rep-type` is the type in which its values are written, and its `dec-type` is its
//! type in the source code.

use faultwise_io::excerpt;

use super::values::parse;
use crate::point::{ANY_CLASS, Role, Variable};
use crate::value::{Kind, Value};

/// A line number, and the text of that line.
pub(super) type NumberedLine = (u64, String);
/// A line number, and what is wrong with that line.
pub(super) type LineError = (u64, String);

/// The declaration of one program point.
#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) variables: Vec<Variable>,
    /// The variables' names as they appear in records, with their escapes.
    pub(super) raw_names: Vec<String>,
    pub(super) parents: Vec<Parent>,
}

/// A point that also receives this one's samples of some variables.
#[derive(Clone, Debug)]
pub(super) struct Parent {
    pub(super) point: String,
    /// The number that tells apart several relations to the same parent.
    id: String,
    /// The index of each shared variable, and its name in the parent.
    pub(super) variables: Vec<(usize, String)>,
}

/// Resolves the format's escapes for a space and a backslash.
pub(super) fn unescape_name(name: &str) -> String {
    let parts: Vec<String> = name.split(r"\\").map(|part| part.replace(r"\_", " ")).collect();
    parts.join(r"\")
}

impl Declaration {
    fn new(name: &str) -> Self {
        let name = unescape_name(name);
        let role = match name.rsplit_once(":::").map(|(_, place)| place) {
            Some("ENTER") => Role::Entry,
            Some("EXIT") => Role::Exit,
            Some(place) if place.trim_end_matches(|c: char| c.is_ascii_digit()) == "EXIT" => {
                Role::ReturnSite
            }
            _ => Role::Other,
        };
        Self { name, role, variables: Vec::new(), raw_names: Vec::new(), parents: Vec::new() }
    }

    /// The part of the name before `:::`.
    pub(super) fn function(&self) -> &str {
        self.name.rsplit_once(":::").map_or(&self.name, |(function, _)| function)
    }

    /// Reads a block that starts with `ppt` or `DECLARE`. Without `comparability`, all variables may
    /// be related.
    pub(super) fn parse(lines: &[NumberedLine], comparability: bool) -> Result<Self, LineError> {
        let mut declaration = match lines[0].1.strip_prefix("ppt") {
            Some(name) => Self::parse_version_2(name.trim(), &lines[1..])?,
            None => Self::parse_version_1(lines)?,
        };
        let mut names = foldhash::HashSet::default();
        if let Some(repeated) =
            declaration.variables.iter().find(|variable| !names.insert(&variable.name))
        {
            let name = excerpt(&repeated.name.name);
            return Err((lines[0].0, format!("the variable {name} is declared twice")));
        }
        if !comparability {
            for variable in &mut declaration.variables {
                variable.comparability = ANY_CLASS;
                variable.index_comparability = ANY_CLASS;
            }
        }
        Ok(declaration)
    }

    /// Parses `DECLARE`, a name, and then four lines for each variable.
    fn parse_version_1(lines: &[NumberedLine]) -> Result<Self, LineError> {
        let incomplete = || {
            let cause = "a declaration needs a name, and four lines for each variable";
            (lines[lines.len() - 1].0, cause.to_owned())
        };
        let mut declaration = Self::new(&lines.get(1).ok_or_else(incomplete)?.1);
        for lines in lines[2..].chunks(4) {
            let [(_, name), (_, source), rep_type_line, class] = lines else {
                return Err(incomplete());
            };
            let (source, extras) = source.split_once('#').unwrap_or((source, ""));
            let mut variable = Variable::new(name, Kind::Int);
            variable.parameter = extras.replace(' ', "").contains("isParam=true");
            let (rep_type, constant) = rep_type_line.1.split_once(" = ").unzip();
            let mut set = |line: u64, key, text: &str| {
                set_property(&mut variable, key, text.trim()).map_err(|cause| (line, cause))
            };
            set(rep_type_line.0, "dec-type", source)?;
            set(rep_type_line.0, "rep-type", rep_type.unwrap_or(&rep_type_line.1))?;
            if let Some(constant) = constant {
                set(rep_type_line.0, "constant", constant)?;
            }
            // Older front ends wrote lists of names here, which we do not need, so an error is ignored.
            _ = set(class.0, "comparability", &class.1);
            declaration.variables.push(variable);
            declaration.raw_names.push(name.clone());
        }
        Ok(declaration)
    }

    /// Parses the `keyword value` lines that follow `ppt NAME`.
    fn parse_version_2(name: &str, lines: &[NumberedLine]) -> Result<Self, LineError> {
        let mut declaration = Self::new(name);
        let lines: Vec<(u64, &str, &str)> = lines
            .iter()
            .map(|(number, line)| {
                let (key, text) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
                (*number, key, text.trim())
            })
            .collect();
        for block in lines.chunk_by(|_, next| next.1 != "variable") {
            if let [(line, "variable", name), properties @ ..] = block {
                declaration.add_variable(*line, name, properties)?;
                continue;
            }
            for &(line, key, text) in block {
                match (key, &text.split_whitespace().collect::<Vec<_>>()[..]) {
                    ("ppt-type", ["exit"]) if declaration.role == Role::ReturnSite => {
                        declaration.role = Role::Exit;
                    }
                    ("parent", ["parent" | "user", point, id]) => {
                        declaration.parents.push(Parent {
                            point: unescape_name(point),
                            id: (*id).to_owned(),
                            variables: Vec::new(),
                        })
                    }
                    ("ppt-type" | "flags" | "parent", _) => {}
                    _ => return Err((line, unknown_keyword(key))),
                }
            }
        }
        Ok(declaration)
    }

    fn add_variable(
        &mut self,
        line: u64,
        name: &str,
        properties: &[(u64, &str, &str)],
    ) -> Result<(), LineError> {
        let mut variable = Variable::new(&unescape_name(name), Kind::Int);
        // The type is applied first, because the values in other properties are parsed by it.
        let rep_type = properties.iter().find(|(_, key, _)| *key == "rep-type");
        let rep_type = rep_type
            .ok_or_else(|| (line, format!("the variable {} has no rep-type", excerpt(name))))?;
        for &(line, key, text) in std::iter::once(rep_type).chain(properties) {
            set_property(&mut variable, key, text).map_err(|cause| (line, cause))?;
            if key == "parent"
                && let [point, id, rest @ ..] = &text.split_whitespace().collect::<Vec<_>>()[..]
                && let point = unescape_name(point)
                && let Some(parent) =
                    self.parents.iter_mut().find(|parent| parent.point == point && parent.id == *id)
            {
                let in_parent =
                    Variable::new(&unescape_name(rest.first().unwrap_or(&name)), Kind::Int);
                parent.variables.push((self.variables.len(), in_parent.name.name));
            }
        }
        self.variables.push(variable);
        self.raw_names.push(name.to_owned());
        Ok(())
    }
}

fn unknown_keyword(key: &str) -> String {
    format!("{:?} is not a keyword of a declaration; is a blank line missing above?", excerpt(key))
}

/// Applies one property of a variable, given by its keyword in version 2 of the format.
fn set_property(variable: &mut Variable, key: &str, text: &str) -> Result<(), String> {
    let invalid = || format!("{:?} is not a valid {key}", excerpt(text));
    let key_as = |kind| match parse(text.as_bytes(), kind, false) {
        Some(Value::Key(key)) => Some(key),
        _ => None,
    };
    let kind = variable.kind;
    let declared = &mut variable.declared;
    match key {
        "rep-type" => {
            variable.list = text.ends_with("[]");
            variable.kind = match text.strip_suffix("[]").unwrap_or(text) {
                "int" | "long" | "short" | "byte" | "char" => Kind::Int,
                "double" | "float" => Kind::Float,
                "boolean" => Kind::Bool,
                "hashcode" | "address" | "pointer" => Kind::Id,
                "java.lang.String" | "string" | "String" => Kind::Text,
                _ => return Err(invalid()),
            };
        }
        "dec-type" => variable.source_type = unescape_name(text),
        "flags" => {
            variable.parameter |= text.split_whitespace().any(|flag| flag == "is_param");
            declared.non_null |= text.split_whitespace().any(|flag| flag == "non_null");
        }
        "comparability" => {
            let mut classes = text.split(['[', ']']).filter(|class| !class.is_empty());
            let mut next =
                || classes.next().map_or(Ok(ANY_CLASS), str::parse).map_err(|_| invalid());
            variable.comparability = next()?;
            variable.index_comparability = next()?;
        }
        "constant" => {
            declared.constant =
                Some(parse(text.as_bytes(), kind, variable.list).ok_or_else(invalid)?);
        }
        "min-value" => declared.range[0] = key_as(kind),
        "max-value" => declared.range[1] = key_as(kind),
        "min-length" => declared.length[0] = key_as(Kind::Int),
        "max-length" => declared.length[1] = key_as(Kind::Int),
        "valid-values" => declared.values = parse(text.as_bytes(), kind, true),
        "var-kind" | "enclosing-var" | "reference-type" | "array" | "function-args"
        | "lang-flags" | "parent" => {}
        _ => return Err(unknown_keyword(key)),
    }
    Ok(())
}
