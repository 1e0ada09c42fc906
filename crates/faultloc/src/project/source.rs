//! One source file, and which function each of its lines belongs to.
//!
//! Functions are found without a parser, in the text without its comments and strings: by
//! indentation in Python, and by matching braces in other languages.

use std::fs;
use std::ops::Range;
use std::path::Path;

use super::language::Language;
use super::line_features::{LineFeatures, words};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// If the text before a brace is longer than this, it is not taken for a function's signature.
const MAX_HEADER_BYTES: usize = 2000;
/// The macros that define a test in GoogleTest, Catch2 and Check.
const TEST_MACROS: [&str; 5] = ["TEST", "TEST_F", "TEST_P", "TEST_CASE", "START_TEST"];

/// A source file of a [`Project`](crate::Project).
#[derive(Clone, Debug)]
pub struct SourceFile {
    path: String,
    text: String,
    lines: Vec<Line>,
    functions: Vec<Function>,
}

#[derive(Clone, Debug)]
struct Function {
    name: String,
    first_line: u32,
}

/// What is known about one line of a file.
#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    /// Where the line is in the file's text.
    bytes: Range<usize>,
    pub(super) features: LineFeatures,
    /// The index of the innermost function that contains it.
    pub(super) function: Option<u32>,
    /// Whether it is part of a function's signature, and has none of the body.
    pub(super) is_signature: bool,
    pub(super) is_test_code: bool,
}

/// The context that the lines within a pair of braces share.
#[derive(Clone, Copy, Default)]
struct Scope {
    function: Option<u32>,
    is_test_code: bool,
}

impl SourceFile {
    /// Reads the file at `path` below `root`. Returns `None` if it is missing or too large.
    pub(super) fn read(root: &Path, path: &str) -> Option<Self> {
        let full_path = root.join(path);
        let metadata = fs::metadata(&full_path).ok()?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return None;
        }
        let text = String::from_utf8_lossy(&fs::read(full_path).ok()?).into_owned();
        let language = Language::from_path(path);
        let code = language.strip_comments_and_strings(&text);

