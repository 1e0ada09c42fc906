//! Tests of the readers, on files as users have them.

mod coverage;
mod input;
mod junit;
mod table;
