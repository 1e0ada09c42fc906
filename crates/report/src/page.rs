//! Self-contained HTML pages.

use askama::Template;

use crate::{Listing, Svg, Table, printable};

/// A page of text, charts and tables, in the order in which they are added. `Display` writes the
/// HTML, which has no scripts and loads no other files.
#[derive(Clone, Debug, Template)]
#[template(path = "page.html")]
pub struct Page<'a> {
    title: String,
    blocks: Vec<Block<'a>>,
}

/// One piece of a page's content.
#[derive(Clone, Debug)]
enum Block<'a> {
    Heading(String),
    Listing(Listing),
    Paragraph(String),
    Chart(Svg),
    Table(Table<'a>),
}

impl<'a> Page<'a> {
    /// Creates a page with only a title.
    pub fn new(title: impl AsRef<str>) -> Self {
        Self { title: printable(title.as_ref()).into(), blocks: Vec::new() }
    }

    /// Starts a section.
    #[must_use]
    pub fn heading(self, text: impl AsRef<str>) -> Self {
        self.with(Block::Heading(printable(text.as_ref()).into()))
    }

    /// Adds source code.
    #[must_use]
    pub fn listing(self, listing: Listing) -> Self {
        self.with(Block::Listing(listing))
    }

    /// Adds a paragraph.
    #[must_use]
    pub fn paragraph(self, text: impl AsRef<str>) -> Self {
        self.with(Block::Paragraph(printable(text.as_ref()).into()))
    }

    /// Adds a chart.
    #[must_use]
    pub fn chart(self, chart: Svg) -> Self {
        self.with(Block::Chart(chart))
    }

    /// Adds a table.
    #[must_use]
    pub fn table(self, table: Table<'a>) -> Self {
        self.with(Block::Table(table))
    }

    fn with(mut self, block: Block<'a>) -> Self {
        self.blocks.push(block);
        self
    }
}
