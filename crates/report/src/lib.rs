#![doc = include_str!("../README.md")]

mod chart;
mod page;
mod table;
mod text;

pub use chart::{BarChart, ChartError, Edge, GraphChart, LineChart, Node, Series, Svg};
pub use page::Page;
pub use table::{Cell, Table, write_csv};
pub use text::{counted, printable};
