//! Files as users have them.

mod input;
mod junit;
mod table;
