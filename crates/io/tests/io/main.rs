//! Files as users have them.

mod coverage;
mod input;
mod junit;
mod table;