        let mut lines = Vec::new();
        let mut start = 0;
        for (line, line_code) in text.split_inclusive('\n').zip(code.split('\n')) {
            let bytes = start..start + line.len();
            start = bytes.end;
            lines.push(Line { bytes, features: LineFeatures::new(line_code), ..Line::default() });
        }
        let mut source = Self { path: path.into(), text, lines, functions: Vec::new() };
        match language {
            Language::Python => source.find_functions_by_indentation(&code),
            _ => source.find_functions_by_braces(&code, language),
        }
        Some(source)
    }

    /// Its path relative to the project's root.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The text of a line, counted from 1, without its line break.
    pub fn text(&self, line: u32) -> Option<&str> {
        Some(self.text[self.line(line)?.bytes.clone()].trim_end().trim_start_matches('\u{FEFF}'))
    }

    /// The name and the first line of the function that contains `line`.
    pub fn function(&self, line: u32) -> Option<(&str, u32)> {
        let function = &self.functions[self.line(line)?.function? as usize];
        Some((&function.name, function.first_line))
    }

    pub(super) fn line(&self, line: u32) -> Option<&Line> {
        self.lines.get((line as usize).checked_sub(1)?)
    }

    /// Adds a function that starts in the line with this zero-based index, and returns its own
    /// index.
    fn add_function(&mut self, name: &str, line_index: usize) -> u32 {
        self.functions.push(Function { name: name.into(), first_line: line_index as u32 + 1 });
        self.functions.len() as u32 - 1
    }

    /// Sets the function of each line of a Python file. `code` is its text without comments and
    /// strings.
    fn find_functions_by_indentation(&mut self, code: &str) {
        // These are the indentation and index of each function that contains the current line.
        let mut enclosing: Vec<(usize, u32)> = Vec::new();
        let mut open_brackets = 0_usize;
        for (line_index, line) in code.split('\n').take(self.lines.len()).enumerate() {
            let statement = line.trim_start();
            let indent = line.len() - statement.len();
            // The indentation of a continuation line, or of the rest of a long string, means
            // nothing.
            let starts_statement = open_brackets == 0
                && statement
                    .starts_with(|first: char| first.is_alphabetic() || "_@".contains(first));
            if starts_statement {
                while enclosing.last().is_some_and(|&(outer_indent, _)| outer_indent >= indent) {
                    enclosing.pop();
                }
                if let Some(after_def) = statement.trim_start_matches("async ").strip_prefix("def ")
                    && let Some(name) = words(after_def).next()
                {
                    enclosing.push((indent, self.add_function(name, line_index)));
                    self.lines[line_index].is_signature = true;
                }
            }
            self.lines[line_index].function = enclosing.last().map(|&(_, function)| function);
            open_brackets += line.matches(['(', '[', '{']).count();
            open_brackets = open_brackets.saturating_sub(line.matches([')', ']', '}']).count());
        }
    }

    /// Sets the function of each line, and marks test code. `code` is the file's text without
    /// comments and strings.
    fn find_functions_by_braces(&mut self, code: &str, language: Language) {
        let mut enclosing: Vec<Scope> = Vec::new();
        // The header of a block is the text between its `{` and the previous statement or block.
        let mut header_start = 0;
        let mut open_brackets = 0_usize;
        let mut line_index = 0;
        for (position, byte) in code.bytes().enumerate() {
            let mut scope = enclosing.last().copied().unwrap_or_default();
            let mut first_line_in_scope = line_index;
            match byte {
                b'{' => {
                    let header = code[header_start..position].trim_start();
                    let header = if header.len() <= MAX_HEADER_BYTES { header } else { "" };
                    let name = function_name(header, language, scope.function.is_some());
                    scope.is_test_code |= is_test_block(header, name);
                    if let Some(name) = name {
                        // The name is a slice of the header, so their addresses give its offset.
                        let name_offset = name.as_ptr() as usize - header.as_ptr() as usize;
                        first_line_in_scope =
                            line_index - header[name_offset..].matches('\n').count();
                        scope.function = Some(self.add_function(name, first_line_in_scope));
                        for line in &mut self.lines[first_line_in_scope..=line_index] {
                            line.is_signature = true;
                        }
                    }
                    enclosing.push(scope);
                    header_start = position + 1;
                    open_brackets = 0;
                }
                b'}' => {
                    enclosing.pop();
                    header_start = position + 1;
                    open_brackets = 0;
                }
                b';' if open_brackets == 0 => header_start = position + 1,
                b'(' | b'[' => open_brackets += 1,
                b')' | b']' => open_brackets = open_brackets.saturating_sub(1),
                b'\n' => {
                    line_index += 1;
                    continue;
                }
                _ => {}
            }
            for line in self.lines.iter_mut().take(line_index + 1).skip(first_line_in_scope) {
                line.function = scope.function.or(line.function);
                line.is_test_code |= scope.is_test_code;
            }
            // If code follows the opening brace on the same line, that line is more than a
            // signature.
            if byte.is_ascii_alphanumeric()
                && let Some(line) = self.lines.get_mut(line_index)
            {
                line.is_signature = false;
            }
        }
    }
}

/// If the block after `header` is the body of a function, returns the function's name.
fn function_name(header: &str, language: Language, is_inside_function: bool) -> Option<&str> {
    if language == Language::Rust {
        let is_in_identifier = |character: char| character.is_alphanumeric() || character == '_';
        let (start, keyword) = header
            .match_indices("fn ")
            .find(|&(start, _)| !header[..start].ends_with(is_in_identifier))?;
        return words(&header[start + keyword.len()..]).next();
    }
    // C and Java have no nested functions.
    if is_inside_function {
        return None;
    }
    let is_annotation = |line: &&str| {
        let line = line.trim();
        line.is_empty() || ["@", "__attribute__", "#"].iter().any(|start| line.starts_with(start))
    };
    let annotation_bytes: usize =
        header.split_inclusive('\n').take_while(is_annotation).map(str::len).sum();
    let (before_parameters, _) = header[annotation_bytes..].split_once('(')?;
    let name = words(before_parameters).next_back()?;
    let is_keyword = ["if", "for", "while", "switch", "catch"].contains(&name);
    (!is_keyword).then_some(name)
}

/// Whether the block after `header` is a test, or holds nothing but tests.
fn is_test_block(header: &str, function_name: Option<&str>) -> bool {
    let mut attributes = header.split("#[").skip(1).filter_map(|rest| rest.split(']').next());
    attributes.any(is_test_attribute)
        || function_name.is_some_and(|name| TEST_MACROS.contains(&name))
}

/// Whether the content of a Rust attribute marks test code, as `cfg(test)` and `tokio::test` do.
fn is_test_attribute(attribute: &str) -> bool {
    let attribute = attribute.replace(' ', "");
    let path = attribute.split('(').next().unwrap_or_default();
    path.rsplit("::").next() == Some("test")
        || ["cfg(test)", "cfg(all(test,", "rstest", "test_case("]
            .iter()
            .any(|start| attribute.starts_with(start))
}
