//! One source file, and its outline.

use std::fs;
use std::ops::Range;
use std::path::Path;

use super::code::{Traits, words};
use super::language::Language;

const MAX_BYTES: u64 = 64 << 20;
/// A longer head of a block is not a function's.
const LONGEST_HEAD: usize = 2000;

/// A source file of a [`Project`](crate::Project).
#[derive(Clone, Debug)]
pub struct SourceFile {
    path: String,
    text: String,
    lines: Vec<Line>,
    /// The name and the first line of each function.
    functions: Vec<(String, u32)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    bytes: Range<usize>,
    pub(super) traits: Traits,
    pub(super) function: Option<u32>,
    /// It declares a function.
    pub(super) is_head: bool,
    pub(super) in_test: bool,
}

/// What holds within a block.
#[derive(Clone, Copy, Default)]
struct Scope {
    function: Option<u32>,
    in_test: bool,
}

impl SourceFile {
    pub(super) fn read(root: &Path, path: &str) -> Option<Self> {
        let file = root.join(path);
        fs::metadata(&file).ok().filter(|about| about.is_file() && about.len() <= MAX_BYTES)?;
        let text = String::from_utf8_lossy(&fs::read(file).ok()?).into_owned();
        let (language, mut end) = (Language::of(path), 0);
        let code = language.strip(&text);
        let line = |(line, code): (&str, &str)| {
            end += line.len();
            Line { bytes: end - line.len()..end, traits: Traits::of(code), ..Line::default() }
        };
        let lines = text.split_inclusive('\n').zip(code.split('\n')).map(line).collect();
        let mut source = Self { path: path.into(), text, lines, functions: Vec::new() };
        match language {
            Language::Python => source.outline_by_indents(&code),
            _ => source.outline_by_braces(&code, language),
        }
        Some(source)
    }

    /// Its path below the project's root.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The text of a line, counted from 1, without its ending.
    pub fn text(&self, line: u32) -> Option<&str> {
        Some(self.text[self.line(line)?.bytes.clone()].trim_end().trim_start_matches('\u{FEFF}'))
    }

    /// The name and the first line of the function around a line.
    pub fn function(&self, line: u32) -> Option<(&str, u32)> {
        let (name, first) = &self.functions[self.line(line)?.function? as usize];
        Some((name, *first))
    }

    pub(super) fn line(&self, line: u32) -> Option<&Line> {
        self.lines.get((line as usize).checked_sub(1)?)
    }

    fn add_function(&mut self, name: &str, index: usize) -> Option<u32> {
        self.functions.push((name.into(), index as u32 + 1));
        Some(self.functions.len() as u32 - 1)
    }

    fn outline_by_indents(&mut self, code: &str) {
        let (mut open, mut brackets) = (Vec::<(usize, Option<u32>)>::new(), 0_usize);
        for (index, code) in code.split('\n').take(self.lines.len()).enumerate() {
            let (statement, indent) = (code.trim_start(), code.len() - code.trim_start().len());
            // The rest of a long string starts at the margin.
            if brackets == 0
                && statement
                    .starts_with(|first: char| first.is_alphabetic() || "_@".contains(first))
            {
                while open.pop_if(|(depth, _)| *depth >= indent).is_some() {}
                if let Some(name) = statement
                    .trim_start_matches("async ")
                    .strip_prefix("def ")
                    .and_then(|rest| words(rest).next())
                {
                    open.push((indent, self.add_function(name, index)));
                    self.lines[index].is_head = true;
                }
            }
            self.lines[index].function = open.last().and_then(|innermost| innermost.1);
            brackets = (brackets + code.matches(['(', '[', '{']).count())
                .saturating_sub(code.matches([')', ']', '}']).count());
        }
    }

    fn outline_by_braces(&mut self, code: &str, language: Language) {
        // The head is the text since the last statement or block ended.
        let (mut open, mut head, mut index, mut brackets) = (Vec::<Scope>::new(), 0, 0, 0_usize);
        for (at, byte) in code.bytes().enumerate() {
            let mut scope = open.last().copied().unwrap_or_default();
            let mut first = index;
            match byte {
                b'{' => {
                    let text = Some(code[head..at].trim_start())
                        .filter(|text| text.len() <= LONGEST_HEAD)
                        .unwrap_or_default();
                    let lines_from = |part: &str| {
                        text[part.as_ptr() as usize - text.as_ptr() as usize..]
                            .matches('\n')
                            .count()
                    };
                    let name = function_name(text, language, scope.function.is_some());
                    scope.in_test |= marks_test(text, name);
                    if let Some(name) = name {
                        first = index - lines_from(name);
                        scope.function = self.add_function(name, first);
                        self.lines[first..=index].iter_mut().for_each(|line| line.is_head = true);
                    }
                    open.push(scope);
                    (head, brackets) = (at + 1, 0);
                }
                b'}' => (head, brackets, _) = (at + 1, 0, open.pop()),
                b';' if brackets == 0 => head = at + 1,
                b'(' | b'[' => brackets += 1,
                b')' | b']' => brackets = brackets.saturating_sub(1),
                b'\n' => {
                    index += 1;
                    continue;
                }
                _ => {}
            }
            for line in self.lines.iter_mut().take(index + 1).skip(first) {
                line.function = scope.function.or(line.function);
                line.in_test |= scope.in_test;
            }
            // Code after the brace makes the line more than a declaration.
            if byte.is_ascii_alphanumeric()
                && let Some(line) = self.lines.get_mut(index)
            {
                line.is_head = false;
            }
        }
    }
}

/// The name of the function that a block with this `head` is the body of.
fn function_name(head: &str, language: Language, in_function: bool) -> Option<&str> {
    if language == Language::Rust {
        let declared = head
            .match_indices("fn ")
            .find(|&(at, _)| !head[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_'));
        return words(&head[declared?.0 + 3..]).next();
    }
    let annotations = ["@", "__attribute__", "#"];
    let mut lines = head.split_inclusive('\n');
    let skipped: usize = lines
        .by_ref()
        .take_while(|line| {
            annotations.iter().any(|it| line.trim_start().starts_with(it)) || line.trim().is_empty()
        })
        .map(str::len)
        .sum();
    let (before, _) = head[skipped..].split_once('(').filter(|_| !in_function)?;
    words(before)
        .next_back()
        .filter(|name| !["if", "for", "while", "switch", "catch"].contains(name))
}

/// Whether a block with this `head` is a test, or holds nothing but tests.
fn marks_test(head: &str, function: Option<&str>) -> bool {
    let attributes = head.split("#[").skip(1).filter_map(|rest| rest.split(']').next());
    let is_test = |attribute: &str| {
        let attribute = attribute.replace(' ', "");
        ["cfg(test)", "cfg(all(test,", "rstest", "test_case("]
            .iter()
            .any(|start| attribute.starts_with(start))
            || attribute.split('(').next().and_then(|path| path.rsplit("::").next()) == Some("test")
    };
    attributes.into_iter().any(is_test)
        || function.is_some_and(|name| {
            ["TEST", "TEST_F", "TEST_P", "TEST_CASE", "START_TEST"].contains(&name)
        })
}
