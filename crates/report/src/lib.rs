#![doc = include_str!("../README.md")]

mod chart;
mod listing;
mod page;
mod sarif;
mod table;
mod text;

pub use chart::{BarChart, ChartError, Edge, GraphChart, LineChart, Node, Series, Svg};
pub use listing::Listing;
pub use page::Page;
pub use sarif::Sarif;
pub use table::{Cell, Table, write_csv};
pub use text::{counted, printable, shortened};
