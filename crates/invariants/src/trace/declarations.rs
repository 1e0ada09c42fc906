//! Declarations of program points, in both versions of Daikon's format.

use faultwise_io::excerpt;

use super::values::parse;
use crate::point::{ANY, Role, Variable};
use crate::value::{Kind, Value};

/// A line of a declaration, and its number.
pub(super) type Numbered = (u64, String);
/// The number of a line, and what is wrong with it.
pub(super) type Fault = (u64, String);

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) variables: Vec<Variable>,
    /// The variables' names as records spell them.
    pub(super) spellings: Vec<String>,
    pub(super) parents: Vec<Parent>,
}

/// A point that gets this one's samples of some variables.
#[derive(Clone, Debug)]
pub(super) struct Parent {
    pub(super) point: String,
    id: String,
    /// A variable here, and its name there.
    pub(super) variables: Vec<(usize, String)>,
}

/// A name without the format's escapes.
pub(super) fn unescaped(name: &str) -> String {
    let parts: Vec<String> = name.split(r"\\").map(|part| part.replace(r"\_", " ")).collect();
    parts.join(r"\")
}

impl Declaration {
    fn new(name: &str) -> Self {
        let name = unescaped(name);
        let role = match name.rsplit_once(":::").map(|(_, place)| place) {
            Some("ENTER") => Role::Entry,
            Some("EXIT") => Role::Exit,
            Some(place) if place.trim_end_matches(|c: char| c.is_ascii_digit()) == "EXIT" => {
                Role::ReturnSite
            }
            _ => Role::Other,
        };
        Self { name, role, variables: Vec::new(), spellings: Vec::new(), parents: Vec::new() }
    }

    /// The name less `:::` and what follows.
    pub(super) fn function(&self) -> &str {
        self.name.rsplit_once(":::").map_or(&self.name, |(function, _)| function)
    }

    /// Reads a block that starts with `ppt` or `DECLARE`. Without `comparability`, all variables may
    /// be related.
    pub(super) fn parse(lines: &[Numbered], comparability: bool) -> Result<Self, Fault> {
        let mut declaration = match lines[0].1.strip_prefix("ppt") {
            Some(name) => Self::version_2(name.trim(), &lines[1..])?,
            None => Self::version_1(lines)?,
        };
        let mut names = foldhash::HashSet::default();
        if let Some(twice) = declaration.variables.iter().find(|v| !names.insert(&v.name)) {
            let name = excerpt(&twice.name.name);
            return Err((lines[0].0, format!("the variable {name} is declared twice")));
        }
        for variable in declaration.variables.iter_mut().filter(|_| !comparability) {
            (variable.class, variable.index_class) = (ANY, ANY);
        }
        Ok(declaration)
    }

    fn version_1(lines: &[Numbered]) -> Result<Self, Fault> {
        let incomplete = || {
            let cause = "a declaration needs a name, and four lines for each variable";
            (lines[lines.len() - 1].0, cause.to_owned())
        };
        let mut declaration = Self::new(&lines.get(1).ok_or_else(incomplete)?.1);
        for lines in lines[2..].chunks(4) {
            let [(_, name), (_, source), stored, class] = lines else { return Err(incomplete()) };
            let (source, extras) = source.split_once('#').unwrap_or((source, ""));
            let mut variable = Variable::new(name, Kind::Int);
            variable.parameter = extras.replace(' ', "").contains("isParam=true");
            let (stored_type, constant) = stored.1.split_once(" = ").unzip();
            let mut set = |line: u64, key, text: &str| {
                describe(&mut variable, key, text.trim()).map_err(|cause| (line, cause))
            };
            set(stored.0, "dec-type", source)?;
            set(stored.0, "rep-type", stored_type.unwrap_or(&stored.1))?;
            constant.map_or(Ok(()), |constant| set(stored.0, "constant", constant))?;
            // Older front ends wrote lists of names here, which say nothing that we use.
            _ = set(class.0, "comparability", &class.1);
            declaration.variables.push(variable);
            declaration.spellings.push(name.clone());
        }
        Ok(declaration)
    }

    fn version_2(name: &str, lines: &[Numbered]) -> Result<Self, Fault> {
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
                            point: unescaped(point),
                            id: (*id).to_owned(),
                            variables: Vec::new(),
                        })
                    }
                    ("ppt-type" | "flags" | "parent", _) => {}
                    _ => return Err((line, unknown(key))),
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
    ) -> Result<(), Fault> {
        let mut variable = Variable::new(&unescaped(name), Kind::Int);
        // Values in the other properties are read by this type, wherever it stands.
        let stored_type = properties.iter().find(|(_, key, _)| *key == "rep-type");
        let stored_type = stored_type
            .ok_or_else(|| (line, format!("the variable {} has no rep-type", excerpt(name))))?;
        for &(line, key, text) in std::iter::once(stored_type).chain(properties) {
            describe(&mut variable, key, text).map_err(|cause| (line, cause))?;
            if key == "parent"
                && let [point, id, rest @ ..] = &text.split_whitespace().collect::<Vec<_>>()[..]
                && let point = unescaped(point)
                && let Some(parent) =
                    self.parents.iter_mut().find(|p| p.point == point && p.id == *id)
            {
                let there = Variable::new(&unescaped(rest.first().unwrap_or(&name)), Kind::Int);
                parent.variables.push((self.variables.len(), there.name.name));
            }
        }
        self.variables.push(variable);
        self.spellings.push(name.to_owned());
        Ok(())
    }
}

fn unknown(key: &str) -> String {
    format!("{:?} is no part of a declaration; is a blank line missing above?", excerpt(key))
}

/// Applies one property of version 2.
fn describe(variable: &mut Variable, key: &str, text: &str) -> Result<(), String> {
    let invalid = || format!("{:?} is not a valid {key}", excerpt(text));
    let key_as = |kind| match parse(text.as_bytes(), kind, false) {
        Some(Value::Key(key)) => Some(key),
        _ => None,
    };
    let (kind, declared) = (variable.kind, &mut variable.declared);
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
        "dec-type" => variable.source_type = unescaped(text),
        "flags" => {
            variable.parameter |= text.split_whitespace().any(|flag| flag == "is_param");
            declared.non_null |= text.split_whitespace().any(|flag| flag == "non_null");
        }
        "comparability" => {
            let mut classes = text.split(['[', ']']).filter(|class| !class.is_empty());
            let mut next = || classes.next().map_or(Ok(ANY), str::parse).map_err(|_| invalid());
            (variable.class, variable.index_class) = (next()?, next()?);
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
        _ => return Err(unknown(key)),
    }
    Ok(())
}
