//! One source file.

use crate::outline::{Function, LineSyntax, NameUse, Outline, Statement};

/// The text of a source file, and what its parser found in it. Lines are counted from 1.
#[derive(Clone, Debug)]
pub struct SourceFile {
    path: String,
    text: String,
    text_line_ends: Vec<usize>,
    outline: Outline,
    code_line_ends: Vec<usize>,
}

impl SourceFile {
    /// Parses `text` in the language that the extension of `path` implies. The parser recovers from
    /// syntax errors.
    pub fn parse(path: &str, text: String) -> Self {
        #[cfg(feature = "parser")]
        let outline = crate::syntax::outline(path, &text).unwrap_or_default();
        #[cfg(not(feature = "parser"))]
        let outline = Outline::default();
        Self {
            path: path.into(),
            text_line_ends: line_ends(&text),
            text,
            code_line_ends: line_ends(&outline.code),
            outline,
        }
    }

    /// Its path, as it was given.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether it was parsed. If not, it has no functions, statements or test code.
    pub fn is_parsed(&self) -> bool {
        !self.outline.lines.is_empty()
    }

    /// The text of a line, without its line break. It is `None` if there is no such line.
    pub fn text(&self, line: u32) -> Option<&str> {
        line_of(&self.text, &self.text_line_ends, line)
    }

    /// The text of a line with each comment replaced by a space, and each string by `""`. If the file
    /// was not parsed, this is the whole line.
    pub fn code(&self, line: u32) -> &str {
        if !self.is_parsed() {
            return self.text(line).unwrap_or_default();
        }
        line_of(&self.outline.code, &self.code_line_ends, line).unwrap_or_default()
    }

    /// The functions, in the order in which they start.
    pub fn functions(&self) -> &[Function] {
        &self.outline.functions
    }

    /// The position among the [`functions`](Self::functions) of the innermost one that contains `line`.
    pub fn function_index(&self, line: u32) -> Option<usize> {
        Some(self.syntax(line).function? as usize)
    }

    /// The name and the first line of the innermost function that contains `line`.
    pub fn function(&self, line: u32) -> Option<(&str, u32)> {
        let function = &self.functions()[self.function_index(line)?];
        Some((&function.name, *function.lines.start()))
    }

    /// The statements, in the order in which they start.
    pub fn statements(&self) -> &[Statement] {
        &self.outline.statements
    }

    /// The position among the [`statements`](Self::statements) of the last one that contains `line`.
    pub fn statement_index(&self, line: u32) -> Option<usize> {
        Some(self.syntax(line).statement? as usize)
    }

    /// The occurrences of names, in the order of the text. Only a Python file has any.
    pub fn names(&self) -> &[NameUse] {
        &self.outline.names
    }

    /// Whether `line` is part of a function's signature, and has none of its body.
    pub fn is_signature(&self, line: u32) -> bool {
        self.syntax(line).is_signature
    }

    /// Whether the syntax marks `line` as test code, as `#[cfg(test)]` and GoogleTest's `TEST` do. See
    /// also [`is_test_path`](crate::is_test_path).
    pub fn is_test_code(&self, line: u32) -> bool {
        self.syntax(line).is_test_code
    }

    fn syntax(&self, line: u32) -> LineSyntax {
        let index = (line as usize).checked_sub(1);
        index.and_then(|index| self.outline.lines.get(index)).copied().unwrap_or_default()
    }
}

/// Returns the offset after each line of `text`.
fn line_ends(text: &str) -> Vec<usize> {
    let mut ends = Vec::new();
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        ends.push(end);
    }
    ends
}

fn line_of<'a>(text: &'a str, ends: &[usize], line: u32) -> Option<&'a str> {
    let index = (line as usize).checked_sub(1)?;
    let end = *ends.get(index)?;
    let start = if index == 0 { 0 } else { ends[index - 1] };
    Some(text[start..end].trim_end().trim_start_matches('\u{FEFF}'))
}
