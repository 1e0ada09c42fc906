//! Python: `pytest`.
//!
//! The measured run is the user's command with a few more variables, which load two modules of ours.
//! `faultwise_probes.py` makes the project's code set a byte of a shared file, a *mark*, for each
//! statement that it runs. `faultwise_pytest.py` is a plugin that writes [`events`] with each test's
//! marks. [`statements`] then turns marks into lines.

mod events;
mod output;
mod progress;
mod pytest;
mod statements;

pub(super) use self::pytest::Pytest;
