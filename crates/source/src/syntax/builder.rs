//! Collects an [`Outline`] from the nodes of a syntax tree, which must come in the order of the text.

use std::ops::{Range, RangeInclusive};

use tree_sitter::{Language, Node};

use crate::outline::{Function, LineSyntax, Outline, Statement};

/// What the walk needs to know about one language. The strings are kinds of node.
pub(super) struct Grammar {
    pub(super) language: Language,
    /// String and character literals.
    pub(super) strings: &'static [&'static str],
    /// The nodes whose children are statements.
    pub(super) blocks: &'static [&'static str],
    /// The nodes that are statements wherever they are.
    pub(super) clauses: &'static [&'static str],
    pub(super) visit: fn(&Place<'_, '_>, &mut Builder<'_>),
}

/// A node, and where it is in the tree.
pub(super) struct Place<'a, 'tree> {
    pub(super) node: Node<'tree>,
    /// The name of the parent's field that holds the node.
    pub(super) field: Option<&'tree str>,
    /// The nodes around it, each with its own field, from the root down.
    pub(super) ancestors: &'a [(Node<'tree>, Option<&'tree str>)],
}

impl<'tree> Place<'_, 'tree> {
    pub(super) fn parent(&self) -> Option<Node<'tree>> {
        self.ancestors.last().map(|&(parent, _)| parent)
    }
}

pub(super) struct Builder<'a> {
    text: &'a str,
    pub(super) outline: Outline,
    /// The offset in the text up to which the outline's code is complete.
    copied: usize,
}

impl<'a> Builder<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let lines = vec![LineSyntax::default(); text.split('\n').count()];
        Self { text, outline: Outline { lines, ..Outline::default() }, copied: 0 }
    }

    /// Takes in one node, and returns whether there may be code within it.
    pub(super) fn visit(&mut self, grammar: &Grammar, place: &Place<'_, '_>) -> bool {
        let node = place.node;
        if !node.is_named() {
            return false;
        }
        let kind = node.kind();
        if kind.ends_with("comment") {
            self.replace(node.byte_range(), " ");
            return false;
        }
        let is_in_block =
            place.parent().is_some_and(|parent| grammar.blocks.contains(&parent.kind()));
        if is_in_block || grammar.clauses.contains(&kind) {
            self.add_statement(node);
        }
        if grammar.strings.contains(&kind) {
            self.replace(node.byte_range(), "\"\"");
        }
        (grammar.visit)(place, self);
        // A string may interpolate code.
        true
    }

    pub(super) fn finish(mut self) -> Outline {
        self.outline.code.push_str(&self.text[self.copied..]);
        self.outline
    }

    pub(super) fn text(&self, bytes: Range<usize>) -> &'a str {
        self.text.get(bytes).unwrap_or_default()
    }

    /// Replaces some `bytes` of the text in the outline's code, but keeps their line breaks.
    fn replace(&mut self, bytes: Range<usize>, replacement: &str) {
        // There is no text before a string that lies within another one.
        let before = self.text.get(self.copied..bytes.start);
        if let (Some(before), Some(replaced)) = (before, self.text.get(bytes.clone())) {
            self.outline.code.push_str(before);
            self.outline.code.push_str(replacement);
            self.outline.code.extend(replaced.matches('\n'));
            self.copied = bytes.end;
        }
    }

    fn add_statement(&mut self, node: Node<'_>) {
        let position = self.outline.statements.len() as u32;
        let lines = first_line(node)..=last_line(node);
        for line in self.lines_mut(&lines) {
            line.statement = Some(position);
        }
        self.outline.statements.push(Statement { lines, bytes: node.byte_range() });
    }

    /// Adds the function at `node`, if it has the fields `name` and `body`.
    #[cfg(any(
        feature = "go",
        feature = "java",
        feature = "javascript",
        feature = "python",
        feature = "rust"
    ))]
    pub(super) fn add_named_function(&mut self, node: Node<'_>) {
        if let Some(name) = node.child_by_field_name("name")
            && let Some(body) = node.child_by_field_name("body")
        {
            self.add_function(self.text(name.byte_range()), first_line(name), body);
        }
    }

    /// Adds a function whose name is in the line `start`.
    pub(super) fn add_function(&mut self, name: &str, start: u32, body: Node<'_>) {
        let position = self.outline.functions.len() as u32;
        let lines = start..=last_line(body);
        let parent = self.lines_mut(&lines).first().and_then(|line| line.function);
        let first_code = body.named_children(&mut body.walk()).find(|child| !child.is_extra());
        let signature_end = match first_code {
            Some(code) if first_line(code) == first_line(body) => first_line(body) - 1,
            _ => first_line(body),
        };
        for (number, line) in (start..).zip(self.lines_mut(&lines)) {
            line.function = Some(position);
            line.is_signature = number <= signature_end;
        }
        let parent = parent.map(|parent| parent as usize);
        self.outline.functions.push(Function { name: name.into(), lines, parent });
    }

    #[cfg(any(feature = "c", feature = "rust"))]
    pub(super) fn mark_as_test_code(&mut self, first: Node<'_>, last: Node<'_>) {
        for line in self.lines_mut(&(first_line(first)..=last_line(last))) {
            line.is_test_code = true;
        }
    }

    fn lines_mut(&mut self, lines: &RangeInclusive<u32>) -> &mut [LineSyntax] {
        let indices = *lines.start() as usize - 1..*lines.end() as usize;
        self.outline.lines.get_mut(indices).unwrap_or_default()
    }
}

pub(super) fn first_line(node: Node<'_>) -> u32 {
    node.start_position().row as u32 + 1
}

fn last_line(node: Node<'_>) -> u32 {
    let end = node.end_position();
    // A node that includes its line break ends at the start of the next line.
    (end.row as u32 + u32::from(end.column > 0)).max(first_line(node))
}
