//! Files as users have them.

mod input;
mod table;
