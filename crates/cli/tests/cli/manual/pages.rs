//! Finding the commands in the docs and in `--help`.

use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::{helps, workspace};

/// A shell script that a page shows.
pub(super) struct Example {
    pub(super) script: String,
    /// Its standard output, where the page shows that.
    pub(super) output: Option<String>,
}

/// A Markdown file, or the `--help` of one command.
#[derive(Default)]
pub(super) struct Page {
    pub(super) name: String,
    pub(super) examples: Vec<Example>,
    /// What cannot be run as it stands: synopses, and commands in a sentence or another language.
    pub(super) named: Vec<String>,
}

pub(super) fn all() -> Vec<Page> {
    let inside = |folder| fs::read_dir(workspace().join(folder)).unwrap().flatten();
    let files = [workspace().join("README.md")]
        .into_iter()
        .chain(inside("docs").map(|entry| entry.path()))
        .chain(inside("crates").map(|entry| entry.path().join("README.md")))
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let docs = files.map(|path| {
        let name = path.strip_prefix(workspace()).unwrap().display().to_string();
        Page::from_markdown(&name, &fs::read_to_string(path).unwrap())
    });
    docs.chain(helps().iter().map(|(command, help)| Page::from_help(command, help))).collect()
}

impl Page {
    pub(super) fn from_markdown(name: &str, text: &str) -> Self {
        let mut page = Self { name: name.into(), ..Self::default() };
        let mut block = None;
        for event in Parser::new(text) {
            match (event, &mut block) {
                (Event::Code(code), _) => page.name_only(&code),
                (Event::Start(Tag::CodeBlock(kind)), _) => block = Some((kind, String::new())),
                (Event::Text(text), Some((_, code))) => *code += &text,
                (Event::End(TagEnd::CodeBlock), Some((kind, code))) => {
                    match kind {
                        CodeBlockKind::Indented => page.add_lines(code),
                        CodeBlockKind::Fenced(language) => page.add_fenced(language, code),
                    }
                    block = None;
                }
                _ => {}
            }
        }
        page
    }

    fn from_help(command: &str, help: &str) -> Self {
        let mut page = Self { name: format!("faultwise {command} --help"), ..Self::default() };
        let lines = help.lines().skip_while(|line| !line.starts_with("Example")).skip(1);
        page.add_lines(&lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
        page
    }

    fn add_fenced(&mut self, language: &str, code: &str) {
        match language {
            _ if !code.contains("faultwise ") => {}
            "console" => {
                for step in format!("\n{}", code.replace("\\\n", "")).split("\n$ ").skip(1) {
                    let (script, output) = step.split_once('\n').unwrap_or((step, ""));
                    let script = script.into();
                    let output = Some(output.into());
                    self.examples.push(Example { script, output });
                }
            }
            "sh" | "bash" => self.examples.push(Example { script: code.into(), output: None }),
            "" => self.add_lines(code),
            _ => {
                for line in code.lines() {
                    self.name_only(line);
                }
            }
        }
    }

    /// Adds a code block that has one command on each line.
    fn add_lines(&mut self, code: &str) {
        for line in code.replace("\\\n", "").lines().map(str::trim) {
            let builds =
                ["test", "install", "bench", "run", "build"].map(|verb| format!("cargo {verb}"));
            let is_synopsis = line.contains('[') || line.contains("...");
            if is_synopsis || builds.iter().any(|start| line.starts_with(start)) {
                self.name_only(line);
            } else if code.contains("faultwise ") && !line.is_empty() {
                self.examples.push(Example { script: line.into(), output: None });
            }
        }
    }

    /// Records `text` as a command whose options are checked, but which is not run.
    fn name_only(&mut self, text: &str) {
        let starts_a_command = |before: &str| {
            let before = before.trim_end();
            before.is_empty() || ["|", "(", ":", "time"].iter().any(|end| before.ends_with(end))
        };
        if text.split_once("faultwise ").is_some_and(|(before, _)| starts_a_command(before)) {
            self.named.push(text.into());
        }
    }
}
