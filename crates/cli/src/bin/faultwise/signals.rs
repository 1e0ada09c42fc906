//! Catches Ctrl-C and other termination signals. Child processes run in their own process groups
//! and do not receive these signals, so the command must stay alive to stop them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::{consts, flag};

/// Records termination signals, instead of letting them end the process.
pub(crate) struct Interruptions {
    received: Arc<AtomicBool>,
    /// Once set, a signal ends the process as it normally would.
    fatal: Arc<AtomicBool>,
}

impl Interruptions {
    /// Starts catching the signals.
    pub(crate) fn catch() -> io::Result<Self> {
        let received = Arc::default();
        let fatal = Arc::default();
        let catch = |signal| {
            flag::register_conditional_default(signal, Arc::clone(&fatal))?;
            flag::register(signal, Arc::clone(&received)).map(drop)
        };
        for &signal in consts::TERM_SIGNALS {
            catch(signal)?;
        }
        #[cfg(unix)]
        if !ignores_hangup() {
            catch(consts::SIGHUP)?;
        }
        Ok(Self { received, fatal })
    }

    /// Whether a signal has arrived.
    pub(crate) fn any(&self) -> bool {
        self.received.load(Ordering::Relaxed)
    }

    /// Lets further signals end the process again, and says whether there was one.
    pub(crate) fn release(self) -> bool {
        self.fatal.store(true, Ordering::SeqCst);
        self.any()
    }
}

/// Whether the process was started with SIGHUP ignored, as under `nohup`. Only Linux reports this,
/// so elsewhere it is assumed whenever no terminal is attached.
#[cfg(unix)]
fn ignores_hangup() -> bool {
    use io::IsTerminal;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    match ignored {
        Some(mask) => mask >> (consts::SIGHUP - 1) & 1 == 1,
        None => !io::stdout().is_terminal() && !io::stderr().is_terminal(),
    }
}
